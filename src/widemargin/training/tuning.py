"""Choosing a method's open parameters on held-out rows.

A grid is searched by cross-validation, on a sample if there are many rows, and grows wherever its best point
is at its edge. More rows favour a narrower kernel, so the kernel SVM's choice is then refined on four
times as many rows at a time, by a scan of larger gammas and a local search.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.metrics import check_scoring
from sklearn.model_selection import GridSearchCV

from widemargin.arrays import Indices, Matrix
from widemargin.kernels import resolve_gamma
from widemargin.modelling.evaluation import balanced_accuracy
from widemargin.modelling.folds import Fold, Splitter, stratified_sample
from widemargin.training.methods import METHODS, REGRESSORS, Method, build, is_grid, settles_c

MAPPED_SAMPLE = 2**25  # values of a memory map that are copied, to tune on or to test
LP_GAMMAS = np.array([0.25, 1.0, 4.0])  # times gamma="scale"
LINEAR_REGRESSION_CS = np.geomspace(1e-4, 100, 7)
MOST_WIDENINGS = 6
MOST_MOVES = 6  # of the scan and of the local search, at each number of rows
MOVES = ({"gamma": 2}, {"C": 3}, {"gamma": 1 / 2}, {"C": 1 / 3}, {"epsilon": 1 / 2})
SCANNING_C = 10.0
VALIDATION_ROWS = 10_000
REFINING_WORK = 1e9  # rows times support vectors, which a kernel fit's time follows, in one trial
REGRESSION_EFFORT = 5  # times a classifier's for the same work, since more of its support vectors are free
REAL_GAIN = 0.25  # standard errors of a score; two models on the same rows differ by much less than one
GOOD_ENOUGH = 0.999
LEAST_RELATIVE_ERROR = (
    0.1  # of a regression's loss, so that a real gain is 2.5% of it. Less is not worth a fit.
)


class Choice(NamedTuple):
    """A method's best parameters, their held-out score, and that score's standard error."""

    method: str
    parameters: dict[str, float]
    score: float
    error: float

    def beats(self, other: "Choice", errors: float = REAL_GAIN) -> bool:
        return self.score > other.score + errors * other.error


@dataclass(frozen=True, eq=False)
class Tuner:
    """The search on some `rows` of the data. `settings` fix parameters; a list there is a grid.

    `y` holds class codes, or else floats: the standardised targets of a regression.
    """

    X: Matrix
    y: np.ndarray
    rows: Indices
    splitter: Splitter
    settings: dict[str, Any]

    @property
    def is_regression(self) -> bool:
        return self.y.dtype.kind == "f"

    @property
    def methods(self) -> dict[str, Method]:
        return REGRESSORS if self.is_regression else METHODS

    @property
    def fixed(self) -> dict[str, Any]:
        return {key: value for key, value in self.settings.items() if not is_grid(value)}

    @property
    def grids(self) -> dict[str, Any]:
        return {key: value for key, value in self.settings.items() if is_grid(value)}

    def open_parameters(self, method: str) -> set[str]:
        """The tuned parameters for which the user gave neither a value nor a grid."""
        unset = set() if settles_c(self.settings) else set(self.methods[method].tuned) - self.settings.keys()
        return unset - {"gamma"} if self.settings.get("kernel") == "linear" else unset

    def is_good_enough(self, choice: Choice) -> bool:
        """Whether there is no gain left to look for. A regression's error can always be halved again."""
        return not self.is_regression and choice.score >= GOOD_ENOUGH

    def sample(self, most: int) -> Self:
        if isinstance(self.X, np.memmap):
            most = min(most, mapped_rows(self.X))
        y = self.y[self.rows]
        # Where each class counts equally, a rare one needs more than its share of the sample.
        least = most // (4 * len(np.unique(y))) if self.settings.get("class_weight") == "balanced" else 0
        return replace(self, rows=self.rows[stratified_sample(y, most, self.splitter.seed, max(least, 25))])

    def folds(self) -> list[Fold]:
        """As positions in `rows`."""
        return self.splitter.of(self.rows).folds(self.y[self.rows])

    def search(self, method: str) -> Choice | None:
        """The best point of a grid that grows past its edges. None if there are too few rows for folds."""
        if not (folds := self.folds()):
            return None
        data = self._data()
        scores = self._grid_scores(method, self.grids, data, folds)
        for _ in range(MOST_WIDENINGS):
            best = self._best(method, scores)
            if not (strip := self._past_edge(best, scores)):
                break
            scores += self._grid_scores(method, strip, data, folds)
        return self._best(method, scores)

    def refine(self, choice: Choice) -> Choice:
        """Carry the kernel SVM's choice from the grid's sample up to as many rows as are affordable."""
        names = self.open_parameters("kernel") & choice.parameters.keys()
        size, (train, validation) = self.methods["kernel"].grid_rows, self._validation_split()
        choice, support = train.sample(size)._trial(choice, validation)
        while size < len(train.rows) and not self.is_good_enough(choice):
            share = support / size
            size = len(train.rows) if 6 * size > len(train.rows) else 4 * size
            if effort(self.y) * share * size**2 > REFINING_WORK:
                break
            choice, support = train.sample(size)._climb(choice, names, validation)
        return choice

    def validate(self, choice: Choice) -> Choice:
        """The choice with its score on the rows that `refine` scores on."""
        train, validation = self._validation_split()
        return train.sample(self.methods[choice.method].grid_rows)._trial(choice, validation)[0]

    def _data(self) -> tuple[Matrix, Indices]:
        return (self.X, self.y) if len(self.rows) == len(self.y) else (self.X[self.rows], self.y[self.rows])

    def _scorer(self) -> Any:
        scoring = self.settings.get("scoring", "neg_mean_squared_error" if self.is_regression else None)
        return _balanced_scorer if scoring == "balanced_accuracy" else scoring

    def _error(self, score: float) -> float:
        """The standard error of a score on these rows: binomial, or that of a mean of squared errors."""
        if self.is_regression:  # scikit-learn's scores for regression are best at 0 if negated, else at 1.
            loss = -score if str(self._scorer()).startswith("neg_") else 1 - score
            return float(abs(loss) * max(np.sqrt(2 / len(self.rows)), LEAST_RELATIVE_ERROR))
        counts = np.unique(self.y[self.rows], return_counts=True)[1]
        is_balanced = self.settings.get("scoring") == "balanced_accuracy"
        size = len(counts) ** 2 / np.sum(1 / counts) if is_balanced else counts.sum()
        return float(np.sqrt(max(score * (1 - score), 0) / size))

    def _grid_scores(
        self, name: str, grids: dict[str, Any], data: tuple[Matrix, Indices], folds: list[Fold]
    ) -> list[tuple[dict[str, float], float]]:
        """Each point of a grid with its score. A parameter that `grids` lacks takes its usual values."""
        method, fixed, (X, y) = self.methods[name], self.fixed, data
        kernel = fixed.get("kernel", "rbf")
        if method.search is None:
            if "gamma" in self.open_parameters(name):
                grids = {"gamma": (resolve_gamma("scale", kernel, X) * LP_GAMMAS).tolist()} | grids
            if "C" in self.open_parameters(name):
                grids = {"C": LINEAR_REGRESSION_CS.tolist()} | grids
            estimator = build(method.estimator, fixed | {"verbose": False})
            search = GridSearchCV(
                estimator, grids, scoring=self._scorer(), cv=folds, refit=False, error_score="raise"
            )
        else:
            if "gamma" in fixed:
                fixed["gamma"] = resolve_gamma(fixed["gamma"], kernel, X)
            grids = grids | {key: [fixed[key]] for key in method.tuned if key in fixed}
            lists = {f"{key}s": values for key, values in grids.items()}
            search = build(method.search, fixed | lists | {"cv": folds, "scoring": self._scorer()})
        results = search.fit(X, y).cv_results_
        return [
            ({key: float(value) for key, value in point.items() if key not in fixed}, float(score))
            for point, score in zip(results["params"], results["mean_test_score"], strict=True)
            if not np.isnan(score)
        ]

    def _best(self, method: str, scores: list[tuple[dict[str, float], float]]) -> Choice:
        """Of equal scores the first wins, as the searches list the smoothest models first."""
        if not scores:
            raise ValueError(f"scoring={self.settings['scoring']!r} is undefined on a fold.")
        point, score = max(scores, key=lambda each: round(each[1], 12))
        return Choice(method, point, score, self._error(score))

    def _past_edge(self, best: Choice, scores: list[tuple[dict[str, float], float]]) -> dict[str, Any]:
        """The grid's next row or column, if the best point is at an edge and gains on all within it."""
        axes = {name: sorted({point[name] for point, _ in scores}) for name in best.parameters}
        # The Lq SVM's grid already runs from no features to all of them.
        for name in sorted(self.open_parameters(best.method) & axes.keys() & {"C", "gamma"}):
            values, edge = axes[name], best.parameters[name]
            if len(values) > 1 and edge in (values[0], values[-1]):
                within = self._best(best.method, [each for each in scores if each[0][name] != edge])
                if best.beats(within):
                    return axes | {name: [edge**2 / values[1 if edge == values[0] else -2]]}
        return {}

    def _validation_split(self) -> tuple[Self, Self]:
        train, test = (replace(self, rows=self.rows[part]) for part in self.folds()[0])
        return train, test.sample(VALIDATION_ROWS)

    def _trial(self, choice: Choice, validation: "Tuner") -> tuple[Choice, int]:
        """The choice fitted to these rows and scored on `validation`, and its number of support vectors."""
        settings = self.fixed | choice.parameters | {"verbose": False}
        estimator = build(self.methods[choice.method].estimator, settings).fit(*self._data())
        score = float(check_scoring(estimator, self._scorer())(estimator, *validation._data()))
        support = len(getattr(estimator, "support_", ()))
        return choice._replace(score=score, error=validation._error(score)), support

    def _climb(self, start: Choice, names: set[str], validation: "Tuner") -> tuple[Choice, int]:
        """Scan narrower kernels, and then take each of the `MOVES` that gains, until none does."""
        best, support = self._trial(start, validation)
        # Detail that a smaller sample could not show lies beyond a plateau, which small moves never cross.
        point = best.parameters | ({"C": SCANNING_C} if "C" in names else {})
        for _ in range(MOST_MOVES if "gamma" in names else 0):
            point = point | {"gamma": 4 * point["gamma"]}
            found, its_support = self._trial(best._replace(parameters=point), validation)
            if found.beats(best):
                best, support = found, its_support
            elif best.beats(found, errors=1.5) or its_support > 0.9 * len(self.rows):
                break
        moves, tried = [move for move in MOVES if move.keys() <= names], [best.parameters]
        for _ in range(MOST_MOVES):
            for move in moves:
                point = {name: value * move.get(name, 1) for name, value in best.parameters.items()}
                if any(np.allclose(list(point.values()), list(old.values()), atol=0) for old in tried):
                    continue
                tried.append(point)
                found, its_support = self._trial(best._replace(parameters=point), validation)
                if found.beats(best):
                    best, support = found, its_support
                    break
            else:
                break
        return best, support


def _balanced_scorer(estimator: Any, X: Matrix, y: Indices, sample_weight: Any = None) -> float:
    return balanced_accuracy(y, estimator.predict(X))


def effort(y: np.ndarray) -> float:
    """How long a kernel fit to these labels takes for each row and support vector, beside a classifier's."""
    return REGRESSION_EFFORT if y.dtype.kind == "f" else 1


def mapped_rows(X: Matrix) -> int:
    """How many rows of a memory map may be copied."""
    return max(MAPPED_SAMPLE // X.shape[1], 20)
