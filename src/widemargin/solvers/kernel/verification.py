"""From the solver's running outputs to outputs that a certificate can rest on.

The solver sums its outputs from rounded kernel rows, often in float32. `ErrorBound` follows the worst that
this can have done to each output. Most samples lie further from the margin than that, and are thereby proven
to have no bearing on the objectives or the violation. `verify` recomputes all the others in float64.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from numba import njit

from widemargin.arrays import Floats, Indices, Mask
from widemargin.kernels import KernelMatrix
from widemargin.kernels.matrices import Rounding
from widemargin.solvers.kernel.layout import Layout
from widemargin.solvers.kernel.optimality import mark_uncertain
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
        """Note that the rows of these ascending entries are being added to the outputs."""
        self.travel += self._sums(entries, changes)
        self.additions += np.diff(np.searchsorted(entries, self.layout.machines.edges))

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
        rounding, from_mass = self.rounding, np.full(len(self.rounding.sizes), np.inf)
        if self.mass is not None:
            with np.errstate(invalid="ignore", over="ignore"):
                from_mass = np.fmin(from_mass, MASS_SLACK * rounding.relative * self.mass)
        from_sums = EPSILON * self.additions * (self.travel + self._reach(beta))
        by_machine, by_sample = (self.travel, from_sums), (rounding.absolute, from_mass, rounding.sizes)
        return _add_errors(
            self.base, self.layout.machines.edges, self.layout.positions, *by_machine, *by_sample
        )

    def _reach(self, beta: Floats) -> Floats:
        support = np.flatnonzero(beta != 0)
        return self._sums(support, beta[support])

    def _sums(self, entries: Indices, values: Floats) -> Floats:
        """Return each machine's sum of |value| x size over these entries."""
        terms = np.abs(values) * self.rounding.sizes[self.layout.positions[entries]]
        return np.bincount(self.layout.machines.owners(entries), terms, len(self.travel))


@njit(cache=True, nogil=True)
def _add_errors(
    base: Floats,
    edges: Indices,
    positions: Indices,
    travel: Floats,
    from_sums: Floats,
    absolute: Floats,
    from_mass: Floats,
    sizes: Floats,
) -> Floats:
    """Add to each entry's `base` the errors of its kernel values, by the better bound, and of their sum."""
    errors = np.empty(len(base))
    for m in range(len(travel)):
        for i in range(np.uint64(edges[m]), np.uint64(edges[m + 1])):
            sample = np.uint64(positions[i])
            from_rows = min(absolute[sample] * travel[m], from_mass[sample])
            errors[i] = base[i] + from_rows + sizes[sample] * from_sums[m]
    return errors


def float64_errors(beta: Floats, sizes: Floats, typical: Floats) -> Floats:
    """Allow for float64's own rounding in one machine's fresh outputs, which any recomputation has too.

    Here the errors are taken to be independent, so they add in squares. `sizes` and `typical` are as in
    `Rounding`, for each variable's sample.
    """
    terms = beta * sizes
    return EPSILON * np.sqrt(terms @ terms) * (typical + sizes * np.count_nonzero(beta) ** 0.5 / 2)


def _uncertain(solution: DualSolution, reach: Floats) -> Mask:
    marks = np.empty(len(solution.beta), bool)
    mark_uncertain(solution._point, solution.intercept, reach, marks)
    return marks


def _outputs_by_sample(
    K: KernelMatrix, support: Indices, beta: Floats, others: Indices, team: Team
) -> Floats:
    """Do as `K.outputs` does where variables share samples, and compute each sample's output once."""
    distinct, owners = np.unique(support, return_inverse=True)
    rest, by_sample = np.setdiff1d(others, distinct), np.empty(K.shape[0])
    by_sample[np.concatenate([distinct, rest])] = K.outputs(distinct, np.bincount(owners, beta), rest, team)
    return by_sample[np.concatenate([support, others])]


def verify(
    solution: DualSolution, machines: Mask, tols: Floats, exact: KernelMatrix, bound: ErrorBound, team: Team
) -> DualSolution:
    """Recompute from the float64 matrix `exact` each output of these machines that could matter."""
    segments, rounding = solution.problem.machines, bound.rounding
    positions = bound.layout.position[solution.problem.rows]
    is_rough = segments.repeat(machines) & ~(solution.errors <= segments.repeat(NEGLIGIBLE * tols))
    outputs, errors = solution.outputs.copy(), solution.errors.copy()

    outputs_of = exact.outputs if bound.layout.n_copies == 1 else partial(_outputs_by_sample, exact)

    def recompute(machine: int) -> None:
        own = segments[machine]
        beta, samples = solution.beta[own], positions[own]
        support, others = np.flatnonzero(beta != 0), np.flatnonzero(due[own] & (beta == 0))
        fresh = np.concatenate([support, others])
        outputs[own][fresh] = outputs_of(samples[support], beta[support], samples[others], team)
        errors[own][fresh] = exact.omitted * np.abs(beta[support]).sum() + float64_errors(
            beta[fresh], rounding.sizes[samples[fresh]], rounding.typical[samples[fresh]]
        )

    # Exact outputs move the intercept a little, which may make more variables uncertain. The first pass
    # reaches further than is needed, so that it is nearly always the only one.
    reach = 2 * tols
    while is_rough.any() and (due := is_rough & bound.layout.with_twins(_uncertain(solution, reach))).any():
        tasks = np.flatnonzero(segments.reduce(due, np.logical_or)).tolist()
        (team if exact.suits_threads(np.count_nonzero(due) / len(tasks)) else Team()).map(recompute, tasks)
        solution = replace(solution, outputs=outputs, errors=errors)
        is_rough, reach = is_rough & ~due, tols
    return solution
