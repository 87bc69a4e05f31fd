"""A table as CSV, Markdown and LaTeX."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from pylatexenc.latexencode import RULE_DICT, UnicodeToLatexConversionRule, UnicodeToLatexEncoder
from tabulate import tabulate

from widemargin.files import write_text
from widemargin.reporting.exhibits import Exhibit
from widemargin.reporting.layout import SIGNS, Grid, arrange
from widemargin.reporting.storage import write_csv
from widemargin.reporting.verdicts import AGREES

_TICK = UnicodeToLatexConversionRule(RULE_DICT, {ord(SIGNS[AGREES]): r"{\checkmark}"})
_LATEX = UnicodeToLatexEncoder(conversion_rules=[_TICK, "defaults"], unknown_char_policy="replace")


def write_table(table: Exhibit, stem: Path) -> None:
    grid = arrange(table)
    write_csv(stem.with_suffix(".csv"), *_wide(table))
    write_text(stem.with_suffix(".md"), markdown(table.heading, grid))
    write_text(stem.with_suffix(".tex"), latex(table, grid))


def _wide(table: Exhibit) -> tuple[list[str], list[dict[str, Any]]]:
    """The paper's rows and columns, each column followed by its interval, published value and verdict."""
    parts = {"ours": "{}", "low": "{} low", "high": "{} high"}
    parts |= {"published": "{} published", "verdict": "{} verdict", "ratio": "{} ratio", "marks": "{} marks"}
    rows: dict[tuple[str, str], dict[str, Any]] = {}
    for cell in table.cells:
        row = rows.setdefault((cell.row, cell.other_reading), {"row": cell.row, "data": ""})
        if cell.reading:
            row["reading"] = cell.reading
        if cell.data not in row["data"]:
            row["data"] = "; ".join(filter(None, [row["data"], cell.data]))
        for part, title in parts.items():
            if (value := getattr(cell, part)) or value == 0:
                row[title.format(cell.column)] = value
    titles = dict.fromkeys(title.format(cell.column) for cell in table.cells for title in parts.values())
    used = [title for title in [*titles, "reading"] if any(title in row for row in rows.values())]
    return list(dict.fromkeys(["row", *used, "data"])), list(rows.values())


def escape_markdown(text: object) -> str:
    return re.sub(r"([\\`*_|<>]|\](?=\())", r"\\\1", " ".join(str(text).splitlines()))


def markdown_table(headers: Sequence[str], lines: Iterable[Sequence[object]], labels: int) -> str:
    """A table of escaped text. Its first ``labels`` columns are set left, and the rest right."""
    header, *body = ([escape_markdown(text) for text in line] for line in [headers, *lines])
    sides = ["left" if index < labels else "right" for index in range(len(header))]
    return tabulate(body, header, "pipe", colalign=sides if body else None, disable_numparse=True)


def markdown(heading: str, grid: Grid) -> str:
    lines = [[*line.labels, *line.places] for line in grid.lines]
    body = markdown_table([*grid.stubs, *grid.headers], lines, labels=len(grid.stubs))
    return "\n\n".join([f"**{escape_markdown(heading)}**", body, *map(escape_markdown, grid.notes)]) + "\n"


def latex(table: Exhibit, grid: Grid) -> str:
    """A float to ``\\input``, which shrinks to the line's width if it must. Its label is tab:PAPER-NAME."""
    escape = _LATEX.unicode_to_latex

    def line(texts: list[Any]) -> str:
        # The empty group keeps a label's "[" or "*" from being read as an argument of the line before.
        return "{}" + " & ".join(escape(str(text)) for text in texts) + r" \\"

    caption = f"{table.caption} ({table.label} of the paper.)" if table.label else table.caption
    lines = [
        r"% Needs \usepackage{amssymb,booktabs,graphicx}.",
        r"\begin{table}[htbp]",
        r"\centering",
        rf"\caption{{{escape(caption)}}}",
        rf"\label{{tab:{table.paper}-{table.name}}}\medskip",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{'l' * len(grid.stubs)}{'r' * len(grid.headers)}}}",
        r"\toprule",
        line([*grid.stubs, *grid.headers]),
        r"\midrule",
        *(line([*each.labels, *each.places]) for each in grid.lines),
        r"\bottomrule",
        r"\end{tabular}}\par\medskip",
        *(rf"{{\footnotesize {escape(note)}\par}}" for note in grid.notes),
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
