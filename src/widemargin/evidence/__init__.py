"""The pages of `cv`, `select` and `compare`: held-out predictions, turned into what a reviewer asks for."""
