"""What every estimator promises, whatever its method."""

import gc
import json
import pickle
import subprocess
import sys
import time
import tracemalloc
from threading import get_ident

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_blobs, make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import estimator_checks_generator
from threadpoolctl import threadpool_info, threadpool_limits

import widemargin
from widemargin.threads import Team

NAMES = [name for name in widemargin.__all__ if "SVM" in name]


def build(name, **parameters):
    estimator = getattr(widemargin, name)()
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=0)
    return estimator.set_params(**parameters)


@pytest.fixture(params=NAMES)
def estimator(request):
    return build(request.param)


@pytest.fixture
def blobs():
    return make_blobs(90, centers=[[0, 4, 0], [4, 0, 0], [0, 0, 4]], random_state=0)


@pytest.mark.filterwarnings("ignore::widemargin.DegenerateModelWarning")
@pytest.mark.filterwarnings("ignore:The least populated class")
@pytest.mark.parametrize("name", NAMES)
def test_passes_scikit_learns_checks(name, subtests):
    for estimator, check in estimator_checks_generator(build(name)):
        check_name = check.func.__name__
        if check_name == "check_array_api_input":  # skips itself unless SciPy was started in array-API mode
            continue
        with subtests.test(check_name):
            # Weights equal repeated rows only at the optimum itself.
            check(clone(estimator).set_params(tol=1e-11) if "equivalence" in check_name else estimator)


def test_certifies_each_machine(estimator, blobs):
    certificates = estimator.fit(*blobs).certificate_
    assert len(certificates) == estimator.machine_scores(blobs[0]).shape[1] == 3
    for machine in certificates:
        assert machine.converged
        assert machine.history
        assert np.isfinite(machine.objective)
        assert machine.gap is not None or machine.violation is not None


def test_predicts_the_highest_decision_ties_included(estimator):
    corners = np.array([[0.0, 1.0], [-(0.75**0.5), -0.5], [0.75**0.5, -0.5]])
    estimator.fit(np.repeat(corners, 5, axis=0), np.repeat(["a", "b", "c"], 5))
    grid = np.stack(np.meshgrid(*[np.linspace(-1, 1, 21)] * 2), axis=-1).reshape(-1, 2)
    assert_array_equal(
        estimator.predict(grid), estimator.classes_[estimator.decision_function(grid).argmax(1)]
    )


def test_takes_no_sign_from_the_order_of_rows(estimator):
    X, y = np.repeat([[1.0], [-1.0]], 5, axis=0), np.repeat(["tumour", "normal"], 5)
    forward, backward = clone(estimator).fit(X, y), clone(estimator).fit(X[::-1], y[::-1])
    assert list(forward.classes_) == list(backward.classes_) == ["normal", "tumour"]
    assert forward.decision_function([[1.0]]) > 0
    assert_allclose(forward.decision_function(X), backward.decision_function(X), atol=1e-3)


def test_sparse_input_with_64_bit_indices_predicts_as_dense_does(estimator, blobs):
    X, y = blobs
    wide = sparse.csr_matrix(X)
    wide.indices, wide.indptr = wide.indices.astype(np.int64), wide.indptr.astype(np.int64)
    assert_array_equal(clone(estimator).fit(wide, y).predict(wide), estimator.fit(X, y).predict(X))


def test_threads_do_not_change_the_model(estimator, monkeypatch):
    X, y = make_classification(1300, 20, n_informative=10, n_classes=3, flip_y=0.05, random_state=0)
    if "Linear" in repr(estimator) or "Projected" in repr(estimator):  # These share only large problems.
        X, y = np.tile(X, (8, 1)), np.tile(y, 8)
    if "Cs" in estimator.get_params():
        estimator.set_params(Cs=2, cv=2)
    threads, share_out = set(), Team.map

    def watched(team, function, tasks):
        def run(task):
            threads.add(get_ident())
            time.sleep(0.002 * (len(threads) == 1))  # This gives a second thread the time to start.
            return function(task)

        return share_out(team, run, tasks)

    one = clone(estimator).set_params(n_jobs=1).fit(X, y).decision_function(X)
    monkeypatch.setattr(Team, "map", watched)
    estimator.set_params(n_jobs=2).fit(X, y)
    assert len(threads) > 1
    assert_allclose(estimator.decision_function(X), one, rtol=1e-9, atol=1e-12)


def test_fits_in_joblibs_threads_leave_blas_as_it_was(estimator, blobs):
    with threadpool_limits(2):
        before = threadpool_info()
        with parallel_config(backend="threading"):
            cross_val_score(estimator, *blobs, cv=6, n_jobs=3, error_score="raise")
        assert threadpool_info() == before


@pytest.mark.parametrize("name", ["KernelSVM", "LPSVM"])
def test_pyomo_solves_in_two_threads_at_once(name, blobs):
    alone = cross_val_score(build(name, solver="pyomo"), *blobs, cv=4)
    with parallel_config(backend="threading"):
        assert_array_equal(cross_val_score(build(name, solver="pyomo"), *blobs, cv=4, n_jobs=2), alone)


@pytest.mark.parametrize("failure", [ValueError, KeyboardInterrupt])
def test_a_refit_that_fails_leaves_the_last_fit_whole(estimator, blobs, failure, monkeypatch):
    X, y = blobs
    scores = estimator.fit(X, y).decision_function(X)

    def fail(*_, **__):
        raise failure

    monkeypatch.setattr(type(estimator), "_set_fitted", fail)
    with pytest.raises(failure):
        estimator.fit(X[:, :2], np.array(["a", "b", "b"])[y])
    assert estimator.classes_.tolist() == [0, 1, 2]
    assert_array_equal(estimator.decision_function(X), scores)


def test_the_coefficients_cannot_be_changed_behind_the_certificate(estimator, blobs):
    with pytest.raises(ValueError, match="read-only"):
        estimator.fit(*blobs).intercept_ += 1


def test_a_model_file_holds_the_fit_whatever_was_set_since(estimator, blobs, tmp_path):
    X, y = blobs
    if "degree" in estimator.get_params():
        estimator.set_params(kernel="poly", degree=2, coef0=1.0)
    scores, parameters = estimator.fit(X, y).decision_function(X), estimator.get_params()
    changes = {"degree": 3, "kernel": "rbf", "multiclass": "ovr", "tol": 0.5}
    estimator.set_params(**{name: value for name, value in changes.items() if name in parameters})
    widemargin.save_model(estimator, tmp_path / "model")
    loaded = widemargin.load_model(tmp_path / "model")
    assert type(loaded.estimator) is type(estimator)
    assert json.dumps(loaded.estimator.get_params()) == json.dumps(parameters)
    assert_allclose(loaded.decision_function(X), scores, atol=1e-10)
    assert_array_equal(estimator.decision_function(X), scores)


def test_a_fit_frees_its_memory_without_waiting_for_the_garbage_collector(estimator):
    X, y = make_classification(600 if "CV" in repr(estimator) else 2000, 30, class_sep=2, random_state=0)
    clone(estimator).fit(X, y).predict(X)  # This loads the compiled code.
    gc.disable()
    tracemalloc.start()
    try:
        clone(estimator).fit(X, y).predict(X)
        assert tracemalloc.get_traced_memory()[0] < 100_000
    finally:
        tracemalloc.stop()
        gc.enable()


def test_warns_when_stopped_early(estimator):
    X, y = make_classification(300, 30, n_informative=20, flip_y=0.1, random_state=0)
    with pytest.warns(ConvergenceWarning):
        estimator.set_params(max_iter=1, tol=1e-9).fit(X, y)
    assert not estimator.certificate_.converged


def test_a_class_of_zero_weight_is_left_out(estimator, blobs):
    X, y = blobs
    assert list(estimator.fit(X, y, sample_weight=y != 1).classes_) == [0, 2]


def test_works_inside_scikit_learns_tools(estimator, blobs):
    X, y = pd.DataFrame(blobs[0], columns=["a", "b", "c"]), blobs[1]
    name = type(estimator).__name__.lower()
    grid = {f"{name}__class_weight": [None, "balanced"]}
    search = GridSearchCV(make_pipeline(StandardScaler(), estimator), grid, cv=2, error_score="raise")
    assert pickle.loads(pickle.dumps(search.fit(X, y))).score(X, y) > 0.9
    assert CalibratedClassifierCV(estimator, cv=2).fit(X, y).score(X, y) > 0.9


def test_fitting_loads_none_of_the_workflows_libraries():
    program = f"""
import sys, widemargin
for name in {NAMES}:
    getattr(widemargin, name)().fit([[-1.0]] * 5 + [[1.0]] * 5, [0] * 5 + [1] * 5)
print(sorted({{"snakemake", "mlflow", "pyomo", "matplotlib"}} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
