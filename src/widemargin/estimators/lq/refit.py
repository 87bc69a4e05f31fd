"""The classifier of a signature: Fisher's discriminant, with a ridge, on the selected features.

A penalty that keeps few features also shrinks their weights, so far that small classes are never predicted.
Least squares of one class against the rest has a fault of its own: it hides a class that lies between two
others. The discriminant has neither. For two classes it points the same way as a least-squares SVM.

Let m_k be class k's mean and m the mean of those. Let S be the scatter within the classes, and V hold the p
features' variances on its diagonal. With A = (S + 3 p V) / n, the machine of class k minimises

    (1/2) w' A w - w' (m_k - m),    and has    b = log(prior_k) - w' (m_k + m) / 2.

Two classes have one machine, which is the second's less the first's.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from widemargin.arrays import Floats, Indices, Matrix, column_moments
from widemargin.solvers.certificate import Certificate
from widemargin.solvers.lq.objective import TOL

RIDGE = 3  # for each feature, in samples: the ridge matters while there are few samples to a feature


def discriminant(
    X: Matrix, codes: Indices, weights: Floats, priors: Floats, fit_intercept: bool
) -> tuple[Floats, Floats, list[Certificate]]:
    """Each machine's w, b and certificate. Without an intercept, S is the scatter about the origin."""
    centre, variances = column_moments(X, weights)
    origin = centre if fit_intercept and not sparse.issparse(X) else np.zeros(X.shape[1])
    X = X.astype(np.float64) if sparse.issparse(X) else X - origin
    shares, ridge = weights / weights.sum(), RIDGE * X.shape[1] * variances / weights.sum()
    members = (codes == np.arange(len(priors))[:, None]) * weights
    means = (X.T @ members.T / members.sum(axis=1)).T
    middle = means.mean(axis=0)

    def product(w: Floats) -> Floats:
        residuals = X @ w - fit_intercept * (means @ w)[codes]
        return X.T @ (shares * residuals) + ridge * w

    targets, midpoints, offsets = means - middle, (means + middle) / 2, np.log(priors / priors.mean())
    if len(priors) == 2:
        targets, midpoints, offsets = np.diff(means, axis=0), middle[None], np.diff(offsets)
    solved = [_solve(product, target, variances, ridge) for target in targets]
    coef = np.array([w for w, _ in solved])
    intercept = fit_intercept * (offsets - np.sum(coef * (midpoints + origin), axis=1))
    return coef, intercept, [certificate for _, certificate in solved]


def _solve(
    product: Callable[[Floats], Floats], target: Floats, variances: Floats, ridge: Floats
) -> tuple[Floats, Certificate]:
    """By conjugate gradients, on standardised features. A is at least its ridge, which bounds the gap."""
    spreads, steps = np.sqrt(variances), list[Floats]()
    system = LinearOperator((len(target),) * 2, lambda u: product(u / spreads) / spreads, dtype=np.float64)
    w = cg(system, target / spreads, rtol=1e-12, callback=steps.append)[0] / spreads
    gradient = product(w) - target
    objective, gap = float(w @ (gradient - target)) / 2, float(gradient @ (gradient / ridge)) / 2
    return w, Certificate(
        objective, gap <= TOL * abs(objective), max(len(steps), 1), dual_objective=objective - gap
    )
