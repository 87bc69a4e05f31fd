"""Imports point down the table of folders in docs/architecture.md."""

import ast
import pickle
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import widemargin

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "src" / "widemargin"
TABLE = (ROOT / "docs" / "architecture.md").read_text().split("## Folders")[1].split("\n## ")[0]
LAYERS = [name for row in TABLE.split("\n| ")[2:] for name in re.findall(r"`(\w+)", row.split("|")[0])]


def name_of(path):
    return ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__")


MODULES = {
    name_of(path): path for path in PACKAGE.rglob("*.py") if path.parent != PACKAGE or path.stem[0] != "_"
}


def imported(statements):
    """The package's modules that these statements import."""
    for node in statements:
        names = []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "Relative imports would escape this test."
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        for name in names:
            if name.startswith("widemargin."):
                name = name.removeprefix("widemargin.")
                yield name if name in MODULES else widemargin._HOMES.get(name) or name.rpartition(".")[0]


def test_the_table_lists_every_folder_and_module_once():
    assert sorted(LAYERS) == sorted({name.split(".")[0] for name in MODULES})


def test_no_import_points_up_even_inside_a_function():
    upward = [
        f"{name} imports {other}"
        for name, path in MODULES.items()
        for other in imported(ast.walk(ast.parse(path.read_text())))
        if LAYERS.index(other.split(".")[0]) < LAYERS.index(name.split(".")[0])
    ]
    assert upward == []


def test_no_modules_import_each_other_in_a_circle():
    graph = {name: set(imported(ast.parse(path.read_text()).body)) for name, path in MODULES.items()}
    assert set(TopologicalSorter(graph).static_order()) == set(MODULES)


def test_a_fitted_function_scores_without_scikit_learn(tmp_path):
    function = widemargin.KernelSVM(C=10).fit([[0.0], [2.0]], [0, 1]).function_
    (tmp_path / "function").write_bytes(pickle.dumps(function))
    program = """
import pickle, sys, numpy
print(pickle.load(open("function", "rb"))(numpy.array([[2.0]])).round(2), "sklearn" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True) == "[1.] False\n"
