"""Liu et al. 2014: the Lq least-squares SVM, by iteratively reweighted conjugate gradients."""

from collections.abc import Iterator

from widemargin.papers import Figure, Job, Paper, Table
from widemargin.papers.liu2014.settings import Liu


def jobs(config: Liu) -> Iterator[Job]:
    common = {"grid": config.grid, "folds": config.folds, "baseline": config.baseline}
    for task in config.cancers:
        for split in range(config.splits):
            own = {"task": task, "seed": config.seed * config.splits + split, "further_qs": config.further_qs}
            yield Job(f"cancer-{task.name}-{split + 1}", "protocol.search", common | own, data=task.data)
    for task in config.others:
        own = {"task": task, "seed": config.seed, "further_qs": None}
        yield Job(f"other-{task.name}", "protocol.search", common | own, data=task.data, minutes=30)
    for task in config.cancers:
        own = {"task": task, "stability": config.stability, "seed": config.seed}
        yield Job(f"stability-{task.name}", "stability.measure", own, data=task.data)
    yield Job("growth", "protocol.growth", {"sizes": config.growth_sizes, "seed": config.seed}, timed=True)


CANCERS, OTHERS = "cancer-*", "other-*"
SEARCHES = CANCERS, OTHERS

PAPER = Paper(
    title="Liu et al. 2014",
    citation="Liu, Li, Liu, Fu and Luo: the q-norm least-squares SVM by iteratively reweighted conjugate "
    "gradients. Control Theory & Applications 31(3), 334-342. doi:10.7641/CTA.2014.30690",
    settings=Liu,
    jobs=jobs,
    values_lost=True,
    exhibits=[
        Table("table1", "Running time of the paper's method, at the chosen (c, q).", OTHERS),
        Table("table2", "Test error on the cancers, at the chosen (c, q).", CANCERS),
        Table("table3a", "Features kept where the error is least.", CANCERS),
        Table("table3b", "Test error where the fewest features are kept.", CANCERS),
        Table("table4a", "The L2 LS-SVM's parameters, chosen by cross-validation.", CANCERS),
        Table("table4b", "Test error beside the L2 LS-SVM: cancers.", CANCERS),
        Table("table5", "Test error beside the L2 LS-SVM: other data.", OTHERS),
        Table("protocol", "Sizes and constants.", SEARCHES, layout="list", covers=("protocol",)),
        Figure("lead", "Lq's test error less the L2 LS-SVM's, under each reading.", SEARCHES),
        Table("solvers", "How near the paper's method comes to the fast solver's objective.", CANCERS),
        Figure("error_map", "Test error over the grid, as a mean over the splits.", CANCERS),
        Figure("features_map", "Features with a non-zero weight, as a median over the splits.", CANCERS),
        Figure("top_genes", "How often the most stable genes are selected.", "stability-*"),
    ],
    choices={
        "Choosing (c, q)": 'Our copy keeps only a "10" beside the choice of c and q, which we read as '
        "ten-fold cross-validation within the training rows. Choosing on the test rows, which is optimistic, "
        "is shown beside it. Nothing in our copy says that the authors did so.",
        "The start": "The pseudocode sets w = 1 once, so each grid point starts where the last one ended. "
        "Starting each from w = 1 is shown beside it. That costs far more steps, so it is run without folds "
        "and chooses on the test rows: compare it with the other reading that does so.",
        "Large sets": "Where the config says so, as it does for Gisette, the folds take a sample of the "
        "training rows. Every reported model is still fitted on all of them. There w is carried from q to q, "
        "and each c starts from the w with which the sample reached it.",
        "Ties": "Among equal cross-validated errors, the least squared residual wins, for the baseline too. "
        "Table 3 is about selection, so there the fewest features win, and q is at most 2 as in the paper.",
        "Pruned weights": "As printed, a pruned weight has no penalty in the next step, and may come back. "
        "For q below 2 the limit of that penalty is infinite, so on the cancers we also keep it at zero.",
        "The pruning norm": "The paper does not name it, and we use the Euclidean one. The 1-norm would "
        "prune more.",
        "Two classes": "The named pair of people for the faces; else the largest class against the rest.",
        "Splits": "The cancers are split 3:1 at random, several times. The other sets keep their own test "
        "part, or are split once.",
        "Preprocessing": "The logarithm of colon; then means for missing values and standardisation, "
        "from the training rows; then clipping to [-1, 1]. The paper's second transform is lost.",
        "The baseline": "An LS-SVM with kernel exp(-|u - v|²/sig²) and a free intercept. C and sig have the "
        "least cross-validated error on the training rows (on a sample of them, for the largest sets).",
    },
)
