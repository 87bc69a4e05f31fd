"""Model files. Those in models/ are of the versions 1 and 2, and every later release must read them."""

import io
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from widemargin import LPSVM, KernelSVM, KernelSVMCV, LinearSVM, LqSVM, ProjectedSVM, svm
from widemargin.errors import InputError
from widemargin.modelling.model import Model
from widemargin.modelling.model_file import load_model, save_model
from widemargin.modelling.ranges import Ranges
from widemargin.modelling.scaling import Scaler
from widemargin.readers.schema import MatrixSchema

pytestmark = pytest.mark.filterwarnings("ignore::widemargin.errors.InputWarning")
KEPT = Path(__file__).parent / "models"
CODES = np.arange(30) % 3
X = np.random.default_rng(0).normal(size=(30, 3)) + 3 * np.eye(3)[CODES]


@pytest.mark.parametrize(
    "estimator",
    [
        KernelSVM(),
        KernelSVM(kernel="poly", coef0=1, multiclass="ovr"),
        KernelSVM(kernel="linear"),
        KernelSVMCV(Cs=[1], kernel="potential"),
        LPSVM(),
        LPSVM(kernel="linear"),
        LinearSVM(),
        LqSVM(),
        ProjectedSVM(random_state=0),
    ],
    ids=repr,
)
@pytest.mark.parametrize(("data", "y"), [(X, CODES == 0), (sparse.csr_array(X), 10 * CODES)])
def test_a_saved_estimator_gives_the_same_scores_and_labels(tmp_path, estimator, data, y):
    save_model(estimator.fit(data, y), tmp_path / "m")
    model = load_model(tmp_path / "m")
    assert_allclose(model.decision_function(data), estimator.decision_function(data), atol=1e-10)
    assert_array_equal(model.predict(data), estimator.predict(data), strict=True)
    assert model.estimator.certificate_.summary() == estimator.certificate_.summary()


@pytest.mark.parametrize(
    "estimator",
    [
        *(getattr(svm, name)() for name in svm.__all__),
        svm.SVC(probability=True, kernel="linear", random_state=0),
        svm.NuSVC(probability=True, break_ties=True, kernel="sigmoid", gamma=0.05, random_state=0),
        KernelSVM(probability=True, multiclass="ovr"),
        LinearSVM(probability=True),
    ],
    ids=repr,
)
@pytest.mark.parametrize("data", [X, sparse.csr_array(X)], ids=["dense", "sparse"])
def test_regressors_detectors_and_probabilities_come_back_whole(tmp_path, estimator, data):
    save_model(estimator.fit(data, CODES), tmp_path / "m")
    model, new = load_model(tmp_path / "m"), 2 * data[::-1]
    assert type(model.estimator) is type(estimator)
    assert model.estimator.get_params() == estimator.get_params()
    assert model.estimator.certificate_.summary() == estimator.certificate_.summary()
    for method in (
        {"predict", "predict_proba"} if getattr(estimator, "probability", False) is True else {"predict"}
    ):
        for loaded in (model, model.estimator):
            assert_allclose(getattr(loaded, method)(new), getattr(estimator, method)(new), atol=1e-10)
    for name in ("intercept_", *(["coef_"] if hasattr(estimator, "coef_") else ["dual_coef_", "n_support_"])):
        if hasattr(estimator, name) and data is X:
            assert_allclose(getattr(model.estimator, name), getattr(estimator, name), atol=1e-10)


def test_a_new_process_gets_the_same_scores_labels_and_names(tmp_path):
    frame = pd.DataFrame(X, columns=["TP53", "1.5", "größe"])
    estimator = KernelSVM().fit(frame, np.array(["tumour", "normal", "other"])[CODES])
    save_model(estimator, tmp_path / "m")
    frame.iloc[:, ::-1].to_csv(tmp_path / "a.csv", index=False)
    code = """if True:
        import json
        from widemargin.modelling.model_file import load_model
        m = load_model("m")
        answers = [method("a.csv").tolist() for method in (m.decision_function, m.predict)]
        print(json.dumps([*answers, m.feature_names]))
    """
    scores, labels, names = json.loads(subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path))
    assert_allclose(scores, estimator.decision_function(frame), atol=1e-10)
    assert (labels, names) == (estimator.predict(frame).tolist(), list(frame))
    assert load_model(tmp_path / "m").predict(frame.iloc[:, ::-1]).tolist() == labels


@pytest.mark.parametrize("name", json.loads((KEPT / "scores.json").read_text()))
def test_files_of_earlier_versions_still_give_their_scores(name):
    expected = json.loads((KEPT / "scores.json").read_text())[name]
    model = load_model(KEPT / f"{name}.model")
    assert_allclose(model.decision_function(KEPT / expected["data"]), expected["scores"], atol=1e-4)
    assert model.predict(KEPT / expected["data"]).astype(str).tolist() == expected["labels"]


def rewritten(tmp_path, change):
    with zipfile.ZipFile(KEPT / "kernel.model") as old, zipfile.ZipFile(tmp_path / "m", "w") as new:
        document = json.loads(old.read("model.json"))
        change(document)
        for name in old.namelist():
            new.writestr(name, json.dumps(document) if name == "model.json" else old.read(name))
    return tmp_path / "m"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda document: document.update(version=4, machines=None), "version 4.*Upgrade"),
        (lambda document: document["table"]["numbers"].pop(), "do not fit together"),
        (lambda document: document["classes"].append(document["classes"][0]), "do not fit together"),
        (lambda document: document.update(about=[document["scaler"]["fill"]] * 1000), "used twice"),
        (lambda document: document["machines"]["kernel"].update(name="os.system"), "damaged"),
    ],
)
def test_a_newer_or_inconsistent_file_is_refused(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        load_model(rewritten(tmp_path, change))


def test_a_file_that_claims_or_expands_to_far_more_than_it_holds_is_refused_unread(tmp_path):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (10**12,)})
    for content, message in [(header.getvalue(), "its header says"), (bytes(2**25), "over 200 times")]:
        with (
            zipfile.ZipFile(KEPT / "lq.model") as old,
            zipfile.ZipFile(tmp_path / "m", "w", zipfile.ZIP_DEFLATED) as new,
        ):
            for name in old.namelist():
                new.writestr(name, content if name == "0.npy" else old.read(name))
        with pytest.raises(InputError, match=message):
            load_model(tmp_path / "m")


def test_a_file_keeps_the_ranges_and_the_limits(tmp_path):
    data = np.vstack([X[:-1], [99999, 0, 0]])
    scaler, schema = Scaler().fit(data), MatrixSchema(np.arange(1, 4), 1, 3)
    estimator = LinearSVM().fit(scaler.transform(data), CODES)
    save_model(Model(estimator, [0, 1, 2], schema, scaler, ranges=Ranges.of(data, schema)), tmp_path / "m")
    assert json.loads(zipfile.ZipFile(tmp_path / "m").read("model.json"))["version"] == 3
    model = load_model(tmp_path / "m")
    assert model.predict(data)[-1] is None
    expected = estimator.decision_function(scaler.transform(data))
    assert_allclose(model.decision_function(data, extrapolate=True), expected)
    assert np.abs(expected).max() < 10


def test_no_cut_or_flipped_byte_changes_the_scores_in_silence(tmp_path):
    content, data = (KEPT / "lq.model").read_bytes(), pd.read_csv(KEPT / "table.csv")
    expected, refused = load_model(KEPT / "lq.model").decision_function(data), 0
    places = range(0, len(content), 23)
    for place in places:
        for damaged in (
            content[:place],
            content[:place] + bytes([content[place] ^ 4]) + content[place + 1 :],
        ):
            (tmp_path / "m").write_bytes(damaged)
            try:
                assert_array_equal(load_model(tmp_path / "m").decision_function(data), expected)
            except InputError:
                refused += 1
    assert refused > 1.5 * len(places)


def test_a_function_is_never_stored(tmp_path):
    with pytest.raises(ValueError, match="Python function"):
        save_model(KernelSVM(kernel=lambda A, B: A @ B.T).fit(X, CODES), tmp_path / "m")
    assert not list(tmp_path.iterdir())
