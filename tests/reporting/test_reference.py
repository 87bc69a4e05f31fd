"""The findings in the README and in docs/papers/ are those of the run in reports/reference/."""

import csv
import re
from collections import Counter
from importlib import import_module
from pathlib import Path

import pytest

from widemargin.reporting.claims import Claim
from widemargin.reproduction.config import declaration
from widemargin.reproduction.folders import package

PROJECT = Path(__file__).parents[2]
REFERENCE = PROJECT / "reports" / "reference"
PAPERS = sorted(folder.name for folder in REFERENCE.iterdir() if folder.is_dir())


def read(path):
    return path.read_text(encoding="utf-8")


def findings(page):
    (passage,) = re.findall(r"(?s)<!-- findings -->(.*)<!-- /findings -->", read(page))
    assert passage.strip(), f"{page.name} has no findings: run `snakemake reference`"
    return passage.strip()


def rows(name, paper):
    with (REFERENCE / name).open(encoding="utf-8", newline="") as file:
        return [row for row in csv.DictReader(file) if row["paper"] == paper]


def counted(paper):
    """How many unmarked claims, and how many unmarked numbers, have each verdict."""
    claims = rows("claims.csv", paper)
    numbers = [row for row in rows("comparison.csv", paper) if row["published"]]
    return [Counter(stem(row["verdict"]) for row in each if not row["marks"]) for each in (claims, numbers)]


def stated(passage, label):
    """The same, as the table's row with this label states them."""
    (cells,) = re.findall(rf"^\| {re.escape(label)} \| (.*?) \| (.*?) \|", passage, re.MULTILINE)
    return [
        {stem(words): int(count) for count, words in re.findall(r"(\d+) ([^,]+)", cell)} for cell in cells
    ]


def stem(verdict):
    return verdict.removesuffix("s")


def test_the_readme_has_the_overview_of_a_full_run():
    overview = read(REFERENCE / "README.md")
    assert overview.startswith("# One full run")
    assert findings(PROJECT / "README.md").replace("](reports/reference/", "](") in overview


@pytest.mark.parametrize("paper", PAPERS)
def test_the_counts_are_those_of_the_csv_files(paper):
    docs = findings(PROJECT / "docs" / "papers" / f"{paper}.md")
    assert stated(findings(PROJECT / "README.md"), declaration(paper).title) == counted(paper)
    assert stated(docs, "the paper's own evidence") == counted(paper)


@pytest.mark.parametrize("paper", PAPERS)
def test_each_line_of_a_papers_findings_is_in_its_report(paper):
    *lines, link = findings(PROJECT / "docs" / "papers" / f"{paper}.md").splitlines()
    assert f"reports/reference/{paper}/README.md" in link
    assert set(lines) <= set(read(REFERENCE / paper / "README.md").splitlines())


@pytest.mark.parametrize("paper", PAPERS)
def test_the_reference_judges_todays_claims_by_todays_rules(paper):
    declared = vars(import_module(f"{package(paper)}.claims")).values()
    assert {(row["claim"], row["rule"]) for row in rows("claims.csv", paper)} == {
        (each.text, each.rule) for each in declared if isinstance(each, Claim)
    }
