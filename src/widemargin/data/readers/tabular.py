"""Samples from a table: for training, which decides what each column is, and for prediction, which obeys."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from widemargin.data.readers import roles
from widemargin.data.readers.cells import folded, positions
from widemargin.data.readers.features import Numbers, sort_columns, with_indicators
from widemargin.data.readers.labels import LabelFile
from widemargin.data.readers.options import InputError, Options, quoted, some
from widemargin.data.readers.rows import Rows
from widemargin.data.readers.schema import Samples, TableSchema
from widemargin.data.readers.table import Table, distinct_names, read_table


def training_samples(
    source: str, rows: Rows, options: Options, label_file: LabelFile | None, notes: list[str]
) -> Samples:
    named = [options.label, options.id, options.group, *options.ignore, *options.text, *options.number]
    hints = _header_hints([name for name in named if name and not name.isdecimal()], label_file)
    table = read_table(source, rows, options, hints, options.transpose or None, notes)
    transpose = options.transpose or bool(label_file and label_file.names_columns_of(table))
    table = _oriented(table, transpose, notes)
    use = _assign_columns(table, rows, options, label_file, notes)

    if label_file:
        where = label_file.where
        labels, groups = label_file.join(table, use.ids, notes)
    else:
        where = f"{source}: the label {quoted(table.names[use.label[0]])}"
        labels, groups = table.words(*use.label), None
        if places := [table.row_place(row) for row, label in enumerate(labels) if not label]:
            notes.append(f"Left out {len(places):,} without a label, such as {', '.join(places[:3])}.")
    kept = np.flatnonzero(labels)
    labels = roles.unified([labels[row] for row in kept], "the label", notes)
    if objection := roles.objection_to_classes(labels):
        raise InputError(f"{where} {objection}.")
    table = table.only_rows(kept)
    if groups := table.words(*use.group) if use.group else groups and [groups[row] for row in kept]:
        groups = roles.unified(groups, "the groups", notes)
        if "" in groups:
            raise InputError(f"{source}, {table.row_place(groups.index(''))}: it has no {options.group!r}.")

    numbers = Numbers(table, options.decimal)
    numeric, categories = sort_columns(numbers, use.features, use.text, use.number, notes)
    if not numeric and not categories:
        raise InputError(f"{source} has no column left to use as a feature. {' '.join(notes)}")
    X, decimal = numbers.matrix(numeric)
    X = with_indicators(X, table, list(positions(categories, table.names)), categories, notes)
    notes += _giveaways(table, categories, labels)
    schema = TableSchema(
        numbers=[table.names[column] for column in numeric],
        categories=categories,
        label=next((table.names[column] for column in use.label), None),
        id=next((table.names[column] for column in use.ids), None),
        decimal=options.decimal or decimal,
        unnamed_columns=table.names if table.header_line is None and not transpose else None,
    )
    ids = table.column(use.ids[0]) if use.ids else None
    return Samples(X, schema, as_array(labels), as_array(ids), as_array(groups), notes)


class _Use(NamedTuple):
    """A table's columns by their use. `label` and `group` hold one column or none."""

    label: list[int]
    group: list[int]
    ids: list[int]
    features: list[int]
    text: set[int]
    number: set[int]


def _assign_columns(
    table: Table, rows: Rows, options: Options, label_file: LabelFile | None, notes: list[str]
) -> _Use:
    def find(option: str, *names: str | None) -> list[int]:
        return [table.find(name, option) for name in names if name is not None]

    def free() -> list[int]:
        return sorted(set(range(table.shape[1])) - {*label, *ids, *group, *ignored})

    text, number = set(find("--text", *options.text, *rows.text)), set(find("--number", *options.number))
    ignored = find("--ignore", *options.ignore)
    group = [] if label_file and label_file.groups else find("--group", options.group)
    ids = [0] if table.is_transposed else find("--id", options.id)
    label = [] if label_file else find("--label", options.label or rows.label)
    if label_file:
        ids = ids or label_file.id_column_of(table)
    else:
        label = label or [roles.find_label(table, free())]
        name = table.names[label[0]]
        if f"{name} (2)" in table.names:
            raise InputError(f"{table.source} has two columns named {quoted(name)}, the label. Remove one.")
        notes.append(f"The label is {quoted(name)}.")

    undeclared = [] if table.is_transposed else [column for column in free() if column not in text | number]
    if found := roles.find_ids(table, undeclared):
        notes.append(f"Left out as ids: {some(table.names[column] for column in found)}.")
    ids += found
    for column in ids:
        if column == ids[0] or folded(table.names[column]) != "name":  # people may share a name
            roles.require_distinct(table, column)
    return _Use(label, group, ids, free(), text, number)


def _header_hints(names: Iterable[str | None], label_file: LabelFile | None) -> set[str]:
    sample_ids = label_file.ids if label_file and label_file.ids else ()
    return {*roles.HEADER_NAMES, *map(folded, filter(None, [*names, *sample_ids]))}


def prediction_samples(
    source: str,
    rows: Rows,
    options: Options,
    label_file: LabelFile | None,
    schema: TableSchema,
    notes: list[str],
) -> Samples:
    hints = _header_hints([*schema.columns, schema.label], label_file)
    table = read_table(source, rows, options, hints, options.transpose, notes)
    matches = [(positions(schema.columns, names) >= 0).sum() for names in (table.names, table.column(0))]
    table = _oriented(table, options.transpose or matches[1] > matches[0], notes)
    if schema.unnamed_columns and not table.is_transposed:
        table = _by_position(table, schema)

    columns = positions(schema.columns, table.names)
    if (columns < 0).any() or len(set(columns)) < len(columns):
        uses = np.bincount(columns + 1)[columns + 1]
        lacking = [
            n
            for n, c, u in zip(schema.columns, columns, uses, strict=True)
            if c < 0 or (u > 1 and n != table.names[c])
        ]
        remark = " It has no header." if table.header_line is None else ""
        raise InputError(f"{source} lacks columns that the model needs: {some(lacking)}.{remark}")
    count = len(schema.numbers)
    numbers = Numbers(table, options.decimal)
    if table.is_transposed and count:
        samples = numbers.is_number[:, columns[:count]].any(axis=1)
        if samples.any() and not samples.all():
            notes.append(f"Left out as annotation: {some(np.array(table.column(0))[~samples])}.")
            table = table.only_rows(np.flatnonzero(samples))
            numbers = Numbers(table, options.decimal)
    X, _ = numbers.matrix(list(columns[:count]), schema.decimal)
    X = with_indicators(X, table, list(columns[count:]), schema.categories, notes)

    def find(given: str | None, option: str, remembered: str | None) -> list[int]:
        found = [table.find(given, option)] if given else positions(filter(None, [remembered]), table.names)
        return [column for column in found if column >= 0]

    label = [] if label_file else find(options.label, "--label", schema.label)
    unused = sorted(set(range(table.shape[1])) - {*columns, *label})
    ids = (
        [0]
        if table.is_transposed
        else find(options.id, "--id", schema.id) or roles.find_ids(table, unused)[:1]
    )
    labels = table.words(*label) if label else None
    if label_file:
        labels, _ = label_file.join(table, ids or label_file.id_column_of(table), notes)
    if extra := [table.names[column] for column in unused if column not in ids]:
        notes.append(f"Not used by the model: {some(extra)}.")
    return Samples(X, schema, as_array(labels), as_array(table.column(*ids) if ids else None), notes=notes)


def _oriented(table: Table, transpose: bool, notes: list[str]) -> Table:
    if transpose:
        notes.append("Each column is a sample, and each row a feature.")
        return table.transposed(notes)
    if table.header_line is None:
        notes.append("There is no header, so columns go by their position.")
    return replace(table, names=distinct_names(table.names, notes))


def _by_position(table: Table, schema: TableSchema) -> Table:
    """A model from a file without a header takes the same columns, with or without the label."""
    whole = schema.unnamed_columns or []
    for names in (whole, [name for name in whole if name != schema.label]):
        if len(names) == table.shape[1]:
            return replace(table, names=names)
    raise InputError(f"{table.source} has {table.shape[1]} columns, and the training file had {len(whole)}.")


def _giveaways(table: Table, categories: dict[str, list[str]], labels: list[str]) -> list[str]:
    classes = len(set(labels))
    suspects = [
        name for name, values in categories.items() if len(values) == classes and len(labels) >= 10 * classes
    ]
    return [
        f"Column {quoted(name)} is the label in other words. If new data will lack it, --ignore it."
        for name, column in zip(suspects, positions(suspects, table.names), strict=True)
        if len(set(zip(table.words(column), labels, strict=True))) == classes
    ]


def as_array(words: list[str] | None) -> np.ndarray | None:
    return None if words is None else np.array(words, dtype=object)
