import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.preprocessing import StandardScaler

from widemargin.modelling.scaling import Scaler


def test_ordinary_columns_are_standardised_and_the_input_is_kept():
    X = np.random.default_rng(0).normal([0, 1e6], [1e-3, 10], size=(50, 2))
    original = X.copy()
    assert_allclose(Scaler().fit_transform(X), StandardScaler().fit_transform(X), atol=1e-8)
    assert_array_equal(X, original)


def test_gaps_take_the_training_mean_and_empty_or_constant_columns_become_zero():
    X = np.array([[1, np.nan, 0.1], [3, np.nan, 0.1], [np.nan, np.nan, 0.1]])
    assert_allclose(Scaler(scale=False).fit(X).transform(np.full((1, 3), np.nan)), [[2, 0, 0.1]])
    assert_array_equal(Scaler().fit_transform(X)[:, 1:], 0)


def test_rare_values_are_not_magnified():
    X = np.zeros((1000, 2))
    X[0] = 1, 255
    assert_allclose(np.ptp(Scaler().fit_transform(X), axis=0), [1, 8])


def test_sparse_data_stays_sparse_and_is_only_shrunk():
    X = sparse.csr_matrix([[0.5, 0, 0], [0, -40, 0], [0, 10, 0], [0, 0, np.nan]])
    scaled = Scaler().fit_transform(X)
    assert_array_equal(scaled.toarray(), [[0.5, 0, 0], [0, -1, 0], [0, 0.25, 0], [0, 0, 0]])


def test_a_full_matrix_is_scaled_alike_in_either_container():
    X = np.random.default_rng(0).normal(5, 2, size=(20, 3))
    assert_allclose(Scaler().fit_transform(sparse.csr_matrix(X)), Scaler().fit_transform(X))


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("code", [99999, -999])
def test_an_outlier_is_clipped_and_hardly_changes_its_column(container, code):
    X = np.zeros((300, 3))
    X[:, 0] = np.random.default_rng(0).normal(5, 2, 300)
    clean = sparse.csr_matrix(Scaler().fit_transform(container(X))).toarray()[:, 0]
    X[7, 0] = code
    scaled = sparse.csr_matrix(Scaler().fit_transform(container(X))).toarray()[:, 0]
    assert np.delete(scaled, 7).std() > 0.75 * clean.std()
    assert np.argmax(np.sign(code) * scaled) == 7


def test_pixels_share_one_scale():
    random = np.random.default_rng(0)
    X = random.integers(0, 4, (200, 20)) * 85.0
    X[:, 0] = np.where(np.arange(200) < 3, 2, 0)
    X[:, 1] = random.normal(1, 0.001, 200)
    scale = Scaler().fit(X).scale_
    assert_allclose(np.delete(scale, 1), np.sqrt(np.delete(X, 1, axis=1).var(axis=0).mean()))
    assert scale[1] == pytest.approx(X[:, 1].std())


def test_a_new_value_in_a_constant_column_changes_nothing():
    assert_array_equal(Scaler().fit(np.array([[7.0, 1], [7, 3]])).transform(np.array([[255.0, 3]])), [[0, 1]])
