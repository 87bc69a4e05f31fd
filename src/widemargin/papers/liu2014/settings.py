"""The config's ``liu2014`` section. config/config.yaml explains each key."""

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from widemargin.settings import Settings


class Task(Settings):
    """A two-class problem, made from a data set of the catalogue."""

    name: str = Field(pattern=r"^\w+$")
    data: str
    classes: tuple[int, int] | None = None
    logarithm: bool = False
    most_rows: int | None = Field(default=None, ge=40)
    choosing_rows: int | None = Field(default=None, ge=40)


class Grid(Settings):
    log2_cs: list[int] = Field(min_length=2)
    qs: list[PositiveFloat] = Field(min_length=2)

    @property
    def cs(self) -> list[float]:
        return [2.0**exponent for exponent in self.log2_cs]


class Baseline(Settings):
    Cs: list[PositiveFloat] = Field(min_length=1)
    widths: list[PositiveFloat] = Field(min_length=1)
    tuning_rows: int = Field(ge=40)


class Stability(Settings):
    genes: PositiveInt
    resamples: int = Field(ge=2)


class Liu(Settings):
    seed: NonNegativeInt
    cancers: list[Task]
    others: list[Task]
    splits: int = Field(ge=2)
    folds: int = Field(ge=2)
    grid: Grid
    further_qs: list[PositiveFloat]
    baseline: Baseline
    stability: Stability
    growth_sizes: list[PositiveInt] = Field(min_length=2)
