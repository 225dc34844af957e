"""The xoshiro128** generator, in arithmetic that gives the same results in Python and compiled."""

from sfopt.battles.state import MAX_SCRIPT_LENGTH, RandomState

WORD_MASK = 0xFFFFFFFF


def hash_word(value: int) -> int:
    """Return a 32-bit hash of the low 32 bits of `value`. No product overflows 63 bits."""
    value &= WORD_MASK
    value = (value ^ value >> 16) * 0x21F0AAAD & WORD_MASK
    value = (value ^ value >> 15) * 0x735A2D97 & WORD_MASK
    return value ^ value >> 15


def seed_generator(rng: RandomState, seed: int, stream: int) -> None:
    """Initialize `rng`. Each `stream` of a `seed` is an unrelated sequence."""
    rng.s0 = hash_word(seed + 0x9E3779B9)
    rng.s1 = hash_word(rng.s0 + hash_word(stream))
    rng.s2 = hash_word(rng.s1 + 0x9E3779B9)
    rng.s3 = hash_word(rng.s2 + rng.s0) | 1


def draw_word(rng: RandomState) -> int:
    """Advance `rng`, and return a uniform 32-bit integer."""
    scrambled, shifted = rng.s1 * 5 & WORD_MASK, rng.s1 << 9 & WORD_MASK
    rng.s2 ^= rng.s0
    rng.s3 ^= rng.s1
    rng.s1 ^= rng.s2
    rng.s0 ^= rng.s3
    rng.s2 ^= shifted
    rng.s3 = (rng.s3 << 11 | rng.s3 >> 21) & WORD_MASK
    return (scrambled << 7 | scrambled >> 25) * 9 & WORD_MASK


def draw_fraction(rng: RandomState) -> float:
    """Return a uniform number from 0 up to 1."""
    return draw_word(rng) / (WORD_MASK + 1)


def roll_die(rng: RandomState, sides: int) -> int:
    """Return a uniform integer from 1 to `sides`. Every roll of a battle goes through here."""
    roll = (draw_word(rng) * sides >> 32) + 1
    if rng.is_scripted and not rng.is_tie_break and rng.roll_count < MAX_SCRIPT_LENGTH:
        index = rng.roll_count
        rng.script_sides[index], rng.roll_count = sides, index + 1
        if rng.script[index]:
            return int(rng.script[index])
    return roll
