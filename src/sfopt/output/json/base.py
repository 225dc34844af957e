"""The base of every JSON document: its format version, number encoding and serialization."""

import math
from fractions import Fraction
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, PlainSerializer

from sfopt.output.flags import format_with_flags

# This version is independent of the format version of saved files.
JSON_FORMAT_VERSION = 1


def _to_json_number(amount: Fraction | int | float) -> int | float:
    """Return the nearest JSON number that does not exceed `amount`, so that it works as a floor."""
    if isinstance(amount, float):
        return amount
    if amount.denominator == 1:
        return int(amount)
    nearest = float(amount)
    return math.nextafter(nearest, -math.inf) if Fraction(repr(nearest)) > amount else nearest


JsonNumber = Annotated[Any, PlainSerializer(_to_json_number, return_type=int | float)]
# A message, serialized with its options as flags.
JsonMessage = Annotated[Any, PlainSerializer(format_with_flags, return_type=str)]


class JsonModel(BaseModel):
    """A part of a document. A field that is never set is omitted."""

    model_config = ConfigDict(frozen=True, defer_build=True, serialize_by_alias=True)


class Document(JsonModel):
    """The complete output of one command."""

    format: int = JSON_FORMAT_VERSION

    def to_json(self) -> str:
        """Return the document as indented JSON."""
        # Setting `format` explicitly keeps `exclude_unset` from omitting it.
        versioned = self.model_copy(update={"format": JSON_FORMAT_VERSION})
        return versioned.model_dump_json(indent=2, exclude_unset=True, ensure_ascii=True)
