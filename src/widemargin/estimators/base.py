"""What every classifier here shares: validation, labels, weights, prediction and the certificate."""

import warnings
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, compute_class_weight, gen_batches
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from widemargin.arrays import Floats, Matrix
from widemargin.estimators.machines import TrainingSet, class_scores, winners
from widemargin.solvers.certificate import Certificate, Certificates

POSITIVE = Interval(Real, 0, None, closed="neither")
POSITIVE_OR_INFINITE = Interval(Real, 0, np.inf, closed="right")
COUNT = Interval(Integral, 1, None, closed="left")
SCORES_AT_ONCE = 2**24  # a few hundred classes make tens of thousands of machines


class DegenerateModelWarning(UserWarning):
    """The fit is optimal, but its output does not depend on the input."""


class MarginClassifier(ClassifierMixin, BaseEstimator):
    """A classifier made of binary machines.

    A subclass's `fit` calls `_training_set`, solves each of its machines and passes their certificates to
    `_certify`. Its `_machine_scores` gives the machines' outputs on validated input.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "class_weight": [StrOptions({"balanced"}), dict, None],
        "tol": [POSITIVE],
        "max_iter": [COUNT, None],
        "n_jobs": [Integral, None],
        "random_state": ["random_state"],
        "verbose": ["verbose"],
    }
    multiclass = "ovr"
    class_weight: dict[Any, float] | str | None
    intercept_: Floats

    def machine_scores(self, X: ArrayLike) -> Floats:
        """Each binary machine's output f(x), as an array of shape (n_samples, n_machines)."""
        check_is_fitted(self)
        return self._machine_scores(self._validated(X, reset=False))

    def decision_function(self, X: ArrayLike) -> Floats:
        """A score for each class; with two classes, one score that is positive for `classes_[1]`."""
        check_is_fitted(self)
        rows, step = self._validated(X, reset=False), SCORES_AT_ONCE // len(self.intercept_) + 1
        batches = (
            [rows] if rows.shape[0] <= step else (rows[each] for each in gen_batches(rows.shape[0], step))
        )
        outputs = map(self._machine_scores, batches)
        return np.concatenate([class_scores(each, len(self.classes_), self.multiclass) for each in outputs])

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The class with the highest `decision_function`."""
        codes = winners(self.decision_function(X))
        return self.classes_[codes]

    def _machine_scores(self, X: Matrix) -> Floats:
        raise NotImplementedError

    def _validated(self, X: ArrayLike, **options: Any) -> Any:
        """`X` (and `y`, if given) as float32 or float64, dense or CSR without repeated entries."""
        checked = validate_data(self, X, accept_sparse="csr", dtype=[np.float64, np.float32], **options)
        matrix, *rest = checked if "y" in options else (checked,)
        if sparse.issparse(matrix) and not matrix.has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
        return (matrix, *rest) if rest else matrix

    def _training_set(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None, **options: Any
    ) -> TrainingSet:
        """Check parameters and input, and set `classes_`. `options` go to scikit-learn's `check_X_y`."""
        self._validate_params()
        matrix, labels = self._validated(X, y=y, **options)
        check_classification_targets(labels)
        given = _check_sample_weight(sample_weight, matrix, dtype=np.float64, ensure_non_negative=True)
        classes, codes = np.unique(labels, return_inverse=True)

        # A weight of zero is the same as leaving the row out, even if its class goes with it.
        present, counted = np.bincount(codes, given) > 0, given > 0
        class_weights = present.astype(np.float64)
        if self.class_weight is not None:
            class_weights[present] = compute_class_weight(
                self.class_weight, classes=classes[present], y=labels[counted], sample_weight=given[counted]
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
        weights = given * class_weights[codes]
        codes = np.where(weights > 0, (np.cumsum(present) - 1)[codes], -1)
        is_plain = sample_weight is None and present.all()
        return TrainingSet(
            matrix, codes, len(self.classes_), weights, None if is_plain else given * (codes >= 0)
        )

    def _certify(self, certificates: Iterable[Certificate], advice: str = "Raise max_iter or tol.") -> None:
        """Set `certificate_` and `n_iter_`, and warn if a machine missed its tolerance."""
        self.certificate_ = Certificates(certificates)
        self.n_iter_ = np.array([machine.n_iter for machine in self.certificate_])
        if not self.certificate_.converged:
            message = f"{type(self).__name__} missed its tolerance: {self.certificate_.summary()}. {advice}"
            warnings.warn(message, ConvergenceWarning, stacklevel=3)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "certificate_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class LinearClassifier(MarginClassifier):
    """Machines of the form f(x) = w.x + b, one against the rest."""

    coef_: Floats

    def _machine_scores(self, X: Matrix) -> Floats:
        return linear_scores(X, self.coef_, self.intercept_)


def linear_scores(X: Matrix, coef: Floats, intercept: Floats) -> Floats:
    """X @ coef.T + intercept. Dense rows go in batches, as the product copies float32 ones to float64."""
    batches = [X] if sparse.issparse(X) else np.array_split(X, min(X.size // 2**18 + 1, len(X)))
    return np.concatenate([batch @ coef.T for batch in batches]) + intercept
