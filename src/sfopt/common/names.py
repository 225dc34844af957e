"""Name lookup that ignores case, separators, and British or American spelling."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, TypeVar

from sfopt.common.errors import InputError

T = TypeVar("T")

SPELLING_VARIANTS = {
    "armour": "armor",
    "canon": "cannon",
    "defence": "defense",
    "disrupter": "disruptor",
    "fibre": "fiber",
    "imise": "imize",
}

# The minimum similarity ratio, from 0 to 1, at which a name is suggested.
MIN_SUGGESTION_SIMILARITY = 0.65
MAX_COMPARED_LENGTH = 60
MAX_QUOTED_LENGTH = 40


@lru_cache(maxsize=4096)
def normalize_name(name: str) -> str:
    """Return the canonical form of `name`, which is the same for all of its spellings."""
    normalized = re.sub(r"[\s_\-‐-―]+", "-", unicodedata.normalize("NFKC", name).casefold().strip())
    for variant, canonical in SPELLING_VARIANTS.items():
        normalized = normalized.replace(variant, canonical)
    return normalized


def pluralize_name(name: str) -> str:
    """Return the plural of `name`, or `name` itself if it ends in s."""
    if re.search(r"[^aeiou]y$", name):
        return name[:-1] + "ies"
    if name.endswith(("o", "ch")):
        return name + "es"
    return name if name.endswith("s") else name + "s"


def lookup_name(word: str, names: Mapping[str, T], kind: str) -> T:
    """Return the value in `names` whose key is a spelling of `word`.

    Raises `InputError` for an unknown `kind`. Its list of choices omits aliases.
    """
    for name, value in names.items():
        if normalize_name(name) == normalize_name(word):
            return value
    if find_closest_name(word, map(normalize_name, names)) is not None:
        raise build_unknown_name_error(word, names, kind)
    primary_names: dict[str, str] = {}
    for name, value in names.items():
        primary_names.setdefault(repr(value), name)
    raise build_unknown_name_error(word, primary_names.values(), kind)


def resolve_name(word: str, names: Iterable[str], kind: str) -> str:
    """Return the member of `names` that `word` spells. Raises `InputError` if there is none."""
    return lookup_name(word, {name: name for name in names}, kind)


def build_unknown_name_error(word: str, names: Iterable[str], kind: str) -> InputError:
    """Return the error for an unknown `word`, with the closest of `names` or a list of them."""
    display_names = {normalize_name(name): name for name in names}
    problem = f"unknown {kind} {quote_value(word)}"
    if not display_names:
        return InputError(problem)
    closest = find_closest_name(word, display_names)
    if closest is not None:
        return InputError(f"{problem}; did you mean '{display_names[closest]}'?")
    return InputError(f"{problem}; choose from {', '.join(display_names.values())}")


def find_closest_name(
    word: str, normalized_names: Iterable[str], min_similarity: float = MIN_SUGGESTION_SIMILARITY
) -> str | None:
    """Return the one of `normalized_names` most like `word`, or None below `min_similarity`."""
    target = normalize_name(word[:MAX_COMPARED_LENGTH])
    matches = difflib.get_close_matches(target, normalized_names, n=1, cutoff=min_similarity)
    return matches[0] if matches else None


def add_article(noun: str) -> str:
    """Return `noun` after "a", or after "an" if it starts with a vowel."""
    return f"{'an' if noun.lower().startswith(tuple('aeiou')) else 'a'} {noun}"


def quote_value(value: object) -> str:
    """Return `value` quoted, escaped and truncated for a one-line message."""
    text = str(value)
    return repr(text if len(text) <= MAX_QUOTED_LENGTH else text[: MAX_QUOTED_LENGTH - 3] + "...")


def get_entry(table: dict[str, Any], key: str) -> Any:
    """Return the value in `table` under any spelling of the normalized `key`, or None."""
    return next((value for raw_key, value in table.items() if normalize_name(raw_key) == key), None)
