"""A paper's prose, written from the run so that it stays true whichever way the verdicts fall."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from widemargin.reporting.claims import FAILS, HOLDS, NOT_TESTED, Judgement
from widemargin.reporting.marks import STAND_IN
from widemargin.reporting.results import NotRun, Patterns, Results, describe

Section = Literal["claimed", "found", "method", "results", "deviations", "discussion"]


@dataclass(frozen=True)
class Verdicts:
    """The claims' judgements, by the names that the claims have in ``claims.py``."""

    judgements: Sequence[Judgement]

    def of(self, name: str, data: str = "", reading: str = "") -> Judgement:
        """A claim's judgement: on ``data`` if it is judged on each set, under the main or named reading."""
        named = [each for each in self.judgements if each.name == name]
        if not named:
            raise KeyError(f"there is no claim {name!r}")
        found = [each for each in named if (each.reading == reading if reading else each.is_main)]
        found = [each for each in found if not data or each.dataset == data]
        if len(found) > 1:
            raise ValueError(f"{name} is judged on each data set, so one must be named")
        if not found:
            raise NotRun(f"{name} was not judged there")
        return found[0]

    def say(self, name: str, *, holds: str, fails: str, undecided: str, data: str = "") -> str:
        """The words that suit a claim's verdict. If it was not tested, the paragraph is left out.

        On a stand-in they follow the test's outcome there, as the paragraph then names the stand-in.
        """
        judgement = self.of(name, data)
        verdict = judgement.outcome if STAND_IN in judgement.marks else judgement.verdict
        if verdict == NOT_TESTED:
            raise NotRun(f"{name} was not tested")
        return {HOLDS: holds, FAILS: fails}.get(verdict, undecided)


Writer = Callable[[Results, Verdicts], str]


@dataclass(frozen=True)
class Paragraph:
    section: Section
    write: Writer
    needs: Patterns = ()
    stand_ins: bool = True

    def text(self, results: Results, verdicts: Verdicts) -> str:
        """The paragraph, with any stand-in named. It is empty if what it tells of was not run."""
        needed = results.of(self.needs)
        try:
            needed = needed if self.stand_ins else needed.without_stand_ins()
            text = self.write(needed.require() if self.needs else needed, verdicts)
        except NotRun:
            return ""
        unnamed = describe(data for data in needed.data if data.stand_in and data.stand_in not in text)
        return f"{text} Data: {unnamed}." if text and unnamed else text


def paragraph(
    section: Section, needs: Patterns = (), *, stand_ins: bool = True
) -> Callable[[Writer], Paragraph]:
    """Declare, in a paper's ``article.py``, a paragraph written from the jobs that match ``needs``."""
    return lambda write: Paragraph(section, write, needs, stand_ins)


def prose(section: Section, text: str) -> Paragraph:
    """Declare text that no run can change. A blank line starts a new paragraph."""
    return Paragraph(section, lambda results, verdicts: text)


def write_article(
    paragraphs: Iterable[Paragraph], results: Results, judgements: Sequence[Judgement]
) -> dict[str, list[str]]:
    """Each section's paragraphs, as plain text."""
    sections: dict[str, list[str]] = {section: [] for section in get_args(Section)}
    for each in paragraphs:
        parts = each.text(results, Verdicts(judgements)).split("\n\n")
        sections[each.section] += [" ".join(part.split()) for part in parts if part.strip()]
    return sections
