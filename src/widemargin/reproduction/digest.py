"""A fingerprint of the source that a step runs, so that an edit reruns just the jobs that it can affect."""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

import widemargin

PACKAGE = Path(widemargin.__file__).parent


@cache
def digest(*modules: str, extra: str = "") -> str:
    """Hash these modules, all of the package that they import, and the files that match ``extra``."""
    files = sources(*modules) | (set(PACKAGE.glob(extra)) if extra else set())
    return hashlib.sha256(b"".join(sorted(map(_hash, files)))).hexdigest()[:16]


def sources(*modules: str) -> set[Path]:
    found: set[Path] = set()
    waiting = [file for module in modules if (file := _file(module))]
    while waiting:
        if (file := waiting.pop()) not in found:
            found.add(file)
            waiting += _imports(file)
    return found


@cache
def _hash(file: Path) -> bytes:
    return hashlib.sha256(file.read_bytes()).digest()


@cache
def _file(name: str) -> Path | None:
    """The file of a module, or of the module that holds a name. None outside the package."""
    top, *parts = name.split(".")
    if top != widemargin.__name__:
        return None
    if parts and parts[0] in widemargin._HOMES:
        parts = ["estimators", widemargin._HOMES[parts[0]]]
    path = PACKAGE.joinpath(*parts)
    modules = (file for file in (path / "__init__.py", path.with_suffix(".py")) if file.is_file())
    return next(modules, None) or _file(name.rpartition(".")[0])


@cache
def _imports(file: Path) -> list[Path]:
    package = ".".join(file.parent.relative_to(PACKAGE.parent).parts)
    names = []
    for node in _statements(ast.parse(file.read_bytes(), file)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names += [f"{module}.{alias.name}" for alias in node.names]
    return [imported for name in names if (imported := _file(name))]


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Like ``ast.walk`` without the expressions, which hold no import and take most of its time."""
    for part in ("body", "orelse", "finalbody", "handlers", "cases"):
        for child in getattr(node, part, ()):
            yield child
            yield from _statements(child)
