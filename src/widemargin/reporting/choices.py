"""What a paper leaves open, and the verdicts that each other reading turns."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from widemargin.reporting.claims import Judgement
from widemargin.reporting.tables import Cell
from widemargin.reporting.verdicts import COMPARED


@dataclass(frozen=True)
class Choice:
    """``turns`` has, for each other reading that was judged, a phrase for each kind of verdict it changes."""

    topic: str
    made: str
    turns: dict[str, list[str]]


def open_choices(
    choices: Mapping[str, str], cells: Sequence[Cell], claims: Iterable[Sequence[Judgement]]
) -> list[Choice]:
    """The paper's choices, those with other readings first. Each of ``claims`` has its main reading first."""
    found = {topic: Choice(topic, made, {}) for topic, made in choices.items()}
    for topic, reading, turn in [*_claims_turned(claims), *_numbers_turned(cells)]:
        turns = found.setdefault(topic, Choice(topic, "", {})).turns.setdefault(reading, [])
        turns += [turn] if turn else []
    return sorted(found.values(), key=lambda choice: not choice.turns)


def _claims_turned(claims: Iterable[Sequence[Judgement]]) -> Iterator[tuple[str, str, str]]:
    for main, *others in claims:
        claim = f"“{main.claim.rstrip('.')}”" + f" on {main.data}" * bool(main.dataset)
        for other in others:
            turn = f"{claim}: {main.outcome} → {other.outcome}."
            yield other.choice, other.reading, turn * (other.outcome != main.outcome)


def _numbers_turned(cells: Sequence[Cell]) -> Iterator[tuple[str, str, str]]:
    main = {(cell.table, cell.row, cell.column): cell.verdict for cell in cells if not cell.other_reading}
    changes: dict[tuple[str, str], Counter[tuple[str, str]]] = {}
    for cell in cells:
        if cell.other_reading and cell.verdict in COMPARED:
            counted = main.get((cell.table, cell.row, cell.column), cell.verdict)
            changes.setdefault((cell.choice, cell.reading), Counter())[counted, cell.verdict] += 1
    for (topic, reading), pairs in changes.items():
        turned = "; ".join(f"{count} {old} → {new}" for (old, new), count in pairs.items() if old != new)
        yield topic, reading, turned and f"Of {pairs.total()} numbers: {turned}."
