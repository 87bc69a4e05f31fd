"""The workflow's config, checked before any work. docs/config.md describes each key."""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, PositiveInt, ValidationError, create_model

from widemargin.data.catalogue import Sources
from widemargin.papers import Paper
from widemargin.reporting.verdicts import Rules
from widemargin.reproduction.folders import folders, package
from widemargin.settings import Settings


class ConfigError(ValueError):
    """The message names each key that is wrong."""


class Config(Settings):
    """The keys that all papers share. ``validate`` adds a section for each paper."""

    papers: list[str]
    results: Path
    reduced: bool
    threads: PositiveInt
    cache: Path
    mirror: Path | None
    offline: bool
    strict: bool
    verdicts: Rules

    def section(self, paper: str) -> Settings:
        return getattr(self, paper)

    @property
    def sources(self) -> Sources:
        environment = Sources()
        mirror = self.mirror.expanduser() if self.mirror else environment.mirror
        return Sources(self.cache.expanduser(), mirror, self.offline or environment.offline, self.strict)


def declaration(paper: str) -> Paper:
    return import_module(package(paper)).PAPER


def validate(config: Mapping[str, Any]) -> Config:
    """Without a ``papers`` key, every paper that has a section is run."""
    known = list(folders())
    chosen = config.get("papers")
    if chosen is None:
        chosen = [name for name in config if name in known and config[name]]
    chosen = list(map(str, chosen)) if isinstance(chosen, list) else str(chosen).split(",")
    fields: dict[str, Any] = {
        name: (declaration(name).settings, ...) if name in chosen else (Any, None) for name in known
    }
    fields["papers"] = (list[Literal[tuple(known)]], Field(min_length=1))  # type: ignore[misc,valid-type]
    model = create_model("Config", __base__=Config, **fields)
    try:
        return model.model_validate({**config, "papers": list(dict.fromkeys(chosen))})
    except ValidationError as invalid:
        raise ConfigError("\n".join(["The config is not valid:", *map(_explain, invalid.errors())])) from None


def _explain(error: Any) -> str:
    plain = {"extra_forbidden": "unknown key", "missing": "missing key"}
    reason = plain.get(error["type"], f"{error['msg']}, not {error['input']!r}")
    return f"  {'.'.join(map(str, error['loc']))}: {reason}"
