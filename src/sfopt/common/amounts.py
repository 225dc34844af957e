"""Exact parsing of user-entered amounts, and formatting of amounts for display."""

import math
import re
from fractions import Fraction
from typing import NamedTuple

from sfopt.common.errors import InputError
from sfopt.common.names import quote_value

MAX_AMOUNT = 10**12
MULTIPLIERS = {"": 1, "k": 10**3, "m": 10**6, "mil": 10**6, "million": 10**6, "billion": 10**9}
AMOUNT_PATTERN = re.compile(
    r"(?:cr\.? ?)?"
    r"(?P<number>[-+]?(?:\d{1,3}(?:[,_ ']\d{3}){1,5}|\d{0,18})(?:\.\d{0,20})?(?:e[-+]?\d{1,2})?)"
    r" ?(?P<multiplier>k|m|mil|million|billion|)"
    r" ?(?:cr\.?|credits?|points?|pts|%)?",
    re.ASCII,
)


def parse_amount(value: object) -> Fraction:
    """Parse `value`, such as 2e6, 2M, 750k or "2,000,000 Cr", as an exact fraction.

    Raises `InputError` if it is not a number, or if its magnitude exceeds `MAX_AMOUNT`.
    """
    if isinstance(value, Fraction | int) and not isinstance(value, bool):
        amount = Fraction(value)
    else:
        amount = _parse_amount_text(str(value))
    if abs(amount) > MAX_AMOUNT:
        raise InputError(f"{quote_value(value)} is past the limit of {MAX_AMOUNT:,}")
    return amount


def _parse_amount_text(text: str) -> Fraction:
    match = AMOUNT_PATTERN.fullmatch(" ".join(text.lower().split()))
    if not match or not re.match(r"[-+]?\.?\d", match["number"]):
        raise InputError(f"{quote_value(text)} is not a number like 12, 2.5, 750k or 2,000,000")
    return Fraction(re.sub(r"[,_ ']", "", match["number"])) * MULTIPLIERS[match["multiplier"]]


def parse_hundredths(value: object) -> Fraction:
    """Parse `value` as an amount. Raises `InputError` if it has more than 2 decimal places."""
    amount = parse_amount(value)
    if 100 % amount.denominator:
        raise InputError(f"{quote_value(value)} has more than 2 decimal places")
    return amount


def parse_credits(value: object) -> Fraction:
    """Parse `value` as money, rejecting a form such as 750.000, which may mean 750,000."""
    if isinstance(value, str) and re.match(r"\s*[1-9]\d{0,2}\.\d{3}\s*(cr|$)", value, re.I):
        raise InputError(
            f"the dot in {quote_value(value)} is ambiguous; write thousands as 750,000"
        )
    return parse_amount(value)


def parse_integer(value: object) -> int:
    """Parse `value`, such as 12 or 2k. Raises `InputError` unless it is an integer."""
    if type(value) is int and abs(value) <= MAX_AMOUNT:
        return value
    is_number = not isinstance(value, str) or re.search(r"\d", value)
    if not is_number or (amount := parse_amount(value)).denominator != 1:
        raise InputError(f"{quote_value(value)} is not a whole number")
    return int(amount)


class Span(NamedTuple):
    """A closed interval of integers."""

    low: int
    high: int

    def __str__(self) -> str:
        return str(self.low) if self.low == self.high else f"{self.low}-{self.high}"

    def contains_value(self, number: int) -> bool:
        """Return whether `number` is from `low` to `high` inclusive."""
        return self.low <= number <= self.high


def parse_span(value: object) -> Span:
    """Parse `value`, such as 8, "5-10" or [5, 10]. Raises `InputError` if it is descending."""
    endpoints = value if isinstance(value, tuple | list) else re.split(r"[-–]|\.\.|to", str(value))
    if len(endpoints) not in (1, 2) or not all(
        str(endpoint).strip().isdecimal() for endpoint in endpoints
    ):
        raise InputError(f"{quote_value(value)} is not a whole number or a range like 5-10")
    span = Span(parse_integer(endpoints[0]), parse_integer(endpoints[-1]))
    if span.low > span.high:
        raise InputError(
            f"{quote_value(value)} is a descending range; did you mean {span.high}-{span.low}?"
        )
    return span


def format_amount(amount: Fraction | float, decimal_places: int = 2) -> str:
    """Format `amount` with thousands separators and no trailing zeros."""
    text = f"{float(amount):,.{decimal_places}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def format_marked_amount(amount: Fraction | int, is_estimated: bool) -> str:
    """Format `amount`, with the prefix ~ if `is_estimated`."""
    return f"{'~' if is_estimated else ''}{format_amount(amount)}"


def round_directed(amount: Fraction, *, round_up: bool, decimal_places: int = 4) -> Fraction:
    """Round `amount` to `decimal_places`: up if `round_up`, and otherwise down."""
    rounding = math.ceil if round_up else math.floor
    return Fraction(rounding(amount * 10**decimal_places), 10**decimal_places)


def to_plain_number(amount: Fraction | int) -> int | float:
    """Convert `amount` to an int or a float, which TOML and JSON can store."""
    return int(amount) if amount.denominator == 1 else float(amount)
