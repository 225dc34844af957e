from fractions import Fraction

import pytest

from sfopt import InputError
from sfopt.common.amounts import parse_amount, parse_credits, parse_span


@pytest.mark.parametrize(
    "value",
    [
        "2e6",
        "2M",
        "2m",
        "2000k",
        "2,000,000",
        "2_000_000",
        "2,000,000 Cr",
        " 2 million ",
        "2 000 000",
        2e6,
        2_000_000,
    ],
)
def test_credits_parse_in_every_supported_format(value):
    assert parse_credits(value) == 2_000_000


def test_decimals_are_exact():
    assert parse_amount(0.1) == parse_amount("0.1") == Fraction(1, 10)


@pytest.mark.parametrize(
    "value",
    ["", "lots", "1,5m", "2,00,000", "1e999999", "nan", float("inf"), True, "9e12", "750.000", "k"],
)
def test_invalid_or_ambiguous_amount_is_rejected(value):
    with pytest.raises(InputError):
        parse_credits(value)


@pytest.mark.parametrize(
    ("value", "expected"), [(8, (8, 8)), ("5-10", (5, 10)), ("5 – 10", (5, 10)), ([5, 10], (5, 10))]
)
def test_span_parses_in_every_supported_format(value, expected):
    assert parse_span(value) == expected


def test_descending_span_error_suggests_reversed_span():
    with pytest.raises(InputError, match="5-10"):
        parse_span("10-5")
