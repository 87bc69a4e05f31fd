"""LIBSVM text, NumPy and MATLAB files."""

import gzip
import struct
import tracemalloc

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.io import savemat

from widemargin.errors import InputError

X = np.array([[1.0, 0], [0, 2], [3, 4]])
Y = np.array([1.0, -1, 1])


def test_comments_crlf_and_label_only_rows_load(read):
    content = "\ufeff# made by hand\r\n+1 1:0.5 3:2 # first\r\n\r\n-1\r\n1.0\tqid:4 3:1e1\r\n"
    for samples in (read(content, "train"), read(gzip.compress(content.encode()), "train.gz")):
        assert_array_equal(samples.X.toarray(), [[0.5, 2], [0, 0], [0, 10]])
        assert (samples.labels.tolist(), samples.classes) == (["1", "-1", "1"], ["-1", "1"])


def test_an_index_is_the_same_column_in_both_files(read):
    trained = read("1 0:1 2:1\n0 1:1\n", "train")
    assert_array_equal(read("1 2:1\n", "test", like=trained).X.toarray(), [[0, 0, 1]])


def test_unseen_features_are_ignored_and_reported(read):
    samples = read("1:5 4:1 9:1\n2:7\n", "test", like=read("1 1:1\n0 2:1\n", "train"))
    assert_array_equal(samples.X.toarray(), [[5, 0], [0, 7]])
    assert samples.labels is None
    assert samples.notes == ["Ignored 2 values of features that training did not have: 4, 9."]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1 1:0.5 2:. 3:1", "'2:.' is not an index"),
        ("1 1:inf", "'1:inf'"),
        ("1 1:nan", "'1:nan'"),
        ("1 99999999999:1", "'99999999999:1'"),
        ("1 -1:1", "'-1:1'"),
        ("1 2:1 1:1", "the indices must rise"),
        ("1 1:1 7", "'7'"),
        ("1,0 1:1", "'1,0' is several labels"),
        ("2:1 3:1", "the label '2:1'"),
    ],
)
def test_a_faulty_line_is_named(read, line, message):
    with pytest.raises(InputError, match=f"train, line 1503: {message}"):
        read("# head\n\n" + "1 1:1\n0 2:1\n" * 750 + line + "\n", "train")


def test_a_huge_index_costs_no_memory(read):
    read("1 1:1\n0 2:1\n", "warm")
    tracemalloc.start()
    samples = read("1 1:1 2000000000:3\n0 2:1\n", "train")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10e6
    assert samples.schema.feature_names == ["feature 1", "feature 2", "feature 2000000000"]


def test_times_of_day_do_not_make_a_table_libsvm(read):
    assert read(
        "x\twhen\tlabel\n1.5\t12:30\ta\n2.5\t13:30\tb\n3.5\t12:30\ta\n", "data.txt"
    ).schema.numbers == ["x"]


def save_hdf5(path, matrix):
    with h5py.File(path, "w", userblock_size=512) as file:
        file["y"] = Y[None]
        if sparse.issparse(matrix):
            group = file.create_group("X")
            group.attrs["MATLAB_sparse"] = 3
            group.update(data=matrix.data, ir=matrix.indices.astype("u8"), jc=matrix.indptr.astype("u8"))
        else:
            file["X"] = matrix.T
    with path.open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.npz", lambda path: np.savez(path, X=X, y=Y)),
        ("a.npz", lambda path: np.savez(path, X.astype(np.uint8), Y.astype(int))),
        ("a.mat", lambda path: savemat(path, {"inst": X, "kind": Y, "count": 3})),
        ("a.mat", lambda path: savemat(path, {"fea": sparse.csc_array(X), "gnd": Y[:, None]})),
        ("a.mat", lambda path: savemat(path, {"X": X.T, "y": Y})),
        ("a.mat", lambda path: savemat(path, {"X": X, "y": np.array(["1", "-1", "1"], dtype=object)})),
        ("a.mat", lambda path: save_hdf5(path, X)),
        ("a.mat", lambda path: save_hdf5(path, sparse.csc_array(X))),
    ],
)
def test_arrays_are_found_and_oriented(read, tmp_path, name, save):
    save(tmp_path / name)
    for samples in (read(None, name), read(None, name, like=read("1 1:1\n0 2:1\n", "train"))):
        assert_array_equal(sparse.csr_array(samples.X).toarray(), X)
        assert samples.labels.tolist() == ["1", "-1", "1"]


def element(kind, content):
    return struct.pack("<II", kind, len(content)) + content + bytes(-len(content) % 8)


def save_workspace(path, version, labels, objects):
    """X, a numeric `sex`, a cell array of `labels`, and objects by name and class, as MATLAB stores them."""
    sex, cells = np.array([[0.0], [0], [1]]), ["ill", "well", "ill"]
    if version == "7":
        savemat(path, {"X": X, "sex": sex} | {name: np.array(cells, dtype=object) for name in labels})
        flags = [element(6, struct.pack("<II", number, 0)) for number in (17, 13)]  # opaque, uint32
        reference = flags[1] + element(5, struct.pack("<ii", 1, 1)) + element(1, b"") + element(6, bytes(4))
        with path.open("ab") as stream:
            for name, kind in objects.items():
                words = b"".join(element(1, word.encode()) for word in (name, "MCOS", kind))
                stream.write(element(14, flags[0] + words + element(14, reference)))
        return

    def add(name, kind, values, **options):
        item = file.create_dataset(name, data=values, **options)
        item.attrs["MATLAB_class"] = np.bytes_(kind)
        return item.ref

    with h5py.File(path, "w", userblock_size=512) as file:
        add("X", "double", X.T)
        add("sex", "double", sex.T)
        texts = [add(f"#refs#/{i}", "char", np.uint16([[*cell.encode()]]).T) for i, cell in enumerate(cells)]
        for name in labels:
            add(name, "cell", [texts], dtype=h5py.ref_dtype)
        for name, kind in objects.items():
            add(name, kind, np.ones((1, 3), np.uint32))
    with path.open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


@pytest.mark.parametrize("version", ["7", "7.3"])
def test_a_matlab_workspace_gives_x_and_y_whatever_else_it_holds(read, tmp_path, version):
    save_workspace(tmp_path / "a.mat", version, ["y"], {"note": "string", "T": "table", "day": "datetime"})
    samples = read(None, "a.mat")
    assert_array_equal(samples.X, X)
    assert samples.labels.tolist() == ["ill", "well", "ill"]


@pytest.mark.parametrize("version", ["7", "7.3"])
@pytest.mark.parametrize("name", ["y", "group"])
def test_no_other_vector_takes_the_place_of_unreadable_labels(read, tmp_path, version, name):
    save_workspace(tmp_path / "a.mat", version, [], {name: "categorical"})
    with pytest.raises(
        InputError, match=rf"'{name}' is a MATLAB categorical.*cellstr\({name}\).*--label sex"
    ):
        read(None, "a.mat")
    assert read(None, "a.mat", like=read(None, "a.mat", label="sex")).labels is None


def test_labels_are_not_taken_for_the_features_of_a_stack_of_images(read, tmp_path):
    np.savez(tmp_path / "a.npz", X=np.zeros((4, 2, 2)), y=[[0], [1], [0], [1]])
    with pytest.raises(InputError, match=r"no two-dimensional array .*\(4, 2, 2\)"):
        read(None, "a.npz")


def test_a_struct_and_one_hot_labels_are_read(read, tmp_path):
    savemat(tmp_path / "a.mat", {"study": {"X": X, "Y": np.eye(2)[[0, 1, 0]], "sex": [0, 0, 1]}})
    samples = read(None, "a.mat")
    assert (samples.X.tolist(), "".join(samples.labels)) == (X.tolist(), "121")


@pytest.mark.parametrize("name", ["train", "train.svm"])
def test_libsvm_text_may_have_another_encoding(read, name):
    content = "1 1:0.5\r\n-1 2:2\r\n".encode("utf-16")
    with pytest.raises(InputError, match="Give --encoding"):
        read(content, name)
    assert read(content, name, encoding="utf-16").X.toarray().tolist() == [[0.5, 0], [0, 2]]


def test_a_precomputed_kernel_is_refused_as_one(read):
    def text(K):
        rows = (" ".join(f"{j}:{value}" for j, value in enumerate([i + 1, *row])) for i, row in enumerate(K))
        return "".join(f"{label} {row}\n" for label, row in zip(Y, rows, strict=True))

    with pytest.raises(InputError, match="is a precomputed kernel"):
        read(text(X @ X.T), "train")
    assert read(text(np.triu(X @ X.T)), "train").X.shape[0] == 3


def test_a_npy_file_is_mapped_and_takes_its_labels_from_a_file_or_a_column(read, tmp_path):
    np.save(tmp_path / "X.npy", X)
    np.save(tmp_path / "y.npy", Y)
    np.save(tmp_path / "both.npy", np.column_stack([X, Y]))
    (tmp_path / "y.txt").write_text("1\n-1\n1\n")
    for name, options in [
        ("X", {"labels": "y.npy"}),
        ("X", {"labels": "y.txt"}),
        ("both", {"label": "last"}),
    ]:
        samples = read(None, f"{name}.npy", **options)
        assert isinstance(samples.X, np.memmap)
        assert_array_equal(samples.X, X)
        assert samples.labels.tolist() == ["1", "-1", "1"]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"X": X}, "has no labels"),
        ({"train": X, "test": X, "y": Y}, "Choose one with --variable"),
        ({"X": X, "a": Y, "b": Y}, "Choose one with --label"),
        ({"X": X, "y": np.ones(5)}, "5 labels"),
        ({"X": X, "y": np.ones((3, 2)), "sex": Y}, "'y' has shape"),
        ({"X": np.where(X == 4, np.inf, X), "y": Y}, "row 3, column 2"),
        ({"X": X, "y": [1, np.nan, 0]}, "missing for sample 2"),
        ({"X": X, "y": np.array([{}, {}, {}])}, "Python objects"),
        ({"X": np.ones((3, 2, 2)), "y": Y}, "no two-dimensional array"),
    ],
)
def test_faulty_arrays_are_refused(read, tmp_path, arrays, message):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(InputError, match=message):
        read(None, "a.npz")


@pytest.mark.parametrize("name", ["a.npy", "a.npz", "a.mat", "a.xlsx", "a.arff", "a.svm"])
@pytest.mark.parametrize("content", [b"", b"PK\x03\x04 no such format"])
def test_a_damaged_file_is_refused_by_name(read, name, content):
    with pytest.raises(InputError, match=name):
        read(content, name)


def test_an_array_of_another_width_is_refused(read, tmp_path):
    np.savez(tmp_path / "a.npz", X=X, y=Y)
    np.save(tmp_path / "b.npy", np.ones((4, 3)))
    with pytest.raises(InputError, match="3 columns, and the model needs 2"):
        read(None, "b.npy", like=read(None, "a.npz"))


def test_an_option_that_cannot_apply_is_not_ignored(read):
    with pytest.raises(InputError, match="--group does not apply"):
        read("1 1:1\n0 2:1\n", "train", group="patient")
