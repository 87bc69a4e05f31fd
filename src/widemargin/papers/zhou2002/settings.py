"""The config's ``zhou2002`` section. config/config.yaml explains each key."""

from typing import Annotated, Literal

from pydantic import Field, FiniteFloat, NonNegativeInt, PositiveFloat, PositiveInt

from widemargin.settings import Settings

Size = Annotated[int, Field(ge=20, multiple_of=2)]
Levels = Annotated[list[FiniteFloat], Field(min_length=1)]
Radius = Literal["ball", "origin"]


class Squares(Settings):
    train_size: Size
    test_size: Size


class Spirals(Settings):
    train_size: Size
    test_size: Size
    p: PositiveFloat


class Digits(Settings):
    p: PositiveFloat
    per_class: list[PositiveInt] = Field(min_length=1)
    more_per_class: list[PositiveInt | Literal["all"]]


class Users(Settings):
    """One CDMA channel. Without ``paths`` it is synchronous."""

    powers_db: list[FiniteFloat] = Field(min_length=1, max_length=33)
    paths: int | None = Field(ge=1, le=31)
    path_power: Literal["whole", "shared"] = "whole"


class Detectors(Settings):
    linear_C: PositiveFloat
    rbf_C: PositiveFloat
    p: PositiveFloat


class Link(Settings):
    users: Users
    detectors: Detectors


class Cdma(Settings):
    train_size: Size
    test_size: Size
    noise_db: Levels
    curve_noise_db: Levels
    synchronous: Link
    asynchronous: Link


class Radii(Settings):
    squares: Radius
    spirals: Radius
    digits: Radius
    cdma: Radius


class Zhou(Settings):
    seed: NonNegativeInt
    draws: PositiveInt
    squares: Squares
    spirals: Spirals
    digits: Digits
    cdma: Cdma
    radius: Radii
