"""Tables 1 to 5, the protocol, and two tables beyond the paper."""

from collections.abc import Iterator

import numpy as np

from widemargin.reporting.records import Record
from widemargin.reporting.results import Results
from widemargin.reporting.tables import Row
from widemargin.reporting.values import Value, draws, error_rate, seconds

OPTIMISTIC = "The test rows chose (c, q), as in the paper, so the Lq error is optimistic."
UNEVEN = f"{OPTIMISTIC} The L2 machine was tuned on the training rows alone."
SAME = 1e-8  # the default solver's tolerance


def error(fit: Record) -> Value:
    return error_rate(fit["errors"], fit["test_size"])


def beside_baseline(results: Results) -> Iterator[tuple[Record, Record]]:
    for fit in results.where(method="CG"):
        yield fit, results.one(method="L2 LS-SVM", set=fit["set"])


def sparsest(fit: Record) -> dict[str, float]:
    """The grid point that keeps the fewest features, but some; in a tie, the one of least error."""
    return min(fit.rows, key=lambda row: (row["grid_kept"] or np.inf, row["grid_errors"]))


def _pair(fit: Record) -> dict[str, Value | float | str]:
    return {"c": _power_of_two(fit["c"]), "q": f"{fit['q']:g}"}


def _power_of_two(c: float) -> str:
    return f"2^{np.log2(c):.0f}"


def table1(results: Results) -> Iterator[Row | str]:
    for fit in results.where(method="CG"):
        times = {
            "time": seconds(fit["fit_seconds"]),
            "iterations": fit["fit_iterations"],
            "whole grid": seconds(fit["grid_seconds"]),
        }
        yield Row(fit["set"], fit, _pair(fit) | times)
    yield "Times are processor seconds."


def table2(results: Results) -> Iterator[Row | str]:
    for fit in results.where(method="CG"):
        ties = np.sum(fit["grid_errors"] == fit["errors"])
        cells = {"error": error(fit), "test samples": fit["test_size"], "pairs with this error": ties}
        yield Row(fit["set"], fit, _pair(fit) | cells)
    yield OPTIMISTIC


def table3a(results: Results) -> Iterator[Row | str]:
    for fit in results.where(method="CG"):
        yield Row(
            fit["set"], fit, _pair(fit) | {"error": error(fit), "kept": fit["kept"], "of": fit["features"]}
        )
    yield OPTIMISTIC


def table3b(results: Results) -> Iterator[Row | str]:
    for fit in results.where(method="CG"):
        point = sparsest(fit)
        cells: dict[str, Value | float | str] = {
            "c": _power_of_two(point["grid_c"]),
            "q": f"{point['grid_q']:g}",
            "error": error_rate(point["grid_errors"], fit["test_size"]),
            "kept": point["grid_kept"],
            "of": fit["features"],
        }
        yield Row(fit["set"], fit, cells)
    yield "Points that keep no feature are left out. A tie goes to the least test error."


def table4a(results: Results) -> Iterator[Row | str]:
    for fit in results.where(method="L2 LS-SVM"):
        yield Row(fit["set"], fit, {"C": fit["C"], "sig": fit["sig"]})
    yield f"The largest C tried is {max(results.settings.baseline.Cs):g}."


def table4b(results: Results) -> Iterator[Row | str]:
    for fit, baseline in beside_baseline(results):
        yield Row(
            fit["set"], fit, {"L2 error": error(baseline), "Lq error": error(fit), "q": f"{fit['q']:g}"}
        )
    yield UNEVEN


def table5(results: Results) -> Iterator[Row | str]:
    for fit, baseline in beside_baseline(results):
        cells = {"Lq error": error(fit), "L2 error": error(baseline), "test samples": fit["test_size"]}
        yield Row(fit["set"], fit, _pair(fit) | cells)
    yield UNEVEN


def protocol(results: Results) -> Iterator[Row]:
    fits = list(results.where(method="CG"))
    for fit in fits:
        sizes = {
            "features": fit["features"],
            "samples": fit["train_size"] + fit["test_size"],
            "training size": fit["train_size"],
            "test size": fit["test_size"],
        }
        yield Row(fit["set"], fit, sizes)
    fit, grid = fits[0], results.settings.grid
    constants = {"tau1": "tau1", "tau2": "tau2_degrees", "tau3": "tau3", "iteration limit": "iteration_limit"}
    yield Row("solver", [], {column: fit[metric] for column, metric in constants.items()})
    cs = {
        "log2 c, lowest": min(grid.log2_cs),
        "log2 c, highest": max(grid.log2_cs),
        "values of c": len(grid.cs),
    }
    qs = {"q, lowest": min(grid.qs), "q, step": np.diff(sorted(grid.qs)).mean(), "q, highest": max(grid.qs)}
    yield Row("grid", [], cs | qs)


def nested(results: Results) -> Iterator[Row | str]:
    for fit in results:
        if fit.method != "selection":
            yield Row(fit["set"], fit, {fit.method: draws(fit["error"], "%")})
    settings = results.settings.nested
    yield (
        f"The same {settings.splits} stratified 3:1 splits for every method; Lq by the default solver. "
        "Optimistic: the least test error over the grid. Nested: parameters chosen by cross-validation "
        "within the training rows."
    )


def solvers(results: Results) -> Iterator[Row | str]:
    for paper in results.where(method="CG"):
        default = results.one(method="default solver", set=paper["set"])
        q, ratios = paper["grid_q"], paper["objective"] / default["objective"]
        for label, band in {
            "q < 1": q < 1,
            "q = 1": q == 1,
            "1 < q <= 2": (q > 1) & (q <= 2),
            "q > 2": q > 2,
        }.items():
            if band.any():
                cells = {
                    "points": band.sum(),
                    "CG hit its limit": np.sum(~paper["converged"][band]),
                    "CG's objective lower": np.sum(ratios[band] < 1 - SAME),
                    "objective, CG over default": np.median(ratios[band]),
                    "kept, CG": np.median(paper["grid_kept"][band]),
                    "kept, default": np.median(default["grid_kept"][band]),
                }
                yield Row(f"{paper['set']}, {label}", paper, cells)
        times = {
            "time, CG": seconds(paper["grid_seconds"]),
            "time, default": seconds(default["grid_seconds"]),
        }
        yield Row(f"{paper['set']}, whole grid", paper, {"points": len(q), **times})
    yield (
        "Both penalise the intercept. Ratios and features kept are medians over the points; times are "
        "processor seconds. For q > 1 only CG's pruning makes zeros. "
        "For q <= 1, the grid's larger values of c leave the default solver no feature."
    )
