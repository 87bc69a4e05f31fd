"""What a table, figure or claim is given: the records of the jobs that it needs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Any

from widemargin.reporting.published import Published
from widemargin.reporting.records import DataUsed, JobResult, Record
from widemargin.reporting.verdicts import Rules

Patterns = str | tuple[str, ...]


class NotRun(LookupError):
    """The records that were asked for do not exist: their data is missing, or the config leaves them out."""


def matches(name: str, patterns: Patterns) -> bool:
    return any(fnmatchcase(name, each) for each in ([patterns] if isinstance(patterns, str) else patterns))


def describe(data: Iterable[DataUsed]) -> str:
    return "; ".join(dict.fromkeys(map(str, data)))


@dataclass(frozen=True)
class Results:
    """Records in the order of their jobs, with the paper's config section as ``settings``.

    ``rules`` say when a number agrees, and ``reduced`` that the run was smaller than the paper's.
    """

    jobs: Sequence[JobResult]
    settings: Any = None
    printed: Sequence[Published] = ()
    rules: Rules = field(default_factory=Rules)
    reduced: bool = False

    def __iter__(self) -> Iterator[Record]:
        return (record for job in self.jobs for record in job.records)

    def __len__(self) -> int:
        return sum(len(job.records) for job in self.jobs)

    @property
    def data(self) -> list[DataUsed]:
        """Each data set that the jobs asked for, once."""
        return list(dict.fromkeys(job.data for job in self.jobs))

    def of(self, jobs: Patterns) -> "Results":
        """The results of the jobs whose names match, such as ``"usps-*"``."""
        return replace(self, jobs=[job for job in self.jobs if matches(job.job, jobs)])

    def without_stand_ins(self) -> "Results":
        """The results on the paper's own data. If only stand-ins were run, the output says "not run"."""
        own = replace(self, jobs=[job for job in self.jobs if not job.data.stand_in])
        if len(self) and not len(own):
            raise NotRun("it is about the paper's own data, for which there is only a stand-in")
        return own

    def where(self, **wanted: Any) -> "Results":
        """The records with these values of ``method``, ``data`` (the name asked for) and parameters."""

        def fits(record: Record) -> bool:
            have = record.params | {"method": record.method, "data": record.data.name}
            return all(key in have and have[key] == value for key, value in wanted.items())

        jobs = [replace(job, records=list(filter(fits, job.records))) for job in self.jobs]
        return replace(self, jobs=[job for job in jobs if job.records])

    def one(self, **wanted: Any) -> Record:
        """The only record that ``where`` finds. Where there is none, the caller's output says "not run"."""
        found = list(self.where(**wanted))
        setting = ", ".join(f"{key} = {value}" for key, value in wanted.items()) or "any setting"
        if not found:
            raise NotRun(f"no record with {setting}")
        if len(found) > 1:
            raise ValueError(f"{len(found)} records with {setting}, where one was expected")
        return found[0]

    def require(self) -> "Results":
        """These results, if there are any. Otherwise the caller's output says "not run", and why."""
        if len(self):
            return self
        raise NotRun(describe(self.data) or "the config leaves its experiments out")

    def published(self, table: str, row: str, column: str) -> float:
        """A number that the paper prints."""
        values = {(each.table, each.row, each.column): each.value for each in self.printed}
        return float(values[table, row, column])
