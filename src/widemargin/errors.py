"""The errors that widemargin raises. Imports stay light, so that `--help` is quick."""

from importlib.util import find_spec


class InputError(ValueError):
    """Input that cannot be used. The message is one line, with the place and the remedy."""


class InputWarning(UserWarning):
    """A choice that was made in reading data, or rows that got no prediction: the command line's notes."""


class MissingExtraError(ImportError):
    """A feature needs libraries that are not installed. The message is one line, with the command to run."""


def require_extra(extra: str, feature: str, *modules: str) -> None:
    """Raise `MissingExtraError` unless the top-level `modules`, which `extra` installs, are all there."""
    if missing := [module for module in modules if find_spec(module) is None]:
        # By its path, because the name alone would fetch whatever the package index has under it.
        raise MissingExtraError(
            f'{feature} needs {" and ".join(missing)}. In a widemargin clone, run: pip install ".[{extra}]"'
        )


class NotSeparableError(ValueError):
    """A hard margin was asked for, and the classes cannot be separated."""


class ZeroSolutionError(ValueError):
    """`LPSVM`'s C or nu allows too little slack for the classes' overlap, so the optimum is r = 0."""


class DegenerateModelWarning(UserWarning):
    """The fit is optimal, but its output does not depend on the input."""
