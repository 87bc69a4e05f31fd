"""Problems large enough for rows and columns to be generated, held against SciPy's whole LP."""

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog
from sklearn.datasets import make_classification, make_moons

from widemargin.kernels import Kernel
from widemargin.solvers import lp
from widemargin.solvers.lp import generation
from widemargin.threads import Team, team_of


def whole_optimum(M, y, costs):
    n, m = M.shape
    rows = sparse.hstack(
        [sparse.csr_array(-np.column_stack([y[:, None] * M, y, -np.ones(n)])), -sparse.eye(n)]
    )
    bounds = [(-1, 1)] * m + [(None, None)] + [(0, None)] * (n + 1)
    prices = np.concatenate([np.zeros(m + 1), [-1], costs])
    return linprog(prices, rows, np.zeros(n), bounds=bounds, options={"presolve": False}).fun


def moons(size, noise):
    X, y = make_moons(size, noise=noise, random_state=0)
    return Kernel("rbf", 1.0).matrix(X), 2.0 * y - 1


def features(size, width):
    X, y = make_classification(size, width, n_informative=10, flip_y=0.1, weights=[0.7], random_state=0)
    return X, 2.0 * y - 1


@pytest.mark.parametrize("build", [lp.SampleDesign, lp.SampleDesign.of], ids=["computed", "stored"])
@pytest.mark.parametrize(("noise", "nu"), [(0.05, 1e-9), (0.3, 0.4)])
def test_generated_rows_reach_the_whole_optimum(build, noise, nu):
    K, y = moons(450, noise)
    sizes = np.random.default_rng(0).uniform(1, 2, len(y))
    costs, lines = np.minimum(lp.class_shares(sizes, y) / nu, 1), []
    solution = lp.solve(build(K, np.arange(len(y)), sizes, Team()), y, costs, report=lines.append)
    optimum = whole_optimum(K.block() * sizes, y, costs)
    assert solution.certificate.objective == pytest.approx(optimum, rel=1e-6)
    assert solution.certificate.dual_objective <= optimum + 1e-9 * abs(optimum)
    assert int(lines[-1].split()[2]) < len(y)


@pytest.mark.parametrize("shape", [(2000, 15), (40, 4000)], ids=["tall", "wide"])
def test_features_reach_the_whole_optimum_from_a_part_of_it(shape):
    X, y = features(*shape)
    costs, lines = lp.class_shares(np.ones(len(y)), y) / 0.7, []
    solution = lp.solve(lp.FeatureDesign.of(X), y, costs, report=lines.append)
    assert solution.certificate.objective == pytest.approx(whole_optimum(X, y, costs), rel=1e-6)
    _, _, rows, _, columns, *_ = lines[-1].split()
    assert int(rows) * int(columns) < X.size / 2


def test_sparse_blocks_reach_the_whole_optimum():
    X = sparse.random_array((350, 900), density=0.01, format="csr", rng=0)
    y = np.where(X @ np.random.default_rng(0).normal(size=900) > 0, 1.0, -1.0)
    design, costs = lp.FeatureDesign.of(X), lp.class_shares(np.ones(350), y) / 0.3
    assert design.is_sparse
    optimum = whole_optimum(X.toarray(), y, costs)
    assert lp.solve(design, y, costs).certificate.objective == pytest.approx(optimum, rel=1e-6)


def test_a_penalty_finds_the_nu_that_defines_it():
    X, y = features(600, 15)
    shares = lp.class_shares(np.ones(len(y)), y)
    nu = lp.solve(lp.FeatureDesign.of(X), y, shares, penalty=0.02).nu
    assert nu * -whole_optimum(X, y, shares / nu) == pytest.approx(
        0.02 * np.abs(y * shares @ X).sum(), rel=1e-4
    )


def test_threads_change_no_digit():
    X, y = features(250, 1500)
    answers = []
    for size in (1, 2):
        with team_of(size) as team:
            answers.append(lp.solve(lp.FeatureDesign.of(X), y, np.ones(250), team=team).a)
    assert np.array_equal(*answers)


def test_a_nearly_singular_kernel_is_still_certified():
    # The optimum is a millionth of the entries' size, which is past what normal equations can resolve.
    K, y = moons(300, 0.3)
    design = lp.SampleDesign.of(K, np.arange(300), np.ones(300), Team())
    certificate = lp.solve(design, y, lp.class_shares(np.ones(300), y) / 0.1).certificate
    assert certificate.converged
    assert 0 < -certificate.objective < 1e-3


def test_a_block_over_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(generation, "MOST_ENTRIES", 100)
    X, y = features(50, 20)
    with pytest.raises(ValueError, match="50 rows by 20 columns"):
        lp.solve(lp.FeatureDesign.of(X), y, np.ones(50))
