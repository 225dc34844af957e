import pytest

from tests.battles.harness import SYMMETRIES


@pytest.fixture
def set_rolls(monkeypatch):
    """Return a function that fixes the next rolls, each given as (result, sides)."""

    def load_rolls(*rolls):
        words = (int((result - 0.5) / sides * 2**32) for result, sides in rolls)
        monkeypatch.setattr("sfopt.battles.rules.dice.draw_word", lambda rng: next(words))

    return load_rolls


@pytest.fixture(params=SYMMETRIES, ids=lambda symmetry: "{}:{}".format(*symmetry))
def symmetry(request):
    """Each of the six rotations, with and without the reflection."""
    return request.param
