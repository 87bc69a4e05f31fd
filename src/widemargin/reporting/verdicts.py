"""The rules that hold one of our values against a published one."""

import math
from statistics import NormalDist

import numpy as np
from pydantic import Field

from widemargin.reporting.values import Value
from widemargin.settings import Settings

VERDICTS = ("agrees", "differs", "undecided", "not comparable", "not run")
AGREES, DIFFERS, UNDECIDED, NOT_COMPARABLE, NOT_RUN = VERDICTS
COMPARED = (AGREES, DIFFERS, UNDECIDED)


def wilson(share: float, trials: int, level: float) -> tuple[float, float]:
    """Wilson's score interval, which stays sound at zero errors and takes a mean count."""
    k = NormalDist().inv_cdf((1 + level) / 2) ** 2 / trials
    centre, reach = share + k / 2, math.sqrt(k * share * (1 - share) + k * k / 4)
    return max(0.0, (centre - reach) / (1 + k)), min(1.0, (centre + reach) / (1 + k))


class Rules(Settings):
    """The config's ``verdicts`` section."""

    level: float = Field(default=0.95, gt=0, lt=1)
    draws_factor: float = Field(default=2, gt=1)
    support_tolerance: float = Field(default=0.25, gt=0, lt=1)
    ratio_factor: float = Field(default=1.5, gt=1)
    magnitude_decades: float = Field(default=0.5, gt=0)

    def interval(self, value: Value) -> tuple[float, float] | None:
        """The central part of the draws, or the binomial interval."""
        if value.kind == "binomial":
            whole = 100 if value.unit == "%" else value.trials
            low, high = wilson(value.ours / whole, value.trials * value.machines, self.level)
            return low * whole, high * whole
        if len(value.draws) > 1 and math.isfinite(value.ours):
            low, high = np.nanquantile(value.draws, [(1 - self.level) / 2, (1 + self.level) / 2])
            return float(low), float(high)
        return None

    def judge(self, value: Value, published: float, rounding: float = 0.0) -> str:
        """The verdict on ``value``. The published number stands for all within ``rounding`` of it."""
        if math.isnan(value.ours) or value.kind == "time" or (value.kind == "plain" and not value.bound):
            return NOT_COMPARABLE
        slack = rounding + 1e-12 * max(abs(published), 1)  # the second term covers floating-point error
        least, most = published - slack, published + slack
        low, high = self._accepted(value)
        accepted = low <= most and least <= high
        if value.bound:
            on_its_side = value.ours <= most if value.bound == "at most" else value.ours >= least
            return AGREES if on_its_side else UNDECIDED if accepted else DIFFERS
        if not accepted:
            return DIFFERS
        nearest = min(max(value.ours, least), most)
        return UNDECIDED if value.kind == "draws" and self._is_far(value, nearest) else AGREES

    def explain(self, value: Value) -> str:
        """The rule that ``judge`` applies to this value, as a sentence."""
        level, trials = f"{100 * self.level:g}%", value.trials * value.machines
        one_error = f" and by more than one test error in {value.trials:,}" * bool(value.trials)
        near = {
            "binomial": f"the published value lies in our {level} interval, from {trials:,} trials",
            "draws": f"the published value lies in the central {level} of our {len(value.draws)} draws",
            "support": f"ours is within {100 * self.support_tolerance:g}% of the published value",
            "ratio": f"the two are within a factor of {self.ratio_factor:g}",
            "magnitude": f"the two are within {self.magnitude_decades:g} of a power of ten",
        }.get(value.kind)
        if value.kind == "time":
            return "Times on different machines are not compared."
        if value.bound:
            doubt = f" If not, it is undecided when {near}." if near else ""
            return f"Agrees when ours is {value.bound} the published bound.{doubt}"
        if value.kind == "draws":
            far = f"off by more than a factor of {self.draws_factor:g}{one_error}"
            return f"Agrees when {near}, but is undecided if our mean is also {far}."
        return f"Agrees when {near}." if near else "No rule compares this kind of number."

    def _accepted(self, value: Value) -> tuple[float, float]:
        """The range of published values that ours cannot be told from."""
        if value.kind == "support":
            return value.ours / (1 + self.support_tolerance), value.ours / (1 - self.support_tolerance)
        if value.kind in ("ratio", "magnitude"):
            factor = self.ratio_factor if value.kind == "ratio" else 10**self.magnitude_decades
            low, high = sorted([value.ours / factor, value.ours * factor])
            return low, high
        return self.interval(value) or (value.ours, value.ours)

    def _is_far(self, value: Value, published: float) -> bool:
        """Whether our mean is so far off that only the width of our range lets the published value in."""
        one_error = 100 / value.trials if value.trials else 0.0
        small, large = sorted([abs(value.ours), abs(published)])
        return large > self.draws_factor * small and abs(value.ours - published) > one_error
