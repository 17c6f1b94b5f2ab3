"""What every plan has, whatever its kind."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from osteoplan import __version__


class Frozen(BaseModel):
    """An immutable record that holds no NaN, no infinity and no unknown field."""

    model_config = ConfigDict(
        frozen=True,
        allow_inf_nan=False,
        extra="forbid",
        populate_by_name=True,
        serialize_by_alias=True,
        defer_build=True,
    )


class Source(Frozen):
    """Which input a plan was made from. It holds no path and no DICOM identity tag."""

    sha256: str
    description: str | None = None


class Plan(Frozen):
    """The fields at the head of every plan.json."""

    schema_version: Literal[1] = Field(default=1, alias="schema")
    software: str = __version__
    case_id: str | None = None
    source: Source
    notes: tuple[str, ...] = ()
