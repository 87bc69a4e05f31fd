"""The errors that widemargin raises. Imports stay light, so that `--help` is quick."""


class InputError(ValueError):
    """Input that cannot be used. The message is one line, with the place and the remedy."""
