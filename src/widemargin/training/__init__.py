"""The command line's policy: which method to use, how to tune it, and how to score it honestly."""
