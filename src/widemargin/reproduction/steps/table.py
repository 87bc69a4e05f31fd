"""Fill one table, judge its cells, and write it in each format."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from widemargin.papers import Table
from widemargin.reporting.formats import write_table
from widemargin.reporting.results import NotRun
from widemargin.reporting.tables import Judge, Row
from widemargin.reporting.verdicts import Rules
from widemargin.reproduction.folders import package
from widemargin.reproduction.steps.rendering import load_results, start_exhibit


def run(
    inputs: list[Path],
    outputs: list[Path],
    paper: str,
    item: Table,
    settings: dict[str, Any],
    rules: Rules,
    lost: bool,
    reduced: bool,
    **_: Any,
) -> None:
    results = load_results(paper, settings, inputs, rules=rules, reduced=reduced)
    table = start_exhibit(paper, item, results, reduced)
    table.layout, table.beyond = item.layout, table.beyond and not item.covers
    fill = resolve_name(f"{package(paper)}.tables:{item.name}")
    rows: list[Row] = []
    try:
        for part in fill(results.require() if item.needs else results):
            (table.notes if isinstance(part, str) else rows).append(part)
    except NotRun as reason:
        table.notes.append(f"Not run: {reason}.")

    printed = [each for each in results.printed if each.table in (item.covers or [item.label])]
    judge = Judge(item.label or item.name, printed, rules, lost and not table.beyond, reduced)
    table.cells = judge.cells(rows, results.data)
    table.notes += judge.notes
    if judge.lost:
        table.notes.append("The paper's values were not available, so ours stand alone.")
    table.save(outputs[0])
    write_table(table, outputs[1])
