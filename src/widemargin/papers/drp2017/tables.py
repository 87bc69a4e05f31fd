"""Tables 1 and 2, and the numbers behind the times and behind Figure 4."""

from collections.abc import Iterator

from widemargin.papers.drp2017.readings import by_intercept, smo_fits, tabled, training_seconds
from widemargin.reporting.results import Results
from widemargin.reporting.tables import Row
from widemargin.reporting.values import Value, draws, seconds


def table1(results: Results) -> Iterator[Row | str]:
    for reading, own in by_intercept(results):
        for fit in tabled(own):
            time = {"training time": seconds(training_seconds(fit, "liblinear"))} if reading.main else {}
            cells: dict[str, Value | float] = {
                "dimension": fit["k"],
                **time,
                "margin": draws(fit["margin"]),
                f"{results.settings.folds}-fold accuracy": draws(fit["cv_accuracy"], "%"),
                "error rate": draws(fit["error"], "%"),
                "AUC": fit["mean_auc"],
                "distance from w*": fit["mean_distance"],
            }
            yield Row(fit.method, fit, cells, reading)
    yield (
        "Times are LIBLINEAR's, with the projection and the recovery. The last two columns are not in the "
        "paper: the area under the ROC curve, and |w - w*| / |w*| for the full SVM's weights w*."
    )


table2 = table1


def training_time(results: Results) -> Iterator[Row | str]:
    for job in results.jobs:
        if job.records:
            full, _, drp = tabled(results.of(job.job).where(intercept=False))
            for fit in (full, drp):
                stages = {
                    "projecting": "projection",
                    "solving by LIBLINEAR": "liblinear",
                    "solving by LinearSVM": "solver",
                    "recovering": "recovery",
                }
                cells = {name: seconds(fit[f"mean_{stage}_seconds"]) for name, stage in stages.items()}
                label = f"{job.data.stand_in or job.data.name}, {fit.method}"
                yield Row(label, fit, {"dimension": fit["k"], **cells})
    yield (
        "Mean processor times on one thread. LIBLINEAR is scikit-learn's LinearSVC at LIBLINEAR's own "
        "defaults, which stop at a tolerance of 0.1. LinearSVM's solver stops at a relative duality gap of "
        "1e-4."
    )


def smo(results: Results) -> Iterator[Row | str]:
    for fit in smo_fits(results):
        cells: dict[str, Value | float] = {
            "dimension": fit["k"],
            "steps": round(fit["mean_steps"]),
            "projecting": seconds(fit["projection_seconds"]),
            "solving": seconds(fit["solver_seconds"]),
            "memory (MB)": fit["mean_megabytes"],
            "memory, the optimisation's data alone (MB)": fit["mean_optimisation_megabytes"],
            "error rate": draws(fit["error"], "%"),
            "AUC": fit["mean_auc"],
            "distance from w*": fit["mean_distance"],
        }
        if fit.method == "drp-SMO":
            cells["error rate, projected intercept"] = draws(fit["error_projected_intercept"], "%")
        yield Row(fit.method, fit, cells)
    yield "Times are processor seconds on one thread."
