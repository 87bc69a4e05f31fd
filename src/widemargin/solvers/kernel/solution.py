"""A point of a dual problem, and what it proves. Nothing here depends on how the point was found."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import isnan
from typing import Self

import numpy as np
from scipy import sparse

from widemargin.arrays import Floats, Indices, Mask, Matrix
from widemargin.solvers.certificate import Certificate
from widemargin.solvers.kernel.optimality import Point, Summary, summarise
from widemargin.solvers.kernel.problem import DualProblem


@dataclass(frozen=True, eq=False)
class DualSolution:
    """A feasible point of a `DualProblem`, with each machine's objectives and optimality.

    Parameters
    ----------
    problem : DualProblem
        The problem that it is a point of.
    beta : array of shape (n_variables,)
        The coefficients.
    outputs : array of shape (n_variables,)
        K beta, without the ridge and the intercept.
    errors : array of shape (n_variables,)
        How far rounding may have moved each output. It is zero where the solver was not asked to certify.
    steps : array of shape (n_machines,)
        The solver's steps.
    history : array of shape (n_rounds, n_machines)
        The dual objective by round, or NaN where a machine took no part.
    fixed_intercept : array of shape (n_machines,), optional
        An intercept to use in place of the one that the optimality conditions suggest.

    Examples
    --------
    See `DualProblem` and `solve`.
    """

    problem: DualProblem
    beta: Floats
    outputs: Floats
    errors: Floats
    steps: Indices
    history: Floats
    fixed_intercept: Floats | None = None

    @property
    def intercept(self) -> Floats:
        """The mean gradient of the free variables or, with none, the middle of the allowed interval."""
        return self._summary.intercept

    @property
    def pair_violation(self) -> Floats:
        """The most by which a variable that can rise has a larger gradient than one that can fall."""
        return self._summary.pair_violation

    @property
    def violation(self) -> Floats:
        """The largest violation of the optimality (KKT) conditions. A formulation may add conditions."""
        return self.pair_violation

    @property
    def rounding(self) -> Floats:
        """The most that `errors` can add to `violation`."""
        return self._summary.rounding

    @property
    def squared_norm(self) -> Floats:
        """w.w, for the weight vector w in feature space."""
        return self._summary.squared_norm

    @property
    def dual_objective(self) -> Floats:
        """The problem's objective, which is a lower bound on the optimum."""
        return self.problem.constant + self._summary.dual_objective

    @property
    def primal_objective(self) -> Floats:
        """The objective of the function f in the primal problem, which is an upper bound on the optimum."""
        return self.problem.constant + self._summary.primal_objective

    @property
    def room(self) -> Floats:
        """The largest factor by which the coefficients can be `scaled` and stay feasible."""
        return self._summary.room

    @property
    def residuals(self) -> Floats:
        """Each variable's linear term, less f at its sample."""
        return self.problem.linear - self.outputs - self.problem.machines.repeat(self.intercept)

    @property
    def is_constant(self) -> bool:
        """Whether no machine tells any two of its samples apart."""
        reduce = self.problem.machines.reduce
        return bool(np.max(reduce(self.outputs, np.maximum) - reduce(self.outputs, np.minimum)) < 1e-9)

    def meets(self, tol: Floats | float) -> Mask:
        """Tell which machines are optimal, whatever the rounding.

        Parameters
        ----------
        tol : float or array of shape (n_machines,)
            The largest violation to accept.

        Returns
        -------
        array of shape (n_machines,)
            Whether `violation` plus `rounding` is at most `tol`.
        """
        return self.violation + self.rounding <= tol

    def scaled(self, factors: Floats, intercept: Floats) -> Self:
        """Multiply each machine's coefficients.

        Parameters
        ----------
        factors : array of shape (n_machines,)
            Positive factors. The caller sees to it that the result is feasible.
        intercept : array of shape (n_machines,)
            The new intercepts.

        Returns
        -------
        DualSolution
            The scaled point.
        """
        each = self.problem.machines.repeat(factors)
        beta, outputs, errors = self.beta * each, self.outputs * each, self.errors * each
        return replace(self, beta=beta, outputs=outputs, errors=errors, fixed_intercept=intercept)

    def coefficients(self, n_samples: int) -> Matrix:
        """Gather the coefficients by sample.

        Parameters
        ----------
        n_samples : int
            The number of rows of the data.

        Returns
        -------
        CSR array of shape (n_machines, n_samples)
            The sum of each machine's variables on each sample.
        """
        support, machines = np.flatnonzero(self.beta != 0), self.problem.machines
        parts = self.beta[support], self.problem.rows[support], np.searchsorted(support, machines.edges)
        matrix = sparse.csr_array(parts, shape=(len(machines), n_samples))
        matrix.sum_duplicates()
        return matrix

    def certificates(self, tol: float) -> list[Certificate]:
        """State what the point proves.

        Parameters
        ----------
        tol : float
            The largest violation that counts as converged.

        Returns
        -------
        list of Certificate
            One for each machine.
        """
        columns = self.primal_objective, self.dual_objective, self.violation, self.rounding, self.steps
        return [
            Certificate(
                objective=primal,
                converged=violation + rounding <= tol,
                n_iter=steps,
                history=tuple(value for value in history if not isnan(value)),
                dual_objective=dual,
                violation=violation,
                rounding=rounding,
            )
            for history, primal, dual, violation, rounding, steps in zip(
                self.history.T.tolist(), *(column.tolist() for column in columns), strict=True
            )
        ]

    @property
    def _point(self) -> Point:
        problem = self.problem
        arrays = (
            problem.linear,
            problem.low,
            problem.high,
            problem.ridge,
            self.beta,
            self.outputs,
            self.errors,
        )
        return Point(problem.machines.edges, *(np.ascontiguousarray(each, np.float64) for each in arrays))

    @cached_property
    def _summary(self) -> Summary:
        count = len(self.problem.machines)
        summary = Summary(*np.empty((len(Summary._fields), count)))
        intercept = np.full(count, np.nan if self.fixed_intercept is None else self.fixed_intercept)
        summarise(self._point, intercept, summary)
        return summary
