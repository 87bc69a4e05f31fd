"""Records: what an experiment found, and the plain files that hold it."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from widemargin.files import atomic_path
from widemargin.reporting.storage import read_json, write_json


@dataclass(frozen=True)
class DataUsed:
    """Which data a job asked for, and which it got."""

    name: str
    stand_in: str | None = None
    missing: bool = False
    checksum: str = ""
    credit: str = ""
    note: str = ""

    def __str__(self) -> str:
        if self.missing:
            return f"{self.name} (missing)"
        return f"{self.stand_in} (stand-in for {self.name})" if self.stand_in else self.name

    @property
    def notice(self) -> str:
        """What is missing, how to supply it, and what was done without it. Empty when nothing is."""
        if self.missing:
            return f"{self.note} Until then, its results are not run."
        return f"{self.note} Until then, {self.stand_in} stands in for it." if self.stand_in else ""


GENERATED = DataUsed("generated")  # by the job itself


@dataclass
class Record:
    """One method on one data set at one setting.

    ``record[name]`` finds a metric, a parameter, an array, or a column of ``rows`` as an array.

    Attributes
    ----------
    method : what was trained, such as ``"LP"``.
    params : the setting. The job's own settings are added when the record is saved.
    metrics : numbers that sum the record up, times included.
    rows : one flat dict for each draw or grid point.
    arrays : what figures need, such as a decision surface.
    certificate : ``certify`` of the fits behind the record.
    data : filled in when the record is loaded.
    """

    method: str
    params: dict[str, Any] = field(default_factory=dict)
    metrics: dict[str, Any] = field(default_factory=dict)
    rows: list[dict[str, Any]] = field(default_factory=list)
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    certificate: dict[str, float] = field(default_factory=dict)
    data: DataUsed = GENERATED

    def __getitem__(self, name: str) -> Any:
        for values in (self.metrics, self.params, self.arrays):
            if name in values:
                return values[name]
        if any(name in row for row in self.rows):
            return np.array([row.get(name, np.nan) for row in self.rows])
        raise KeyError(f"the {self.method} record has no metric, parameter, array or column {name!r}")


def certify(certificates: Iterable[Any]) -> dict[str, float]:
    """Sum up the certificates of any number of machines: ``certify(model.certificate_)``."""
    machines = list(certificates)
    summary: dict[str, float] = {
        "machines": len(machines),
        "unconverged": sum(not each.converged for each in machines),
    }
    for measure in ("relative_gap", "violation"):
        values = np.array([getattr(each, measure) for each in machines], dtype=float)
        if not np.isnan(values).all():
            summary[f"worst_{measure}"] = np.nanmax(values)
    return summary


@dataclass
class JobResult:
    """A job's records, with their origin. A job whose data is missing has no records."""

    paper: str
    job: str
    data: DataUsed
    provenance: dict[str, Any]
    records: list[Record]

    def save(self, path: Path) -> None:
        """Write ``path`` as JSON, and the arrays beside it as ``.npz``."""
        content = asdict(self)
        arrays: dict[str, np.ndarray] = {}
        for index, record in enumerate(content["records"]):
            arrays |= {f"{index}/{name}": array for name, array in record.pop("arrays").items()}
            del record["data"]
        with atomic_path(path.with_suffix(".npz")) as scratch, scratch.open("wb") as file:
            np.savez_compressed(file, allow_pickle=False, **arrays)
        write_json(path, content)

    @classmethod
    def load(cls, path: Path) -> "JobResult":
        content = read_json(path)
        data = DataUsed(**content["data"])
        records = [Record(**fields, data=data) for fields in content["records"]]
        with np.load(path.with_suffix(".npz")) as arrays:
            for key, array in arrays.items():
                index, name = key.split("/", 1)
                records[int(index)].arrays[name] = array
        return cls(**content | {"data": data, "records": records})
