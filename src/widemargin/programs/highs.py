"""Solving a Pyomo model with HiGHS."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from threading import Lock
from time import perf_counter, process_time
from typing import Any

import pyomo.environ as pyo
from pyomo.contrib.solver.common.results import SolutionStatus
from pyomo.contrib.solver.solvers.highs import Highs
from pyomo.core.expr import LinearExpression

from widemargin.arrays import Floats

# Pyomo captures the whole process's output during a solve, so two solves at once would block each other.
_one_at_a_time = Lock()


@dataclass(frozen=True)
class Outcome:
    """A solved model. Its variables hold values only if `has_solution`."""

    model: pyo.ConcreteModel
    status: str  # the name of Pyomo's TerminationCondition
    has_solution: bool
    results: Any  # Pyomo's own, for duals and iteration counts
    seconds: dict[str, float]  # "build" includes handing the model to HiGHS

    @property
    def is_optimal(self) -> bool:
        return self.status == "convergenceCriteriaSatisfied"


def dot(coefficients: Floats, variables: Iterable[pyo.Var]) -> LinearExpression:
    """Several times quicker to build than a sum of products."""
    return LinearExpression(linear_coefs=coefficients.tolist(), linear_vars=list(variables))


def solve(build: Callable[[], pyo.ConcreteModel], time_limit: float = 600.0, **options: Any) -> Outcome:
    """Build a model and solve it, timing the two apart. `options` are HiGHS's."""
    with _one_at_a_time:
        return _solve(build, time_limit, options)


def _solve(build: Callable[[], pyo.ConcreteModel], time_limit: float, options: dict[str, Any]) -> Outcome:
    start = perf_counter()
    model, solver = build(), Highs()
    solver.set_instance(model)
    processor_start = process_time()
    results = solver.solve(
        model,
        auto_updates=dict.fromkeys(solver.config.auto_updates, False),  # The model has not changed.
        time_limit=time_limit,
        solver_options=options,
        load_solutions=False,
        raise_exception_on_nonoptimal_result=False,
    )
    # HiGHS's clock runs on while other programs hold the processor, so the processor's time caps it.
    solving = min(results.timing_info.highs_time, process_time() - processor_start)
    has_solution = results.solution_status in (SolutionStatus.optimal, SolutionStatus.feasible)
    if has_solution:
        results.solution_loader.load_vars()
    seconds = {"build": perf_counter() - start - solving, "solve": solving}
    return Outcome(model, results.termination_condition.name, has_solution, results, seconds)
