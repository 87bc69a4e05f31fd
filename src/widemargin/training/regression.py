"""Regression on a standardised target, with predictions and epsilon in the target's own units."""

from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from widemargin.arrays import Floats, Matrix
from widemargin.modelling.outliers import inlier_range
from widemargin.modelling.scaling import OUTLIER_MARGIN
from widemargin.training.tuned import TunedEstimator


class TunedRegressor(RegressorMixin, TunedEstimator):
    """The better of the kernel and the linear regressor. `estimator_` predicts (y - centre) / spread.

    C is a cost of errors in the standardised target. Without `scale`, it is LIBSVM's C for the raw one, so
    the model is that of LIBSVM. The target is standardised even then, since the tolerances assume it.
    """

    def fit(self, X: Matrix, y: Floats) -> Self:
        y = _without_outliers(y) if self.scale else y
        centre, spread = self.target_ = float(y.mean()), float(y.std()) or 1.0
        settings = self._in_units(self.settings, self.methods[0], 1 / spread)
        self._fit(X, (y - centre) / spread, settings)
        self.best_params_ = self._in_units(self.best_params_, self.method_, spread)
        return self

    def predict(self, X: Matrix) -> Floats:
        centre, spread = self.target_
        return centre + spread * self.estimator_.predict(X)

    def _in_units(self, parameters: dict[str, Any], method: str, factor: float) -> dict[str, Any]:
        """The parameters that give the same model for a target that is `factor` times as large."""
        is_squared = method == "linear" and self.settings.get("loss") != "epsilon_insensitive"
        names = {"epsilon"} if self.scale or is_squared else {"epsilon", "C"}
        return parameters | {
            name: np.multiply(parameters[name], factor).tolist() for name in names & {*parameters}
        }


def _without_outliers(y: Floats) -> Floats:
    """The targets clipped as a feature is, so that one slip does not set the scale or decide the tuning."""
    (low,), (high,) = inlier_range(y[:, None])
    low, high = max(low, y.min()), min(high, y.max())
    margin = OUTLIER_MARGIN * (high - low)
    return np.clip(y, low - margin, high + margin)
