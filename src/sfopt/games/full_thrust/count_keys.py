"""The count keys of the systems, attacks and torpedoes of a small craft."""

from sfopt.core.quantities import CountKey

ATTACKS_KEY = CountKey("attacks", "any")
TORPEDOES_KEY = CountKey("torpedoes", "any")


def get_system_key(code: str) -> CountKey:
    """Return the count key of the system with `code`."""
    return CountKey("system", code)


def get_attack_range_key(attack_range: int) -> CountKey:
    """Return the count key of the attacks whose range is `attack_range` mu."""
    return CountKey("attacks", str(attack_range))


def get_attack_class_key(score: str, attack_class: int, attack_range: int, arcs: int) -> CountKey:
    """Return the count key of the attacks of one range and arcs with `attack_class` in `score`."""
    return CountKey("attacks", str(attack_range), f"{arcs} arcs, {score} {attack_class}")
