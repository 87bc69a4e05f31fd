"""Hashes of the code and the libraries behind each step, so that no result outlives a change to either.

Nothing here works out what a step imports. A step depends on the whole package, less the few parts that are
listed below, and on every installed library. ``check_imports`` fails a step that uses a part left out for it.
"""

import hashlib
import platform
import sys
from fnmatch import fnmatchcase
from functools import cache
from importlib.metadata import distributions
from pathlib import Path

from widemargin.reproduction.folders import folders

PACKAGE = Path(__file__).resolve().parents[1]

# Patterns of paths within the package. A `*` also matches `/`.
NOT_SOURCE = ("*__pycache__*", ".*", "*/.*", "*~", "project/*")  # project/ is a wheel's copy of the workflow
COMMAND_LINE = ("cli/*",)
DRAWING = ("reporting/*", "*.md")
DRAWING_IN_A_PAPER = ("tables*", "figures*", "claims*", "article*")
LEARNING = tuple(
    f"{name}/*"
    for name in ("estimators", "formulations", "kernels", "modelling", "programs", "solvers", "training")
)
RECORDS = tuple(f"reporting/{name}.py" for name in ("__init__", "provenance", "records", "storage"))


def short_hash(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:16]


@cache
def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def fingerprint(step: str, paper: str | None = None) -> str:
    """Hash all the code that a step may run, for one paper or for all."""
    files = (f"{name} {file_hash(PACKAGE / name)}" for name in _files() if depends_on(step, paper, name))
    return short_hash(*_libraries(), *files)


def depends_on(step: str, paper: str | None, file: str) -> bool:
    """Whether an edit to ``file``, a path within the package, makes the step run again."""
    left_out = [*COMMAND_LINE]
    if paper or step == "prepare":
        left_out += [f"{folder}/*" for name, folder in folders().items() if name != paper]
    if step in ("prepare", "generate", "experiment"):
        left_out += DRAWING
        left_out += [f"{folder}/{part}" for folder in folders().values() for part in DRAWING_IN_A_PAPER]
    if step == "prepare":
        left_out += LEARNING
    return file in RECORDS or not _matches(file, left_out)


def check_imports(step: str, paper: str | None) -> None:
    """End the process if it has imported a module that the step's fingerprint leaves out."""
    for name, module in list(sys.modules.items()):
        if name.startswith("widemargin.") and module.__file__:
            file = Path(module.__file__).resolve().relative_to(PACKAGE).as_posix()
            if not depends_on(step, paper, file):
                sys.exit(
                    f"The {step} step imported {file}, but an edit to that file would not run it again. "
                    "Move what it needs to another module: see 'What runs again' in docs/workflow.md."
                )


def _matches(file: str, patterns: list[str] | tuple[str, ...]) -> bool:
    return any(fnmatchcase(file, pattern) for pattern in patterns)


@cache
def _files() -> list[str]:
    names = (path.relative_to(PACKAGE).as_posix() for path in PACKAGE.rglob("*") if path.is_file())
    return sorted(name for name in names if not _matches(name, NOT_SOURCE))


@cache
def _libraries() -> list[str]:
    installed = (each.metadata for each in distributions())
    return [platform.python_version(), *sorted({f"{each['Name']} {each['Version']}" for each in installed})]
