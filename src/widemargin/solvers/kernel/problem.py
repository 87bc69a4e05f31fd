"""What the kernel solver takes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from widemargin.arrays import Floats, Indices


class Machines:
    """The division of a long array among machines that lie end to end.

    Solving them together lets them share kernel rows, and hundreds then cost no more Python than one.

    Parameters
    ----------
    lengths : array of int
        How many entries each machine has. None has zero.

    Examples
    --------
    >>> Machines([2, 1]).reduce(np.array([1.0, 2.0, 4.0]))
    array([3., 4.])
    """

    def __init__(self, lengths: ArrayLike) -> None:
        self.lengths = np.asarray(lengths, np.int64)
        self.edges = np.append(0, self.lengths.cumsum())

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, machine: int) -> slice:
        return slice(self.edges[machine], self.edges[machine + 1])

    def repeat(self, values: NDArray[Any]) -> NDArray[Any]:
        """Give each entry its machine's value.

        Parameters
        ----------
        values : array of shape (n_machines,)
            One value for each machine.

        Returns
        -------
        array of shape (n_entries,)
            The values, repeated.
        """
        return values.repeat(self.lengths)

    def reduce(self, values: NDArray[Any], combine: np.ufunc = np.add) -> NDArray[Any]:
        """Combine each machine's entries.

        Parameters
        ----------
        values : array of shape (n_entries,)
            One value for each entry.
        combine : ufunc, default=numpy.add
            How to combine two of them.

        Returns
        -------
        array of shape (n_machines,)
            Each machine's result.
        """
        return combine.reduceat(values, self.edges[:-1])

    def owners(self, entries: Indices) -> Indices:
        """Find the machines that some entries belong to.

        Parameters
        ----------
        entries : array of int
            Positions in the long array.

        Returns
        -------
        array of int
            The machine of each.
        """
        return np.searchsorted(self.edges, entries, side="right") - 1


@dataclass(frozen=True, eq=False)
class DualProblem:
    """The quadratic programme that every kernel machine's dual has the form of.

    With K[i, j] the kernel between the samples `rows[i]` and `rows[j]`, each machine is to::

        maximise     constant + linear.beta - beta'(K + diag(ridge))beta / 2
        subject to   low <= beta <= high,   sum(beta) = sum(start).

    Its answer is the function f(x) = sum_i beta_i K(x_rows[i], x) + b, where b is the multiplier of the
    equality. For a classifier, beta is y * alpha.

    Parameters
    ----------
    rows : array of int
        Each variable's sample. Several variables may have the same one, as in regression.
    linear : array of float
        Each variable's linear term.
    low, high : array of float
        Each variable's bounds, which may be infinite.
    ridge : array of float
        What each variable adds to its own diagonal entry.
    start : array of float
        A point within the bounds. The search starts there, and its sum sets the equality.
    machines : Machines
        The variables that form each machine.
    groups : array of int, optional
        A hint for speed, when every machine takes its samples from two of many groups, as in one against one.
        It has the group of each row of the data, or -1. Kernel rows are then computed a group at a time.
    constant : float or array of shape (n_machines,), default=0.0
        It changes only the objectives that are reported.

    Examples
    --------
    The smallest example of a hard margin has two points, with labels -1 and +1.

    >>> from widemargin.kernels import Kernel
    >>> from widemargin.solvers.kernel import Workspace, solve
    >>> problem = DualProblem(
    ...     rows=np.arange(2),
    ...     linear=np.array([-1.0, 1.0]),
    ...     low=np.array([-np.inf, 0.0]),
    ...     high=np.array([0.0, np.inf]),
    ...     ridge=np.zeros(2),
    ...     start=np.zeros(2),
    ...     machines=Machines([2]),
    ... )
    >>> solve(problem, Workspace(Kernel("linear"), np.array([[0.0], [2.0]]))).beta
    array([-0.5,  0.5])
    """

    rows: Indices
    linear: Floats
    low: Floats
    high: Floats
    ridge: Floats
    start: Floats
    machines: Machines
    groups: Indices | None = None
    constant: Floats | float = 0.0

    @property
    def scale(self) -> Floats:
        """The size of each machine's outputs, by which rounding is judged. It is 1 for a classifier."""
        reduce = self.machines.reduce
        spans = (reduce(self.linear, np.maximum) - reduce(self.linear, np.minimum)) / 2
        sizes = np.where(spans > 0, spans, reduce(np.abs(self.start)))
        return np.where(sizes > 0, sizes, 1.0)

    @property
    def is_unbounded(self) -> bool:
        """Whether some variable has neither a bound nor a ridge, so that there may be no maximum."""
        return bool(np.any(np.isinf(self.high - self.low) & (self.ridge == 0)))
