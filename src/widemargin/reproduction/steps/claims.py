"""Judge a paper's claims."""

from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from typing import Any

from widemargin.reporting.claims import Claim
from widemargin.reporting.storage import write_json
from widemargin.reproduction.steps.rendering import load_results


def run(inputs: list[Path], outputs: list[Path], paper: str, settings: dict[str, Any], **_: Any) -> None:
    results = load_results(paper, settings, inputs)
    declared = vars(import_module(f"widemargin.papers.{paper}.claims")).values()
    claims = [each for each in declared if isinstance(each, Claim)]
    write_json(outputs[0], [asdict(judgement) for claim in claims for judgement in claim.judge(results)])
