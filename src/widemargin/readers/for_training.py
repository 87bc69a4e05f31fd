"""Samples from a table for training, which decides what each column is."""

from typing import NamedTuple

import numpy as np

from widemargin.errors import InputError
from widemargin.readers import roles, targets
from widemargin.readers.annotations import counts_unassigned_reads, sums_up_genes
from widemargin.readers.cells import folded, positions
from widemargin.readers.features import sort_columns, with_indicators
from widemargin.readers.labels import LabelFile, header_hints
from widemargin.readers.layout import read_table
from widemargin.readers.numbers import Numbers
from widemargin.readers.options import Options, Task, quoted, some
from widemargin.readers.rows import Rows
from widemargin.readers.schema import Samples, TableSchema, as_array
from widemargin.readers.table import Table
from widemargin.readers.words import Words


def table_samples(
    source: str, rows: Rows, options: Options, label_file: LabelFile | None, notes: list[str]
) -> Samples:
    named = [options.label, options.id, options.group, *options.ignore, *options.text, *options.number]
    hints = header_hints([name for name in named if name and not name.isdecimal()], label_file)
    table = read_table(source, rows, options, hints, options.transpose or None, notes)
    if table.has_samples_in_columns and not (label_file or options.label or options.task == "novelty"):
        raise InputError(
            f"{source} has no labels. Give --labels FILE: a CLS file, a list, or ids and labels."
        )
    transpose = options.transpose or bool(label_file and label_file.names_columns_of(table))
    table = table.oriented(transpose, notes)
    use = _assign_columns(table, rows, options, label_file, notes)

    task, labels, kept, groups = _labels(table, use, options, label_file, notes)
    table = table.only_rows(kept)
    if groups := table.words(*use.group) if use.group else groups and [groups[row] for row in kept]:
        groups = roles.unified(groups, "the groups", notes)
        if "" in groups:
            raise InputError(f"{source}, {table.row_place(groups.index(''))}: it has no {options.group!r}.")

    numbers = Numbers(table, options.decimal)
    numeric, categories = sort_columns(numbers, use.features, use.text, use.number, notes)
    if not numeric and not categories:
        raise InputError(f"{source} has no column left to use as a feature. {' '.join(notes)}")
    X, decimal = numbers.matrix(numeric, notes)
    if task == "regress" and not label_file:  # The features may have shown the decimal mark.
        labels = targets.column_targets(table, use.label[0], options, decimal)
        targets.require_varied(labels, _where(table, use), options.task, notes)
    X = with_indicators(X, table, list(positions(categories, table.names)), categories, notes)
    width = table.shape[1] - table.is_blank(table.shape[1] - 1)
    schema = TableSchema(
        numbers=[table.names[column] for column in numeric],
        categories=categories,
        label=next((table.names[column] for column in use.label), None),
        id=next((table.names[column] for column in use.ids), None),
        left_out=sorted(set(table.names) - {*categories, *(table.names[column] for column in numeric)}),
        decimal=options.decimal or decimal,
        unnamed_columns=table.names[:width] if table.header_line is None else None,
    )
    ids = table.column(use.ids[0]) if use.ids else None
    spare = set(schema.left_out) - {schema.label}
    unused = {name: table.words(column) for column, name in enumerate(table.names) if name in spare}
    if label_file:
        others = label_file.others(ids)
        unused |= (
            others if label_file.ids else {key: [each[row] for row in kept] for key, each in others.items()}
        )
    return Samples(
        X,
        schema,
        labels,
        as_array(ids),
        as_array(groups),
        notes,
        rows=kept,
        unused=unused,
        column_order=table.names[:width],
        task=task,
    )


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

    text = {*find("--text", *options.text), *positions(rows.categories, table.names).tolist()}
    number = set(find("--number", *options.number))
    ignored = find("--ignore", *options.ignore)
    unassigned = [
        c
        for c, name in enumerate(table.names)
        if c not in number
        and (counts_unassigned_reads(name) or (table.is_transposed and sums_up_genes(name)))
    ]
    if unassigned:
        notes.append(f"Left out as totals, or reads of no gene: {some(table.names[c] for c in unassigned)}.")
        ignored += unassigned
    group = [] if label_file and label_file.groups else find("--group", options.group)
    ids = [0] if table.is_transposed else find("--id", options.id)
    label = [] if label_file else find("--label", options.label or rows.label)
    if label_file:
        ids = ids or label_file.id_column_of(table)
        # The table may have its own copy of what the labels' file gives.
        twins = positions(
            filter(None, [label_file.name, options.group if label_file.groups else None]), table.names
        )
        if table.header_line is not None and (copies := [c for c in twins if c >= 0 and c not in ids]):
            notes.append(
                f"Left out, as {label_file.source} gives it: {some(table.names[c] for c in copies)}."
            )
            ignored += copies
    elif options.task == "novelty":
        label = label or roles.named_labels(table, free())[:1]
    else:
        if rows.rival_label and not options.label:
            choices = f"{quoted(rows.rival_label)} by its name, or {quoted(str(rows.label))} by its place"
            raise InputError(f"{table.source}: the label could be {choices}. Give --label.")
        label = label or [roles.find_label(table, free(), options.task)]
        name = table.names[label[0]]
        is_named = options.label or label[0] in roles.named_labels(table, sorted([*free(), *label]))
        if options.task == "auto" and not is_named and targets.holds_targets(table, label[0], "auto"):
            raise InputError(
                f"{table.source}: {quoted(name)} is continuous, and nothing names it as the label. "
                "To predict it, name it in --label."
            )
        if f"{name} (2)" in table.names:
            raise InputError(f"{table.source} has two columns named {quoted(name)}, the label. Remove one.")
        notes.append(f"The label is {quoted(name)}.")

    undeclared = [] if table.is_transposed else [column for column in free() if column not in text | number]
    if found := roles.find_ids(table, undeclared):
        notes.append(f"Left out as ids: {some(table.names[column] for column in found)}.")
    # A subject may have several rows. Training finds such a column among the unused, and keeps them together.
    ignored += [column for column in found if roles.repeats_subjects(table, column)]
    ids += [column for column in found if column not in ignored]
    for column in ids:
        if column == ids[0] or folded(table.names[column]) != "name":  # people may share a name
            roles.require_distinct(table, column)
    return _Use(label, group, ids, free(), text, number)


def _where(table: Table, use: _Use) -> str:
    return f"{table.source}: the label {quoted(table.names[use.label[0]])}"


def _labels(
    table: Table, use: _Use, options: Options, label_file: LabelFile | None, notes: list[str]
) -> tuple[Task, np.ndarray | None, np.ndarray, list[str] | None]:
    """The task, the labels, the rows that have one, and all rows' groups if the labels' file gives them.

    Targets in the table itself are left to be read with its other numbers.
    """
    joined, groups = label_file.join(table, use.ids, notes) if label_file else (None, None)
    if options.task == "novelty":
        if name := label_file.name if label_file else next((table.names[c] for c in use.label), None):
            notes.append(
                f"The label {quoted(name)} is not used: every row is taken as an example of the usual."
            )
        return "novelty", None, np.arange(table.shape[0]), groups
    if label_file and joined is not None:
        where, is_exact, labels = label_file.where, label_file.is_exact, Words.of(joined)
        if targets.are_targets(labels.counts(), options.task):
            kept = np.flatnonzero(labels.is_filled())
            amounts = targets.word_targets(joined, where)[kept]
            targets.require_varied(amounts, where, options.task, notes)
            return "regress", amounts, kept, groups
    elif targets.holds_targets(table, use.label[0], options.task):
        numbers, column = Numbers(table, options.decimal), use.label[0]
        kept = _labelled_rows(table, numbers.is_number[:, column] | numbers.is_word[:, column], notes)
        if not len(kept):
            raise InputError(f"{_where(table, use)} is empty.")
        return "regress", None, kept, groups
    else:
        where, is_exact = _where(table, use), table.names[use.label[0]] in table.categories
        labels = roles.label_words(table, use.label[0], options.na_labels)
    is_labelled = labels.is_filled()
    kept = np.flatnonzero(is_labelled) if label_file else _labelled_rows(table, is_labelled, notes)
    if not is_exact:
        labels = roles.in_one_spelling(labels, "the label", notes)
    if objection := roles.objection_to_classes(labels.counts(), options.task):
        raise InputError(f"{where} {objection}.")
    targets.note_numbered_classes(labels.counts(), options.task, notes)
    return "classify", labels.to_array(slice(None) if is_labelled.all() else kept), kept, groups


def _labelled_rows(table: Table, is_labelled: np.ndarray, notes: list[str]) -> np.ndarray:
    if len(unlabelled := np.flatnonzero(~is_labelled)):
        places = ", ".join(map(table.row_place, unlabelled[:3]))
        notes.append(f"Left out {len(unlabelled):,} without a label, such as {places}.")
    return np.flatnonzero(is_labelled)
