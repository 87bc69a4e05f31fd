"""Least squares with the penalty (c/q) sum |w_j|^q, for any q > 0 (Liu et al. 2014, equation 8).

`design` turns weights and the intercept into a plain problem, `objective` measures a solution, and `path`
sends each q to its solver: `descent` for q <= 1, `newton` for q > 1. `cg` is the paper's own method.
`products` lays data out for long searches by `cg`, with the vector type of `lanes`.
"""
