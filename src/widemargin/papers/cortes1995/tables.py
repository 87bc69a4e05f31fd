"""Tables 1 to 3, and the numbers in the paper's text."""

from collections.abc import Iterator

import numpy as np

from widemargin.reporting.results import Results
from widemargin.reporting.tables import Row
from widemargin.reporting.values import error_count, error_rate, magnitude, ratio, support_vectors


def table1(results: Results) -> Iterator[Row]:
    best = min(results, key=lambda fit: (fit["held_out_error_percent"], fit["degree"]))
    label = f"support-vector network, degree {best['degree']}"
    yield Row(label, best, {"raw error": error_rate(best["errors"], best["test_size"])})


def table2(results: Results) -> Iterator[Row]:
    for fit in results:
        cells = {
            "raw error": error_rate(fit["errors"], fit["test_size"]),
            "support vectors": support_vectors(fit["mean_support_vectors"]),
            "feature dimension": magnitude(fit["feature_dimension"]),
            "C": fit["C"],
        }
        yield Row(f"degree {fit['degree']}", fit, cells)


def table3(results: Results) -> Iterator[Row | str]:
    fit = results.one()
    for machine in fit.rows:
        cells = {
            "support patterns": support_vectors(machine["support_vectors"]),
            "training errors": error_count(machine["train_errors"], fit["train_size"]),
            "test errors": error_count(machine["test_errors"], fit["test_size"]),
        }
        yield Row(f"digit {machine['digit']}", fit, cells)
    yield (
        f"Degree {fit['degree']}, C = {fit['C']:g}, {fit['train_size']:,} training images. "
        f"The ten machines together miss {fit['error_percent']:.2f}% of {fit['test_size']:,} test images."
    )


def text(results: Results) -> Iterator[Row | str]:
    if unchecked := [each.row for each in results.printed if each.source.startswith("not checked")]:
        yield f"Not checked against the paper: {', '.join(unchecked)}."
    usps = {fit["degree"]: fit for fit in results.of("usps-*")}
    for degree, column, over_machines in (
        (1, "training errors per machine", np.mean),
        (2, "training errors, all machines", np.sum),
    ):
        if fit := usps.get(degree):
            errors = error_count(over_machines(fit["train_errors"]), fit["train_size"])
            yield Row(f"USPS degree {degree}", fit, {column: errors})
    if fits := list(usps.values()):
        bound = max(100 * fit["mean_support_vectors"] / fit["train_size"] for fit in fits)
        error = error_rate(max(fit["test_errors"].mean() for fit in fits), fits[0]["test_size"])
        cells = {
            "bound (5) per machine, at most": support_vectors(bound),
            "test error per machine, at most": error,
        }
        yield Row("USPS", fits, cells)
    if {3, 7} <= usps.keys():
        support, dimension = (
            usps[7][name] / usps[3][name] for name in ("mean_support_vectors", "feature_dimension")
        )
        cells = {
            "extra support vectors": ratio(100 * (support - 1)),
            "feature dimension ratio": magnitude(dimension),
        }
        yield Row("USPS degree 7 over degree 3", [usps[3], usps[7]], cells)

    for fit in results.of("mnist"):
        trained, tested, missed = fit["train_size"], fit["test_size"], fit["train_errors"].mean()
        yield Row("support-vector network", fit, {"test error": error_rate(fit["errors"], tested)})
        yield Row("NIST digit 1", fit, {"test errors": error_count(fit["test_errors"][1], tested)})
        yield Row("NIST", fit, {"mean training error": error_rate(missed, trained)})
        yield Row("NIST", fit, {"training errors per class": error_count(missed, trained)})
        yield Row("NIST", fit, {"free parameters, more than": fit["feature_dimension"]})

    least = min(fit["mean_support_vectors"] / fit["train_size"] for fit in results)
    yield Row(
        "introduction", results, {"support vectors / training vectors, as low as": support_vectors(least)}
    )
