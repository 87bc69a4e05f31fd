"""An estimator that chooses its method and parameters, so that cross-validation scores that choice too."""

from copy import copy
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if

from widemargin.arrays import Floats, Indices, Matrix
from widemargin.modelling.folds import Splitter, stratified_sample
from widemargin.training.calibration import calibrated
from widemargin.training.methods import build
from widemargin.training.tuning import Choice, Tuner, effort

# Rows times support vectors in the largest kernel fit that is made unasked: a few minutes' work.
KERNEL_WORK = 1e10
PILOT_ROWS = 20_000  # of the fit that shows what share of the rows are support vectors
MOST_NESTED = 2_000  # rows; with more, one held-out fifth is large enough to score on


class TunedEstimator(BaseEstimator):
    """The best of `methods` on held-out rows: one method, or the kernel and the linear SVM.

    `settings` fix parameters, and a list there is a grid to choose from. `cv` holds what ties the rows
    together. With `may_sample`, a kernel SVM that would take hours is fitted to a sample of the rows.
    `probability` is for a classifier, and `scale` for a regressor.
    """

    def __init__(
        self,
        methods: tuple[str, ...],
        settings: dict[str, Any],
        cv: Splitter,
        may_sample: bool = False,
        verbose: bool = False,
        probability: bool = False,
        scale: bool = True,
    ) -> None:
        self.methods = methods
        self.settings = settings
        self.cv = cv
        self.may_sample = may_sample
        self.verbose = verbose
        self.probability = probability
        self.scale = scale

    def settled(self, chosen: dict[str, Any]) -> Self:
        """Take the `best_params_` of an earlier fit as given."""
        parameters = {key: value for key, value in chosen.items() if key != "method"}
        methods = (chosen.get("method", self.methods[0]),)
        return self.set_params(methods=methods, settings=self.settings | parameters)

    def _fit(self, X: Matrix, y: Any, settings: dict[str, Any], sample_weight: Floats | None = None) -> None:
        rows = np.arange(len(y)) if sample_weight is None else np.flatnonzero(sample_weight)
        settings = {"random_state": self.cv.seed, "verbose": self.verbose, **settings}
        tuner = Tuner(X, y, rows, self.cv, settings)
        choice = _choose(tuner) if len(self.methods) > 1 else _tune(tuner, *self.methods)
        if choice:
            self.method_, self.best_params_ = choice.method, dict[str, Any](choice.parameters)
        else:
            self.method_ = self.methods[0]
            self.best_params_ = {key: values[0] for key, values in tuner.grids.items()}
        estimator = build(tuner.methods[self.method_].estimator, tuner.fixed | self.best_params_)
        if len(self.methods) > 1:
            self.best_params_ = {"method": self.method_, **self.best_params_}
        if self.may_sample and self.method_ == "kernel":
            X, y = affordable(estimator, X, y, self.cv.seed)
        self.estimator_, self.n_rows_ = estimator.fit(X, y, sample_weight), len(y)
        self.certificate_ = estimator.certificate_


class Tuned(ClassifierMixin, TunedEstimator):
    """The classifier. With `probability`, it fits its choice again to folds of its rows, to calibrate it."""

    def fit(self, X: Matrix, y: Indices, sample_weight: Floats | None = None) -> Self:
        """`sample_weight` is 0 or 1: it leaves rows out without copying the rest."""
        self._fit(X, y, self.settings, sample_weight)
        self.classes_ = self.estimator_.classes_
        if self.probability:
            settled = copy(self).settled(self.best_params_).set_params(probability=False)
            folds = self.cv.folds(y)[: 1 if len(y) > MOST_NESTED else None]
            self.sigmoids_ = calibrated(settled, X, y, folds)
        return self

    def decision_function(self, X: Matrix) -> Floats:
        return self.estimator_.decision_function(X)

    def predict(self, X: Matrix) -> Indices:
        return self.estimator_.predict(X)

    @available_if(lambda self: self.probability)
    def predict_proba(self, X: Matrix) -> Floats:
        return self.estimator_.function_.in_batches(X, self.estimator_.n_jobs, None, self.sigmoids_)

    def get_support(self) -> np.ndarray:
        return self.estimator_.get_support()


def is_wide(X: Matrix) -> bool:
    """Whether the data is like text or gene expression, on which a kernel seldom gains."""
    return X.shape[1] > (1000 if sparse.issparse(X) else max(X.shape[0], 100))


def _tune(tuner: Tuner, method: str) -> Choice | None:
    if not tuner.open_parameters(method) and not tuner.grids:
        return None
    sample = tuner.sample(tuner.methods[method].grid_rows)
    choice = sample.search(method)
    if choice and method == "kernel" and len(sample.rows) < len(tuner.rows):
        return tuner.refine(choice)
    return choice


def _choose(tuner: Tuner) -> Choice | None:
    """Search both methods on the same folds. The one that suits the data's shape wins unless it is beaten."""
    sample = tuner.sample(tuner.methods["kernel"].grid_rows)
    is_whole, wide = len(sample.rows) == len(tuner.rows), is_wide(tuner.X)
    usual = sample.search("linear" if wide else "kernel")
    if usual is None or (is_whole and tuner.is_good_enough(usual)):
        return usual
    other = sample.search("kernel" if wide else "linear")
    assert other is not None
    kernel, linear = (other, usual) if wide else (usual, other)
    if is_whole:
        return other if other.beats(usual, errors=1) else usual
    if kernel.beats(linear, errors=2):
        return tuner.refine(kernel)
    # A kernel that is level on a sample may gain with more rows. If it does not, the linear SVM is quicker.
    if wide and not kernel.beats(linear, errors=1):
        return _tune(tuner, "linear")
    kernel, linear = tuner.refine(kernel), _tune(tuner, "linear") or linear
    return kernel if kernel.beats(tuner.validate(linear)) else linear


def affordable(estimator: Any, X: Matrix, y: np.ndarray, seed: int) -> tuple[Matrix, np.ndarray]:
    """The data, or else its largest sample to which a kernel machine is fitted unasked."""
    if len(y) ** 2 <= (work := KERNEL_WORK / effort(y)):
        return X, y
    pilot = stratified_sample(y, PILOT_ROWS, seed)
    share = max(len(estimator.fit(X[pilot], y[pilot]).support_), 1) / len(pilot)
    sample = stratified_sample(y, int(np.sqrt(work / share)), seed)
    return X[sample], y[sample]
