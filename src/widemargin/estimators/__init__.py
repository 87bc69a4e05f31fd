"""The scikit-learn layer: validation, labels, weights and multiclass schemes over the solvers."""
