"""KernelSVMCV beside GridSearchCV, on 5 C x 4 gamma x 5 folds.

python benchmarks/kernel_search.py [CASE ...]
"""

import sys
from functools import partial

import numpy as np
from kernel_cases import clusters, real, standardised, survey
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC
from sklearnex.svm import SVC as IntelexSVC
from timing import race, report

from widemargin import KernelSVMCV
from widemargin.kernels import resolve_gamma

CS = [0.1, 1.0, 10.0, 100.0, 1000.0]
CASES = {
    "usps": real("usps", 2000),
    "mnist-odd-even": real("mnist", 3000, 1 / 255, lambda y: y % 2),
    "sylva": standardised("sylva", 4000),
    "survey-sparse": survey(2000),
    "noisy": clusters(2000, 30, n_informative=15, flip_y=0.1),
    "300-rows": clusters(300, 13, n_informative=6, flip_y=0.1),
}


def gammas_of(X):
    return (resolve_gamma("scale", "rbf", X) * np.array([1 / 16, 1 / 4, 1, 4])).tolist()


def measure(name):
    X, y = CASES[name]()[:2]
    gammas = gammas_of(X)
    grid = {"C": CS, "gamma": gammas}
    searches = {  # break_ties, so that all three turn votes into a class in the same way
        "ours": KernelSVMCV(CS, gammas),
        "intelex": GridSearchCV(IntelexSVC(break_ties=True), grid),
        "intelex, a fit on each core": GridSearchCV(IntelexSVC(break_ties=True, n_jobs=1), grid, n_jobs=-1),
        "scikit-learn, a fit on each core": GridSearchCV(SVC(break_ties=True), grid, n_jobs=-1),
    }
    for key, search in searches.items():
        search.fit(*((X, y) if key == "ours" else (X[:200], y[:200])))
    timings = race({key: partial(search.fit, X, y) for key, search in searches.items()}, patience=5)
    ours = timings.pop("ours")
    peer = min(timings, key=lambda key: timings[key].seconds)
    scores = [each.result.cv_results_["mean_test_score"] for each in (ours, timings[peer])]
    return {
        "case": name,
        "rows x features": "{:,} x {:,}".format(*X.shape),
        "ours s": ours.seconds,
        "peer s": timings[peer].seconds,
        "ratio": ours.speed_up_over(timings[peer]),
        "largest difference in a score": np.abs(scores[0] - scores[1]).max(),
        "fastest peer": peer,
    }


if __name__ == "__main__":
    report([measure(name) for name in sys.argv[1:] or CASES])
