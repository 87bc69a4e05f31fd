"""The one list of the methods. It imports nothing heavy, so that `--help` is quick."""

from pkgutil import resolve_name
from typing import Any, NamedTuple

ANY = 2**62


class Method(NamedTuple):
    estimator: str
    search: str | None  # None is scikit-learn's grid search
    tuned: tuple[str, ...]
    grid_rows: int  # with more rows than this, the grid is searched on a sample
    practical_rows: int  # beyond this, `compare` runs it only if it is named

    @property
    def parameters(self) -> set[str]:
        """The names that --set takes."""
        return {*build(self.estimator, {}).get_params(), *(["scoring"] if self.tuned else [])}


METHODS = {
    "kernel": Method("KernelSVM", "KernelSVMCV", ("C", "gamma"), 4_000, 100_000),
    "linear": Method("LinearSVM", "LinearSVMCV", ("C",), 50_000, ANY),
    "lp": Method("LPSVM", None, ("gamma",), 500, 5_000),
    "lq": Method("LqSVM", "LqSVMCV", ("c", "q"), ANY, ANY),  # c does not carry over from a sample
    "projected": Method("ProjectedSVM", "LinearSVMCV", ("C",), 50_000, ANY),  # the same optimum as "linear"
}
REGRESSORS = {
    "kernel": Method("svm.SVR", "svm.SVRCV", ("C", "gamma", "epsilon"), 2_000, 100_000),
    "linear": Method("svm.LinearSVR", None, ("C",), 50_000, ANY),
}
DETECTORS = {"kernel": Method("svm.OneClassSVM", None, (), ANY, ANY)}
BY_TASK = {"classify": METHODS, "regress": REGRESSORS, "novelty": DETECTORS}
# Where scikit-learn's default suits the command line badly.
DEFAULTS: dict[str, dict[str, Any]] = {
    "svm.SVR": {"cache_size": "auto"},
    "svm.LinearSVR": {"loss": "squared_epsilon_insensitive"},
    "svm.OneClassSVM": {"cache_size": "auto", "nu": 0.05},
}


def build(class_name: str, settings: dict[str, Any]) -> Any:
    """One of the estimators, with those of the settings that it takes."""
    estimator = resolve_name(f"widemargin.{class_name}")()
    settings = DEFAULTS.get(class_name, {}) | settings
    return estimator.set_params(**{key: settings[key] for key in settings.keys() & estimator.get_params()})


def is_grid(value: Any) -> bool:
    """Whether a setting is a list of values to choose from."""
    return isinstance(value, list)


def settles_c(settings: dict[str, Any]) -> bool:
    """Whether the Lq SVM finds its own c, without a search."""
    return bool(settings.get("n_features")) or settings.get("c") == "auto"
