"""What the experiments share: their data, and rp and drp from one optimisation."""

import warnings
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from widemargin.arrays import Floats, Matrix
from widemargin.data.dataset import Dataset
from widemargin.estimators.projected import ProjectedSVM
from widemargin.papers.drp2017.settings import Protocol
from widemargin.solvers.certificate import Certificate
from widemargin.solvers.projection import Projection


@dataclass(frozen=True)
class Fit:
    """A classifier w.x + b on the original features, and the certificate of the problem that was solved."""

    w: Floats
    b: float
    margin: float
    seconds: float
    projection_seconds: float
    certificate: Certificate

    def row(self, data: Dataset) -> dict[str, float]:
        """Its measures on the test set."""
        assert data.y_test is not None
        truth, predicted = signs(data.y_test), signs(data.X_test @ self.w.astype(data.X_test.dtype) + self.b)
        return {
            "accuracy": 100 * np.mean(predicted == truth),
            "error": 100 * np.mean(predicted != truth),
            "mean_squared_error": np.mean((predicted - truth) ** 2),
            "squared_correlation": np.corrcoef(predicted, truth)[0, 1] ** 2 if np.ptp(predicted) else 0.0,
            "margin": self.margin,
            "seconds": self.seconds,
            "projection_seconds": self.projection_seconds,
        }


def signs(values: np.ndarray) -> Floats:
    return np.where(values > 0, 1.0, -1.0)


def margin(w: Floats) -> float:
    return float(2 / np.linalg.norm(w))


def training_set(data: Dataset, protocol: Protocol) -> tuple[Matrix, Floats]:
    X, y = data.X.astype(np.float32, copy=False), signs(data.y)
    if protocol.train_size is None:
        return X, y
    rows = np.random.default_rng(protocol.seed).permutation(len(y))[: protocol.train_size]
    return X[rows], y[rows]


def fit_full(model: Any, X: Matrix, y: Floats) -> Fit:
    start = perf_counter()
    w = model.fit(X, y).coef_[0]
    return Fit(w, model.intercept_[0], margin(w), perf_counter() - start, 0.0, model.certificate_[0])


def fit_projected(X: Matrix, y: Floats, **parameters: Any) -> tuple[dict[str, Fit], Projection]:
    """rp and drp, with the projection that they share."""
    model, start = ProjectedSVM(refine=False, **parameters), perf_counter()
    with warnings.catch_warnings():  # the paper's method is not meant to close the original problem's gap
        warnings.filterwarnings("ignore", ".*price of the projection", ConvergenceWarning)
        model.fit(X, y)
    recovered = perf_counter()
    projection = Projection(model.projection, model.n_components_, model.projection_seed_)
    z, w = model.projected_coef_[0], model.coef_[0]
    lifted = projection.lift(z, np.arange(X.shape[1]))
    rp_seconds = perf_counter() - start - model.seconds_["finish"]
    shared = model.seconds_["project"], model.projected_certificate_[0]
    fits = {
        "rp": Fit(lifted, model.projected_intercept_[0], margin(z), rp_seconds, *shared),
        "drp": Fit(w, model.intercept_[0], margin(w), recovered - start, *shared),
    }
    return fits, projection


def means(rows: list[dict[str, float]]) -> dict[str, float]:
    names = dict.fromkeys(name for row in rows for name in row)
    return {f"mean_{name}": float(np.mean([row[name] for row in rows if name in row])) for name in names}
