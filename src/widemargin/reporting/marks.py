"""What sets a result apart from the paper's own evidence. A marked result is shown, and counted apart."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass

OTHER_READING = "other reading"
OUR_QUESTION = "our question"
STAND_IN = "stand-in"
OWN_POINTS = "own points"
PRINTED_TWICE = "printed twice"
ARITHMETIC = "arithmetic"
FITTED = "fitted"

# A result with several marks is counted under the first of them in this order.
MEANINGS = {
    OTHER_READING: "comes from another reading of a choice that the paper leaves open",
    OUR_QUESTION: "answers a question of ours, which the paper does not ask",
    STAND_IN: "comes from a stand-in for a data set that was missing",
    OWN_POINTS: "comes from data of our own making, not the paper's",
    PRINTED_TWICE: "repeats a result that is counted elsewhere",
    ARITHMETIC: "follows from arithmetic or from a definition, with no experiment",
    FITTED: "rests on a convention that was chosen because it matches the paper",
}


def in_order(marks: Iterable[str]) -> list[str]:
    """Each mark once, in the order of ``MEANINGS``."""
    marks = set(marks)
    if unknown := marks - MEANINGS.keys():
        raise ValueError(f"{unknown.pop()!r} is not a mark. There are: {', '.join(MEANINGS)}.")
    return [mark for mark in MEANINGS if mark in marks]


@dataclass(frozen=True)
class Reading:
    """One way to read a choice that the paper leaves open.

    Attributes
    ----------
    choice : a key of the paper's ``choices``.
    name : a few words, which label its line in a table.
    main : whether its verdicts are the ones that count. The others are shown beside it.
    fitted : whether it was chosen because it matches the paper.
    """

    choice: str
    name: str
    _: KW_ONLY
    main: bool = False
    fitted: bool = False

    @property
    def marks(self) -> list[str]:
        return [OTHER_READING] * (not self.main) + [FITTED] * self.fitted


ONLY_READING = Reading("", "", main=True)
