"""The problems on which the kernel SVM is timed. The solver was tuned on those marked `tuned` alone."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.datasets import make_classification, make_moons
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from widemargin.data.catalogue import Sources
from widemargin.data.obtain import obtain

TEST_ROWS = 10_000


@dataclass(frozen=True)
class Case:
    load: Callable[[], tuple[Any, Any, Any, Any]]  # X, y, X_test, y_test
    parameters: dict[str, Any]  # as both SVC and KernelSVM take them
    tuned: bool = False
    threads: int | None = None
    cache_size: float | None = None  # imposed on every contender
    weighted: bool = False  # then give gamma and class weights as numbers: SVC derives its own without them


def real(name, rows=None, scale=1.0, relabel=lambda y: y, dtype=np.float32):
    def load():
        data = obtain(name, Sources())
        if data.stand_in:
            print(f"{name}: using the stand-in {data.source}")
        X, X_test = ((each * scale).astype(dtype) for each in (data.X[:rows], data.X_test[:TEST_ROWS]))
        return X, relabel(data.y[:rows]), X_test, relabel(data.y_test[:TEST_ROWS])

    return load


def split(X, y, rows):
    order = np.random.default_rng(0).permutation(len(y))
    return X[order[:rows]], y[order[:rows]], X[order[rows:]], y[order[rows:]]


def standardised(name, rows):
    def load():
        data = obtain(name, Sources())
        return split(StandardScaler().fit_transform(data.X), data.y, rows)

    return load


def clusters(rows, features, **options):
    return lambda: split(*make_classification(rows + TEST_ROWS, features, random_state=0, **options), rows)


def moons(rows):
    return lambda: split(*make_moons(rows + TEST_ROWS, noise=0.3, random_state=0), rows)


def survey(rows):
    """One-hot answers with a noisy label, like census data: most support vectors end at their bound."""

    def load():
        rng = np.random.default_rng(0)
        X = OneHotEncoder().fit_transform(np.minimum(rng.geometric(0.35, (rows + TEST_ROWS, 14)), 9))
        score = X @ rng.normal(size=X.shape[1])
        return split(X, score + 2 * rng.logistic(size=len(score)) > np.quantile(score, 0.85), rows)

    return load


CASES = {
    "mnist": Case(
        real("mnist", scale=1 / 255),
        {"kernel": "poly", "degree": 4, "gamma": 0.01, "coef0": 1, "C": 10},
        tuned=True,
    ),
    "usps": Case(
        real("usps"), {"kernel": "poly", "degree": 3, "gamma": 1 / 256, "coef0": 1, "C": 10}, tuned=True
    ),
    "usps-rbf-1-thread": Case(real("usps", dtype=np.float64), {"C": 10}, threads=1),
    "mnist-odd-even": Case(
        real("mnist", 30_000, 1 / 255, lambda y: y % 2), {"C": 10, "gamma": 0.02}, tuned=True
    ),
    "mnist-small-cache": Case(
        real("mnist", 15_000, 1 / 255, lambda y: y > 4), {"C": 3}, tuned=True, cache_size=40
    ),
    "rcv1-sparse": Case(real("rcv1.binary", 10_000, dtype=np.float64), {"gamma": 1.0}, tuned=True),
    "gisette-wide": Case(real("gisette_scale"), {"C": 10}, tuned=True),
    "sylva-imbalanced": Case(standardised("sylva", 10_000), {"class_weight": "balanced"}, tuned=True),
    "faces-38-classes": Case(standardised("yaleb", 1900), {"C": 100}, tuned=True),
    "survey-sparse": Case(survey(30_000), {"gamma": 0.05}),
    "survey-small-C": Case(survey(12_000), {"gamma": 0.05, "C": 0.05}, tuned=True, weighted=True),
    "moons": Case(moons(20_000), {"C": 10, "gamma": 1.0}, tuned=True),
    "noisy-large-C": Case(clusters(10_000, 30, n_informative=15, flip_y=0.1), {"C": 100}, tuned=True),
    "noisy-linear": Case(clusters(5000, 20, n_informative=10, flip_y=0.05), {"kernel": "linear"}, tuned=True),
    "26-classes": Case(
        clusters(13_000, 16, n_informative=12, n_classes=26, n_clusters_per_class=1, class_sep=2),
        {"C": 10},
        tuned=True,
    ),
    "noisy-poly": Case(clusters(3000, 40, n_informative=20, n_classes=4), {"kernel": "poly", "coef0": 1}),
    "mnist-rbf": Case(real("mnist", 12_000, 1 / 255, dtype=np.float64), {"C": 5}),
    "mnist-linear": Case(real("mnist", 8000, 1 / 255, lambda y: y % 3 == 2), {"kernel": "linear", "C": 0.01}),
    "rcv1-linear-1-thread": Case(real("rcv1.binary", 5000), {"kernel": "linear"}, threads=1),
    "separable": Case(clusters(50_000, 10, n_informative=6, flip_y=0, class_sep=3), {"C": 1000}),
    "rare-class": Case(
        clusters(30_000, 50, n_informative=12, weights=[0.98]),
        {"class_weight": {1: 40}, "gamma": 0.008},
        weighted=True,
    ),
    "digits": Case(real("digits"), {"C": 10}, tuned=True),
    "wide-3-classes": Case(clusters(1500, 2000, n_informative=50, n_classes=3), {}, tuned=True),
    "usps-2-classes": Case(real("usps", relabel=lambda y: y < 5), {"C": 10}),
    "deep-poly": Case(
        clusters(4000, 600, n_informative=30, class_sep=2), {"kernel": "poly", "degree": 2, "coef0": 1}
    ),
    "6-classes-noisy": Case(clusters(6000, 25, n_informative=12, n_classes=6, flip_y=0.05), {"C": 3}),
    "200-rows": Case(clusters(200, 20), {}),
}
