"""`widemargin.svm` keeps scikit-learn's conventions."""

import inspect
import json
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import sklearn.svm
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils.estimator_checks import estimator_checks_generator

from widemargin import svm
from widemargin.decision import most_voted

SHARED = [name for name in svm.__all__ if name != "SVRCV"]
KERNEL_MACHINES = [name for name in SHARED if "Linear" not in name]
PAGE = Path(__file__).parents[2] / "docs" / "scikit-learn.md"


@pytest.fixture
def blobs():
    return make_blobs(80, 3, centers=4, cluster_std=3, random_state=0)


@pytest.mark.parametrize(
    "estimator",
    [*(getattr(svm, name)() for name in SHARED), svm.SVRCV(2, 2, 1), svm.SVC(kernel="precomputed")],
    ids=repr,
)
def test_passes_scikit_learns_checks(estimator, subtests):
    for instance, check in estimator_checks_generator(estimator):
        name = check.func.__name__
        if name == "check_array_api_input":  # It skips itself unless SciPy was started in array-API mode.
            continue
        if "equivalence" in name:
            # Weights equal repeated rows only at the optimum itself, and "scale" takes no account of them.
            # One of these checks' classes is too small for the default nu.
            exact = {"tol": 1e-11, "gamma": 0.3, "nu": 0.25}
            instance = clone(instance).set_params(
                **{key: exact[key] for key in exact.keys() & vars(instance)}
            )
        with subtests.test(name):
            check(instance)


def test_scikit_learns_own_tests_pass_except_those_that_the_docs_list():
    runner = Path(__file__).with_name("scikit_learns_suite.py")
    output = subprocess.run([sys.executable, runner], capture_output=True, text=True, check=True).stdout
    result, page = json.loads(output.splitlines()[-1]), PAGE.read_text()
    assert result["passed"] >= 225
    if f"scikit-learn {result['scikit-learn']}" in page:  # Other versions have other tests.
        assert {name.split("::")[1] for name in result["failed"]} <= set(re.findall(r"`(test_\w+)`", page))
        assert result["passed"] >= int(re.search(r"(\d+) of the \d+ cases", page)[1])


@pytest.mark.parametrize("name", SHARED)
def test_has_scikit_learns_parameters_in_its_order_with_its_defaults(name):
    ours, theirs = (
        [
            (each.name, each.kind, False if each.default == "deprecated" else each.default)
            for each in inspect.signature(getattr(module, name)).parameters.values()
        ]
        for module in (svm, sklearn.svm)
    )
    assert ours == theirs


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("name", SHARED)
def test_has_scikit_learns_attributes_in_its_layout(name, n_classes, container):
    X, y = make_blobs(60, 4, centers=n_classes, cluster_std=6, center_box=(0, 20), random_state=1)
    X, options = X / 10, {"kernel": "linear"} if name in KERNEL_MACHINES else {"max_iter": 10**6}
    ours, theirs = (
        getattr(each, name)(tol=1e-9, **options).fit(container(X), y) for each in (svm, sklearn.svm)
    )
    public = {each for each in dir(theirs) if each.endswith("_") and each[0] != "_"} - {"probA_", "probB_"}
    for attribute in public:
        mine, wanted = getattr(ours, attribute), getattr(theirs, attribute)
        assert sparse.issparse(mine) == sparse.issparse(wanted), attribute
        mine, wanted = (each.toarray() if sparse.issparse(each) else each for each in (mine, wanted))
        assert np.shape(mine) == np.shape(wanted), attribute
        if attribute != "n_iter_":
            assert_allclose(mine, wanted, rtol=1e-3, atol=1e-3, err_msg=attribute)


def test_tied_votes_go_where_scikit_learn_sends_them():
    X, y = make_blobs(100, centers=5, cluster_std=5, random_state=0)
    grid = np.random.default_rng(0).uniform(-20, 20, (3000, 2))
    answers = {}
    for break_ties in (False, True):
        ours, theirs = (each.SVC(tol=1e-9, break_ties=break_ties).fit(X, y) for each in (svm, sklearn.svm))
        answers[break_ties] = ours.predict(grid)
        assert_array_equal(answers[break_ties], theirs.predict(grid))
    assert np.sum(answers[False] != answers[True]) > 3


def test_an_output_of_zero_votes_for_the_later_class():
    X, y = [[-1.0], [1.0]], ["a", "b"]
    assert sklearn.svm.SVC(kernel="linear").fit(X, y).predict([[0.0]]) == ["b"]
    assert most_voted(np.zeros((1, 1))) == [1]
    assert most_voted(np.zeros((1, 3))) == [2]


@pytest.mark.parametrize("name", svm.__all__)
def test_survives_pickling_and_a_fit_that_fails(name, blobs):
    X, y = blobs
    model = getattr(svm, name)().fit(X, y)
    before = model.predict(X)
    with pytest.raises(ValueError, match="weight"):
        model.fit(X, y, sample_weight=np.zeros(len(y)))
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), before)


@pytest.mark.parametrize("name", SHARED)
def test_warns_at_the_caller_when_stopped_early(name, blobs):
    with pytest.warns(ConvergenceWarning, match=name) as caught:
        model = getattr(svm, name)(max_iter=1, tol=1e-9).fit(*blobs)
    assert caught[0].filename == __file__
    assert not model.certificate_.converged
    assert np.all(model.n_iter_ == 1)


@pytest.mark.parametrize(
    ("estimator", "advice"),
    [
        (svm.LinearSVC(penalty="l1", loss="hinge"), "squared_hinge"),
        (svm.LinearSVC(multi_class="crammer_singer"), 'multi_class="ovr"'),
        (svm.NuSVC(nu=0.9), "at most twice the smaller class's share.* 0.5"),
        (svm.SVR(kernel="linear", C=np.inf), "lower C"),
        (svm.SVC(kernel=lambda A, B: A), r"must return the shape \(80, 80\)"),
    ],
)
def test_a_refusal_names_the_way_out(estimator, advice, blobs):
    with pytest.raises(ValueError, match=advice):
        estimator.fit(blobs[0], blobs[1] == 0)


@pytest.mark.parametrize("name", KERNEL_MACHINES)
def test_a_kernel_function_takes_samples_of_any_kind(name):
    def shared_letters(A, B):
        return np.array([[len(set(a) & set(b)) for b in B] for a in A], float)

    words, y = ["abc", "abd", "acd", "xyz", "xyw", "axz"], [0, 0, 0, 1, 1, 1]
    ours, theirs = (
        getattr(m, name)(kernel=shared_letters, tol=1e-9).fit(words, y) for m in (svm, sklearn.svm)
    )
    method = "predict" if name.endswith("R") else "decision_function"
    assert_allclose(getattr(ours, method)(["ab", "zy"]), getattr(theirs, method)(["ab", "zy"]), atol=1e-5)


def test_assigned_weights_change_the_predictions_and_void_the_certificate(blobs):
    X, y = blobs
    model = svm.LinearSVC().fit(X, y)
    scores = model.decision_function(X)
    assert_array_equal(model.sparsify().decision_function(X), scores)
    assert sparse.issparse(model.coef_)
    assert model.densify().certificate_.converged
    model.coef_, model.intercept_ = 2 * model.coef_, 2 * model.intercept_
    assert_allclose(model.decision_function(X), 2 * scores)
    assert not model.certificate_.converged

    built = svm.LinearSVC()
    built.coef_, built.intercept_, built.classes_ = model.coef_, model.intercept_, model.classes_
    assert_array_equal(built.predict(X), model.predict(X))


@pytest.mark.parametrize("name", svm.__all__)
def test_an_unfitted_estimator_has_no_fitted_attribute(name):
    estimator = getattr(svm, name)()
    assert [
        each for each in dir(estimator) if re.fullmatch("[a-z].*_", each) and hasattr(estimator, each)
    ] == []
    with pytest.raises(NotFittedError):
        estimator.predict([[0.0]])
