"""Which failed downloads a later run tries again."""

import pytest

from widemargin.data.catalogue import Entry, File, Sources, catalogue
from widemargin.reporting.storage import read_json
from widemargin.reproduction.receipts import PREPARED, prepare_attempt
from widemargin.reproduction.steps import prepare


@pytest.fixture
def run(host, tmp_path, monkeypatch):
    """Plan and prepare the set "best", for which "second" and then "digits" stand in. Return what is used."""
    monkeypatch.chdir(tmp_path)
    for name, stand_ins in {"best": ["second", "digits"], "second": []}.items():
        (host.folder / f"{name}.csv").unlink(missing_ok=True)
        file = File(name="table.csv", urls=[f"{host.url}/{name}.csv"])
        shape = {"format": "labelled_csv", "rows": 1, "features": 1}
        entry = Entry(title=name, credit="", files=[file], stand_ins=stand_ins, **shape)
        monkeypatch.setitem(catalogue(), name, entry)
    receipt, arrays = (tmp_path / PREPARED / f"best.{kind}" for kind in ("json", "npz"))

    def run(retry="passing", offline=False, error=None, served=()):
        host.error = error
        for name in served:
            (host.folder / f"{name}.csv").write_text("label,gene\na,1\n")
        sources = Sources(mirror=None, offline=offline)
        attempt = prepare_attempt.__wrapped__("best", sources, retry)
        if not receipt.exists() or attempt != read_json(receipt)["attempt"]:
            prepare.run([receipt, arrays], "best", sources, attempt)
        return read_json(receipt)["data"]["stand_in"] or "best", attempt

    return run


def test_a_run_with_a_network_makes_up_for_one_without(run):
    assert run(offline=True, served=["best"]) == run(offline=True) == ("digits", 1)
    assert run() == run() == ("best", 2)


def test_a_better_stand_in_is_taken_when_it_arrives(run):
    assert run(error=403) == ("digits", 1)
    assert run(served=["second"]) == run() == ("second", 2)


def test_a_file_that_was_gone_is_asked_for_again_only_by_refetch(run):
    assert run() == run(served=["best"]) == ("digits", 1)
    assert run(retry="all") == ("best", 2)
