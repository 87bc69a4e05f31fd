"""Which machines have further to go, and how far."""

from collections import defaultdict

import numpy as np

from widemargin.arrays import Floats, Indices
from widemargin.solvers.kernel.delta import DeltaSearch
from widemargin.solvers.kernel.duals import Duals

PATIENCE = 30  # rounds without progress, as on a matrix that is no kernel
FLOAT32_NOISE = 0.03  # in the outputs; with more, float32 steps lead nowhere


class OutgrewFloat32Error(Exception):
    """A machine's coefficients are too large for float32 rows to steer by."""


class Targets:
    """A machine is finished once it meets `tol`, or rounding or the step limit forbids that."""

    def __init__(self, duals: Duals, precision: np.dtype, tol: float, max_steps: int) -> None:
        self.duals, self.precision, self.tol, self.max_steps = duals, precision, tol, max_steps
        self.searches: dict[int, DeltaSearch] = defaultdict(DeltaSearch)
        self.best_objective, self.best_violation, self.idle_rounds = np.zeros((3, len(duals)))
        self._forget_progress(np.arange(len(duals)))

    def of(self, machines: Indices) -> tuple[Indices, Floats]:
        """Measure them, and move any delta that is due. Returns the unfinished, with their targets."""
        duals = self.duals
        while True:
            duals.measure(machines)
            noise = duals.noise(self.precision)[machines]
            if self.precision == np.float64:
                duals.check_precision()
            elif not noise.max() < FLOAT32_NOISE:
                raise OutgrewFloat32Error
            # Leave room in the tolerance for the rounding, or stop where it hides any progress.
            room = np.maximum(4 * noise, 1.5 * duals.rounding[machines]).clip(min=self.tol / 8)
            targets = np.maximum(self.tol - room, np.minimum(2 * noise, 1.0)).clip(min=self.tol / 4)
            may_step = (duals.steps[machines] < self.max_steps) & (self.idle_rounds[machines] <= PATIENCE)
            if not (duals.has_free_bound and self._move_deltas(machines[may_step], targets[may_step])):
                self._note_progress(machines)
                unfinished = may_step & (duals.violation[machines] > targets)
                return machines[unfinished], targets[unfinished]

    def _move_deltas(self, machines: Indices, targets: Floats) -> bool:
        """Move each delta whose error is clearly larger than its machine's violation. Whether any moved."""
        duals, bounds, deltas = self.duals, self.duals.bounds.copy(), self.duals.deltas
        asked, shifts = duals.delta_balance()
        is_off = (deltas[machines] > 0) & (shifts[machines] > targets)
        is_clear = duals.violation[machines] <= np.maximum(targets, shifts[machines] / 8)
        due = np.array([m for m in machines[is_off & is_clear] if self.searches[m].has_tries], np.intp)
        if len(due):
            bounds[due] = [self.searches[m].next(deltas[m], asked[m]) for m in due]
            duals.set_bounds(bounds)
            self._forget_progress(due)
        return bool(len(due))

    def _forget_progress(self, machines: Indices) -> None:
        self.best_objective[machines], self.best_violation[machines] = -np.inf, np.inf

    def _note_progress(self, machines: Indices) -> None:
        objective, violation = self.duals.objective[machines], self.duals.violation[machines]
        best_objective, best_violation = self.best_objective[machines], self.best_violation[machines]
        improved = (objective > best_objective) | (violation < best_violation)
        self.idle_rounds[machines] = np.where(improved, 0, self.idle_rounds[machines] + 1)
        self.best_objective[machines] = np.maximum(best_objective, objective)
        self.best_violation[machines] = np.minimum(best_violation, violation)
