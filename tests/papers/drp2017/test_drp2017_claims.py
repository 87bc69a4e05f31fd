"""The rules of the claims on data, on made-up records that should make each hold, fail and stay undecided."""

import numpy as np
import pytest

from widemargin.papers.drp2017 import claims
from widemargin.papers.drp2017.methods import means
from widemargin.reporting.records import Record

SCATTER = np.array([-1.0, 0.5, 0.0, 1.0, -0.5])
CASES = ("drp", "expected")


def record(method, columns, values, **params):
    """Five repeats, with `values` in each of the `columns`."""
    rows = [
        {"projection_seconds": 0, **dict.fromkeys(columns, value)} for value in np.broadcast_to(values, 5)
    ]
    return Record(method, {"k": 8, "tabled": True} | params, means(rows), rows)


def gisette(columns, full, rp, drp):
    each = {"full": full, "rp": rp, "drp": drp}.items()
    return {"gisette": [record(m, columns, v, intercept=b) for b in (False, True) for m, v in each]}


def smo(columns, full, rp, drp):
    each = {"full": full, "rp": rp, "drp": drp}.items()
    return {"smo": [record(f"{method}-SMO", columns, values) for method, values in each]}


@pytest.mark.parametrize(CASES, [(94, "holds"), (90.3, "undecided"), (80, "fails")])
def test_drp_must_gain_on_rp_by_more_than_the_repeats_scatter(outcome, drp, expected):
    values = 97, 90, drp + SCATTER
    assert outcome(claims.nearer, gisette(claims.MEASURES, *values)) == expected
    assert outcome(claims.nearer_weights, gisette(["distance"], *values)) == expected
    assert outcome(claims.is_more_accurate, gisette(["accuracy", "cv_accuracy"], *values)) == expected
    assert outcome(claims.smo_is_nearer, smo(["error", "error_projected_intercept"], *values)) == expected


def test_one_dimension_at_which_drp_is_further_is_enough(outcome):
    jobs = gisette(claims.MEASURES, 97, 90, 94 + SCATTER)
    for method, values in {"rp": 90, "drp": 80 + SCATTER}.items():
        jobs["gisette"].append(record(method, claims.MEASURES, values, intercept=False, k=16))
    assert outcome(claims.nearer, jobs) == "fails"


@pytest.mark.parametrize(CASES, [(1, "holds"), (1.5, "undecided"), (2.5, "undecided"), (4, "fails")])
def test_times_must_differ_clearly(outcome, drp, expected):
    assert outcome(claims.saves_time, gisette(["liblinear_seconds"], 2, 1, drp)) == expected
    assert outcome(claims.smo_saves_time, smo(["solver_seconds"], 2, 1, drp)) == expected


def test_a_slow_projection_alone_leaves_the_claim_undecided(made_up):
    jobs = smo(["solver_seconds"], 2, 1, 1)
    for row in jobs["smo"][2].rows:
        row["projection_seconds"] = 5
    main, other = claims.smo_saves_time.judge(made_up("drp2017", jobs))
    assert (main.outcome, main.verdict, other.verdict) == ("fails", "undecided", "holds")


@pytest.mark.parametrize(CASES, [(0.9, "holds"), (0.7, "undecided"), (0.5, "fails"), (2, "fails")])
def test_keeps_the_margin(outcome, drp, expected):
    assert outcome(claims.keeps_the_margin, gisette(["margin"], 1, 1, drp)) == expected


@pytest.mark.parametrize(CASES, [(50, "holds"), (95, "undecided"), (140, "fails")])
def test_smo_saves_memory(outcome, drp, expected):
    assert (
        outcome(claims.smo_saves_memory, smo(["megabytes", "optimisation_megabytes"], 100, 40, drp))
        == expected
    )
