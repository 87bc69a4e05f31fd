"""Support vector machines from four papers, as scikit-learn estimators that certify every fit."""

from importlib import import_module
from typing import Any

# Names load on first use, so that the command line and the workflow start without scikit-learn or Numba.
_HOMES = {
    "KernelSVM": "kernel",
    "KernelSVMCV": "kernel_cv",
    "LPSVM": "lp",
    "LinearSVM": "linear",
    "LinearSVMCV": "linear",
    "LqSVM": "lq",
    "LqSVMCV": "lq",
    "ProjectedSVM": "projected",
    "lq_path": "lq",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.estimators.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
