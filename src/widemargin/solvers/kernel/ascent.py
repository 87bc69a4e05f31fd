"""One machine's way to its optimum, a round at a time (Cortes & Vapnik, section 2.1)."""

from dataclasses import dataclass

import numpy as np

from widemargin.arrays import Floats, Indices, Mask
from widemargin.kernels.stored import MovingSquare
from widemargin.solvers.kernel.chunk import Chunk
from widemargin.solvers.kernel.delta import DeltaSearch
from widemargin.solvers.kernel.dual import Dual
from widemargin.solvers.kernel.working_set import choose
from widemargin.threads import Team

FEWEST_NEWCOMERS, MOST_NEWCOMERS = 128, 2048
ONE_CHUNK = 384  # a problem this small is solved whole
CHUNK_SHARE = 0.2  # the newcomers' square may cost this share of the rows that the last ones needed
ROUND_GAIN = 0.03  # a chunk is solved to this share of the violation: the next one changes the problem anyway
PATIENCE = 30  # rounds without progress, as on a matrix that is no kernel
FLOAT32_NOISE = 0.03  # in the outputs; with more, float32 steps lead nowhere


@dataclass(frozen=True)
class Move:
    """A change to some coefficients. The caller adds their kernel rows to the dual's outputs."""

    members: Indices
    changes: Floats
    is_free: Mask  # and so likely to move again


@dataclass(frozen=True)
class Limits:
    tol: float
    max_steps: int
    chunk_size: int


class Ascent:
    def __init__(self, dual: Dual, square: MovingSquare, limits: Limits) -> None:
        self.dual, self.square, self.limits = dual, square, limits
        self.newcomers, self.search = min(FEWEST_NEWCOMERS, limits.chunk_size // 2), DeltaSearch()
        self.needs_float64 = False
        self.n_free = int(np.count_nonzero(dual.is_free()))
        self._forget_progress()

    @property
    def next_size(self) -> int:
        """About how large the next chunk will be."""
        size = min(self.n_free + self.newcomers, self.limits.chunk_size, len(self.dual.beta))
        return max(size, len(self.square.values))

    def advance(self, team: Team) -> Move | None:
        """Solve one chunk; None once the tolerance is met, or rounding or the step limit forbids it."""
        dual, limits = self.dual, self.limits
        target = self._target()
        if target is None:
            return None
        gradient, n = dual.gradient(), len(dual.beta)
        members: Indices
        if n <= min(ONE_CHUNK, limits.chunk_size):
            members, tol = np.flatnonzero(dual.weights), target / 2
        else:
            members = choose(
                gradient, dual.low, dual.high, dual.beta, self.newcomers, limits.chunk_size, len(dual.history)
            ).nonzero()[0]
            tol = max(target / 2, ROUND_GAIN * dual.violation)
        members = self.square.move_to(members, team)
        parts = dual.ridge, dual.sizes, dual.low, dual.high, dual.beta, gradient
        chunk = Chunk(self.square.values, *(part[members] for part in parts))
        before, was_free = chunk.beta.copy(), chunk.is_free()
        dual.steps += chunk.solve(tol, limits.max_steps - dual.steps)
        dual.beta[members] = chunk.beta

        moved, is_free = chunk.beta != before, chunk.is_free()
        wanted = int((CHUNK_SHARE * n * np.count_nonzero(moved & ~was_free)) ** 0.5)
        self.newcomers = min(max(wanted, FEWEST_NEWCOMERS), MOST_NEWCOMERS, limits.chunk_size // 2)
        self.n_free += int(is_free.sum() - was_free.sum())
        return Move(members[moved], (chunk.beta - before)[moved], is_free[moved])

    def _target(self) -> float | None:
        """The violation to aim for, after any change of delta that is due; None if the ascent is over."""
        dual, limits = self.dual, self.limits
        while True:
            noise = dual.noise(self.square.K.dtype)
            if not noise < 1e-3 and self.square.K.dtype == np.float64:
                dual.check_precision()
            elif not noise < FLOAT32_NOISE:
                self.needs_float64 = True
                return None
            dual.measure()
            dual.history.append(dual.objective)
            if dual.steps >= limits.max_steps or self._is_stuck():
                return None
            # Leave room in the tolerance for the rounding, or stop where it hides any progress.
            room = max(limits.tol / 8, 4 * noise, 1.5 * dual.rounding)
            target = max(limits.tol - room, limits.tol / 4, min(2 * noise, 1.0))
            if dual.has_free_bound and dual.beta.any() and self.search.has_tries:
                asked, shift = dual.delta_balance()
                if shift > target and dual.violation <= max(target, shift / 8):
                    dual.set_bound(self.search.next(dual.delta, asked))
                    self._forget_progress()
                    continue
            return target if dual.violation > target else None

    def _forget_progress(self) -> None:
        self.best_objective, self.best_violation, self.idle_rounds = -np.inf, np.inf, 0

    def _is_stuck(self) -> bool:
        objective, violation = self.dual.objective, self.dual.violation
        improved = objective > self.best_objective or violation < self.best_violation
        self.idle_rounds = 0 if improved else self.idle_rounds + 1
        self.best_objective = max(self.best_objective, objective)
        self.best_violation = min(self.best_violation, violation)
        return self.idle_rounds > PATIENCE
