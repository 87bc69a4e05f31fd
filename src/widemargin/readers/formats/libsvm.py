"""LIBSVM text, by scikit-learn's parser, with the line of any fault."""

import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from scipy import sparse

from widemargin.errors import InputError
from widemargin.readers.formats import text
from widemargin.readers.options import LARGEST, quoted

BLOCK = 1024  # lines parsed at a time in the search for a fault
_is_pair = re.compile(rb"(qid|-?\d+):").match


def is_libsvm(start: bytes) -> bool:
    """Whether most of the first lines hold index:value pairs and little else."""
    lines = [_tokens(line) for line in start[: 1 << 16].splitlines()[:1000]]
    lines = [tokens for tokens in lines if len(tokens) > 1 or any(map(_is_pair, tokens))]
    paired = sum(2 * sum(1 for token in tokens if _is_pair(token)) >= len(tokens) for tokens in lines)
    return 2 * paired >= len(lines) > 0


def read_libsvm(path: Path, encoding: str) -> tuple[sparse.csr_matrix, np.ndarray | None]:
    """The rows, with each value in the column that its index names, and the labels if there are any."""
    first = next((tokens for line in text.lines(path, encoding) if (tokens := _tokens(line))), None)
    if first is None:
        raise InputError(f"{path} is empty.")
    has_labels = not _is_pair(first[0])

    def lines() -> Iterator[bytes]:
        lines = text.lines(path, encoding)
        return lines if has_labels else (b"0 " + line if _tokens(line) else line for line in lines)

    try:
        X, y = _parse(lines())
    except (ValueError, OverflowError):
        raise InputError(f"{path}, {_first_fault(lines())}.") from None
    if _is_kernel(X):
        raise InputError(
            f"{path} is a precomputed kernel, as for svm-train -t 4: index 0 numbers the samples, and the "
            "rest is a symmetric matrix. Give the features themselves, or in Python use "
            'KernelSVM(kernel="precomputed").'
        )
    return X, y if has_labels else None


def _is_kernel(X: sparse.csr_matrix) -> bool:
    """Whether each row starts with 0:i, and goes on with the kernel's row i."""
    height, width = X.shape
    if not 2 < height < width or np.diff(X.indptr).min() == 0 or X.indices[X.indptr[:-1]].any():
        return False
    serials = X.data[X.indptr[:-1]]
    if len(np.unique(serials)) < height or (serials % 1).any() or serials.min() < 1 or serials.max() >= width:
        return False
    if X.nnz < width:  # A kernel has its diagonal at least, and choosing columns costs memory for each.
        return False
    square = X[:, serials.astype(np.intp)]
    return bool(abs(square - square.T).max() <= 1e-3 * abs(square).max())


class _Stream(io.RawIOBase):
    """Lines, as the file object that the parser asks for."""

    def __init__(self, lines: Iterable[bytes]) -> None:
        self.lines = lines

    def __iter__(self) -> Iterator[bytes]:
        return iter(self.lines)


def _tokens(line: bytes) -> list[bytes]:
    return line.partition(b"#")[0].split()


def _parse(lines: Iterable[bytes]) -> tuple[sparse.csr_matrix, np.ndarray]:
    from sklearn.datasets import load_svmlight_file

    X, y = load_svmlight_file(_Stream(lines), zero_based=True)
    if not np.abs([y.sum(), X.data.min(initial=0), X.data.max(initial=0)]).max() <= LARGEST:
        raise ValueError("a value is infinite, too large or not a number")
    return X, y


def _first_fault(lines: Iterator[bytes]) -> str:
    start = 1
    while (block := list(islice(lines, BLOCK))) and _parses(*block):
        start += BLOCK
    number, line = next((number, line) for number, line in enumerate(block, start) if not _parses(line))
    label, *pairs = (token.decode() for token in _tokens(line))
    if "," in label:
        return f"line {number}: {quoted(label)} is several labels, and each sample must have one"
    if not _parses(label.encode()):
        return f"line {number}: the label {quoted(label)} is not a finite number"
    for pair in pairs:
        if not _parses(f"0 {pair}".encode()):
            return f"line {number}: {quoted(pair)} is not an index (0 to {2**31 - 2:,}) and a finite number"
    return f"line {number}: the indices must rise, and none may repeat"


def _parses(*lines: bytes) -> bool:
    try:
        _parse(lines)
    except (ValueError, OverflowError):
        return False
    return True
