"""The report's prose on this paper."""

from collections import Counter

import numpy as np

from widemargin.papers.zhou2002 import OTHER_POWER, TABLES, tables
from widemargin.papers.zhou2002.pairs import QP_METHODS, error_gaps, pairs, path_powers
from widemargin.reporting.article import Verdicts, paragraph, prose
from widemargin.reporting.results import NotRun, Results
from widemargin.reporting.tabled import judged_cells
from widemargin.reporting.tables import Cell
from widemargin.reporting.tallies import Tally
from widemargin.reporting.verdicts import COMPARED

CLAIMED = prose(
    "claimed",
    """Measuring the margin in another norm turns an SVM's training from a quadratic program (QP) into a
    linear one (LP). The LP is said to classify nearly as well, and to train at least ten times as fast.""",
)


@paragraph("found", "digits-pyomo", stand_ins=False)
def found_on_errors(results: Results, verdicts: Verdicts) -> str:
    return verdicts.say(
        "errors_are_close",
        holds="On points in the plane and on digits, the LP errs within one point of the QP.",
        fails="On points in the plane or on digits, the LP errs over a point more than the QP.",
        undecided="On points in the plane and on digits, it is undecided whether the LP errs as little.",
    )


@paragraph("found", "cdma-*")
def found_on_signals(results: Results, verdicts: Verdicts) -> str:
    gaps = [gap.mean for gap in error_gaps(results).values()]
    return (
        f"On radio signals, whose scale we had to fit to the paper, the gap is {min(gaps):z.1f} to "
        f"{max(gaps):z.1f} points."
    )


@paragraph("found", TABLES, stand_ins=False)
def found_on_speed(results: Results, verdicts: Verdicts) -> str:
    tenfold = verdicts.say(
        "ten_times_faster",
        holds="The tenfold speed-up is reproduced",
        fails="The tenfold speed-up is not reproduced",
        undecided="The tenfold speed-up is left undecided",
    )
    one, other = (np.nanmedian([pair.speed_up(column) for pair in pairs(results)]) for column in QP_METHODS)
    return (
        f"{tenfold}: with a modern general solver the QP typically takes {one:.1f} or {other:.1f} times as "
        "long as the LP, depending on the solver's method."
    )


@paragraph("found", "digits-pyomo", stand_ins=False)
def found_on_growth(results: Results, verdicts: Verdicts) -> str:
    return verdicts.say(
        "qp_grows_faster",
        holds="The LP's lead grows quickly with the data, as claimed.",
        fails="The LP's lead does not grow with the data as quickly as claimed.",
        undecided="Whether the LP's lead grows quickly with the data is undecided.",
    )


METHOD = prose(
    "method",
    """The usual SVM maximises the margin with the weights' Euclidean length fixed. The paper bounds each
    weight by 1 instead, and maximises the least output r on the training samples, which is a linear
    program. With a kernel, the bound is on each sample's coefficient. The price is a larger capacity R²/m²,
    the squared radius of the data over the squared Euclidean margin, which bounds the VC dimension.

    The two machines are compared on two squares, two spirals, handwritten sixes and nines, and the detection
    of one user's bits in CDMA radio signals. As in the paper, one general solver takes both programs: here
    HiGHS, through Pyomo. The paper draws its random data once, and we draw it many times.""",
)


def _counts(cells: list[Cell]) -> str:
    """Such as "8 agree, 2 differ, 1 undecided"."""
    counts = Counter(cell.verdict for cell in cells if cell.verdict in COMPARED)
    if not counts:
        raise NotRun("no number was compared")
    return ", ".join(Tally("", counts).number_counts().values())


@paragraph("results", "digits-pyomo", stand_ins=False)
def digits(results: Results, verdicts: Verdicts) -> str:
    cells = judged_cells(results, tables.table3(results), "Table 3", column="* error")
    lower = sum(isinstance(cell.ours, float) and cell.ours < float(cell.published) for cell in cells)
    return (
        f"Of Table 3's {len(cells)} error rates on digits, {_counts(cells)}. Ours is the lower in {lower} of "
        "them. The paper does not say which images it trained on, or how it normalised them."
    )


@paragraph("results", "cdma-synchronous")
def synchronous(results: Results, verdicts: Verdicts) -> str:
    cells = judged_cells(results, tables.table4(results), "Table 4")
    return f"Of Table 4's errors and capacities, {_counts(cells)}. The signals' scale was fitted to them."


@paragraph("results", ("cdma-asynchronous", OTHER_POWER))
def asynchronous(results: Results, verdicts: Verdicts) -> str:
    sentences = []
    for reading, _ in path_powers(results):
        rbf, linear = (
            [
                cell
                for cell in judged_cells(results, tables.table5(results), "Table 5", column=f"{family} *")
                if cell.reading == reading.name
            ]
            for family in ("RBF", "linear")
        )
        sentences.append(
            f"With the {reading.name}, of Table 5's numbers for the RBF detectors {_counts(rbf)}; of those "
            f"for the linear ones, {_counts(linear)}."
        )
    return " ".join(sentences)


@paragraph("results", TABLES, stand_ins=False)
def speed(results: Results, verdicts: Verdicts) -> str:
    active_set = verdicts.of("ten_times_faster", reading=QP_METHODS["active_set"].name)
    beside = active_set.evidence.partition(" The paper's own")[0]
    return f"{beside} {verdicts.of('ten_times_faster').evidence}"


DEVIATIONS = prose(
    "deviations",
    """The published values come from scanned text, in which the columns of Tables 3 to 5 had to be
    reconstructed. The paper does not give the spirals' curve, the radius R or the asynchronous channel, and
    its stated signal scale cannot give its Table 4. Where we chose among readings by looking at its numbers,
    the results are marked as fitted, and are no independent evidence. Times on different machines are never
    compared; only their ratios are.

    The paper does not say how close "close" errors are. We take one point of test error, and chose that
    margin after seeing our own errors on the digits. The claim's evidence gives the intervals.""",
)

DISCUSSION = prose(
    "discussion",
    """Which program is the faster depends on the solver as much as on the program, so the speed verdicts
    speak of today's solvers, and do not say that the paper's times were wrong. In the paper's Table 5, the
    linear detectors' error is 16.77% in six cells, whatever the noise. That suggests one channel in which no
    line separates the bits, not a property of asynchronous CDMA.

    The paper's C does not act as an SVM's does. At most 1/C samples can violate the margin, so each C that it
    uses is a hard margin, and on data that cannot be separated the LP returns no classifier at all. LPSVM
    therefore takes the share of violators, nu, by default.""",
)


@paragraph("discussion", "digits-fast")
def large_scale(results: Results, verdicts: Verdicts) -> str:
    outcome = verdicts.say(
        "faster_with_best_solvers",
        holds="The LP is then the faster.",
        fails="The QP is then the faster.",
        undecided="Neither is then clearly the faster.",
    )
    return (
        "The paper leaves a large-scale algorithm for the LP, like SMO for the QP, as future work. LPSVM has "
        f"one. {verdicts.of('faster_with_best_solvers').evidence} {outcome}"
    )
