"""The base class of every file schema, and the file format version."""

import threading
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import cache
from typing import Any, ClassVar, Self, cast

from pydantic import (
    BaseModel,
    ConfigDict,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails

from sfopt.common.amounts import format_amount, parse_integer
from sfopt.common.errors import InputError, Problem, annotate_field
from sfopt.common.names import build_unknown_name_error, get_entry, normalize_name, quote_value

FILE_FORMAT_VERSION = 3

# The expected type, by the first word of pydantic's error type.
TYPE_DESCRIPTIONS = {
    "bool": "true or false",
    "dict": "a table",
    "model": "a table",
    "string": "text in quotes",
    "tuple": "a list",
}

_REBUILD_LOCK = threading.RLock()


def read_format_version(data: dict[str, Any]) -> int | None:
    """Return the format version in `data`, or None. Raises `InputError` if it is unsupported."""
    raw_version = get_entry(data, "format")
    if raw_version is None:
        return None
    with annotate_field("format"):
        version = parse_integer(raw_version)
        if not 1 <= version <= FILE_FORMAT_VERSION:
            raise InputError(
                f"this sfopt reads formats up to {FILE_FORMAT_VERSION},"
                f" not {quote_value(raw_version)}; a newer one may read it"
            )
    return version


def strip_format_version(data: dict[str, Any]) -> dict[str, Any]:
    """Validate the `format` key of `data`, and return `data` without it."""
    if read_format_version(data) is None:
        return data
    return {key: value for key, value in data.items() if normalize_name(key) != "format"}


def _to_file_key(field: str) -> str:
    return field.rstrip("_").replace("_", "-")


class Schema(BaseModel):
    """A frozen pydantic model that accepts any spelling of its keys and rejects unknown keys."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        defer_build=True,
        alias_generator=_to_file_key,
        populate_by_name=True,
    )
    synonyms: ClassVar[Mapping[str, str]] = {}
    # Fields that are saved even when they have their default.
    always_serialized: ClassVar[set[str]] = set()

    @model_validator(mode="before")
    @classmethod
    def _normalize_keys(cls, data: Any) -> Any:
        data = cls.expand_shorthand(data)
        if not isinstance(data, dict):
            return data
        valid_keys = _list_file_keys(cls)
        normalized = {}
        problems: list[Problem] = []
        for raw_key, value in data.items():
            key = cls.synonyms.get(normalize_name(raw_key), normalize_name(raw_key).rstrip("-"))
            if key not in valid_keys:
                problems += build_unknown_name_error(raw_key, valid_keys, "key").problems
            elif key in normalized:
                problems.append(Problem(f"'{key}' is given twice"))
            normalized[key] = value
        if problems:
            raise InputError(*problems)
        return normalized

    @classmethod
    def model_rebuild(cls, **options: Any) -> bool | None:
        """Build the validator on first use, under a lock: pydantic's build is not thread-safe."""
        with _REBUILD_LOCK:
            return super().model_rebuild(**options)

    @classmethod
    def expand_shorthand(cls, data: Any) -> Any:
        """Expand `data` to a full table if it is a shorthand, such as a bare name."""
        return data

    @classmethod
    def read(cls, data: object) -> Self:
        """Validate `data`. Raises `InputError` with a problem for each invalid key."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            errors = error.errors()
        # pydantic also reports a list as too short when its entries are invalid.
        causes = [details for details in errors if not _is_caused_by_invalid_entries(details)]
        problems = (problem for details in causes or errors for problem in _iter_problems(details))
        raise InputError(*problems) from None

    @classmethod
    def parse_argument(cls, value: object, parameter: str) -> Self:
        """Convert a library call's argument, which is an instance, a table of its keys or None.

        Raises `InputError`, which names `parameter`, for a value of any other type.
        """
        if isinstance(value, cls):
            return value
        if value is None:
            return cast(Self, cls.model_construct())
        if isinstance(value, Mapping):
            return cls.read(dict(value))
        raise InputError(
            f"{parameter} must be a {cls.__name__} or a dict of its keys,"
            f" not {type(value).__name__}"
        )

    def to_table(self) -> dict[str, Any]:
        """Return the non-default and `always_serialized` keys, with scalars before collections."""
        required = self.model_dump(mode="json", by_alias=True, include=self.always_serialized)
        non_default = self.model_dump(mode="json", by_alias=True, exclude_defaults=True)
        key_order = _list_file_keys(type(self))
        pairs = sorted(
            (required | non_default).items(),
            key=lambda pair: (isinstance(pair[1], list | dict), key_order.index(pair[0])),
        )
        return dict(pairs)

    def with_tables(self, tables: Mapping[str, object]) -> Self:
        """Return a validated copy in which the entries of `tables` replace the current ones."""
        if not tables:
            return self
        current = {_to_file_key(field): getattr(self, field) for field in type(self).model_fields}
        return self.read({**current, **tables})

    def replace(self, **changes: object) -> Self:
        """Return a copy with `changes` applied, without validating them."""
        changed = {key: value for key, value in changes.items() if value != getattr(self, key)}
        return self.model_copy(update=changed) if changed else self


@cache
def _list_file_keys(schema: type[Schema]) -> list[str]:
    return [_to_file_key(field) for field in schema.model_fields]


def _is_caused_by_invalid_entries(error: ErrorDetails) -> bool:
    return error["type"] == "too_short" and len(error["input"]) >= error["ctx"]["min_length"]


def _iter_problems(error: ErrorDetails) -> Iterator[Problem]:
    path = "".join(f"[{key + 1}]" if isinstance(key, int) else f".{key}" for key in error["loc"])
    field = "".join(filter(str.isprintable, path[1:].removesuffix(".[key]")))
    cause = error.get("ctx", {}).get("error")
    if not isinstance(cause, InputError):
        cause = InputError(_format_validation_error(error))
    for problem in cause.problems:
        yield problem._replace(field=".".join(filter(None, [field, problem.field])))


def _format_validation_error(error: ErrorDetails) -> str:
    kind = error["type"]
    limits = error.get("ctx", {})
    for bound, relation in (("ge", "at least"), ("le", "at most"), ("lt", "under")):
        if bound in limits:
            limit = format_amount(Fraction(limits[bound]))
            return f"must be {relation} {limit}, not {quote_value(error['input'])}"
    if kind in ("too_short", "string_too_short"):
        minimum = limits["min_length"]
        return "must not be empty" if minimum == 1 else f"needs at least {minimum:,} entries"
    if kind in ("too_long", "string_too_long"):
        # pydantic leaves out `actual_length` for a table or a string.
        length = limits.get("actual_length") or len(error["input"])
        unit = "characters" if kind == "string_too_long" else "entries"
        return f"has {length:,} {unit}, past the limit of {limits['max_length']:,}"
    if kind == "missing":
        return "this key is missing"
    if kind == "tuple_type" and isinstance(error["input"], dict) and error["loc"]:
        return f"must be a list; in a file, start each entry with [[{error['loc'][-1]}]]"
    expected_type = TYPE_DESCRIPTIONS.get(kind.split("_")[0])
    return f"must be {expected_type}" if expected_type else error["msg"]
