"""The parsers of values other than lists: figures, engines, cargo, price, modifiers and outfit."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Generic, NamedTuple, TypeVar

from sfopt.common.amounts import parse_credits
from sfopt.common.errors import InputError
from sfopt.common.fields import MAX_COUNT, MAX_LABEL_LENGTH
from sfopt.common.names import normalize_name, quote_value
from sfopt.games.knight_hawks.catalog.equipment import Equipment
from sfopt.games.knight_hawks.catalog.schema import ENGINE_SIZES, Catalog
from sfopt.games.knight_hawks.combatant import Combatant, EngineGroup, Load, Mount
from sfopt.games.knight_hawks.statblocks.reading.fields import HANDLING, Field
from sfopt.games.knight_hawks.statblocks.reading.grammar import TERMINALS, match_rule
from sfopt.games.knight_hawks.statblocks.reading.tokenizer import (
    Token,
    Tokens,
    get_token,
    has_words,
    join_symbols,
    join_text,
    split_tokens,
)
from sfopt.games.knight_hawks.statblocks.words import NONE, split_words

T = TypeVar("T")
Stock = TypeVar("Stock", Mount, Load)

WHOLE_NUMBER = re.compile(r"(\d{1,9})(?:\.0+|/\1)?|\d{1,3}(?:,\d{3}){1,2}")
FRACTION = re.compile(r"(\d{1,9})/(\d{1,9})")
PRICE = re.compile(
    r"(?i)(?:(?:cr|credits?|~|about) ?){0,4}"
    r"(?P<amount>(?:\d{1,3}(?:[, ]\d{3})+|\d+(?:\.\d+)?)(?: ?(?:k|million|mil|m)(?=\b|cr))?)"
    r"(?: ?(?:credits?|cr)\b)?"
)
HULL_TYPES = split_words("military civilian noncombat cargo robotic special station atmospheric")
ENGINE_SEPARATORS = (",", ";", "+", "&", "/", "|", "and", "plus", "with")
MODIFIER = re.compile(r"(?:(?P<count>\d{1,4}) ?x? )?(?P<code>\w{1,9}) (?P<effect>.{1,200})")
NOTE_MODIFIER = re.compile(r"(?P<count>\d{1,4}) (?P<effect>.{1,200})")
REFINEMENT = re.compile(
    r"(?i)(?:grade (?P<grade>\d{1,2})(?: ?\([^()]*\))?)?,? ?"
    r"(?:mini(?:aturi[sz](?:ation|ed))? (?:level )?(?P<mini>\d{1,2}))?,? ?"
    r"(?:\(?repair -(?P<repair>\d{1,3}) ?%\)?)?"
)
COUNTED_NAME = re.compile(
    r"(?i)(?:(?P<before>\d{1,6}) ?(?:x )?)?(?P<name>.{1,200}?)"
    r"(?: ?\(?(?:x ?|level |(?<=[ (]))(?P<after>\d{1,6})\)?)?\.?"
)


class Parsed(NamedTuple, Generic[T]):
    """A value, and the tokens that were read for it."""

    value: T
    tokens: Sequence[Token]


def format_figure_name(kind: str) -> str:
    """Return the game's name for a kind of figure."""
    return {"hull": "HS", "armor": "Armor"}.get(kind, kind.upper())


def parse_figure(field: Field) -> tuple[int, int | None]:
    """Return a figure's undamaged value, and what remains if it is written as in "HP 11/24"."""
    text, remaining = join_text(field.value), None
    name, minimum = format_figure_name(field.kind), int(field.kind in ("hp", "hull"))
    fraction = FRACTION.fullmatch(text) if field.kind in (*HANDLING, "hp", "armor") else None
    if fraction and fraction[1] != fraction[2]:
        remaining, value = int(fraction[1]), int(fraction[2])
        if not minimum <= remaining <= value:
            problem = (
                f"{name} {quote_value(text)} must be what is left and then the whole, such as 11/24"
            )
            raise InputError(problem, line=field.line_number)
    elif whole := WHOLE_NUMBER.fullmatch(text):
        value = int(whole[1] or text.replace(",", ""))
    else:
        # A number in words, or a dash, "none" or the letter O for zero.
        is_word = len(field.value) == 1 and not text[0].isdecimal()
        value = (field.value[0].value or 0) if is_word else -1
    if not minimum <= value <= MAX_COUNT:
        problem = (
            f"{name} must be a whole number from {minimum} to {MAX_COUNT:,},"
            f" not {quote_value(text)}"
        )
        raise InputError(problem, line=field.line_number)
    return value, remaining


def _get_first_phrase(field: Field) -> Tokens:
    phrases = split_tokens(field.value, ",", ";", "|", ".")
    return tuple(token for token in phrases[0] if not token.children) if phrases else ()


def parse_hull_type(field: Field) -> Parsed[str] | None:
    """Return the hull type. After "Hull:" alone, it must be one that some rule system has."""
    phrase = _get_first_phrase(field)
    name = (
        normalize_name(join_text(phrase)).removesuffix("-hull").replace("non-combat", "noncombat")
    )
    is_labelled = any(token.key == "hull type" for token in field.label)
    is_valid = name in HULL_TYPES or (is_labelled and 0 < len(name) <= MAX_LABEL_LENGTH)
    return Parsed(name, phrase) if is_valid else None


def parse_stealth(field: Field) -> Parsed[str] | None:
    """Return the kind of stealth, which is empty for "none"."""
    phrase = _get_first_phrase(field)
    name = normalize_name(
        join_text(token for token in phrase if token.key not in ("stealth", "only"))
    )
    if name.count("-") > 1 or name in ("", *TERMINALS["YES"]) or len(name) > MAX_LABEL_LENGTH:
        return None
    return Parsed("" if name in NONE else name, phrase)


def parse_cargo(field: Field) -> Parsed[int] | None:
    """Return a number of cargo units. "6 torpedoes" and "200 tons" are not that."""
    amount = match_rule("cargo_amount", join_symbols(field.value[:8]))
    units = field.value[0].value or 0
    return Parsed(units, field.value[: amount.end()]) if amount and units <= MAX_COUNT else None


def parse_price(field: Field) -> Parsed[int] | None:
    """Return the posted price in credits. It is only compared, so an invalid one is skipped."""
    tokens = field.value[:20]
    if not (price := PRICE.match(join_text(tokens))):
        return None
    try:
        credits = round(parse_credits(price["amount"]))
    except InputError:
        return None
    end = sum(len(join_text(tokens[: n + 1])) <= price.end() for n in range(len(tokens)))
    return Parsed(credits, tokens[:end])


def parse_engines(values: Sequence[Tokens]) -> Parsed[tuple[EngineGroup, ...]]:
    """Return the engine groups in `values`. Phrases that complement each other are one group."""
    groups: list[EngineGroup] = []
    read: list[Token] = []
    for index, (phrase, is_note) in enumerate(_split_engine_phrases(values)):
        group, tokens = _parse_engine_group(phrase)
        is_whole = len(tokens) == sum(token.is_alphanumeric for token in phrase)
        if group == EngineGroup() or not (is_whole or (not is_note and (group.type or not index))):
            read += [token for token in phrase if token.key in NONE]
        elif groups and not any(_has_both(*pair) for pair in zip(groups[-1], group, strict=True)):
            last = groups[-1]
            number = group.number if last.number is None else last.number
            groups[-1] = EngineGroup(number, last.type or group.type, last.size or group.size)
            read += tokens
        elif not is_note or not groups:
            groups.append(group)
            read += tokens
    if len(groups) > 1:
        read += [token for value in values for token in value if token.key in ENGINE_SEPARATORS]
    return Parsed(tuple(group for group in groups if group.number != 0), read)


def _has_both(first: object, second: object) -> bool:
    return first not in (None, "") and second not in (None, "")


def _split_engine_phrases(values: Sequence[Tokens]) -> Iterator[tuple[Tokens, bool]]:
    """Yield each phrase and then those in its notes, each with whether it is in a note."""
    for value in values:
        for phrase in split_tokens(value, *ENGINE_SEPARATORS):
            yield phrase, False
            for note in phrase:
                for inner in split_tokens(note.children[1:-1], *ENGINE_SEPARATORS):
                    yield inner, True


def _parse_engine_group(tokens: Tokens) -> Parsed[EngineGroup]:
    group, read, symbols = EngineGroup(), list[Token](), join_symbols(tokens)
    for index, token in enumerate(tokens):
        is_article = token.key == "a" and index == 0 and (token.is_lowercase or len(tokens) > 2)
        if not group.type and match_rule("ENGINE", token.symbol):
            group = group._replace(type=token.key)
        elif not group.size and token.key.upper() in ENGINE_SIZES and not is_article:
            group = group._replace(size=token.key.upper())
        elif group.number is None and match_rule("engine_count", symbols, index):
            previous = get_token(tokens, index - 1)
            is_last = previous in read[-1:] and previous.key not in TERMINALS["ENGINE_FILLER"]
            is_last = is_last and not get_token(tokens, index + 1).is_alphanumeric
            is_multiplier = "x" in (previous.key, get_token(tokens, index + 1).key)
            if not (is_last or is_multiplier) and has_words(tokens[max(0, index - 2) : index]):
                continue
            group = group._replace(number=token.value)
        elif token.key not in TERMINALS["ENGINE_FILLER"]:
            continue
        read.append(token)
    if (group.number or 0) > MAX_COUNT:
        problem = f"the count of engines is past the limit of {MAX_COUNT:,}"
        raise InputError(problem, line=tokens[0].line_number)
    return Parsed(group, read)


def parse_counted_names(field: Field) -> Iterator[Parsed[tuple[str, int]]]:
    """Yield the name and count of each entry of an outfit, or of a list of losses."""
    for tokens in split_tokens(field.value, ",", ";"):
        text = join_text(tokens)
        entry = COUNTED_NAME.fullmatch(text)
        count = int(entry["after"] or entry["before"] or 1) if entry else 1
        yield Parsed((entry["name"] if entry else text, count), tokens)


def is_modifier(tokens: Tokens, catalog: Catalog) -> bool:
    """Return whether a note's clause is like "2 grade 1" or "4 guidance+oversized"."""
    if not (modifier := NOTE_MODIFIER.fullmatch(join_text(tokens))):
        return False
    warheads = set(map(normalize_name, catalog.warheads_by_name))
    is_warhead = warheads.issuperset(map(normalize_name, modifier["effect"].split("+")))
    return is_warhead or bool(REFINEMENT.fullmatch(modifier["effect"]))


def apply_modifiers(ship: Combatant, text: str, catalog: Catalog) -> Combatant:
    """Return `ship` with each entry of `text`, the value of a Modifiers field."""
    for entry in re.split(r";|,(?= ?\d)", text):
        if (entry := entry.strip(" .")).lower() in ("", "none"):
            continue
        if not (modifier := MODIFIER.fullmatch(entry)):
            raise InputError(f'{quote_value(entry)} is not like "2 LB grade 1" or "4 T guidance"')
        clause = f"{modifier['count'] or 0} {modifier['effect']}"
        ship = apply_modifier(ship, catalog.find_equipment(modifier["code"]), clause, catalog)
    return ship


def apply_modifier(ship: Combatant, item: Equipment, clause: str, catalog: Catalog) -> Combatant:
    """Return `ship` with a `clause` such as "2 grade 1" applied to `item`. A count of 0 is all."""
    count, effect = clause.split(" ", 1)
    if refinement := REFINEMENT.fullmatch(effect):
        implied_mini = int(refinement["repair"] or 0) // (catalog.combat.repair_penalty or 1)
        mini = int(refinement["mini"] or implied_mini)
        grade = int(refinement["grade"] or 0)
        mount = Mount(item, int(count) or ship.count_mounts(item) or 1, mini, grade)
        return replace(ship, mounts=_replace_unmodified(ship.mounts, mount))
    load = Load(item, int(count) or ship.count_rounds(item) or 1, catalog.find_warheads(effect))
    return replace(ship, loads=_replace_unmodified(ship.loads, load))


def _replace_unmodified(stocks: tuple[Stock, ...], modified: Stock) -> tuple[Stock, ...]:
    result = list(stocks)
    for index, stock in enumerate(stocks):
        rest = type(stock)(modified.item, stock.count - modified.count)
        if rest.count >= 0 and rest == replace(stock, count=rest.count):
            result[index : index + 1] = [rest, modified] if rest.count else [modified]
            return tuple(result)
    raise InputError(f"modifies {modified.count} {modified.item.code}, more than the ship lists")
