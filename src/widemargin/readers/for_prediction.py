"""Samples from a table for prediction, which must supply the columns that training used."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from widemargin.errors import InputError
from widemargin.readers import roles, targets
from widemargin.readers.cells import positions
from widemargin.readers.features import with_indicators
from widemargin.readers.labels import LabelFile, header_hints
from widemargin.readers.layout import read_table
from widemargin.readers.numbers import Numbers
from widemargin.readers.options import Options, quoted, some
from widemargin.readers.rows import Rows
from widemargin.readers.schema import Samples, TableSchema, as_array
from widemargin.readers.summaries import totals_row
from widemargin.readers.table import Table


def table_samples(
    source: str,
    rows: Rows,
    options: Options,
    label_file: LabelFile | None,
    schema: TableSchema,
    notes: list[str],
) -> Samples:
    hints = None if schema.unnamed_columns else header_hints([*schema.columns, schema.label], label_file)
    table = read_table(source, rows, options, hints, options.transpose, notes, keep_rows=True)
    across = (positions(schema.columns, table.names) >= 0).sum()
    down, naming_column = _features_in_rows(table, schema) if across < len(schema.columns) else (0, 0)
    given_names = {*table.names, *(table.column(naming_column) if down else ())}
    transpose = options.transpose or (down > across and table.header_line is not None)
    table = table.oriented(transpose, notes, naming_column)
    if schema.unnamed_columns:
        table = _by_position(table, schema.unnamed_columns, schema.label, notes)
    columns = _match(table, schema)
    _require_order_of_repeats(table, schema, columns, given_names)
    numeric, textual = columns[: len(schema.numbers)], columns[len(schema.numbers) :]

    numbers = Numbers(table, options.decimal)
    faults = _faults(numbers, numeric, schema.categories.get(table.names[0], []))
    sound = np.setdiff1d(np.arange(table.shape[0]), list(faults))
    if faults:
        numbers = Numbers(table.only_rows(sound), options.decimal)
    X, _ = numbers.matrix(numeric, notes, schema.decimal)
    if faults:
        X = pd.DataFrame(X, sound).reindex(range(table.shape[0])).to_numpy()
    X = with_indicators(X, table, textual, schema.categories, notes)

    def find(given: str | None, option: str, remembered: str | None) -> list[int]:
        found = [table.find(given, option)] if given else positions(filter(None, [remembered]), table.names)
        return [column for column in found if column >= 0 and (given or column not in columns)]

    label = [] if label_file else find(options.label, "--label", schema.label)
    unused = sorted(set(range(table.shape[1])) - {*columns, *label})
    ids = [0] if table.is_transposed else find(options.id, "--id", schema.id)
    ids = ids or roles.find_ids(table, unused)[:1]
    labels = roles.label_words(table, label[0], options.na_labels or "missing").to_list() if label else None
    if label_file:
        labels, _ = label_file.join(table, ids or label_file.id_column_of(table), notes)
    if extra := sorted(
        {table.names[column] for column in unused if column not in ids} - {"", *schema.left_out}
    ):
        notes.append(f"Not in the training file, and ignored: {some(extra)}.")
    names = table.column(*ids) if ids else None
    truth = as_array(labels)
    if options.task == "regress" and label_file and labels:
        truth = targets.word_targets(labels, label_file.where)
    elif options.task == "regress" and label:
        truth = targets.column_targets(table, label[0], options, schema.decimal, skip_words=True)
    return Samples(X, schema, truth, as_array(names), notes=notes, faults=faults)


def _features_in_rows(table: Table, schema: TableSchema) -> tuple[int, int]:
    """How many of the model's features the rows are named after, and in which column."""
    columns = dict.fromkeys([0, table.naming_column()])
    found = [(int(np.sum(positions(schema.columns, table.column(c)) >= 0)), c) for c in columns]
    return max(found, key=lambda each: each[0])


def _faults(numbers: Numbers, numeric: list[int], first_categories: list[str]) -> dict[int, str]:
    """The rows that are no samples. They keep their places, so that the output joins to the input."""
    is_number, is_word = numbers.is_number[:, numeric], numbers.is_word[:, numeric]
    # A column with no number at all holds truth values, or is a fault that reading it will name.
    is_text = (is_word & is_number.any(axis=0)).any(axis=1) & ~is_number.any(axis=1)
    faults = dict.fromkeys(np.flatnonzero(is_text).tolist(), "it has text in place of its numbers")
    # Spreadsheets save empty rows below a row of totals.
    end = np.flatnonzero((numbers.is_number | numbers.is_word).any(axis=1)).max(initial=0) + 1
    may_be_totals = numbers.is_word[end - 1, 0] and len(faults) + 1 < end
    if may_be_totals and (row := totals_row(numbers.table.only_rows(np.arange(end)))) is not None:
        (category,) = positions([numbers.table.cell(row, 0)], first_categories)
        if category < 0:  # training may have known a category such as "average"
            faults[row] = "it is a row of totals"
    return faults


def _match(table: Table, schema: TableSchema) -> list[int]:
    columns = positions(schema.columns, table.names).tolist()
    uses = Counter(columns)  # Abc and ABC cannot both be the table's one abc
    pairs = list(zip(schema.columns, columns, strict=True))
    if lacking := [name for name, c in pairs if c < 0 or (uses[c] > 1 and name != table.names[c])]:
        remark = " It has no header." if table.header_line is None else ""
        if schema.correction and schema.correction.reference.keys() >= set(lacking):
            raise InputError(
                f"{table.source} lacks {len(lacking)} of the {len(schema.correction.reference)} steady genes "
                f"by which the model measures sequencing depth: {some(lacking)}. Add them to the panel. Or "
                "normalise the training table as the panel is normalised, and train with --correct log."
            )
        raise InputError(f"{table.source} lacks columns that the model needs: {some(lacking)}.{remark}")
    strangers = set(table.names) - {table.names[column] for column in columns} - set(schema.left_out)
    if twice := [name for name, column in pairs if f"{table.names[column]} (2)" in strangers]:
        raise InputError(f"{table.source} has two columns named {quoted(twice[0])}. Remove one.")
    return columns


def _require_order_of_repeats(
    table: Table, schema: TableSchema, columns: list[int], given_names: set[str]
) -> None:
    """Columns of one name are told apart by their order, which is in doubt if the others have moved."""
    stems = {re.sub(r" \(\d+\)$", "", name) for name in schema.columns}
    numbered = {name.removesuffix(" (2)") for name in set(table.names) - given_names if name.endswith(" (2)")}
    repeated = stems & numbered
    parts = np.split(columns, [len(schema.numbers)])
    if repeated and any((np.diff(part) < 0).any() for part in parts):
        name = min(repeated)
        raise InputError(
            f"{table.source} has its features in another order than the training file, so those that share "
            f"a name cannot be told apart: {some(sorted(repeated))}. Restore the order, or write "
            f"{quoted(f'{name} (2)')} for the one that came second in training, and so on."
        )


def _by_position(table: Table, whole: list[str], label: str | None, notes: list[str]) -> Table:
    """A model from a file without a header takes the same columns, with or without the label."""
    if table.header_line is not None:
        notes.append("The training file had no header, so columns go by their position and not their names.")
    width = table.shape[1]
    spare = int(table.is_blank(width - 1))  # a separator may end each row
    layouts = (whole, [name for name in whole if name != label])
    fitting = [names for names in layouts if width - spare <= len(names) <= width]
    if len(fitting) > 1 and label not in (None, whole[-1]):
        raise InputError(
            f"{table.source}: the last column is empty, so it is unclear whether the label is there. "
            "Write NA in it, or remove the separator that ends each row."
        )
    if fitting:
        return replace(table, names=fitting[0] + [""] * (width - len(fitting[0])))
    raise InputError(f"{table.source} has {table.shape[1]} columns, and the training file had {len(whole)}.")
