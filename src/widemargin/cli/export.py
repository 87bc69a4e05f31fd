"""`export`."""

from pathlib import Path

import click

from widemargin.cli import options
from widemargin.cli.console import check_outputs, reporting
from widemargin.errors import InputError, require_extra

FORMATS = ("libsvm", "onnx")


@click.command()
@click.argument("model_file", metavar="MODEL", type=options.FILE)
@options.output("NAME.onnx or NAME.libsvm.", required=True)
@click.option("--format", "kind", type=click.Choice(FORMATS), help="By default, from the output's name.")
@click.option("--unclipped", is_flag=True, help="Write LIBSVM's text even if the model clips far values.")
@options.as_json
def export(model_file: Path, output: Path, kind: str | None, unclipped: bool, as_json: bool) -> None:
    """Write a model for onnxruntime or for LIBSVM's svm-predict.

    The export takes raw rows: the model's scaling goes with it. ONNX holds all of the model. Where LIBSVM's
    text cannot, the export is refused, or a note says what differs.

    \b
    Examples:
      widemargin export patients.model -o patients.onnx
      widemargin export a1a.model -o a1a.libsvm
    """
    with reporting(as_json) as report:
        if (kind := kind or output.suffix.lower().removeprefix(".")) not in FORMATS:
            raise InputError(f"{output} is neither NAME.onnx nor NAME.libsvm. Rename it, or give --format.")
        if kind == "onnx":
            require_extra("onnx", "The ONNX export", "onnx")
        check_outputs([output], model_file)

        from widemargin.modelling.libsvm_file import range_path
        from widemargin.modelling.model_file import load_model

        model = load_model(model_file)
        if kind == "onnx":
            from widemargin.exports import onnx

            written = onnx.export(model, output)
        else:
            from widemargin.exports import libsvm

            check_outputs([range_path(output)], model_file)
            written = libsvm.export(model, output, unclipped)
        if ranges := model.about.get("range"):
            report.notes.append(f"The scaling of {ranges} is included.")
        report.notes += written.notes
        report.facts |= {"format": kind, "task": model.task, "classes": model.classes}
        report.add("Use", written.usage, usage=written.usage, features=written.features)
        files = list(map(str, written.files))
        report.add("Saved", ", ".join(files), output=files[0], files=files)
