"""Which machines have further to go, and how far."""

import numpy as np

from widemargin.arrays import Floats, Indices
from widemargin.solvers.kernel.state import State

PATIENCE = 30  # A machine stops after so many rounds without progress, as on a matrix that is no kernel.
# These are the most noise that the outputs may hold, as shares of the problem's scale.
FLOAT32_NOISE = 0.03  # With more, steps that float32 rows steer lead nowhere.
FLOAT64_NOISE = 1.0
UNBOUNDED_NOISE = 1e-3  # Coefficients that nothing bounds grow this large only if there is no maximum.


class OutgrewFloat32Error(Exception):
    """A machine's coefficients are too large for float32 rows to steer by."""


class DivergenceError(ValueError):
    """The coefficients have grown so large that float64's rounding decides the outputs."""


def check_divergence(noise: Floats, scale: Floats, is_unbounded: bool) -> None:
    """Raise `DivergenceError` if some machine's outputs hold too much noise from float64."""
    if not np.all(noise < scale * (UNBOUNDED_NOISE if is_unbounded else FLOAT64_NOISE)):
        raise DivergenceError("The coefficients times the kernel's values are more than float64 can resolve.")


class StoppingRule:
    """A machine is finished once it meets its tolerance, or when rounding or the step limit forbids that."""

    def __init__(self, state: State, precision: np.dtype, tols: Floats, max_steps: int) -> None:
        self.state, self.precision, self.tols, self.max_steps = state, precision, tols, max_steps
        self.best_objective, self.best_violation = np.full(len(tols), -np.inf), np.full(len(tols), np.inf)
        self.idle_rounds = np.zeros(len(tols))

    def unfinished(self, machines: Indices) -> tuple[Indices, Floats]:
        """Return the machines that go on, and each one's target violation. Call `update_gradient` first."""
        state, tols = self.state, self.tols[machines]
        noise, scale = state.noise(self.precision)[machines], state.scale[machines]
        if self.precision == np.float64:
            check_divergence(noise, scale, state.is_unbounded)
        elif not np.all(noise < FLOAT32_NOISE * scale):
            raise OutgrewFloat32Error
        # The aim leaves room in the tolerance for rounding, but is never so low that noise hides all
        # progress.
        aims = np.maximum(tols - np.maximum(4 * noise, tols / 8), np.minimum(2 * noise, scale))
        aims = np.maximum(aims, tols / 4)
        may_step = (state.steps[machines] < self.max_steps) & (self.idle_rounds[machines] <= PATIENCE)
        goes_on = may_step & (state.measures.violation[machines] > aims)
        if goes_on.any():
            self._note_progress(machines)
        return machines[goes_on], aims[goes_on]

    def _note_progress(self, machines: Indices) -> None:
        objective, violation = (
            self.state.measures.objective[machines],
            self.state.measures.violation[machines],
        )
        best_objective, best_violation = self.best_objective[machines], self.best_violation[machines]
        improved = (objective > best_objective) | (violation < best_violation)
        self.idle_rounds[machines] = np.where(improved, 0, self.idle_rounds[machines] + 1)
        self.best_objective[machines] = np.maximum(best_objective, objective)
        self.best_violation[machines] = np.minimum(best_violation, violation)
