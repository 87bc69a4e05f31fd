"""From the solver's running outputs to outputs that a certificate can rest on.

The solver sums its outputs from rounded kernel rows, often in float32. `ErrorBound` follows the worst that
this can have done to each output. Most samples lie further from the margin than that, and are thereby proven
to have no bearing on the objectives or the violation. `verify` recomputes all the others in float64.
"""

from dataclasses import replace

import numpy as np

from widemargin.arrays import Floats, Indices, Mask
from widemargin.kernels import KernelMatrix
from widemargin.kernels.matrices import Rounding
from widemargin.solvers.kernel.layout import Layout
from widemargin.solvers.kernel.solution import DualSolution
from widemargin.threads import Team

EPSILON = float(np.finfo(np.float64).eps)
NEGLIGIBLE = 1e-5  # An output whose error is within this share of the tolerance is not recomputed.
MASS_SLACK = 1.25  # The mass is itself summed in float32. This covers three million rows at a time.
SCALING_ROUNDINGS = 16  # Scaling a point to a new start moves an output no further than so many additions.


class ErrorBound:
    """A worst-case bound on the error of every running output.

    travel       Each machine's sum of |change| x size over all the rows added since its outputs were exact.
    additions    How many rows those were.
    mass         Each sample's sum of |change| x kernel value, or None where it would not tighten the bound.
    base         Each entry's error when its outputs were last summed from float64 rows.
    """

    def __init__(self, layout: Layout, rounding: Rounding, tracks_mass: bool) -> None:
        self.layout, self.rounding = layout, rounding
        self.travel, self.additions = np.zeros((2, len(layout.machines)))
        self.base = np.zeros(len(layout.positions))
        self.mass = (
            np.zeros(len(layout.order)) if tracks_mass and np.isfinite(rounding.relative).any() else None
        )

    def count(self, entries: Indices, changes: Floats) -> None:
        """Note that these entries' rows are being added to the outputs."""
        owners, sizes = (
            self.layout.machines.owners(entries),
            self.rounding.sizes[self.layout.positions[entries]],
        )
        self.travel += np.bincount(owners, np.abs(changes) * sizes, len(self.travel))
        self.additions += np.bincount(owners, minlength=len(self.travel))

    def scale(self, factors: Floats) -> None:
        """Note that each machine's outputs have been multiplied."""
        self.travel *= factors
        self.additions += SCALING_ROUNDINGS
        self.base *= self.layout.machines.repeat(factors)
        if self.mass is not None:
            self.mass *= max(factors.max(), 1.0)

    def reset(self, machines: Mask, beta: Floats, exact: Rounding) -> None:
        """Note that these machines' outputs have been summed anew, from rows with the `exact` rounding."""
        layout, own = self.layout, self.layout.machines.repeat(machines)
        self.base[own] = (exact.absolute[layout.positions] * layout.machines.repeat(self._reach(beta)))[own]
        self.travel[machines] = 0.0
        self.additions[machines] = layout.machines.lengths[machines]

    def errors(self, beta: Floats) -> Floats:
        """Return the bound at each entry."""
        positions, repeat, rounding = self.layout.positions, self.layout.machines.repeat, self.rounding
        from_rows = rounding.absolute[positions] * repeat(self.travel)
        if self.mass is not None:
            with np.errstate(invalid="ignore", over="ignore"):
                from_rows = np.fmin(from_rows, (MASS_SLACK * rounding.relative * self.mass)[positions])
        largest_sum = self.travel + self._reach(beta)
        return (
            self.base + from_rows + rounding.sizes[positions] * repeat(EPSILON * self.additions * largest_sum)
        )

    def _reach(self, beta: Floats) -> Floats:
        return self.layout.machines.reduce(np.abs(beta) * self.rounding.sizes[self.layout.positions])


def float64_errors(beta: Floats, sizes: Floats, typical: Floats) -> Floats:
    """Allow for float64's own rounding in one machine's fresh outputs, which any recomputation has too.

    Here the errors are taken to be independent, so they add in squares. `sizes` and `typical` are as in
    `Rounding`, for each variable's sample.
    """
    terms = beta * sizes
    return EPSILON * np.sqrt(terms @ terms) * (typical + sizes * np.count_nonzero(beta) ** 0.5 / 2)


def in_doubt(solution: DualSolution, reach: Floats) -> Mask:
    """Find the support vectors, and the variables that their errors could bring within `reach` of moving."""
    repeat = solution.problem.machines.repeat
    pull, doubt = solution.gradient - repeat(solution.intercept), solution.errors + repeat(reach)
    return (solution.beta != 0) | solution.can_rise & (pull > -doubt) | solution.can_fall & (pull < doubt)


def verify(
    solution: DualSolution, machines: Mask, tols: Floats, exact: KernelMatrix, bound: ErrorBound, team: Team
) -> DualSolution:
    """Recompute from the float64 matrix `exact` every output of these machines that is in doubt."""
    segments, rounding = solution.problem.machines, bound.rounding
    positions = bound.layout.position[solution.problem.rows]
    is_rough = segments.repeat(machines) & ~(solution.errors <= segments.repeat(NEGLIGIBLE * tols))
    outputs, errors = solution.outputs.copy(), solution.errors.copy()

    def recompute(machine: int) -> None:
        own = segments[machine]
        beta, samples = solution.beta[own], positions[own]
        support, others = np.flatnonzero(beta), np.flatnonzero(due[own] & (beta == 0))
        fresh = np.concatenate([support, others])
        outputs[own][fresh] = exact.outputs(samples[support], beta[support], samples[others], team)
        errors[own][fresh] = float64_errors(
            beta[fresh], rounding.sizes[samples[fresh]], rounding.typical[samples[fresh]]
        )

    # Exact outputs move the intercept a little, which may bring more variables into doubt. The first pass
    # reaches further than is needed, so that it is nearly always the only one.
    reach = 2 * tols
    while is_rough.any() and (due := is_rough & in_doubt(solution, reach)).any():
        team.map(recompute, np.flatnonzero(segments.reduce(due, np.logical_or)).tolist())
        solution = replace(solution, outputs=outputs, errors=errors)
        is_rough, reach = is_rough & ~due, tols
    return solution
