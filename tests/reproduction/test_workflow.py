"""The workflow's promises, on a copy of the project to which a small paper has been added."""

import csv
import json
import os
import re
import shutil
import signal
import time
from pathlib import Path

import pytest

from widemargin.reporting.records import JobResult

PROJECT = Path(__file__).parents[2]
TOY = {
    "__init__.py": """
from widemargin.papers import Generated, Job, Paper, Table
from widemargin.settings import Settings

class Toy(Settings):
    level: float
    parallel: bool = False

def jobs(config):
    noise = Generated("noise", "experiments.noise", {"level": config.level})
    yield Job("first", "experiments.spread", data=noise, timed=True, parallel=config.parallel)
    yield Job("second", "experiments.size", data="bladder")

PAPER = Paper(
    title="<Toy>", citation="", settings=Toy, jobs=jobs, choices={}, exhibits=[Table("table1", "All.", "*")]
)
""",
    "experiments.py": """
import time
from pathlib import Path
import numpy as np
from widemargin.reporting.records import Record

def noise(level: float):
    return {"values": level + np.arange(3)}

def spread(data):
    while Path("hold").exists():
        Path("held").touch()
        time.sleep(0.05)
    yield Record("spread", rows=[{"value": value} for value in data["values"]])

def size(data):
    yield Record("size", rows=[{"value": len(data.y)}])
""",
    "tables.py": """
from widemargin.reporting.tables import Row
from widemargin.reporting.values import draws

def table1(results):
    for record in results:
        yield Row(record.method, record, {"value": draws(record["value"])})
""",
    "claims.py": "",
}
PUBLISHED = """table,row,column,value,unit,kind,source
Table 1,spread,value,2,,result,
Table 1,size,value,57,,result,
"""
BLADDER = "\n".join(
    ["label" + "".join(f",g{n}" for n in range(2215)), *(",".join([str(n % 2)] * 2216) for n in range(57))]
)
PAGE = "reports/index.html"


@pytest.fixture(scope="module")
def finished(snakemake_in, tmp_path_factory):
    project = tmp_path_factory.mktemp("project")
    for folder in ("src", "workflow", "config", "profiles"):
        shutil.copytree(PROJECT / folder, project / folder, ignore=shutil.ignore_patterns("*.nb?"))
    shutil.copy(PROJECT / "Snakefile", project)
    (project / "src/widemargin/papers/toy").mkdir()
    for name, code in TOY.items():
        (project / "src/widemargin/papers/toy" / name).write_text(code)
    (project / "config/published/toy.csv").write_text(PUBLISHED)
    (project / "toy.yaml").write_text("{papers: [toy], toy: {level: 1}}")
    snakemake_in(project, project, "--configfile", "toy.yaml").run(PAGE)
    return project


@pytest.fixture
def toy(snakemake_in, finished, tmp_path):
    """The finished project, in another place."""
    moved = shutil.copytree(finished, tmp_path / "a b")
    return snakemake_in(moved, moved, "--configfile", "toy.yaml")


def pending(toy, *arguments):
    return set(re.findall(r"^(\w+) +\d+$", toy.run(*arguments, "--dry-run"), re.MULTILINE)) - {"total"}


def comparison(folder):
    with (folder / "reports/comparison.csv").open() as file:
        return [(row["ours"], row["data"], row["verdict"]) for row in csv.DictReader(file)]


def test_a_new_paper_needs_no_other_edit(finished):
    assert comparison(finished) == [
        ("2", "noise", "agrees"),
        ("", "bladder (missing)", "not run"),
    ]
    page = (finished / PAGE).read_text(encoding="utf-8")
    assert "&lt;Toy&gt;" in page
    assert re.search(r"own evidence.*\n.*>1 agrees<.*>1 not run<", page)


def append(toy, file, code):
    with (toy.folder / "src/widemargin" / file).open("a") as source:
        source.write(code)


def test_a_move_reruns_nothing_and_only_an_edit_that_may_change_a_record_trains(toy):
    assert pending(toy, PAGE) == set()
    append(toy, "papers/toy/tables.py", "EDITED = True\n")
    assert pending(toy, PAGE) == {"table", "claims", "report"}
    append(toy, "solvers/__init__.py", "EDITED = True\n")
    assert pending(toy, PAGE) == {"generate", "experiment", "table", "claims", "report"}


def test_an_edit_reaches_compiled_code_in_another_file(toy):
    code = """
import numba
from widemargin.papers.toy.constants import ANSWER

@numba.njit(cache=True)
def answer():
    return ANSWER

def spread(data):
    yield Record("spread", metrics={"answer": answer()})
"""
    append(toy, "papers/toy/experiments.py", code)
    records = "results/full/toy/records/first.json"
    for answer in (1, 2):
        append(toy, "papers/toy/constants.py", f"ANSWER = {answer}\n")
        toy.run(records)
        assert JobResult.load(toy.folder / records).records[0]["answer"] == answer


def test_a_new_library_version_reruns_everything(toy):
    (toy.folder / "src/numpy-99.dist-info").mkdir()
    (toy.folder / "src/numpy-99.dist-info/METADATA").write_text("Name: numpy\nVersion: 99\n")
    assert pending(toy, PAGE) == {"prepare", "generate", "experiment", "table", "claims", "report"}


def test_an_experiment_cannot_use_code_whose_edits_only_redraw(toy):
    append(toy, "papers/toy/experiments.py", "import widemargin.papers.toy.claims\n")
    assert "step imported papers/toy/claims.py" in toy.run("results/full/toy/data/noise.json", fails=True)
    assert not (toy.folder / "results/full/toy/data/noise.json").exists()


def test_a_supplied_file_redoes_its_results_and_they_outlive_the_mirror(toy, tmp_path):
    (tmp_path / "mirror/bladder").mkdir(parents=True)
    (tmp_path / "mirror/bladder/bladder.csv").write_text(BLADDER)
    output = toy.run(PAGE, "--config", f"mirror={tmp_path / 'mirror'}")
    assert re.findall(r"running (\w+)", output) == ["second"]
    assert comparison(toy.folder)[1] == ("57", "bladder", "agrees")
    assert not pending(toy) & {"prepare", "experiment", "table"}


def test_a_failed_download_is_tried_again_and_trains_only_once_it_succeeds(toy, host):
    (host.folder / "bladder.csv").write_text(BLADDER)
    catalogue = toy.folder / "config/datasets.yaml"
    address = f"- {{name: bladder.csv, urls: ['{host.url}/bladder.csv']}}"
    catalogue.write_text(catalogue.read_text().replace("- name: bladder.csv", address))
    toy.offline, records = "0", "results/full/toy/records/second.json"

    host.error = 403
    assert "answered 403 Forbidden" in toy.run(records)
    assert pending(toy, records) == set()
    assert host.requests == 1  # A dry run asks nothing.
    assert "Nothing to be done" in toy.run(records)
    assert host.requests == 2

    host.error = None
    assert "running second" in toy.run(records)
    assert JobResult.load(toy.folder / records).records[0]["value"] == 57
    assert "Nothing to be done" in toy.run(records)
    assert host.requests == 3


def test_a_second_run_is_refused_and_a_killed_one_resumes(toy):
    (toy.folder / "toy.yaml").write_text("{papers: [toy], toy: {level: 11}}")
    (toy.folder / "hold").touch()
    first = toy.start(PAGE)
    try:
        while not (toy.folder / "held").exists():
            assert first.poll() is None, first.stdout.read()
            time.sleep(0.05)
        assert "Another run" in toy.run(PAGE, fails=True)
    finally:
        os.killpg(first.pid, signal.SIGKILL)
        first.communicate()
    (toy.folder / "hold").unlink()
    assert "running first" in toy.run(PAGE)
    assert comparison(toy.folder)[0] == ("12", "noise", "differs")


def test_a_failed_job_is_not_forgotten(toy):
    append(toy, "papers/toy/experiments.py", "raise RuntimeError('a broken experiment')\n")
    assert "a broken experiment" in toy.run(PAGE, fails=True)
    assert {"generate", "experiment"} <= pending(toy, PAGE)


def test_a_bug_in_a_table_fails_the_run_even_where_data_is_missing(toy):
    append(toy, "papers/toy/tables.py", "def table1(results):\n    yield results.one()['no such metric']\n")
    assert "no such metric" in toy.run("reports/toy/table1.md", fails=True)


@pytest.mark.skipif(os.cpu_count() < 2, reason="needs two cores")
@pytest.mark.parametrize(("parallel", "cores", "threads"), [("true", "1", 2), ("false", "8", 1)])
def test_a_job_has_its_own_threads_whatever_the_cores(toy, monkeypatch, parallel, cores, threads):
    monkeypatch.setenv("NUMBA_NUM_THREADS", "7")
    code = """
def spread(data):
    import numba, threadpoolctl
    blas = min(each["num_threads"] for each in threadpoolctl.threadpool_info())
    yield Record("spread", metrics={"blas": blas, "numba": numba.config.NUMBA_NUM_THREADS})
"""
    append(toy, "papers/toy/experiments.py", code)
    (toy.folder / "toy.yaml").write_text(f"{{papers: [toy], toy: {{level: 1, parallel: {parallel}}}}}")
    records = "results/full/toy/records/first.json"
    toy.run(records, "--cores", cores)
    (record,) = json.loads((toy.folder / records).read_text())["records"]
    assert record["metrics"] == {"blas": threads, "numba": threads}


def test_a_failure_of_mlflow_is_named_and_tried_again_but_fails_no_run(toy):
    (toy.folder / "mlflow.db").write_text("This is no database. " * 100)
    assert re.search("Note: Logging to MLflow failed.*not a database", toy.run())
    assert pending(toy) == {"track", "all"}


def test_the_linter_asks_only_for_conda_environments(toy):
    """Every rule runs in the environment of Snakemake itself, so none names another."""
    advice = re.findall(r"^ +\* (.+):$", toy.run("--lint", "text", fails=True), re.MULTILINE)
    assert set(advice) == {"Specify a conda environment or container for each rule."}


def test_a_deleted_table_is_made_again_without_training(toy):
    (toy.folder / "reports/toy/table1.tex").unlink()
    assert pending(toy) == {"table", "report", "track", "all"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--config", "tolerence=1"], "tolerence: unknown key"), (["reports/toy/table9.md"], "only: table1")],
)
def test_a_mistake_is_named_without_a_traceback(toy, arguments, message):
    output = toy.run(*arguments, fails=True)
    assert message in output
    assert "Traceback" not in output


def test_a_copy_that_came_with_the_clone_does_not_stand_in_for_a_run(toy):
    toy.run("reference")
    shutil.rmtree(toy.folder / "results")
    for file in (toy.folder / "reports").glob("*.*"):
        file.unlink()
    assert {"experiment", "copy_report"} <= pending(toy, "reference")
