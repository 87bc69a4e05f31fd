"""Tables 1 to 5, the protocol, and one table beyond the paper."""

from collections.abc import Iterator, Sequence

import numpy as np

from widemargin.papers.liu2014.comparisons import (
    FAST,
    PAPERS_WAY,
    WAYS,
    WAYS_ON_CANCERS,
    Pick,
    Way,
    baselines,
    excess,
    percent_wrong,
    sets,
)
from widemargin.reporting.marks import Reading
from widemargin.reporting.records import Record
from widemargin.reporting.results import Results
from widemargin.reporting.tables import Row
from widemargin.reporting.values import Value, draws, error_rate, seconds

OPTIMISTIC = "Choosing on the test rows is optimistic, and the L2 machine is never tuned so."
VARIANTS = {"carried": "as printed", "frozen": "pruned for good", "restarted": "restarted"}
BANDS = {"q < 1": (0, 0.999), "q = 1": (0.999, 1), "1 < q ≤ 2": (1, 2), "q > 2": (2, np.inf)}


def table1(results: Results) -> Iterator[Row | str]:
    for name in sets(results):
        (pick,) = PAPERS_WAY.picks(results, name)
        times = {"one fit": seconds(pick.grid["fit_seconds"]), "search": seconds(pick.grid["search_seconds"])}
        yield Row(name, pick.grid, _pair([pick]) | times | {"training rows": pick.grid["train_size"]})
    yield (
        "Times are processor seconds. The one fit starts from w = 1. The search is the whole grid, in every "
        "fold and on all training rows."
    )
    yield from _on_fewer_rows(results)


def table2(results: Results) -> Iterator[Row | str]:
    for name in sets(results):
        for way in WAYS_ON_CANCERS:
            picks = way.picks(results, name)
            yield Row(name, picks[0].grid, _pair(picks) | {"error": _error(picks)}, way.reading)
    yield f"{_over_splits(results)} Choosing on the test rows is optimistic."


def table3a(results: Results) -> Iterator[Row | str]:
    yield from _selections(results, sparsest=False)


def table3b(results: Results) -> Iterator[Row | str]:
    yield from _selections(results, sparsest=True)


def table4a(results: Results) -> Iterator[Row | str]:
    for name in sets(results):
        fits = baselines(results, name)
        yield Row(name, fits, {key: _lower_median([fit[key] for fit in fits]) for key in ("C", "sig")})
    largest = max(results.settings.baseline.Cs)
    yield f"Medians over {results.settings.splits} splits. The largest C tried is {largest:g}."


def table4b(results: Results) -> Iterator[Row | str]:
    yield from _beside_baseline(results, WAYS_ON_CANCERS)
    yield f"{_over_splits(results)} {OPTIMISTIC}"


def table5(results: Results) -> Iterator[Row | str]:
    yield from _beside_baseline(results, WAYS)
    yield OPTIMISTIC
    rows = results.settings.baseline.tuning_rows
    yield f"The L2 machine chooses its parameters on at most {rows:,} rows, and is then fitted on all."
    yield from _on_fewer_rows(results)


def protocol(results: Results) -> Iterator[Row | str]:
    for name in sets(results):
        fit = PAPERS_WAY.picks(results, name)[0].grid
        sizes = {
            "features": fit["features"],
            "samples": fit["train_size"] + fit["test_size"],
            "training size": fit["train_size"],
            "test size": fit["test_size"],
        }
        yield Row(name, fit, sizes)
    grid = results.settings.grid
    constants = {"tau1": "tau1", "tau2": "tau2_degrees", "tau3": "tau3", "iteration limit": "iteration_limit"}
    yield Row("solver", [], {column: fit[metric] for column, metric in constants.items()})
    cs = {
        "log2 c, lowest": min(grid.log2_cs),
        "log2 c, highest": max(grid.log2_cs),
        "values of c": len(grid.cs),
    }
    qs = {"q, lowest": min(grid.qs), "q, step": np.diff(sorted(grid.qs)).mean(), "q, highest": max(grid.qs)}
    yield Row("grid", [], cs | qs)
    yield from _on_fewer_rows(results)


def solvers(results: Results) -> Iterator[Row | str]:
    for name in sets(results):
        source, fast = baselines(results, name), over_grid(results, name, FAST.method)
        for method, title in VARIANTS.items():
            grid, reading = over_grid(results, name, method), Reading("", title, main=method == "carried")
            for label, (above, most) in BANDS.items():
                if (band := (grid["q"] > above) & (grid["q"] <= most)).any():
                    cells = {
                        "objective": np.median((grid["objective"] / fast["objective"])[band]),
                        "stops in time (%)": 100 * grid["converged"][band].mean(),
                        "features kept": np.median(grid["kept"][band]),
                        "kept by the fast solver": np.median(fast["kept"][band]),
                    }
                    yield Row(f"{name}, {label}", source, cells, reading)
    yield (
        "Objectives are over the fast solver's, which is the minimum for q ≥ 1. They and the features kept "
        "are medians over the grid and the splits. To stop in time is to meet the paper's rule within its "
        "limit of iterations. For q > 1, only the paper's pruning makes zeros."
    )


def over_grid(results: Results, name: str, method: str) -> dict[str, np.ndarray]:
    """Each column of a solver's grids, by split, c and q, without the further values of q."""
    grids, settings = list(results.where(method=method, set=name).require()), results.settings.grid
    shape, width = (len(grids), len(settings.cs), -1), len(settings.qs)
    return {key: np.reshape([grid[key] for grid in grids], shape)[..., :width] for key in grids[0].rows[0]}


def _selections(results: Results, sparsest: bool) -> Iterator[Row | str]:
    for name in sets(results):
        for way in WAYS_ON_CANCERS:
            picks = way.selections(results, name, sparsest)
            kept = {"kept": draws([pick["kept"] for pick in picks]), "of": picks[0].grid["features"]}
            yield Row(name, picks[0].grid, _pair(picks) | {"error": _error(picks)} | kept, way.reading)
    yield f"{_over_splits(results)} Only points with q ≤ 2 that keep some feature take part."


def _beside_baseline(results: Results, ways: Sequence[Way]) -> Iterator[Row | str]:
    for name in sets(results):
        others = baselines(results, name)
        for way in ways:
            picks = way.picks(results, name)
            more = excess(picks, others)
            errors = {"Lq error": _error(picks), "L2 error": _error(others)}
            interval = {"Lq less L2, 95% interval": f"{more.low:+.1f} to {more.high:+.1f}"}
            yield Row(name, others, _pair(picks) | errors | interval, way.reading)


def _error(models: list[Pick] | list[Record]) -> Value:
    wrong = models[0]["wrong"]
    if len(models) == 1:
        return error_rate(wrong.sum(), len(wrong))
    return draws(percent_wrong(models), "%", trials=len(wrong))


def _pair(picks: list[Pick]) -> dict[str, Value | float | str]:
    c, q = (_lower_median([pick[key] for pick in picks]) for key in ("c", "q"))
    return {"c": f"2^{np.log2(c):.0f}", "q": f"{q:g}"}


def _lower_median(values: list) -> float:
    """A median that is one of the values, and so a point of the grid."""
    return float(np.quantile(values, 0.5, method="lower"))


def _over_splits(results: Results) -> str:
    return f"Over {results.settings.splits} splits, of which c and q are the medians."


def _on_fewer_rows(results: Results) -> Iterator[str]:
    for task in results.settings.cancers + results.settings.others:
        if task.name not in sets(results):
            continue
        sizes = PAPERS_WAY.picks(results, task.name)[0].grid.metrics
        if task.most_rows:
            yield f"{task.name} is thinned to {sizes['train_size']:,} training rows, for both methods."
        if "choosing_rows" in sizes:
            yield (
                f"On {task.name}, the folds that choose (c, q) take a sample of {sizes['choosing_rows']:,} "
                f"rows. Every model is fitted on all {sizes['train_size']:,}. There w is carried from q to "
                "q, and each c starts from the w with which the sample reached it."
            )
