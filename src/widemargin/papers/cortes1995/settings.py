"""The config's ``cortes1995`` section. config/config.yaml explains each key."""

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, field_validator

from widemargin.settings import Settings


class Digits(Settings):
    """How one set of digits is prepared, and how C is chosen for it."""

    train_size: int | None = Field(ge=100)
    deslant: bool | None
    smoothing: NonNegativeFloat
    pixel_range: tuple[float, float]
    kernel_scale: PositiveFloat
    Cs: list[PositiveFloat] = Field(min_length=1)
    held_out: float = Field(ge=0.1, le=0.5)

    @field_validator("pixel_range")
    @classmethod
    def _has_width(cls, ends: tuple[float, float]) -> tuple[float, float]:
        if ends[0] >= ends[1]:
            raise ValueError("the first end should be below the second")
        return ends

    @property
    def preparations(self) -> list["Digits"]:
        """These settings, or one copy with and one without de-slanting where that is left open."""
        ways = [False, True] if self.deslant is None else [self.deslant]
        return [self.model_copy(update={"deslant": way}) for way in ways]


class Usps(Digits):
    """The paper says how USPS was prepared, so nothing is left open."""

    deslant: bool


class Plane(Settings):
    points: int = Field(ge=20, le=200)
    C: PositiveFloat


class Cortes(Settings):
    seed: NonNegativeInt
    plane: Plane
    usps: Usps
    usps_degrees: list[PositiveInt]
    mnist: Digits
    mnist_degree: PositiveInt
    chunking_size: int = Field(ge=100)
    permutation_size: int = Field(ge=100)
