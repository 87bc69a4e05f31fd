"""What every command does around its work: checking its outputs, reporting, and failing in one line."""

import json
import math
import os
import sys
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from widemargin.cli.options import file_options
from widemargin.errors import InputError, MissingExtraError
from widemargin.readers.options import quoted

if TYPE_CHECKING:
    from widemargin.readers.schema import Samples, Schema

METRICS = {"accuracy": "Accuracy", "balanced_accuracy": "Balanced accuracy", "auc": "AUC"}
REGRESSION_METRICS = {"rmse": "RMSE", "mae": "MAE", "r2": "R squared"}


@dataclass
class Report:
    """A command's results, both as lines for people and as facts for `--json`."""

    lines: list[str] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    notes_shown: int = 0
    caught: list[warnings.WarningMessage] = field(default_factory=list)

    @property
    def warning_texts(self) -> list[str]:
        return list(dict.fromkeys(str(warning.message) for warning in self.caught))

    def add(self, title: str, text: str, **facts: Any) -> None:
        self.lines.append(f"{title:<19}{text}".rstrip())
        self.facts |= facts

    def read(self, given: dict[str, Any], schema: "Schema | None" = None) -> "Samples":
        """Read the command's file, for training or for a model's schema, and say what was made of it."""
        if schema is None:
            from widemargin.training.preparation import training_samples

            samples = training_samples(given["data"], file_options(given), given["scale"])
        else:
            from widemargin.readers.samples import read_samples

            samples = read_samples(given["data"], file_options(given), schema)
        self.notes = samples.notes
        self.facts |= {"task": samples.task}
        self.show_notes()
        rows, features = samples.X.shape[0], samples.X.shape[1] - getattr(schema, "has_rest", False)
        self.add("Data", f"{rows:,} samples, {features:,} features", samples=rows, features=features)
        if schema is None and samples.task == "regress":
            y = samples.y
            target = {"mean": y.mean(), "std": y.std(), "min": y.min(), "max": y.max()}
            text = "from {min} to {max}, with mean {mean} and standard deviation {std}"
            self.add(
                "Target", text.format_map({key: amount(each) for key, each in target.items()}), target=target
            )
        elif schema is None and samples.task == "classify":
            counts = Counter(samples.y.tolist())
            classes = {name: counts[code] for code, name in enumerate(samples.classes)}
            shown = [f"{plain(name)} ({count:,})" for name, count in classes.items()]
            self.add("Classes", ", ".join(shown[:12]) + ", ..." * (len(shown) > 12), classes=classes)
        return samples

    def add_scores(self, summary: dict[str, Any], samples: "Samples") -> None:
        """Held-out scores, from `fitting.summarise`, beside the score of a constant answer."""
        folds, titles = summary["folds"], metrics_of(summary)
        how = f"nested cross-validation, {folds} folds" if folds > 1 else "left out of training and tuning"
        self.add("Held out", f"{summary['samples']:,} samples: {how}", held_out=summary)
        if "accuracy" in titles:
            majority = self.facts["majority"] = samples.majority
            baselines = {"accuracy": f"; the commonest class alone gives {majority:.3f}"}
        else:
            baselines = {"rmse": f"; the mean alone gives {amount(summary['rmse_of_mean'])}"}
        for metric, title in titles.items():
            scores = summary[metric]
            text = spread(scores, metric)
            if scores["std"] is not None:
                text += f"  (folds from {number(scores['min'], metric)} to {number(scores['max'], metric)})"
            self.add(title, text + baselines.get(metric, ""))

    def add_fit(self, method: str, parameters: dict[str, Any], certificates: Any) -> None:
        self.add(
            "Method", ", ".join([method, *settings_text(parameters)]), method=method, parameters=parameters
        )
        machines = [
            {key: getattr(each, key) for key in ("objective", "relative_gap", "violation", "converged")}
            for each in certificates
        ]
        certificate = {"converged": certificates.converged, "machines": machines}
        self.add("Certificate", certificates.summary(), certificate=certificate)

    def show_notes(self) -> None:
        for note in self.notes[self.notes_shown :]:
            click.echo(f"Note: {note}", err=True)
        self.notes_shown = len(self.notes)


@contextmanager
def reporting(as_json: bool, to_stderr: bool = False) -> Iterator[Report]:
    """Print the report when the block ends. Bad input ends it with one line and a non-zero exit."""
    report = Report()
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):  # users' names must not crash an ASCII terminal
            stream.reconfigure(errors="backslashreplace")
    with warnings.catch_warnings(record=True) as caught, redirect_stdout(sys.stderr):
        warnings.simplefilter("always", UserWarning)
        report.caught = caught
        try:
            yield report
        except (ValueError, MissingExtraError) as error:  # the readers' and the estimators' refusals
            raise click.ClickException(" ".join(str(error).splitlines())) from None
        except OSError as error:
            raise click.ClickException(f"{error.filename or 'A file'}: {error.strerror or error}.") from None
        except MemoryError as error:
            raise click.ClickException(f"There is not enough memory for this job. {error}") from None
    report.show_notes()
    messages = report.warning_texts
    for message in messages[-5:]:  # folds repeat themselves, and the final fit comes last
        click.echo(f"Warning: {message}", err=True)
    if as_json:
        facts = _strict(report.facts | {"notes": report.notes, "warnings": messages})
        print_whole(f"{json.dumps(facts, indent=2)}\n".encode())
    elif to_stderr:
        click.echo("\n".join(report.lines), err=True)
    else:
        print_whole("\n".join([*report.lines, ""]).encode(sys.stdout.encoding, "backslashreplace"))


def print_whole(content: bytes) -> None:
    """Write to standard output, or fail. Unbuffered, a full disk cuts a write short and raises nothing."""
    stream, rest = sys.stdout.buffer, memoryview(content)
    try:
        while rest:
            rest = rest[stream.write(rest) :]
        stream.flush()
    except BrokenPipeError:  # click ends quietly, as when `head` has read enough
        raise
    except OSError as error:
        # Python would try the buffer again at exit, and print a second error.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        raise click.ClickException(f"The output is incomplete: {error.strerror}.") from None


def check_outputs(outputs: Iterable[Path | None], *inputs: Path | None) -> None:
    """Refuse, before any work, to write over an input or where nothing can be written."""
    for output in filter(None, outputs):
        if output.exists() and any(path.exists() and output.samefile(path) for path in filter(None, inputs)):
            raise InputError(f"{output} is an input, and would be overwritten. Give another name with -o.")
        if output.is_dir():
            raise InputError(f"{output} is a folder. Give a file's name with -o.")
        folder = next(parent for parent in output.absolute().parents if parent.exists())
        if not folder.is_dir() or not os.access(output if output.exists() else folder, os.W_OK):
            raise InputError(f"{output} cannot be written. Give another place with -o.")


def metrics_of(summary: dict[str, Any]) -> dict[str, str]:
    """The metrics that a summary of held-out scores has, with their titles."""
    return METRICS if "accuracy" in summary else REGRESSION_METRICS


def spread(scores: dict[str, float | None], metric: str = "") -> str:
    if scores["mean"] is None:
        return "undefined"
    return " +/- ".join(
        number(value, metric) for value in (scores["mean"], scores["std"]) if value is not None
    )


def number(value: float, metric: str) -> str:
    return amount(value) if metric in ("rmse", "mae") else f"{value:.3f}"


def amount(value: float) -> str:
    """A number in the user's own units, to four digits or to the nearest whole."""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def settings_text(parameters: dict[str, Any]) -> list[str]:
    return [
        f"{key}={value:.4g}" if isinstance(value, float) else f"{key}={value}"
        for key, value in parameters.items()
    ]


def text_table(rows: list[list[str]], left: int = 1) -> str:
    """A header and rows, with the first `left` columns aligned to the left and the rest to the right."""
    from tabulate import tabulate

    sides = ["left"] * left + ["right"] * (len(rows[0]) - left)
    return tabulate(rows[1:], rows[0], "plain", colalign=sides if rows[1:] else None, disable_numparse=True)


def plain(text: str) -> str:
    """Users' text, quoted only if it would disturb a terminal."""
    return text if text.isprintable() and len(text) <= 60 else quoted(text)


def _strict(value: Any) -> Any:
    """JSON has no NaN or infinity."""
    if isinstance(value, dict):
        return {key: _strict(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_strict, value))
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value
