"""Messages that refer to request options, which each front end formats in its own syntax."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any, NamedTuple, Self


class Option(NamedTuple):
    """One setting of a request: `Option("budget", 10)`, or `Option("min", 3, key="adf")`.

    With no `value` it refers to the option itself, as in a message that suggests setting it.
    """

    field: str
    value: object = None
    key: object = None

    def __str__(self) -> str:
        name = self.field.replace("_", "-") + ("" if self.key is None else f".{self.key}")
        return f"`{name}`" if self.value is None else f"`{name} = {self.value_text}`"

    @property
    def value_text(self) -> str:
        """The value as a user would type it."""
        if isinstance(self.value, Fraction):
            return f"{float(self.value):.6f}".rstrip("0").rstrip(".")
        return str(self.value).lower() if isinstance(self.value, bool) else str(self.value)


class Message(str):
    """A string that refers to options, built from a template with a `{}` for each argument.

    Its string value uses the syntax of a request file. `format_message` applies another syntax.
    """

    template: str
    arguments: tuple[object, ...]

    def __new__(cls, template: str, *arguments: object) -> Self:
        """Format `template` with `arguments`, and store both for `format_message`."""
        message = super().__new__(cls, template.format(*arguments))
        message.template, message.arguments = template, arguments
        return message

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.template, *self.arguments


def join_messages(items: Iterable[object], separator: str = ", ") -> Message:
    """Join `items`, which are options, messages or strings, with `separator`."""
    arguments = list(items)
    return Message(separator.join(["{}"] * len(arguments)), *arguments)


class OptionList(Message):
    """Options to be given together, which a command line separates with spaces."""


def join_options(options: Iterable[object]) -> OptionList:
    """Join `options` into one `OptionList`."""
    arguments = list(options)
    return OptionList(" ".join(["{}"] * len(arguments)), *arguments)


def format_message(text: object, format_option: Callable[[Option], str]) -> str:
    """Convert `text` to a string, applying `format_option` to each option in it."""
    if isinstance(text, Option):
        return format_option(text)
    if isinstance(text, Message):
        return text.template.format(
            *(format_message(argument, format_option) for argument in text.arguments)
        )
    return str(text)
