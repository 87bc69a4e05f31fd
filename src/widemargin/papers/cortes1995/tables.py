"""Tables 1 to 3, the numbers in the paper's text, and the two preparations of NIST."""

from collections.abc import Iterator

from widemargin.papers.cortes1995.readings import nist, tuned_usps, usps
from widemargin.reporting.marks import Reading
from widemargin.reporting.records import Record
from widemargin.reporting.results import Results
from widemargin.reporting.tables import Row
from widemargin.reporting.values import (
    Value,
    arithmetic,
    at_most,
    error_count,
    error_rate,
    magnitude,
    printed_twice,
    ratio,
    support_vectors,
)

BOUND, ERROR = "bound (5) per machine, at most", "test error per machine, at most"
GROWTH = "USPS degree 7 over degree 3"


def network_error(fit: Record) -> Value:
    """The test error of the ten machines together."""
    return error_rate(fit["errors"], fit["test_size"])


def table1(results: Results) -> Iterator[Row]:
    best = min(tuned_usps(results), key=lambda fit: (fit["held_out_error_percent"], fit["degree"]))
    yield Row(f"support-vector network, degree {best['degree']}", best, {"raw error": network_error(best)})


def table2(results: Results) -> Iterator[Row]:
    for reading, fits in usps(results).items():
        for fit in fits:
            cells = {
                "raw error": network_error(fit),
                "support vectors": support_vectors(fit["mean_support_vectors"]),
                "C": fit["C"],
            }
            yield Row(f"degree {fit['degree']}", fit, cells, reading)
    for fit in tuned_usps(results):
        dimension = arithmetic(magnitude(fit["feature_dimension"]))
        yield Row(f"degree {fit['degree']}", fit, {"feature dimension": dimension})


def table3(results: Results) -> Iterator[Row | str]:
    for reading, fit in nist(results).items():
        for machine in fit.rows:
            cells = {
                "support patterns": support_vectors(machine["support_vectors"]),
                "training errors": error_count(machine["train_errors"], fit["train_size"]),
                "test errors": error_count(machine["test_errors"], fit["test_size"]),
            }
            yield Row(f"digit {machine['digit']}", fit, cells, reading)
        yield (
            f"On {reading.name} images: degree {fit['degree']}, C = {fit['C']:g}, "
            f"{fit['train_size']:,} for training and {fit['test_size']:,} for testing."
        )


def text(results: Results) -> Iterator[Row | str]:
    if unchecked := [each.row for each in results.printed if each.source.startswith("not checked")]:
        yield f"Not checked against the paper: {', '.join(unchecked)}."
    counted: list[Record] = []
    for reading, fits in usps(results).items():
        yield from _usps_text({fit["degree"]: fit for fit in fits}, reading)
        counted += fits if reading.main else []
    for reading, fit in nist(results).items():
        yield from _nist_text(fit, reading)
        counted += [fit] if reading.main else []
    if own := [fit for fit in counted if not fit.data.stand_in] or counted:
        least = at_most(support_vectors(min(map(_support_share, own))))
        yield Row("introduction", own, {"support vectors / training vectors, as low as": least})


def preparation(results: Results) -> Iterator[Row | str]:
    for reading, fit in nist(results).items():
        cells = {
            "held-out error": Value(fit["held_out_error_percent"], unit="%"),
            "test error": network_error(fit),
            "the machines' test errors, summed": fit["test_errors"].sum(),
            "mean support vectors": fit["mean_support_vectors"],
        }
        yield Row(reading.name + ", chosen" * reading.main, fit, cells)
    errors, support = (published_by_digit(results, name) for name in ("test errors", "support patterns"))
    yield (
        f"The paper has {results.published('Figure 9', 'support-vector network', 'test error')}% test error. "
        f"Its Table 3 sums to {sum(errors):.0f} test errors, and has a mean of {sum(support) / 10:.0f} "
        "support vectors."
    )


def published_by_digit(results: Results, column: str) -> list[float]:
    return [results.published("Table 3", f"digit {digit}", column) for digit in range(10)]


def _support_share(fit: Record) -> float:
    """The bound (5) of the mean machine."""
    return fit["mean_support_vectors"] / fit["train_size"]


def _usps_text(by_degree: dict[int, Record], reading: Reading) -> Iterator[Row]:
    if fit := by_degree.get(1):
        errors = error_count(fit["train_errors"].mean(), fit["train_size"], machines=len(fit.rows))
        yield Row("USPS degree 1", fit, {"training errors per machine": errors}, reading)
    if fit := by_degree.get(2):
        errors = error_count(fit["train_errors"].sum(), len(fit.rows) * fit["train_size"])
        yield Row("USPS degree 2", fit, {"training errors, all machines": errors}, reading)

    # The paper's 3% and 30% are worked out from the support vectors of its Table 2.
    fits = list(by_degree.values())
    worst = max(fits, key=lambda fit: fit["test_errors"].sum())
    bounds = {
        BOUND: printed_twice(at_most(support_vectors(100 * max(map(_support_share, fits))))),
        ERROR: at_most(error_rate(worst["test_errors"].sum(), len(worst.rows) * worst["test_size"])),
    }
    yield Row("USPS", fits, bounds, reading)
    if {3, 7} <= by_degree.keys():
        three, seven = pair = by_degree[3], by_degree[7]
        extra = 100 * (seven["mean_support_vectors"] / three["mean_support_vectors"] - 1)
        yield Row(GROWTH, pair, {"extra support vectors": printed_twice(at_most(ratio(extra)))}, reading)
        if reading.main:
            dimensions = arithmetic(magnitude(seven["feature_dimension"] / three["feature_dimension"]))
            yield Row(GROWTH, pair, {"feature dimension ratio": dimensions})


def _nist_text(fit: Record, reading: Reading) -> Iterator[Row]:
    trained, missed, machines = fit["train_size"], fit["train_errors"], len(fit.rows)
    yield Row("support-vector network", fit, {"test error": network_error(fit)}, reading)
    digit1 = printed_twice(error_count(fit["test_errors"][1], fit["test_size"]))
    yield Row("NIST digit 1", fit, {"test errors": digit1}, reading)
    training = {
        "mean training error": error_rate(missed.sum(), machines * trained),
        "training errors per class": printed_twice(error_count(missed.mean(), trained, machines)),
    }
    yield Row("NIST", fit, training, reading)
    if reading.main:
        yield Row("NIST", fit, {"free parameters, more than": fit["feature_dimension"]})
