import pytest

from sfopt.battles import runner


@pytest.fixture
def small_expert(monkeypatch):
    """Shrink the expert's budget, for tests that do not judge its strength."""
    parameters = runner._load_parameters("expert")
    for name in ("move_budget", "tactics_budget"):
        monkeypatch.setitem(parameters, name, 300)
