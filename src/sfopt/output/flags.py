"""Options as command-line flags. Only terminal and JSON output format options this way."""

from collections.abc import Iterable

from sfopt.common.messages import Option, format_message

FLAG_NAMES_BY_FIELD = {"rulings": "ruling", "start": "from"}


def format_flag(option: Option) -> str:
    """Return `option` as a flag, such as `--min adf=3`, `--carry 1x6` or `--no-atmospheric`."""
    name = FLAG_NAMES_BY_FIELD.get(option.field, option.field).replace("_", "-")
    if isinstance(option.value, bool):
        return f"--{name}" if option.value else f"--no-{name}"
    tokens = [option.key, None if option.value is None else option.value_text]
    separator = "x" if option.field == "carry" else "="
    argument = separator.join(str(token) for token in tokens if token is not None)
    return f"--{name} {argument}".strip()


def format_with_flags(text: object) -> str:
    """Return `text`, a message or an option, with each option in it formatted as a flag."""
    return format_message(text, format_flag)


def format_flags(options: Iterable[Option]) -> str:
    """Return `options` as flags on one command line."""
    return " ".join(map(format_flag, options))
