"""Support vector machines from four papers, as scikit-learn estimators that certify every fit."""

from importlib import import_module
from typing import Any

# Names load on first use, so that the command line and the workflow start without scikit-learn or Numba.
_HOMES = {
    "KernelSVM": "estimators.kernel",
    "KernelSVMCV": "estimators.kernel_cv",
    "LPSVM": "estimators.lp",
    "LinearSVM": "estimators.linear",
    "LinearSVMCV": "estimators.linear_cv",
    "LqSVM": "estimators.lq",
    "LqSVMCV": "estimators.lq",
    "ProjectedSVM": "estimators.projected",
    "lq_path": "estimators.lq",
    "evaluate": "modelling.evaluation",
    "selection_stability": "modelling.stability",
    "load_model": "modelling.model_file",
    "save_model": "modelling.model_file",
    "DegenerateModelWarning": "errors",
    "InputError": "errors",
    "InputWarning": "errors",
    "MissingExtraError": "errors",
    "NotSeparableError": "errors",
    "ZeroSolutionError": "errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
