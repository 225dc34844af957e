"""The words and phrases that the tokenizer recognizes: the grammar's keywords and a catalog's."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from sfopt.common.names import normalize_name
from sfopt.games.knight_hawks.catalog.equipment import Equipment
from sfopt.games.knight_hawks.catalog.schema import Catalog
from sfopt.games.knight_hawks.combatant import FIGHTER_HULL
from sfopt.games.knight_hawks.statblocks.reading.grammar import SYMBOLS
from sfopt.games.knight_hawks.statblocks.words import FIGHTER_NAMES, NUMERALS, SPELLINGS

# A weapon or defense, or the hull size of a carried craft.
Part = Equipment | int

TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
ONES = ("", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


class Term(NamedTuple):
    """The meaning of a word or phrase."""

    symbol: str
    # Its canonical spelling: "L.C." and "lc" have the same key.
    key: str
    value: int | None = None
    part: Part | None = None


def normalize_word(word: str) -> str:
    """Return the canonical spelling of `word`."""
    key = normalize_name(word).replace(".", "").removesuffix("'s")
    return SPELLINGS.get(key, key)


def _normalize_phrase(phrase: str) -> str:
    return " ".join(map(normalize_word, re.findall(r"[^\W_]+(?:'\w+)?", phrase)))


def remove_spaces(key: str) -> str:
    """Return the form of `key` under which the lexicon indexes it."""
    return key.replace(" ", "").replace("/", "")


KEYWORDS = {
    remove_spaces(key): Term(symbol, key, NUMERALS.get(key))
    for key, symbol in SYMBOLS.items()
    if key[0].isalpha()
} | {
    ten + one: Term(SYMBOLS["<numeral>"], f"{ten} {one}".strip(), 10 * tens + ones)
    for tens, ten in enumerate(TENS, start=2)
    for ones, one in enumerate(ONES)
}


def _list_prefixes(keys: dict[str, Term]) -> set[str]:
    return {key[:end] for key in keys for end in range(1, len(key))}


KEYWORD_PREFIXES = _list_prefixes(KEYWORDS)


class Lexicon:
    """The terms of one catalog, indexed by their keys without spaces."""

    def __init__(self, catalog: Catalog) -> None:
        parts: dict[str, Part] = {f"{i.code}s": i for i in catalog.equipment if len(i.code) > 1}
        parts |= dict.fromkeys(FIGHTER_NAMES, FIGHTER_HULL) | catalog.equipment_by_name
        catalog_terms = {
            remove_spaces(_normalize_phrase(engine)) + suffix: Term(SYMBOLS["<engine>"], engine)
            for engine in catalog.engines
            for suffix in ("", "s", "ic")
        }
        for name, part in parts.items():
            key = _normalize_phrase(name)
            catalog_terms[remove_spaces(key)] = Term(SYMBOLS["<part>"], key, part=part)
        self.terms = KEYWORDS | catalog_terms
        self.prefixes = KEYWORD_PREFIXES | _list_prefixes(catalog_terms)
        phrases = (term.key for term in self.terms.values() if re.search("[ /]", term.key))
        self.first_words = {"hs", "countermeasures", *(re.split("[ /]", key)[0] for key in phrases)}
        # The words that can share a noun: "electron" in "electron and stasis screens".
        self.adjectives = {name.split()[0] for name in catalog.equipment_by_name if " " in name}

    @lru_cache(maxsize=4096)
    def lookup_word(self, word: str) -> Term:
        """Return the term for one word as it was typed."""
        key = normalize_word(word)
        return self.terms.get(remove_spaces(key)) or Term(SYMBOLS["<word>"], key)


@dataclass(frozen=True)
class _CatalogKey:
    """A catalog that compares by identity, since terms must hold that catalog's own parts."""

    catalog: Catalog = field(compare=False)
    catalog_id: int


def get_lexicon(catalog: Catalog) -> Lexicon:
    """Return the lexicon of `catalog`. It is cached: building it is slower than reading a ship."""
    return _build_lexicon(_CatalogKey(catalog, id(catalog)))


@lru_cache(maxsize=8)
def _build_lexicon(key: _CatalogKey) -> Lexicon:
    return Lexicon(key.catalog)
