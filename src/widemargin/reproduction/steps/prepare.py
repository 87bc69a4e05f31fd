"""Fetch a data set of the catalogue, or its stand-in, and save it as arrays."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from widemargin.data.catalogue import Sources, local_state
from widemargin.data.obtain import FetchFailed, Unavailable, obtain
from widemargin.reporting.records import DataUsed
from widemargin.reporting.storage import write_json


def run(outputs: list[Path], name: str, sources: Sources, attempt: int, **_: Any) -> None:
    receipt, arrays = outputs
    try:
        dataset = obtain(name, sources)
    except FetchFailed as failure:
        raise SystemExit(f"{failure} With `strict: true` in the config, that is an error.") from None
    except Unavailable as reason:
        arrays.touch()
        used = DataUsed(name, missing=True, note=str(reason))
        passing = reason.passing
    else:
        dataset.save(arrays)
        stand_in = dataset.source if dataset.stand_in else None
        credit = f"{dataset.title}: {dataset.credit}"
        used = DataUsed(name, stand_in, checksum=dataset.checksum, credit=credit, note=dataset.note)
        passing = dataset.passing
    circumstances = {"state": local_state(name, sources), "strict": sources.strict, "passing": passing}
    write_json(receipt, {"data": asdict(used), "attempt": attempt, **circumstances})
