"""The readings of the choices that the paper leaves open, and the quantities that depend on them."""

from collections.abc import Iterator

from widemargin.arrays import Floats
from widemargin.reporting.marks import Reading
from widemargin.reporting.records import Record
from widemargin.reporting.results import Results

METHODS = "full", "rp", "drp"

INTERCEPTS = {
    False: Reading("The intercept", "no intercept", main=True),
    True: Reading("The intercept", "with the intercept of (4)"),
}
WITH_PROJECTION = {
    True: Reading("What a time counts", "with the projection", main=True),
    False: Reading("What a time counts", "without the projection"),
}
# The last two are keyed by the column that holds the measure.
MEMORIES = {
    "megabytes": Reading("What memory counts", "all the data that it reads", main=True),
    "optimisation_megabytes": Reading("What memory counts", "the optimisation's data alone"),
}
SMO_INTERCEPTS = {
    "error": Reading("drp-SMO's intercept", "fitted on the original data", main=True),
    "error_projected_intercept": Reading("drp-SMO's intercept", "the projected problem's"),
}


def by_intercept(results: Results) -> Iterator[tuple[Reading, Results]]:
    for intercept, reading in INTERCEPTS.items():
        yield reading, results.where(intercept=intercept)


def tabled(results: Results) -> list[Record]:
    """full, rp and drp at the best dimension, from the results of one reading."""
    return [results.one(method=method, tabled=True) for method in METHODS]


def smo_fits(results: Results) -> list[Record]:
    return [results.one(method=f"{method}-SMO") for method in METHODS]


def training_seconds(fit: Record, solver: str, with_projection: bool = True) -> Floats:
    """Each repeat's time, with `solver` as "liblinear" or as "solver" for the project's own code."""
    recovering = fit["recovery_seconds"] if "mean_recovery_seconds" in fit.metrics else 0
    return fit[f"{solver}_seconds"] + recovering + with_projection * fit["projection_seconds"]
