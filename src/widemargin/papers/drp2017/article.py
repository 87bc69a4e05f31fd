"""The report's prose on this paper."""

from widemargin.papers.drp2017.claims import is_nearer_by_dimension
from widemargin.papers.drp2017.readings import smo_fits, tabled, training_seconds
from widemargin.reporting.article import Verdicts, paragraph, prose
from widemargin.reporting.results import Results

CLAIMED = prose(
    "claimed",
    """A linear SVM trains faster on a random projection of its data, but loses accuracy. A recovery step,
    which applies the projected solution's sample weights to the original data, is said to win that accuracy
    back and to keep the saving in time.""",
)


def _name(results: Results) -> str:
    (data,) = results.data
    return f"{data.stand_in}, a stand-in for {data.name}," if data.stand_in else data.name


def _found(results: Results, verdicts: Verdicts) -> str:
    data = results.data[0].name
    helps = is_nearer_by_dimension(results.where(intercept=False))
    time = verdicts.say(
        "saves_time", data=data, holds="faster", fails="slower", undecided="not clearly faster"
    )
    (_, rp, drp), (*_, with_intercept) = (tabled(results.where(intercept=each)) for each in (False, True))
    return (
        f"On {_name(results)} recovery clearly helps at {helps.count(True)} of {len(helps)} projection sizes "
        f"and harms at {helps.count(False)}. At the best size it takes the error from "
        f"{rp['mean_error']:.1f}% to {drp['mean_error']:.1f}% ({with_intercept['mean_error']:.1f}% with an "
        f"intercept), and training is {time} than with no projection."
    )


FOUND_ON_GISETTE = paragraph("found", "gisette")(_found)
FOUND_ON_RCV1 = paragraph("found", "rcv1")(_found)


@paragraph("found", "bounds")
def found_on_theory(results: Results, verdicts: Verdicts) -> str:
    kept = verdicts.say("recovers", holds="is kept", fails="is broken", undecided="is not always kept")
    return f"On generated data of low rank, the paper's bound on the recovered weights {kept}."


METHOD = prose(
    "method",
    """The data X is multiplied by a random Gaussian matrix A with k columns, and a linear SVM is trained on
    the product. Random projection (rp) keeps that classifier. Dual random projection (drp) keeps only its
    multipliers a, and recovers weights on the original features as w = X'(a y). Both are held against the
    SVM of X itself (full), whose weights are w*.

    The first experiment trains with LIBLINEAR's defaults on Gisette's dense image features and RCV1's sparse
    news texts. The second uses the paper's own SMO algorithm on Gisette, which we write out plainly from its
    equations (39) to (45). Each is repeated with several projections. We add what the paper's theory is about
    but its experiments do not measure, the distance from w*, and we try its theorems on generated data.""",
)


def _at_best_dimension(results: Results, verdicts: Verdicts) -> str:
    (full, rp, drp), (*_, with_intercept) = (tabled(results.where(intercept=each)) for each in (False, True))
    ours, theirs = (training_seconds(fit, "liblinear").mean() for fit in (drp, full))
    return (
        f"On {_name(results)} at the best dimension, k = {drp['k']:,}, test error is "
        f"{full['mean_error']:.1f}% for full, {rp['mean_error']:.1f}% for rp and {drp['mean_error']:.1f}% "
        f"for drp, or {with_intercept['mean_error']:.1f}% for drp with an intercept. The area under the ROC "
        f"curve, which no threshold affects, is {rp['mean_auc']:.3f} for rp and {drp['mean_auc']:.3f} for "
        f"drp. Their distances from w* are {rp['mean_distance']:.2f} and {drp['mean_distance']:.2f} times "
        f"its length. By LIBLINEAR, drp takes {ours:.2g} s, of which {drp['mean_projection_seconds']:.2g} s "
        f"project, and full takes {theirs:.2g} s. Our own solver takes {full['mean_solver_seconds']:.2g} s "
        "for full."
    )


GISETTE = paragraph("results", "gisette")(_at_best_dimension)
RCV1 = paragraph("results", "rcv1")(_at_best_dimension)


@paragraph("results", "smo")
def smo(results: Results, verdicts: Verdicts) -> str:
    full, rp, drp = smo_fits(results)
    return (
        f"On {_name(results)} drp-SMO solves in {drp['mean_solver_seconds']:.2g} s after projecting for "
        f"{drp['mean_projection_seconds']:.2g} s, and full-SMO in {full['mean_solver_seconds']:.2g} s. With "
        f"the data that they read, they take {drp['mean_megabytes']:.0f} MB and {full['mean_megabytes']:.0f} "
        f"MB. Their test errors are {drp['mean_error']:.1f}% and {full['mean_error']:.1f}%, and rp-SMO's is "
        f"{rp['mean_error']:.1f}%."
    )


@paragraph("results", "bounds")
def theorems(results: Results, verdicts: Verdicts) -> str:
    return f"We try the bound on drp's distance from w* on generated data. {verdicts.of('recovers').evidence}"


DEVIATIONS = prose(
    "deviations",
    """Our copy of the paper lacks its tables and figures, and its prose gives no result, so no number can be
    compared. The step (41) has the wrong sign: as printed it goes downhill, and from a = 0 nothing is learnt.
    We mend that, take the undefined g of (42) as the projected classifier, and move a misplaced bracket in
    the bound (6). RCV1's training set has 20,242 rows, where the paper prints 202,421.""",
)

DISCUSSION = prose(
    "discussion",
    """The theorems need a projection that keeps every direction in which the data varies, so k must be well
    above the data's rank. Every k in the paper is smaller than both sides of its data matrices, so unless
    those have low rank the theorems do not cover its experiments. Without an intercept, an error in drp's
    weights along the data's mean shifts every output alike. Accuracy can then fall while the ranking of the
    samples stays good, which is why we also show the area under the ROC curve and the model with an
    intercept. Where k is so small that the projected classes overlap, the multipliers grow, and drp's weights
    can be far longer than w* even if they point much the same way.

    A Gaussian projection makes sparse data dense, so on text the projected problem can be the larger one.
    The paper leaves other projections and nonlinear kernels as future work. ProjectedSVM offers a sparse
    projection, and by default finishes on the original data, so that it returns the full SVM itself.""",
)
