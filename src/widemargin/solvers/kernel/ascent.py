"""One machine's way to its optimum, a round at a time (Cortes & Vapnik, section 2.1)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from widemargin.arrays import Floats, Indices, Mask
from widemargin.solvers.kernel.delta import DeltaSearch
from widemargin.solvers.kernel.dual import EPSILON, Dual
from widemargin.solvers.kernel.working_set import choose

FEWEST_NEWCOMERS, MOST_NEWCOMERS = 128, 512
ONE_CHUNK = 384  # a problem this small is solved whole
ROUND_GAIN = 0.03  # a chunk is solved to this share of the violation: the next one changes the problem anyway
PATIENCE = 30  # rounds without progress, as on a matrix that is no kernel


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
    epsilon: float  # of the kernel values


class Ascent:
    def __init__(self, dual: Dual, limits: Limits) -> None:
        self.dual, self.limits = dual, limits
        self.newcomers, self.search = FEWEST_NEWCOMERS, DeltaSearch()
        self._forget_progress()

    def advance(self, square_block: Callable[[Indices], Floats]) -> Move | None:
        """Solve one chunk; None once the tolerance is met, or rounding or the step limit forbids it."""
        dual, limits = self.dual, self.limits
        target = self._target()
        if target is None:
            return None
        gradient = dual.gradient()
        members: Indices
        if len(gradient) <= min(ONE_CHUNK, limits.chunk_size):
            members, tol = np.flatnonzero(dual.weights), target / 2
        else:
            newcomers = min(self.newcomers, limits.chunk_size // 2)
            members = choose(gradient, dual.low, dual.high, dual.beta, newcomers, limits.chunk_size)
            tol = max(target / 2, ROUND_GAIN * dual.violation)
        chunk = dual.chunk(members, square_block(members), gradient)
        before = chunk.beta.copy()
        dual.steps += chunk.solve(tol, limits.max_steps - dual.steps)
        dual.beta[members] = chunk.beta

        moved = chunk.beta != before
        woken = int(np.count_nonzero(moved & ((before == chunk.low) | (before == chunk.high))))
        self.newcomers = min(max(3 * woken, FEWEST_NEWCOMERS), MOST_NEWCOMERS)
        is_free = (chunk.low < chunk.beta) & (chunk.beta < chunk.high)
        return Move(members[moved], (chunk.beta - before)[moved], is_free[moved])

    def _target(self) -> float | None:
        """The violation to aim for, after any change of delta that is due; None if the ascent is over."""
        dual, limits = self.dual, self.limits
        while True:
            dual.measure()
            dual.history.append(dual.objective)
            noise = limits.epsilon * dual.size
            needs_float64 = limits.epsilon > EPSILON and noise > limits.tol
            if dual.steps >= limits.max_steps or needs_float64 or self._is_stuck():
                return None
            target = max(limits.tol - noise, limits.tol / 2, min(noise, 1.0))
            if dual.has_free_bound and dual.size and self.search.has_tries:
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
