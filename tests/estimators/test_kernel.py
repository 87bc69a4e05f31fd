import os
import signal
import subprocess
import sys
import time
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits, make_blobs, make_classification, make_moons
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import pairwise_kernels, rbf_kernel
from sklearn.svm import SVC

from widemargin import DegenerateModelWarning, KernelSVM

SOLVERS = ["auto", "pyomo"]
LOSSES = ["hinge", "squared_hinge", "squared_sum"]


def noisy(n, seed=0, n_classes=2, n_features=8):
    return make_classification(
        n, n_features, n_informative=5, n_classes=n_classes, flip_y=0.1, random_state=seed
    )


def hinge_dual(model, K):
    beta = model.dual_coef_[0]
    return np.abs(beta).sum() - beta @ K[np.ix_(model.support_, model.support_)] @ beta / 2


def true_violation(model, K, y, C):
    """Of a two-class hinge model, in float64 and from its public attributes alone."""
    signs, beta = np.where(y == model.classes_[1], 1.0, -1.0), np.zeros(len(y))
    beta[model.support_] = model.dual_coef_[0]
    gradient = signs - K @ beta
    return gradient[beta < C * (signs > 0)].max() - gradient[beta > -C * (signs < 0)].min()


@pytest.mark.parametrize("solver", SOLVERS)
class TestSolvedByHand:
    def test_the_intercept_is_free(self, solver):
        model = KernelSVM(kernel="linear", C=10, solver=solver).fit([[100], [102]], [0, 1])
        assert_allclose([model.coef_[0, 0], model.intercept_[0]], [1, -101], rtol=1e-6)

    @pytest.mark.parametrize(
        ("loss", "w"), [("hinge", 0.2), ("squared_hinge", 2 / 7), ("squared_sum", 4 / 9)]
    )
    def test_each_loss(self, solver, loss, w):
        # At x = -1 and 1 both slacks are 1 - w, so w minimises w^2 / 2 + 0.1 x loss.
        model = KernelSVM(kernel="linear", C=0.1, loss=loss, solver=solver, tol=1e-7).fit([[-1], [1]], [0, 1])
        assert_allclose(model.coef_, [[w]], rtol=1e-5)

    def test_xor_with_a_hard_margin(self, solver):
        X, y = [[1, 1], [-1, -1], [1, -1], [-1, 1]], [0, 0, 1, 1]
        model = KernelSVM(np.inf, "poly", 2, 1.0, 1.0, solver=solver, tol=1e-7).fit(X, y)
        assert_allclose(model.dual_coef_, [[-1 / 8, -1 / 8, 1 / 8, 1 / 8]], rtol=1e-5)
        assert_allclose(model.decision_function([[2, 3]]), [-6], rtol=1e-5)

    def test_kernel_values_past_float32(self, solver):
        model = KernelSVM(kernel="poly", degree=7, gamma=1.0, coef0=1, solver=solver).fit(
            [[-1000], [1000]], [0, 1]
        )
        assert_allclose(model.decision_function([[-1000], [1000]]), [-1, 1], rtol=1e-6)

    @pytest.mark.parametrize("data", [([[0], [0]], [0, 1]), ([[0], [1], [2]], [0, 1, 0]), noisy(150)])
    def test_a_hard_margin_that_does_not_exist(self, solver, data):
        with pytest.raises(ValueError, match=r"not separable.*finite C"):
            KernelSVM(np.inf, "linear", solver=solver).fit(*data)


@given(
    seed=st.integers(0, 999),
    loss=st.sampled_from(LOSSES),
    kernel=st.sampled_from(["linear", "poly", "rbf", "potential"]),
    C=st.sampled_from([0.01, 1.0, 100.0]),
)
def test_both_solvers_reach_one_objective(seed, loss, kernel, C):
    X, y = noisy(40, seed)
    weights = np.random.default_rng(seed).uniform(0.5, 2, 40)
    fast, general = (
        KernelSVM(C, kernel, coef0=1, loss=loss, solver=solver, tol=tol).fit(X, y, weights).certificate_[0]
        for solver, tol in [("auto", 1e-8), ("pyomo", 1e-3)]
    )
    assert fast.objective == pytest.approx(general.dual_objective, rel=1e-5)
    assert fast.relative_gap < 1e-5


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("C", [0.01, 1, 10_000])
def test_few_positives_give_scikit_learns_objective(solver, C):
    X, y = np.random.default_rng(0).normal(size=(40, 3)), np.arange(40) < 4
    K, peer = rbf_kernel(X, gamma=0.3), SVC(C=C, gamma=0.3, tol=1e-8).fit(X, y)
    model = KernelSVM(C, gamma=0.3, solver=solver, tol=1e-5).fit(X, y)
    assert hinge_dual(model, K) == pytest.approx(hinge_dual(peer, K), rel=1e-6)


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_weights_give_scikit_learns_decisions(kernel, container):
    X, y = noisy(1600)
    weights = np.random.default_rng(0).uniform(0.1, 2, len(y))
    parameters = {"kernel": kernel, "gamma": 0.05, "coef0": 1.0, "C": 0.5, "class_weight": {0: 2, 1: 1}}
    model, peer = KernelSVM(**parameters).fit(container(X), y, weights), SVC(**parameters).fit(X, y, weights)
    K = pairwise_kernels(X, metric=kernel, filter_params=True, gamma=0.05, coef0=1.0)
    assert model.certificate_[0].dual_objective == pytest.approx(hinge_dual(peer, K), rel=1e-5)
    assert_allclose(model.decision_function(container(X)), peer.decision_function(X), atol=0.02)
    assert_allclose(
        model.decision_function(X), K[:, model.support_] @ model.dual_coef_[0] + model.intercept_, atol=1e-4
    )


def test_very_sparse_and_wide_data_with_one_large_column():
    rng = np.random.default_rng(0)
    narrow = sparse.hstack(
        [sparse.random_array((700, 300), density=0.02, rng=rng), 1e9 + rng.random((700, 1))]
    ).tocsr()
    y = narrow @ np.append(rng.normal(size=300), 0) > 0
    wide = sparse.csr_array((narrow.data, narrow.indices * 1000, narrow.indptr), shape=(700, 5_000_000))
    dense = narrow.toarray() - np.eye(301)[300] * 1e9
    expected = SVC(gamma=0.3).fit(dense[:600], y[:600]).decision_function(dense[600:])
    assert_allclose(
        KernelSVM(gamma=0.3).fit(wide[:600], y[:600]).decision_function(wide[600:]), expected, atol=5e-3
    )


def test_one_against_one_gives_scikit_learns_machines():
    X, y = load_digits(return_X_y=True)
    model, peer = KernelSVM(C=10).fit(X, y), SVC(C=10, decision_function_shape="ovo").fit(X, y)
    assert_allclose(model.machine_scores(X), -peer.decision_function(X), atol=5e-3)
    assert_array_equal(model.predict(X), peer.predict(X))


@pytest.mark.parametrize("loss", LOSSES)
def test_one_against_the_rest_is_one_fit_for_each_class(loss):
    X, y = noisy(1500, n_classes=3)
    model = KernelSVM(multiclass="ovr", loss=loss, C=0.1).fit(X, y)
    for label in range(3):
        alone = KernelSVM(loss=loss, C=0.1, tol=1e-7).fit(X, y == label)
        assert_allclose(model.decision_function(X)[:, label], alone.decision_function(X), atol=0.02)


def test_the_squared_sum_is_the_hinge_at_twice_C_times_the_total_slack():
    X, y = noisy(900)
    model = KernelSVM(0.01, loss="squared_sum", tol=1e-7).fit(X, y)
    slack = np.maximum(1 - (2 * y - 1) * model.decision_function(X), 0).sum()
    assert_allclose(
        model.decision_function(X), SVC(C=0.02 * slack, tol=1e-6).fit(X, y).decision_function(X), atol=1e-3
    )


def test_potential_callable_and_precomputed_kernels_agree():
    X, y = noisy(700, n_classes=3)
    train, test = X[:600], X[600:]

    def potential(A, B):
        return np.exp(-0.2 * cdist(A, B))

    expected = KernelSVM(kernel="potential", gamma=0.2, tol=1e-8).fit(train, y[:600]).machine_scores(test)
    called = KernelSVM(kernel=potential, tol=1e-8).fit(train, y[:600])
    given = KernelSVM(kernel="precomputed", tol=1e-8).fit(potential(train, train), y[:600])
    assert_allclose(called.machine_scores(test), expected, atol=1e-6)
    assert_allclose(given.machine_scores(potential(test, train)), expected, atol=1e-6)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("scale", "offset"), [(2.0**-100, 0), (2.0**100, 0), (1, 2**14)])
@pytest.mark.parametrize("kernel", ["linear", "rbf", "potential"])
def test_scale_and_offset_change_nothing(kernel, scale, offset, dtype):
    X, y = noisy(600)
    X = np.round(X * 64) / 64  # so that float32 holds the moved data exactly
    moved = (X * scale + offset).astype(dtype)
    model = KernelSVM(C=scale**-2 if kernel == "linear" else 1, kernel=kernel).fit(moved, y)
    assert_allclose(
        model.decision_function(moved), KernelSVM(kernel=kernel).fit(X, y).decision_function(X), atol=0.02
    )


@pytest.mark.parametrize("n", [300, 2000])
def test_an_unscaled_linear_problem_converges(n):
    X, y = noisy(n)
    certificate = KernelSVM(kernel="linear").fit(X * np.logspace(0, 3, 8), y).certificate_[0]
    assert certificate.relative_gap < 1e-3


@pytest.mark.parametrize(("C", "precision"), [(1, "float32"), (1e5, "float64")])
def test_the_certificate_holds_in_float64(C, precision):
    X, y = make_moons(2000, noise=0.3, random_state=0)
    model = KernelSVM(C, gamma=1.0).fit(X.astype(np.float32), y)
    certificate = model.certificate_[0]
    violation = true_violation(model, rbf_kernel(X.astype(np.float32).astype(float), gamma=1.0), y, C)
    assert model.precision_ == precision
    assert violation <= certificate.violation + certificate.rounding + 1e-7 <= 1e-3 + 1e-7


def test_a_far_cluster_does_not_spoil_float32():
    X, y = make_moons(1200, noise=0.2, random_state=0)
    X[::20] += 3000
    model = KernelSVM(10, gamma=2.0).fit(X, y)
    assert true_violation(model, np.exp(-2 * cdist(X, X, "sqeuclidean")), y, 10) <= 1e-3


def test_decomposition_never_lowers_the_dual():
    history = KernelSVM(10, tol=1e-6).fit(*noisy(1500)).certificate_[0].history
    assert len(history) > 3
    assert np.diff(history).min() > -1e-9


def test_a_hard_margin_meets_its_identities():
    X, y = make_blobs(1000, centers=[[0, 0], [9, 9]], random_state=0)
    model = KernelSVM(np.inf, "linear", tol=1e-9).fit(X, y)
    squared_norm = (model.coef_**2).sum()
    assert squared_norm == pytest.approx(np.abs(model.dual_coef_).sum())
    assert model.certificate_[0].objective == pytest.approx(squared_norm / 2)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_threads_change_no_bit_and_a_small_cache_no_answer(n_classes):
    X, y = noisy(3000, n_classes=n_classes)
    one, two, cramped = (
        KernelSVM(**each).fit(X, y) for each in [{"n_jobs": 1}, {"n_jobs": 2}, {"cache_size": 0.5}]
    )
    assert_array_equal(one.dual_coef_, two.dual_coef_)
    assert_allclose(cramped.machine_scores(X), one.machine_scores(X), atol=0.01)


@given(
    seed=st.integers(0, 999),
    C=st.sampled_from([0.3, 30.0]),
    flipped=st.sampled_from([0.0, 0.1]),
    cache_size=st.sampled_from([0.02, 0.3]),
)
def test_samples_that_were_shrunk_away_are_checked_in_the_end(seed, C, flipped, cache_size):
    X, y = make_classification(900, 8, n_informative=5, flip_y=flipped, random_state=seed)
    model, K = KernelSVM(C, gamma=0.1, cache_size=cache_size).fit(X, y), rbf_kernel(X, gamma=0.1)
    certificate = model.certificate_[0]
    assert true_violation(model, K, y, C) <= 1e-3
    assert certificate.dual_objective == pytest.approx(hinge_dual(model, K), rel=1e-5)
    assert np.diff(certificate.history).min() > -1e-5 * certificate.dual_objective


def test_a_small_cache_does_not_multiply_the_kernel_values_computed():
    X, y = make_classification(6000, 10, n_informative=8, flip_y=0, random_state=0)
    sizes = []

    def counted(A, B):
        sizes.append(len(A) * len(B))
        return rbf_kernel(A, B, gamma=0.1)

    model = KernelSVM(10, counted, cache_size=4).fit(X, y)
    assert sum(sizes) < 11 * len(model.support_) * len(X)  # on all the samples throughout, it is 15


def test_threads_change_no_bit_when_some_machines_outgrow_float32():
    X, y = noisy(1500, n_classes=4)
    one, two = (KernelSVM(1e5, gamma=0.003, n_jobs=n).fit(X, y) for n in (1, 2))
    assert one.precision_ == "float64"
    assert_array_equal(one.dual_coef_, two.dual_coef_)


def test_memory_stays_within_the_cache():
    X, y = noisy(8000)  # its kernel matrix would take 244 MB
    KernelSVM().fit(X[:2000], y[:2000])
    tracemalloc.start()
    KernelSVM(cache_size=20, n_jobs=2).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < (20 + 2 * 2) * 2**20 + 6 * X.nbytes  # each thread also has a block of 2 MB


def test_many_classes_are_predicted_in_little_memory(monkeypatch):
    X, y = make_blobs(600, 5, centers=60, cluster_std=2, random_state=0)
    model, many = KernelSVM(10).fit(X, y), np.tile(X, (10, 1))  # all its machine scores would take 81 MB
    assert model.precision_ == "float32"
    monkeypatch.setattr("widemargin.decision.SCORES_AT_ONCE", 2**18)
    tracemalloc.start()
    predicted = model.predict(many)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30 * 2**20
    assert_array_equal(predicted, np.tile(SVC(C=10, break_ties=True).fit(X, y).predict(X), 10))


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_ctrl_c_stops_a_long_fit():
    program = """
import signal, numpy as np, widemargin
signal.signal(signal.SIGINT, signal.default_int_handler)
rng = np.random.default_rng(0)
X, y = rng.normal(size=(200_000, 10)), rng.integers(0, 3, 200_000)
widemargin.KernelSVM(1e4, n_jobs=2, verbose=1).fit(X, y)
"""
    with subprocess.Popen([sys.executable, "-c", program], stderr=subprocess.PIPE, text=True) as fit:
        try:
            assert any("KKT violation" in line for line in fit.stderr)
            time.sleep(0.3)
            fit.send_signal(signal.SIGINT)
            assert "KeyboardInterrupt" in fit.communicate(timeout=20)[1]
        finally:
            fit.kill()


def test_a_constant_model_warns():
    with pytest.warns(DegenerateModelWarning):
        KernelSVM().fit(np.ones((6, 2)), [0, 1] * 3)


@pytest.mark.parametrize("solver", SOLVERS)
def test_an_unreachable_tolerance_warns(solver):
    with pytest.warns(ConvergenceWarning):
        KernelSVM(100, tol=1e-18, solver=solver).fit(*noisy(60))


def test_a_matrix_that_is_no_kernel_cannot_hang_the_fit():
    with pytest.warns(ConvergenceWarning):
        KernelSVM(kernel="precomputed").fit(np.random.default_rng(0).normal(size=(60, 60)), np.arange(60) % 2)


@pytest.mark.parametrize(
    ("parameters", "X", "message"),
    [
        ({"kernel": "precomputed"}, np.ones((4, 3)), "square"),
        ({"kernel": lambda A, B: np.ones(3)}, np.eye(4), "must return a matrix"),
        ({"kernel": "poly", "degree": 9, "gamma": 1.0}, np.eye(4) * 1e30, "overflow"),
        ({"C": 0}, np.eye(4), "'C' parameter"),
    ],
)
def test_bad_input_is_named(parameters, X, message):
    with pytest.raises(ValueError, match=message):
        KernelSVM(**parameters).fit(X, [0, 1, 0, 1])


def test_float32_steps_that_run_away_are_dropped():
    X, y = noisy(520, n_features=7)  # far from zero, float32 makes this polynomial kernel indefinite
    X += 100
    model = KernelSVM(1e-3, "poly", coef0=1, loss="squared_hinge").fit(X, y)
    beta = model.dual_coef_[0].astype(np.longdouble)
    outputs = (model.kernel_.gamma * X.astype(np.longdouble) @ model.support_vectors_.T + 1) ** 3 @ beta
    slacks = np.maximum(1 - (2 * y - 1) * (outputs + model.intercept_), 0)
    half_norm = beta @ outputs[model.support_] / 2
    dual = np.abs(beta).sum() - half_norm - beta @ beta / 4e-3
    assert half_norm + 1e-3 * slacks @ slacks < (1 + 1e-3) * dual


def test_a_C_past_float64_is_refused():
    with pytest.raises(ValueError, match="more than float64 can resolve"):
        KernelSVM(1e20, "linear").fit(*noisy(100))
