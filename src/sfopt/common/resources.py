"""The locations of the bundled rule data and scenarios."""

from functools import cache
from pathlib import Path
from typing import Any

import tomli

_PACKAGE_DIRECTORY = Path(__file__).resolve().parent.parent
# The data is inside the package in a wheel, and at the repository root in a checkout.
_DATA_DIRECTORY = (
    _PACKAGE_DIRECTORY / "data"
    if (_PACKAGE_DIRECTORY / "data").is_dir()
    else _PACKAGE_DIRECTORY.parent.parent
)

MODELS_DIRECTORY = _DATA_DIRECTORY / "models"
SCENARIOS_DIRECTORY = _DATA_DIRECTORY / "scenarios"


@cache
def load_bundled_toml(path: Path) -> dict[str, Any]:
    """Parse the bundled file at `path`. The result is cached, so callers must not mutate it."""
    return tomli.loads(path.read_text(encoding="utf-8"))


def list_scenario_files(directory: str) -> dict[str, Path]:
    """Return the paths of the bundled TOML files in scenarios/`directory`, keyed by stem."""
    return {path.stem: path for path in sorted((SCENARIOS_DIRECTORY / directory).glob("*.toml"))}
