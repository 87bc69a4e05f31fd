"""Run scikit-learn's own SVM tests, where they are installed, with our classes in place of its own.

python tests/svm/scikit_learns_suite.py [PYTEST OPTIONS]

The last line of output is JSON: how many cases passed, and the failed cases of each test.
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

import pytest
import sklearn.svm

import widemargin.svm

FILES = [Path(sklearn.svm.__file__).parent / "tests" / name for name in ("test_svm.py", "test_sparse.py")]


class Tally:
    def __init__(self):
        self.passed, self.failed = 0, Counter()

    def pytest_runtest_logreport(self, report):
        self.passed += report.when == "call" and report.passed
        if report.failed:
            self.failed[report.nodeid.split("/")[-1].split("[")[0]] += 1


if __name__ == "__main__":
    for name in set(widemargin.svm.__all__) & set(sklearn.svm.__all__):
        setattr(sklearn.svm, name, getattr(widemargin.svm, name))
    tally = Tally()
    with tempfile.NamedTemporaryFile(suffix=".ini") as empty:  # Our own pytest settings are not theirs.
        options = [
            "-q",
            "--tb=line",
            "-p",
            "no:cacheprovider",
            "-c",
            empty.name,
            "--rootdir",
            FILES[0].parent,
        ]
        pytest.main([*map(str, options + FILES), *sys.argv[1:]], plugins=[tally])
    print(json.dumps({"scikit-learn": sklearn.__version__, "passed": tally.passed, "failed": tally.failed}))
