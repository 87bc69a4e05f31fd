import numpy as np
import pytest
from threadpoolctl import threadpool_info

from widemargin.reporting.claims import claim
from widemargin.reporting.provenance import provenance, summarise
from widemargin.reporting.records import DataUsed, JobResult, Record, certify
from widemargin.reporting.results import NotRun, Results
from widemargin.solvers.certificate import Certificate

USPS, COLON = DataUsed("usps", stand_in="digits"), DataUsed("colon")


def job(name, data, *settings):
    records = [Record(method, {"q": q}, {"error": 10 * q}, data=data) for method, q in settings]
    return JobResult("paper", name, data, {}, records)


RESULTS = Results(
    [
        job("a-usps", USPS, ("LP", 1), ("QP", 1)),
        job("a-colon", COLON, ("LP", 2)),
        job("b-bladder", DataUsed("bladder", missing=True)),
    ]
)


def test_a_record_survives_its_file(tmp_path):
    record = Record(
        "LP",
        params={"C": np.inf, "size": np.int64(3), "name": "ü"},
        metrics={"error": np.float32(0.5)},
        rows=[{"time": 1.5, "zero": np.True_}, {"zero": np.False_}],
        arrays={"R2/m2": np.eye(2)},
    )
    JobResult("paper", "q0.5", USPS, {"threads": 1}, [Record("QP"), record]).save(tmp_path / "q0.5.json")
    first, loaded = JobResult.load(tmp_path / "q0.5.json").records
    assert not first.arrays
    assert (loaded.params, loaded["error"], loaded.data) == (record.params, 0.5, USPS)
    np.testing.assert_array_equal(loaded["R2/m2"], np.eye(2))
    np.testing.assert_array_equal(loaded["time"], [1.5, np.nan])
    with pytest.raises(KeyError, match="eror"):
        loaded["eror"]


def test_certify_keeps_the_worst():
    machines = [Certificate(10, True, 1, dual_objective=9), Certificate(4, False, 1, dual_objective=2)]
    assert certify(machines) == {"machines": 2, "unconverged": 1, "worst_relative_gap": 0.5}


def test_selection():
    assert [record["q"] for record in RESULTS.where(method="LP")] == [1, 2]
    assert RESULTS.one(data="usps", method="QP")["error"] == 10
    assert len(RESULTS.of(("*colon", "b-*"))) == 1
    with pytest.raises(NotRun, match="q = 3"):
        RESULTS.one(q=3)
    with pytest.raises(ValueError, match="2 records"):
        RESULTS.one(q=1)


def test_a_claim_names_its_data_and_is_not_tested_without_it():
    @claim("Error is under 15.", "*", per_data=True)
    def low(results):
        return results.one(method="LP")["error"] < 15, "evidence"

    assert [(each.data, each.verdict) for each in low.judge(RESULTS)] == [
        ("digits (stand-in for usps)", "holds"),
        ("colon", "fails"),
        ("bladder (missing)", "not tested"),
    ]


def test_a_claim_cannot_hold_for_want_of_records():
    vacuous = claim("All errors are low.", "b-*")(lambda results: (all(r["error"] < 1 for r in results), ""))
    assert [each.verdict for each in vacuous.judge(RESULTS)] == ["not tested"]


def test_a_claim_about_the_papers_own_data_is_not_tested_on_a_stand_in():
    exact = claim("Error is 10.", "a-*", per_data=True, stand_ins=False)(lambda results: (True, ""))
    assert [each.verdict for each in exact.judge(RESULTS)] == ["not tested", "holds"]


RELEASED = """{"paper": "cortes1995", "job": "mnist",
 "data": {"name": "mnist", "stand_in": null, "missing": false, "checksum": "ab", "credit": "", "note": ""},
 "provenance": {"started": 1.0, "seconds": 90.0, "cpu_seconds": 120.0, "peak_memory_mb": 2900.0, "threads": 2,
  "commit": "86b0c94", "machine": "AMD EPYC, 2 cores, Linux", "versions": {"python": "3.11.7"}},
 "records": [{"method": "SVM", "params": {"C": 0.01}, "metrics": {"errors": 154}, "rows": [{"digit": 0}],
  "certificate": {"machines": 10}}]}"""


def test_a_record_of_the_first_release_opens(tmp_path):
    (tmp_path / "mnist.json").write_text(RELEASED)
    np.savez(tmp_path / "mnist.npz", **{"0/Cs": [0.01, 0.1]})
    job = JobResult.load(tmp_path / "mnist.json")
    (record,) = job.records
    assert (record["errors"], record["C"], list(record["Cs"]), list(record["digit"])) == (
        154,
        0.01,
        [0.01, 0.1],
        [0],
    )
    assert summarise([job.provenance])["BLAS"] == "not recorded"


def test_provenance_names_the_blas_kernel():
    kernels = {each.get("architecture") for each in threadpool_info() if each["user_api"] == "blas"} - {None}
    if not kernels:
        pytest.skip("this BLAS names no kernel")
    assert all(kernel in summarise([provenance(0.0, 1)])["BLAS"] for kernel in kernels)
