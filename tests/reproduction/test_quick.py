"""config/quick.yaml from end to end, for every paper that it configures, on stand-ins alone."""

import csv
import json
import os
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest
import yaml
from mlflow import MlflowClient

from widemargin.reporting.exhibits import Exhibit
from widemargin.reporting.marks import OTHER_READING
from widemargin.reporting.published import read_published
from widemargin.reporting.records import JobResult
from widemargin.reporting.results import matches
from widemargin.reproduction.config import declaration

PROJECT = Path(__file__).parents[2]
PAPERS = [
    key
    for key in yaml.safe_load((PROJECT / "config" / "config.yaml").read_text())
    if (PROJECT / "config" / "published" / f"{key}.csv").exists()
]


@pytest.fixture(scope="module")
def quick(snakemake_in, tmp_path_factory):
    workflow = snakemake_in(
        PROJECT, tmp_path_factory.mktemp("quick"), "--configfile", PROJECT / "config/quick.yaml"
    )
    workflow.run()
    return workflow


def rows(quick, name, paper):
    with (quick.folder / "reports" / name).open(encoding="utf-8") as file:
        return [row for row in csv.DictReader(file) if row["paper"] == paper]


def jobs(quick, paper):
    return [JobResult.load(file) for file in quick.folder.glob(f"results/quick/{paper}/records/*.json")]


def test_a_second_run_does_nothing_and_says_what_is_missing(quick):
    output = quick.run()
    assert "Nothing to be done" in output
    assert re.search("USPS is missing.*WIDEMARGIN_DATA.*digits stands in", output)


@pytest.mark.parametrize("paper", PAPERS)
def test_each_published_result_gets_one_verdict(quick, paper):
    printed = read_published(PROJECT / "config" / "published" / f"{paper}.csv")
    compared = rows(quick, "comparison.csv", paper)
    counted = [row for row in compared if row["published"] and OTHER_READING not in row["marks"]]
    assert Counter((row["table"], row["row"], row["column"]) for row in counted) == Counter(
        (each.table, each.row, each.column) for each in printed if each.kind == "result"
    )
    assert "not comparable" in {row["verdict"] for row in compared} <= {"not comparable", "not run"}
    assert all(bool(row["ours"]) == (row["verdict"] != "not run") for row in compared)


# Theorems hold at any size, and a claim about the paper's own data cannot be tested on stand-ins.
KNOWN_VERDICTS = {
    "cortes1995": {
        "holds": ["identities", "chunking", "unique", "permutation"],
        "not tested": ["nist_error"],
    },
    "zhou2002": {"holds": ["larger_capacity", "margins_are_equivalent"]},
    "liu2014": {"not tested": ["beats_l2", "selects_features"]},
    "drp2017": {"holds": ["recovers", "rp_does_not_recover", "margin_is_bounded", "ball_is_bounded"]},
}


@pytest.mark.parametrize("paper", PAPERS)
def test_claims_are_judged(quick, paper):
    claims = rows(quick, "claims.csv", paper)
    assert all(row["evidence"] for row in claims)
    assert all(row["verdict"] != "fails" for row in claims if "our question" not in row["marks"])
    for verdict, names in KNOWN_VERDICTS.get(paper, {}).items():
        found = {(row["name"], row["verdict"]) for row in claims if row["name"] in names}
        assert found == {(name, verdict) for name in names}


@pytest.mark.parametrize("paper", PAPERS)
def test_stand_ins_are_named_wherever_they_are_used(quick, paper):
    stand_ins = {job.job: job.data.stand_in for job in jobs(quick, paper) if job.data.stand_in}
    for file in quick.folder.glob(f"results/quick/{paper}/*/*.json"):
        if file.parent.name in ("tables", "figures"):
            exhibit = Exhibit.load(file)
            assert all(stand_ins[job] in " ".join(exhibit.notes) for job in exhibit.jobs if job in stand_ins)


def test_the_page_shows_every_exhibit_and_needs_no_network(quick):
    page = (quick.folder / "reports" / "index.html").read_text(encoding="utf-8")
    for paper in PAPERS:
        assert all(f'id="{paper}-{each.name}"' in page for each in declaration(paper).exhibits)
    for link in re.findall(r'(?:href|src)="(?!#|data:)([^"]+)"', page):
        assert (quick.folder / "reports" / link).stat().st_size
    ids = Counter(re.findall(r' id="([^"]+)"', page))
    assert set(re.findall(r'(?:href="#|popovertarget=")([^"]+)"', page)) <= ids.keys()
    assert max(ids.values()) == 1


@pytest.mark.parametrize("paper", PAPERS)
def test_mlflow_has_each_exhibit_with_its_records_under_names_of_their_own(quick, paper):
    client = MlflowClient(f"sqlite:///{quick.folder / 'mlflow.db'}")
    runs = client.search_runs([client.get_experiment_by_name(f"{paper}-reduced").experiment_id])
    assert len({run.info.run_name for run in runs}) == len(runs)
    assert all(run.data.tags["mlflow.source.git.commit"] for run in runs)

    parents = {run.data.tags["exhibit"]: run.info.run_id for run in runs if "caption" in run.data.tags}
    logged = Counter((run.data.tags.get("mlflow.parentRunId"), run.data.tags.get("job")) for run in runs)
    records = {job.job: len(job.records) for job in jobs(quick, paper) if job.records}
    assert {job for _, job in logged} == {None, *records}
    for exhibit in declaration(paper).exhibits:
        for job, count in records.items():
            assert logged[parents[exhibit.name], job] == count * matches(job, exhibit.needs)


def test_cortes_learns_the_digits(quick):
    errors = {
        job.job: job.records[0]["error_percent"]
        for job in jobs(quick, "cortes1995")
        if job.job[:4] in ("usps", "mnis")
    }
    assert errors["usps-degree2"] < 10
    assert errors["mnist"] < 20


def test_a_timed_job_runs_alone(quick):
    spans = {(paper, job.job): job.provenance for paper in PAPERS for job in jobs(quick, paper)}
    timed = spans.pop(("cortes1995", "usps-degree2"))
    for other in spans.values():
        first, second = sorted([timed, other], key=lambda span: span["started"])
        assert first["started"] + first["seconds"] < second["started"]


FRAME = """<iframe src="reports/index.html" width="{width}" height="800" onload="
  const page = this.contentDocument;
  document.title = JSON.stringify([
    page.images.length,
    [...page.images].filter(image => image.naturalWidth).length,
    page.documentElement.scrollWidth - page.documentElement.clientWidth,
  ])"></iframe>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
@pytest.mark.parametrize("width", [375, 1280])
def test_in_a_browser_each_figure_loads_and_the_page_fits(quick, width, tmp_path):
    frame = quick.folder / "frame.html"
    frame.write_text(FRAME.format(width=width))
    options = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    options += " --disable-component-update --disable-sync --allow-file-access-from-files --dump-dom"
    options += " --no-sandbox" * (os.geteuid() == 0)
    command = ["chromium", *options.split(), f"--user-data-dir={tmp_path}", frame.as_uri()]
    shown = subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL, timeout=120)
    images, loaded, overflow = json.loads(re.search("<title>(.*)</title>", shown)[1])
    assert images == loaded == len(list(quick.folder.glob("results/quick/*/figures/*.json")))
    assert overflow == 0


def test_the_reference_copy_has_every_exhibit_and_no_broken_link(quick):
    readme = quick.folder / "README.md"
    readme.write_text("Before.\n<!-- findings -->\nStale.\n<!-- /findings -->\nAfter.\n")
    quick.run("reference")
    findings = readme.read_text(encoding="utf-8")
    assert re.fullmatch(r"(?s)Before.\n((?!Stale).)*\nAfter.\n", findings)
    for paper in PAPERS:
        (counted,) = re.findall(
            rf"^\| {re.escape(declaration(paper).title)} \| (.*?) \|", findings, re.MULTILINE
        )
        unmarked = Counter(row["verdict"][:4] for row in rows(quick, "claims.csv", paper) if not row["marks"])
        assert {word: int(count) for count, word in re.findall(r"(\d+) (....)", counted)} == unmarked
    folder = quick.folder / "reports" / "reference"
    assert "A reduced run" in (folder / "README.md").read_text(encoding="utf-8")
    for page in folder.rglob("README.md"):
        for link in re.findall(r"(?<!\\)\]\((.+?)\)", page.read_text(encoding="utf-8")):
            assert (page.parent / link).stat().st_size
    for paper in PAPERS:
        text = (folder / paper / "README.md").read_text(encoding="utf-8")
        headings = re.findall(r"^\*\*(?!This is a reduced run)", text, re.MULTILINE)
        assert len(headings) == len(declaration(paper).exhibits)
