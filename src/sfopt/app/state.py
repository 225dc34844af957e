"""The building blocks of every screen's state: IDs, form fields and invalid input."""

import hashlib
import json
import secrets
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol, Self, TypeVar, get_args

from sfopt.common.errors import InputError, Problem
from sfopt.common.messages import join_messages
from sfopt.common.names import quote_value
from sfopt.common.schema import Schema

SchemaT = TypeVar("SchemaT", bound=Schema)
T = TypeVar("T")

# The parsed content of an sfopt file. Only the library interprets it.
FileTable = dict[str, Any]
# The label of each value of a list control, and such lists by group title.
Choices = dict[str, str]
ChoiceGroups = dict[str, Choices]

ID_BYTE_COUNT = 6


def generate_id() -> str:
    """Return a new random ID."""
    return secrets.token_hex(ID_BYTE_COUNT)


def compute_digest(*values: object) -> str:
    """Return a hash of `values`, each of which is a `Schema` or can be serialized as JSON."""
    text = json.dumps(values, sort_keys=True, default=lambda model: model.model_dump(mode="json"))
    return hashlib.blake2b(text.encode(), digest_size=ID_BYTE_COUNT).hexdigest()


def get_next_row_id(rows: Mapping[str, object]) -> str:
    """Return the ID for a new row. A removed row is only blanked, so no ID is ever reused."""
    return f"r{len(rows) + 1}"


def get_item(items: Mapping[str, T], item_id: str, noun: str) -> T:
    """Return `items[item_id]`. Raises `InputError`, which names `noun`, if it is missing."""
    if item_id not in items:
        raise InputError(f"The {noun} with the ID {quote_value(item_id)} no longer exists.")
    return items[item_id]


def filter_blank_values(**values: str) -> dict[str, str]:
    """Return the `values` that are not blank, stripped."""
    return {name: value.strip() for name, value in values.items() if value.strip()}


def get_field(form: Schema, path: str) -> object:
    """Return the value at the dotted `path` of `form`. A missing dictionary entry is blank."""
    value: object = form
    for key in path.split("."):
        value = value.get(key, "") if isinstance(value, dict) else getattr(value, key)
    return value


def with_field(form: SchemaT, path: str, value: str | bool) -> SchemaT:
    """Return `form` with `value` at the dotted `path`, adding any row that `path` names.

    Raises `InputError` unless `path` is a text or boolean field that is not marked frozen.
    """
    name, _, subpath = path.partition(".")
    field = type(form).model_fields.get(name)
    current = getattr(form, name) if field and not field.frozen else None
    updated: object = value
    if isinstance(current, Schema):
        updated = with_field(current, subpath, value)
    elif field and isinstance(current, dict) and subpath:
        key, _, row_path = subpath.partition(".")
        row_type = get_args(field.annotation)[1]
        row = (
            value if row_type is str else with_field(current.get(key, row_type()), row_path, value)
        )
        updated = current | {key: row}
    elif subpath or not isinstance(current, str | bool):
        raise InputError(f"The form has no field {quote_value(path)}.")
    return form.with_tables({name.replace("_", "-"): updated})


class InvalidInput(Schema):
    """Text that a control rejected. It stays in the control, with `message`, until corrected."""

    text: str
    message: str


class HasInvalidInputs(Protocol):
    """A state with controls that apply their text immediately."""

    @property
    def invalid_inputs(self) -> dict[str, InvalidInput]:
        """The rejected text, by control ID."""

    def replace(self, **changes: object) -> Self:
        """Return a copy with `changes`."""


InputStateT = TypeVar("InputStateT", bound=HasInvalidInputs)


def apply_input(
    state: InputStateT, control_id: str, text: str, apply: Callable[[], InputStateT]
) -> InputStateT:
    """Return the result of `apply`, or if it rejects `text`, `state` with `text` recorded."""
    try:
        return clear_invalid_inputs(apply(), control_id)
    except InputError as error:
        invalid = InvalidInput(text=text, message=_join_problems(error.problems))
        return state.replace(invalid_inputs=state.invalid_inputs | {control_id: invalid})


def clear_invalid_inputs(state: InputStateT, prefix: str) -> InputStateT:
    """Return `state` without the invalid input of the control `prefix`, or of those under it."""
    inputs = state.invalid_inputs.items()
    return state.replace(
        invalid_inputs={k: v for k, v in inputs if not f"{k}/".startswith(f"{prefix}/")}
    )


def require_valid_inputs(state: HasInvalidInputs) -> None:
    """Raise `InputError` if any control of `state` holds rejected text."""
    if texts := [quote_value(invalid.text) for invalid in state.invalid_inputs.values()]:
        raise InputError(f"Nothing was saved. First correct the invalid {', '.join(texts)}.")


def _join_problems(problems: Sequence[Problem]) -> str:
    return str(join_messages([problem.text for problem in problems], "; "))
