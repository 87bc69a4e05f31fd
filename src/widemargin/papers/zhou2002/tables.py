"""Tables 1 to 5, and those that go beyond the paper."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from widemargin.papers.zhou2002 import CHANNELS
from widemargin.reporting.records import Record
from widemargin.reporting.results import Results
from widemargin.reporting.tables import Row
from widemargin.reporting.values import Value, draws, error_rate, fitted, ratio, seconds

RADII = {"ball": "the smallest enclosing ball", "origin": "the smallest ball about the origin"}


def table1(results: Results) -> Iterator[Row | str]:
    radius = results.settings.radius.squares
    for fit in results:
        yield Row(fit.method, fit, _over_draws(fit, radius))
    yield _method(radius)


def table2(results: Results) -> Iterator[Row | str]:
    radius = results.settings.radius.spirals
    for fit in results:
        cells = _single(fit, radius, "solve")
        yield Row(fit.method, fit, cells | {"error": fitted(cells["error"])})
    yield _method(radius)


def table3(results: Results) -> Iterator[Row | str]:
    yield from _digits(results, "solve")
    yield _method(results.settings.radius.digits)


def all_digits(results: Results) -> Iterator[Row | str]:
    yield from _digits(results, "seconds")
    yield f"Times are of the whole fit. R is the radius of {RADII[results.settings.radius.digits]}."


def table4(results: Results) -> Iterator[Row | str]:
    yield from _cdma(results, fitted)


def table5(results: Results) -> Iterator[Row | str]:
    yield from _cdma(results, lambda value: replace(value, kind="plain"))
    yield "The paper does not give its channel, so these numbers are not held against its own."


def zero_solutions(results: Results) -> Iterator[Row | str]:
    for channel in CHANNELS:
        for fit in results.of(f"curves-{channel}"):
            if fit.method.endswith("LP"):
                yield Row(_level(fit), fit, {f"{channel}, {fit.method}": fit["zero_solutions"]})
    yield f"Of {results.settings.draws} draws. With C of 1/2 or more, the LP allows no training error."


def training_time(results: Results) -> Iterator[Row | str]:
    for lp in results.where(method="LP"):
        qp = results.one(method="QP", solver=lp["solver"], images=lp["images"])
        stages = {"build": "Pyomo building", "solve": "HiGHS solving"}
        if lp["solver"] == "auto":
            stages = {"seconds": "fast solver"}
        for stage, name in stages.items():
            cells = {f"{fit.method} {name}": seconds(fit[stage]) for fit in (lp, qp)}
            yield Row(lp["images"], [lp, qp], cells)
        yield Row(lp["images"], [lp, qp], {f"QP / LP, {name}": qp[f"mean_{stage}"] / lp[f"mean_{stage}"]})
    yield "The fast solvers are row and column generation (LP) and SMO (QP), each at its default tolerance."


def _digits(results: Results, time: str) -> Iterator[Row]:
    for fit in results:
        cells = _single(fit, results.settings.radius.digits, time)
        yield Row(fit["images"], fit, {f"{fit.method} {name}": value for name, value in cells.items()})


def _cdma(results: Results, mark: Callable[[Value], Value]) -> Iterator[Row | str]:
    radius = results.settings.radius.cdma
    for fit in results:
        cells = _over_draws(fit, radius)
        cells |= {name: mark(cells[name]) for name in ("error", "R2/m2")}
        yield Row(_level(fit), fit, {f"{fit.method} {name}": value for name, value in cells.items()})
    zeros = [
        f"{fit['zero_solutions']} for {fit.method} at {_level(fit)}"
        for fit in results
        if fit["zero_solutions"]
    ]
    yield f"Zero solutions in {results.settings.draws} draws: {', '.join(zeros) or 'none'}."
    yield _method(radius)


def _over_draws(fit: Record, radius: str) -> dict[str, Value]:
    return {
        "training time": seconds(fit["solve"]),
        "error": draws(fit["error"], "%"),
        "R2/m2": draws(fit[f"capacity_{radius}"]),
    }


def _single(fit: Record, radius: str, time: str) -> dict[str, Value]:
    return {
        "training time": seconds(fit[time]),
        "error": error_rate(fit["mean_errors"], fit["test_size"]),
        "R2/m2": fitted(ratio(fit[f"mean_capacity_{radius}"])),
    }


def _level(fit: Record) -> str:
    return f"{fit['noise_db']:g} dB"


def _method(radius: str) -> str:
    return f"Times are HiGHS's, without building the model. R is the radius of {RADII[radius]}."
