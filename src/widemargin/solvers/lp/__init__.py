"""The linear programmes of Zhou, Zhang & Jiao (2002), solved without ever being written out whole.

problem        The programme, its dual, and the bounds on its optimum.
designs        Its matrix: the features, or kernel values.
machine        One machine, from its settings to its coefficients.
generation     Row and column generation, with `working_set`. `interior` and `newton` solve each block.
general        The paper's way: the whole programme, through Pyomo.
"""

from widemargin.solvers.lp.designs import Design, FeatureDesign, SampleDesign
from widemargin.solvers.lp.generation import solve
from widemargin.solvers.lp.machine import Settings, solve_machine
from widemargin.solvers.lp.problem import Solution, class_shares

__all__ = [
    "Design",
    "FeatureDesign",
    "SampleDesign",
    "Settings",
    "Solution",
    "class_shares",
    "solve",
    "solve_machine",
]
