"""Liu et al. 2014: the Lq least-squares SVM, by iteratively reweighted conjugate gradients."""

from collections.abc import Iterator
from typing import Any

from widemargin.papers import Figure, Job, Paper, Table
from widemargin.papers.liu2014.settings import Liu


def jobs(config: Liu) -> Iterator[Job]:
    common = {"grid": config.grid, "baseline": config.baseline, "seed": config.seed}
    for group, tasks in (("cancer", config.cancers), ("other", config.others)):
        for task in tasks:
            settings = common | {"task": task, "further_qs": config.further_qs, "compare": group == "cancer"}
            needs: dict[str, Any] = {"parallel": True, "memory_mb": 3000, "minutes": 30} if task.large else {}
            name = f"{group}-{task.name}"
            yield Job(name, "protocol.search", settings, data=task.data, **needs)
    for task in config.cancers:
        settings = common | {"task": task, "nested": config.nested}
        yield Job(f"nested-{task.name}", "nested.evaluation", settings, data=task.data)
    yield Job("growth", "protocol.growth", {"sizes": config.growth_sizes, "seed": config.seed}, timed=True)


CANCERS, OTHERS, NESTED = "cancer-*", "other-*", "nested-*"

PAPER = Paper(
    title="Liu et al. 2014",
    citation="Liu, Li, Liu, Fu and Luo: the q-norm least-squares SVM by iteratively reweighted conjugate "
    "gradients. Control Theory & Applications 31(3), 334-342. doi:10.7641/CTA.2014.30690",
    settings=Liu,
    jobs=jobs,
    values_lost=True,
    exhibits=[
        Table("table1", "Running time of the paper's method, at the (c, q) of least test error.", OTHERS),
        Table("table2", "The least test error over the grid (optimistic).", CANCERS),
        Table("table3a", "Features kept at the least test error.", CANCERS),
        Table("table3b", "Test error where the fewest features are kept.", CANCERS),
        Table("table4a", "The L2 LS-SVM's parameters, chosen by cross-validation.", CANCERS),
        Table("table4b", "Test error beside the L2 LS-SVM: cancers.", CANCERS),
        Table("table5", "Test error beside the L2 LS-SVM: other data.", OTHERS),
        Table("protocol", "Sizes and constants.", (CANCERS, OTHERS), layout="list", covers=("protocol",)),
        Table(
            "nested",
            "Test error when the test rows do and do not choose (c, q).",
            NESTED,
            layout="transposed",
        ),
        Table("solvers", "The paper's method beside the default solver, on the same objective.", CANCERS),
        Figure("error_map", "Test error over the grid.", CANCERS),
        Figure("features_map", "Features with a non-zero weight, over the grid.", CANCERS),
        Figure("top_genes", "How often the most stable genes are selected.", NESTED),
    ],
    choices={
        "The paper's values": "Our copy of the paper has lost every table value, so none can be compared. "
        "The tables follow its layouts, and its claims are judged.",
        "The method": "The surrogate, step length, angle test and reweighting of zeros are corrected; "
        "see docs/papers/liu2014.md. Pruning uses the Euclidean norm.",
        "Rounding": "At most grid points the paper's method stops short of a minimum, at a place that "
        "depends on rounding. Another processor or BLAS can change Tables 1 to 5, and the verdicts drawn "
        "from them. The nested errors use the default solver.",
        "Two classes": "The named pair of people for the faces; else the largest class against the rest.",
        "Splits": "A set's own test part, else one stratified 3:1 split.",
        "Preprocessing": "The logarithm of colon; then means for missing values and standardisation, "
        "from the training rows; then clipping to [-1, 1]. The paper's second transform is lost.",
        "The best (c, q)": "Least test error, as in the paper, which is optimistic. A tie goes to the fewest "
        "features, then to the least q and the largest c.",
        "The baseline": "An LS-SVM with kernel exp(-|u - v|²/sig²) and a free intercept. C and sig have the "
        "least cross-validated error on the training rows (on a sample of them, for the largest sets).",
    },
)
