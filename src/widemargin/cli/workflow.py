"""`reproduce` and `ui`: Snakemake and MLflow, started with this project's settings."""

import os
import socket
import sys
import time
import webbrowser
from pathlib import Path
from threading import Thread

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
    # Snakemake replaces this process, so that signals and the exit status are its own.
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", *map(str, ours), *theirs])


@click.command()
@click.argument("target", required=False)
@click.option("--quick", is_flag=True, help="Open the quick run's results in place of the full run's.")
@click.option("--port", type=click.IntRange(1, 65535), default=5000, show_default=True)
@click.option("--browser/--no-browser", default=True, help="Open the runs in a browser, or only print links.")
def ui(target: str | None, quick: bool, port: int, browser: bool) -> None:
    """Browse this folder's results in MLflow.

    TARGET is a paper, or one of its tables or figures. The server listens on loopback only and sends no
    telemetry. Ctrl-C stops it.

    \b
    Examples:
      widemargin ui
      widemargin ui cortes1995/table2
    """
    _require("widemargin ui", "mlflow")
    if not Path("mlflow.db").is_file():
        raise click.ClickException("This folder has no mlflow.db. Run `widemargin reproduce` here first.")
    links = {name: f"http://127.0.0.1:{port}/{page}" for name, page in _pages(target, quick).items()}
    if _is_listening(port):
        raise click.ClickException(f"Port {port} is in use. Stop what uses it, or name another with --port.")
    for name, link in links.items():
        click.echo(f"{name}: {link}")

    if browser:
        Thread(target=_open_when_ready, args=(next(iter(links.values())), port), daemon=True).start()

    from mlflow.cli import cli  # `_pages` has imported `tracking`, which turns the telemetry off.

    os.environ["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"  # Its queue of jobs would take 3 GB.
    store = "--backend-store-uri sqlite:///mlflow.db --artifacts-destination mlartifacts"
    # Quiet, so that the links stay in view.
    server = f"--host 127.0.0.1 --port {port} --workers 1 --uvicorn-opts=--log-level=warning"
    cli.main(["ui", *store.split(), *server.split()])


def _pages(target: str | None, quick: bool) -> dict[str, str]:
    """The target's page, or each paper's. Where there is no full run, the quick run's are shown."""
    from widemargin.reporting.tracking import pages

    try:
        found = pages(reduced=quick) or pages(reduced=True)
    except Exception as error:  # MLflow and SQLAlchemy each have their own, and say what to do.
        raise click.ClickException(f"mlflow.db cannot be read: {error}") from None
    papers = {name: page for name, page in found.items() if "/" not in name}
    if not target:
        return papers or {"MLflow": ""}
    if target not in found:
        near = [name for name in found if name.startswith(f"{target.partition('/')[0]}/")]
        known = ", ".join(sorted(near or papers)) or "nothing"
        raise click.ClickException(f"MLflow has no {target}. It has: {known}.")
    return {target: found[target]}


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _open_when_ready(link: str, port: int) -> None:
    while not _is_listening(port):
        time.sleep(0.2)
    webbrowser.open(link)


def _require(command: str, module: str) -> None:
    try:
        require_extra("reproduce", command, module)
    except MissingExtraError as error:
        raise click.ClickException(str(error)) from None
