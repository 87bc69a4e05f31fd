"""Each command's page: one file that needs no network and no script."""

from base64 import b64encode
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from widemargin.evidence import methods, prediction_figures, signature_figures
from widemargin.evidence.drawing import embedded, styled
from widemargin.evidence.held_out import HeldOut
from widemargin.modelling.evaluation import Evaluation
from widemargin.readers.schema import Samples
from widemargin.spreadsheet import csv_text
from widemargin.training.chance import LEVEL, Chance
from widemargin.training.comparison import Answer
from widemargin.training.recipe import Recipe
from widemargin.training.selection import Selection

MOST_LISTED = 500  # rows of a table; the CSV in the page has them all


class Run(NamedTuple):
    """The data file's name, the command that was given, and its notes and warnings."""

    name: str
    command: str
    notes: list[str]


def assessment(run: Run, samples: Samples, recipe: Recipe, evaluation: Evaluation) -> str:
    held_out = HeldOut(samples, evaluation)
    return _page("assessment.html", run, held_out, methods=methods.of_assessment(held_out, recipe))


def signature(run: Run, selection: Selection, table: pd.DataFrame, chance: Chance | None) -> str:
    """`table` is the selection's, with any columns that the shuffles add."""
    held_out = HeldOut(selection.samples, selection.evaluation)
    return _page(
        "signature.html",
        run,
        held_out,
        methods=methods.of_signature(held_out, selection, chance),
        selection=selection,
        table=table,
        chance=chance,
        level=LEVEL,
        sizes=selection.scores_by_size(),
    )


def comparison(
    run: Run,
    samples: Samples,
    recipe: Recipe,
    evaluations: dict[str, Evaluation],
    answer: Answer,
    **content: Any,
) -> str:
    baseline, *names = evaluations
    held_out = HeldOut(samples, evaluations[baseline])
    scores = {name: each.scores[answer.metric].to_numpy() for name, each in evaluations.items()}
    text = methods.of_comparison(held_out, recipe, names)
    return _page("comparison.html", run, held_out, methods=text, answer=answer, scores=scores, **content)


def _page(template: str, run: Run, held_out: HeldOut, **content: Any) -> str:
    templates = Environment(
        loader=ChoiceLoader([PackageLoader("widemargin.evidence"), PackageLoader("widemargin.reporting")]),
        autoescape=True,
        undefined=StrictUndefined,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "embedded": embedded,
        "as_csv": _as_csv,
        "count": "{:,}".format,
        "figure": _figure,
        "amount": _amount,
    }
    templates.globals |= {
        "draw": prediction_figures,
        "draw_signature": signature_figures,
        "np": np,
        "most_listed": MOST_LISTED,
    }
    with styled():
        return templates.get_template(template).render(
            content, run=run, held_out=held_out, samples=held_out.samples
        )


def _as_csv(table: pd.DataFrame) -> str:
    return f"data:text/csv;charset=utf-8;base64,{b64encode(csv_text(table).encode()).decode()}"


def _figure(value: float) -> str:
    return "\N{EN DASH}" if np.isnan(value) else f"{value:z.3f}"


def _amount(value: float) -> str:
    """A number in the user's own units."""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:z.4g}"
