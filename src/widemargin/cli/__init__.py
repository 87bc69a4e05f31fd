"""The `widemargin` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import click

from widemargin.cli.compare import compare
from widemargin.cli.cv import cv
from widemargin.cli.export import export
from widemargin.cli.predict import predict
from widemargin.cli.select import select
from widemargin.cli.train import train
from widemargin.cli.workflow import reproduce, ui
from widemargin.startup import collect_garbage_rarely


@click.group(
    commands=[train, predict, export, cv, select, compare, reproduce, ui],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="widemargin")
def main() -> None:
    """Support vector machines for your own data: CSV, TSV, Excel, LIBSVM, ARFF, MATLAB or NumPy files.

    \b
    Examples:
      widemargin train patients.csv --label diagnosis -o patients.model
      widemargin predict patients.model new.csv -o predictions.csv
      widemargin export patients.model -o patients.onnx
      widemargin select expression.tsv --labels samples.csv --features 20
      widemargin compare heart_scale
    """
    collect_garbage_rarely()
