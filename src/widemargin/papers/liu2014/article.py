"""The report's prose on this paper."""

import numpy as np

from widemargin.papers.liu2014 import CANCERS, SEARCHES
from widemargin.papers.liu2014.comparisons import (
    FAST,
    FROZEN,
    PAPERS_WAY,
    WAYS,
    baselines,
    percent_wrong,
    sets,
)
from widemargin.papers.liu2014.tables import BANDS, VARIANTS, over_grid
from widemargin.reporting.article import Verdicts, paragraph, prose
from widemargin.reporting.claims import FAILS, HOLDS
from widemargin.reporting.layout import number
from widemargin.reporting.results import Results

CLAIMED = prose(
    "claimed",
    """A linear classifier that penalises the q-th power of its weights, with q tuned to the data, is said to
    predict better than the usual least-squares SVM, and also to pick out useful features, such as genes.""",
)


@paragraph("found", SEARCHES, stand_ins=False)
def found_on_accuracy(results: Results, verdicts: Verdicts) -> str:
    than = verdicts.say(
        "beats_l2",
        holds="it errs less than the usual machine",
        fails="it errs more than the usual machine",
        undecided="we cannot confirm that it errs less than the usual machine",
    )
    lq = np.mean([percent_wrong(PAPERS_WAY.picks(results, name)).mean() for name in sets(results)])
    l2 = np.mean([percent_wrong(baselines(results, name)).mean() for name in sets(results)])
    count = len(sets(results))
    return (
        f"With both tuned by cross-validation, {than}: {lq:.1f}% against {l2:.1f}% on average over {count} "
        "of the paper's data sets. Our copy has lost the paper's own numbers."
    )


@paragraph("found", CANCERS, stand_ins=False)
def found_on_selection(results: Results, verdicts: Verdicts) -> str:
    printed = verdicts.say(
        "selects_features",
        holds="As printed, its best model usually drops most genes",
        fails="As printed, its best model usually keeps most genes",
        undecided="As printed, we cannot tell whether its best model usually drops most genes",
    )
    frozen = verdicts.of("selects_features", reading=FROZEN.reading.name).verdict
    if frozen == verdicts.of("selects_features").verdict:
        return f"{printed}, and forbidding dropped genes to come back does not change that."
    then = {HOLDS: "it drops most", FAILS: "it keeps most"}.get(frozen, "that is undecided")
    return f"{printed}. If a dropped gene cannot come back, {then}."


METHOD = prose(
    "method",
    """The machine minimises half the squared error of a linear classifier plus (c/q) Σ|w|^q. At q = 2 that is
    ridge regression, at q = 1 the lasso, and below 1 it is not convex. The paper's solver replaces the
    penalty at each step by a weighted sum of squares, takes one conjugate-gradient step, and sets tiny
    weights to zero. It does so up to 500 times at each pair (c, q) of a grid, and each pair starts from the
    weights of the one before.

    We run that pseudocode as printed, in every fold of a cross-validation within the training rows, and test
    the pair that errs least. The baseline, a least-squares SVM with an RBF kernel, is tuned by the same
    rule. The cancer sets have so few test samples that we repeat all this over several splits.""",
)


@paragraph("results", CANCERS)
def cancer_errors(results: Results, verdicts: Verdicts) -> str:
    sentences = []
    for name in sets(results):
        folds, test, _, fast = (percent_wrong(way.picks(results, name)).mean() for way in (*WAYS, FAST))
        sentences.append(
            f"On {name}, mean test error is {folds:.1f}% for Lq and "
            f"{percent_wrong(baselines(results, name)).mean():.1f}% for L2. Lq's becomes {fast:.1f}% with "
            f"our fast solver, and {test:.1f}% if the test rows choose (c, q)."
        )
    return " ".join(sentences)


@paragraph("results", SEARCHES, stand_ins=False)
def pooled_errors(results: Results, verdicts: Verdicts) -> str:
    optimistic = verdicts.of("beats_l2", reading=WAYS[1].reading.name)
    return (
        f"{verdicts.of('beats_l2').evidence}\n\nIf the test rows choose (c, q), which favours Lq alone, the "
        f"figures are these. {optimistic.evidence}"
    )


@paragraph("results", CANCERS, stand_ins=False)
def selection(results: Results, verdicts: Verdicts) -> str:
    frozen = verdicts.of("selects_features", reading=FROZEN.reading.name)
    return (
        f"Table 3(a)'s model should drop most genes. {verdicts.of('selects_features').evidence} If pruned "
        f"weights cannot come back, the figures are these. {frozen.evidence}"
    )


@paragraph("results", CANCERS)
def convergence(results: Results, verdicts: Verdicts) -> str:
    def pooled(method: str, column: str) -> np.ndarray:
        return np.concatenate([over_grid(results, name, method)[column].ravel() for name in sets(results)])

    q, least = pooled(FAST.method, "q"), pooled(FAST.method, "objective")
    sentences = []
    for label, (above, most) in BANDS.items():
        if (band := (q > above) & (q <= most)).any():
            ratios = (
                f"{number(np.median((pooled(method, 'objective') / least)[band]))} {title}"
                for method, title in VARIANTS.items()
            )
            sentences.append(f"For {label} it is {', '.join(ratios)}.")
    opening = "On the cancers, we take the median of the paper's objective over our fast solver's."
    return " ".join([opening, *sentences])


DEVIATIONS = prose(
    "deviations",
    """Our copy of the paper has lost its Chinese text, most minus signs and every value in its tables. The
    tables here follow its layouts, and the protocol is our reading of what is left. We mend the step length,
    whose printed form does not minimise along the direction, and the angle test, which as printed would
    restart at every step. For q above 2 we halve a step that overshoots. Some of these faults may be damage
    to our copy. On the largest set, Gisette, the default config chooses (c, q) on a sample of the training
    rows. Its models are fitted on all of them, and each c starts from the sample's w, as Table 5 notes.
    The bladder set's 2,215 columns are probably copy-number probes, not genes.""",
)

DISCUSSION = prose(
    "discussion",
    """With 15 to 24 test samples, one error is worth 4 to 7 points, so a single split of a cancer set cannot
    rank two classifiers. An undecided verdict here means that the data are too few, not that the machines
    are equal. The best of hundreds of test errors looks good for any method, which is why the reading that
    lets the test rows choose cannot make a claim hold.

    Where the paper's solver stops short of a minimum, the place depends on rounding, so another processor
    can choose another (c, q). Single cells of the tables then change, which is one reason why a verdict needs
    a whole interval on its side. The paper's closing remarks on future work are illegible in our copy. For
    one's own data, LqSVMCV minimises the same penalty with a faster solver that certifies its answer.""",
)
