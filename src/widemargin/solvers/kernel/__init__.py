"""The one solver for every kernel machine: `solve(DualProblem, Workspace)` gives a `DualSolution`.

It is a decomposition method, as in LIBSVM, with working sets large enough for matrix products. It knows no
labels, no losses and no C: `widemargin.formulations` poses those. From the outside in:

problem          `DualProblem`: the input.
solution         `DualSolution`: the output, which computes its own certificates with `optimality`.
driver           `solve`: optimise, verify, and change precision when float32 is not enough.
verification     Recomputing in float64 every output that the certificate could depend on.
workspace        What lasts from one solve to the next: the matrix, the cache and the last point.
layout, state    Where each variable lies in memory, and the arrays that the steps below change.
decomposition    The main loop, with shrinking. `stopping` says which machines go on.
rounds           One round: the `schedule` chooses variables, and `subproblem` optimises them...
smo, newton      ...by pairs, and by Newton steps where pairs are slow.
working_set      The usual choice of variables. `neighbourhoods` is that for a narrow kernel.
cache            The gradient update from the kernel rows that moved, and the rows that are kept.
"""

from widemargin.solvers.kernel.driver import solve
from widemargin.solvers.kernel.problem import DualProblem, Machines
from widemargin.solvers.kernel.solution import DualSolution
from widemargin.solvers.kernel.stopping import DivergenceError
from widemargin.solvers.kernel.workspace import Workspace

__all__ = ["DivergenceError", "DualProblem", "DualSolution", "Machines", "Workspace", "solve"]
