"""The config's ``drp2017`` section. config/config.yaml explains each key."""

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from widemargin.settings import Settings


class Protocol(Settings):
    """What the experiments on the two data sets share."""

    seed: NonNegativeInt
    repeats: PositiveInt
    C: PositiveFloat
    train_size: int | None = Field(ge=50)


class Smo(Settings):
    dimension: PositiveInt
    tol: PositiveFloat


class Bounds(Settings):
    """The generated data on which the paper's theorems are tried."""

    draws: PositiveInt
    samples: int = Field(ge=20, le=2000)
    features: PositiveInt
    rank: PositiveInt
    dimensions: list[PositiveInt] = Field(min_length=1)


class Drp(Settings):
    protocol: Protocol
    folds: int = Field(ge=2)
    gisette_dimensions: list[PositiveInt] = Field(min_length=1)
    rcv1_dimensions: list[PositiveInt] = Field(min_length=1)
    smo: Smo
    bounds: Bounds
