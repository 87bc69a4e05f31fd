"""What every estimator here shares: validation, labels, weights, prediction and the certificate."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any, ClassVar, Self, TypeGuard

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from widemargin.arrays import Floats, Matrix
from widemargin.decision import DecisionFunction, LinearFunction, winners
from widemargin.estimators.machines import TrainingSet
from widemargin.estimators.parameters import COUNT, POSITIVE, Constraints, checked_weights, one_of
from widemargin.solvers.certificate import Certificate, Certificates

CALLER = 4  # A warning from a method that `_fit` calls points this far up, at the caller of `fit`.


class MarginEstimator(BaseEstimator):
    """An estimator whose fit is a `DecisionFunction` and its certificates. It knows nothing of labels."""

    _parameter_constraints: ClassVar[Constraints] = {
        "tol": [POSITIVE],
        "max_iter": [COUNT, None],
        "n_jobs": [Integral, None],
        "random_state": ["random_state"],
        "verbose": ["verbose"],
    }
    _validation: ClassVar[dict[str, Any]] = {}  # These options go to scikit-learn's `check_X_y`.
    _stored_attributes: ClassVar[tuple[str, ...]] = ()  # A model file keeps these beside the function.
    multiclass = "ovr"
    n_jobs: int | None = None

    def machine_scores(self, X: ArrayLike) -> Floats:
        """Compute each machine's output f(x).

        Parameters
        ----------
        X : array, sparse matrix or DataFrame of shape (n_samples, n_features)
            The samples. With a precomputed kernel, their kernel values with the training samples.

        Returns
        -------
        array of shape (n_samples, n_machines)
            The outputs, in the order of `certificate_`.
        """
        check_is_fitted(self)
        return self.function_.machine_scores(self._validated(X, reset=False), self.n_jobs)

    @property
    def intercept_(self) -> Floats:
        """Each machine's b, of shape (n_machines,)."""
        check_is_fitted(self)
        return read_only(self.function_.intercept)

    @property
    def coef_(self) -> Floats:
        """Each machine's w, of shape (n_machines, n_features). Only linear machines have it."""
        check_is_fitted(self)
        if not isinstance(self.function_, LinearFunction):
            raise AttributeError('coef_ exists only with kernel="linear".')
        return read_only(self.function_.coef)

    @contextmanager
    def _replacing_fit(self) -> Iterator[None]:
        """Drop the last fit's attributes, and bring them back if the new fit raises anything."""
        before = dict(vars(self))
        for name in [name for name in before if name.endswith("_")]:
            delattr(self, name)
        try:
            yield
        except BaseException:
            self.__dict__ = before
            raise

    def _validated(self, X: ArrayLike, **options: Any) -> Any:
        """Return `X` (and `y`, if given) as float32 or float64, dense or CSR without repeated entries."""
        if _is_plain(X):  # On so little data, scikit-learn's checks would take much of the time.
            if "y" in options and _are_codes(options["y"], len(X)) and options.keys() <= {"y", "order"}:
                self.n_features_in_ = X.shape[1]
                return X, options["y"]
            is_aligned = options == {"reset": False} and X.shape[1] == self.n_features_in_
            if is_aligned and not hasattr(self, "feature_names_in_"):
                return X
        checked = validate_data(self, X, accept_sparse="csr", dtype=[np.float64, np.float32], **options)
        matrix, *rest = checked if "y" in options else (checked,)
        if sparse.issparse(matrix) and not matrix.has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
        return (matrix, *rest) if rest else matrix

    def _weights(self, sample_weight: ArrayLike | None, X: Matrix) -> Floats:
        return checked_weights(sample_weight, X)

    def _set_fitted(
        self,
        function: DecisionFunction,
        certificates: Iterable[Certificate],
        advice: str | None,
        stacklevel: int = CALLER,
    ) -> None:
        """Keep the result. With `advice`, warn if a machine missed its tolerance."""
        self.function_, self.certificate_ = function, Certificates(certificates)
        self.n_iter_ = self._iterations()
        # A model file describes the fit, whatever `set_params` has done since.
        self._fitted_params = {
            name: value for name, value in vars(self).items() if "_" not in name[0] + name[-1]
        }
        if advice and not self.certificate_.converged:
            message = f"{type(self).__name__} missed its tolerance: {self.certificate_.summary()}. {advice}"
            warnings.warn(message, ConvergenceWarning, stacklevel=stacklevel)

    def _iterations(self) -> Any:
        return np.array([machine.n_iter for machine in self.certificate_])

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "function_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class MarginClassifier(ClassifierMixin, MarginEstimator):
    """A classifier made of binary machines.

    A subclass's `_fit` solves the machines of a `TrainingSet`, and ends by calling `_set_fitted`.
    """

    _parameter_constraints: ClassVar[Constraints] = {
        **MarginEstimator._parameter_constraints,
        "class_weight": [one_of("balanced"), dict, None],
    }
    _balances_weights: ClassVar[bool] = True  # Whether "balanced" evens out the weights, or the counts.
    class_weight: dict[Any, float] | str | None

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train the machines. If that fails, the estimator is left as it was.

        Parameters
        ----------
        X : array, sparse matrix or DataFrame of shape (n_samples, n_features)
            The samples, without missing values. With a precomputed kernel, their square kernel matrix.
        y : array of shape (n_samples,)
            Labels of any type, in two classes or more.
        sample_weight : array of shape (n_samples,), optional
            A weight of 2 acts as a repeated row, and a weight of 0 leaves the row out.

        Returns
        -------
        self
            The fitted estimator.
        """
        with self._replacing_fit():
            self._fit(self._training_set(X, y, sample_weight))
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        """Score each class.

        Parameters
        ----------
        X : array, sparse matrix or DataFrame of shape (n_samples, n_features)
            The samples. With a precomputed kernel, their kernel values with the training samples.

        Returns
        -------
        array of shape (n_samples, n_classes) or (n_samples,)
            With two classes there is one score, which is positive for `classes_[1]`.
        """
        check_is_fitted(self)
        return self.function_(self._validated(X, reset=False), self.n_jobs)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Choose the class with the highest `decision_function`.

        Parameters
        ----------
        X : array, sparse matrix or DataFrame of shape (n_samples, n_features)
            The samples. With a precomputed kernel, their kernel values with the training samples.

        Returns
        -------
        array of shape (n_samples,)
            Labels from `classes_`.
        """
        codes = winners(self.decision_function(X))
        return self.classes_[codes]

    def _fit(self, data: TrainingSet) -> None:
        raise NotImplementedError

    def _training_set(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None) -> TrainingSet:
        """Check the parameters and the input, and set `classes_`."""
        self._validate_params()
        matrix, labels = self._validated(X, y=y, **self._validation)
        # A few small whole numbers are plainly classes, and the check would take a tenth of a small fit.
        if not (labels.dtype.kind in "biu" and int(labels.max()) - int(labels.min()) < 10):
            check_classification_targets(labels)
        given = self._weights(sample_weight, matrix)
        classes, codes = np.unique(labels, return_inverse=True)

        # A weight of zero is the same as leaving the row out, even if its class goes with it.
        present, counted = np.bincount(codes, given) > 0, given > 0
        class_weights = present.astype(np.float64)
        if self.class_weight is not None:
            copies = given[counted] if self._balances_weights else None
            class_weights[present] = compute_class_weight(
                self.class_weight, classes=classes[present], y=labels[counted], sample_weight=copies
            )
        if not np.all(np.isfinite(class_weights) & (class_weights >= 0)):
            raise ValueError(f"class_weight must be finite and not negative; got {self.class_weight}.")
        present = class_weights > 0
        if present.sum() < 2:
            raise ValueError(
                f"{type(self).__name__} needs two classes or more with weights above zero, but y has "
                f"{present.sum()} class: {classes[present].tolist()}."
            )
        self.classes_ = classes[present]
        return TrainingSet(
            X=matrix,
            labels=labels,
            classes=self.classes_,
            label_codes=np.where(present, np.cumsum(present) - 1, -1)[codes],
            given_weights=None if sample_weight is None else given,
            weights=given * class_weights[codes],
            is_balanced=self.class_weight == "balanced",
        )


class MarginRegressor(RegressorMixin, MarginEstimator):
    """A regressor of one machine. A subclass's `_fit` solves it, and ends by calling `_set_fitted`."""

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train the machine. If that fails, the estimator is left as it was.

        Parameters
        ----------
        X : array, sparse matrix or DataFrame of shape (n_samples, n_features)
            The samples, without missing values. With a precomputed kernel, their square kernel matrix.
        y : array of shape (n_samples,)
            The targets.
        sample_weight : array of shape (n_samples,), optional
            Each sample's factor of C. A weight of 0 leaves the row out.

        Returns
        -------
        self
            The fitted estimator.
        """
        with self._replacing_fit():
            self._fit(*self._training_data(X, y, sample_weight))
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """Estimate the targets.

        Parameters
        ----------
        X : array, sparse matrix or DataFrame of shape (n_samples, n_features)
            The samples. With a precomputed kernel, their kernel values with the training samples.

        Returns
        -------
        array of shape (n_samples,)
            f(x) for each sample.
        """
        check_is_fitted(self)
        return self.function_(self._validated(X, reset=False), self.n_jobs)

    def _training_data(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> tuple[Matrix, Floats, Floats]:
        self._validate_params()
        matrix, targets = self._validated(X, y=y, y_numeric=True, **self._validation)
        return matrix, targets.astype(np.float64), self._weights(sample_weight, matrix)

    def _fit(self, X: Matrix, y: Floats, weights: Floats) -> None:
        raise NotImplementedError


def _is_plain(X: Any) -> TypeGuard[Floats]:
    """Tell whether `X` is a small array of finite numbers, which needs no conversion."""
    is_array = type(X) is np.ndarray and X.ndim == 2 and X.dtype in (np.float64, np.float32)
    return is_array and 0 < X.size < 2**16 and X.flags.c_contiguous and bool(np.isfinite(X).all())


def _are_codes(y: Any, count: int) -> bool:
    return type(y) is np.ndarray and y.dtype.kind in "biu" and y.shape == (count,)


def read_only(array: Floats) -> Floats:
    """Return a view that cannot be changed, so that the certificate stays that of the model."""
    view = array.view()
    view.flags.writeable = False
    return view
