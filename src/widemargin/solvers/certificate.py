"""The evidence that every fit leaves of how close it came to the optimum."""

from dataclasses import dataclass, field
from math import inf


@dataclass(frozen=True)
class Certificate:
    """How well one binary machine was solved, summed in float64.

    Parameters
    ----------
    objective : float
        The objective that the estimator documents, at the returned coefficients.
    converged : bool
        Whether the solver's stopping measure, `gap` or `violation`, met its tolerance.
    n_iter : int
        The solver's steps, in the unit of its `max_iter`.
    history : tuple of float
        The objective that the solver works on (the dual, for a dual solver), round by round.
    dual_objective : float or None
        A lower bound on the optimum, where the problem has one.
    violation : float or None
        The largest violation of the optimality conditions.
    rounding : float
        How much rounding may add to `violation`. The true violation is at most their sum.
    seconds : dict
        Time by stage, from solvers that have stages (`build` and `solve`, for Pyomo).

    Examples
    --------
    >>> certificate = Certificate(objective=2.0, converged=True, n_iter=5, dual_objective=1.5)
    >>> certificate.gap, certificate.relative_gap
    (0.5, 0.25)
    """

    objective: float
    converged: bool
    n_iter: int
    history: tuple[float, ...] = field(default=(), repr=False)
    dual_objective: float | None = None
    violation: float | None = None
    rounding: float = 0.0
    seconds: dict[str, float] = field(default_factory=dict, repr=False, compare=False)

    @property
    def gap(self) -> float | None:
        """The duality gap: the objective is at most this far above the optimum."""
        return None if self.dual_objective is None else max(self.objective - self.dual_objective, 0.0)

    @property
    def relative_gap(self) -> float | None:
        """The duality gap as a share of the objective."""
        if self.gap in (None, 0, inf) or self.dual_objective is None:
            return self.gap
        return (self.objective - self.dual_objective) / max(abs(self.objective), abs(self.dual_objective))


class Certificates(tuple[Certificate, ...]):
    """A fit's certificates: a tuple with one `Certificate` for each machine.

    Examples
    --------
    >>> Certificates([Certificate(2.0, True, 5, dual_objective=1.5)]).summary()
    '1 of 1 machines converged, relative duality gap at most 2.5e-01'
    """

    @property
    def converged(self) -> bool:
        """Whether every machine met its tolerance."""
        return all(machine.converged for machine in self)

    def summary(self) -> str:
        """Describe the fit in one line.

        Returns
        -------
        str
            How many machines converged, and the worst of each measure.
        """
        parts = [f"{sum(machine.converged for machine in self)} of {len(self)} machines converged"]
        if gaps := [m.relative_gap for m in self if m.relative_gap is not None]:
            parts.append(f"relative duality gap at most {max(gaps):.1e}")
        if violations := [m.violation + m.rounding for m in self if m.violation is not None]:
            parts.append(f"KKT violation at most {max(violations):.1e}")
        return ", ".join(parts)
