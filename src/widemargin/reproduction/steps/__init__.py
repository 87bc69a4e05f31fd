"""One module for each kind of rule. Its ``run`` takes the rule's files and spec, and ignores the rest."""

from collections.abc import Callable
from typing import Any

from pydantic import ConfigDict, validate_call


def call(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call with arguments that came through JSON, each turned into the type that the function declares."""
    return validate_call(function, config=ConfigDict(arbitrary_types_allowed=True))(*args, **kwargs)  # type: ignore[call-overload]
