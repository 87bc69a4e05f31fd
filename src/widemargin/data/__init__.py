"""The catalogue of public data sets, generated sets, and readers for the files that users bring."""
