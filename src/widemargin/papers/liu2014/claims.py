"""What the paper says, held against the records."""

from collections.abc import Iterator

import numpy as np

from widemargin.papers.liu2014 import CANCERS, SEARCHES
from widemargin.papers.liu2014.comparisons import (
    FAST,
    PAPERS_WAY,
    WAYS,
    WAYS_ON_CANCERS,
    baselines,
    excess,
    excess_over_baseline,
    percent_wrong,
    sets,
)
from widemargin.reporting.claims import Finding, Under, claim, decide
from widemargin.reporting.intervals import LEVEL, Interval
from widemargin.reporting.marks import ARITHMETIC, OUR_QUESTION
from widemargin.reporting.results import NotRun, Results
from widemargin.reporting.verdicts import wilson

BELOW_ZERO = "Holds if its 95% interval lies below zero, and fails if it lies above."


def _is_below_zero(excesses: dict[str, Interval], subject: str) -> Finding:
    mean = Interval.of_average(list(excesses.values()))
    clear = ", ".join(
        f"{name} ({each.mean:+.1f})" for name, each in excesses.items() if each.high < 0 or each.low > 0
    )
    alone = f"The difference is clear on {clear}." if clear else "No single set shows a clear difference."
    return decide(holds=mean.high < 0, fails=mean.low > 0), (
        f"Over {len(excesses)} data sets, {subject} averages {mean:+.1f} points. {alone}"
    )


@claim(
    "With c and q tuned, the Lq machine predicts more accurately than the L2 least-squares SVM.",
    SEARCHES,
    headline=True,
    stand_ins=False,
    rule=f"Lq's test error less L2's is averaged over the data sets. {BELOW_ZERO}",
)
def beats_l2(results: Results) -> Iterator[Under]:
    for way in WAYS:
        yield Under(way.reading, _is_below_zero(excess_over_baseline(results, way), "Lq's error less L2's"))


@claim(
    "The Lq machine selects features as it classifies.",
    CANCERS,
    headline=True,
    stand_ins=False,
    rule="A split of a cancer set counts if Table 3(a)'s model keeps under half of the features. Holds if "
    "the 95% interval of the share of such splits lies above a half, and fails if it lies below.",
)
def selects_features(results: Results) -> Iterator[Under]:
    for way in WAYS_ON_CANCERS:
        picks = {name: way.selections(results, name) for name in sets(results)}
        sparse = [0 < 2 * pick["kept"] < pick.grid["features"] for each in picks.values() for pick in each]
        low, high = wilson(float(np.mean(sparse)), len(sparse), LEVEL)
        medians = "; ".join(
            f"{np.median([pick['kept'] for pick in each]):,.0f} of {each[0].grid['features']:,} on {name}"
            for name, each in picks.items()
        )
        evidence = f"It keeps under half in {sum(sparse)} of {len(sparse)} splits. The median is {medians}."
        yield Under(way.reading, (decide(holds=low > 0.5, fails=high < 0.5), evidence))


@claim(
    "The best q depends on the data, so searching for it does better than q = 1 or 2.",
    SEARCHES,
    stand_ins=False,
    rule="The test error with q chosen from the whole grid, less that with q chosen from 1 and 2, is "
    f"averaged over the data sets. {BELOW_ZERO} Both choose by cross-validation, as on the test rows the "
    "larger grid could not lose. The wording is inferred from our damaged copy.",
)
def searching_q_pays(results: Results) -> Finding:
    if not {1, 2} < set(results.settings.grid.qs):
        raise NotRun("the grid must hold q = 1, q = 2 and some other q")
    excesses = {
        name: excess(PAPERS_WAY.picks(results, name), PAPERS_WAY.picks(results, name, [1, 2]))
        for name in sets(results)
    }
    return _is_below_zero(excesses, "the error with any q less that with 1 or 2")


@claim(
    "A fit's time grows no faster than the square of the data's size, O(m²).",
    "growth",
    marks=[ARITHMETIC],
    rule="Holds if an iteration's time grows as at most the power 2 of the samples and of the features. "
    "Fails if either power is above 2.5. A count of the operations already settles it.",
)
def cost(results: Results) -> Finding:
    samples, features = (results.one(growing=name)["exponent"] for name in ("samples", "features"))
    power = max(samples, features)
    return decide(holds=power <= 2, fails=power > 2.5), (
        f"An iteration's time grows as the power {samples:.1f} of the samples and {features:.1f} of the "
        "features. It is three products with the data, O(mn), and a fit has at most 500."
    )


@claim(
    "A remark on PIE0102 and Yaleb2627 in the comparison with L2, whose wording is lost.",
    ("other-PIE0102", "other-Yaleb2627"),
    rule="It cannot be tested without its wording.",
)
def singled_out(results: Results) -> Finding:
    return None, " ".join(
        f"{name}: Lq {percent_wrong(PAPERS_WAY.picks(results, name))[0]:.1f}%, "
        f"L2 {percent_wrong(baselines(results, name))[0]:.1f}%."
        for name in sets(results)
    )


@claim(
    "Does a q beyond the paper's grid lower the error?",
    CANCERS,
    stand_ins=False,
    marks=[OUR_QUESTION],
    rule="By the fast solver and cross-validation, the test error with the further values of q less that "
    f"with the paper's grid is averaged over the cancers. {BELOW_ZERO}",
)
def further_q_helps(results: Results) -> Finding:
    if not (further := results.settings.further_qs):
        raise NotRun("the config names no further q")
    excesses = {
        name: excess(FAST.picks(results, name, further), FAST.picks(results, name)) for name in sets(results)
    }
    qs = " or ".join(f"{q:g}" for q in further)
    return _is_below_zero(excesses, f"the error with q = {qs} less that with the paper's grid")
