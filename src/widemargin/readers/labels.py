"""Labels that are kept in a second file, and joined to the samples by id or, lacking ids, by position."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from widemargin.errors import InputError
from widemargin.readers import roles, targets
from widemargin.readers.cells import folded, positions
from widemargin.readers.layout import read_table
from widemargin.readers.options import Options, quoted, some
from widemargin.readers.rows import Rows
from widemargin.readers.table import Table, distinct_names


@dataclass(frozen=True)
class LabelFile:
    source: str
    name: str
    labels: list[str]
    ids: list[str] | None = None
    groups: list[str] | None = None
    other_columns: dict[str, list[str]] = field(default_factory=dict)
    is_exact: bool = False  # whether the classes are declared, so that each spelling is a class of its own

    @classmethod
    def read(cls, source: str, rows: Rows, options: Options, notes: list[str]) -> Self:
        named = (options.label, options.id, options.group)
        hints = header_hints(name for name in named if name and not name.isdecimal())
        table = read_table(source, rows, Options(), hints, False, notes)
        table = replace(table, names=distinct_names(table.names, []))
        group = [column for column in positions(filter(None, [options.group]), table.names) if column >= 0]
        label = [table.find(options.label, "--label")] if options.label else []
        free = [c for c in range(table.shape[1]) if c not in group + label and any(table.column(c))]
        ids = [column for column in positions(filter(None, [options.id]), table.names) if column >= 0]
        if not ids and len(free + label) > 1:
            ids = (roles.find_ids(table, free) or free)[:1]
        if ids:
            roles.require_distinct(table, ids[0], "Give each sample one row.")
        free = [column for column in free if column not in ids]
        (column,) = label or [
            _only_classes(table, free)
            if rows.unit == "sample"
            else roles.find_label(table, free, options.task)
        ]
        if targets.holds_targets(table, column, options.task):  # They are passed on in one plain spelling.
            amounts = targets.column_targets(table, column, options).tolist()
            labels = [repr(amount).removesuffix(".0").replace("nan", "") for amount in amounts]
        else:
            labels = roles.label_words(table, column, options.na_labels).to_list()
        notes.append(f"The label is {quoted(table.names[column])} of {source}.")
        return cls(
            source,
            table.names[column],
            labels,
            table.column(*ids) if ids else None,
            table.words(*group) if group else None,
            {table.names[other]: table.words(other) for other in free if other != column},
            table.names[column] in table.categories,
        )

    def others(self, ids: list[str] | None) -> dict[str, list[str]]:
        """The columns that have no role, for the samples with these ids, or else in the file's own order."""
        if ids is None or self.ids is None:
            return self.other_columns
        rows = positions(ids, self.ids)
        return {
            name: ["" if row < 0 else words[row] for row in rows]
            for name, words in self.other_columns.items()
        }

    @property
    def where(self) -> str:
        return f"{self.source}: the label {quoted(self.name)}"

    def names_columns_of(self, table: Table) -> bool:
        """Whether the ids are those of the table's columns, as in an expression table."""
        if self.ids is None:
            return False
        across, down = self._share_of(table.names), self._share_of(table.column(*self.id_column_of(table)))
        if not across and not down:
            raise InputError(
                f"{self.source} is for the samples {some(self.ids, 3)}. {table.source} has none of them: "
                f"its columns are {some(table.names, 3)}, and its rows {some(table.column(0), 3)}."
            )
        if across >= down and table.header_line is not None and self._share_of(table.names[:1]):
            raise InputError(
                f"{table.source}: the first column must name the features, "
                f"and {quoted(table.names[0])} is a sample."
            )
        return across >= down

    def id_column_of(self, table: Table) -> list[int]:
        if self.ids is None:
            return []
        candidates = [*roles.find_ids(table, list(range(table.shape[1]))), 0]
        return [max(candidates, key=lambda column: self._share_of(table.column(column)))]

    def _share_of(self, names: list[str]) -> float:
        return float(np.mean(positions(names, self.ids or ()) >= 0))

    def in_order(self, source: str, count: int, advice: str = "") -> tuple[list[str], list[str] | None]:
        """The labels and groups, for samples that have no ids."""
        if len(self.labels) != count:
            raise InputError(
                f"{self.where} has {len(self.labels):,} values, and {source} has {count:,} samples.{advice}"
            )
        return self.labels, self.groups

    def join(
        self, table: Table, id_column: list[int], notes: list[str]
    ) -> tuple[list[str], list[str] | None]:
        """The label and group of each of the table's rows; "" where this file has none."""
        if self.ids is None:
            notes.append("The labels have no ids, so they are taken in order.")
            fits_columns = not table.is_transposed and len(self.labels) < table.shape[1]
            advice = " If its samples are in columns, give --transpose." if fits_columns else ""
            return self.in_order(table.source, table.shape[0], advice)
        names = table.column(id_column[0])
        found = positions(names, self.ids)
        found[np.equal(names, "")] = -1
        labels = ["" if row < 0 else self.labels[row] for row in found]
        if unlabelled := [name for name, label in zip(names, labels, strict=True) if not label]:
            notes.append(f"No label for {len(unlabelled):,} in {table.source}: {some(unlabelled)}.")
        if absent := [self.ids[row] for row in np.setdiff1d(np.arange(len(self.ids)), found)]:
            notes.append(f"Labelled but not in {table.source}: {some(absent)}.")
        return labels, self.groups and ["" if row < 0 else self.groups[row] for row in found]


def _only_classes(table: Table, candidates: list[int]) -> int:
    """The one characteristic in a GEO or GCT file that could be the label. Their order means nothing."""
    likely = [column for column in candidates if roles.looks_like_classes(table, column)]
    if len(likely) != 1:
        choice = (
            f"--label, from {some((table.names[column] for column in likely), 15)}; or " if likely else ""
        )
        raise InputError(f"{table.source}: cannot tell what the label is. Give {choice}--labels FILE.")
    return likely[0]


def header_hints(names: Iterable[str | None], label_file: LabelFile | None = None) -> set[str]:
    """The folded names whose presence marks a row as the header."""
    sample_ids = label_file.ids if label_file and label_file.ids else ()
    return {*roles.HEADER_NAMES, *map(folded, filter(None, [*names, *sample_ids]))}
