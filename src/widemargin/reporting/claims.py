"""A paper's claims, each judged by a function of the records."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from widemargin.reporting.results import NotRun, Patterns, Results, describe

HOLDS, FAILS, NOT_TESTED = OUTCOMES = ("holds", "fails", "not tested")

Finding = tuple[bool | None, str]
"""Whether the claim holds (``None``: it cannot be tested), and the evidence as a sentence with numbers."""


@dataclass(frozen=True)
class Judgement:
    claim: str
    data: str
    evidence: str
    verdict: str
    headline: bool


@dataclass(frozen=True)
class Claim:
    text: str
    test: Callable[[Results], Finding]
    needs: Patterns
    per_data: bool
    headline: bool
    stand_ins: bool

    def judge(self, results: Results) -> Iterator[Judgement]:
        needed = results.of(self.needs)
        parts = [replace(needed, jobs=[job for job in needed.jobs if job.data == d]) for d in needed.data]
        for part in parts if self.per_data and parts else [needed]:
            try:
                if not self.stand_ins and any(data.stand_in for data in part.data):
                    raise NotRun("it is about the paper's own data")
                holds, evidence = self.test(part.require() if self.needs else part)
            except NotRun as reason:
                holds, evidence = None, f"Not run: {reason}."
            verdict = NOT_TESTED if holds is None else HOLDS if holds else FAILS
            yield Judgement(self.text, describe(part.data), evidence, verdict, self.headline)


def claim(
    text: str, needs: Patterns = (), *, per_data: bool = False, headline: bool = False, stand_ins: bool = True
) -> Callable[[Callable[[Results], Finding]], Claim]:
    """Declare a claim in a paper's ``claims.py``.

    The function is given the results of the jobs that match ``needs``: all at once, or with ``per_data`` one
    data set at a time. A ``headline`` claim is shown at the top of the report, as is any claim that fails.
    With ``stand_ins=False`` it is not tested on a stand-in, as suits a claim about one data set's error.
    """
    return lambda test: Claim(text, test, needs, per_data, headline, stand_ins)
