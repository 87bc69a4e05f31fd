"""What the rules look up: each job's files, threads and spec.

A spec is the JSON that a step is called with. It holds all that the step's output depends on, the fingerprint
of its code and libraries included, and Snakemake reruns a job when its spec changes. It also holds a hash of
what lies ``upstream``: Snakemake forgets a job that failed, and would take what was made from its old output
as current.
"""

import json
import os
import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from widemargin.data.catalogue import Sources, catalogue, entry
from widemargin.papers import Figure, Generated, Job, Table
from widemargin.reporting.published import read_published
from widemargin.reporting.results import Patterns, matches
from widemargin.reproduction.config import Config, ConfigError, declaration
from widemargin.reproduction.fingerprint import file_hash, fingerprint, short_hash
from widemargin.reproduction.folders import package
from widemargin.reproduction.receipts import PREPARED, Retry, prepare_attempt, track_attempt

NAME = r"[\w+.-]+"


def spec(step: str, **arguments: Any) -> str:
    return to_json({"step": step, "code": fingerprint(step, arguments.get("paper")), **arguments})


def to_json(content: Any) -> str:
    return json.dumps(to_jsonable_python(content, inf_nan_mode="constants"))


def catalogue_hash(name: str) -> str:
    """Hash the catalogue's entries for a data set, for its stand-ins, and for what those are built from."""
    entries = [entry(each) for each in (name, *entry(name).stand_ins)]
    return short_hash(repr(entries), *(repr(entry(each.built_from)) for each in entries if each.built_from))


class PaperPlan:
    """One paper's jobs and exhibits, under one config."""

    def __init__(self, name: str, config: Config, project: Path) -> None:
        self.name, self.config = name, config
        self.paper, self.settings = declaration(name), config.section(name)
        self.folder = f"{config.results.as_posix()}/{name}"
        self.published = [os.path.relpath(file) for file in project.glob(f"config/published/{name}.csv")]
        for file in self.published:
            read_published(Path(file))  # a mistake there should stop a run before its training, not after
        self.jobs = self._by_name("job", self.paper.jobs(self.settings))
        self.exhibits = self._by_name("exhibit", self.paper.exhibits)
        data = [job.data for job in self.jobs.values() if job.data]
        generated = {to_json(each): each for each in data if isinstance(each, Generated)}
        self.generated = self._by_name("generated data set", generated.values())
        self.datasets = list(dict.fromkeys(each for each in data if isinstance(each, str)))
        if unknown := [each for each in self.datasets if each not in catalogue()]:
            raise ConfigError(f"{name}: no data set {unknown[0]!r}. There are: {', '.join(catalogue())}.")

    def _by_name(self, kind: str, things: Iterable[Any]) -> dict[str, Any]:
        things = list(things)
        for name, count in Counter(thing.name for thing in things).items():
            if count > 1:
                raise ConfigError(f"{self.name}: the {kind} {name!r} comes {count} times.")
            if not re.fullmatch(NAME, name):
                raise ConfigError(f"{self.name}: {name!r} cannot name a {kind}: use letters, digits, _+.-")
        return {thing.name: thing for thing in things}

    def records(self, needs: Patterns = "*") -> list[str]:
        return [f"{self.folder}/records/{name}.json" for name in self.jobs if matches(name, needs)]

    def data_files(self, job: Job) -> list[str]:
        if isinstance(job.data, Path):
            return [str(job.data)]
        if isinstance(job.data, Generated):
            stem = f"{self.folder}/data/{job.data.name}"
        else:
            stem = f"{PREPARED}/{job.data}"
        return [f"{stem}.json", f"{stem}.npz"] if job.data else []

    def exhibit_files(self) -> list[str]:
        return [
            f"{self.folder}/{'tables' if isinstance(exhibit, Table) else 'figures'}/{name}.json"
            for name, exhibit in self.exhibits.items()
        ]

    def report_files(self) -> list[str]:
        return [
            f"reports/{self.name}/{name}.{suffix}"
            for name, exhibit in self.exhibits.items()
            for suffix in (("csv", "md", "tex") if isinstance(exhibit, Table) else ("png", "pdf"))
        ]

    def findings(self) -> list[str]:
        """Every file that the page and MLflow read."""
        return [*self.records(), *self.exhibit_files(), *self.report_files(), f"{self.folder}/claims.json"]

    def threads(self, job: Job) -> int:
        return self.config.threads if job.parallel else 1

    def generate_spec(self, data: Generated) -> str:
        function = f"{package(self.name)}.{data.function}"
        return spec(
            "generate", paper=self.name, name=data.name, function=function, settings=dict(data.settings)
        )

    def experiment_spec(self, job: Job) -> str:
        return spec(
            "experiment",
            paper=self.name,
            job=job.name,
            function=f"{package(self.name)}.{job.function}",
            settings=dict(job.settings),
            data={Generated: "generated", str: "catalogue"}.get(type(job.data), job.data and "file"),
            threads=self.threads(job),
            upstream=self._data_hash(job.data),
        )

    def _data_hash(self, data: str | Generated | Path | None) -> str | None:
        if isinstance(data, Generated):
            return short_hash(self.generate_spec(data))
        if isinstance(data, Path):  # Snakemake alone would miss a file that is replaced by an older one.
            return file_hash(data)
        return data and catalogue_hash(data)

    def upstream(self, needs: Patterns = "*") -> str:
        specs = [self.experiment_spec(job) for job in self.jobs.values() if matches(job.name, needs)]
        return short_hash(*specs, *(file_hash(Path(file)) for file in self.published))

    def exhibit_spec(self, exhibit: Table | Figure) -> str:
        shared = {"paper": self.name, "settings": self.settings, "item": asdict(exhibit)}
        shared |= {"reduced": self.config.reduced, "upstream": self.upstream(exhibit.needs)}
        if isinstance(exhibit, Figure):
            return spec("figure", **shared)
        judging = {"rules": self.config.verdicts, "lost": self.paper.values_lost}
        return spec("table", **shared, **judging)

    def claims_spec(self) -> str:
        shared = {"paper": self.name, "settings": self.settings, "upstream": self.upstream()}
        return spec("claims", **shared, rules=self.config.verdicts, reduced=self.config.reduced)

    def chapter(self) -> dict[str, Any]:
        """What the page and MLflow are told of the paper."""
        about = ("title", "citation", "choices", "diagrams", "values_lost")
        return {key: getattr(self.paper, key) for key in about} | {
            "name": self.name,
            "settings": self.settings,
            "records": self.records(),
            "exhibits": self.exhibit_files(),
            "claims": f"{self.folder}/claims.json",
        }


def report_spec(plans: Collection[PaperPlan], config: Config, options: list[str]) -> str:
    """``options`` are the words that give Snakemake this run's config, for the commands on the page."""
    exhibits = [plan.exhibit_spec(exhibit) for plan in plans for exhibit in plan.exhibits.values()]
    return spec(
        "report",
        chapters=[plan.chapter() for plan in plans],
        rules=config.verdicts,
        reduced=config.reduced,
        options=options,
        upstream=short_hash(*exhibits, *(plan.claims_spec() for plan in plans)),
    )


def reference_spec(plans: Collection[PaperPlan], config: Config) -> str:
    chapters = [plan.chapter() for plan in plans]
    return spec("reference", chapters=chapters, reduced=config.reduced)


def prepare_spec(name: str, sources: Sources, retry: Retry) -> str:
    attempt = prepare_attempt(name, sources, retry)
    return spec("prepare", name=name, entries=catalogue_hash(name), attempt=attempt)


def track_spec(plans: Collection[PaperPlan], config: Config) -> str:
    server = os.environ.get("MLFLOW_TRACKING_URI")
    return spec(
        "track",
        chapters=[plan.chapter() for plan in plans],
        reduced=config.reduced,
        server=server and short_hash(server),  # An address may hold a password.
        attempt=track_attempt(server),
    )
