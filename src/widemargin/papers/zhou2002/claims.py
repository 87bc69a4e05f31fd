"""What the paper says, held against the records. Each threshold stands in its claim's words or evidence."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from widemargin.papers.zhou2002 import CHANNELS
from widemargin.reporting.claims import Finding, claim
from widemargin.reporting.records import Record
from widemargin.reporting.results import NotRun, Results

TABLES = "squares", "spirals", "digits-pyomo", "cdma-*"
SLACK = 1e-4  # for the solvers' tolerances, where the mathematics says "at least"


def _pairs(results: Results) -> Iterator[tuple[str, Record, Record]]:
    """Each setting's name, with its LP and its QP, unless the LP was zero on every draw."""
    for job in results.jobs:
        for lp, qp in zip(job.records[::2], job.records[1::2], strict=True):
            where = f"{lp['noise_db']:g} dB" if "noise_db" in lp.params else lp.params.get("images", "")
            name = " ".join(
                filter(None, [job.job.removeprefix("cdma-").removesuffix("-pyomo"), lp.method[:-3], where])
            )
            if not lp["zero"].all():
                yield name, lp, qp


def _both(column: str, lp: Record, qp: Record) -> np.ndarray:
    """The LP's values and the QP's, on the draws where the LP gave a classifier."""
    return np.array([lp[column], qp[column]])[:, lp["zero"] == 0]


def _papers_widest_gap(results: Results) -> float:
    errors = {(each.table, each.row, each.column): float(each.value) for each in results.printed}
    return max(
        abs(value - errors[table, row, column.replace("LP", "QP")])
        for (table, row, column), value in errors.items()
        if column.endswith("LP error")
    )


@claim("The LP's test error is close to the QP's on all four problems.", TABLES, headline=True)
def errors_are_close(results: Results) -> Finding:
    gaps = {name: -np.diff(_both("error", lp, qp).mean(axis=1))[0] for name, lp, qp in _pairs(results)}
    widest, allowed = max(gaps, key=lambda name: abs(gaps[name])), _papers_widest_gap(results)
    return abs(gaps[widest]) <= allowed, (
        f"Over {len(gaps)} settings, the median of LP - QP is {np.median(list(gaps.values())):+.2f} points. "
        f"The widest is {gaps[widest]:+.2f} ({widest}); the paper's own widest is {allowed:.2f}."
    )


@claim("The LP's R²/m² is at least the QP's.", TABLES)
def larger_capacity(results: Results) -> Finding:
    ratios = np.concatenate([np.divide(*_both("capacity_ball", lp, qp)) for _, lp, qp in _pairs(results)])
    larger = np.count_nonzero(ratios >= 1 - SLACK)
    evidence = f"It is in {larger} of {len(ratios)} pairs of fits; LP over QP runs from"
    return larger == len(ratios), f"{evidence} {ratios.min():.2f} to {ratios.max():.3g}."


def _speed_up(lp: Record, qp: Record, *stages: str) -> float:
    lp_time, qp_time = np.sum([_both(stage, lp, qp).mean(axis=1) for stage in stages], axis=0)
    return qp_time / lp_time


@claim(
    "The LP trains at least ten times as fast as the QP: general solver against general solver.",
    TABLES,
    headline=True,
)
def faster_with_general_solvers(results: Results) -> Finding:
    solving = {name: _speed_up(lp, qp, "solve") for name, lp, qp in _pairs(results)}
    whole = [_speed_up(lp, qp, "build", "solve") for _, lp, qp in _pairs(results)]
    best, ratios = max(solving, key=solving.__getitem__), list(solving.values())
    return bool(np.median(ratios) >= 10), (
        f"Over {len(ratios)} settings, HiGHS's time for the QP over its time for the LP has a median of "
        f"{np.median(ratios):.2g}, from {min(ratios):.2g} to {solving[best]:.2g} ({best}). With "
        f"building, the median is {np.median(whole):.2g}."
    )


@claim(
    "The LP trains at least ten times as fast as the QP: row generation against SMO.",
    "digits-fast",
    headline=True,
)
def faster_with_best_solvers(results: Results) -> Finding:
    ratios = {lp["size"]: _speed_up(lp, qp, "seconds") for _, lp, qp in _pairs(results)}
    least, most = min(ratios), max(ratios)
    return np.median(list(ratios.values())) >= 10, (
        f"SMO's time over the LP's has a median of {np.median(list(ratios.values())):.2g}: it is "
        f"{ratios[least]:.2g} at {least:,} images and {ratios[most]:.2g} at {most:,}."
    )


def _growth(results: Results, method: str) -> tuple[np.ndarray, np.ndarray]:
    """Sizes, and the logarithms of HiGHS's times."""
    fits = list(results.where(method=method))
    if len(fits) < 3:
        raise NotRun("fewer than three training sizes")
    return np.array([fit["size"] for fit in fits]), np.log([fit["mean_solve"] for fit in fits])


@claim("The LP's training time grows linearly with the sample size (a power under 1.5).", "digits-pyomo")
def lp_grows_linearly(results: Results) -> Finding:
    sizes, times = _growth(results, "LP")
    power = np.polyfit(np.log(sizes), times, 1)[0]
    return power < 1.5, f"From {sizes.min():,} to {sizes.max():,} images it grows as the power {power:.1f}."


@claim(
    "The QP's training time grows exponentially with the sample size (with half a power's misfit, or less).",
    "digits-pyomo",
)
def qp_grows_exponentially(results: Results) -> Finding:
    sizes, times = _growth(results, "QP")
    exponential, power = (np.corrcoef(axis, times)[0, 1] ** 2 for axis in (sizes, np.log(sizes)))
    return 1 - exponential < (1 - power) / 2, (
        f"An exponential explains {exponential:.1%} of the variance of log time, and the power "
        f"{np.polyfit(np.log(sizes), times, 1)[0]:.1f} explains {power:.1%}."
    )


@claim("Both machines separate the spirals without a test error.", "spirals")
def spirals_are_separated(results: Results) -> Finding:
    lp, qp = (results.one(method=method)["mean_errors"] for method in ("LP", "QP"))
    return lp == qp == 0, f"The LP makes {lp:.0f} errors, and the QP {qp:.0f}."


@claim("On the spirals, the LP's boundary is the worse.", "spirals")
def lp_boundary_is_worse(results: Results) -> Finding:
    lp, qp = (results.one(method=method)["mean_misplaced_area"] for method in ("LP", "QP"))
    return (
        lp > qp,
        f"The LP gives {lp:.1f}% of the area around the arms to the farther one, and the QP {qp:.1f}%.",
    )


@claim("In CDMA, the linear LP has a lower test error than the linear QP.", "cdma-*", per_data=True)
def linear_lp_detects_better(results: Results) -> Finding:
    pairs = [_both("error", lp, qp) for _, lp, qp in _pairs(results) if lp.method == "linear LP"]
    if not pairs:
        raise NotRun("every draw gave the zero solution")
    lp, qp = np.hstack(pairs)
    return lp.mean() < qp.mean(), (
        f"Over all noise levels it has {lp.mean():.2f}% against {qp.mean():.2f}%, and is "
        f"lower in {np.sum(lp < qp)} pairs of fits and higher in {np.sum(lp > qp)}."
    )


@claim("In CDMA, the LP and the QP make equally many training errors.", "cdma-*")
def equal_training_errors(results: Results) -> Finding:
    equal = np.concatenate([np.equal(*_both("train_errors", lp, qp)) for _, lp, qp in _pairs(results)])
    zeros = sum(fit["zero_solutions"] for fit in results)
    return bool(equal.all()) and not zeros, (
        f"They do in {equal.sum()} of {len(equal)} pairs of fits. In {zeros} more, the LP is zero."
    )


@claim("In CDMA, test error falls with the noise.", "cdma-*")
def error_falls_with_noise(results: Results) -> Finding:
    falls = []
    for channel in CHANNELS:
        own = results.of(f"cdma-{channel}")
        for method in dict.fromkeys(fit.method for fit in own):
            fits = sorted(own.where(method=method), key=lambda fit: fit["noise_db"])
            errors = [fit["mean_error"] for fit in fits if not fit["zero"].all()]
            falls += [quieter <= louder for quieter, louder in pairwise(errors)]
    if not falls:
        raise NotRun("only one noise level")
    return all(falls), f"A detector's mean error falls or stays in {sum(falls)} of {len(falls)} steps down."


def _quietest(results: Results, family: str) -> tuple[float, list[float]]:
    level = min(fit["noise_db"] for fit in results)
    fits = [results.one(method=f"{family} {method}", noise_db=level) for method in ("LP", "QP")]
    if fits[0]["zero"].all():
        raise NotRun("every draw gave the zero solution")
    return level, [fit["mean_error"] for fit in fits]


@claim(
    "In asynchronous CDMA, linear detectors stall near 16.8% error (above half of that).", "cdma-asynchronous"
)
def linear_detectors_stall(results: Results) -> Finding:
    level, (lp, qp) = _quietest(results, "linear")
    floor = results.published("Table 5", "-16 dB", "linear LP error") / 2
    return min(lp, qp) > floor, f"On our channels at {level:g} dB, the LP has {lp:.2f}% and the QP {qp:.2f}%."


@claim("In asynchronous CDMA, RBF detectors reach no error (under 0.1%).", "cdma-asynchronous")
def rbf_detectors_reach_zero(results: Results) -> Finding:
    level, (lp, qp) = _quietest(results, "RBF")
    return max(lp, qp) < 0.1, f"On our channels at {level:g} dB, the LP has {lp:.2f}% and the QP {qp:.2f}%."


@claim(
    "A margin in the maximum norm bounds the Euclidean margin, up to the root of the dimension.", "squares"
)
def margins_are_equivalent(results: Results) -> Finding:
    lp, qp = (results.one(method=method) for method in ("LP", "QP"))
    chain = np.array([lp["r"] / np.sqrt(2), lp["margin"], qp["margin"], lp["r"]])
    ordered = (chain[1:] >= (1 - SLACK) * chain[:-1]).all(axis=0)
    return ordered.all(), (
        f"On the squares, r/√2 ≤ the LP's m ≤ the QP's m ≤ r in {ordered.sum()} of {len(ordered)} draws. "
        "The VC bound that Theorems 2.2 and 2.3 draw from this is not open to experiment."
    )
