"""The linear programmes of Zhou, Zhang & Jiao (2002), solved without ever being written out whole."""

from widemargin.solvers.lp.designs import Design, FeatureDesign, SampleDesign
from widemargin.solvers.lp.generation import solve
from widemargin.solvers.lp.problem import Solution, best_intercept, class_shares

__all__ = ["Design", "FeatureDesign", "SampleDesign", "Solution", "best_intercept", "class_shares", "solve"]
