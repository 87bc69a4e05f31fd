"""Compiled loops check no index, so a wrong one reads rubbish in silence. Here Numba checks them all."""

import os
import subprocess
import sys

PROGRAM = """
import numpy as np
from scipy import sparse
from sklearn.datasets import make_classification
from widemargin import KernelSVM, LinearSVM, LqSVM

X, y = make_classification(1600, 12, n_informative=6, n_classes=3, random_state=0)
words = sparse.random(600, 900, 0.004, "csr", rng=0)  # Some rows and columns are empty.
for model, data in [
    (KernelSVM(C=100, cache_size=0.3), X),
    (KernelSVM(kernel="linear"), X[:900]),
    (KernelSVM(cache_size=1), np.kron(X > 1, np.eye(1, 5))),  # An array of mostly zeros is packed.
    (KernelSVM(gamma=300.0, cache_size=1), np.repeat(np.arange(4), 400)[:, None] + X[:, :2] / 10),
    (KernelSVM(gamma=1.0, cache_size=1), words),
    (LinearSVM(loss="hinge"), words),
    (LqSVM(q=0.5), words),
]:
    model.fit(data, y[: data.shape[0]]).predict(data[:1])
    assert model.certificate_.converged
"""


def test_no_loop_reads_outside_its_arrays(tmp_path):
    variables = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_OPT": "0", "NUMBA_CACHE_DIR": str(tmp_path)}
    result = subprocess.run([sys.executable, "-c", PROGRAM], env=os.environ | variables, capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
