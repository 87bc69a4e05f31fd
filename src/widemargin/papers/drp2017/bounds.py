"""Beyond the paper: its theorems, tried where they apply and where they do not.

They are stated in epsilon, the norm of I - V'AA'V for an orthonormal basis V of the samples. Here it is
computed for each draw, which makes them statements that must hold, not ones that probably do.
"""

import warnings
from collections.abc import Iterator

import numpy as np
from scipy.linalg import orth
from scipy.spatial.distance import pdist
from sklearn.exceptions import ConvergenceWarning

from widemargin.arrays import Floats
from widemargin.estimators.linear import LinearSVM
from widemargin.estimators.projected import ProjectedSVM
from widemargin.kernels import Kernel
from widemargin.kernels.geometry import enclosing_ball
from widemargin.papers.drp2017.methods import distance, margin, means
from widemargin.papers.drp2017.settings import Bounds
from widemargin.reporting.records import Record, certify
from widemargin.solvers.projection import Projection

DISTORTION = 0.3  # of a squared length, for the Johnson-Lindenstrauss bound (6)
MODEL = {"C": np.inf, "fit_intercept": False, "tol": 1e-8}  # the margin's bounds need the hard margin


def measure(bounds: Bounds, seed: int) -> Iterator[Record]:
    for rank, noise in (("low", 0.0), ("full", 2.0)):
        X, y = _separable(bounds, noise, seed)
        full = LinearSVM().set_params(**MODEL).fit(X, y)
        best_w = full.coef_[0]
        basis, (radius, _), distances = orth(X.T).T, _ball(X), _squared_distances(X)
        for k in bounds.dimensions:
            rows, certificates = [], [full.certificate_[0]]
            for draw in range(bounds.draws):
                model = _drp(X, y, k, seed * bounds.draws + draw)
                projection = Projection("gaussian", k, model.projection_seed_)
                z, w = model.projected_coef_[0], model.coef_[0]
                Z, projected_basis = projection.apply(X), projection.apply(basis)
                projected_radius, weights = _ball(Z)
                row = {
                    "epsilon": np.linalg.norm(np.eye(len(basis)) - projected_basis @ projected_basis.T, 2),
                    "projected_ball": (projected_radius / radius) ** 2,
                    "recovered_ball": weights @ np.sum((X - weights @ X) ** 2, axis=1) / radius**2,
                    "distorted": np.mean(np.abs(_squared_distances(Z) / distances - 1) > DISTORTION),
                    "rp_error": distance(projection.lift(z, np.arange(bounds.features)), best_w),
                    "drp_error": distance(w, best_w),
                    "rp_margin": (margin(z) / margin(best_w)) ** 2,
                    "drp_margin": (margin(w) / margin(best_w)) ** 2,
                }
                rows.append(row)
                certificates.append(model.projected_certificate_[0])
            params = {"rank": rank, "k": k, "features": bounds.features, "distortion": DISTORTION}
            yield Record("rp and drp", params, means(rows), rows, certificate=certify(certificates))


def _drp(X: Floats, y: Floats, k: int, seed: int) -> ProjectedSVM:
    with warnings.catch_warnings():  # The paper's method is not meant to close the original problem's gap.
        warnings.filterwarnings("ignore", ".*price of the projection", ConvergenceWarning)
        return ProjectedSVM(n_components=k, refine=False, random_state=seed).set_params(**MODEL).fit(X, y)


def _separable(bounds: Bounds, noise: float, seed: int) -> tuple[Floats, Floats]:
    """Low-rank samples with a gap between the classes, plus noise of the given length in every feature."""
    generator = np.random.default_rng(seed)
    latent = generator.standard_normal((bounds.samples, bounds.rank))
    y = np.sign(latent[:, 0])
    latent[:, 0] += 1.5 * y
    X = latent @ generator.standard_normal((bounds.rank, bounds.features))
    return (X + noise * generator.standard_normal(X.shape)) / np.sqrt(bounds.features), y


def _ball(X: Floats) -> tuple[float, Floats]:
    return enclosing_ball(Kernel("linear").matrix(X))


def _squared_distances(X: Floats) -> Floats:
    """Between a hundred of the samples and the origin, so that lengths count too."""
    return pdist(np.vstack([X[:100], np.zeros(X.shape[1])]), "sqeuclidean")
