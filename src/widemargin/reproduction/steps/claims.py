"""Judge a paper's claims, and write its prose from them."""

from dataclasses import asdict
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from widemargin.reporting.article import Paragraph, write_article
from widemargin.reporting.claims import Claim
from widemargin.reporting.storage import write_json
from widemargin.reporting.verdicts import Rules
from widemargin.reproduction.folders import package
from widemargin.reproduction.steps.rendering import load_results


def run(
    inputs: list[Path],
    outputs: list[Path],
    paper: str,
    settings: dict[str, Any],
    rules: Rules,
    reduced: bool,
    **_: Any,
) -> None:
    results = load_results(paper, settings, inputs, rules=rules, reduced=reduced)
    claims = declared(paper, "claims", Claim)
    judgements = [each for name, claim in claims.items() for each in claim.judge(results, name)]
    article = write_article(declared(paper, "article", Paragraph).values(), results, judgements)
    write_json(outputs[0], {"claims": [asdict(each) for each in judgements], "article": article})


def declared(paper: str, module: str, kind: type) -> dict[str, Any]:
    """The objects of one kind in a module of the paper's, by name. The module need not exist."""
    name = f"{package(paper)}.{module}"
    members = vars(import_module(name)) if find_spec(name) else {}
    return {name: each for name, each in members.items() if isinstance(each, kind)}
