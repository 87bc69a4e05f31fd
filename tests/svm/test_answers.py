"""The answers of `widemargin.svm`, against scikit-learn, against Pyomo, and against their own certificates.

Everything is recomputed here in float64 from the attributes that scikit-learn documents.
"""

import warnings
from itertools import combinations

import numpy as np
import pyomo.environ as pyo
import pytest
import sklearn.svm
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import make_classification
from sklearn.exceptions import ConvergenceWarning

from widemargin import svm
from widemargin.programs import highs

KERNEL_MACHINES = {
    "SVC": {"C": 3.0},
    "NuSVC": {"nu": 0.6},
    "SVR": {"C": 3.0, "epsilon": 0.2},
    "NuSVR": {"C": 3.0, "nu": 0.4},
    "OneClassSVM": {"nu": 0.3},
}
LINEAR_MACHINES = [
    ("LinearSVC", {"loss": "hinge"}),
    ("LinearSVC", {"loss": "squared_hinge"}),
    ("LinearSVC", {"penalty": "l1"}),
    ("LinearSVR", {"loss": "epsilon_insensitive", "epsilon": 0.3}),
    ("LinearSVR", {"loss": "epsilon_insensitive"}),
    ("LinearSVR", {"loss": "squared_epsilon_insensitive", "epsilon": 0.3}),
]


def draw(name, n, seed, n_classes=3):
    X, y = make_classification(
        n, 6, n_informative=4, n_classes=n_classes, class_sep=1.5, shift=2.0, random_state=seed
    )
    rng = np.random.default_rng(seed)
    targets = np.sin(X[:, 0]) + X[:, 1] / 2 + rng.normal(0, 0.3, n)
    return X / 3, targets if name.endswith("SVR") else y, rng.uniform(0.7, 1.5, n)


def gram(model, A, B):
    gamma, products = model._gamma, A @ B.T
    return {
        "linear": products,
        "poly": (gamma * products + model.coef0) ** model.degree,
        "rbf": np.exp(-gamma * cdist(A, B, "sqeuclidean")),
        "sigmoid": np.tanh(gamma * products + model.coef0),
    }[model.kernel]


def machines(model, y):
    """Each machine's rows, labels, coefficients on those rows, and intercept, from LIBSVM's layout."""
    packed = np.zeros((model.dual_coef_.shape[0], len(y)))
    packed[:, model.support_] = sparse.csr_array(model.dual_coef_).toarray()
    if not hasattr(model, "classes_"):
        yield np.arange(len(y)), y, packed[0], model.intercept_[0]
        return
    sign = 1 if len(model.classes_) == 2 else -1
    for (i, j), b in zip(combinations(range(len(model.classes_)), 2), model.intercept_, strict=True):
        rows = np.flatnonzero((y == i) | (y == j))
        beta = np.where(y == i, packed[j - 1], packed[i])[rows]
        yield rows, np.where(y[rows] == j, 1.0, -1.0), sign * beta, sign * b


def recomputed(model, X, y, weights):
    """Each machine's objective, dual objective and KKT violation, by the textbook's formulas."""
    name = type(model).__name__
    for m, (rows, labels, beta, b) in enumerate(machines(model, y)):
        s, outputs = weights[rows], gram(model, X[rows], X[rows]) @ beta
        f, half_norm, total = outputs + b, beta @ outputs / 2, 0.0
        if name == "OneClassSVM":
            total, low, high, rising, falling = model.nu * s.sum(), 0 * s, s, -outputs, -outputs
            loss, gain = total * b + s @ np.maximum(-f, 0), 0.0
        elif name.endswith("SVC"):
            C = model.C if name == "SVC" else model.C_[m]
            low, high = np.minimum(labels * C * s, 0), np.maximum(labels * C * s, 0)
            rising = falling = labels - outputs
            loss, gain = C * s @ np.maximum(1 - labels * f, 0), labels @ beta
        else:
            C, epsilon = model.C, model.epsilon if name == "SVR" else model.epsilon_
            low, high = -C * s, C * s
            rising = labels - outputs - np.where(beta >= 0, epsilon, -epsilon)
            falling = labels - outputs - np.where(beta > 0, epsilon, -epsilon)
            loss = C * s @ np.maximum(abs(labels - f) - epsilon, 0)
            gain = labels @ beta - epsilon * abs(beta).sum()
        if model.certificate_[m].converged and (name == "NuSVC" or getattr(model, "epsilon_", 0) > 0):
            assert abs(beta).sum() == pytest.approx(model.nu * C * s.sum(), rel=1e-9)
        slack = 1e-12 * (high - low)
        assert np.all((low - slack <= beta) & (beta <= high + slack))
        assert beta.sum() == pytest.approx(total, abs=1e-10 * abs(beta).sum())
        top = rising[beta < high - slack].max(initial=-np.inf)
        yield half_norm + loss, gain - half_norm, top - falling[beta > low + slack].min(initial=np.inf)


def assert_is_true(model, X, y, weights):
    for stated, (objective, dual, violation) in zip(
        model.certificate_, recomputed(model, X, y, weights), strict=True
    ):
        assert stated.objective == pytest.approx(objective, rel=1e-8)
        assert violation <= stated.violation + stated.rounding + 1e-9
        assert violation <= model.tol or not stated.converged
        assert stated.dual_objective == (None if model.kernel == "sigmoid" else pytest.approx(dual, rel=1e-8))


def scores(model, X):
    return model.predict(X) if type(model).__name__.endswith("SVR") else model.decision_function(X)


@pytest.mark.parametrize("name", KERNEL_MACHINES)
@given(
    kernel=st.sampled_from(["rbf", "linear", "poly"]),
    container=st.sampled_from([np.asarray, sparse.csr_matrix]),
    n_classes=st.integers(2, 3),
    seed=st.integers(0, 999),
)
def test_a_kernel_machine_agrees_with_scikit_learn(name, kernel, container, n_classes, seed):
    X, y, weights = draw(name, 90, seed, n_classes)
    options = KERNEL_MACHINES[name] | {"kernel": kernel, "degree": 2, "coef0": 1.0, "tol": 1e-7}
    options |= {"decision_function_shape": "ovo"} if name.endswith("SVC") else {}
    options |= {"class_weight": "balanced"} if name == "SVC" else {}
    ours, theirs = (getattr(m, name)(**options).fit(container(X), y, weights) for m in (svm, sklearn.svm))
    for (rows, _, mine, _), (_, _, wanted, _) in zip(machines(ours, y), machines(theirs, y), strict=True):
        K = gram(theirs, X[rows], X[rows])
        assert mine @ K @ mine == pytest.approx(wanted @ K @ wanted, rel=1e-3)
        assert abs(mine).sum() == pytest.approx(abs(wanted).sum(), rel=1e-3)
    new = container(X + 0.1)
    # LIBSVM keeps its kernel values in float32.
    assert_allclose(scores(ours, new), scores(theirs, new), atol=2e-3, rtol=1e-3)
    if not name.endswith("SVR"):
        assert_array_equal(ours.predict(new), theirs.predict(new))


@pytest.mark.parametrize("name", KERNEL_MACHINES)
@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly", "sigmoid"])
@pytest.mark.parametrize(("n", "cache_size"), [(100, 200), (1700, 2)])  # The larger one works in float32.
def test_a_kernel_machines_certificate_is_true(name, kernel, n, cache_size):
    X, y, weights = draw(name, n, 0)
    weights[::7] = 0
    options = {"kernel": kernel, "cache_size": cache_size, "gamma": 0.05 if kernel == "sigmoid" else "scale"}
    # Without convexity, the search over nu's multiplier may find none that fits. It must then say so.
    may_fail = kernel == "sigmoid" and name.startswith("Nu")
    with warnings.catch_warnings(action="ignore" if may_fail else "error", category=ConvergenceWarning):
        model = getattr(svm, name)(**KERNEL_MACHINES[name], **options).fit(X, y, weights)
    assert_is_true(model, X, y, weights)
    [(_, _, beta, b), *others] = machines(model, y)
    if not others:
        assert_allclose(scores(model, X), gram(model, X, X) @ beta + b, atol=1e-3)


@pytest.mark.parametrize("name", KERNEL_MACHINES)
@pytest.mark.parametrize("max_iter", [1, 30])
def test_a_fit_that_stops_early_says_how_far_it_got(name, max_iter):
    X, y, weights = draw(name, 300, 1)
    with pytest.warns(ConvergenceWarning):
        model = getattr(svm, name)(**KERNEL_MACHINES[name], max_iter=max_iter).fit(X, y, weights)
    assert_is_true(model, X, y, weights)


def test_a_nu_that_leaves_no_margin_is_not_certified():
    X, y = make_classification(200, 4, flip_y=0.4, random_state=0)
    with pytest.warns(ConvergenceWarning, match="raise nu"):
        model = svm.NuSVC(nu=0.05, kernel="linear").fit(X, y)
    assert model.score(X, y) == pytest.approx(svm.SVC(C=100, kernel="linear").fit(X, y).score(X, y), abs=0.02)


@pytest.mark.parametrize(
    ("name", "nu"), [("NuSVC", 1.0), ("NuSVR", 1.0), ("NuSVR", 1e-3), ("OneClassSVM", 1.0)]
)
def test_nu_at_its_limits(name, nu):
    X, y, _ = draw(name, 60, 2)
    y = np.arange(60) % 2 if name == "NuSVC" else y
    model = getattr(svm, name)(nu=nu).fit(X, y)
    assert_is_true(model, X, y, np.ones(60))


def test_nu_svc_multiplies_the_c_that_it_chose_by_the_class_weights():
    X, y, _ = draw("NuSVC", 100, 3, n_classes=2)
    plain, weighted = (svm.NuSVC(class_weight=each, tol=1e-8).fit(X, y) for each in (None, {0: 4}))
    peer = sklearn.svm.SVC(C=plain.C_[0], class_weight={0: 4}, tol=1e-8).fit(X, y)
    assert_allclose(weighted.decision_function(X), peer.decision_function(X), atol=1e-4)


@given(nu=st.floats(0.01, 0.9), gamma=st.sampled_from([0.1, 1, 100]), seed=st.integers(0, 999))
def test_at_most_nu_of_the_training_samples_are_novel_and_a_far_one_is(nu, gamma, seed):
    X = np.random.default_rng(seed).normal(size=(80, 3))
    model = svm.OneClassSVM(nu=nu, gamma=gamma).fit(X)
    assert np.mean(model.predict(X) == -1) <= nu <= len(model.support_) / len(X)
    assert model.predict([[50.0, 0, 0]]) == [-1]


def is_l1(model):
    return getattr(model, "penalty", None) == "l1"


def linear_objective(model, X, y, weights):
    f, b = scores(model, X), np.ravel(model.intercept_)[0] / model.intercept_scaling
    errors = abs(y - f) - model.epsilon if hasattr(model, "epsilon") else 1 - (2 * y - 1) * f
    loss = np.maximum(errors, 0) ** (2 if "squared" in model.loss else 1)
    w = np.append(model.coef_, b)
    return (abs(w).sum() if is_l1(model) else w @ w / 2) + model.C * weights @ loss


@pytest.mark.parametrize(("name", "options"), LINEAR_MACHINES)
@given(
    intercept=st.sampled_from([{"fit_intercept": False}, {}, {"intercept_scaling": 3.3}]),
    container=st.sampled_from([np.asarray, sparse.csr_matrix]),
    C=st.sampled_from([0.05, 2.0]),
    seed=st.integers(0, 999),
)
def test_a_linear_machine_brackets_scikit_learns_objective(name, options, intercept, container, C, seed):
    X, y, weights = draw(name, 120, seed, n_classes=2)
    ours = getattr(svm, name)(C=C, **options, **intercept).fit(container(X), y, weights)
    theirs = getattr(sklearn.svm, name)(
        **ours.get_params() | {"tol": 1e-7, "max_iter": 10**7, "dual": not is_l1(ours)}
    )
    best, [stated] = linear_objective(theirs.fit(X, y, weights), X, y, weights), ours.certificate_
    assert stated.objective == pytest.approx(linear_objective(ours, X, y, weights), rel=1e-10)
    assert stated.dual_objective <= best * (1 + 1e-12)
    assert stated.objective == pytest.approx(best, rel=1.1e-4)


@pytest.mark.parametrize("class_weight", [{0: 5, 2: 0.5}, "balanced"])
def test_linear_svc_weighs_many_classes_as_scikit_learn_does(class_weight):
    X, y, weights = draw("LinearSVC", 150, 0)
    ours, theirs = (
        m.LinearSVC(class_weight=class_weight, tol=1e-10).fit(X, y, weights) for m in (svm, sklearn.svm)
    )
    assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-5)


@pytest.mark.parametrize("C", [1e-4, 0.05, 1.0])
def test_the_l1_penalty_selects_the_features_that_scikit_learn_selects(C):
    X, y = make_classification(80, 200, n_informative=4, n_classes=3, random_state=0)
    ours = svm.LinearSVC(penalty="l1", C=C, tol=1e-9).fit(X, y)
    theirs = sklearn.svm.LinearSVC(penalty="l1", C=C, tol=1e-9, max_iter=10**6, random_state=0).fit(X, y)
    assert_array_equal(ours.coef_ != 0, theirs.coef_ != 0)
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-5)


def optimum_in_pyomo(model, X, y, s):
    """State the primal in w, as each class documents it, and solve it with HiGHS."""
    name, is_linear = type(model).__name__, type(model).__name__.startswith("Linear")

    def build():
        m = pyo.ConcreteModel()
        m.w, m.b, m.rho = pyo.Var(range(X.shape[1])), pyo.Var(), pyo.Var(domain=pyo.NonNegativeReals)
        m.slack, m.rows = pyo.Var(range(len(y)), domain=pyo.NonNegativeReals), pyo.ConstraintList()
        for i, (x, target) in enumerate(zip(X, y.tolist(), strict=True)):
            f = highs.dot(x, m.w.values()) + m.b
            if name.endswith("SVR"):
                width = m.rho if name == "NuSVR" else model.epsilon
                m.rows.add(f - target <= width + m.slack[i])
                m.rows.add(target - f <= width + m.slack[i])
            elif name.endswith("SVC"):
                m.rows.add((2 * target - 1) * f + m.slack[i] >= (m.rho if name == "NuSVC" else 1))
            else:
                m.rows.add(f + m.slack[i] >= 0)
        power = 2 if "squared" in getattr(model, "loss", "") else 1
        loss = sum(weight * m.slack[i] ** power for i, weight in enumerate(s.tolist()))
        loss += getattr(model, "nu", 0) * s.sum() * {"NuSVC": -m.rho, "NuSVR": m.rho}.get(name, m.b)
        norm = sum(each**2 for each in m.w.values()) + int(is_linear) * m.b**2
        if is_l1(model):
            m.sizes = pyo.Var(range(X.shape[1] + 1))
            for size, each in zip(m.sizes.values(), [*m.w.values(), m.b], strict=True):
                m.rows.add(size >= each), m.rows.add(size >= -each)
            norm = 2 * sum(m.sizes.values())
        m.objective = pyo.Objective(expr=norm / 2 + getattr(model, "C", 1) * loss)
        return m

    outcome = highs.solve(build, solver="hipo", ipm_optimality_tolerance=1e-10)
    assert outcome.is_optimal
    return pyo.value(outcome.model.objective), np.array([each.value for each in outcome.model.w.values()])


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((name, options | {"kernel": "linear"}) for name, options in KERNEL_MACHINES.items()),
        *LINEAR_MACHINES,
    ],
)
@pytest.mark.parametrize("seed", range(2))
def test_agrees_with_pyomo(name, options, seed):
    X, y, weights = draw(name, 40, seed, n_classes=2)
    model = getattr(svm, name)(tol=1e-9, **options).fit(X, y, weights)
    objective, w, share = (
        model.certificate_[0].objective,
        np.ravel(model.coef_),
        getattr(model, "nu", 0) * weights.sum(),
    )
    if name == "NuSVC":
        rho = 1 / model.C_[0]
        objective, w = rho**2 * objective - share * rho, rho * w
    elif name == "NuSVR":
        objective += model.C * share * model.epsilon_
    best, best_w = optimum_in_pyomo(model, X, y, weights)
    assert objective == pytest.approx(best, rel=1e-6)
    assert_allclose(w, best_w, rtol=1e-3, atol=1e-3)
