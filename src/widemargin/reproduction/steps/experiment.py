"""Run one job and save its records."""

import hashlib
import time
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal

import numpy as np

from widemargin.data.dataset import Dataset
from widemargin.reporting.provenance import provenance
from widemargin.reporting.records import GENERATED, DataUsed, JobResult, Record
from widemargin.reporting.storage import read_json
from widemargin.reproduction.steps import call


def run(
    inputs: list[Path],
    outputs: list[Path],
    paper: str,
    job: str,
    function: str,
    settings: dict[str, Any],
    data: Literal["catalogue", "generated", "file"] | None,
    threads: int,
    **_: Any,
) -> None:
    started = time.time()
    used, loaded = _load(data, inputs) if data else (GENERATED, [])
    records: list[Record] = [] if used.missing else list(call(resolve_name(function), *loaded, **settings))
    for record in records:
        record.params = settings | record.params
    JobResult(paper, job, used, provenance(started, threads), records).save(outputs[0])


def _load(kind: str, files: list[Path]) -> tuple[DataUsed, list[Any]]:
    if kind == "file":
        with files[0].open("rb") as file:
            return DataUsed(files[0].name, checksum=hashlib.file_digest(file, "sha256").hexdigest()), files
    receipt, arrays = files
    used = DataUsed(**read_json(receipt)["data"])
    if used.missing:
        return used, []
    return used, [Dataset.load(arrays) if kind == "catalogue" else dict(np.load(arrays))]
