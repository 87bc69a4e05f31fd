"""What the paper says, held against the records. A rule leaves room between its answers for chance."""

from collections.abc import Callable, Iterator

import numpy as np

from widemargin.papers.cortes1995 import NIST, USPS, tables
from widemargin.papers.cortes1995.readings import nist, tuned_usps, usps
from widemargin.reporting.claims import Finding, Under, claim, decide
from widemargin.reporting.marks import ARITHMETIC, OUR_QUESTION, OWN_POINTS
from widemargin.reporting.records import Record
from widemargin.reporting.results import NotRun, Results
from widemargin.reporting.tabled import as_tabled
from widemargin.reporting.verdicts import wilson

EQUAL, UNEQUAL = 1e-4, 1e-2  # relative differences between two solvers' answers
EQUALITY = f"Holds if the relative difference is under {EQUAL:g}, and fails if it is over {UNEQUAL:g}."
AS_TABLED = "It has the verdict of the same numbers in the table of the paper's text."


def _equal(*differences: float) -> bool | str:
    return decide(holds=max(differences) < EQUAL, fails=max(differences) > UNEQUAL)


def _interval(results: Results, errors: float, trials: int) -> tuple[float, float]:
    """The interval of an error rate, in percent."""
    low, high = wilson(errors / trials, trials, results.rules.level)
    return 100 * low, 100 * high


def _for_each_c(results: Results, test: Callable[[Results], Finding]) -> Iterator[Under]:
    return (Under(reading, test(fits)) for reading, fits in usps(results).items())


def _from_degree(results: Results, lowest: int, needed: int) -> list[Record]:
    fits = sorted((fit for fit in results if fit["degree"] >= lowest), key=lambda fit: fit["degree"])
    if len(fits) < needed:
        raise NotRun(f"too few degrees of {lowest} or more")
    return fits


@claim(
    "On USPS, error does not rise from degree 3 up: a vast feature space does not overfit.",
    USPS,
    headline=True,
    rule="Holds if no degree's error is above the interval of a lower degree's, and fails if its whole "
    "interval is.",
)
def flat(results: Results) -> Iterator[Under]:
    def test(networks: Results) -> Finding:
        fits = _from_degree(networks, 3, needed=2)
        errors = np.array([fit["error_percent"] for fit in fits])
        low, high = np.transpose([_interval(results, fit["errors"], fit["test_size"]) for fit in fits])
        ceiling = np.minimum.accumulate(high)
        return decide(holds=all(errors <= ceiling), fails=any(low > ceiling)), (
            f"From degree {fits[0]['degree']} to {fits[-1]['degree']} it goes from {errors[0]:.2f}% "
            f"(interval {low[0]:.2f} to {high[0]:.2f}) to {errors[-1]:.2f}%, "
            f"and is at most {errors.max():.2f}%."
        )

    return _for_each_c(results, test)


@claim(
    "On USPS, every degree from 2 up beats the neural network LeNet1.",
    USPS,
    headline=True,
    stand_ins=False,
    rule="Holds if the worst degree's interval lies below LeNet1's error, and fails if it lies above.",
)
def beats_lenet(results: Results) -> Iterator[Under]:
    lenet = results.published("Table 1", "5-layer network (LeNet1)", "raw error")

    def test(networks: Results) -> Finding:
        fits = _from_degree(networks, 2, needed=1)
        worst = max(fits, key=lambda fit: fit["errors"])
        low, high = _interval(results, worst["errors"], worst["test_size"])
        below = sum(fit["error_percent"] < lenet for fit in fits)
        return decide(holds=high < lenet, fails=low > lenet), (
            f"{below} of {len(fits)} degrees err less than its {lenet}%. The worst, degree "
            f"{worst['degree']}, has {worst['error_percent']:.2f}% (interval {low:.2f} to {high:.2f})."
        )

    return _for_each_c(results, test)


@claim("On NIST, degree 4 reaches 1.1% test error.", NIST, headline=True, stand_ins=False, rule=AS_TABLED)
def nist_error(results: Results) -> Iterator[Under]:
    return as_tabled(results, tables.text(results), "Figure 9")


@claim(
    "Support vectors grow slowly: on USPS, degree 7 has only 30% more than degree 3.",
    USPS,
    stand_ins=False,
    rule=AS_TABLED,
)
def slow_growth(results: Results) -> Iterator[Under]:
    return as_tabled(results, tables.text(results), "text", column="extra support vectors")


@claim(
    "On USPS, degree 7 has fewer support vectors than degree 1.",
    USPS,
    rule="Holds if it has fewer, and fails if it has more by over the tolerance for support vectors.",
)
def fewer_than_linear(results: Results) -> Iterator[Under]:
    def test(networks: Results) -> Finding:
        one, seven = (networks.one(degree=degree)["mean_support_vectors"] for degree in (1, 7))
        verdict = decide(holds=seven < one, fails=seven > (1 + results.rules.support_tolerance) * one)
        return verdict, f"The mean machine has {seven:.0f} at degree 7, and {one:.0f} at degree 1."

    return _for_each_c(results, test)


@claim(
    "On USPS, going from degree 1 to degree 2 removes nearly all training errors.",
    USPS,
    stand_ins=False,
    rule="Holds if under a tenth remain, and fails if over half do.",
)
def quadratic_separates(results: Results) -> Iterator[Under]:
    def test(networks: Results) -> Finding:
        linear, quadratic = (networks.one(degree=degree)["train_errors"].sum() for degree in (1, 2))
        evidence = f"The ten machines make {linear} at degree 1, and {quadratic} at degree 2."
        return decide(holds=10 * quadratic < linear, fails=2 * quadratic > linear), evidence

    return _for_each_c(results, test)


@claim(
    "A machine's test error is below its share of support vectors, which is the bound (5).",
    (USPS, NIST),
    per_data=True,
    rule="Holds if every machine's error is within its bound, and fails if one's whole interval is above it.",
)
def bound(results: Results) -> Iterator[Under]:
    networks = {reading: list(fits) for reading, fits in usps(results).items()}
    for reading, fits in (networks | {reading: [fit] for reading, fit in nist(results).items()}).items():
        used, least_used = [], []
        for fit in fits:
            for machine in fit.rows:
                share = 100 * machine["support_vectors"] / fit["train_size"]
                used.append(100 * machine["test_errors"] / fit["test_size"] / share)
                least_used.append(_interval(results, machine["test_errors"], fit["test_size"])[0] / share)
        evidence = (
            f"True of {sum(each <= 1 for each in used)} of {len(used)} machines. "
            f"The worst has an error of {max(used):.0%} of its bound."
        )
        yield Under(reading, (decide(holds=max(used) <= 1, fails=max(least_used) > 1), evidence))


@claim(
    "On USPS, at every degree, the mean machine's bound is at most 3% and its test error at most 1.5%.",
    USPS,
    stand_ins=False,
    rule=AS_TABLED,
)
def size_of_bound(results: Results) -> Iterator[Under]:
    return as_tabled(results, tables.text(results), "text", row="USPS")


@claim(
    "Training time follows the number of support vectors, and does not grow with the degree.",
    USPS,
    rule="Holds if a support vector costs at most twice as much at the highest degree as at the lowest above "
    "1, and fails if it costs over ten times as much. A busy machine cannot bridge that gap.",
)
def training_time(results: Results) -> Finding:
    lowest, *_, highest = fits = _from_degree(tuned_usps(results), 2, needed=2)
    first, *_, last = (1000 * fit["seconds"] / fit["support_vectors"].sum() for fit in fits)
    return decide(holds=last <= 2 * first, fails=last > 10 * first), (
        f"A support vector costs {first:.2g} ms at degree {lowest['degree']} and {last:.2g} ms at degree "
        f"{highest['degree']}, with our solver."
    )


@claim("Training takes less time than LeNet1's.")
def faster_than_lenet(results: Results) -> Finding:
    return None, "The paper gives no time for either, and LeNet1 is not trained here."


@claim("On NIST, even degree 4 makes training errors.", NIST)
def nist_training_errors(results: Results) -> Finding:
    ours = " and ".join(
        f"{fit['train_errors'].sum()} on {reading.name} images at C = {fit['C']:g}"
        for reading, fit in nist(results).items()
    )
    return None, f"A small enough C always leaves some, and the paper does not give its C. Ours make {ours}."


@claim(
    "On NIST, a fixed shuffle of the pixels leaves the result unchanged.",
    "permutation",
    marks=[ARITHMETIC],
    rule="Holds if at most 0.1% of the predictions change, and fails if over 1% do.",
)
def permutation(results: Results) -> Finding:
    fit = results.one()
    changed = fit["changed_predictions"] / fit["test_size"]
    return decide(holds=changed <= 0.001, fails=changed > 0.01), (
        f"A dot product does not depend on the pixels' order. Trained on {fit['train_size']:,} images, "
        f"{fit['changed_predictions']} of {fit['test_size']:,} predictions change."
    )


@claim("Chunking never lowers W, and ends at the solution of the whole problem.", "chunking", rule=EQUALITY)
def chunking(results: Results) -> Finding:
    chunks, whole = results.one(method="chunking"), results.one(method="whole QP")["dual_objective"]
    falls = -np.diff(chunks["history"]) / whole
    return _equal(abs(chunks["dual_objective"] / whole - 1), *falls), (
        f"W fell in {np.sum(falls >= EQUAL)} of {len(chunks['history'])} rounds and ended at "
        f"{chunks['dual_objective']:.5f}; the whole QP gives {whole:.5f}."
    )


@claim(
    "On separable data, a large enough C gives the hard margin.", "theory", marks=[OWN_POINTS], rule=EQUALITY
)
def meets_hard_margin(results: Results) -> Finding:
    fits = {"squared sum": results.one(loss="squared_sum"), "plain sum": results.one(loss="hinge")}
    listed = "; ".join(
        f"with the {name} of slacks, {fit['distance'][0]:.0e} at C = {fit['large_C'][0]:,.0f} and "
        f"{fit['distance'][-1]:.0e} at C = {fit['large_C'][-1]:,.0f}"
        for name, fit in fits.items()
    )
    verdict = _equal(*(fit["distance"][-1] for fit in fits.values()))
    return verdict, f"The relative distance of w from the hard margin's is, {listed}."


@claim(
    "At the hard margin, w.w is the sum of the multipliers, and the dual objective W is 2/margin².",
    "theory",
    marks=[OWN_POINTS],
    rule=EQUALITY,
)
def identities(results: Results) -> Finding:
    fit = results.one(method="hard margin")
    pairs = [(fit["squared_norm"], fit["multiplier_sum"]), (fit["dual_objective"], 2 / fit["margin"] ** 2)]
    evidence = "; ".join(f"{left:.5f} against {right:.5f}" for left, right in pairs)
    return _equal(*(abs(left / right - 1) for left, right in pairs)), f"{evidence}."


@claim("The soft margin's decision function is unique.", "theory", marks=[OWN_POINTS], rule=EQUALITY)
def unique(results: Results) -> Finding:
    fit = results.one(method="two solvers")
    return _equal(fit["decision_difference"]), (
        f"With every point given twice, two solvers' decision functions differ by "
        f"{fit['decision_difference']:.0e} of their size, though their multipliers differ by "
        f"{fit['expansion_difference']:.0%}."
    )


@claim(
    "In the plane, few points are support patterns.",
    "plane",
    marks=[OWN_POINTS],
    rule="Holds if they are under half of each picture's points, and fails if over three quarters in one.",
)
def few_support_patterns(results: Results) -> Finding:
    fits = results.where(degree=2)
    most = max(fit["support_vectors"] / fit["size"] for fit in fits)
    evidence = " and ".join(f"{fit['support_vectors']} of {fit['size']}" for fit in fits)
    return decide(holds=most < 0.5, fails=most > 0.75), f"{evidence} in our Figure 5."


@claim("In the paper's Figure 5, no boundary of degree 2 makes fewer errors than the machine's.")
def fewest_errors(results: Results) -> Finding:
    return None, "This is said of the paper's own points, whose coordinates it does not give."


@claim(
    "Does the machine always make the fewest errors that a boundary of degree 2 can?",
    "plane",
    marks=[OUR_QUESTION, OWN_POINTS],
    rule="No if an integer program finds a boundary with fewer. Otherwise undecided, since other points may.",
)
def always_fewest_errors(results: Results) -> Finding:
    fits = results.where(degree=2)
    ours, best = (" and ".join(str(fit[name]) for fit in fits) for name in ("errors", "fewest_errors"))
    verdict = decide(holds=False, fails=any(fit["errors"] > fit["fewest_errors"] for fit in fits))
    return verdict, f"The machines of our Figure 5 make {ours} errors, and the best boundaries make {best}."
