"""Tables 1 and 2."""

from collections.abc import Iterator

from widemargin.reporting.results import Results
from widemargin.reporting.tables import Row
from widemargin.reporting.values import draws, seconds


def table1(results: Results) -> Iterator[Row | str]:
    for fit in results.where(tabled=True):
        cells = {
            "dimension": fit["k"],
            "training time": seconds(fit["seconds"]),
            "of which projection": seconds(fit["projection_seconds"]),
            "margin": draws(fit["margin"]),
            f"{fit['folds']}-fold accuracy": draws(fit["cv_accuracy"], "%"),
            "error rate": draws(fit["error"], "%"),
        }
        yield Row(fit.method + ", centred" * fit["centred"], fit, cells)


table2 = table1
