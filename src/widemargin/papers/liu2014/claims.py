"""What the paper says, held against the records. Each threshold stands in its claim's words or evidence."""

from collections.abc import Iterable

import numpy as np
from scipy import stats

from widemargin.papers.liu2014.tables import beside_baseline, error, sparsest
from widemargin.reporting.claims import Finding, claim
from widemargin.reporting.results import NotRun, Results

SEARCHES = ("cancer-*", "other-*")


def _listed(names: Iterable[str]) -> str:
    return ", ".join(names) or "none"


@claim(
    "With c and q chosen on the test rows, Lq errs less than the L2 LS-SVM on most data sets.",
    SEARCHES,
    headline=True,
)
def beats_l2(results: Results) -> Finding:
    errors = {fit["set"]: (fit["errors"], other["errors"]) for fit, other in beside_baseline(results)}
    signs = {name: np.sign(lq - l2) for name, (lq, l2) in errors.items()}
    fewer, same, more = ([name for name in signs if signs[name] == sign] for sign in (-1, 0, 1))
    return 2 * len(fewer) > len(signs), (
        f"Fewer errors on {len(fewer)} of {len(signs)}: {_listed(fewer)}. "
        f"Equal: {_listed(same)}. More: {_listed(more)}. "
        f"Neither errs on: {_listed(name for name in same if not any(errors[name]))}."
    )


@claim(
    "Lq still errs less than the L2 LS-SVM when the test rows choose nothing.",
    "nested-*",
    per_data=True,
    headline=True,
)
def beats_l2_when_nested(results: Results) -> Finding:
    best, lq, l2 = (
        results.one(method=name) for name in ("Lq, optimistic", "Lq, nested", "L2 LS-SVM, nested")
    )
    differences = lq["error"] - l2["error"]
    # Splits overlap. Adding the ratio of test to training rows, 1/3, to 1/n widens the interval to suit.
    spread = differences.std(ddof=1) * np.sqrt(1 / len(differences) + 1 / 3)
    low, high = differences.mean() + spread * stats.t.ppf([0.025, 0.975], len(differences) - 1)
    return high < 0, (
        f"Lq {lq['mean_error']:.1f}%, L2 {l2['mean_error']:.1f}% over {len(differences)} splits; "
        f"the difference's 95% interval, {low:+.1f} to {high:+.1f} points, must lie below zero. "
        f"Chosen on the test rows, Lq's error would be {best['mean_error']:.1f}%."
    )


@claim("It selects features: on the cancers, the least error needs under half of them.", "cancer-*")
def selects_features(results: Results) -> Finding:
    fits = list(results.where(method="CG"))
    listed = "; ".join(f"{fit['set']} keeps {fit['kept']:,} of {fit['features']:,}" for fit in fits)
    return all(0 < 2 * fit["kept"] < fit["features"] for fit in fits), f"{listed}."


@claim("The best q depends on the data, and on most sets it is neither 1 nor 2.", SEARCHES)
def best_q_varies(results: Results) -> Finding:
    fits = list(results.where(method="CG"))
    if not {1, 2} <= set(fits[0]["grid_q"]):
        raise NotRun("the grid lacks q = 1 or q = 2")
    better = [fit for fit in fits if fit["errors"] < fit["grid_errors"][np.isin(fit["grid_q"], (1, 2))].min()]
    listed = _listed(f"{fit['set']} (q = {fit['q']:g})" for fit in better)
    return 2 * len(better) > len(fits) and len({fit["q"] for fit in better}) > 1, (
        f"Another q has fewer test errors than both on {len(better)} of {len(fits)} sets: {listed}. "
        "The other values have many more grid points on which to be lucky."
    )


@claim("Going beyond q = 4 lowers the error on no data set.", SEARCHES)
def nothing_beyond_four(results: Results) -> Finding:
    further = list(results.where(method="CG, further q").require())
    within = {fit["set"]: fit["errors"] for fit in results.where(method="CG")}
    gains = [fit for fit in further if fit["errors"] < within[fit["set"]]]
    qs = " and ".join(f"{q:g}" for q in results.settings.further_qs)
    listed = _listed(f"{fit['set']} ({fit['errors']} errors against {within[fit['set']]})" for fit in gains)
    return not gains, f"Of {len(further)} sets, q = {qs} did better on: {listed}."


@claim("The least error and the fewest features lie at different (c, q).", "cancer-*")
def error_and_sparsity_differ(results: Results) -> Finding:
    pairs = [(fit, sparsest(fit)) for fit in results.where(method="CG")]
    listed = "; ".join(
        f"{fit['set']}: errors fall to {fit['errors']} with {fit['kept']:,} features, and are "
        f"{point['grid_errors']} with {point['grid_kept']:,}"
        for fit, point in pairs
    )
    return all(point["grid_errors"] > fit["errors"] for fit, point in pairs), f"{listed}."


@claim(
    "A remark on PIE0102 and Yaleb2627 in the comparison with L2, whose wording is lost.",
    ("other-PIE0102", "other-Yaleb2627"),
)
def singled_out(results: Results) -> Finding:
    pairs = beside_baseline(results)
    return None, " ".join(f"{a['set']}: Lq {error(a).ours:.1f}%, L2 {error(b).ours:.1f}%." for a, b in pairs)


@claim("A fit's time grows no faster than the square of the data's size, O(m²).", "growth")
def cost(results: Results) -> Finding:
    samples, features = (results.one(growing=name)["exponent"] for name in ("samples", "features"))
    return max(samples, features) <= 2, (
        f"An iteration's time grows as samples^{samples:.1f} and as features^{features:.1f}. "
        "It is two products with the data, O(mn), and there are at most 500."
    )
