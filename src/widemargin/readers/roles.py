"""Which column of a table is the label, and which name the samples and so are no features."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np

from widemargin.errors import InputError
from widemargin.readers.cells import MISSING, folded, is_date, is_fraction, is_number, unify
from widemargin.readers.options import quoted, some
from widemargin.readers.table import Table
from widemargin.readers.words import Words

MOST_CLASSES = 500
LABEL_NAMES = ("label", "labels", "target")
LABEL_NAMES_AT_AN_END = ("class", "y", "outcome", "diagnosis")  # in the middle, these are often features
ID_NAMES = ("id", "sample", "subject", "patient", "name", "#", "barcode", "unnamed: 0")
ID_OR_MEASUREMENT_NAMES = ("no", "index", "row")  # also nitric oxide, a score, and a place in a field
CLASSES_OR_MISSING = ("na", "nan", "null")  # also North America or sodium, a language, and a knockout
REPEATED_ID_ADVICE = "Name the column in --group if such rows belong together, or else in --ignore or --text."
HEADER_NAMES = frozenset(
    {*LABEL_NAMES, "class", "outcome", "diagnosis", "id", "sample", "gene", "probe", "id_ref"}
)
_ends_in_id = re.compile(
    r"(?i:[ _.-]id|^(sample|subject|patient)[ _.]?(id|name|no|number))$|[a-z]I[Dd]$"
).search
is_named_as_subject = re.compile(
    r"(?i)(donor|patient|subject|subj|participant|person|individual|volunteer|animal|mouse|rat|speaker|writer"
    r"|user|customer|client|specimen)[ _.-]?(id|no\.?|nr|num|number|code|name|#)?"
).fullmatch


def objection_to_classes(labels: Iterable[str], task: str | None = None) -> str | None:
    """Why these values cannot be the classes of a training set, if they cannot. They may come counted."""
    counts = Counter(labels)
    del counts[""]
    if len(counts) < 2:
        return f"has only one class, {some(counts)}" if counts else "is empty"
    is_thin = 2 * len(counts) > counts.total()
    if all(map(is_number, counts)):
        has_fractions = any(map(is_fraction, counts)) and len(counts) > 2 and (is_thin or len(counts) > 10)
        if has_fractions or (task != "classify" and len(counts) > 20 and min(counts.values()) == 1):
            return f"is continuous ({len(counts):,} values: {some(counts, 3)}), where classes are needed"
    if len(counts) > MOST_CLASSES or (is_thin and len(counts) > 10):
        return f"has {len(counts):,} values in {counts.total():,} rows, which is too many for classes"
    return None


def find_label(table: Table, candidates: list[int], task: str | None = None) -> int:
    """The label among the candidate columns, where its name or place leaves no doubt.

    Its place counts only for classes, since a column of amounts looks like any feature.
    """
    if not (candidates := _filled(table, candidates)):
        raise InputError(f"{table.source} has no column left for the label.")
    named, (first, last) = named_labels(table, candidates), _ends(table, candidates)
    if len(named) == 1 or len(candidates) == 1:
        return (named or candidates)[0]
    ends = () if task == "regress" else dict.fromkeys((first, last))
    likely = [column for column in ends if looks_like_classes(table, column)]
    if not named and (likely == [last] or (len(likely) == 1 and table.header_line is None)):
        return likely[0]
    if table.header_line is None:
        advice = "Give --label first, --label last or a column's number"
        if not likely and task in (None, "classify"):
            advice += f"; the last {objection_to_classes(table.words(last)) or 'does not look like classes'}"
    else:
        advice = f"Give --label COLUMN, from {some((table.names[column] for column in candidates), 15)}"
        advice += "" if likely else "; or, if the labels are in another file, --labels"
    raise InputError(f"{table.source}: cannot tell which column is the label. {advice}.")


def named_labels(table: Table, candidates: list[int]) -> list[int]:
    """The candidate columns whose name says that they are the label."""
    if not (candidates := _filled(table, candidates)):
        return []
    names, ends = {folded(table.names[c]): c for c in reversed(candidates)}, _ends(table, candidates)
    named = [names[name] for name in LABEL_NAMES if name in names]
    return named or [names[name] for name in LABEL_NAMES_AT_AN_END if names.get(name) in ends]


def _filled(table: Table, candidates: list[int]) -> list[int]:
    ends = {*candidates[:1], *candidates[-2:]}  # a separator at the end of each row leaves an empty column
    return [c for c in candidates if not (c in ends and table.is_blank(c))]


def _ends(table: Table, candidates: list[int]) -> tuple[int, int]:
    """The first candidate that is no id, and the last."""
    others = [column for column in candidates[:2] if not _is_named_id(table, column)] or candidates
    return others[0], candidates[-1]


def looks_like_classes(table: Table, column: int) -> bool:
    if _has_fractions(table, column):
        return False
    counts = table.encoded(column).counts()
    is_few = len(counts) + (counts.total() < table.shape[0]) <= max(2, table.shape[0] / 2)
    return is_few and not objection_to_classes(counts) and not any(map(is_fraction, counts))


def label_words(table: Table, column: int, na_labels: str | None) -> Words:
    """A column of labels, with "" where there is none. Where NA could be a class, `na_labels` must say."""
    cells = table.spellings(column)
    if table.names[column] in table.categories:
        return cells
    with_na, words = cells.without(MISSING - {*CLASSES_OR_MISSING}), cells.without(MISSING)
    if na_labels or with_na.spellings == words.spellings:
        return with_na if na_labels == "class" else words
    classes = words.respelt(folded).counts()
    ((spelling, count),) = (with_na.counts() - words.counts()).most_common(1)
    if count > 1 and not all(map(is_number, classes)):
        is_like_the_others = all(word.isalpha() and len(word) <= len(spelling) for word in classes)
        if is_like_the_others or 2 * count >= min(classes.values()):
            place = table.place(cells.to_list().index(spelling), column)
            raise InputError(
                f"{place}: {quoted(spelling)} is the label of {count:,} samples, and could be a class or a "
                "missing value. Give --na-labels class or --na-labels missing."
            )
    return words


def unified(words: list[str], name: str, notes: list[str]) -> list[str]:
    """The words in one spelling each."""
    return in_one_spelling(Words.of(words), name, notes).to_list()


def in_one_spelling(words: Words, name: str, notes: list[str]) -> Words:
    spelling = unify(words.counts())
    if merged := [f"{quoted(old)} as {quoted(new)}" for old, new in spelling.items() if old != new]:
        notes.append(f"In {name}, read {', '.join(merged[:5])}{' and so on' * (len(merged) > 5)}.")
    forms = Counter(map(folded, set(spelling.values())))
    if apart := sorted(value for value in set(spelling.values()) if forms[folded(value)] > 1):
        notes.append(f"In {name}, letter case tells these apart: {some(apart)}.")
    return words.respelt(lambda word: spelling.get(word, word))


def find_ids(table: Table, candidates: list[int]) -> list[int]:
    """The candidate columns that identify rows, by their name or, for the first column, its content."""
    ids = [column for column in candidates if _is_named_id(table, column)]
    is_nameless = table.header_line is not None and table.names[0] in ("", "column 1")
    may_be_first = 0 in candidates and 0 not in ids and not _has_fractions(table, 0)
    if may_be_first and _identifies(table.encoded(0), is_nameless):
        ids.append(0)
    return sorted(ids, key=lambda column: folded(table.names[column]) == "name")


def _is_named_id(table: Table, column: int) -> bool:
    """Whether a column has an id's name, and content that does not speak against it."""
    name = table.names[column]
    plain = name.lower().removesuffix(".")
    if not (plain in ID_NAMES or plain in ID_OR_MEASUREMENT_NAMES or _ends_in_id(name)):
        return False
    words = table.words(column)
    if any(map(is_fraction, set(words))):
        return False
    if plain not in ID_OR_MEASUREMENT_NAMES or name.endswith("."):
        return True
    if len(set(words)) < len(words):
        return False
    values = table.values(column)
    counts_rows = np.isnan(values).all() or np.ptp(values) == len(values) - 1 or (np.diff(values) > 0).all()
    return bool(counts_rows) or (column == 0 and name != "NO")


def _has_fractions(table: Table, column: int) -> bool:
    """A quick look at the first numbers, which spares reading a column of measurements as text."""
    values = table.values(column)[:1000]
    return bool((np.floor(values) < values).any())


def _identifies(words: Words, is_nameless: bool) -> bool:
    count, distinct = len(words.codes), set(words.spellings) - {""}
    if not distinct or any(map(is_fraction, distinct)) or any(map(is_date, distinct)):
        return False
    if is_nameless:  # as pandas and R write row names
        return True
    if not any(map(is_number, distinct)):
        return count > 2 and len(distinct) >= 0.9 * count
    if (
        len(distinct) < count
        or count < 10
        or not all(word.isdecimal() and len(word) < 19 for word in distinct)
    ):
        return False
    values = np.array(list(map(int, words.to_list())))
    is_packed, is_rising = np.ptp(values) < 2 * count, (np.diff(values) > 0).all()
    return bool(np.ptp(values) == count - 1 or (count >= 20 and (is_packed or is_rising)))


def repeats_subjects(table: Table, column: int) -> bool:
    """Whether a column of ids names subjects, some of whom have several rows."""
    uses = table.encoded(column).counts().values()
    return bool(is_named_as_subject(table.names[column])) and max(uses, default=0) > 1


def require_distinct(table: Table, column: int, advice: str = REPEATED_ID_ADVICE) -> None:
    seen: dict[str, int] = {}
    for row, name in enumerate(table.column(column)):
        if name and seen.setdefault(name, row) != row:
            if table.is_transposed:
                raise InputError(f"{table.source}: the sample id {quoted(name)} heads two columns.")
            raise InputError(
                f"{table.place(row, column)}: the id {quoted(name)} is also on "
                f"{table.row_place(seen[name])}. {advice}"
            )
