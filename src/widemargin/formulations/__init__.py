"""Kernel machines as dual problems. Each file poses one for `solvers.kernel` and reads its answer.

examples        `Examples`: the labelled samples of some two-class machines.
soft_margin     The hinge, its square and the hard margin.
squared_sum     Cortes & Vapnik's square of the sum of slacks.
regression      The epsilon-insensitive loss, and `Tubes`: its two variables for each sample.
one_class       The machine that finds where samples are dense.
nu              The classifier and the regression whose C or epsilon follows from nu.
held_out        A classifier's outputs on its own samples, had it not seen them.
margins         What the classifiers share: warm starts along a path, and the finish of a nearly hard margin.
general         The classifiers by the paper's way: stated in Pyomo and solved by HiGHS.
"""

from collections.abc import Callable
from functools import partial

from widemargin.formulations import soft_margin, squared_sum
from widemargin.formulations.examples import Examples
from widemargin.solvers.kernel import DualSolution

# Each takes (examples, C, workspace, tol, previous=None, certify=True), and returns a `DualSolution`.
LOSSES: dict[str, Callable[..., DualSolution]] = {
    "hinge": partial(soft_margin.train, soft_margin.hinge),
    "squared_hinge": partial(soft_margin.train, soft_margin.squared_hinge),
    "squared_sum": squared_sum.train,
}

__all__ = ["LOSSES", "Examples"]
