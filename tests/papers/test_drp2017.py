from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from widemargin import LinearSVM, ProjectedSVM
from widemargin.data.dataset import Dataset
from widemargin.papers.drp2017 import bounds, claims, projections
from widemargin.papers.drp2017.settings import Bounds, Protocol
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


@pytest.mark.filterwarnings("ignore:.*price of the projection")
@pytest.mark.parametrize("centred", [False, True])
def test_shared_work_scores_as_separate_fits_of_the_estimators_do(data, centred):
    protocol = Protocol(seed=3, repeats=2, C=0.1, train_size=None)
    records = list(projections.compare(data, protocol, [10, 30], folds=3, centred=centred))
    first_repeat = {r["k"]: r.rows[0]["cv_accuracy"] for r in records if r.method == "drp"}
    tabled = {record.method: record for record in records if record["tabled"]}
    k = max(first_repeat, key=first_repeat.get)
    assert tabled["rp"]["k"] == tabled["drp"]["k"] == k

    common = {"C": 0.1, "fit_intercept": centred}
    projected = common | {"n_components": k, "refine": False, "random_state": 4}
    models = {
        "full": LinearSVM(**common),
        "rp": ProjectedSVM(recovery="none", **projected),
        "drp": ProjectedSVM(**projected),
    }
    folds = StratifiedKFold(3, shuffle=True, random_state=4)
    for method, model in models.items():
        row = tabled[method].rows[1]
        held_out = cross_val_predict(model, data.X, data.y, cv=folds)
        assert row["cv_accuracy"] == pytest.approx(100 * np.mean(held_out == data.y), abs=0.6)
        assert row["accuracy"] == pytest.approx(
            100 * model.fit(data.X, data.y).score(data.X_test, data.y_test)
        )
        assert row["mean_squared_error"] == pytest.approx(4 * row["error"] / 100)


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
    assert [each.verdict for each in claim.judge(Results([theorems]))] == ["holds"]
    records = [replace(r, rows=[row | {column: spoilt} for row in r.rows]) for r in theorems.records]
    assert [each.verdict for each in claim.judge(Results([replace(theorems, records=records)]))] == ["fails"]


def test_epsilon_is_at_least_one_below_the_rank(theorems):
    assert min(record["epsilon"].min() for record in Results([theorems]).where(rank="full")) >= 1 - 1e-9
