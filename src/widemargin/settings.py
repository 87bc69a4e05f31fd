"""The base of every config section."""

from pydantic import BaseModel, ConfigDict


class Settings(BaseModel):
    """A section of the config. It refuses unknown keys, so a misspelt one cannot be ignored."""

    model_config = ConfigDict(extra="forbid", frozen=True, ser_json_inf_nan="constants")
