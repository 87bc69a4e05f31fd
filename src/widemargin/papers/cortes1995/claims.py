"""What the paper says, held against the records. Each threshold stands in its claim's words or evidence."""

import math

import numpy as np

from widemargin.reporting.claims import Finding, claim
from widemargin.reporting.records import Record
from widemargin.reporting.results import NotRun, Results
from widemargin.reporting.verdicts import wilson

SAME = 1e-4  # the relative difference below which two solvers' answers count as equal


def _meets_hard_margin(results: Results, loss: str) -> Finding:
    fit = results.one(loss=loss)
    pairs = zip(fit["distance"], fit["large_C"], strict=True)
    listed = ", ".join(f"{distance:.0e} at C = {C:.0f}" for distance, C in pairs)
    return fit["distance"].max() < SAME, f"Relative distance of w from the hard margin's: {listed}."


@claim("On separable data, a large C gives the hard margin: with the sum of slacks.", "theory")
def hinge_meets_hard_margin(results: Results) -> Finding:
    return _meets_hard_margin(results, "hinge")


@claim(
    "On separable data, a large C gives the hard margin: with the squared sum of the experiments.", "theory"
)
def squared_sum_meets_hard_margin(results: Results) -> Finding:
    return _meets_hard_margin(results, "squared_sum")


@claim(
    "At the hard margin, w.w is the sum of the multipliers, and the dual objective W is 2/margin².", "theory"
)
def identities(results: Results) -> Finding:
    fit = results.one(method="hard margin")
    pairs = [(fit["squared_norm"], fit["multiplier_sum"]), (fit["dual_objective"], 2 / fit["margin"] ** 2)]
    evidence = "; ".join(f"{left:.5f} against {right:.5f}" for left, right in pairs)
    return all(math.isclose(*pair, rel_tol=SAME) for pair in pairs), f"{evidence}."


@claim("Chunking never lowers W, and ends at the solution of the whole problem.", "chunking")
def chunking(results: Results) -> Finding:
    chunks, whole = results.one(method="chunking"), results.one(method="whole QP")["dual_objective"]
    falls = np.count_nonzero(np.diff(chunks["history"]) < -1e-6 * whole)
    return not falls and math.isclose(chunks["dual_objective"], whole, rel_tol=SAME), (
        f"W fell in {falls} of {len(chunks['history'])} rounds and ended at {chunks['dual_objective']:.5f}; "
        f"the whole QP gives {whole:.5f}."
    )


@claim("The soft margin's decision function is unique, though its expansion need not be.", "theory")
def unique(results: Results) -> Finding:
    fit = results.one(method="two solvers")
    return fit["decision_difference"] < SAME, (
        f"With every point given twice, two solvers' decision functions differ by "
        f"{fit['decision_difference']:.0e} of their size, and their multipliers by "
        f"{fit['expansion_difference']:.0%}."
    )


@claim("In the plane, few points (under half) are support patterns.", "plane")
def few_support_patterns(results: Results) -> Finding:
    fits = results.where(degree=2)
    evidence = " and ".join(f"{fit['support_vectors']} of {fit['size']}" for fit in fits)
    return all(2 * fit["support_vectors"] < fit["size"] for fit in fits), f"{evidence} in Figure 5."


@claim("In the plane, no boundary of degree 2 makes fewer errors than the machine's.", "plane")
def fewest_errors(results: Results) -> Finding:
    fits = results.where(degree=2)
    ours, best = (" and ".join(str(fit[name]) for fit in fits) for name in ("errors", "fewest_errors"))
    holds = all(fit["errors"] <= fit["fewest_errors"] for fit in fits)
    return holds, f"The machines of Figure 5 make {ours} errors; an integer program finds conics with {best}."


@claim(
    "USPS is far from linearly separable, and degree 2 removes nine tenths of the training errors.",
    "usps-*",
    stand_ins=False,
)
def not_linearly_separable(results: Results) -> Finding:
    linear, quadratic = (results.one(degree=degree)["train_errors"].sum() for degree in (1, 2))
    evidence = f"The ten machines make {linear} training errors at degree 1, and {quadratic} at degree 2."
    return linear > 10 * quadratic, evidence


def _from_degree(results: Results, lowest: int) -> list[Record]:
    if fits := [fit for fit in results if fit["degree"] >= lowest]:
        return fits
    raise NotRun(f"no degree of {lowest} or more")


@claim("USPS error is flat from degree 3 up: a vast feature space does not overfit.", "usps-*", headline=True)
def flat(results: Results) -> Finding:
    fits = _from_degree(results, 3)
    if len(fits) < 2:
        raise NotRun("only one degree of 3 or more")
    errors = [fit["error_percent"] for fit in fits]
    limit = 100 * wilson(min(errors) / 100, fits[0]["test_size"], 0.95)[1]
    return max(errors) <= limit, (
        f"It runs from {min(errors):.2f}% to {max(errors):.2f}%; "
        f"the 95% interval of the least reaches {limit:.2f}%."
    )


@claim(
    "Support vectors grow slowly: degree 7 has under half more than degree 3, and fewer than degree 1.",
    "usps-*",
)
def slow_growth(results: Results) -> Finding:
    one, three, seven = (results.one(degree=degree)["mean_support_vectors"] for degree in (1, 3, 7))
    evidence = f"A machine has {one:.0f} at degree 1, {three:.0f} at degree 3 and {seven:.0f} at degree 7."
    return seven < min(1.5 * three, one), evidence


@claim("On USPS, every degree from 2 up beats LeNet1.", "usps-*", headline=True, stand_ins=False)
def beats_lenet(results: Results) -> Finding:
    worst = max(_from_degree(results, 2), key=lambda fit: fit["errors"])
    lenet = results.published("Table 1", "5-layer network (LeNet1)", "raw error")
    evidence = f"The worst, degree {worst['degree']}, has {worst['error_percent']:.2f}% against {lenet}%."
    return worst["error_percent"] < lenet, evidence


@claim(
    "Bound (5) holds: a machine's test error is below its share of support vectors.",
    ("usps-*", "mnist"),
    per_data=True,
)
def bound(results: Results) -> Finding:
    used = np.concatenate(
        [
            fit["test_errors"] / fit["test_size"] / (fit["support_vectors"] / fit["train_size"])
            for fit in results
        ]
    )
    evidence = (
        f"It holds for {np.sum(used <= 1)} of {len(used)} machines; the closest is at {used.max():.0%} of it."
    )
    return used.max() <= 1, evidence


@claim(
    "On USPS the mean machine's bound is at most 3%, and its test error at most 1.5%.",
    "usps-*",
    stand_ins=False,
)
def size_of_bound(results: Results) -> Finding:
    share = max(100 * fit["mean_support_vectors"] / fit["train_size"] for fit in results)
    error = max(100 * fit["test_errors"].mean() / fit["test_size"] for fit in results)
    holds = share <= results.published("text", "USPS", "bound (5) per machine, at most")
    holds &= error <= results.published("text", "USPS", "test error per machine, at most")
    return holds, f"Over all degrees, the bound reaches {share:.2f}% and the error {error:.2f}%."


@claim("Training time follows the support vectors, not the degree (within a factor of 2).", "usps-*")
def training_time(results: Results) -> Finding:
    if len(results) < 2:
        raise NotRun("only one degree")
    each = {fit["degree"]: 1000 * fit["seconds"] / fit["support_vectors"].sum() for fit in results}
    listed = ", ".join(f"{time:.2g} at degree {degree}" for degree, time in each.items())
    return max(each.values()) <= 2 * min(each.values()), f"Milliseconds for each support vector: {listed}."


@claim("Training takes less time than LeNet1's.")
def faster_than_lenet(results: Results) -> Finding:
    return None, "The paper gives no time for either, and LeNet1 is not trained here."


@claim(
    "On NIST, with no preprocessing, the network reaches 1.1% test error.",
    "mnist",
    headline=True,
    stand_ins=False,
)
def nist_error(results: Results) -> Finding:
    fit, printed = results.one(), results.published("Figure 9", "support-vector network", "test error")
    low, high = (100 * end for end in wilson(fit["errors"] / fit["test_size"], fit["test_size"], 0.95))
    evidence = (
        f"{fit['error_percent']:.2f}% (95% interval {low:.2f} to {high:.2f}) against the paper's {printed}%. "
        "As the test set is the same, the paper's figure is taken as exact."
    )
    return low <= printed, evidence


@claim("On NIST, the machines still make training errors.", "mnist")
def nist_training_errors(results: Results) -> Finding:
    fit = results.one()
    return fit["train_errors"].any(), f"The ten make {fit['train_errors'].sum()} in all, at C = {fit['C']:g}."


@claim("A fixed shuffle of the pixels leaves the result on NIST unchanged.", "permutation")
def permutation(results: Results) -> Finding:
    fit = results.one()
    return not fit["changed_predictions"], (
        f"Trained on {fit['train_size']:,} images, "
        f"{fit['changed_predictions']} of {fit['test_size']:,} predictions change."
    )
