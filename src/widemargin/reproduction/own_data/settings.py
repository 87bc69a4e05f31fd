"""The `own_data` section: a name for each file, and the options of `widemargin compare`."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, FilePath, NonNegativeInt, PositiveInt, RootModel, with_config

from widemargin.readers.options import Options
from widemargin.training.methods import METHODS


@with_config(ConfigDict(extra="forbid", coerce_numbers_to_str=True))
@dataclass(frozen=True, kw_only=True)
class OwnFile(Options):
    path: FilePath
    task: Literal["auto", "classify", "regress"] = "auto"
    labels: FilePath | None = None
    methods: tuple[Literal[*METHODS], ...] = ()  # type: ignore[valid-type]
    folds: Annotated[int, Field(ge=2)] = 5
    repeats: PositiveInt = 1
    scale: bool = True
    seed: NonNegativeInt = 0


class OwnData(RootModel[dict[str, OwnFile]]):
    pass
