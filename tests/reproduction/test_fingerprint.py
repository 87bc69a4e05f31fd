"""Which edits make which steps run again."""

import pytest

from widemargin.reproduction import fingerprint
from widemargin.reproduction.fingerprint import PACKAGE, depends_on

STEPS = {"prepare": None, "experiment": "zhou2002", "table": "zhou2002", "report": None}


@pytest.mark.parametrize(
    ("file", "steps"),
    [
        ("data/formats.py", "prepare experiment table report"),
        ("reporting/records.py", "prepare experiment table report"),
        ("a_new_folder/module.py", "prepare experiment table report"),
        ("solvers/kernel/smo.py", "experiment table report"),
        ("papers/zhou2002/__init__.py", "experiment table report"),
        ("papers/zhou2002/constants.csv", "experiment table report"),
        ("papers/zhou2002/figures.py", "table report"),
        ("papers/zhou2002/claims.py", "table report"),
        ("reporting/templates/index.html", "table report"),
        ("papers/liu2014/protocol.py", "report"),
        ("cli/options.py", ""),
    ],
)
def test_an_edit_reruns(file, steps):
    assert [step for step, paper in STEPS.items() if depends_on(step, paper, file)] == steps.split()


def test_every_module_is_hashed_and_no_compiled_file_is():
    hashed = set(fingerprint._files())
    assert {path.relative_to(PACKAGE).as_posix() for path in PACKAGE.rglob("*.py")} <= hashed
    assert not [name for name in hashed if name.endswith((".pyc", ".nbi", ".nbc"))]
