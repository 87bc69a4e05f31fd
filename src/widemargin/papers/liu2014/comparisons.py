"""Each split's chosen model under each reading of the paper, and its lead over another model."""

from dataclasses import dataclass

import numpy as np

from widemargin.papers.liu2014.choosing import BY_FOLDS, BY_TEST_ROWS, Rule, chosen
from widemargin.reporting.intervals import Interval
from widemargin.reporting.marks import Reading
from widemargin.reporting.records import Record
from widemargin.reporting.results import Results

BASELINE = "L2 LS-SVM"
LARGEST_SELECTING_Q = 2  # The paper's Table 3 takes q from (0, 2].


@dataclass(frozen=True)
class Way:
    """A solver's grid, and how a point is chosen on it."""

    reading: Reading
    method: str
    rule: Rule

    def picks(self, results: Results, name: str, qs: list[float] | None = None) -> list["Pick"]:
        """The winner on each split of a data set, among the grid's values of q or those given."""
        return self._picks(results, name, self.rule, qs or results.settings.grid.qs)

    def selections(self, results: Results, name: str, sparsest: bool = False) -> list["Pick"]:
        """Table 3's winners: the least error and then the fewest features, or those in the other order."""
        error, *ties = self.rule
        rule = ("kept", error, *ties) if sparsest else (error, "kept", *ties)
        qs = results.settings.grid.qs
        return self._picks(results, name, rule, [q for q in qs if q <= max(LARGEST_SELECTING_Q, min(qs))])

    def _picks(self, results: Results, name: str, rule: Rule, qs: list[float]) -> list["Pick"]:
        picks = []
        for grid in results.where(method=self.method, set=name).require():
            among = np.isin(grid["q"], qs)
            has_features = among & (grid["kept"] > 0)
            picks.append(Pick(grid, chosen(grid, rule, has_features if has_features.any() else among)))
        return picks


PAPERS_WAY = Way(Reading("Choosing (c, q)", "by cross-validation", main=True), "carried", BY_FOLDS)
WAYS = (
    PAPERS_WAY,
    Way(Reading("Choosing (c, q)", "on the test rows"), "carried", BY_TEST_ROWS),
    Way(Reading("The start", "restarted, on the test rows"), "restarted", BY_TEST_ROWS),
)
FROZEN = Way(Reading("Pruned weights", "pruned for good, by cross-validation"), "frozen", BY_FOLDS)
WAYS_ON_CANCERS = (*WAYS, FROZEN)
FAST = Way(Reading("", "fast solver, by cross-validation"), "fast", BY_FOLDS)


@dataclass(frozen=True)
class Pick:
    """One point of one split's grid. It is indexed like a record."""

    grid: Record
    point: int

    def __getitem__(self, name: str) -> np.ndarray:
        return self.grid[name][self.point]


def sets(results: Results) -> list[str]:
    return list(dict.fromkeys(record["set"] for record in results))


def baselines(results: Results, name: str) -> list[Record]:
    return list(results.where(method=BASELINE, set=name).require())


def percent_wrong(models: list[Pick] | list[Record]) -> np.ndarray:
    """The test error on each split."""
    return np.array([100 * model["wrong"].mean() for model in models])


def excess(models: list[Pick], others: list[Pick] | list[Record]) -> Interval:
    """The first models' test error less the others', in points, with pairs on the same test samples."""
    grid = models[0].grid
    if len(models) > 1:
        found = Interval.of_mean(
            percent_wrong(models) - percent_wrong(others), overlap=grid["test_size"] / grid["train_size"]
        )
        # Splits that all give one difference do not make it certain: one test sample could still turn.
        return Interval(found.mean, max(found.reach, 100 / grid["test_size"]))
    differences = 100 * (models[0]["wrong"].astype(float) - others[0]["wrong"])
    # One made-up disagreement each way keeps the interval honest where there are few (Bonett and Price).
    return Interval(differences.mean(), Interval.of_mean([*differences, -100, 100]).reach)


def excess_over_baseline(results: Results, way: Way) -> dict[str, Interval]:
    return {name: excess(way.picks(results, name), baselines(results, name)) for name in sets(results)}
