"""Annotated types for schema fields, each with a parser for user input."""

import re
import unicodedata
from fractions import Fraction
from functools import partial
from typing import Annotated

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainSerializer,
    PlainValidator,
)
from typing_extensions import TypeAliasType

from sfopt.common.amounts import (
    Span,
    parse_amount,
    parse_credits,
    parse_hundredths,
    parse_integer,
    parse_span,
    to_plain_number,
)
from sfopt.common.errors import InputError
from sfopt.common.names import quote_value, resolve_name

MAX_COUNT = 1000
MAX_FIGURE = 10_000
MAX_LABEL_LENGTH = 200
# The Unicode categories of controls, surrogates, and line and paragraph separators.
CONTROL_CATEGORIES = ("Cc", "Cs", "Zl", "Zp")


def build_choice_validator(*choices: str) -> BeforeValidator:
    """Return a validator that maps any spelling of one of `choices` to its canonical form."""
    return BeforeValidator(lambda value: resolve_name(str(value), choices, "value"))


def _parse_integer_credits(value: object) -> int:
    return parse_integer(value if type(value) is int else parse_credits(value))


def validate_label(text: str) -> str:
    """Return `text` normalized. Raises `InputError` if it is too long or has control characters."""
    label = _normalize_text(text)
    if len(text) > MAX_LABEL_LENGTH:
        raise InputError(
            f"{quote_value(text)} is longer than the limit of {MAX_LABEL_LENGTH} characters"
        )
    return label


def _normalize_text(text: str) -> str:
    """Strip and normalize `text`. Control characters, which a terminal executes, are errors."""
    stripped = text.strip()
    if not text.isprintable() and any(
        unicodedata.category(character) in CONTROL_CATEGORIES for character in stripped
    ):
        raise InputError(f"{quote_value(text)} contains a control character")
    return unicodedata.normalize("NFC", stripped)


def _normalize_paragraph(text: str) -> str:
    return " ".join(map(_normalize_text, text.split()))


def append_number(name: str, number: int) -> str:
    """Append `number` to `name`, truncating `name` so that the result is a valid label."""
    return f"{name[: MAX_LABEL_LENGTH - len(str(number)) - 1].rstrip()} {number}"


def _parse_list(value: object) -> object:
    """Convert a `value` such as "AR, T" or ["AR,T"] to ["AR", "T"]."""
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list | tuple) or not all(isinstance(item, str) for item in items):
        return value
    return [word.strip() for item in items for word in item.split(",") if word.strip()]


def _parse_table(value: object, *, default_value: str | None) -> object:
    """Convert a `value` such as ["LB=2", "RH"] to {"LB": "2", "RH": `default_value`}."""
    if isinstance(value, str):
        value = [value]
    if not isinstance(value, list | tuple):
        return value
    table = {}
    # A comma separates entries, unless it is a thousands separator.
    for pair in (pair for item in value for pair in re.split(r",(?!\d{3})", str(item))):
        name, separator, amount = pair.partition("=")
        if not separator and default_value is None:
            raise InputError(f"{quote_value(pair)} needs a value, as NAME=VALUE")
        table[name.strip()] = amount.strip() if separator else default_value
    return table


def _convert_bool_to_word(value: object) -> object:
    return ("yes" if value else "no") if isinstance(value, bool) else value


AS_INTEGER = BeforeValidator(parse_integer)
AS_LIST = BeforeValidator(_parse_list)
AS_TABLE = BeforeValidator(partial(_parse_table, default_value="1"))
AS_PAIRS = BeforeValidator(partial(_parse_table, default_value=None))
PLAIN_NUMBER_SERIALIZER = PlainSerializer(to_plain_number)

# pydantic builds the schema of a named alias once, however many fields have it.
Label = TypeAliasType("Label", Annotated[str, AfterValidator(validate_label)])
Paragraph = Annotated[str, Field(max_length=2000), AfterValidator(_normalize_paragraph)]
Labels = TypeAliasType("Labels", Annotated[tuple[Label, ...], AS_LIST])
RulingValues = Annotated[
    dict[Label, Annotated[Label, BeforeValidator(_convert_bool_to_word)]], AS_PAIRS
]
Count = TypeAliasType("Count", Annotated[int, Field(ge=0, le=MAX_COUNT), AS_INTEGER])
Positive = TypeAliasType("Positive", Annotated[int, Field(ge=1, le=MAX_COUNT), AS_INTEGER])
Level = TypeAliasType("Level", Annotated[int, Field(ge=0, le=9), AS_INTEGER])
Percent = TypeAliasType("Percent", Annotated[int, Field(ge=0, le=100), AS_INTEGER])
Modifier = TypeAliasType("Modifier", Annotated[int, Field(ge=-100, le=100), AS_INTEGER])
Price = TypeAliasType(
    "Price", Annotated[int, Field(ge=0, le=100_000_000), BeforeValidator(_parse_integer_credits)]
)
Total = Annotated[int, Field(ge=0, le=10**12), BeforeValidator(_parse_integer_credits)]
Seed = Annotated[int, Field(ge=0, le=10**12), AS_INTEGER]
Figure = TypeAliasType(
    "Figure",
    Annotated[
        Fraction,
        Field(ge=0, le=MAX_FIGURE),
        BeforeValidator(parse_hundredths),
        PLAIN_NUMBER_SERIALIZER,
    ],
)
Markup = Annotated[
    Fraction, Field(ge=0, le=1000), BeforeValidator(parse_hundredths), PLAIN_NUMBER_SERIALIZER
]
Amount = Annotated[
    Fraction, Field(ge=0, le=10**12), BeforeValidator(parse_amount), PLAIN_NUMBER_SERIALIZER
]
Seconds = Annotated[
    Fraction, Field(ge=0, le=86_400), BeforeValidator(parse_amount), PLAIN_NUMBER_SERIALIZER
]
Credits = Annotated[
    Fraction, Field(ge=0, le=10**12), BeforeValidator(parse_credits), PLAIN_NUMBER_SERIALIZER
]
Range = Annotated[
    Span, PlainValidator(parse_span, json_schema_input_type=int | str), PlainSerializer(str)
]
