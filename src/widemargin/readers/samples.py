"""The way in: any supported file, read for training or for a model that exists."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from widemargin.errors import InputError
from widemargin.files import READ_ERRORS
from widemargin.readers import for_prediction, for_training, matrices, roles, targets
from widemargin.readers.formats import TABLE_FORMATS, format_of, frames, genes, sheets, table_rows
from widemargin.readers.formats.arrays import matrix_and_labels, read_arrays
from widemargin.readers.formats.libsvm import read_libsvm
from widemargin.readers.formats.text import read_text
from widemargin.readers.labels import LabelFile
from widemargin.readers.options import Options, Task, quoted
from widemargin.readers.schema import MatrixSchema, Samples, Schema, TableSchema, as_array

TABLE_OPTIONS = ("id", "ignore", "text", "number", "header", "separator", "decimal", "sheet")


def read_samples(
    path: str | os.PathLike[str], options: Options | None = None, schema: Schema | None = None
) -> Samples:
    """Read samples for training or, given a model's `schema`, as that model's training file was read.

    Raises `InputError` where the file is faulty or could mean two things.
    """
    path, options, notes = Path(path), options or Options(), list[str]()
    label_file = _label_file(Path(options.labels), options, notes) if options.labels else None
    needs_labels = not schema and options.task != "novelty"
    with _reading(path, "Give --encoding: Excel saves cp1252 or utf-16."):
        kind = options.format or format_of(path, options.encoding)
        if schema and isinstance(schema, TableSchema) != (kind in TABLE_FORMATS):
            wanted = (
                "a table with its columns" if isinstance(schema, TableSchema) else "LIBSVM text or an array"
            )
            raise InputError(f"The model was trained on {wanted}, and {path} is read as --format {kind}.")
        if kind == "cls":
            raise InputError(f"{path} holds labels only. Give it as --labels, beside the GCT file.")
        if kind not in TABLE_FORMATS:
            assert not isinstance(schema, TableSchema)
            return _matrix_samples(path, kind, options, label_file, schema, notes)
        rows = table_rows(path, kind, options, notes)
        if rows.sample_sheet and not label_file and (options.label or needs_labels):
            label_file = LabelFile.read(str(path), rows.sample_sheet, options, notes)
        if isinstance(schema, TableSchema):
            return for_prediction.table_samples(str(path), rows, options, label_file, schema, notes)
        return for_training.table_samples(str(path), rows, options, label_file, notes)


def frame_samples(frame: Any, schema: TableSchema) -> Samples:
    """A pandas DataFrame, by the rules for a file."""
    return for_prediction.table_samples(
        "The DataFrame", frames.frame_rows(frame), Options(), None, schema, []
    )


@contextmanager
def _reading(path: Path, encoding_advice: str) -> Iterator[None]:
    if not path.is_file():  # a pipe cannot be read twice, as finding the format does
        raise InputError(f"{path} {'is not a regular file' if path.exists() else 'does not exist'}.")
    try:
        yield
    except UnicodeError as error:
        near = getattr(error, "object", b"")[max(getattr(error, "start", 0) - 20, 0) :][:30]
        raise InputError(
            f"{path} is not text in the expected encoding, near {quoted(near.decode(errors='replace'))}. "
            + encoding_advice
        ) from None
    except READ_ERRORS as error:
        raise InputError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}.") from None


def _label_file(path: Path, options: Options, notes: list[str]) -> LabelFile:
    with _reading(path, "Save it in the data's encoding: --encoding is for both files."):
        kind = format_of(path, options.encoding)
        if kind == "cls":
            return LabelFile(str(path), "class", genes.cls_labels(path, read_text(path, options.encoding)))
        if kind == "npy":
            (y,) = read_arrays(path, kind).values()
            if y.size == max(y.shape, default=0):
                return LabelFile(str(path), path.stem, matrices.as_words(np.ravel(y)))
        elif kind in TABLE_FORMATS and kind != "gct":
            if kind == "geo":
                rows = genes.geo_sample_sheet(path, read_text(path, options.encoding))
            elif kind == "sheet":
                rows = sheets.sheet_rows(path, None, "Save the labels' sheet as a file of its own.", notes)
            else:
                rows = table_rows(path, kind, Options(encoding=options.encoding), notes)
            return LabelFile.read(str(path), rows, options, notes)
    raise InputError(
        f"{path}: --labels takes a table, a list with one label a line, a CLS file, a series matrix "
        "or a .npy vector."
    )


def _matrix_samples(
    path: Path,
    kind: str,
    options: Options,
    label_file: LabelFile | None,
    schema: MatrixSchema | None,
    notes: list[str],
) -> Samples:
    unusable = [name for name in TABLE_OPTIONS if getattr(options, name) not in (None, ())]
    unusable += ["group"] * bool(options.group and not (label_file and label_file.groups))
    unusable += [name for name in ("transpose", "variable") if kind == "libsvm" and getattr(options, name)]
    unusable += ["label"] * bool(kind == "libsvm" and options.label and not label_file)
    unusable += ["shift-indices"] * (kind != "libsvm" and options.shift_indices is not None)
    if unusable:
        raise InputError(f"--{unusable[0]} does not apply to {path}, which is read as --format {kind}.")
    if kind == "libsvm":
        (X, y), first_index = read_libsvm(path, options.encoding), 0
    else:
        needs_labels = not schema and options.task != "novelty"
        (X, y), first_index = (
            matrix_and_labels(path, read_arrays(path, kind), options, needs_labels, notes),
            1,
        )
        matrices.require_finite(str(path), X)

    labels, groups = None if y is None else matrices.as_words(y), None
    if label_file:
        notes.append(f"{path} has no sample ids, so the labels are taken in order.")
        labels, groups = label_file.in_order(str(path), X.shape[0])
    where, truth = label_file.where if label_file else f"{path}: the label", as_array(labels)
    task: Task = "classify"
    if schema is None:
        if labels is None and options.task != "novelty":
            advice = "" if kind == "libsvm" else ", or --label first or last if they are a column"
            raise InputError(f"{path} has no labels. Give --labels FILE{advice}.")
        task, truth = _training_labels(labels, where, options.task, notes)
        if groups and "" in groups:
            raise InputError(f"{options.labels}: sample {groups.index('') + 1} has no {options.group!r}.")
        schema = matrices.schema_of(str(path), X, first_index)
    else:
        if labels and options.task == "regress":
            truth = targets.word_targets(labels, where)
        if kind == "libsvm":
            X = matrices.aligned(str(path), X, schema, options.shift_indices, notes)
    X = matrices.conformed(str(path), X, first_index, schema, notes)
    unused = label_file.others(None) if label_file else {}
    return Samples(X, schema, truth, groups=as_array(groups), notes=notes, unused=unused, task=task)


def _training_labels(
    labels: list[str] | None, where: str, task: str | None, notes: list[str]
) -> tuple[Task, np.ndarray | None]:
    """The task that a matrix's labels pose, and the labels as it needs them."""
    if labels is None or task == "novelty":
        if labels and len(set(labels)) > 1:
            notes.append("The labels are not used: every row is taken as an example of the usual.")
        return "novelty", None
    if "" in labels:
        raise InputError(f"{where} is missing for sample {labels.index('') + 1}.")
    if targets.are_targets(Counter(labels), task):
        amounts = targets.word_targets(labels, where)
        targets.require_varied(amounts, where, task, notes)
        return "regress", amounts
    labels = roles.unified(labels, "the label", notes)
    if objection := roles.objection_to_classes(labels, task):
        raise InputError(f"{where} {objection}.")
    targets.note_numbered_classes(Counter(labels), task, notes)
    return "classify", as_array(labels)
