"""A paper's claims, each judged by a function of the records."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from widemargin.reporting.marks import (
    ONLY_READING,
    OTHER_READING,
    OUR_QUESTION,
    OWN_POINTS,
    STAND_IN,
    Reading,
    in_order,
)
from widemargin.reporting.results import NotRun, Patterns, Results, describe
from widemargin.reporting.verdicts import UNDECIDED

HOLDS, FAILS, NOT_TESTED = "holds", "fails", "not tested"
OUTCOMES = (HOLDS, FAILS, UNDECIDED, NOT_TESTED)

Finding = tuple[bool | str | None, str]
"""Whether the claim holds (or ``UNDECIDED``, or ``None`` if it cannot be tested), and the evidence."""


class Under(NamedTuple):
    """A finding under one reading of the paper. A claim with several readings yields one for each."""

    reading: Reading
    finding: Finding
    marks: Sequence[str] = ()


Test = Callable[[Results], Finding | Iterable[Under]]


def decide(*, holds: Any, fails: Any) -> bool | str:
    """True or False where the evidence is clear, and ``UNDECIDED`` in the room between the two conditions."""
    return bool(holds) if bool(holds) != bool(fails) else UNDECIDED


@dataclass(frozen=True)
class Judgement:
    """A claim's verdict on one data set, under one reading.

    ``outcome`` is what its test gave. ``verdict`` is the same, except that a claim cannot fail in a reduced
    run, on data that is not the paper's, or while another reading lets it stand: it is then undecided.
    """

    name: str
    claim: str
    data: str
    evidence: str
    verdict: str
    outcome: str
    headline: bool = False
    rule: str = ""
    marks: list[str] = field(default_factory=list)
    choice: str = ""
    reading: str = ""
    dataset: str = ""  # the name that was asked for, if the claim is judged on each data set apart

    @property
    def is_main(self) -> bool:
        return OTHER_READING not in self.marks


@dataclass(frozen=True)
class Claim:
    text: str
    test: Test
    needs: Patterns
    per_data: bool
    headline: bool
    stand_ins: bool
    rule: str
    marks: Sequence[str]

    def judge(self, results: Results, name: str = "") -> Iterator[Judgement]:
        """For each data set, the judgement that counts and then those under the other readings."""
        needed = results.of(self.needs)
        parts = [replace(needed, jobs=[job for job in needed.jobs if job.data == d]) for d in needed.data]
        for part in parts if self.per_data and parts else [needed]:
            try:
                part = part if self.stand_ins else part.without_stand_ins()
                findings = _by_reading(self.test(part.require() if self.needs else part))
            except NotRun as reason:
                findings = [Under(ONLY_READING, (None, f"Not run: {reason}."))]
            main, *others = (self._judgement(name, part, each) for each in findings)
            kinder = [each.reading for each in others if each.outcome in (HOLDS, UNDECIDED)]
            if main.verdict == FAILS and kinder and OUR_QUESTION not in main.marks:
                why = f"It does not hold under this reading, but may under another: {'; '.join(kinder)}."
                main = replace(main, verdict=UNDECIDED, evidence=f"{main.evidence} {why}")
            yield from (main, *others)

    def _judgement(self, name: str, results: Results, under: Under) -> Judgement:
        reading, (holds, evidence), marks = under
        on_stand_in = [STAND_IN for data in results.data if data.stand_in]
        marks = in_order([*self.marks, *marks, *reading.marks, *on_stand_in])
        verdict = outcome = _outcome(holds)
        other_data = results.reduced or STAND_IN in marks or OWN_POINTS in marks
        if outcome == FAILS and other_data and OUR_QUESTION not in marks:
            verdict = UNDECIDED
            evidence += " It does not hold here, but this is not the paper's own experiment."
        return Judgement(
            name=name,
            claim=self.text,
            data=describe(results.data),
            evidence=evidence,
            verdict=verdict,
            outcome=outcome,
            headline=self.headline,
            rule=self.rule,
            marks=marks,
            choice=reading.choice,
            reading=reading.name,
            dataset=results.data[0].name if self.per_data and results.data else "",
        )


def claim(
    text: str,
    needs: Patterns = (),
    *,
    per_data: bool = False,
    headline: bool = False,
    stand_ins: bool = True,
    rule: str = "",
    marks: Sequence[str] = (),
) -> Callable[[Test], Claim]:
    """Declare a claim in a paper's ``claims.py``.

    Parameters
    ----------
    text : what the paper says.
    needs : the jobs whose results the decorated function is given.
    per_data : whether it is judged on each data set apart.
    headline : whether it is one of the paper's main claims, which the report shows in bold.
    stand_ins : whether it is tried on stand-ins. If not, their results are left out.
    rule : a sentence that says when it holds and when it fails.
    marks : any of those in ``widemargin.reporting.marks``. A stand-in is marked without being asked.

    Returns
    -------
    A decorator for a function that returns a ``Finding``, or yields an ``Under`` for each reading.

    Examples
    --------
    >>> @claim("Two is more than one.")
    ... def more(results):
    ...     return 2 > 1, "2 against 1."
    >>> [each.verdict for each in more.judge(Results([]))]
    ['holds']
    """
    return lambda test: Claim(text, test, needs, per_data, headline, stand_ins, rule, in_order(marks))


def _by_reading(found: Any) -> list[Under]:
    """What a test gave, with the main reading first."""
    if isinstance(found, tuple):
        return [found if isinstance(found, Under) else Under(ONLY_READING, found)]
    findings = sorted(found, key=lambda each: not each.reading.main)
    if (mains := sum(each.reading.main for each in findings)) > 1:
        raise ValueError(f"a claim has {mains} main readings, where one was expected")
    if not mains:
        raise NotRun("its main reading has no result")
    return findings


def _outcome(holds: bool | str | None) -> str:
    if isinstance(holds, str):
        if holds not in OUTCOMES:
            raise ValueError(f"{holds!r} is not a claim's verdict")
        return holds
    return NOT_TESTED if holds is None else HOLDS if holds else FAILS
