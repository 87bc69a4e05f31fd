"""All that a run found for one paper."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from widemargin.reporting.claims import FAILS, HOLDS, Judgement
from widemargin.reporting.exhibits import Exhibit
from widemargin.reporting.records import JobResult
from widemargin.reporting.results import Results
from widemargin.reporting.storage import read_json
from widemargin.reporting.tables import Cell
from widemargin.reporting.verdicts import AGREES, DIFFERS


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
    def tally(self) -> Counter[str]:
        """Numbers and claims by verdict. Fitted cells are no independent evidence, and are counted apart."""
        numbers = Counter(
            f"{cell.marks[0]} {cell.verdict}"
            if cell.marks and cell.verdict in (AGREES, DIFFERS)
            else cell.verdict
            for cell in self.judged
        )
        return numbers + Counter(claim.verdict for claim in self.claims)

    @property
    def findings(self) -> list[Judgement]:
        return [
            each for each in self.claims if each.verdict == FAILS or (each.headline and each.verdict == HOLDS)
        ]

    def certified(self, what: str) -> int:
        """How many ``"machines"`` were trained, or how many were ``"unconverged"``."""
        return int(sum(record.certificate.get(what, 0) for record in self.results))
