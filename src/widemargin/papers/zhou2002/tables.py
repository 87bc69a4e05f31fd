"""Tables 1 to 5, and those that go beyond the paper."""

from collections.abc import Iterator

import numpy as np

from widemargin.papers.zhou2002 import CHANNELS
from widemargin.papers.zhou2002.pairs import QP_METHODS, TABLE_OF_JOB, pairs, path_powers, published_pairs
from widemargin.reporting.marks import ONLY_READING, Reading
from widemargin.reporting.records import Record
from widemargin.reporting.results import Results
from widemargin.reporting.tables import Row
from widemargin.reporting.values import Value, draws, error_rate, fitted, ratio, seconds

RADII = {"ball": "the smallest enclosing ball", "origin": "the smallest ball about the origin"}


def table1(results: Results) -> Iterator[Row | str]:
    radius = results.settings.radius.squares
    for fit in results:
        yield Row(fit.method, fit, {"training time": seconds(fit["solve"])} | _over_draws(fit, radius))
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
    printed = {
        (each.row, each.column): float(each.value) for each in results.printed if each.table == "Table 3"
    }
    differences = [
        fit["mean_error"] - printed[cell]
        for fit in results
        if (cell := (fit["images"], f"{fit.method} error")) in printed and not fit.data.stand_in
    ]
    if differences:
        yield (
            f"Taken together, {np.sum(np.less(differences, 0))} of our {len(differences)} errors lie below "
            f"the paper's, and the mean difference is {np.mean(differences):+.2f} points."
        )


def all_digits(results: Results) -> Iterator[Row | str]:
    yield from _digits(results, "seconds")
    yield f"Times are of the whole fit. R is the radius of {RADII[results.settings.radius.digits]}."


def table4(results: Results) -> Iterator[Row | str]:
    yield from _cdma(results, ONLY_READING)
    yield _method(results.settings.radius.cdma)


def table5(results: Results) -> Iterator[Row | str]:
    for reading, own in sorted(path_powers(results), key=lambda each: not each[0].main):
        yield from _cdma(own, reading)
    yield "The paper has one channel, which it does not give. Each of our draws has its own delays."
    yield _method(results.settings.radius.cdma)


def speed_up(results: Results) -> Iterator[Row | str]:
    printed = published_pairs(results, "training time")
    for job, table in TABLE_OF_JOB.items():
        if found := pairs(results.of(job)):
            lp, qp = printed[table]
            cells: dict[str, float | str] = {"settings": len(found), "the paper's": np.median(qp / lp)}
            for column, reading in QP_METHODS.items():
                ratios = [ratio for pair in found if np.isfinite(ratio := pair.speed_up(column))]
                cells[reading.name] = np.median(ratios) if ratios else "not solved"
            solved = sum(np.isfinite(pair.qp["active_set"]).sum() for pair in found)
            tried = sum(np.nansum(pair.qp["active_set_tried"]) for pair in found)
            cells["QPs that the active set solved"] = f"{solved} of {tried:.0f}"
            yield Row(f"{table}, {found[0].problem.split()[0]}", [pair.lp for pair in found], cells)
    yield "Each ratio is a median over the table's settings. Above 1, the LP is the faster."


def zero_solutions(results: Results) -> Iterator[Row | str]:
    for channel in CHANNELS:
        for fit in results.of(f"curves-{channel}"):
            if fit.method.endswith("LP"):
                yield Row(_level(fit), fit, {f"{channel}, {fit.method}": fit["zero_solutions"]})
    yield f"Of {results.settings.draws} draws. With C of 1/2 or more, the LP allows no training error."


def training_time(results: Results) -> Iterator[Row | str]:
    for pair in pairs(results):
        lp, qp = pair.lp, pair.qp
        if lp["solver"] == "auto":
            times = {"LP, fast solver": lp["seconds"], "QP, fast solver": qp["seconds"]}
        else:
            times = {
                "LP, building": lp["build"],
                "QP, building": qp["build"],
                "LP, simplex": lp["solve"],
                **{f"QP, {reading.name}": qp[column] for column, reading in QP_METHODS.items()},
            }
        yield Row(lp["images"], [lp, qp], {name: seconds(each) for name, each in times.items()})
    yield (
        "Pyomo builds the models that HiGHS's three methods solve. The fast solvers are row and column "
        "generation (LP) and SMO (QP), each at its default tolerance."
    )


def _digits(results: Results, time: str) -> Iterator[Row]:
    for fit in results:
        cells = _single(fit, results.settings.radius.digits, time)
        yield Row(fit["images"], fit, {f"{fit.method} {name}": value for name, value in cells.items()})


def _cdma(results: Results, reading: Reading) -> Iterator[Row | str]:
    for fit in results:
        cells = {
            name: fitted(value) for name, value in _over_draws(fit, results.settings.radius.cdma).items()
        }
        if reading.main:  # The other reading is solved by the fast solvers.
            cells["training time"] = seconds(fit["solve"])
        yield Row(_level(fit), fit, {f"{fit.method} {name}": value for name, value in cells.items()}, reading)
    zeros = [
        f"{fit['zero_solutions']} for {fit.method} at {_level(fit)}"
        for fit in results
        if fit["zero_solutions"]
    ]
    if zeros:
        under = f", with the {reading.name}" * bool(reading.name)
        yield f"Zero solutions in {results.settings.draws} draws{under}: {', '.join(zeros)}."


def _over_draws(fit: Record, radius: str) -> dict[str, Value]:
    return {"error": draws(fit["error"], "%", fit["test_size"]), "R²/m²": draws(fit[f"capacity_{radius}"])}


def _single(fit: Record, radius: str, time: str) -> dict[str, Value]:
    return {
        "training time": seconds(fit[time]),
        "error": error_rate(fit["mean_errors"], fit["test_size"]),
        "R²/m²": fitted(ratio(fit[f"mean_capacity_{radius}"])),
    }


def _level(fit: Record) -> str:
    return f"{fit['noise_db']:g} dB"


def _method(radius: str) -> str:
    return f"Times are HiGHS's, without building the model. R is the radius of {RADII[radius]}."
