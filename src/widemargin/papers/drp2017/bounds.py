"""Beyond the paper: its theorems, tried where they apply and where they do not.

They are stated in epsilon, the norm of I - V'AA'V for an orthonormal basis V of the samples. Here it is
computed for each draw, which makes them statements that must hold, not ones that probably do.
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import orth
from scipy.spatial.distance import pdist

from widemargin.arrays import Floats
from widemargin.estimators.linear import LinearSVM
from widemargin.kernels import Kernel
from widemargin.kernels.geometry import enclosing_ball
from widemargin.papers.drp2017.methods import fit_full, fit_projected, means
from widemargin.papers.drp2017.settings import Bounds
from widemargin.reporting.records import Record, certify

DISTORTION = 0.3  # of a squared length, for the Johnson-Lindenstrauss bound (6)
MODEL = {"C": np.inf, "fit_intercept": False, "tol": 1e-8}  # the margin's bounds need the hard margin


def measure(bounds: Bounds, seed: int) -> Iterator[Record]:
    for rank, noise in (("low", 0.0), ("full", 2.0)):
        X, y = _separable(bounds, noise, seed)
        full = fit_full(LinearSVM().set_params(**MODEL), X, y)
        basis, (radius, _), distances = orth(X.T).T, _ball(X), _squared_distances(X)
        for k in bounds.dimensions:
            rows, certificates = [], [full.certificate]
            for draw in range(bounds.draws):
                fits, projection = fit_projected(X, y, n_components=k, random_state=seed + draw, **MODEL)
                Z, projected_basis = projection.apply(X), projection.apply(basis)
                projected_radius, weights = _ball(Z)
                row = {
                    "epsilon": np.linalg.norm(np.eye(len(basis)) - projected_basis @ projected_basis.T, 2),
                    "projected_ball": (projected_radius / radius) ** 2,
                    "recovered_ball": weights @ np.sum((X - weights @ X) ** 2, axis=1) / radius**2,
                    "distorted": np.mean(np.abs(_squared_distances(Z) / distances - 1) > DISTORTION),
                }
                for method, fit in fits.items():
                    row[f"{method}_error"] = np.linalg.norm(fit.w - full.w) / np.linalg.norm(full.w)
                    row[f"{method}_margin"] = (fit.margin / full.margin) ** 2
                rows.append(row)
                certificates.append(fits["drp"].certificate)
            params = {"rank": rank, "k": k, "features": bounds.features, "distortion": DISTORTION}
            yield Record("rp and drp", params, means(rows), rows, certificate=certify(certificates))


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
