"""The rules that hold one of our values against a published one."""

import math
from statistics import NormalDist

import numpy as np
from pydantic import Field

from widemargin.reporting.values import Value
from widemargin.settings import Settings

AGREES, DIFFERS, NOT_COMPARABLE, NOT_RUN = VERDICTS = ("agrees", "differs", "not comparable", "not run")


def wilson(share: float, trials: int, level: float) -> tuple[float, float]:
    """Wilson's score interval, which stays sound at zero errors and takes a mean count."""
    k = NormalDist().inv_cdf((1 + level) / 2) ** 2 / trials
    centre, reach = share + k / 2, math.sqrt(k * share * (1 - share) + k * k / 4)
    return max(0.0, (centre - reach) / (1 + k)), min(1.0, (centre + reach) / (1 + k))


class Rules(Settings):
    """The config's ``verdicts`` section."""

    level: float = Field(gt=0, lt=1)
    support_tolerance: float = Field(gt=0)
    ratio_factor: float = Field(gt=1)
    magnitude_decades: float = Field(gt=0)

    def interval(self, value: Value) -> tuple[float, float] | None:
        """The central part of the draws, or the binomial interval."""
        if value.kind == "binomial":
            return self._binomial(value.ours, value)
        if len(value.draws) > 1 and math.isfinite(value.ours):
            low, high = np.nanquantile(value.draws, [(1 - self.level) / 2, (1 + self.level) / 2])
            return float(low), float(high)
        return None

    def judge(self, value: Value, published: float) -> str:
        if math.isnan(value.ours):
            return NOT_COMPARABLE
        low, high = self.interval(value) or (value.ours, value.ours)
        match value.kind:
            case "draws":
                agrees = low <= published <= high or math.isclose(published, value.ours)
            case "binomial":
                their_low, their_high = self._binomial(published, value)
                agrees = low <= their_high and their_low <= high
            case "support":
                agrees = abs(value.ours - published) <= self.support_tolerance * published
            case "ratio" | "magnitude":
                factor = self.ratio_factor if value.kind == "ratio" else 10**self.magnitude_decades
                agrees = published / factor <= value.ours <= published * factor
            case _:
                return NOT_COMPARABLE
        return AGREES if agrees else DIFFERS

    def _binomial(self, errors: float, like: Value) -> tuple[float, float]:
        whole = 100 if like.unit == "%" else like.trials
        low, high = wilson(errors / whole, like.trials, self.level)
        return low * whole, high * whole
