"""What the user asked for, checked against the samples and completed with the defaults that they call for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline, make_pipeline

from widemargin.errors import InputError
from widemargin.modelling.folds import Splitter
from widemargin.modelling.scaling import Scaler
from widemargin.readers.options import some
from widemargin.readers.schema import MatrixSchema, Samples
from widemargin.training import tuning
from widemargin.training.methods import BY_TASK, Method, build, is_grid, settles_c
from widemargin.training.regression import TunedRegressor
from widemargin.training.tuned import Tuned, is_wide

RARE = 4  # a class is rare if the commonest has over this many times its samples
# Parameters that mean something else in LIBSVM, with what a user may have meant instead.
FALSE_FRIENDS = {
    "c": "c is the Lq SVM's penalty, and C is an SVM's cost. Give --set C={}, or add --method lq.",
    "nu": "nu={} is for the linear programming SVM, not LIBSVM's nu-SVC. Add --method lp, or set C instead.",
}
# Other scores, such as the percentage error, would change their meaning when the target is standardised.
REGRESSION_SCORINGS = ("neg_mean_squared_error", "neg_mean_absolute_error", "neg_median_absolute_error", "r2")
TASK_NAMES = {"regress": "Regression", "novelty": "Novelty detection"}


@dataclass(frozen=True)
class Recipe:
    """How to train: the command line's --method, --set, --no-scale and --seed.

    With `probability`, a classifier's pipeline calibrates itself on its own training rows.
    """

    method: str = "auto"
    settings: Mapping[str, Any] = field(default_factory=dict)
    scale: bool = True
    seed: int = 0
    probability: bool = False

    def splitter(self, samples: Samples) -> Splitter:
        return Splitter(samples.groups, samples.times, self.seed)

    def pipeline(self, samples: Samples, verbose: bool = False) -> Pipeline:
        """All that learns, as one estimator, so that cross-validation sees none of it leak."""
        kind = TunedRegressor if samples.task == "regress" else Tuned
        options = self.method == "auto", verbose, self.probability, self.scale
        return make_pipeline(
            Scaler(self.scale), kind(*self.checked(samples), self.splitter(samples), *options)
        )

    def checked(self, samples: Samples) -> tuple[tuple[str, ...], dict[str, Any]]:
        """The methods to choose from, and their settings."""
        settings, known = dict(self.settings), BY_TASK[samples.task]
        if self.method not in ("auto", *known):
            raise InputError(
                f"{TASK_NAMES[samples.task]} has no method {self.method}. It has: {', '.join(known)}."
            )
        if samples.task == "classify" and settings.pop("probability", None) is not None:
            samples.note("Every classifier gets probabilities, so --set probability changes nothing.")
        methods = (self.method,) if self.method != "auto" else _candidates(settings, samples)
        _check(methods[0], known[methods[0]], settings)
        if samples.task == "classify":
            settings |= _class_weights(settings, samples)
        elif settings.get("scoring", "r2") not in REGRESSION_SCORINGS:
            raise InputError(f"A regression's scoring is one of {', '.join(REGRESSION_SCORINGS)}.")
        if settings.get("gamma") == "auto" and isinstance(samples.schema, MatrixSchema):
            # LIBSVM divides by the highest index, and X has no column for an index that is never used.
            gamma = 1 / samples.schema.width
            settings["gamma"] = gamma**0.5 if settings.get("kernel") == "potential" else gamma
        return methods, settings


def is_left_on_disk(X: Any) -> bool:
    """Whether the data is a memory map so large that `auto` reads it in passes."""
    return isinstance(X, np.memmap) and X.size > 8 * tuning.MAPPED_SAMPLE


def _candidates(settings: dict[str, Any], samples: Samples) -> tuple[str, ...]:
    """The methods that `auto` chooses from, with the one that suits the data's shape first."""
    known, usual = BY_TASK[samples.task], ["linear", "kernel"] if is_wide(samples.X) else ["kernel", "linear"]
    usual = [name for name in ["projected"] * is_left_on_disk(samples.X) + usual if name in known]
    # Naming another parameter that only the same method has, such as q, shows what was meant.
    unusual = settings.keys() - known["kernel"].parameters
    if unusual and unusual <= FALSE_FRIENDS.keys() and samples.task == "classify":
        raise InputError(FALSE_FRIENDS[min(unusual)].format(settings[min(unusual)]))
    able = [name for name in usual if _accepts(known[name], settings)]
    able = able or [name for name in known if _accepts(known[name], settings)]
    # Failing that, a method whose refusal will name the faulty value, or else the unknown name.
    able = able or [name for name in [*usual, *known] if settings.keys() <= known[name].parameters] or usual
    # C has another scale in each method, so a given C is for the first.
    is_contest = set(able[:2]) == {"kernel", "linear"} and "C" not in settings
    return tuple(able[: 1 + is_contest])


def _validate(method: Method, settings: dict[str, Any]) -> None:
    fixed = {key: value for key, value in settings.items() if not is_grid(value)}
    build(method.estimator, fixed)._validate_params()


def _accepts(method: Method, settings: dict[str, Any]) -> bool:
    try:
        _validate(method, settings)
    except ValueError:
        return False
    return settings.keys() <= method.parameters


def _check(name: str, method: Method, settings: dict[str, Any]) -> None:
    if unknown := settings.keys() - method.parameters:
        known = ", ".join(sorted(method.parameters))
        raise InputError(f"The {name} method has no parameter {min(unknown)!r}. It has: {known}.")
    tuned = (*method.tuned, *(("nu", "C") if name == "lp" else ()))
    if lists := [key for key, value in settings.items() if is_grid(value) and key not in tuned]:
        advice = f" The {name} method can search over {', '.join(tuned)}." * bool(tuned)
        raise InputError(f"{lists[0]} takes one value.{advice}")
    if settles_c(settings) and any(map(is_grid, settings.values())):
        raise InputError("With a number of features or c=auto, c and q take one value each.")
    if settings.get("kernel") == "precomputed":
        raise InputError("kernel=precomputed needs the Python interface: a file's rows are samples.")
    _validate(method, settings)


def _class_weights(settings: dict[str, Any], samples: Samples) -> dict[str, Any]:
    """The user's weights by class code, or else equal weight for each class if one is rare."""
    if isinstance(weights := settings.get("class_weight"), dict):
        if unknown := weights.keys() - set(samples.classes):
            raise InputError(
                f"class_weight names {some(unknown)}, and the classes are {some(samples.classes)}."
            )
        if not all(isinstance(weight, int | float) and weight > 0 for weight in weights.values()):
            raise InputError("Each class_weight must be a number above zero.")
        return {"class_weight": {code: weights.get(name, 1) for code, name in enumerate(samples.classes)}}

    if settings.get("n_features"):  # The refit counts every class equally, unless it is given weights.
        is_plain = settings.get("class_weight", "balanced") is None or settings.get("scoring") == "accuracy"
        return {"class_weight": {}} if is_plain else {}

    counts = np.bincount(samples.y)
    rare = [name for name, n in zip(samples.classes, counts, strict=True) if 1 < n < counts.max() / RARE]
    if not rare or settings.get("class_weight", "balanced") is None or settings.get("scoring") == "accuracy":
        return {}
    # Someone who fixes the cost is asking for one exact model, such as LIBSVM's.
    has_cost = any(isinstance(settings.get(name), int | float) for name in ("C", "c"))
    if has_cost and "class_weight" not in settings:
        samples.note(
            f"These classes are rare, and may never be predicted: {some(rare)}. With the cost fixed, "
            "they get more weight only by --set class_weight=balanced."
        )
        return {}
    scoring = settings.get("scoring", "balanced_accuracy")
    samples.note(
        f"These classes are rare: {some(rare)}. So every class gets the same total weight, and tuning goes "
        f"by {str(scoring).replace('_', ' ')}. For plain accuracy, train with --set class_weight=None."
    )
    return {"class_weight": "balanced", "scoring": scoring}
