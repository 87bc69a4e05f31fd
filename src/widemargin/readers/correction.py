"""The correction that takes raw counts or intensities to the scale on which a model was trained."""

from dataclasses import dataclass, field

import numpy as np

from widemargin.arrays import Floats, Mask

LEAST_DEPTH = 0.05  # of a shallow training sample's; a sample with fewer reads has failed


@dataclass(frozen=True)
class Correction:
    """A value x becomes log2(max(x, 0) / depth + offset). Each sample is corrected on its own.

    Attributes
    ----------
    offset : keeps the logarithm of a value near zero from being mostly noise.
    reference : the usual count of each of some features. A sample's depth is the median of its counts over
        these. With none, every depth is 1.
    exempt : the features that are no measurements of genes, such as age. They stay as they are.
    """

    offset: float
    reference: dict[str, float] = field(default_factory=dict)
    exempt: list[str] = field(default_factory=list)

    def is_sound(self, names: list[str]) -> bool:
        """Whether it can be applied to features of these names."""
        are_positive = all(0 < value < np.inf for value in (self.offset, *self.reference.values()))
        return are_positive and {*self.reference, *self.exempt} <= set(names)

    def depths(self, X: Floats, names: list[str]) -> Floats:
        """Each row's depth. It is 0 if the row lacks most of the reference."""
        if not self.reference:
            return np.ones(len(X))
        places = {name: place for place, name in enumerate(names)}
        ratios = X[:, [places[name] for name in self.reference]] / list(self.reference.values())
        ratios[2 * np.isnan(ratios).sum(axis=1) > len(self.reference)] = 0
        return np.nanmedian(ratios, axis=1)

    def applies_to(self, names: list[str]) -> Mask:
        return ~np.isin(names, self.exempt)

    def __call__(self, X: Floats, names: list[str]) -> Floats:
        depths = np.maximum(self.depths(X, names), LEAST_DEPTH)[:, None]
        return np.where(self.applies_to(names), np.log2(np.maximum(X, 0) / depths + self.offset), X)
