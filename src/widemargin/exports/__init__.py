"""A model as a file that other programs run: LIBSVM's text, or an ONNX graph.

An export takes raw rows, since the model's preparation goes with it. Where a format cannot do what the model
does, the export is refused, or its notes say on which rows it differs.
"""

from pathlib import Path
from typing import NamedTuple


class Export(NamedTuple):
    """What was written, and what its user needs to know. `features` names the input's columns, in order."""

    files: list[Path]
    features: list[str]
    usage: str
    notes: list[str]
