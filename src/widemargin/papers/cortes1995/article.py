"""The report's prose on this paper."""

from collections import Counter

from widemargin.papers.cortes1995 import NIST, USPS, tables
from widemargin.papers.cortes1995.readings import nist, tuned_usps, usps
from widemargin.reporting.article import Verdicts, paragraph, prose
from widemargin.reporting.results import NotRun, Results
from widemargin.reporting.tabled import judged_cells
from widemargin.reporting.verdicts import AGREES

CLAIMED = prose(
    "claimed",
    """The paper that introduced the soft-margin SVM. With a polynomial kernel, that is said to read
    handwritten digits as well as the neural networks of its day, and not to overfit as the degree grows.""",
)


@paragraph("found", USPS)
def found_on_usps(results: Results, verdicts: Verdicts) -> str:
    trend = verdicts.say(
        "flat",
        holds="it does not rise with the degree",
        fails="it does rise with the degree",
        undecided="we cannot tell whether it rises with the degree",
    )
    errors = [fit["error_percent"] for fit in tuned_usps(results) if fit["degree"] >= 3]
    return (
        f"On postal digits (USPS), test error from degree 3 up is {min(errors):.1f} to {max(errors):.1f}%, "
        f"and {trend}."
    )


@paragraph("found", USPS, stand_ins=False)
def found_against_lenet(results: Results, verdicts: Verdicts) -> str:
    return verdicts.say(
        "beats_lenet",
        holds="From degree 2 up it beats the neural network LeNet1.",
        fails="It does not beat the neural network LeNet1 at every degree from 2 up.",
        undecided="Whether every degree from 2 up beats the neural network LeNet1 is undecided.",
    )


@paragraph("found", NIST, stand_ins=False)
def found_on_nist(results: Results, verdicts: Verdicts) -> str:
    reached = verdicts.say(
        "nist_error", holds="is reproduced", fails="is not reproduced", undecided="is left undecided"
    )
    ours = " and ".join(
        f"{fit['error_percent']:.2f}% on {way.name} images" for way, fit in nist(results).items()
    )
    printed = results.published("Figure 9", "support-vector network", "test error")
    return (
        f"On MNIST the paper's {printed}% {reached}: we get {ours}. The paper says that its images were raw."
    )


METHOD = prose(
    "method",
    """A support-vector network finds the hyperplane of widest margin in the feature space of a kernel.
    Where the classes overlap, a point may fall short of the margin by a slack ξ. The experiments minimise
    w.w/2 + C (Σξ)², the square of the sum of the slacks, where today's SVMs take the plain sum.

    Ten machines with a polynomial kernel each tell one digit from the rest, and the largest output wins.
    The USPS images are centred, de-slanted and smoothed, and the degree runs from 1 to 7. The NIST
    images, today's MNIST, are learnt at degree 4. We solve the examples in the plane as the paper's dual
    quadratic program, through Pyomo, and the digits with our own solver of the same problem. The test
    images choose nothing.""",
)


@paragraph("results", USPS, stand_ins=False)
def usps_results(results: Results, verdicts: Verdicts) -> str:
    cells = judged_cells(results, tables.table2(results), "Table 2", column=("raw error", "support vectors"))
    sentences = []
    for reading in usps(results):
        ours = [cell for cell in cells if cell.reading == reading.name]
        total, agree = (
            Counter(c.column for c in each) for each in (ours, [c for c in ours if c.verdict == AGREES])
        )
        sentences.append(
            f"With the {reading.name}, {agree['raw error']} of {total['raw error']} error rates in "
            f"Table 2 agree with the paper's, as do {agree['support vectors']} of {total['support vectors']} "
            "counts of support vectors."
        )
    _require_comparison(results)
    return " ".join(sentences)


@paragraph("results", USPS, stand_ins=False)
def linear_results(results: Results, verdicts: Verdicts) -> str:
    ours = " and ".join(
        f"{fits.one(degree=1)['error_percent']:.1f}% with the {way.name}"
        for way, fits in usps(results).items()
    )
    printed = results.published("Table 2", "degree 1", "raw error")
    return f"At degree 1 the paper has {printed}% test error, and we have {ours}."


@paragraph("results", USPS, stand_ins=False)
def against_lenet(results: Results, verdicts: Verdicts) -> str:
    return f"The best machine that the paper quotes is LeNet1. {verdicts.of('beats_lenet').evidence}"


@paragraph("results", NIST, stand_ins=False)
def nist_results(results: Results, verdicts: Verdicts) -> str:
    _require_comparison(results)
    cells = judged_cells(results, tables.table3(results), "Table 3")
    sentences = []
    for reading, fit in nist(results).items():
        agreeing = [cell.verdict == AGREES for cell in cells if cell.reading == reading.name]
        sentences.append(
            f"On {reading.name} NIST images, held-out error is {fit['held_out_error_percent']:.2f}% and "
            f"test error {fit['error_percent']:.2f}%, and {sum(agreeing)} of the {len(agreeing)} numbers in "
            "Table 3 agree with the paper's."
        )
    if len(sentences) > 1:
        sentences.append(
            f"The held-out error chooses the {next(iter(nist(results))).name} images, which count."
        )
    return " ".join(sentences)


DEVIATIONS = prose(
    "deviations",
    """The paper says that the NIST images had no preprocessing, but the table of results that comes with
    MNIST lists a polynomial SVM of degree 4, at the same error, as trained on de-skewed images. We
    therefore try both, and let held-out training images choose.

    The printed dual (26) belongs to half the C of the primal (25), and we use the primal's. USPS as it is
    distributed has 7,291 training and 2,007 test images, where the paper says 7,300 and 2,000. The paper
    gives no coordinates for its examples in the plane, so those points are our own.""",
)


@paragraph("discussion", NIST, stand_ins=False)
def which_images(results: Results, verdicts: Verdicts) -> str:
    _require_comparison(results)
    fits = {reading.name: fit for reading, fit in nist(results).items()}
    if len(fits) < 2:
        raise NotRun("only one preparation")
    error = results.published("Figure 9", "support-vector network", "test error")
    summed = sum(tables.published_by_digit(results, "test errors"))
    headline = min(fits, key=lambda name: abs(fits[name]["error_percent"] - error))
    table = min(fits, key=lambda name: abs(fits[name]["test_errors"].sum() - summed))
    text = (
        f"The paper's {error}% is nearer to our result on {headline} images, and the {summed:.0f} "
        f"test errors in its Table 3 are nearer to our {fits[table]['test_errors'].sum()} on {table} images."
    )
    if headline != table:
        text += " Its headline and its table may come from different runs, though its text does not say so."
    return text


@paragraph("discussion", USPS, stand_ins=False)
def dimensions(results: Results, verdicts: Verdicts) -> str:
    ours = tuned_usps(results).one(degree=7)["feature_dimension"]
    printed = results.published("Table 2", "degree 7", "feature dimension")
    return (
        f"The feature dimensions of Table 2 are binomial coefficients. Degree 7 has {ours:.1e}, where "
        f"the paper prints {printed:.0e}. The argument needs only that the space is vast."
    ).replace("e+", "e")


DISCUSSION = prose(
    "discussion",
    """The paper gives neither C nor the scale of the pixels. Both move the counts of support vectors and
    of training errors, so a difference in those counts says little against it. With the squared sum of
    slacks, no finite C gives the hard margin exactly: the solution only tends to it as C grows.

    The authors expect further gains from kernels that carry knowledge of the problem, since theirs would
    do as well on shuffled pixels. We try no such kernel. De-slanting is knowledge of that kind, put into
    the images and not into the kernel, so the remark on shuffled pixels is true only of the raw images.""",
)


def _require_comparison(results: Results) -> None:
    if results.reduced:
        raise NotRun("a reduced run is not compared with the paper")
