"""One module for each kind of rule. Its ``run`` takes the rule's files and spec, and ignores the rest."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, validate_call


def run_step(spec: dict[str, Any], inputs: list[Path], outputs: list[Path]) -> None:
    call(import_module(f"{__name__}.{spec['step']}").run, **spec, inputs=inputs, outputs=outputs)


def call(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call with arguments that came through JSON, each turned into the type that the function declares."""
    return validate_call(function, config=ConfigDict(arbitrary_types_allowed=True))(*args, **kwargs)  # type: ignore[call-overload]
