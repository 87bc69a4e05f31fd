"""A paper's verdicts, counted: its own evidence first, and each kind of marked result apart."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from widemargin.reporting.claims import FAILS, HOLDS, NOT_TESTED, OUTCOMES, Judgement
from widemargin.reporting.marks import MEANINGS, OUR_QUESTION
from widemargin.reporting.tables import Cell
from widemargin.reporting.verdicts import AGREES, DIFFERS, UNDECIDED, VERDICTS

PLURALS = {AGREES: "agree", DIFFERS: "differ", HOLDS: "hold", FAILS: "fail"}
ANSWERS = {HOLDS: "yes", FAILS: "no", NOT_TESTED: "not tested", UNDECIDED: "undecided"}


@dataclass
class Tally:
    """The verdicts of the results that are counted under one ``mark``, or under none."""

    mark: str
    numbers: Counter[str] = field(default_factory=Counter)
    claims: Counter[str] = field(default_factory=Counter)
    failed_here: int = 0  # undecided claims whose test failed, on other data or under one reading

    def number_counts(self) -> dict[str, str]:
        """For each verdict that occurs, its count in words, such as "3 agree"."""
        return {each: _counted(self.numbers[each], each) for each in VERDICTS if self.numbers[each]}

    def claim_counts(self) -> dict[str, str]:
        """The same for the claims."""
        counts = {each: self.claims[each] for each in OUTCOMES if self.claims[each]}
        if self.mark == OUR_QUESTION:
            return {each: f"{count} {ANSWERS[each]}" for each, count in counts.items()}
        words = {each: _counted(count, each) for each, count in counts.items()}
        if self.mark and self.failed_here:
            words[UNDECIDED] += f" ({self.failed_here} did not hold there)"
        return words


def counted_under(result: Cell | Judgement) -> str:
    return result.marks[0] if result.marks else ""


def count_verdicts(cells: Iterable[Cell], judgements: Iterable[Judgement]) -> list[Tally]:
    """The tally of the unmarked results, and then one for each mark that occurs."""
    by_mark = {mark: Tally(mark) for mark in ["", *reversed(MEANINGS)]}
    for cell in cells:
        # A number whose published value is lost has a verdict, but there is nothing of the paper's to count.
        if cell.published:
            by_mark[counted_under(cell)].numbers[cell.verdict] += 1
    for judgement in judgements:
        tally = by_mark[counted_under(judgement)]
        tally.claims[judgement.verdict] += 1
        tally.failed_here += judgement.outcome != judgement.verdict
    return [tally for tally in by_mark.values() if tally.numbers or tally.claims or not tally.mark]


def _counted(count: int, verdict: str) -> str:
    return f"{count} {verdict if count == 1 else PLURALS.get(verdict, verdict)}"
