"""One folder a paper. Its ``__init__`` declares a ``PAPER`` with the classes below; see docs/architecture.md.

Snakemake imports that declaration at every start, so it names its functions and does not import them.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel


@dataclass(frozen=True)
class Generated:
    """Data that the workflow builds: ``function(**settings)`` returns a dict of arrays."""

    name: str
    function: str
    settings: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Job:
    """One experiment on one data set: ``function(data, **settings)`` yields records.

    Attributes
    ----------
    name : letters, digits, ``_``, ``-``, ``+`` and ``.``.
    function : ``"module.function"`` within the paper's folder.
    settings : plain values and ``Settings``. The job runs again when they change, so give it only its own.
    data : a name in the catalogue (the function gets a ``Dataset``), generated data (a dict of arrays), or a
        file (its path). Without it, the function takes no ``data``.
    parallel : whether the job gets the config's ``threads``, or one.
    timed : whether the job runs alone, because its times are reported.
    """

    name: str
    function: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    _: KW_ONLY
    data: str | Generated | Path | None = None
    parallel: bool = False
    timed: bool = False
    memory_mb: int = 1000
    minutes: int = 10


@dataclass(frozen=True)
class Item:
    """A table or figure, made from the jobs whose names match ``needs``.

    ``table2``, ``table3a`` and ``figure5`` are the paper's own. Any other name goes beyond the paper.
    """

    name: str
    caption: str
    needs: str | tuple[str, ...] = ()

    @property
    def label(self) -> str:
        """The paper's name for it, such as "Table 3(a)"."""
        if match := re.fullmatch(r"(table|figure)(\d+)([a-z])?", self.name):
            kind, number, part = match.groups()
            return f"{kind.title()} {number}" + (f"({part})" if part else "")
        return ""


@dataclass(frozen=True)
class Figure(Item):
    """Drawn by the function of the same name in the paper's ``figures.py``."""


@dataclass(frozen=True)
class Table(Item):
    """Filled by the function of the same name in the paper's ``tables.py``.

    ``covers`` names the published tables to hold it against, where that is not its own label.
    """

    _: KW_ONLY
    layout: Literal["grid", "transposed", "list"] = "grid"
    covers: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Paper:
    """Everything that the workflow and the report need to know of a paper.

    Attributes
    ----------
    settings : the class of its config section.
    jobs : from that section to its jobs.
    exhibits : its tables and figures, in the report's order.
    choices : what the paper leaves open, and what is done here.
    diagrams : its figures that show no result, and are not reproduced.
    values_lost : whether its result values are unknown, so that ours stand alone.
    """

    title: str
    citation: str
    settings: type[BaseModel]
    jobs: Callable[[Any], Iterable[Job]]
    exhibits: Sequence[Table | Figure]
    choices: Mapping[str, str]
    diagrams: Sequence[str] = ()
    values_lost: bool = False
