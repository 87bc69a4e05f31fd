"""Every table, figure and claim copes with the paper's data, with stand-ins, and with any sets missing.

The steps run in this process, at the quick config's sizes. Gisette, RCV1 and bladder are made-up files of the
real formats, downloaded from loopback. Add ``-k zhou2002`` to pytest's arguments to try one paper.
"""

import bz2
import json
from contextlib import chdir
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
import yaml
from scipy import sparse
from sklearn.datasets import dump_svmlight_file
from snakemake.utils import update_config

from widemargin.data.catalogue import Sources, catalogue
from widemargin.papers import Table
from widemargin.reporting.exhibits import Exhibit
from widemargin.reporting.records import DataUsed, JobResult
from widemargin.reporting.results import matches
from widemargin.reproduction.config import validate
from widemargin.reproduction.plan import PaperPlan, report_spec
from widemargin.reproduction.receipts import PREPARED
from widemargin.reproduction.steps import run_step

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

PROJECT = Path(__file__).parents[2]
PAPERS = sorted(file.stem for file in PROJECT.glob("config/published/*.csv"))
SERVED = {
    "gisette_scale": {"rows": 300, "test_rows": 100, "features": 600},
    "rcv1.binary": {"rows": 300, "test_rows": 500, "features": 2000},
    "bladder": {"rows": 57, "features": 60},
}


def write_libsvm(folder, entry, X):
    y = np.where((scores := X[:, :200].sum(axis=1)) > np.median(scores), 1, -1)
    for file, rows in zip(entry.files, (slice(entry.rows), slice(entry.rows, None)), strict=True):
        with bz2.open(folder / file.name, "wb") as stream:
            dump_svmlight_file(X[rows], y[rows], stream, zero_based=False)


@pytest.fixture(scope="module")
def served(host):
    """A catalogue whose only addresses are on loopback."""
    with pytest.MonkeyPatch.context() as patch:
        for name, entry in list(catalogue().items()):
            urls = [[f"{host.url}/{file.name}"] if name in SERVED else [] for file in entry.files]
            files = [
                file.model_copy(update={"urls": each}) for file, each in zip(entry.files, urls, strict=True)
            ]
            patch.setitem(catalogue(), name, entry.model_copy(update={"files": files} | SERVED.get(name, {})))
        random = np.random.default_rng(0)
        write_libsvm(host.folder, catalogue()["gisette_scale"], random.uniform(-1, 1, (400, 600)).round(3))
        words = sparse.random_array((800, 2000), density=0.02, rng=random).toarray()
        write_libsvm(host.folder, catalogue()["rcv1.binary"], words / np.linalg.norm(words, axis=1)[:, None])
        stages = np.resize([0, 0, 1, 2], 57)
        genes = random.normal(size=(57, 60)) + np.outer(stages == 0, np.arange(60) < 5)
        header = "label," + ",".join(f"gene{n}" for n in range(60))
        np.savetxt(host.folder / "bladder.csv", np.c_[stages, genes], "%g", ",", header=header, comments="")
        yield


def step(spec, inputs, *outputs):
    run_step(json.loads(spec), list(map(Path, inputs)), list(map(Path, outputs)))


@pytest.fixture(scope="module", params=PAPERS)
def trained(request, served, tmp_path_factory):
    """A paper's plan, its jobs' results by file, and its exhibits as if from a full run on its own data."""
    config = yaml.safe_load((PROJECT / "config/config.yaml").read_text())
    update_config(config, yaml.safe_load((PROJECT / "config/quick.yaml").read_text()))
    config["liu2014"]["cancers"].append({"name": "bladder", "data": "bladder"})
    config = validate(config | {"papers": [request.param], "reduced": False})
    with chdir(tmp_path_factory.mktemp(request.param)):
        plan = PaperPlan(request.param, config, PROJECT)
        for name in plan.datasets:
            spec = {
                "step": "prepare",
                "name": name,
                "sources": Sources(mirror=None, offline=False),
                "attempt": 1,
            }
            run_step(spec, [], [Path(PREPARED, f"{name}.{kind}") for kind in ("json", "npz")])
        for name, data in plan.generated.items():
            step(
                plan.generate_spec(data),
                [],
                *(f"{plan.folder}/data/{name}.{kind}" for kind in ("json", "npz")),
            )
        for job, file in zip(plan.jobs.values(), plan.records(), strict=True):
            step(plan.experiment_spec(job), plan.data_files(job), file)
        results = {Path(file): JobResult.load(Path(file)) for file in plan.records()}
        exhibits = render(plan, results, {name: DataUsed(name) for name in plan.datasets}, everything=True)
        yield plan, results, exhibits


def render(plan, results, changed, everything=False):
    """Make the report as if the data sets had come as in `changed`. Return the exhibits that use those."""
    for file, job in results.items():
        data = changed.get(job.data.name, job.data)
        replace(job, data=data, records=[] if data.missing else job.records).save(file)
    touched = [job.job for job in results.values() if job.data.name in changed]
    exhibits = []
    for (name, item), file in zip(plan.exhibits.items(), plan.exhibit_files(), strict=True):
        if everything or any(matches(job, item.needs) for job in touched):
            drawn = f"reports/{plan.name}/{name}.{'csv' if isinstance(item, Table) else 'png'}"
            step(plan.exhibit_spec(item), [*plan.published, *plan.records(item.needs)], file, drawn)
            exhibits.append(Exhibit.load(Path(file)))
    step(plan.claims_spec(), [*plan.published, *plan.records()], f"{plan.folder}/claims.json")
    pages = (f"reports/{name}" for name in ("index.html", "comparison.csv", "claims.csv"))
    step(report_spec([plan], plan.config, []), [], *pages)
    return exhibits


def used(exhibit, results):
    return {job.data.name for job in results.values() if job.job in exhibit.jobs}


def test_downloaded_files_reach_the_tables(trained):
    plan, _, exhibits = trained
    downloaded = set(SERVED) & set(plan.datasets)
    assert downloaded == {
        "drp2017": {"gisette_scale", "rcv1.binary"},
        "liu2014": {"gisette_scale", "bladder"},
    }.get(plan.name, set())
    shown = {cell.data for table in exhibits for cell in table.cells if cell.ours is not None}
    assert downloaded <= shown


def test_stand_ins_are_named_and_never_compared_with_the_paper(trained):
    plan, results, _ = trained
    changed = {name: DataUsed(name, stand_in=f"like-{name}") for name in plan.datasets}
    for exhibit in render(plan, results, changed):
        for name in used(exhibit, results) & set(changed):
            assert f"like-{name}" in " ".join(exhibit.notes), exhibit.name
        assert not {cell.verdict for cell in exhibit.cells if "like-" in cell.data} & {"agrees", "differs"}


def test_any_sets_may_be_missing(trained):
    plan, results, _ = trained
    for count in range(1, len(plan.datasets) + 1):
        for absent in combinations(plan.datasets, count):
            for exhibit in render(plan, results, {name: DataUsed(name, missing=True) for name in absent}):
                for name in used(exhibit, results) & set(absent):
                    assert f"{name} (missing)" in " ".join(exhibit.notes), exhibit.name
