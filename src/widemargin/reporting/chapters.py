"""All that a run found for one paper."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from widemargin.reporting.agreement import Strip, strips
from widemargin.reporting.choices import Choice, open_choices
from widemargin.reporting.claims import Judgement
from widemargin.reporting.exhibits import Exhibit
from widemargin.reporting.records import DataUsed, JobResult
from widemargin.reporting.results import Results
from widemargin.reporting.storage import read_json
from widemargin.reporting.tables import Cell
from widemargin.reporting.tallies import Tally, count_verdicts


@dataclass(frozen=True)
class Chapter:
    name: str
    title: str
    citation: str
    choices: dict[str, str]
    diagrams: list[str]
    values_lost: bool
    settings: dict[str, Any]
    results: Results
    exhibits: list[Exhibit]
    claims: list[Judgement]
    article: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def load(cls, records: list[str], exhibits: list[str], claims: str, **about: Any) -> "Chapter":
        judged = read_json(Path(claims))
        return cls(
            results=Results([JobResult.load(Path(file)) for file in records]),
            exhibits=[Exhibit.load(Path(file)) for file in exhibits],
            claims=[Judgement(**fields) for fields in judged["claims"]],
            article=judged["article"],
            **about,
        )

    @property
    def judged(self) -> list[Cell]:
        return [cell for exhibit in self.exhibits for cell in exhibit.cells if cell.verdict]

    @property
    def is_judged(self) -> bool:
        """Whether it has claims or published numbers. A user's own data has neither."""
        return bool(self.claims) or any(cell.published for cell in self.judged)

    @cached_property
    def tallies(self) -> list[Tally]:
        return count_verdicts(self.judged, self.claims)

    @cached_property
    def claims_by_reading(self) -> list[list[Judgement]]:
        """Each judgement that counts, followed by those under other readings. Headline claims come first."""
        groups: list[list[Judgement]] = []
        for judgement in self.claims:
            if judgement.is_main:
                groups.append([])
            groups[-1].append(judgement)
        return sorted(groups, key=lambda group: not group[0].headline)

    @property
    def open_choices(self) -> list[Choice]:
        return open_choices(self.choices, self.judged, self.claims_by_reading)

    @property
    def strips(self) -> list[Strip]:
        return [strip for exhibit in self.exhibits for strip in strips(exhibit)]

    @property
    def absent(self) -> list[DataUsed]:
        """The data sets that were missing, or for which another stood in."""
        return [data for data in self.results.data if data.notice]

    def certified(self, what: str) -> int:
        """How many ``"machines"`` were trained, or how many were ``"unconverged"``."""
        return int(sum(record.certificate.get(what, 0) for record in self.results))
