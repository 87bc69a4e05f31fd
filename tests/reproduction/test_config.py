import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from snakemake.utils import update_config

from widemargin.reproduction.config import ConfigError, validate
from widemargin.reproduction.fingerprint import file_hash
from widemargin.reproduction.plan import PaperPlan

PROJECT = Path(__file__).parents[2]


def configured(change="{}"):
    config = yaml.safe_load((PROJECT / "config" / "config.yaml").read_text())
    update_config(config, yaml.safe_load(change))
    return validate(config)


def specs(change="{}"):
    plan = PaperPlan("cortes1995", configured(change), PROJECT)
    return {name: plan.experiment_spec(job) for name, job in plan.jobs.items()}


def test_numbers_are_read_as_typed():
    assert configured("cortes1995: {plane: {C: 1e-3}}").section("cortes1995").plane.C == 0.001


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("tolerence: 1", "tolerence: unknown key"),
        ("cortes1995: {usps: {tolerence: 1}}", "cortes1995.usps.tolerence: unknown key"),
        ("cortes1995: {usps: {Cs: [1, -1]}}", "cortes1995.usps.Cs.1: .*greater than 0, not -1"),
        ("cortes1995: {usps: {pixel_range: [1, 1]}}", "cortes1995.usps.pixel_range"),
        ("cortes1995: {usps_degrees: [2, 2]}", "'usps-degree2' comes 2 times"),
        ("verdicts: {level: 95}", "verdicts.level"),
        ("papers: [cortes]", "papers.0: .*'cortes1995'"),
        ("papers: []", "papers: .*at least 1"),
    ],
)
def test_a_mistake_is_named(change, message):
    with pytest.raises(ConfigError, match=message):
        specs(change)


@pytest.mark.parametrize(
    ("change", "touched"),
    [
        ("cortes1995: {usps_degrees: [1, 2, 8]}", {"usps-degree8"}),
        ("cortes1995: {mnist_degree: 5}", {"mnist", "mnist-deslanted", "permutation"}),
        ("{verdicts: {level: 0.9}, offline: true, papers: cortes1995}", set()),
    ],
)
def test_a_config_edit_changes_only_the_specs_that_it_touches(change, touched):
    before = specs()
    assert {name for name, spec in specs(change).items() if spec != before.get(name)} == touched


def test_a_users_own_file_is_known_by_its_content_and_not_by_its_date(tmp_path):
    def spec(content):
        file_hash.cache_clear()
        (tmp_path / "mine.csv").write_text(content)
        config = configured(f"{{papers: own_data, own_data: {{mine: {{path: {tmp_path}/mine.csv}}}}}}")
        plan = PaperPlan("own_data", config, PROJECT)
        return plan.experiment_spec(plan.jobs["mine"])

    assert spec("a,b") == spec("a,b") != spec("a,c")


def test_planning_every_paper_imports_nothing_heavy():
    code = """
import pkgutil, sys
from widemargin import papers
from widemargin.reproduction import config, plan
for module in pkgutil.iter_modules(papers.__path__):
    config.declaration(module.name)
print(*{"matplotlib", "mlflow", "numba", "pandas", "pyomo", "scipy", "sklearn"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []
