"""`probability=True`, on every classifier that has it."""

import numpy as np
import pytest
import sklearn.svm
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_digits, make_blobs, make_classification, make_moons
from sklearn.exceptions import NotFittedError
from sklearn.metrics import log_loss
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import PredefinedSplit, cross_val_predict, train_test_split

from widemargin import KernelSVM, KernelSVMCV, LinearSVM, LinearSVMCV
from widemargin.formulations import LOSSES, Examples
from widemargin.formulations.held_out import held_out_outputs
from widemargin.kernels import Kernel
from widemargin.solvers.kernel import Machines, Workspace
from widemargin.svm import SVC, NuSVC

ESTIMATORS = [
    SVC(C=100),
    NuSVC(nu=0.3),
    KernelSVM(C=np.inf),
    KernelSVM(loss="squared_hinge", multiclass="ovr"),
    KernelSVM(loss="squared_sum", class_weight="balanced"),
    KernelSVMCV([10], 2),
    LinearSVM(),
    LinearSVMCV(3),
]


@pytest.fixture(params=ESTIMATORS, ids=repr)
def estimator(request):
    return clone(request.param).set_params(probability=True)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_probabilities_come_near_the_true_ones_and_leave_the_machines_alone(estimator, n_classes):
    X, y, centres = make_blobs(
        2400, 12, centers=n_classes, center_box=(-1, 1), return_centers=True, random_state=1
    )
    truth = np.exp(-((X[400:, None] - centres) ** 2).sum(axis=2) / 2)
    found = estimator.fit(X[:400], y[:400]).predict_proba(X[400:])
    assert_allclose(found.sum(axis=1), 1)
    assert log_loss(y[400:], found) < log_loss(y[400:], truth / truth.sum(axis=1, keepdims=True)) + 0.3
    assert found.max(axis=1).mean() == pytest.approx(np.mean(found.argmax(axis=1) == y[400:]), abs=0.05)
    assert_allclose(np.exp(estimator.predict_log_proba(sparse.csr_array(X[400:]))), found, atol=1e-6)
    plain = clone(estimator).set_params(probability=False).fit(X[:400], y[:400])
    assert_array_equal(estimator.machine_scores(X), plain.machine_scores(X))


@pytest.mark.filterwarnings("ignore::widemargin.DegenerateModelWarning")
def test_noise_that_was_learnt_by_heart_gives_no_confidence(estimator):
    X, y = np.random.default_rng(0).normal(size=(200, 300)), np.arange(200) % 2
    assert estimator.fit(X, y).score(X, y) > 0.6
    assert np.abs(estimator.predict_proba(X) - 0.5).mean() < 0.2


@pytest.mark.parametrize("search", [KernelSVMCV([10], 1), LinearSVMCV([1])], ids=repr)
def test_a_search_keeps_groups_together_for_probabilities_too(search):
    groups = np.tile(np.arange(60), 4)
    X, y = np.random.default_rng(0).normal(size=(60, 80))[groups], groups % 2
    search = clone(search).set_params(probability=True)
    assert search.fit(X, y).predict_proba(X).max(axis=1).mean() > 0.95
    assert search.fit(X, y, groups=groups).predict_proba(X).max(axis=1).mean() < 0.75


@pytest.mark.filterwarnings("ignore:The least populated class")
def test_tiny_classes_and_rows_of_no_weight_are_no_trouble(estimator):
    X, y = make_blobs([5, 4, 1, 3], centers=10 * np.eye(4), random_state=0)
    found = estimator.fit(X, y, sample_weight=y < 3).predict_proba(X)
    assert found.shape == (13, 3)
    assert_array_equal(found[y < 2].argmax(axis=1), y[y < 2])


def test_probabilities_exist_only_if_they_were_fitted(estimator):
    X, y = make_blobs(40, centers=2, random_state=1)
    estimator.fit(X, y).set_params(probability=False).fit(X, y)
    assert not hasattr(estimator, "predict_proba")
    with pytest.raises(NotFittedError, match="Fit again"):
        estimator.set_params(probability=True).predict_proba(X)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.skipif("probability" not in sklearn.svm.SVC().get_params(), reason="scikit-learn has dropped it")
@pytest.mark.parametrize(
    ("data", "most"),
    [
        (load_digits(return_X_y=True), 0.7),
        (make_moons(2000, noise=0.3, random_state=0), 1.01),  # The draw of the folds moves it this much.
        (make_classification(2000, 30, n_informative=15, flip_y=0.1, random_state=0), 1.01),
    ],
)
def test_the_log_loss_is_no_worse_than_scikit_learns(data, most):
    losses = np.zeros(2)
    for seed in range(3):
        X, X_test, y, y_test = train_test_split(*data, train_size=500, random_state=seed)
        models = [
            each(C=10, probability=True, random_state=seed).fit(X, y) for each in (SVC, sklearn.svm.SVC)
        ]
        losses += [log_loss(y_test, model.predict_proba(X_test)) for model in models]
    assert losses[0] <= most * losses[1]


def test_held_out_outputs_are_near_those_of_refitting_each_fold():
    X, y = make_classification(400, 20, n_informative=10, flip_y=0.1, random_state=0)
    kernel, folds = Kernel("rbf", 0.02), np.arange(400) % 5
    examples = Examples(np.arange(400), 2.0 * y - 1, np.ones(400), Machines([400]))
    solution = LOSSES["hinge"](examples, 30.0, Workspace(kernel, X), 1e-3)
    found = held_out_outputs(solution, folds, Workspace(kernel, X))
    peer = sklearn.svm.SVC(C=30, gamma=0.02)
    wanted = cross_val_predict(peer, X, y, cv=PredefinedSplit(folds), method="decision_function")
    support = solution.beta != 0
    assert np.abs(found - wanted)[support].mean() < 0.05
    assert np.abs(solution.outputs + solution.intercept - wanted)[support].mean() > 0.5


@pytest.mark.filterwarnings("ignore::widemargin.DegenerateModelWarning")
def test_a_large_fit_is_calibrated_from_some_of_the_folds():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 2))
    truth = 1 / (1 + np.exp(-X[:, 0]))
    y = rng.random(4000) < truth
    assert (
        np.abs(SVC(kernel="linear", probability=True).fit(X, y).predict_proba(X)[:, 1] - truth).max() < 0.06
    )
    # This kernel's matrix is the identity, so every sample is a free support vector.
    narrow = SVC(C=np.inf, gamma=1e9, tol=1e-10, probability=True).fit(X[:2200], y[:2200])
    assert_allclose(narrow.predict_proba(X[2200:])[:, 1], y[:2200].mean(), atol=0.02)


def test_every_way_to_state_the_kernel_machine_gives_the_same_probabilities():
    X, y = make_classification(90, 6, n_informative=4, n_classes=3, random_state=1)
    model = KernelSVM(gamma=1 / 6, probability=True)
    wanted, K = model.fit(X, y).predict_proba(X), rbf_kernel(X)
    assert_allclose(
        clone(model).set_params(kernel="precomputed").fit(K, y).predict_proba(K), wanted, atol=0.02
    )
    assert_allclose(clone(model).set_params(solver="pyomo").fit(X, y).predict_proba(X), wanted, atol=0.02)
