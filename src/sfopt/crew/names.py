"""Generation of unique names from patterns such as "Admiral {surname}"."""

import collections
import re
import string
from collections.abc import Iterable, Iterator, Mapping, Sequence
from random import Random

from sfopt.common.errors import InputError
from sfopt.common.fields import append_number, validate_label
from sfopt.common.names import lookup_name, quote_value
from sfopt.common.resources import SCENARIOS_DIRECTORY, load_bundled_toml

LETTER_PATTERN = "{letter}"
MAX_DRAW_ATTEMPTS = 20


class NameGenerator:
    """Generates unique names for ships and officers from word lists."""

    def __init__(
        self,
        rng: Random,
        extra_word_lists: Mapping[str, str | Sequence[str]] = {},
        used_names: Iterable[str] = (),
    ) -> None:
        """Add `extra_word_lists` to the bundled lists. A list may be a comma-separated string."""
        word_lists = load_bundled_toml(SCENARIOS_DIRECTORY / "names.toml") | dict(extra_word_lists)
        self.word_lists = {
            key: [word.strip() for word in (words.split(",") if isinstance(words, str) else words)]
            for key, words in word_lists.items()
        }
        self.rng = rng
        self.used_names = set(used_names)
        self._suffix_counts = collections.Counter[str]()
        self._letter_count = 0

    def generate_name(self, patterns: Sequence[str], prefix: str = "") -> str:
        """Return an unused name: `prefix` and one of `patterns`, numbered if every draw is in use.

        If `patterns` contains `LETTER_PATTERN`, return the next lettered fighter name instead.
        """
        if LETTER_PATTERN in patterns:
            candidates = self._iter_fighter_names()
        else:
            candidates = self._iter_random_names(patterns, prefix)
        name = next(candidate for candidate in candidates if candidate not in self.used_names)
        self.used_names.add(name)
        return name

    def _iter_random_names(self, patterns: Sequence[str], prefix: str) -> Iterator[str]:
        for _ in range(MAX_DRAW_ATTEMPTS):
            name = validate_label(f"{prefix} {self._expand_pattern(self.rng.choice(patterns))}")
            yield name
        while True:
            self._suffix_counts[name] += 1
            yield append_number(name, self._suffix_counts[name] + 1)

    def _iter_fighter_names(self) -> Iterator[str]:
        while True:
            wing_index, letter_index = divmod(self._letter_count, len(string.ascii_uppercase))
            self._letter_count += 1
            suffix = str(wing_index + 1) if wing_index else ""
            yield f"Fighter {string.ascii_uppercase[letter_index]}{suffix}"

    def _expand_pattern(self, pattern: str) -> str:
        """Replace each `{list}` in `pattern` with a random word from the list of that name."""
        return re.sub(r"\{([^{}]*)\}", lambda match: self._choose_word(match[1]), pattern)

    def _choose_word(self, list_name: str) -> str:
        words = lookup_name(list_name, self.word_lists, "word list")
        if not words:
            raise InputError(f"the word list {quote_value(list_name)} is empty")
        return self.rng.choice(words)
