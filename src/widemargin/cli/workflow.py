"""`reproduce` and `ui`: Snakemake and MLflow, started with this project's settings."""

import os
import sys
from pathlib import Path

import click

from widemargin.errors import MissingExtraError, require_extra


@click.command(context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def reproduce(arguments: tuple[str, ...]) -> None:
    """Reproduce the papers in the current folder.

    The arguments go to Snakemake. The report is reports/index.html. --quick is a small run of every paper.

    \b
    Examples:
      widemargin reproduce --cores 8
      widemargin reproduce --quick
      widemargin reproduce reports/cortes1995/table2.md
      widemargin reproduce --configfile mine.yaml
    """
    _require("widemargin reproduce", "snakemake")
    from widemargin.data.catalogue import project_folder

    project = project_folder()
    ours = ["--snakefile", project / "Snakefile", "--workflow-profile", project / "profiles" / "default"]
    theirs = [argument for argument in arguments if argument != "--quick"]
    if "--quick" in arguments:  # Snakemake keeps only its last --configfile, so ours joins the user's
        flag = next((i for i, word in enumerate(theirs) if word in ("--configfile", "--configfiles")), None)
        quick = str(project / "config" / "quick.yaml")
        theirs = (
            [*theirs, "--configfile", quick]
            if flag is None
            else [*theirs[: flag + 1], quick, *theirs[flag + 1 :]]
        )
    _become("snakemake", [*ours, *theirs], {})


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), default=5000, show_default=True)
def ui(port: int) -> None:
    """Browse this folder's results in MLflow.

    It listens on loopback only, in one worker, and sends no telemetry.
    """
    _require("widemargin ui", "mlflow")
    if not Path("mlflow.db").is_file():
        raise click.ClickException("This folder has no mlflow.db. Run `widemargin reproduce` here first.")
    arguments = [
        "--backend-store-uri",
        "sqlite:///mlflow.db",
        "--host",
        "127.0.0.1",
        "--port",
        port,
        "--workers",
        1,
    ]
    quiet = {
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "MLFLOW_MODEL_CATALOG_URI": "",
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }
    _become("mlflow", ["ui", *arguments], quiet)


def _require(command: str, module: str) -> None:
    try:
        require_extra("reproduce", command, module)
    except MissingExtraError as error:
        raise click.ClickException(str(error)) from None


def _become(module: str, arguments: list[object], environment: dict[str, str]) -> None:
    """Replace this process, so that signals and the exit status are the tool's own."""
    os.execve(sys.executable, [sys.executable, "-m", module, *map(str, arguments)], os.environ | environment)
