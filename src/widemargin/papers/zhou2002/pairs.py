"""Each setting's LP beside its QP, and the readings under which they are compared."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from widemargin.papers.zhou2002 import OTHER_POWER, TABLES
from widemargin.reporting.intervals import Interval
from widemargin.reporting.marks import Reading
from widemargin.reporting.records import Record
from widemargin.reporting.results import NotRun, Results

# The readings of the QP's method, by the column that holds its time.
QP_METHODS = {
    "solve": Reading("The QP's method", "interior point", main=True),
    "active_set": Reading("The QP's method", "active set"),
}
TABLE_OF_JOB = {
    "squares": "Table 1",
    "spirals": "Table 2",
    "digits-pyomo": "Table 3",
    "cdma-synchronous": "Table 4",
    "cdma-asynchronous": "Table 5",
}


@dataclass(frozen=True)
class Pair:
    job: str
    lp: Record
    qp: Record

    @property
    def problem(self) -> str:
        """The data and the kind of detector, such as "digits" or "synchronous RBF"."""
        job = "asynchronous" if self.job == OTHER_POWER else self.job.removeprefix("cdma-").split("-")[0]
        return f"{job} {self.lp.method.removesuffix('LP')}".strip()

    def both(self, column: str) -> np.ndarray:
        """The LP's values and the QP's, on the draws where the LP gave a classifier."""
        return np.array([self.lp[column], self.qp[column]])[:, self.lp["zero"] == 0]

    def error_gap(self) -> Interval:
        """The LP's test error less the QP's, in points."""
        lp, qp = self.both("error")
        if len(lp) > 1:
            return Interval.of_mean(lp - qp)
        # For one fit of each, the counts of errors are taken as independent, which is cautious.
        return Interval(lp[0] - qp[0], 2 * np.sqrt(100 * (lp[0] + qp[0]) / self.lp["test_size"]))

    def speed_up(self, qp_time: str = "solve", lp_time: str = "solve") -> float:
        """The QP's time over the LP's, as a median over draws. It is NaN if no draw solved both."""
        ratios = self.qp[qp_time] / self.lp[lp_time]
        return float(np.nanmedian(ratios)) if np.isfinite(ratios).any() else np.nan


def pairs(results: Results) -> list[Pair]:
    """The pairs of every job, except those whose LP was zero on every draw."""
    return [
        Pair(job.job, lp, qp)
        for job in results.jobs
        for lp, qp in zip(job.records[::2], job.records[1::2], strict=True)
        if not lp["zero"].all()
    ]


def error_gaps(results: Results) -> dict[str, Interval]:
    """For each problem, the LP's test error less the QP's, as a mean over its settings."""
    by_problem: dict[str, list[Interval]] = {}
    for pair in pairs(results):
        by_problem.setdefault(pair.problem, []).append(pair.error_gap())
    if not by_problem:
        raise NotRun("every draw gave the zero solution")
    # A problem's settings share their test samples, so averaging them must not narrow the interval.
    return {
        problem: Interval(*np.mean([(gap.mean, gap.reach) for gap in gaps], axis=0))
        for problem, gaps in by_problem.items()
    }


def path_powers(results: Results) -> Iterator[tuple[Reading, Results]]:
    """Each reading of Table 5's path power, with the results that have its channel and not the other's."""
    configured = results.settings.cdma.asynchronous.users.path_power
    others = tuple(job.job for job in results.jobs if job.job != "cdma-asynchronous")
    for power, name in {"whole": "whole power on each path", "shared": "power shared by the paths"}.items():
        reading = Reading("Path power", name, main=power == configured, fitted=power == "whole")
        yield reading, results.of(TABLES if reading.main else others)


def published_pairs(results: Results, quantity: str) -> dict[str, np.ndarray]:
    """For each of the paper's tables, its LP's and its QP's values of `quantity`, as two rows."""
    values = {(each.table, each.row, each.column): float(each.value) for each in results.printed}
    found: dict[str, list[tuple[float, float]]] = {}
    for (table, row, column), value in values.items():
        if column.endswith(quantity) and "LP" in row + column:
            qp = values[table, row.replace("LP", "QP"), column.replace("LP", "QP")]
            found.setdefault(table, []).append((value, qp))
    return {table: np.transpose(each) for table, each in found.items()}


def published_rows(results: Results, table: str) -> list[float]:
    """The number that each row's label starts with, such as -8 in "-8 dB" or 100 in "100+100"."""
    rows = dict.fromkeys(each.row for each in results.printed if each.table == table)
    return [float(row.replace("+", " ").split()[0]) for row in rows]
