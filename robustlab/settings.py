"""The base of every value that a study file spells out."""

from pydantic import BaseModel, ConfigDict


class Settings(BaseModel):
    """Frozen and hashable; a misspelt key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
