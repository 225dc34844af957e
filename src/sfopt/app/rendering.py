"""Rendering the templates. Autoescaping is on, so a user's text is never markup."""

import json
import re
from collections.abc import Mapping
from datetime import datetime
from fractions import Fraction
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple, cast

import tomli
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from sfopt.app.plots import build_axes
from sfopt.app.state import ChoiceGroups, Choices, get_field
from sfopt.common.amounts import format_amount, format_marked_amount
from sfopt.common.messages import Message, Option, OptionList
from sfopt.core.request import TABLE_VALUE
from sfopt.output.formatters.odds import format_percent


class Labels(NamedTuple):
    """The tables of labels.toml."""

    labels: dict[str, str]
    options: dict[str, str]
    systems: dict[str, str]
    placeholders: dict[str, str]
    terms: dict[str, str]


@cache
def load_labels() -> Labels:
    """Return the app's labels, and the definitions of the game's terms."""
    text = files("sfopt.app").joinpath("labels.toml").read_text(encoding="utf-8")
    return Labels(**tomli.loads(text))


def render_template(template: str, **values: object) -> str:
    """Return `template` rendered with `values`."""
    return _build_environment().get_template(template).render(**values)


def get_label(name: object) -> str:
    """Return the label of the option, metric or value `name`."""
    key = str(name).replace("_", "-")
    return load_labels().labels.get(key, key.replace("-", " "))


def to_sentence_case(text: str) -> str:
    """Return `text` with its first letter in upper case, and the others unchanged."""
    return text[:1].upper() + text[1:]


def format_option(option: Option) -> str:
    """Return `option` in terms of the control that sets it."""
    name, subject = get_label(option.field), "" if option.key is None else get_label(option.key)
    if option.value is None:
        return f"{name} {subject}".strip()
    is_number = isinstance(option.value, Fraction | int) and not isinstance(option.value, bool)
    value = format_amount(cast(Fraction, option.value), 4) if is_number else option.value_text
    value = "the hull table's" if option.value == TABLE_VALUE else value
    template = load_labels().options.get(option.field, "{name} {subject} {value}")
    return " ".join(template.format(name=name, subject=subject, value=value).split())


def format_html(text: object) -> Markup:
    """Return `text` as HTML, with each option in it highlighted."""
    if isinstance(text, Option):
        return Markup('<span class="option">{}</span>').format(format_option(text))
    if isinstance(text, OptionList):
        return Markup(", ").join(map(format_html, text.arguments))
    if isinstance(text, Message):
        return escape(text.template).format(*map(format_html, text.arguments))
    return escape(text)


@lru_cache(maxsize=2048)
def add_tooltips(text: str) -> Markup:
    """Return `text` as HTML, with a tooltip on each of the game's terms."""
    terms, tooltip = load_labels().terms, Markup('<abbr tabindex="0" data-tooltip="{}">{}</abbr>')
    pieces = re.split(rf"(?i)\b({'|'.join(terms)})\b", text)
    return Markup("").join(
        tooltip.format(terms[piece.lower()], piece) if piece.lower() in terms else piece
        for piece in pieces
    )


@lru_cache(maxsize=2048)
def bind_event(event_type: str, /, **arguments: object) -> Markup:
    """Return the attribute that makes a control send an event. The client adds any `value`."""
    return Markup('data-event="{}"').format(json.dumps({"type": event_type, **arguments}))


def render_options(choices: Choices | ChoiceGroups, selected: str | None) -> Markup:
    """Return the options of a list. A `selected` value that `choices` lacks is listed too."""
    values = {v for key, c in choices.items() for v in (c if isinstance(c, dict) else [key])}
    if selected and selected not in values:
        label = "A file that is no longer in the hangar" if "file:" in selected else selected
        return Markup(_render_group({selected: label, **choices}, selected))
    return Markup(_render_group(choices, selected))


def _render_group(choices: Mapping[str, str | Choices], selected: str | None) -> str:
    parts = []
    for key, entry in choices.items():
        if isinstance(entry, str):
            parts.append(_render_option(key, entry, key == selected))
        elif key and entry:
            options = _render_group(entry, selected)
            parts.append(f'<optgroup label="{escape(key)}">{options}</optgroup>')
        else:
            parts.append(_render_group(entry, selected))
    return "".join(parts)


@lru_cache(maxsize=2048)
def _render_option(value: str, label: str, is_selected: bool) -> str:
    return f'<option value="{escape(value)}"{" selected" * is_selected}>{escape(label)}</option>'


@cache
def _build_environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("sfopt.app"),
        autoescape=True,
        auto_reload=False,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"on": bind_event, "options": render_options, "get_field": get_field}
    environment.filters |= {
        "amount": format_amount,
        "axes": build_axes,
        "html": format_html,
        "label": get_label,
        "marked_amount": format_marked_amount,
        "percent": format_percent,
        "sentence": to_sentence_case,
        "timestamp": lambda seconds: f"{datetime.fromtimestamp(seconds):%d %b %Y, %H:%M}",
        "tooltips": add_tooltips,
        "type_name": lambda value: type(value).__name__,
    }
    return environment
