"""Your own data comes with no claims to test."""
