"""The search for delta, the bound at which a hinge-loss solution also minimises the squared sum of slacks.

The optimum has delta = 2 C sum(s xi), and the slacks shrink as delta grows. So the root is unique, and lies
between any trial and what that trial's slacks ask for.
"""

from math import exp, log

LONGEST_STRIDE = log(8)
MOST_TRIES = 200


class DeltaSearch:
    """Secant steps on log(delta). It keeps no bracket, because each trial is solved only roughly."""

    def __init__(self) -> None:
        self.trials: list[tuple[float, float]] = []
        self.reach = LONGEST_STRIDE

    @property
    def has_tries(self) -> bool:
        return len(self.trials) < MOST_TRIES

    def next(self, delta: float, asked: float) -> float:
        here = log(delta)
        excess = log(max(asked / delta, 1e-3))  # falls at least as fast as log(delta) rises
        slope = 2.0
        if self.trials and here != self.trials[-1][0]:
            there, earlier = self.trials[-1]
            slope = max((earlier - excess) / (here - there), 1.0)
            # After passing the root, stay within half of that stride; on the way to it, lengthen the stride.
            self.reach = min(abs(here - there) * (0.5 if excess * earlier < 0 else 4.0), LONGEST_STRIDE)
        self.trials.append((here, excess))
        return exp(here + min(max(excess / slope, -self.reach), self.reach))
