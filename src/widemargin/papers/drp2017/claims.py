"""The paper's claims. Its numbers are lost, so these orderings and bounds are all that can be judged."""

from collections.abc import Callable

import numpy as np

from widemargin.arrays import Floats
from widemargin.papers.drp2017 import theory
from widemargin.reporting.claims import Finding, claim
from widemargin.reporting.records import Record
from widemargin.reporting.results import Results

AS_GIVEN = ("gisette", "rcv1")
MEASURES = ("mean_accuracy", "mean_mean_squared_error", "mean_squared_correlation")
NEAR = 0.1  # a margin is near the original if it is within this share
ROUNDING = 1e-3  # what the solvers' tolerances may add to a bounded ratio


def _is_nearer(results: Results) -> Finding:
    full, parts, verdicts = results.one(method="full"), [], []
    for rp, drp in zip(results.where(method="rp"), results.where(method="drp"), strict=True):
        verdicts.append(all(abs(drp[name] - full[name]) < abs(rp[name] - full[name]) for name in MEASURES))
        parts.append(f"{drp['mean_accuracy']:.1f}% against {rp['mean_accuracy']:.1f}% at k = {rp['k']:,}")
    return all(verdicts), (
        f"Nearer at {sum(verdicts)} of {len(verdicts)} dimensions. "
        f"Accuracy, drp against rp: {'; '.join(parts)}. Full: {full['mean_accuracy']:.1f}%."
    )


nearer = claim(
    "drp is nearer than rp to the full SVM in all three measures, at every dimension.",
    AS_GIVEN,
    per_data=True,
    headline=True,
)(_is_nearer)
nearer_if_centred = claim(
    "Beyond the paper: drp is nearer than rp when the data is centred.", "gisette-centred"
)(_is_nearer)


def _tabled(results: Results) -> list[Record]:
    return [results.one(method=method, tabled=True) for method in ("full", "rp", "drp")]


@claim("drp trains faster than the full SVM.", AS_GIVEN, per_data=True, headline=True)
def saves_time(results: Results) -> Finding:
    full, _, drp = _tabled(results)
    fastest = min(results.where(method="drp"), key=lambda fit: fit["mean_seconds"])
    return drp["mean_seconds"] < full["mean_seconds"], (
        f"At k = {drp['k']:,} it takes {drp['mean_seconds']:.2g} s, of which "
        f"{drp['mean_projection_seconds']:.2g} s project, against {full['mean_seconds']:.2g} s. "
        f"Its least time is {fastest['mean_seconds']:.2g} s, at k = {fastest['k']:,}."
    )


@claim(
    f"At the best dimension, drp's margin is near the full SVM's (within {NEAR:.0%}).",
    AS_GIVEN,
    per_data=True,
)
def keeps_the_margin(results: Results) -> Finding:
    full, rp, drp = (fit["mean_margin"] for fit in _tabled(results))
    evidence = f"drp has {drp / full:.0%} of the full margin, and rp {rp / full:.0%}."
    return abs(drp / full - 1) <= NEAR, evidence


@claim("At the best dimension, drp is more accurate than rp.", AS_GIVEN, per_data=True)
def is_more_accurate(results: Results) -> Finding:
    _, rp, drp = _tabled(results)
    return drp["mean_cv_accuracy"] > rp["mean_cv_accuracy"] and drp["mean_error"] < rp["mean_error"], (
        f"At k = {drp['k']:,}, cross-validated accuracy is {drp['mean_cv_accuracy']:.2f}% against "
        f"{rp['mean_cv_accuracy']:.2f}%, "
        f"and test error {drp['mean_error']:.2f}% against {rp['mean_error']:.2f}%."
    )


def _smo(results: Results, measure: str) -> list[Floats]:
    return [results.one(method=f"{method}-SMO")[measure] for method in ("full", "rp", "drp")]


def _is_clearly_less(results: Results, measure: str, unit: str) -> Finding:
    """Times and memory vary from run to run, so a saving must show in every pair of repeats."""
    full, _, drp = _smo(results, measure)
    ours, theirs = (
        f"{each.mean():.3g} {unit} ({each.min():.3g} to {each.max():.3g})" for each in (drp, full)
    )
    overlap = " The ranges overlap." * bool(drp.min() <= full.max() and full.min() <= drp.max())
    return bool(drp.max() < full.min()), f"It takes {ours}, against {theirs}.{overlap}"


@claim("drp-SMO is faster than full-SMO.", "smo")
def smo_saves_time(results: Results) -> Finding:
    return _is_clearly_less(results, "seconds", "s")


@claim("drp-SMO uses less memory than full-SMO.", "smo")
def smo_saves_memory(results: Results) -> Finding:
    return _is_clearly_less(results, "megabytes", "MB")


@claim("drp-SMO's error is nearer to full-SMO's than rp-SMO's is.", "smo")
def smo_is_nearer(results: Results) -> Finding:
    full, rp, drp = (float(each.mean()) for each in _smo(results, "error"))
    return abs(drp - full) < abs(rp - full), f"Test error: full {full:.2f}%, rp {rp:.2f}%, drp {drp:.2f}%."


def _column(results: Results, name: str) -> Floats:
    return np.concatenate([fit[name] for fit in results.where(rank="low").require()])


def _bounded(results: Results, *bounds: tuple[str, Callable[[Floats], Floats], int]) -> Finding:
    """Whether each low-rank draw with epsilon < 1 has its columns below (+1) or above (-1) their bounds."""
    epsilon = _column(results, "epsilon")
    applies = epsilon < 1
    if not applies.any():
        return None, "No draw has epsilon below 1."
    room = np.array([side * (bound(epsilon) - _column(results, name)) for name, bound, side in bounds])
    kept = np.all(room[:, applies] >= -ROUNDING, axis=0)
    full_rank = np.concatenate([fit["epsilon"] for fit in results.where(rank="full")])
    return bool(kept.all()), (
        f"True in {kept.sum()} of {len(kept)} draws on low-rank data. On full-rank data the theorem needs "
        f"epsilon below 1, which {np.sum(full_rank < 1)} of {len(full_rank)} draws have."
    )


@claim("drp's weights are within epsilon / (1 - epsilon) of the full SVM's, (16) and (23).", "bounds")
def recovers(results: Results) -> Finding:
    return _bounded(results, ("drp_error", theory.most_drp_error, 1))


@claim("rp's weights are wrong by the order of sqrt(D / k), and further off than drp's, (13).", "bounds")
def rp_does_not_recover(results: Results) -> Finding:
    orders = np.concatenate(
        [fit["rp_error"] / np.sqrt(fit["features"] / fit["k"]) for fit in results.where(rank="low")]
    )
    further = _column(results, "rp_error") > _column(results, "drp_error")
    return bool(orders.min() >= 0.5 and further.all()), (
        f"On low-rank data its relative error is {orders.min():.2f} to {orders.max():.2f} times sqrt(D / k), "
        f"where a half is asked, and exceeds drp's in {further.sum()} of {len(further)} draws."
    )


@claim(
    "The squared margin keeps 1 - 2 epsilon under drp, and 1 - epsilon / (1 - epsilon) under rp, (33).",
    "bounds",
)
def margin_is_bounded(results: Results) -> Finding:
    return _bounded(
        results, ("drp_margin", theory.least_drp_margin, -1), ("rp_margin", theory.least_rp_margin, -1)
    )


@claim(
    "The enclosing ball's squared radius grows by at most epsilon, and not at all once recovered, (38).",
    "bounds",
)
def ball_is_bounded(results: Results) -> Finding:
    return _bounded(
        results, ("projected_ball", theory.most_projected_ball, 1), ("recovered_ball", np.ones_like, 1)
    )


@claim("A random projection keeps lengths and distances, (5) and (6).", "bounds")
def keeps_distances(results: Results) -> Finding:
    fits = list(results.where(rank="full").require())
    pairs = [(fit["mean_distorted"], theory.most_distorted(fit["distortion"], fit["k"])) for fit in fits]
    parts = [
        f"{share:.2g} (bound {most:.2g}) at k = {fit['k']:,}"
        for fit, (share, most) in zip(fits, pairs, strict=True)
    ]
    return all(share <= most for share, most in pairs), (
        f"On full-rank data, the share of squared distances that change by over "
        f"{fits[0]['distortion']:.0%} is {'; '.join(parts)}."
    )
