"""Draw one figure."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from widemargin.papers import Figure
from widemargin.reporting.results import NotRun
from widemargin.reporting.style import placeholder, use_style, write_figure
from widemargin.reproduction.folders import package
from widemargin.reproduction.steps.rendering import load_results, start_exhibit


def run(
    inputs: list[Path],
    outputs: list[Path],
    paper: str,
    item: Figure,
    settings: dict[str, Any],
    reduced: bool,
    **_: Any,
) -> None:
    results = load_results(paper, settings, inputs)
    exhibit = start_exhibit(paper, item, results, reduced)
    draw = resolve_name(f"{package(paper)}.figures:{item.name}")
    use_style()
    try:
        figure = draw(results.require() if item.needs else results)
    except NotRun as reason:
        figure = placeholder(f"Not run: {reason}.")
    write_figure(figure, outputs[1], exhibit.notes)
    exhibit.save(outputs[0])
