from functools import cache
from pathlib import Path

import pytest
import yaml

from widemargin.reporting.published import read_published
from widemargin.reporting.records import GENERATED, JobResult
from widemargin.reporting.results import Results
from widemargin.reproduction.config import declaration

CONFIG = Path(__file__).parents[2] / "config"


@cache
def _full_settings(paper):
    section = yaml.safe_load((CONFIG / "config.yaml").read_text(encoding="utf-8"))[paper]
    return declaration(paper).settings.model_validate(section)


@pytest.fixture(scope="session")
def made_up():
    """`made_up(paper, {job: [records]})` is those records' `Results`, with the full run's settings.

    A job's data is that of its first record, so `Record(..., data=DataUsed("usps", "digits"))` is a stand-in.
    """

    def results(paper, jobs):
        done = [
            JobResult(paper, job, records[0].data if records else GENERATED, {}, list(records))
            for job, records in jobs.items()
        ]
        return Results(done, _full_settings(paper), read_published(CONFIG / "published" / f"{paper}.csv"))

    return results


@pytest.fixture(scope="session")
def outcome(made_up):
    """`outcome(claim, {job: [records]})` is what the claim's rule gives under its main reading."""

    def judge(claim, jobs):
        paper = claim.test.__module__.split(".")[2]
        (main,) = (each for each in claim.judge(made_up(paper, jobs)) if each.is_main)
        return main.outcome

    return judge
