"""Section 6.2: ten machines, each one digit against the rest, on USPS and NIST."""

import math
import timeit
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from sklearn.model_selection import train_test_split

from widemargin import KernelSVM, KernelSVMCV
from widemargin.data.dataset import Dataset
from widemargin.papers.cortes1995.images import deslant, smooth
from widemargin.papers.cortes1995.settings import Digits
from widemargin.reporting.records import Record, certify

MOST_PICTURES = 60
Network: TypeAlias = KernelSVM | KernelSVMCV


@dataclass(frozen=True)
class Part:
    """Training or test digits: the images as distributed, with ink from 0 to 1, and the machines' input."""

    images: np.ndarray
    X: np.ndarray
    y: np.ndarray


def network(
    data: Dataset, digits: Digits, degree: int, seed: int, clock: bool = False, largest_too: bool = False
) -> Iterator[Record]:
    """Choose C on held-out training images, fit to all of them, and count each machine's errors.

    With ``clock``, the last fit is timed on its own: the best of three. With ``largest_too``, a second record
    takes the grid's largest C, since the paper speaks only of a C that is large enough.
    """
    train, test = _parts(data, digits, seed, digits.train_size)
    rows = np.arange(len(train.y))
    split = train_test_split(rows, test_size=digits.held_out, stratify=train.y, random_state=seed)
    Cs, gamma = sorted(digits.Cs), 1 / digits.kernel_scale
    search = KernelSVMCV(Cs, [gamma], cv=[tuple(split)], **_machines(degree)).fit(train.X, train.y)
    held_out_errors = 100 * (1 - search.cv_results_["mean_test_score"])

    def record(model: Network, C: float, chosen: str) -> Record:
        found = _measure(model, train, test, degree)
        found.params |= {"C": C, "C_chosen": chosen, "deslanted": bool(digits.deslant)}
        found.metrics["held_out_error_percent"] = held_out_errors[Cs.index(C)]
        found.arrays |= {"Cs": np.array(Cs), "held_out_errors": held_out_errors}
        return found

    tuned = record(search, search.best_params_["C"], "held out")
    if clock:
        alone = KernelSVM(C=tuned["C"], gamma=gamma, **_machines(degree))
        tuned.metrics["seconds"] = min(timeit.repeat(lambda: alone.fit(train.X, train.y), number=1, repeat=3))
    yield tuned
    if largest_too:
        model = KernelSVM(C=Cs[-1], gamma=gamma, **_machines(degree)).fit(train.X, train.y)
        yield record(model, Cs[-1], "largest")


def _measure(model: Network, train: Part, test: Part, degree: int) -> Record:
    """The errors and support vectors of a fitted network, and of each of its machines."""
    train_wrong, test_wrong = _wrong(model, train), _wrong(model, test)
    support = np.count_nonzero(model.dual_coef_, axis=1)
    errors = np.count_nonzero(model.predict(test.X) != test.y)
    # An image that two machines get wrong is two errors, and is pictured twice.
    machines, images = np.nonzero(train_wrong)
    return Record(
        "support-vector network",
        params={"train_size": len(train.y), "test_size": len(test.y)},
        metrics={
            "errors": errors,
            "error_percent": 100 * errors / len(test.y),
            "mean_support_vectors": support.mean(),
            "feature_dimension": float(math.comb(train.X.shape[1] + degree, degree) - 1),
        },
        rows=[
            {
                "digit": digit,
                "support_vectors": count,
                "train_errors": missed.sum(),
                "test_errors": failed.sum(),
            }
            for digit, count, missed, failed in zip(
                model.classes_, support, train_wrong, test_wrong, strict=True
            )
        ],
        arrays={
            **_pictures("train_mistakes", train, images),
            "train_mistakes_machines": model.classes_[machines],
            **_pictures("digit1_mistakes", test, test_wrong[1]),
        },
        certificate=certify(model.certificate_),
    )


def sample(data: Dataset, digits: Digits, seed: int) -> Iterator[Record]:
    """A few images of each digit, before and after their preparation."""
    train, _ = _parts(data, digits, seed, size=20)
    order = np.argsort(train.y, kind="stable")
    prepared = train.X.reshape(train.images.shape)
    arrays = {"images": train.images[order], "prepared": prepared[order], "labels": train.y[order]}
    yield Record("preparation", arrays=arrays)


def chunking(data: Dataset, digits: Digits, seed: int, size: int) -> Iterator[Record]:
    """One hard-margin machine, by chunking and as one quadratic program."""
    train, _ = _parts(data, digits, seed, size)
    kernel = {"kernel": "poly", "degree": 3, "gamma": 1 / digits.kernel_scale, "coef0": 1.0}
    for method, solver in {"chunking": "auto", "whole QP": "pyomo"}.items():
        model = KernelSVM(C=np.inf, solver=solver, tol=1e-6, **kernel).fit(train.X, train.y == 8)
        (certificate,) = model.certificate_
        yield Record(
            method,
            metrics={"dual_objective": certificate.dual_objective},
            arrays={"history": np.array(certificate.history)},
            certificate=certify(model.certificate_),
        )


def permutation(data: Dataset, digits: Digits, degree: int, seed: int, size: int) -> Iterator[Record]:
    """The same network on the pixels in order, and in one fixed shuffle."""
    train, test = _parts(data, digits, seed, size)
    pixels = np.arange(train.X.shape[1])
    models = [
        (KernelSVM(gamma=1 / digits.kernel_scale, tol=1e-6, **_machines(degree)), order)
        for order in (pixels, np.random.default_rng(seed).permutation(pixels))
    ]
    plain, shuffled = (
        model.fit(train.X[:, order], train.y).predict(test.X[:, order]) for model, order in models
    )
    yield Record(
        "support-vector network",
        params={"train_size": len(train.y), "test_size": len(test.y)},
        metrics={"changed_predictions": np.count_nonzero(plain != shuffled)},
        certificate=certify(each for model, _ in models for each in model.certificate_),
    )


def _machines(degree: int) -> dict[str, Any]:
    return {"kernel": "poly", "degree": degree, "coef0": 1.0, "loss": "squared_sum", "multiclass": "ovr"}


def _parts(data: Dataset, digits: Digits, seed: int, size: int | None) -> tuple[Part, Part]:
    """At most ``size`` training images, and all the test images."""
    assert data.image_shape and data.value_range and data.y_test is not None  # noqa: PT018
    paper, ink = data.value_range
    low, high = digits.pixel_range
    shape = (-1, *data.image_shape)

    def prepare(X: np.ndarray, y: np.ndarray) -> Part:
        images = prepared = ((X - paper) / (ink - paper)).reshape(shape)
        if digits.deslant:
            prepared = np.array([deslant(image) for image in images])
        return Part(images, low + (high - low) * smooth(prepared, digits.smoothing).reshape(X.shape), y)

    X, y = data.X, data.y
    if size and size <= len(y) - 10:  # the split needs one of each digit on its other side too
        X, _, y, _ = train_test_split(X, y, train_size=size, stratify=y, random_state=seed)
    return prepare(X, y), prepare(data.X_test, data.y_test)


def _wrong(model: Network, part: Part) -> np.ndarray:
    """Machines x images: whether the image is on the wrong side."""
    return (model.machine_scores(part.X).T > 0) != (model.classes_[:, None] == part.y)


def _pictures(name: str, part: Part, chosen: np.ndarray) -> dict[str, np.ndarray]:
    return {name: part.images[chosen][:MOST_PICTURES], f"{name}_labels": part.y[chosen]}
