"""The five methods by name, each tuned by cross-validation over the parameters that the user left open."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline

import widemargin
from widemargin.arrays import Floats, Indices, Matrix
from widemargin.errors import InputError
from widemargin.kernels import resolve_gamma
from widemargin.modelling.evaluation import DEFAULT_FOLDS, Fold, stratified_folds
from widemargin.modelling.scaling import Scaler


class Method(NamedTuple):
    estimator: str
    search: str | None  # None is scikit-learn's grid search
    tuned: tuple[str, ...]
    tuning_rows: int  # more rows than this are tuned on a sample
    practical_rows: int  # beyond this, it is used only if asked for by name


ANY = 2**62
METHODS = {
    "kernel": Method("KernelSVM", "KernelSVMCV", ("C", "gamma"), 4_000, 100_000),
    "linear": Method("LinearSVM", "LinearSVMCV", ("C",), 50_000, ANY),
    "lp": Method("LPSVM", None, ("gamma",), 500, 5_000),
    "lq": Method("LqSVM", "LqSVMCV", ("c", "q"), ANY, ANY),  # c does not carry over from a sample
    "projected": Method("ProjectedSVM", "LinearSVMCV", ("C",), 50_000, ANY),  # the same optimum as "linear"
}
MAPPED_SAMPLE = 2**25  # values of a memory map that are copied, to tune on or to test
LP_GAMMAS = np.array([0.25, 1.0, 4.0])  # times gamma="scale"


class Tuned(ClassifierMixin, BaseEstimator):
    """One of the `METHODS`. `settings` fix its parameters; a list there is a grid to choose from."""

    def __init__(
        self, method: str, settings: Mapping[str, Any], cv: Any = None, seed: int = 0, verbose: bool = False
    ) -> None:
        self.method = method
        self.settings = settings
        self.cv = cv
        self.seed = seed
        self.verbose = verbose

    def fit(self, X: Matrix, y: Indices, sample_weight: Floats | None = None) -> Self:
        """`sample_weight` is 0 or 1: it leaves rows out without copying the rest."""
        method = METHODS[self.method]
        estimator = self._build(method.estimator, {k: v for k, v in self.settings.items() if not _is_grid(v)})
        estimator._validate_params()
        rows = np.arange(len(y)) if sample_weight is None else np.flatnonzero(sample_weight)
        self.best_params_ = self._tune(method, X, y, rows) if self._is_open(method) else {}
        self.estimator_ = estimator.set_params(**self.best_params_).fit(X, y, sample_weight)
        self.classes_, self.certificate_ = estimator.classes_, estimator.certificate_
        return self

    def decision_function(self, X: Matrix) -> Floats:
        return self.estimator_.decision_function(X)

    def predict(self, X: Matrix) -> Indices:
        return self.estimator_.predict(X)

    def get_support(self) -> np.ndarray:
        return self.estimator_.get_support()

    def _build(self, name: str, settings: Mapping[str, Any]) -> Any:
        estimator = getattr(widemargin, name)()
        wanted = {"random_state": self.seed, "verbose": self.verbose, **settings}
        return estimator.set_params(**{key: wanted[key] for key in wanted.keys() & estimator.get_params()})

    def _is_open(self, method: Method) -> bool:
        unset = set(method.tuned) - self.settings.keys()
        if self.settings.get("kernel") == "linear":
            unset.discard("gamma")
        if _settles_c(self.settings):
            return False
        return bool(unset) or any(map(_is_grid, self.settings.values()))

    def _tune(self, method: Method, X: Matrix, y: Indices, rows: Indices) -> dict[str, Any]:
        most = min(method.tuning_rows, mapped_rows(X)) if isinstance(X, np.memmap) else method.tuning_rows
        rows = rows[stratified_sample(y[rows], most, self.seed)]
        if len(rows) < len(y):
            X, y = X[rows], y[rows]
        if self.cv is None:
            folds = held_out_folds(y, seed=self.seed)
        else:  # the folds of grouped samples
            folds = [(np.flatnonzero(np.isin(rows, a)), np.flatnonzero(np.isin(rows, b))) for a, b in self.cv]
            folds = [(train, test) for train, test in folds if len(test) and len(np.unique(y[train])) > 1]
        if not folds:
            return {key: value[0] for key, value in self.settings.items() if _is_grid(value)}

        fixed = {key: value for key, value in self.settings.items() if not _is_grid(value)}
        grids = {key: value for key, value in self.settings.items() if _is_grid(value)}
        kernel = fixed.get("kernel", "rbf")
        if method.search is None:
            if kernel != "linear" and "gamma" not in self.settings:
                grids["gamma"] = (resolve_gamma("scale", kernel, X) * LP_GAMMAS).tolist()
            estimator = self._build(method.estimator, fixed | {"verbose": False})
            scoring = fixed.get("scoring")
            search = GridSearchCV(
                estimator, grids, scoring=scoring, cv=folds, refit=False, error_score="raise"
            )
        else:
            if "gamma" in fixed:
                fixed["gamma"] = resolve_gamma(fixed["gamma"], kernel, X)
            grids |= {key: [fixed[key]] for key in method.tuned if key in fixed}
            search = self._build(
                method.search, {**fixed, **{f"{key}s": grids[key] for key in grids}, "cv": folds}
            )
        return {key: float(value) for key, value in search.fit(X, y).best_params_.items() if key not in fixed}


def pipeline(
    method: str, settings: Mapping[str, Any], scale: bool, seed: int, verbose: bool = False
) -> Pipeline:
    """All that learns, as one estimator, so that cross-validation sees none of it leak."""
    return make_pipeline(Scaler(scale), Tuned(method, settings, seed=seed, verbose=verbose))


def choose_method(name: str, settings: Mapping[str, Any], X: Matrix) -> str:
    """The method named or, for "auto", the one that suits the data's shape and has these parameters."""
    rows, features = X.shape
    if name != "auto":
        candidates = [name]
    elif isinstance(X, np.memmap) and X.size > 8 * MAPPED_SAMPLE:
        candidates = ["projected", *METHODS]
    elif rows > METHODS["kernel"].practical_rows or features > (
        1000 if sparse.issparse(X) else max(rows, 100)
    ):
        candidates = ["linear", *METHODS]
    else:
        candidates = list(METHODS)
    method = next((each for each in candidates if settings.keys() <= _parameters(each)), candidates[0])
    if unknown := settings.keys() - _parameters(method):
        known = ", ".join(sorted(_parameters(method)))
        raise InputError(f"The {method} method has no parameter {min(unknown)!r}. It has: {known}.")
    tuned = (*METHODS[method].tuned, *(("nu", "C") if method == "lp" else ()))
    if lists := [key for key, value in settings.items() if _is_grid(value) and key not in tuned]:
        raise InputError(
            f"{lists[0]} takes one value. The {method} method can search over {', '.join(tuned)}."
        )
    if _settles_c(settings) and any(map(_is_grid, settings.values())):
        raise InputError("With a number of features or c=auto, c and q take one value each.")
    if settings.get("kernel") == "precomputed":
        raise InputError("kernel=precomputed needs the Python interface: a file's rows are samples.")
    return method


def _parameters(method: str) -> set[str]:
    return {"scoring", *getattr(widemargin, METHODS[method].estimator)().get_params()}


def _settles_c(settings: Mapping[str, Any]) -> bool:
    return bool(settings.get("n_features")) or settings.get("c") == "auto"


def _is_grid(value: Any) -> bool:
    return isinstance(value, list)


def mapped_rows(X: Matrix) -> int:
    return max(MAPPED_SAMPLE // X.shape[1], 20)


def stratified_sample(y: Indices, most: int, seed: int) -> Indices:
    """About `most` rows, in order, that keep the classes' shares and up to 25 rows of even the rarest."""
    if len(y) <= most:
        return np.arange(len(y))
    shuffled = np.random.default_rng(seed).permutation(len(y))
    members = (shuffled[y[shuffled] == code] for code in np.unique(y))
    return np.sort(np.concatenate([rows[: max(len(rows) * most // len(y), 25)] for rows in members]))


def held_out_folds(
    y: Indices,
    groups: np.ndarray | None = None,
    n_folds: int = DEFAULT_FOLDS,
    repeats: int = 1,
    seed: int = 0,
) -> list[Fold]:
    """`stratified_folds`, but a class's only sample is always trained on. Empty if too little is left."""
    if groups is not None:
        return stratified_folds(y, groups, n_folds, repeats, seed)
    is_alone = np.bincount(y)[y] == 1
    alone, rest = np.flatnonzero(is_alone), np.flatnonzero(~is_alone)
    if len(np.unique(y[rest])) < 2:
        return []
    folds = stratified_folds(y[rest], None, n_folds, repeats, seed)
    return [(np.union1d(rest[train], alone), rest[test]) for train, test in folds]
