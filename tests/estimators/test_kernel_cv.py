import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs, make_classification, make_moons
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.svm import SVC

from widemargin import KernelSVM, KernelSVMCV

CS, GAMMAS = [0.1, 1.0, 30.0], [0.02, 0.2]


def noisy(n, n_classes=2):
    return make_classification(n, 8, n_informative=5, n_classes=n_classes, flip_y=0.1, random_state=0)


@pytest.mark.parametrize("scoring", [None, "roc_auc", "balanced_accuracy"])
def test_scores_are_those_of_a_grid_search_over_svc(scoring):
    X, y = noisy(600)
    ours = KernelSVMCV(CS, GAMMAS, scoring=scoring, tol=1e-7).fit(X, y)
    peer = GridSearchCV(SVC(tol=1e-7), {"C": CS, "gamma": GAMMAS}, scoring=scoring).fit(X, y)
    assert ours.cv_results_["params"] == peer.cv_results_["params"]
    assert_allclose(ours.cv_results_["split3_test_score"], peer.cv_results_["split3_test_score"], atol=1e-9)
    assert ours.best_params_ == peer.best_params_
    assert_allclose(ours.decision_function(X), peer.decision_function(X), atol=1e-4)


@pytest.mark.parametrize(
    "options",
    [
        {"multiclass": "ovo", "cache_size": 0.5},
        {"multiclass": "ovr", "loss": "squared_sum"},
        {"multiclass": "ovo", "loss": "squared_hinge", "kernel": "poly", "coef0": 1.0},
    ],
)
def test_warm_starts_give_the_scores_of_separate_fits(options):
    X, y = noisy(600, n_classes=3)
    groups, cv = np.arange(600) % 7, GroupKFold(3)
    ours = KernelSVMCV(CS, [0.1], cv=cv, **options).fit(X, y, groups=groups)
    apart = GridSearchCV(KernelSVM(gamma=0.1, **options), {"C": CS}, cv=cv).fit(X, y, groups=groups)
    assert_allclose(ours.cv_results_["mean_test_score"], apart.cv_results_["mean_test_score"], atol=2 / 600)


def test_a_path_that_outgrows_float32_and_ends_at_the_hard_margin():
    X, y = make_moons(700, noise=0.08, random_state=0)
    Cs = [1.0, 1e5, np.inf]
    ours = KernelSVMCV(Cs, [0.1], cv=3).fit(X, y)
    apart = GridSearchCV(KernelSVM(gamma=0.1), {"C": Cs}, cv=3).fit(X, y)
    assert_allclose(ours.cv_results_["mean_test_score"], apart.cv_results_["mean_test_score"])


def test_a_precomputed_kernel_has_only_C_to_choose():
    X, y = noisy(200)
    given, built = (
        KernelSVMCV(CS, kernel="precomputed").fit(rbf_kernel(X, gamma=0.1), y),
        KernelSVMCV(CS, [0.1]).fit(X, y),
    )
    assert list(given.best_params_) == ["C"]
    assert_allclose(given.cv_results_["mean_test_score"], built.cv_results_["mean_test_score"])


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf", "potential"])
def test_default_grids_follow_the_datas_scale(kernel):
    X, y = noisy(200)
    plain, scaled = (KernelSVMCV(kernel=kernel).fit(X * scale, y).predict(X * scale) for scale in (1, 2**20))
    assert_array_equal(plain, scaled)


@pytest.mark.filterwarnings("ignore:The least populated class")
def test_a_class_of_one_sample():
    X, y = make_blobs([20, 20, 1], centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    assert KernelSVMCV().fit(X, y).best_score_ == pytest.approx(40 / 41, abs=0.002)


@pytest.mark.parametrize("grid", [[], [1, -1], ["a"], [np.nan]])
def test_a_bad_grid_is_named(grid):
    with pytest.raises(ValueError, match="Cs must be"):
        KernelSVMCV(grid).fit(*noisy(40))
