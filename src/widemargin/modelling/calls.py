"""From a model's machines to an answer for each row, or the reason why it has none."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy import sparse

from widemargin.arrays import Floats, Indices, Matrix
from widemargin.decision import class_scores, most_voted, winners
from widemargin.errors import InputError
from widemargin.modelling.ranges import missing_numbers, missing_shares
from widemargin.readers.cells import positions
from widemargin.readers.correction import LEAST_DEPTH
from widemargin.readers.options import quoted, some
from widemargin.readers.schema import Samples

if TYPE_CHECKING:
    from widemargin.modelling.model import Model

MOST_NAMED = 3
Threshold = float | Mapping[Any, float]  # A probability, or one class with its probability.


class Calls(NamedTuple):
    """Each row's scores, class code and probabilities. A row with no prediction has the code -1 and a reason.

    A regression's scores are its predictions, and its codes are 0. A row that was not scored has NaN.
    """

    scores: Floats
    codes: Indices
    reasons: dict[int, str]
    probabilities: Floats | None = None


def call(
    model: "Model",
    samples: Samples,
    extrapolate: bool = False,
    threshold: Threshold | None = None,
    with_probabilities: bool = False,
) -> Calls:
    """Score the rows that can be scored, and say why the others cannot."""
    samples = _corrected(samples)
    X, count = samples.X, samples.X.shape[0]
    rule = None if threshold is None else checked_threshold(model, threshold)
    reasons = _unlike_training(model, samples, extrapolate) | _too_empty(model, X) | samples.faults
    rows = np.setdiff1d(np.arange(count), list(reasons))
    n_scores = len(model.classes) if len(model.classes) > 2 else 1
    sigmoids = model.sigmoids if with_probabilities or rule else None

    def answers(outputs: Floats) -> Floats:
        """Codes, scores and probabilities side by side, so that the kernel is computed once."""
        scores = class_scores(outputs, model.estimator.function_.multiclass)
        codes = most_voted(outputs) if model.has_libsvm_ties else winners(scores)
        return np.column_stack([codes, scores, *([sigmoids(outputs)] if sigmoids else [])])

    def answered(X: Matrix) -> Floats:
        return model.estimator.function_.in_batches(X, model.estimator.n_jobs, model._features, answers)

    table = np.full((count, 1 + n_scores + (len(model.classes) if sigmoids else 0)), np.nan)
    if len(rows):  # Taking rows from a memory map would copy it into memory.
        table[rows] = answered(X)[rows] if not reasons or isinstance(X, np.memmap) else answered(X[rows])
    codes = np.nan_to_num(table[:, 0], nan=-1).astype(np.intp)
    scores, probabilities = (
        table[:, 1 : 1 + n_scores] if n_scores > 1 else table[:, 1],
        table[:, 1 + n_scores :],
    )
    if model.task == "regress":
        centre, spread = model.target or (0.0, 1.0)
        scores, codes = centre + spread * scores, np.minimum(codes, 0)
    if rule:
        codes[rows] = _by_probability(scores[rows], probabilities[rows], *rule)
        unsure = rows[codes[rows] < 0].tolist()
        reasons |= dict.fromkeys(unsure, f"no class has a probability of {rule[1]:g} or more")
    if reasons:
        named = "; ".join(
            f"{samples.row_name(row)}, as {reasons[row]}" for row in sorted(reasons)[:MOST_NAMED]
        )
        more = "; and others" * (len(reasons) > MOST_NAMED)
        samples.note(f"No prediction for {len(reasons):,} of {count:,} rows: {named}{more}.")
    return Calls(scores, codes, reasons, probabilities if sigmoids else None)


def checked_threshold(model: "Model", threshold: Threshold) -> tuple[int | None, float]:
    """The position of the class that a threshold is for, or None if it is for any, and the probability."""
    model._require_probabilities("A threshold")
    code = 1 if len(model.classes) == 2 else None
    if isinstance(threshold, Mapping):
        if len(threshold) != 1:
            raise InputError(f"A threshold is for one class, not for {len(threshold)}.")
        ((name, threshold),) = threshold.items()
        if (code := int(positions([str(name)], map(str, model.classes))[0])) < 0:
            raise InputError(
                f"The threshold is for {quoted(str(name))}, and the classes are {some(model.classes)}."
            )
    if not 0 <= threshold <= 1:
        raise InputError(f"A threshold is a probability, from 0 to 1, and not {threshold}.")
    return code, float(threshold)


def _corrected(samples: Samples) -> Samples:
    """Raw values on the scale of training. A sample with almost no reads gets no prediction."""
    if not (correction := samples.schema.correction):
        return samples
    X, names = samples.X.toarray() if sparse.issparse(samples.X) else samples.X, samples.schema.feature_names
    values, has_failed = correction(X, names), correction.depths(X, names) < LEAST_DEPTH
    values[has_failed] = np.nan
    reason = "it has almost no reads in the genes that measure depth, or its values are not raw counts"
    faults = dict.fromkeys(np.flatnonzero(has_failed).tolist(), reason)
    if has_failed.all():
        raise InputError(
            "The model takes raw counts, and no sample has enough of them. Were they normalised or logged?"
        )
    return replace(samples, X=values, faults=faults | samples.faults)


def _by_probability(scores: Floats, probabilities: Floats, code: int | None, least: float) -> Indices:
    if code is None:
        return np.where(probabilities.max(axis=1) >= least, probabilities.argmax(axis=1), -1)
    others = (
        1 - code
        if scores.ndim == 1
        else np.where(np.arange(scores.shape[1]) == code, -np.inf, scores).argmax(axis=1)
    )
    return np.where(probabilities[:, code] >= least, code, others)


def _unlike_training(model: "Model", samples: Samples, extrapolate: bool) -> dict[int, str]:
    if model.ranges is None:
        return {}
    X, names = samples.X, model.feature_names
    odd = model.ranges.shifted_columns(X, names) + model.ranges.empty_columns(X, model.schema)
    extrapolate |= model.task == "novelty"  # Rows unlike those of training are what it is there to find.
    if odd := odd or model.ranges.shifted_profiles(X):
        more = f"; and {len(odd) - MOST_NAMED:,} more" * (len(odd) > MOST_NAMED)
        problem = f"The data is unlike that of training: {'; '.join(odd[:MOST_NAMED])}{more}."
        if not extrapolate:
            raise InputError(
                f"{problem} Check its units and codes, and that it was prepared as in training. To "
                "predict anyway, give --extrapolate (in Python, extrapolate=True)."
            )
        samples.note(problem)
    if model.task == "novelty":
        return {}
    far = model.ranges.far_rows(X, names)
    if far and extrapolate:
        samples.note(f"Rows far outside the training ranges are predicted all the same: {len(far):,}.")
    return {} if extrapolate else far


def _too_empty(model: "Model", X: Matrix) -> dict[int, str]:
    """Rows that lack all their values, or most of them and more than any training row did."""
    shares = missing_shares(X, model.schema)
    allowed = max(model.ranges.most_missing, 0.5) if model.ranges else 1.0
    reasons = {
        row: f"{shares[row]:.0%} of its values are missing"
        for row in np.flatnonzero(shares > allowed).tolist()
    }
    if model.scaler is None or model.is_foreign:
        gaps = np.flatnonzero(missing_numbers(X)).tolist()
        reasons = dict.fromkeys(gaps, "it lacks a number, and the model has none to fill in") | reasons
    return reasons | dict.fromkeys(np.flatnonzero(shares == 1).tolist(), "all of its values are missing")
