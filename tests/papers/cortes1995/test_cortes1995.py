import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_digits
from sklearn.svm import SVC

from widemargin.data.dataset import Dataset
from widemargin.papers.cortes1995 import digits, plane
from widemargin.papers.cortes1995.images import deslant, smooth
from widemargin.papers.cortes1995.settings import Digits

PLAIN = Digits(
    train_size=None, deslant=False, smoothing=0, pixel_range=(0, 1), kernel_scale=10, Cs=[1e6], held_out=0.25
)


def digit_set(y_test=None):
    X, y = load_digits(return_X_y=True)
    y_test = y[300:700] if y_test is None else y_test
    return Dataset("d", "d", X[:300], y[:300], X[300:700], y_test, image_shape=(8, 8), value_range=(0, 16))


@given(st.sampled_from([-1, 0, 1]), st.integers(-3, 3), st.integers(-3, 3))
def test_a_leaning_stroke_ends_upright_in_the_middle(slant, down, across):
    image, upright, rows = np.zeros((15, 15)), np.zeros((15, 15)), np.arange(-3, 4)
    image[7 + down + rows, 7 + across + slant * rows] = upright[7 + rows, 7] = 1
    np.testing.assert_allclose(deslant(image), upright, atol=1e-9)


@pytest.mark.parametrize("ink", [0, 1])
def test_an_image_with_no_height_is_left_as_it_is(ink):
    image = np.zeros((5, 5))
    image[2] = ink
    np.testing.assert_allclose(deslant(image), image, atol=1e-9)


def test_smoothing_is_a_gaussian_within_each_image():
    stack = np.zeros((2, 9, 9))
    stack[0, 4, 4] = 1
    blurred, blank = smooth(stack, 0.75)
    assert blurred[4, 5] / blurred[4, 4] == pytest.approx(np.exp(-1 / (2 * 0.75**2)))
    assert not blank.any()


@pytest.mark.parametrize(("changes", "fewest"), [(2, 0), (3, 1), (6, 2)])
def test_a_conic_crosses_a_line_at_most_twice(changes, fewest):
    along = np.linspace(-1, 1, changes + 1)
    assert plane.fewest_errors(np.column_stack([along, along]), (-1.0) ** np.arange(changes + 1)) == fewest


def test_the_networks_counts_are_those_of_ten_separate_machines():
    data = digit_set()
    (record,) = digits.network(data, PLAIN, degree=3, seed=0)
    peer = SVC(C=1e6, kernel="poly", degree=3, gamma=0.1, coef0=1)
    scores = np.array(
        [peer.fit(data.X / 16, data.y == d).decision_function(data.X_test / 16) for d in range(10)]
    )
    wrong = (scores > 0) != (np.arange(10)[:, None] == data.y_test)
    np.testing.assert_allclose(record["test_errors"], wrong.sum(axis=1), atol=1)
    assert record["errors"] == pytest.approx(np.sum(scores.argmax(axis=0) != data.y_test), abs=1)
    assert len(record["digit1_mistakes"]) == record["test_errors"][1]
    assert record["feature_dimension"] == 67 * 66 * 65 / 6 - 1


def test_the_test_labels_play_no_part_in_training():
    tuned = PLAIN.model_copy(update={"Cs": [1e-6, 1e-3, 1.0]})
    (true,), (false,) = (digits.network(digit_set(y), tuned, 2, seed=0) for y in (None, np.zeros(400, int)))
    assert true["errors"] < false["errors"]
    for name in ("C", "held_out_errors", "support_vectors"):
        np.testing.assert_array_equal(true[name], false[name])


def test_the_largest_c_is_a_second_record_and_each_error_is_pictured():
    settings = PLAIN.model_copy(update={"Cs": [1e-3, 1e-5]})
    tuned, largest = digits.network(digit_set(), settings, 1, seed=0, largest_too=True)
    assert (tuned["C_chosen"], largest["C_chosen"], largest["C"]) == ("held out", "largest", 1e-3)
    assert len(largest["train_mistakes_labels"]) == largest["train_errors"].sum() > 0
    np.testing.assert_array_equal(
        np.bincount(largest["train_mistakes_machines"], minlength=10), largest["train_errors"]
    )
