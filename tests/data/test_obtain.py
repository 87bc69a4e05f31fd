"""The catalogue's sets, from small generated files in each one's format, and their stand-ins."""

import bz2
import doctest
import gzip
import hashlib
import struct
import subprocess
import sys
from dataclasses import replace
from importlib import import_module

import numpy as np
import pytest
import rdata
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.io import savemat
from sklearn.svm import SVC

from widemargin.data.catalogue import Sources, catalogue, local_state, receipt
from widemargin.data.dataset import Dataset
from widemargin.data.formats import PARSERS
from widemargin.data.obtain import FetchFailed, Unavailable, obtain

X = np.array([[1.0, 0, 2, 0], [0, 3, 0, 4]])


@pytest.fixture
def sources(tmp_path):
    return Sources(tmp_path / "cache", tmp_path / "mirror", offline=True)


@pytest.fixture
def supply(sources, monkeypatch):
    """Shrink a catalogue entry to the shape of X, and put the given contents in the mirror as its files."""

    def supply(name, *contents):
        entry = catalogue()[name]
        small = {"rows": 2, "test_rows": min(entry.test_rows, 1), "features": 4}
        small |= {"files": [file.model_copy(update={"sha256": None}) for file in entry.files]}
        small |= {"image_shape": entry.image_shape and (2, 2)}
        monkeypatch.setitem(catalogue(), name, entry.model_copy(update=small))
        (sources.mirror / name).mkdir(parents=True)
        for file, content in zip(entry.files, contents, strict=True):
            path = sources.mirror / name / file.name
            if path.suffix == ".mat":
                savemat(path, content)
            elif path.suffix == ".rda":
                rdata.write_rda(path, content)
            else:
                path.write_bytes(
                    {".gz": gzip.compress, ".bz2": bz2.compress}.get(path.suffix, bytes)(content)
                )

    return supply


def idx(shape, *values):
    return struct.pack(f">4B{len(shape)}I", 0, 0, 8, len(shape), *shape) + bytes(values)


LIBSVM = (b"-1 1:1 3:2\n1 2:3 4:4\n", b"-1 1:1 3:2\n")
MNIST = (idx((2, 2, 2), 1, 0, 2, 0, 0, 3, 0, 4), idx((2,), 7, 3), idx((1, 2, 2), 1, 0, 2, 0), idx((1,), 7))
FILES = {
    "mnist": (MNIST, [7, 3]),
    "usps": ((b"7.0000 1 0 2 0 \n3.0000 0 3 0 4 \n", b"7 1 0 2 0\n"), [7, 3]),
    "gisette_scale": (LIBSVM, [-1, 1]),
    "rcv1.binary": (LIBSVM, [-1, 1]),
    "bladder": ((b"a,b,label,c,d\n1,0,T2,2,0\n0,3,T1,0,4\n",), [1, 0]),
    "sylva": ((b"1 0 2 0 \n0 3 0 4 \n", b"-1\n1\n"), [-1, 1]),
    "tr11": ((b"2 4\n2 0 1 2 2\n2 1 3 3 4\n", b"0 1\n0 0\n1 0\n"), [2, 0]),
    "pie": (({"fea": X[:, [0, 2, 1, 3]], "gnd": [[1], [2]]},), [1, 2]),
    "colon": (({"Colon": {"X": X, "Y": np.array([2.0, 1]), "gene.names": np.array(list("abcd"))}},), [2, 1]),
}


@pytest.mark.parametrize("name", FILES)
def test_each_format_is_read_and_survives_saving(name, supply, sources, tmp_path):
    contents, y = FILES[name]
    supply(name, *contents)
    original = obtain(name, sources)
    original.save(tmp_path / "saved")
    for data in (original, Dataset.load(tmp_path / "saved")):
        assert not data.stand_in
        assert sparse.issparse(data.X) == (name in {"tr11", "rcv1.binary"})
        assert_array_equal(sparse.csr_matrix(data.X).toarray(), X)
        assert_array_equal(data.y, y)
        assert (data.checksum, data.image_shape) == (original.checksum, catalogue()[name].image_shape)
        if catalogue()[name].test_rows:
            assert_array_equal(sparse.csr_matrix(data.X_test).toarray(), X[:1])
            assert_array_equal(data.y_test, y[:1])
        if name in {"colon", "bladder"}:
            assert data.feature_names.tolist() == list("abcd")


def test_lymphoma_numbers_may_touch_or_be_missing(supply, sources):
    supply("lymphoma", b"  12-129\n 999   5\n-100 999\n   0   1\n", {"Y": [[1], [8]]})
    assert_array_equal(obtain("lymphoma", sources).X, [[0.12, np.nan, -1, 0], [-1.29, 0.05, np.nan, 0.01]])


@pytest.mark.parametrize(
    ("content", "reason"),
    [(b"label,a\n1,2\n", r"\(1, 0, 1\), not \(2, 0, 4\)"), (b"a,b\n1,2\n", "column 'label'")],
)
def test_a_wrong_file_without_a_checksum_is_refused(supply, sources, content, reason):
    supply("bladder", content)
    with pytest.raises(Unavailable, match=reason):
        obtain("bladder", sources)


@pytest.mark.parametrize(
    ("name", "source"), [("mnist", "mnist_5k"), ("usps", "digits"), ("colon", "breast_cancer")]
)
def test_with_nothing_at_hand_a_named_stand_in_is_used(sources, name, source):
    data = obtain(name, sources)
    assert (data.name, data.source, data.stand_in) == (name, source, True)
    assert data.credit == catalogue()[source].credit
    assert f"{name}/{catalogue()[name].files[0].name}" in data.note
    assert "WIDEMARGIN_DATA" in data.note


def test_the_gisette_stand_in_is_half_probes_and_learnable(sources):
    data = obtain("gisette_scale", sources)
    assert data.source == "gisette_like_5k"
    assert_array_equal(data.X.min(axis=0), -1)
    assert_array_equal(data.X.max(axis=0), 1)
    # A probe holds the same values as one real column, so each sorted column occurs an even number of times.
    assert not any(np.unique(np.sort(data.X, axis=0), axis=1, return_counts=True)[1] % 2)
    machine = SVC(kernel="precomputed").fit(data.X @ data.X.T, data.y)
    assert machine.score(data.X_test @ data.X.T, data.y_test) > 0.9


def test_strict_mode_stops_only_for_sets_that_have_an_address(tmp_path):
    strict = Sources(tmp_path, None, offline=True, strict=True)
    with pytest.raises(FetchFailed, match="USPS"):
        obtain("usps", strict)
    with pytest.raises(Unavailable, match=r"bladder\.csv"):
        obtain("bladder", strict)


@pytest.mark.parametrize("folder", ["cache", "mirror"])
def test_the_local_state_follows_files_that_stand_ins_are_built_from(sources, folder):
    before = {name: local_state(name, sources) for name in ("gisette_scale", "usps")}
    path = getattr(sources, folder) / "mnist" / "train-images-idx3-ubyte.gz"
    path.parent.mkdir(parents=True)
    path.touch()
    assert local_state("gisette_scale", sources) != before["gisette_scale"]
    assert local_state("usps", sources) == before["usps"]


def test_sources_default_to_the_environment(monkeypatch, tmp_path):
    monkeypatch.setenv("WIDEMARGIN_DATA", str(tmp_path))
    monkeypatch.setenv("WIDEMARGIN_OFFLINE", "1")
    assert (Sources().mirror, Sources().offline) == (tmp_path, True)
    monkeypatch.setenv("WIDEMARGIN_DATA", "")
    monkeypatch.setenv("WIDEMARGIN_OFFLINE", "0")
    assert (Sources().mirror, Sources().offline) == (None, False)


@pytest.mark.parametrize("module", ["catalogue", "dataset", "obtain", "synthetic"])
def test_the_docstrings_examples_are_right(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, attempted = doctest.testmod(import_module(f"widemargin.data.{module}"))
    assert attempted > failed == 0


def test_the_catalogue_refers_only_to_what_exists():
    for entry in catalogue().values():
        assert entry.format in PARSERS
        assert {*entry.stand_ins, entry.built_from} <= {*catalogue(), None}


def test_the_catalogue_loads_without_numpy():
    code = "import sys, widemargin.data.catalogue as c; c.catalogue(); sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_download_of_the_wrong_shape_is_not_kept_but_a_users_file_is(supply, sources):
    contents = b"-1 1:1\n", b"1 2:1\n"
    supply("gisette_scale", *contents)
    sources.mirror.rename(sources.cache)
    downloaded, replaced = (
        sources.cache / "gisette_scale" / file.name for file in catalogue()["gisette_scale"].files
    )
    for path in (downloaded, replaced):
        receipt(path).write_text(f"{hashlib.sha256(contents[0]).hexdigest()} an-address\n")
    with pytest.raises(FetchFailed, match=r"\(1, 1, 4\), not \(2, 1, 4\)"):
        obtain("gisette_scale", replace(sources, strict=True))
    assert (downloaded.exists(), replaced.exists()) == (False, True)
