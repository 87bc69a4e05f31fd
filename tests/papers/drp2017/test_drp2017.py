from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.svm import SVC

from widemargin import LinearSVM, ProjectedSVM
from widemargin.data.dataset import Dataset
from widemargin.papers.drp2017 import bounds, claims, projections, smo_variants
from widemargin.papers.drp2017.settings import Bounds, Protocol, Smo
from widemargin.papers.drp2017.smo import best_intercept, smo
from widemargin.reporting.records import GENERATED, JobResult
from widemargin.reporting.results import Results


@pytest.fixture(scope="module")
def data():
    X, y = make_classification(300, 80, n_informative=10, shift=0.5, random_state=0)
    X = X.astype(np.float32)
    return Dataset("toy", "toy", X[:200], 2 * y[:200] - 1, X[200:], 2 * y[200:] - 1)


@pytest.fixture(scope="module")
def theorems():
    settings = Bounds(draws=2, samples=150, features=600, rank=3, dimensions=[64, 128])
    return JobResult("drp2017", "bounds", GENERATED, {}, list(bounds.measure(settings, seed=0)))


def first_seed(model, data):
    """The protocol's seed that gives its only repeat the projection of this `ProjectedSVM`."""
    return model.fit(data.X, data.y).projection_seed_


@pytest.mark.filterwarnings("ignore:.*price of the projection")
@pytest.mark.parametrize("intercept", [False, True])
def test_shared_work_scores_as_separate_fits_of_the_estimators_do(data, intercept):
    seed = first_seed(ProjectedSVM(random_state=4), data)
    protocol = Protocol(seed=seed, repeats=1, C=0.1, train_size=None)
    records = list(projections.compare(data, protocol, [10, 30], folds=3))
    tabled = {r.method: r for r in records if r["tabled"] and r["intercept"] == intercept}
    k = max((r for r in records if r.method == "drp"), key=lambda r: r["mean_cv_accuracy"])["k"]
    assert tabled["rp"]["k"] == tabled["drp"]["k"] == k

    common = {"C": 0.1, "fit_intercept": intercept}
    projected = common | {"n_components": k, "refine": False, "random_state": 4}
    models = {
        "full": LinearSVM(**common),
        "rp": ProjectedSVM(recovery="none", **projected),
        "drp": ProjectedSVM(**projected),
    }
    folds, best_w = (
        StratifiedKFold(3, shuffle=True, random_state=seed),
        models["full"].fit(data.X, data.y).coef_,
    )
    for method, model in models.items():
        (row,) = tabled[method].rows
        held_out = cross_val_predict(model, data.X, data.y, cv=folds)
        model.fit(data.X, data.y)
        assert row["cv_accuracy"] == pytest.approx(100 * np.mean(held_out == data.y), abs=0.6)
        assert row["accuracy"] == pytest.approx(100 * model.score(data.X_test, data.y_test))
        assert row["mean_squared_error"] == pytest.approx(4 * row["error"] / 100)
        assert row["auc"] == pytest.approx(
            roc_auc_score(data.y_test, model.decision_function(data.X_test)), abs=2e-3
        )
        distance = np.linalg.norm(model.coef_ - best_w) / np.linalg.norm(best_w)
        assert row["distance"] == pytest.approx(distance, rel=0.02, abs=0.01)
        assert ("liblinear_seconds" in row) != intercept


def test_liblinear_is_timed_on_the_problem_that_we_solve(data):
    theirs = projections._liblinear(data.X, data.y, 0.1, seed=0).coef_
    ours = LinearSVM(0.1, fit_intercept=False).fit(data.X, data.y).coef_
    assert np.linalg.norm(theirs - ours) < 0.05 * np.linalg.norm(ours)


def test_smo_solved_by_hand():
    found = smo(np.array([[1.0, 1.0], [3.0, 1.0], [9.0, 4.0]]), np.array([-1.0, 1.0, 1.0]), 10.0, 1e-9)
    assert [*found.z, found.b, *found.a] == pytest.approx([1, 0, -2, 0.5, 0.5, 0])


@pytest.mark.parametrize("C", [1e-4, 0.05, 1.0])
def test_smo_finds_libsvms_machine_even_with_repeated_rows(data, C):
    X, y = np.vstack([data.X, data.X[:4]]), np.append(data.y, data.y[:4] * [1, 1, -1, -1]).astype(float)
    found, libsvm = smo(X, y, C, 1e-6), SVC(C=C, kernel="linear", tol=1e-8).fit(X, y)
    assert found.z == pytest.approx(libsvm.coef_[0], abs=1e-3 * np.abs(found.z).max())
    assert found.certificate.converged
    assert found.certificate.relative_gap < 1e-4
    assert found.a @ y == pytest.approx(0, abs=1e-9)


def test_the_best_intercept_has_the_least_hinge_loss(data):
    scores, y = data.X[:, 0].astype(float), data.y
    losses = [np.maximum(1 - y * (scores + b), 0).sum() for b in [best_intercept(scores, y), *(y - scores)]]
    assert losses[0] == pytest.approx(min(losses))


@pytest.mark.filterwarnings("ignore:.*price of the projection")
def test_the_three_kinds_of_smo_are_the_estimators_machines(data):
    options = {"C": 0.05, "loss": "hinge", "tol": 1e-7}
    projected = options | {"n_components": 30, "refine": False, "random_state": 4}
    models = [LinearSVM(**options), ProjectedSVM(recovery="none", **projected), ProjectedSVM(**projected)]
    protocol = Protocol(seed=first_seed(models[2], data), repeats=1, C=0.05, train_size=None)
    records = list(smo_variants.compare(data, protocol, Smo(dimension=30, tol=1e-6)))
    best_w = models[0].fit(data.X, data.y).coef_
    for record, model in zip(records, models, strict=True):
        accuracy = model.fit(data.X, data.y).score(data.X_test, data.y_test)
        assert record["mean_accuracy"] == pytest.approx(100 * accuracy, abs=1.1)
        distance = np.linalg.norm(model.coef_ - best_w) / np.linalg.norm(best_w)
        assert record["mean_distance"] == pytest.approx(distance, rel=0.02)
    full, rp, drp = (record["mean_megabytes"] for record in records)
    assert rp < full < drp


@pytest.mark.parametrize(
    ("claim", "column", "spoilt"),
    [
        (claims.recovers, "drp_error", 50.0),
        (claims.rp_does_not_recover, "rp_error", 0.1),
        (claims.margin_is_bounded, "drp_margin", 0.0),
        (claims.margin_is_bounded, "rp_margin", 0.0),
        (claims.ball_is_bounded, "projected_ball", 3.0),
        (claims.ball_is_bounded, "recovered_ball", 1.1),
    ],
)
def test_a_theorem_holds_on_low_rank_data_and_its_claim_can_fail(theorems, claim, column, spoilt):
    assert [each.outcome for each in claim.judge(Results([theorems]))] == ["holds"]
    records = [replace(r, rows=[row | {column: spoilt} for row in r.rows]) for r in theorems.records]
    assert [each.outcome for each in claim.judge(Results([replace(theorems, records=records)]))] == ["fails"]


def test_epsilon_is_at_least_one_below_the_rank(theorems):
    assert min(record["epsilon"].min() for record in Results([theorems]).where(rank="full")) >= 1 - 1e-9


def test_distances_are_kept_and_that_claim_can_fail(theorems, outcome):
    assert outcome(claims.keeps_distances, {"bounds": theorems.records}) == "holds"
    records = [replace(record, metrics={"mean_distorted": 0.9}) for record in theorems.records]
    assert outcome(claims.keeps_distances, {"bounds": records}) == "fails"
