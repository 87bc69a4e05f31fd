"""Choosing how to solve the ridge systems of Newton's method for q > 1."""

import numpy as np

from widemargin.arrays import Floats
from widemargin.solvers.lq.design import Design
from widemargin.solvers.ridge import Iterations, RidgeSystem

FEW_PASSES = 60  # Conjugate gradients seldom need fewer products than this.
SMALL = 50_000  # With fewer entries, Python itself is the cost of an iteration.
MOST_ITERATIONS = 2000
NEWTON_RTOL = 0.05


class NewtonSystems:
    """Solves dr + B dw = g and dw = D (e + B' dr), for a diagonal D >= 0.

    It takes one unknown a sample, or one a feature if those are fewer. Where a factorisation is costly,
    conjugate gradients go first, until they once prove costlier.
    """

    def __init__(self, design: Design) -> None:
        self.design = design
        self.is_tall = design.n_features <= design.n_samples
        self.passes = design.passes_to_factor(min(design.shape))
        self.is_direct = self.passes <= FEW_PASSES or design.values.size < SMALL
        self.rtol = NEWTON_RTOL

    def tighten(self) -> None:
        """Make later solutions more accurate, as when a step has gone wrong."""
        self.rtol = max(self.rtol / 30, 1e-9)

    def solve(self, D: Floats, g: Floats, e: Floats | None = None) -> tuple[Floats, Floats, Floats]:
        """Return dr, B' dr and dw. `e` is zero by default. After an overflow, the step leads nowhere."""
        design, system, rtol = self.design, RidgeSystem(self.design, D, g, e), self.rtol
        if self.is_tall and e is None:
            # A dual step is the small difference g - B dw, so its dw must be that much more accurate.
            rtol = max(rtol / (1 + np.max(D * design.squared_norms)), 1e-12)
        iterations = None if self.is_direct else Iterations(int(min(self.passes / 2, MOST_ITERATIONS)), rtol)
        dr, *dw, is_solved = (system.by_rows if self.is_tall else system.by_columns)(iterations)
        if iterations and not is_solved and iterations.most < MOST_ITERATIONS:
            self.is_direct = True
            return self.solve(D, g, e)
        dv = design.correlate(dr)
        return dr, dv, dw[0] if dw else D * (dv if e is None else dv + e)
