"""Xi et al. 2017: the linear SVM by dual random projection."""

from collections.abc import Iterator

from widemargin.papers import Figure, Job, Paper, Table
from widemargin.papers.drp2017.settings import Drp

SETS = "gisette", "rcv1"


def jobs(config: Drp) -> Iterator[Job]:
    """Each job has one thread, as LIBLINEAR has, and takes processor times, so it need not run alone."""
    for name, data, dimensions, memory_mb in (
        ("gisette", "gisette_scale", config.gisette_dimensions, 2000),
        ("rcv1", "rcv1.binary", config.rcv1_dimensions, 5500),
    ):
        settings = {"protocol": config.protocol, "dimensions": dimensions, "folds": config.folds}
        yield Job(name, "projections.compare", settings, data=data, memory_mb=memory_mb, minutes=20)
    settings = {"protocol": config.protocol, "settings": config.smo}
    yield Job("smo", "smo_variants.compare", settings, data="gisette_scale", memory_mb=1500)
    yield Job("bounds", "bounds.measure", {"bounds": config.bounds, "seed": config.protocol.seed})


PAPER = Paper(
    title="Xi et al. 2017",
    citation="Linear kernel support vector machine based on dual random projection. "
    "Journal of Computer Applications 37(6), 1680-1685. doi:10.11772/j.issn.1001-9081.2017.06.1680",
    settings=Drp,
    jobs=jobs,
    exhibits=[
        Figure("figure2", "Gisette: full, rp and drp against the projected dimension.", "gisette"),
        Figure("figure3", "RCV1: full, rp and drp against the projected dimension.", "rcv1"),
        Table("table1", "Gisette, at the best projected dimension.", "gisette"),
        Table("table2", "RCV1, at the best projected dimension.", "rcv1"),
        Figure("figure4", "Gisette: the time, memory and error of the three kinds of SMO.", "smo"),
        Figure(
            "distance", "The distance from the full SVM's weights, and the area under the ROC curve.", SETS
        ),
        Table(
            "training_time",
            "Where the time goes at the best dimension, by LIBLINEAR and by our solver.",
            SETS,
        ),
        Table("smo", "The numbers behind Figure 4.", "smo", layout="transposed"),
        Figure(
            "bounds",
            "The paper's bounds on generated data of low rank and of full rank. "
            "Each draw has its own bounds, of which the dashes are the mean. "
            "For rp's error they are only an order of size, sqrt(D/k).",
            "bounds",
        ),
    ],
    diagrams=["Figure 1"],
    values_lost=True,
    choices={
        "The intercept": "Experiment 1 uses LIBLINEAR's defaults: the squared hinge, C = 1 and no intercept. "
        "But the paper's dual has the constraint (4), which only an intercept produces. That model is shown "
        "beside it, with drp's intercept fitted again on the original data.",
        "What a time counts": "The paper does not say whether its times include the projection. Ours do, and "
        "the time without it is shown beside them. All are processor times on one thread.",
        "What memory counts": "The data that the algorithm reads, and all that it allocates. drp-SMO reads "
        "the original data at every step, in (45). Counting the projected problem alone is shown beside it.",
        "drp-SMO's intercept": "The paper gives none. We fit it on the original data, and show the projected "
        "problem's own beside it.",
        "The multipliers": "LIBLINEAR does not return them. It is timed, and the classifiers come from our "
        "solver of the same problem, at a relative gap of 1e-4 on float32 data.",
        "The three measures": "All are computed on predicted labels, so the mean squared error is 4 times "
        "the error rate.",
        "The best dimension": "The one with drp's highest cross-validated accuracy, with or without an "
        "intercept, under the first repeat's projection; the smallest, in a tie. A repeat's folds share one "
        "projection.",
        "Margin": "2/|w|. For rp it is 2/|z|, in the projected space, which is what (33) bounds.",
        "SMO's settings": "The paper gives no C, tolerance, dimension or rule for picking pairs. The first "
        "three are in the config, and each round pairs the worst violators of the KKT conditions.",
    },
)
