"""Every CV estimator gives what `GridSearchCV` gives over its plain estimator."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV, StratifiedKFold

from widemargin import KernelSVM, KernelSVMCV, LinearSVM, LinearSVMCV, LqSVM, LqSVMCV

PAIRS = {
    "kernel": (KernelSVMCV([0.3, 3], [0.1], tol=1e-9), KernelSVM(gamma=0.1, tol=1e-9), {"C": [0.3, 3]}),
    "linear": (LinearSVMCV([0.01, 1], tol=1e-11), LinearSVM(tol=1e-11), {"C": [0.01, 1]}),
    "lq": (LqSVMCV(cs=[1, 8], qs=[1]), LqSVM(q=1), {"c": [1, 8]}),
}


@pytest.fixture(params=PAIRS)
def search(request):
    return clone(PAIRS[request.param][0])


def accuracy_of_class_one(estimator, X, y):
    return np.mean(estimator.predict(X)[y == 1] == 1)


@pytest.mark.filterwarnings("ignore:The scoring .* does not support sample_weight")
@pytest.mark.parametrize("name", PAIRS)
@pytest.mark.parametrize(
    ("class_weight", "has_zeros", "scoring"),
    [
        ("balanced", False, None),
        ("balanced", True, "balanced_accuracy"),
        (None, True, None),
        (None, True, accuracy_of_class_one),
    ],
)
def test_each_fold_scores_as_in_a_grid_search(name, class_weight, has_zeros, scoring):
    X, y = make_classification(
        120, 6, n_informative=4, n_classes=3, weights=[0.6, 0.3], flip_y=0.15, random_state=0
    )
    weights = np.random.default_rng(0).integers(0, 3, len(y)).astype(float) if has_zeros else None
    # The folds differ in their classes' shares, so weights taken from all the rows would show.
    by_class = np.argsort(y + np.random.default_rng(1).normal(0, 1.5, len(y)))
    folds = [(np.setdiff1d(by_class, test), test) for test in np.array_split(by_class, 3)]
    ours, plain, grid = PAIRS[name]
    ours = clone(ours).set_params(class_weight=class_weight, cv=folds, scoring=scoring)
    peer = GridSearchCV(clone(plain).set_params(class_weight=class_weight), grid, cv=folds, scoring=scoring)
    [key], options = grid, {} if weights is None else {"sample_weight": weights}
    found, expected = ours.fit(X, y, **options).cv_results_, peer.fit(X, y, **options).cv_results_
    order = np.argsort(found[f"param_{key}"])
    for fold in range(3):
        assert_allclose(found[f"split{fold}_test_score"][order], expected[f"split{fold}_test_score"])


@pytest.mark.filterwarnings("ignore::widemargin.DegenerateModelWarning")
@pytest.mark.parametrize("cv", [None, 4])
def test_groups_stay_together_without_a_splitter_of_their_own(search, cv):
    rng, groups = np.random.default_rng(0), np.tile(np.arange(60), 4)
    X = rng.normal(size=(60, 80))[groups] / 3 + 0.001 * rng.normal(size=(240, 80))
    y = (np.arange(60) % 2)[groups]
    assert clone(search).set_params(cv=StratifiedKFold(4)).fit(X, y).best_score_ > 0.85
    assert search.set_params(cv=cv).fit(X, y, groups=groups).best_score_ < 0.7


@pytest.mark.filterwarnings("ignore:The least populated class")
@pytest.mark.parametrize("search", [KernelSVMCV(), LinearSVMCV(), LqSVMCV()], ids=repr)
def test_a_class_of_one_sample_costs_only_that_sample(search):
    a = [0.1, 0.6, -0.5, 1.3, -0.7, -0.6, 0.7, 1.8, 2.5, 3.4, 2.9, 2.3, 6.9]
    b = [-0.1, 0.1, 0.4, 0.9, -1.3, 0.0, 2.8, 2.3, 2.7, 4.0, 4.4, 3.4, 6.1]
    search.fit(np.column_stack([a, b]), [0] * 6 + [1] * 6 + [2])
    assert search.best_score_ == pytest.approx(12 / 13, abs=0.01)


def test_a_score_of_probabilities_is_refused_before_any_fit(search):
    with pytest.raises(ValueError, match="needs probabilities"):
        search.set_params(scoring="neg_log_loss").fit(*make_classification(40, random_state=0))


@pytest.mark.parametrize(
    "search", [KernelSVMCV(Cs=5, gammas=1), LinearSVMCV(Cs=5), LqSVMCV(cs=5, qs=[1])], ids=repr
)
def test_a_count_stands_for_a_grid(search):
    assert len(search.fit(*make_classification(40, random_state=0)).cv_results_["params"]) == 5


def test_the_best_estimator_is_the_plain_one_with_the_final_fit(search):
    X, y = make_classification(60, 6, n_informative=4, n_classes=3, random_state=0)
    assert not hasattr(search, "best_estimator_")
    best = search.set_params(class_weight={0: 3}).fit(X, y).best_estimator_
    assert type(best).__name__ + "CV" == type(search).__name__
    assert search.best_params_.items() <= best.get_params().items()
    assert not hasattr(best, "cv_results_")
    assert_allclose(best.decision_function(X), search.decision_function(X), rtol=0)
    assert_allclose(clone(best).fit(X, y).decision_function(X), search.decision_function(X), atol=1e-6)
