"""What the classifiers that expand in samples share: f(x) = sum_j beta_j K(x_j, x) + b."""

from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags
from sklearn.utils._param_validation import Interval, StrOptions

from widemargin.arrays import Floats, Indices, Matrix
from widemargin.estimators.base import MarginClassifier
from widemargin.estimators.machines import TrainingSet
from widemargin.kernels import KERNEL_NAMES, Kernel, expand
from widemargin.threads import team_of

PREDICTION_BATCH = 2**14


class ExpansionClassifier(MarginClassifier):
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **MarginClassifier._parameter_constraints,
        "kernel": [StrOptions(set(KERNEL_NAMES)), callable],
        "degree": [Interval(Integral, 0, 1000, closed="both")],
        "coef0": [Interval(Real, None, None, closed="neither")],
    }
    kernel: str | Callable[[Matrix, Matrix], Matrix]
    degree: int
    coef0: float
    n_jobs: int | None

    def _training_set(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None, **options: Any
    ) -> TrainingSet:
        data = super()._training_set(X, y, sample_weight, order="C", **options)
        if self.kernel == "precomputed" and data.X.shape[0] != data.X.shape[1]:
            raise ValueError(f"A precomputed kernel must be a square matrix, not of shape {data.X.shape}.")
        return data

    def _keep_support(self, X: Matrix, rows: Indices) -> None:
        self.support_ = rows
        self.support_vectors_ = np.empty((0, 0)) if self.kernel == "precomputed" else X[rows]

    def _expansion_scores(
        self, X: Matrix, kernel: Kernel, beta: Matrix, precision: str = "float64"
    ) -> Floats:
        scores = np.empty((len(self.intercept_), X.shape[0]))
        rows = self.support_ if kernel.name == "precomputed" else None
        with team_of(self.n_jobs) as team, np.errstate(over="ignore", invalid="ignore"):
            for start in range(0, X.shape[0], PREDICTION_BATCH):
                batch = slice(start, start + PREDICTION_BATCH)
                for dtype in (precision, "float64"):  # new samples may be far larger than the old
                    K = kernel.matrix(self.support_vectors_, X[batch], rows=rows, dtype=dtype)
                    scores[:, batch] = expand(K, beta, team)
                    if np.isfinite(scores[:, batch]).all():
                        break
                else:
                    raise ValueError("The kernel's values on X overflow float64. Scale X as in training.")
        scores += self.intercept_[:, None]
        return scores.T

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags
