"""Cross-validation's predictions, and the figures of merit that follow from them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

from widemargin.arrays import Floats, Indices
from widemargin.evidence.intervals import Estimate, area_under_roc, average, bootstrap, proportion
from widemargin.modelling.evaluation import Evaluation
from widemargin.readers.schema import Samples

MOST_BINS, FEWEST_IN_BIN = 10, 10


class OneClass(NamedTuple):
    """How well one class is told from the rest."""

    name: str
    samples: int
    sensitivity: Estimate
    specificity: Estimate
    precision: Estimate
    auc: Estimate
    average_precision: float


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The predictions of all the folds together. With several rounds of folds, a sample has one for each."""

    samples: Samples
    evaluation: Evaluation

    @cached_property
    def rows(self) -> Indices:
        return self.evaluation.predictions["row"].to_numpy()

    @cached_property
    def truth(self) -> np.ndarray:
        return self.evaluation.predictions["label"].to_numpy()

    @cached_property
    def predicted(self) -> np.ndarray:
        return self.evaluation.predictions["prediction"].to_numpy()

    @cached_property
    def units(self) -> Indices:
        groups = self.samples.groups
        return self.rows if groups is None else pd.factorize(groups)[0][self.rows]

    @property
    def rounds(self) -> int:
        return int(np.bincount(self.rows).max())

    @cached_property
    def probabilities(self) -> Floats:
        """A column for each class."""
        predictions = self.evaluation.predictions
        if "probability" in predictions:
            return np.column_stack([1 - predictions["probability"], predictions["probability"]])
        names = [f"probability {code}" for code in range(len(self.samples.classes))]
        return predictions.reindex(columns=names, fill_value=0.0).to_numpy()

    @cached_property
    def classes(self) -> dict[int, OneClass]:
        """By code, each class that some fold held out."""
        return {int(code): self._one_class(code) for code in np.unique(self.truth)}

    @property
    def accuracy(self) -> Estimate:
        return proportion(self.truth == self.predicted, self.units)

    @property
    def balanced_accuracy(self) -> Estimate:
        return average([each.sensitivity for each in self.classes.values()])

    @property
    def guessing(self) -> float:
        """The balanced accuracy of any answer that ignores the features."""
        return 1 / len(self.classes)

    @property
    def confusion(self) -> Indices:
        """A row for each true class, and a column for each predicted one."""
        count = len(self.samples.classes)
        return np.bincount(self.truth * count + self.predicted, minlength=count**2).reshape(count, count)

    @property
    def brier(self) -> tuple[float, float]:
        """The Brier score, and that of always giving the classes' shares. Of two classes, one counts."""
        errors, count = self.probabilities.copy(), len(self.samples.classes)
        errors[np.arange(len(errors)), self.truth] -= 1
        shares, scale = np.bincount(self.truth) / len(self.truth), 0.5 if count == 2 else 1.0
        return scale * float(np.mean(np.sum(errors**2, axis=1))), scale * float(1 - shares @ shares)

    def calibration(self) -> list[tuple[float, Estimate]]:
        """For bins of equal size, the mean probability and how often it came true.

        It is the probability of the second of two classes, or else that of each sample's likeliest class.
        """
        codes = (
            self.probabilities.argmax(axis=1) if len(self.samples.classes) > 2 else np.ones_like(self.truth)
        )
        stated, came_true = self.probabilities[np.arange(len(codes)), codes], codes == self.truth
        count = int(np.clip(len(np.unique(self.rows)) // FEWEST_IN_BIN, 2, MOST_BINS))
        bins = np.searchsorted(np.quantile(stated, np.arange(1, count) / count), stated)
        members = (bins == number for number in np.unique(bins))
        return [
            (float(stated[each].mean()), proportion(came_true[each], self.units[each])) for each in members
        ]

    @cached_property
    def errors(self) -> dict[str, Estimate]:
        """A regression's RMSE, MAE and R squared."""
        errors, centred = self.predicted - self.truth, self.truth - self.truth.mean()

        def figures(means: Floats) -> Floats:
            square, size, centre, spread = means
            return np.array([np.sqrt(square), size, 1 - square / (spread - centre**2)])

        found = bootstrap(figures, np.array([errors**2, np.abs(errors), centred, centred**2]), self.units)
        return dict(zip(("rmse", "mae", "r2"), found, strict=True))

    @property
    def beats_guessing(self) -> bool:
        """Whether the whole interval is better than an answer that ignores the features."""
        if self.samples.task == "regress":
            return self.errors["r2"].low > 0
        return self.balanced_accuracy.low > self.guessing

    def by_sample(self) -> pd.DataFrame:
        """A row for each prediction, in the order of the file, with the user's own names."""
        samples, classes = self.samples, np.array(self.samples.classes, dtype=object)
        places = self.rows if samples.rows is None else samples.rows[self.rows]
        table = pd.DataFrame({"row": places + 1} if samples.ids is None else {"id": samples.ids[self.rows]})
        table["fold"] = self.evaluation.predictions["fold"] + 1
        if samples.task == "regress":
            table = table.assign(
                label=self.truth, prediction=self.predicted, error=self.predicted - self.truth
            )
        else:
            table = table.assign(label=classes[self.truth], prediction=classes[self.predicted])
            names = [f"probability {name}" for name in classes]
            probabilities = pd.DataFrame(self.probabilities, columns=names)
            table = table.join(probabilities.iloc[:, 1:] if len(classes) == 2 else probabilities)
        return table.iloc[np.argsort(self.rows, kind="stable")]

    def _one_class(self, code: int) -> OneClass:
        is_true, is_called, units = self.truth == code, self.predicted == code, self.units
        return OneClass(
            self.samples.classes[code],
            len(np.unique(self.rows[is_true])),
            proportion(is_called[is_true], units[is_true]),
            proportion(~is_called[~is_true], units[~is_true]),
            proportion(is_true[is_called], units[is_called]),
            area_under_roc(is_true, self.probabilities[:, code], units),
            float(average_precision_score(is_true, self.probabilities[:, code])),
        )
