"""The paper's claims. Its numbers are lost, so these orderings and bounds are all that can be judged."""

from collections.abc import Callable, Iterator

import numpy as np

from widemargin.arrays import Floats
from widemargin.papers.drp2017 import SETS, theory
from widemargin.papers.drp2017.readings import (
    MEMORIES,
    SMO_INTERCEPTS,
    WITH_PROJECTION,
    by_intercept,
    smo_fits,
    tabled,
    training_seconds,
)
from widemargin.reporting.claims import Finding, Under, claim, decide
from widemargin.reporting.intervals import Interval
from widemargin.reporting.layout import number
from widemargin.reporting.marks import ARITHMETIC, OWN_POINTS
from widemargin.reporting.records import Record
from widemargin.reporting.results import Results

MEASURES = "accuracy", "mean_squared_error", "squared_correlation"
ROUNDING = 1e-3  # The solvers' tolerances may add this much to a bounded ratio.
TIME_FACTOR = 1.5  # A ratio of times that is nearer to 1 than this could turn on another processor.

CLEAR_GAIN = (
    "Holds if the 95% interval of drp's gain over rp, across the repeats, lies above zero {}. "
    "Fails if {} lies below zero."
)
CLEARLY_FASTER = (
    f"Holds if it is the faster by a factor of {TIME_FACTOR}, and fails if it is the slower by as much."
)
EVERY_DRAW = (
    "Holds if the bound is kept on every draw of low rank with epsilon below 1. "
    "Fails if it is broken on over a tenth of them."
)


def _gain(full: Floats, rp: Floats, drp: Floats) -> Interval:
    """How much nearer to the full SVM's value drp's is than rp's."""
    return Interval.of_mean(np.abs(rp - full) - np.abs(drp - full))


def _all_gain(gains: list[Interval]) -> bool | str:
    return decide(holds=all(gain.low > 0 for gain in gains), fails=any(gain.high < 0 for gain in gains))


def is_nearer_by_dimension(results: Results, measures: tuple[str, ...] = MEASURES) -> list[bool | str]:
    """Whether drp is clearly nearer than rp to the full SVM in all the `measures`, or clearly not in one."""
    full = results.one(method="full")
    pairs = zip(results.where(method="rp"), results.where(method="drp"), strict=True)
    return [_all_gain([_gain(full[name], rp[name], drp[name]) for name in measures]) for rp, drp in pairs]


def _nearer_at_each_dimension(results: Results, measures: tuple[str, ...]) -> Finding:
    """The evidence lists the first of the `measures`."""
    verdicts, shown = is_nearer_by_dimension(results, measures), f"mean_{measures[0]}"
    nearer, further = verdicts.count(True), verdicts.count(False)
    listed = "; ".join(
        f"{number(drp[shown])} against {number(rp[shown])} at k = {rp['k']:,}"
        for rp, drp in zip(results.where(method="rp"), results.where(method="drp"), strict=True)
    )
    return decide(holds=nearer == len(verdicts), fails=further), (
        f"drp is clearly the nearer at {nearer} of {len(verdicts)} dimensions, and clearly the further at "
        f"{further}. Its {measures[0]} against rp's is {listed}."
    )


@claim(
    "drp is nearer than rp to the full SVM in accuracy, mean squared error and squared correlation.",
    SETS,
    per_data=True,
    headline=True,
    rule=CLEAR_GAIN.format("for each measure and dimension", "any"),
)
def nearer(results: Results) -> Iterator[Under]:
    for reading, own in by_intercept(results):
        verdict, evidence = _nearer_at_each_dimension(own, MEASURES)
        full = own.one(method="full")["mean_accuracy"]
        yield Under(reading, (verdict, f"{evidence} These are percentages, and the full SVM has {full:.1f}."))


@claim(
    "drp's weights are nearer than rp's to the full SVM's.",
    SETS,
    per_data=True,
    rule="The distance is |w - w*| / |w*|. " + CLEAR_GAIN.format("at each dimension", "any"),
)
def nearer_weights(results: Results) -> Iterator[Under]:
    for reading, own in by_intercept(results):
        yield Under(reading, _nearer_at_each_dimension(own, ("distance",)))


def _is_faster(full: Record, drp: Record, solver: str) -> Iterator[Under]:
    for with_projection, reading in WITH_PROJECTION.items():
        theirs, ours = (np.median(training_seconds(fit, solver, with_projection)) for fit in (full, drp))
        verdict = decide(holds=TIME_FACTOR * ours < theirs, fails=ours > TIME_FACTOR * theirs)
        evidence = f"At k = {drp['k']:,}, {reading.name}, it takes {ours:.2g} s against {theirs:.2g} s."
        yield Under(reading, (verdict, evidence))


@claim(
    "At the best dimension, drp trains faster than the full SVM.",
    SETS,
    per_data=True,
    headline=True,
    rule=f"LIBLINEAR's median times are compared. {CLEARLY_FASTER}",
)
def saves_time(results: Results) -> Iterator[Under]:
    full, _, drp = tabled(results.where(intercept=False))
    return _is_faster(full, drp, "liblinear")


@claim(
    "At the best dimension, drp keeps the full SVM's margin.",
    SETS,
    per_data=True,
    rule="Holds if its margin is within a factor of 1.25 of the full SVM's, and fails if not within 1.5.",
)
def keeps_the_margin(results: Results) -> Iterator[Under]:
    for reading, own in by_intercept(results):
        full, rp, drp = (fit["mean_margin"] for fit in tabled(own))
        factor = max(drp / full, full / drp)
        evidence = (
            f"drp has {number(100 * drp / full)}% of the full margin, and rp {number(100 * rp / full)}%."
        )
        yield Under(reading, (decide(holds=factor <= 1.25, fails=factor > 1.5), evidence))


@claim(
    "At the best dimension, drp is more accurate than rp.",
    SETS,
    per_data=True,
    rule=CLEAR_GAIN.format("both in cross-validation and on the test set", "either"),
)
def is_more_accurate(results: Results) -> Iterator[Under]:
    for reading, own in by_intercept(results):
        _, rp, drp = tabled(own)
        gains = [Interval.of_mean(drp[name] - rp[name]) for name in ("cv_accuracy", "accuracy")]
        evidence = (
            f"At k = {drp['k']:,}, drp's accuracy less rp's is {gains[0]:+.2f} points in cross-validation, "
            f"and {gains[1]:+.2f} on the test set."
        )
        yield Under(reading, (_all_gain(gains), evidence))


@claim("drp-SMO is faster than full-SMO.", "smo", rule=f"Median times are compared. {CLEARLY_FASTER}")
def smo_saves_time(results: Results) -> Iterator[Under]:
    full, _, drp = smo_fits(results)
    return _is_faster(full, drp, "solver")


@claim(
    "drp-SMO uses less memory than full-SMO.",
    "smo",
    marks=[ARITHMETIC],
    rule="Holds if it takes under 90% of full-SMO's memory, and fails if it takes more than full-SMO. With "
    "no kernel cache, the sizes of the matrices settle it.",
)
def smo_saves_memory(results: Results) -> Iterator[Under]:
    full, _, drp = smo_fits(results)
    for column, reading in MEMORIES.items():
        ours, theirs = drp[f"mean_{column}"], full[f"mean_{column}"]
        evidence = f"Counting {reading.name}, it takes {ours:.0f} MB against {theirs:.0f} MB."
        yield Under(reading, (decide(holds=ours < 0.9 * theirs, fails=ours > theirs), evidence))


@claim(
    "drp-SMO's error is nearer than rp-SMO's to full-SMO's.",
    "smo",
    rule=CLEAR_GAIN.format("on the test set", "it"),
)
def smo_is_nearer(results: Results) -> Iterator[Under]:
    full, rp, drp = smo_fits(results)
    for column, reading in SMO_INTERCEPTS.items():
        gain = _gain(full["error"], rp["error"], drp[column])
        evidence = (
            f"Test error is {full['mean_error']:.2f}% for full, {rp['mean_error']:.2f}% for rp and "
            f"{drp[f'mean_{column}']:.2f}% for drp. drp's gain is {gain:+.2f} points."
        )
        yield Under(reading, (_all_gain([gain]), evidence))


def _column(results: Results, name: str) -> Floats:
    return np.concatenate([fit[name] for fit in results.where(rank="low").require()])


def _bounded(results: Results, *bounds: tuple[str, Callable[[Floats], Floats], int]) -> Finding:
    """Whether each low-rank draw with epsilon < 1 has its columns below (+1) or above (-1) their bounds."""
    epsilon = _column(results, "epsilon")
    applies = epsilon < 1
    if not applies.any():
        return None, "No draw has epsilon below 1."
    room = np.array([side * (bound(epsilon) - _column(results, name)) for name, bound, side in bounds])
    kept = np.all(room[:, applies] >= -ROUNDING, axis=0)
    full_rank = np.concatenate([fit["epsilon"] for fit in results.where(rank="full")])
    return decide(holds=kept.all(), fails=kept.mean() < 0.9), (
        f"It is kept in {kept.sum()} of {len(kept)} draws on low-rank data. On full-rank data the theorem "
        f"needs epsilon below 1, which {np.sum(full_rank < 1)} of {len(full_rank)} draws have."
    )


@claim(
    "drp's weights are within epsilon / (1 - epsilon) of the full SVM's, (16) and (23).",
    "bounds",
    marks=[OWN_POINTS],
    rule=EVERY_DRAW,
)
def recovers(results: Results) -> Finding:
    return _bounded(results, ("drp_error", theory.most_drp_error, 1))


@claim(
    "rp's weights are wrong by the order of sqrt(D / k), and further off than drp's, (13).",
    "bounds",
    marks=[OWN_POINTS],
    rule="Holds if on every draw of low rank its relative error is at least half of sqrt(D / k) and more "
    "than drp's. Fails if that is so on under half of the draws.",
)
def rp_does_not_recover(results: Results) -> Finding:
    orders = np.concatenate(
        [fit["rp_error"] / np.sqrt(fit["features"] / fit["k"]) for fit in results.where(rank="low")]
    )
    further = _column(results, "rp_error") > _column(results, "drp_error")
    kept = (orders >= 0.5) & further
    return decide(holds=kept.all(), fails=kept.mean() < 0.5), (
        f"On low-rank data its relative error is {orders.min():.2f} to {orders.max():.2f} times sqrt(D / k), "
        f"and exceeds drp's in {further.sum()} of {len(further)} draws."
    )


@claim(
    "The squared margin keeps 1 - 2 epsilon under drp, and 1 - epsilon / (1 - epsilon) under rp, (33).",
    "bounds",
    marks=[OWN_POINTS],
    rule=EVERY_DRAW,
)
def margin_is_bounded(results: Results) -> Finding:
    return _bounded(
        results, ("drp_margin", theory.least_drp_margin, -1), ("rp_margin", theory.least_rp_margin, -1)
    )


@claim(
    "The enclosing ball's squared radius grows by at most epsilon, and not at all once recovered, (38).",
    "bounds",
    marks=[OWN_POINTS],
    rule=EVERY_DRAW,
)
def ball_is_bounded(results: Results) -> Finding:
    return _bounded(
        results, ("projected_ball", theory.most_projected_ball, 1), ("recovered_ball", np.ones_like, 1)
    )


@claim(
    "A random projection keeps lengths and distances, (5) and (6).",
    "bounds",
    marks=[OWN_POINTS],
    rule="Holds if the share of distorted distances is within the bound (6) at every dimension, and fails if "
    "at under half of them.",
)
def keeps_distances(results: Results) -> Finding:
    fits = list(results.where(rank="full").require())
    pairs = [(fit["mean_distorted"], theory.most_distorted(fit["distortion"], fit["k"])) for fit in fits]
    parts = [
        f"{share:.2g} (bound {most:.2g}) at k = {fit['k']:,}"
        for fit, (share, most) in zip(fits, pairs, strict=True)
    ]
    kept = [share <= most for share, most in pairs]
    return decide(holds=all(kept), fails=np.mean(kept) < 0.5), (
        f"On full-rank data, the share of squared distances that change by over "
        f"{fits[0]['distortion']:.0%} is {'; '.join(parts)}."
    )
