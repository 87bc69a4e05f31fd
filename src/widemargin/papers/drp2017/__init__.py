"""Xi et al. 2017: the linear SVM by dual random projection."""

from collections.abc import Iterator

from widemargin.papers import Figure, Job, Paper, Table
from widemargin.papers.drp2017.settings import Drp


def jobs(config: Drp) -> Iterator[Job]:
    for name, data, dimensions, centred, memory_mb in (
        ("gisette", "gisette_scale", config.gisette_dimensions, False, 2000),
        ("gisette-centred", "gisette_scale", config.gisette_dimensions, True, 2000),
        ("rcv1", "rcv1.binary", config.rcv1_dimensions, False, 4000),
    ):
        settings = {
            "protocol": config.protocol,
            "dimensions": dimensions,
            "folds": config.folds,
            "centred": centred,
        }
        yield Job(
            name, "projections.compare", settings, data=data, parallel=True, timed=True, memory_mb=memory_mb
        )
    settings = {"protocol": config.protocol, "smo": config.smo}
    yield Job("smo", "smo.compare", settings, data="gisette_scale", parallel=True, timed=True, memory_mb=2000)
    yield Job("bounds", "bounds.measure", {"bounds": config.bounds, "seed": config.protocol.seed})


PAPER = Paper(
    title="Xi et al. 2017",
    citation="Linear kernel support vector machine based on dual random projection. "
    "Journal of Computer Applications 37(6), 1680-1685. doi:10.11772/j.issn.1001-9081.2017.06.1680",
    settings=Drp,
    jobs=jobs,
    exhibits=[
        Figure("figure2", "Gisette: full, rp and drp against the projected dimension.", "gisette*"),
        Figure("figure3", "RCV1: full, rp and drp against the projected dimension.", "rcv1"),
        Table("table1", "Gisette, at the best projected dimension.", "gisette*"),
        Table("table2", "RCV1, at the best projected dimension.", "rcv1"),
        Figure("figure4", "Gisette: the time, memory and error of the three kinds of SMO.", "smo"),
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
        "The model": "Figures 2 and 3 and the tables use the squared hinge with no intercept, which is "
        "LIBLINEAR's default, solved to a relative gap of 1e-4 on float32 data.",
        "Centred": "Beside Gisette as given, the same experiment with a free intercept. That equals centring "
        "the columns, for it makes every model indifferent to a shift of the data.",
        "The three measures": "All are computed on predicted labels, so the mean squared error is 4 times "
        "the error rate.",
        "The best dimension": "The one with drp's highest cross-validated accuracy under the first repeat's "
        "projection; the smallest, in a tie. A repeat's folds share one projection.",
        "Margin": "2/|w|. For rp it is 2/|z|, in the projected space, which is what (33) bounds.",
        "Times": "They include the projection. rp and drp share it and one optimisation.",
        "SMO": "The hinge with an intercept, at the C, tolerance and dimension of the settings. Equation "
        "(41) is used with its sign corrected, and drp's intercept is fitted again on the original data.",
        "Memory": "The most resident memory that a fit adds to a fresh process which already holds the data.",
    },
)
