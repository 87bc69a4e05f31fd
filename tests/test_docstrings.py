"""Each name in docs/api.md has full numpydoc that matches its signature, and the source's examples run."""

import doctest
import inspect
import pkgutil
import re
from importlib import import_module
from pathlib import Path

import pytest
from sklearn.base import BaseEstimator

import widemargin

ROOT = Path(__file__).parents[1]
ROWS = re.findall(r"^\| `(widemargin[\w.]*)` \|(.*?)\|", (ROOT / "docs" / "api.md").read_text(), re.MULTILINE)
PUBLIC = [f"{module}:{name}" for module, names in ROWS for name in re.findall(r"`(\w+)`", names)]
WITH_EXAMPLES = [
    ".".join(path.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__")
    for path in sorted((ROOT / "src").rglob("*.py"))
    if ">>> " in path.read_text()
]


def sections(thing):
    parts = re.split(r"^([A-Z][\w ]+)\n-{3,}\n", inspect.getdoc(thing) or "", flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def documented(section):
    heads = [line.split(" : ")[0] for line in section.splitlines() if line and not line.startswith(" ")]
    return [name.lstrip("*") for head in heads for name in head.split(", ")]


def faults(thing):
    found, signature = sections(thing), inspect.signature(thing)
    parameters = {name: each for name, each in signature.parameters.items() if name not in ("self", "cls")}
    text = found.get("Parameters") or (found.get("Attributes", "") if inspect.isclass(thing) else "")
    if sorted(documented(text)) != sorted(parameters):
        yield f"{thing.__qualname__} documents {documented(text)}, but takes {list(parameters)}"
    for name, stated in re.findall(r"^(\w+) : .*default=(\"\w+\"|True|False|[\d.e-]+)$", text, re.MULTILINE):
        if name in parameters and parameters[name].default != eval(stated):
            yield f"{thing.__qualname__} gives {name} the default {stated}, not {parameters[name].default!r}"
    returns = inspect.isfunction(thing) and signature.return_annotation not in (None, "None")
    if returns and not {"Returns", "Yields"} & set(found):
        yield f"{thing.__qualname__} does not say what it returns"


def test_all_that_the_package_exports_is_listed():
    assert {f"widemargin:{name}" for name in widemargin.__all__} <= set(PUBLIC)


@pytest.mark.parametrize("name", PUBLIC)
def test_a_docstring_matches_its_signature(name):
    thing = pkgutil.resolve_name(name)
    assert thing.__doc__
    if inspect.isclass(thing) and issubclass(thing, Exception):
        return
    assert "Examples" in sections(thing)
    if not (inspect.isclass(thing) and thing.__new__ is tuple.__new__):
        assert list(faults(thing)) == []
    if inspect.isclass(thing):
        assert "References" in sections(thing) or not issubclass(thing, BaseEstimator)
        members = inspect.getmembers(
            thing, lambda each: inspect.isroutine(each) or isinstance(each, property)
        )
        for member_name, member in members:
            function = getattr(member, "fget", None) or getattr(member, "func", member)
            is_ours = str(getattr(function, "__module__", "")).startswith("widemargin")
            if is_ours and not member_name.startswith("_"):
                assert inspect.getdoc(member), f"{member_name} has no docstring"
                assert function is not member or list(faults(member)) == []


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_a_modules_examples_give_what_they_show(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, attempted = doctest.testmod(import_module(module))
    assert attempted
    assert not failed
