"""What the paper's prose says, held against the records. The tables judge the numbers that it only prints."""

from collections.abc import Iterator

import numpy as np

from widemargin.papers.zhou2002 import OTHER_POWER, TABLES
from widemargin.papers.zhou2002.pairs import (
    QP_METHODS,
    error_gaps,
    pairs,
    path_powers,
    published_pairs,
    published_rows,
)
from widemargin.reporting.claims import Finding, Under, claim, decide
from widemargin.reporting.intervals import Interval
from widemargin.reporting.marks import ARITHMETIC, FITTED, OUR_QUESTION, OWN_POINTS
from widemargin.reporting.results import NotRun, Results

SLACK = 1e-4  # This allows for the solvers' tolerances, where the mathematics says "at least".
CLOSE = 1.0  # This is in points of test error.
CLOSE_ERRORS = (
    "For each problem, the LP's error less the QP's is averaged over its settings. Holds if every 95% "
    f"interval lies below {CLOSE:g} point, as all of the paper's own averages do. Fails if one lies above."
)


def _errors_are_close(results: Results) -> Finding:
    gaps = error_gaps(results)
    verdict = decide(
        holds=all(gap.high < CLOSE for gap in gaps.values()),
        fails=any(gap.low > CLOSE for gap in gaps.values()),
    )
    listed = "; ".join(f"{problem}, {gap:+.2f}" for problem, gap in gaps.items())
    return verdict, f"The LP's error less the QP's, in points: {listed}."


@claim(
    "On the squares and the digits, the LP's test error is close to the QP's.",
    ("squares", "digits-pyomo"),
    headline=True,
    stand_ins=False,
    rule=CLOSE_ERRORS,
)
def errors_are_close(results: Results) -> Finding:
    return _errors_are_close(results)


@claim(
    "On the spirals and in CDMA, the LP's test error is close to the QP's.",
    ("spirals", "cdma-*", OTHER_POWER),
    headline=True,
    marks=[FITTED, OWN_POINTS],
    rule=f"{CLOSE_ERRORS} The spirals' curve and the asynchronous delays are our own.",
)
def fitted_errors_are_close(results: Results) -> Iterator[Under]:
    for reading, own in path_powers(results):
        yield Under(reading, _errors_are_close(own))


@claim(
    "The LP trains at least ten times as fast as the QP, when a general solver takes both.",
    TABLES,
    headline=True,
    stand_ins=False,
    rule="The QP's time over the LP's is taken as a median over the settings, and on the most digits, as the "
    "paper stresses large problems. Holds if either is at least 10, and fails if both are under 5.",
)
def ten_times_faster(results: Results) -> Iterator[Under]:
    printed = {table: qp / lp for table, (lp, qp) in published_pairs(results, "training time").items()}
    theirs = (
        f"The paper's own tables give {np.median(np.concatenate(list(printed.values()))):.1f} and "
        f"{printed['Table 3'][-1]:.0f}."
    )
    found = pairs(results)
    largest = max(pairs(results.of("digits-pyomo").require()), key=lambda pair: pair.lp["size"])
    for column, reading in QP_METHODS.items():
        ratios = [ratio for pair in found if np.isfinite(ratio := pair.speed_up(column))]
        if not np.isfinite(large := largest.speed_up(column)):
            yield Under(reading, (None, "This method did not solve the largest QP."))
            continue
        kinder = max(np.median(ratios), large)
        evidence = (
            f"By HiGHS's {reading.name.replace(' ', '-')} method, the QP takes {np.median(ratios):.2g} times "
            f"as long as the LP at the median of {len(ratios)} settings, and {large:.2g} times on "
            f"{largest.lp['size']:,} digits. {theirs}"
        )
        yield Under(reading, (decide(holds=kinder >= 10, fails=kinder < 5), evidence))


def _power(results: Results, times: list[float]) -> Interval:
    """The power of the training size that the times grow as. Sizes that have no time are left out."""
    sizes, known = np.array([pair.lp["size"] for pair in pairs(results)]), np.isfinite(times)
    if known.sum() < 3:
        raise NotRun("fewer than three training sizes were solved")
    return Interval.of_slope(np.log(sizes[known]), np.log(np.array(times)[known]))


def _published_power(results: Results, times: np.ndarray) -> float:
    return Interval.of_slope(np.log(published_rows(results, "Table 3")), np.log(times)).mean


@claim(
    "The LP's training time grows linearly with the number of samples.",
    "digits-pyomo",
    rule="A power of the size is fitted to the times. Holds if it is under 1.5, and fails if its whole 95% "
    "interval lies above that.",
)
def lp_grows_linearly(results: Results) -> Finding:
    power = _power(results, [pair.lp["mean_solve"] for pair in pairs(results)])
    theirs = _published_power(results, published_pairs(results, "training time")["Table 3"][0])
    return decide(holds=power.mean < 1.5, fails=power.low > 1.5), (
        f"It grows as the power {power:.1f}. The paper's own times give {theirs:.1f}."
    )


@claim(
    "The QP's training time grows \"exponentially\" with the number of samples, far faster than the LP's.",
    "digits-pyomo",
    rule="The word is read loosely, as the paper's own times fit a power. Holds if the 95% interval of the "
    "QP's power less the LP's lies above 1, and fails if it lies below.",
)
def qp_grows_faster(results: Results) -> Iterator[Under]:
    lp, qp = published_pairs(results, "training time")["Table 3"]
    for column, reading in QP_METHODS.items():
        ratios = [pair.speed_up(column) for pair in pairs(results)]
        if reading.main or np.isfinite(ratios).sum() >= 3:
            more = _power(results, ratios)
            evidence = (
                f"The QP's power less the LP's is {more:+.1f}. "
                f"The paper's own times give {_published_power(results, qp / lp):+.1f}."
            )
            yield Under(reading, (decide(holds=more.low > 1, fails=more.high < 1), evidence))


@claim(
    "On the spirals, the LP's boundary is worse than the QP's.",
    "spirals",
    marks=[FITTED],
    rule="Holds if the LP gives a tenth more of the area around the arms to the farther arm than the QP "
    "does, and fails if it gives no more.",
)
def lp_boundary_is_worse(results: Results) -> Finding:
    lp, qp = (results.one(method=method)["mean_misplaced_area"] for method in ("LP", "QP"))
    evidence = f"The LP misplaces {lp:.1f}% of that area, and the QP {qp:.1f}%."
    return decide(holds=lp > 1.1 * qp, fails=lp <= qp), evidence


def _linear_lp_errs_less(results: Results) -> Finding:
    fits = [results.where(method=f"linear {method}").require() for method in ("LP", "QP")]
    lp, qp = np.array([[fit["error"] for fit in each] for each in fits]).mean(axis=1)
    if not (solved := np.isfinite(lp)).any():
        raise NotRun("every draw gave the zero solution")
    gap = Interval.of_mean((lp - qp)[solved])
    return decide(holds=gap.high < 0, fails=gap.low > 0), (
        f"Over the noise levels and {solved.sum()} draws it has {lp[solved].mean():.2f}% against "
        f"{qp[solved].mean():.2f}%, a difference of {gap:+.2f} points."
    )


LOWER_ERROR = (
    "Each draw gives the LP's error less the QP's, as a mean over the noise levels. Holds if the 95% "
    "interval lies below zero, and fails if it lies above."
)


@claim(
    "In synchronous CDMA, the linear LP has a lower test error than the linear QP.",
    "cdma-synchronous",
    marks=[FITTED],
    rule=LOWER_ERROR,
)
def linear_lp_wins_synchronous(results: Results) -> Finding:
    return _linear_lp_errs_less(results)


@claim(
    "In asynchronous CDMA, the linear LP has a lower test error than the linear QP.",
    ("cdma-asynchronous", OTHER_POWER),
    marks=[OWN_POINTS],
    rule=f"{LOWER_ERROR} The paper's channel is unknown, so the delays are our own.",
)
def linear_lp_wins_asynchronous(results: Results) -> Iterator[Under]:
    for reading, own in path_powers(results):
        yield Under(reading, _linear_lp_errs_less(own))


@claim(
    "The LP's capacity, R²/m², is no less than the QP's.",
    TABLES,
    marks=[ARITHMETIC],
    rule="Holds if it is so in every pair of fits. With a hard margin the QP minimises this very quantity, "
    "so only an error in a solver could make it fail.",
)
def larger_capacity(results: Results) -> Finding:
    ratios = np.concatenate([np.divide(*pair.both("capacity_ball")) for pair in pairs(results)])
    larger = np.count_nonzero(ratios >= 1 - SLACK)
    evidence = f"It is in {larger} of {len(ratios)} pairs of fits. LP over QP runs from"
    return decide(holds=larger == len(ratios), fails=larger < 0.9 * len(ratios)), (
        f"{evidence} {ratios.min():.2f} to {ratios.max():.3g}."
    )


@claim(
    "In CDMA, the LP and the QP make equally many training errors.",
    "cdma-*",
    marks=[ARITHMETIC],
    rule="Holds if they do in 95% of the pairs of fits, and fails if in under half. The paper's C allows the "
    "LP no training error, so on separable data both counts are zero.",
)
def equal_training_errors(results: Results) -> Finding:
    errors = {
        method: np.concatenate([fit["train_errors"] for fit in results if fit.method.endswith(method)])
        for method in ("LP", "QP")
    }
    equal = errors["LP"] == errors["QP"]  # A zero solution has NaN, and so is unequal.
    return decide(holds=equal.mean() >= 0.95, fails=equal.mean() < 0.5), (
        f"They do in {equal.sum()} of {len(equal)} pairs of fits, and in "
        f"{np.sum(equal & (errors['LP'] == 0))} of those neither errs."
    )


@claim(
    "A margin in the maximum norm bounds the Euclidean margin, up to a constant (Theorem 2.2).",
    "squares",
    marks=[ARITHMETIC],
    rule="Holds if r/√2 ≤ the LP's m ≤ the QP's m ≤ r on every draw of the squares. The VC bound that the "
    "theorem draws from this is not open to experiment.",
)
def margins_are_equivalent(results: Results) -> Finding:
    lp, qp = (results.one(method=method) for method in ("LP", "QP"))
    chain = np.array([lp["r"] / np.sqrt(2), lp["margin"], qp["margin"], lp["r"]])
    ordered = (chain[1:] >= (1 - SLACK) * chain[:-1]).all(axis=0)
    evidence = f"The order is kept in {ordered.sum()} of {len(ordered)} draws."
    return decide(holds=ordered.all(), fails=ordered.mean() < 0.9), evidence


@claim(
    "Is the LP the faster when each program has a solver made for it?",
    "digits-fast",
    marks=[OUR_QUESTION],
    rule="On the most digits, yes if the QP takes over twice as long as the LP, and no if under half as "
    "long.",
)
def faster_with_best_solvers(results: Results) -> Finding:
    largest = max(pairs(results), key=lambda pair: pair.lp["size"])
    ratio = largest.speed_up("seconds", "seconds")
    return decide(holds=ratio > 2, fails=ratio < 0.5), (
        f"On {largest.lp['size']:,} digits, row and column generation takes {largest.lp['mean_seconds']:.3g} "
        f"s for the LP, and SMO takes {largest.qp['mean_seconds']:.3g} s for the QP."
    )
