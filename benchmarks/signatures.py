"""Signatures of 10 and 20 genes, beside those of SVM-RFE and the logistic lasso, on the same folds.

python benchmarks/signatures.py

Leukaemia and prostate are ALLAML.mat and Prostate_GE.mat of github.com/jundongl/scikit-feature, in the folder
genes/ of $WIDEMARGIN_DATA. The target is a mean balanced accuracy within 0.01 of the best peer's. The peers'
predictions are kept in the temporary folder between runs. The table is written to docs/lq-svm.md.
"""

import os
import re
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Memory
from scipy.io import loadmat
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GridSearchCV, RepeatedStratifiedKFold, StratifiedKFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from widemargin import LqSVM
from widemargin.data.obtain import obtain

PAGE = Path(__file__).parents[1] / "docs" / "lq-svm.md"
SIZES, FOLDS, REPEATS, SEED = (10, 20), 5, 5, 1
cached = Memory(Path(tempfile.gettempdir(), "widemargin-signatures"), verbose=0).cache


def data_sets():
    colon, lymphoma = obtain("colon"), obtain("lymphoma")
    assert not colon.stand_in
    yield "Colon", np.log(colon.X), colon.y
    yield "Lymphoma, 2 classes", lymphoma.X, lymphoma.y == 1
    yield "Lymphoma, 9 classes", lymphoma.X, lymphoma.y
    for name, file in {"Leukaemia": "ALLAML.mat", "Prostate": "Prostate_GE.mat"}.items():
        content = loadmat(Path(os.environ["WIDEMARGIN_DATA"], "genes", file))
        yield name, content["X"], content["Y"].ravel()


def tuned(model, X, y):
    """With C chosen by three inner folds."""
    search = GridSearchCV(
        model, {"C": [1, 0.1, 10, 0.01]}, scoring="balanced_accuracy", cv=StratifiedKFold(3)
    )
    return search.fit(X, y)


def svm_rfe(X, y, new):
    """Guyon's elimination: a fifth of the genes at a time, and one at a time from 40."""
    svm, genes = SVC(kernel="linear", class_weight="balanced"), np.arange(X.shape[1])
    while len(genes) > min(SIZES):
        squares = (svm.fit(X[:, genes], y).coef_ ** 2).sum(axis=0)
        genes = genes[np.argsort(-squares)[: max(len(genes) * 4 // 5, min(len(genes) - 1, 40))]]
        if len(genes) in SIZES:
            yield "SVM-RFE", len(genes), tuned(svm, X[:, genes], y).predict(new[:, genes])


def logistic_lasso(X, y, new):
    """At the weakest penalty that keeps no more than so many genes: as it is, and refitted to those genes."""
    for size in SIZES:
        low, high = 0.01, 100.0
        for _ in range(12):
            lasso = LogisticRegression(
                C=np.sqrt(low * high), l1_ratio=1, solver="liblinear", class_weight="balanced", random_state=0
            )
            model = OneVsRestClassifier(lasso).fit(X, y)
            kept = np.flatnonzero(np.any([each.coef_[0] for each in model.estimators_], axis=0))
            if len(kept) > size:
                high = lasso.C
            else:
                low, best, genes = lasso.C, model, kept
        yield "Logistic lasso", size, best.predict(new)
        ridge = tuned(LogisticRegression(class_weight="balanced"), X[:, genes], y)
        yield "Logistic lasso, refitted", size, ridge.predict(new[:, genes])


def ours(X, y, new):
    for size in SIZES:
        yield "LqSVM", size, LqSVM(n_features=size).fit(X, y).predict(new)


def scores(method, X, y, seed=SEED, repeats=REPEATS):
    """The balanced accuracy of each repeat's held-out predictions, since a fold may lack a rare class."""
    calls = []
    splits = RepeatedStratifiedKFold(n_splits=FOLDS, n_repeats=repeats, random_state=seed).split(X, y)
    for number, (train, test) in enumerate(splits):
        prepare = make_pipeline(SimpleImputer(), StandardScaler()).fit(X[train])
        for name, size, predicted in method(
            prepare.transform(X[train]), y[train], prepare.transform(X[test])
        ):
            calls += [(name, size, number // FOLDS, *pair) for pair in zip(y[test], predicted, strict=True)]
    frame = pd.DataFrame(calls, columns=["method", "genes", "repeat", "label", "prediction"])
    return frame.groupby(["method", "genes", "repeat"]).apply(
        lambda each: balanced_accuracy_score(each["label"], each["prediction"])
    )


@cached
def peers_scores(X, y, seed=SEED, repeats=REPEATS):
    return pd.concat([scores(peer, X, y, seed, repeats) for peer in (svm_rfe, logistic_lasso)])


def main():
    warnings.simplefilter("ignore", UserWarning)  # Lymphoma has classes of fewer samples than folds.
    found = {name: pd.concat([scores(ours, X, y), peers_scores(X, y)]) for name, X, y in data_sets()}
    table = (
        pd.DataFrame(found)
        .groupby(["genes", "method"], sort=False)
        .mean()
        .sort_index(level=0, sort_remaining=False)
    )
    table["Mean"] = table.mean(axis=1)
    lines = [
        f"`python benchmarks/signatures.py` gives the balanced accuracy in {REPEATS} x {FOLDS} folds.",
        "",
        f"| Genes | Method | {' | '.join(table.columns)} |",
        "|--:|---|" + "--:|" * len(table.columns),
        *(
            f"| {size} | {name} | {' | '.join(f'{s:.3f}' for s in row)} |"
            for (size, name), row in table.iterrows()
        ),
    ]
    print(text := "\n".join(lines))
    page = re.sub(
        r"(?s)(?<=<!-- signatures -->\n).*(?=<!-- /signatures -->)", f"{text}\n", PAGE.read_text("utf-8")
    )
    PAGE.write_text(page, "utf-8")


if __name__ == "__main__":
    main()
