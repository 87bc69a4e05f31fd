"""The workflow's promises, on a copy of the project to which a small paper has been added."""

import csv
import os
import re
import shutil
import signal
import sys
import time
from pathlib import Path

import psutil
import pytest

PROJECT = Path(__file__).parents[2]
TOY = {
    "__init__.py": """
from widemargin.papers import Generated, Job, Paper, Table
from widemargin.settings import Settings

class Toy(Settings):
    level: float

def jobs(config):
    noise = Generated("noise", "experiments.noise", {"level": config.level})
    yield Job("first", "experiments.spread", data=noise, timed=True)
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
from widemargin.reporting.values import draws, fitted

def table1(results):
    for record in results:
        value = draws(record["value"])
        yield Row(record.method, record, {"value": fitted(value) if record.method == "spread" else value})
""",
    "claims.py": "",
}
PUBLISHED = """table,row,column,value,unit,kind,source
Table 1,spread,value,2,,result,
Table 1,size,value,57,,result,
"""
PAGE = "reports/index.html"


@pytest.fixture(scope="module")
def finished(snakemake_in, tmp_path_factory):
    project = tmp_path_factory.mktemp("project")
    for folder in ("src", "workflow", "config", "profiles"):
        shutil.copytree(PROJECT / folder, project / folder, ignore=shutil.ignore_patterns("*.nb?"))
    for file in ("Snakefile", "environment.yml"):
        shutil.copy(PROJECT / file, project)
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
        ("2", "noise (fitted convention)", "agrees"),
        ("", "bladder (missing)", "not run"),
    ]
    page = (finished / PAGE).read_text(encoding="utf-8")
    assert "&lt;Toy&gt;" in page
    assert "<td>0</td><td>0</td>\n<td>1 / 0</td>" in page  # the fitted cell is counted apart


def test_a_move_reruns_nothing_and_an_edit_only_what_it_touches(toy):
    assert pending(toy, PAGE) == set()
    for module, reruns in [("tables.py", set()), ("experiments.py", {"generate", "experiment", "claims"})]:
        with (toy.folder / "src/widemargin/papers/toy" / module).open("a") as file:
            file.write("EDITED = True\n")
        assert pending(toy, PAGE) == {"table", "report"} | reruns


def test_a_supplied_file_redoes_its_results_and_they_outlive_the_mirror(toy, tmp_path):
    (tmp_path / "mirror/bladder").mkdir(parents=True)
    lines = [["label", *(f"g{n}" for n in range(2215))], *([str(n % 2)] * 2216 for n in range(57))]
    (tmp_path / "mirror/bladder/bladder.csv").write_text("\n".join(map(",".join, lines)))
    output = toy.run(PAGE, "--config", f"mirror={tmp_path / 'mirror'}")
    assert re.findall(r"running (\w+)", output) == ["second"]
    assert comparison(toy.folder)[1] == ("57", "bladder", "agrees")
    assert pending(toy, "refetch") == {"refetch", "track"}


def test_refetch_tries_missing_data_again(toy):
    assert "prepare" in pending(toy, "refetch")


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
    assert comparison(toy.folder)[0] == ("12", "noise (fitted convention)", "differs")


def test_a_failed_job_is_not_forgotten(toy):
    with (toy.folder / "src/widemargin/papers/toy/experiments.py").open("a") as file:
        file.write("raise RuntimeError('a broken experiment')\n")
    assert "a broken experiment" in toy.run(PAGE, fails=True)
    assert {"generate", "experiment"} <= pending(toy, PAGE)


@pytest.mark.skipif(sys.platform != "linux", reason="only there are jobs forked")
def test_a_forked_job_has_its_threads_and_its_death_is_named(toy):
    with (toy.folder / "src/widemargin/papers/toy/experiments.py").open("a") as file:
        file.write("import os, threadpoolctl\n")
        file.write("counts = {each['num_threads'] for each in threadpoolctl.threadpool_info()}\n")
        file.write("print('threads', counts, flush=True)\n")
        file.write("os.kill(os.getpid(), 9)\n")
    output = toy.run(PAGE, fails=True)
    assert "threads {1}" in output
    assert "ended by signal 9" in output


def test_no_process_outlives_a_run_that_was_killed(toy):
    (toy.folder / "toy.yaml").write_text("{papers: [toy], toy: {level: 11}}")
    (toy.folder / "hold").touch()
    run = toy.start(PAGE)
    while not (toy.folder / "held").exists():
        assert run.poll() is None, run.stdout.read()
        time.sleep(0.05)
    family = psutil.Process(run.pid).children(recursive=True)
    rules = [each for each in family if "--outputs" in " ".join(each.cmdline())]
    for process in (run, *rules):
        process.kill()
    run.communicate(timeout=30)  # which waits for all that share its output
    deadline = time.monotonic() + 30
    while any(map(is_working, family)):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_working(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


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
