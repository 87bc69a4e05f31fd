"""The point that the solver is at, in the order of a `Layout`.

`Rounds` changes `beta` and `steps`, and `Decomposition` then restores `outputs` = K beta. Everything else is
changed only by the methods here.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import DTypeLike

from widemargin.arrays import Floats, Indices, Mask, Selection
from widemargin.solvers.kernel.layout import Layout
from widemargin.solvers.kernel.problem import DualProblem

NARROW_NOISE = (
    0.15  # Most terms of a narrow kernel's output are near zero, which leaves this share of the noise.
)


class Variables(NamedTuple):
    """What SMO needs of each variable. A tuple of arrays can be passed to compiled code."""

    ridge: Floats
    diagonal: Floats  # This is the size of K[i, i], by which a curvature is judged to be zero.
    low: Floats
    high: Floats
    beta: Floats
    gradient: Floats  # The machine's intercept is taken off, so that its sign says which way to move.


class Measures(NamedTuple):
    """What `State.update_gradient` last found of each machine."""

    violation: Floats
    objective: Floats
    n_free: Floats
    overlap: Floats  # This share of the support vectors is at a bound.
    term_size: Floats  # This is the length of the vector of the terms in an output.
    float32_term_size: Floats  # The same, of the terms that were not summed from float64 rows.


class State:
    """Every machine's problem and point."""

    def __init__(self, layout: Layout, diagonal: Floats, is_narrow: bool) -> None:
        self.layout, self.machines, self.is_narrow = layout, layout.machines, is_narrow
        self.variables = Variables(*np.zeros((len(Variables._fields), len(layout.positions))))
        self.measures = Measures(*np.zeros((len(Measures._fields), len(self.machines))))
        self.linear, self.outputs, self.exact_beta = np.zeros((3, len(layout.positions)))
        sizes = np.abs(diagonal)[layout.positions]
        typical = self.machines.reduce(sizes) / self.machines.lengths
        self.variables.diagonal[:] = np.where(
            sizes > 0, sizes, self.machines.repeat(typical + (typical == 0))
        )
        self.steps = np.zeros(len(self.machines), np.int64)
        self.history: list[Floats] = []

    def pose(self, problem: DualProblem) -> None:
        """Take the problem's terms and bounds. The caller moves to its start."""
        self.problem, self.scale, self.is_unbounded = problem, problem.scale, problem.is_unbounded
        variables, entries = self.variables, self.layout.entries
        self.linear[entries], variables.ridge[entries] = problem.linear, problem.ridge
        variables.low[entries], variables.high[entries] = problem.low, problem.high

    def is_free(self, entries: Selection = slice(None)) -> Mask:
        beta = self.variables.beta[entries]
        return (self.variables.low[entries] < beta) & (beta < self.variables.high[entries])

    def update_gradient(self, machines: Indices) -> None:
        """Compute these machines' gradients from their outputs, and take their `measures`."""
        arrays = self.linear, self.outputs, self.exact_beta
        _update_gradient(machines, self.machines.edges, *arrays, self.variables, self.measures)

    def record(self, machines: Indices) -> None:
        """Add these machines' objectives to their histories. Call it after `update_gradient`."""
        self.history.append(np.full(len(self.machines), np.nan))
        self.history[-1][machines] = (self.measures.objective + self.problem.constant)[machines]

    def noise(self, precision: DTypeLike) -> Floats:
        """Estimate the error that rows of this precision leave in an output. It is no bound."""
        sizes = self.measures.term_size
        if precision != np.float64:
            sizes = self.measures.float32_term_size * (NARROW_NOISE if self.is_narrow else 1.0)
        return float(np.finfo(precision).eps) * sizes

    def restart(self, machines: Mask) -> None:
        """Send these machines back to the problem's start. The caller recomputes their outputs."""
        own = self.machines.repeat(machines)
        self.variables.beta[own] = self.layout.place(self.problem.start)[own]
        for objectives in self.history:
            objectives[machines] = np.nan

    @contextmanager
    def frozen(self, entries: Selection) -> Iterator[None]:
        """Hold some variables still. Meanwhile nothing but the objective depends on their outputs."""
        variables = self.variables
        low, high = variables.low[entries], variables.high[entries]
        variables.low[entries] = variables.high[entries] = variables.beta[entries]
        try:
            yield
        finally:
            variables.low[entries], variables.high[entries] = low, high


@njit(cache=True, nogil=True)
def _update_gradient(
    machines: Indices,
    edges: Indices,
    linear: Floats,
    outputs: Floats,
    exact_beta: Floats,
    variables: Variables,
    measures: Measures,
) -> None:
    ridge, diagonal, low, high, beta, gradient = variables
    for m in machines:
        top, bottom, free_total, free_count, n_support = -np.inf, np.inf, 0.0, 0, 0
        objective, all_terms, float32_terms = 0.0, 0.0, 0.0
        entries = range(np.uint64(edges[m]), np.uint64(edges[m + 1]))
        for i in entries:
            slope = gradient[i] = linear[i] - outputs[i] - ridge[i] * beta[i]
            can_rise, can_fall = beta[i] < high[i], beta[i] > low[i]
            top = max(top, slope if can_rise else -np.inf)
            bottom = min(bottom, slope if can_fall else np.inf)
            objective += beta[i] * (linear[i] + slope) / 2
            free_total += slope * (can_rise & can_fall)
            free_count += can_rise & can_fall
            n_support += (beta[i] != 0) | can_rise & can_fall
            all_terms += (diagonal[i] * beta[i]) ** 2
            float32_terms += (diagonal[i] * (beta[i] - exact_beta[i])) ** 2
        intercept = free_total / free_count if free_count else (top + bottom) / 2
        for i in entries:
            gradient[i] -= intercept
        measures.violation[m], measures.objective[m] = max(top - bottom, 0.0), objective
        measures.n_free[m], measures.overlap[m] = free_count, (n_support - free_count) / max(n_support, 1)
        measures.term_size[m], measures.float32_term_size[m] = all_terms**0.5, float32_terms**0.5
