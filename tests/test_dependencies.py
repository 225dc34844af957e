import tomllib

import pytest
from packaging.requirements import Requirement

from tests.conftest import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
PLATFORMS = [
    ("linux", "x86_64"),
    ("linux", "aarch64"),
    ("darwin", "arm64"),
    ("darwin", "x86_64"),
    ("win32", "AMD64"),
]


def get_specifier(name, system, machine):
    """Return the version specifier of the only requirement for `name` on that platform."""
    environment = {"sys_platform": system, "platform_machine": machine}
    (specifier,) = [
        requirement.specifier
        for requirement in map(Requirement, PROJECT["dependencies"])
        if requirement.name == name
        and (requirement.marker is None or requirement.marker.evaluate(environment))
    ]
    return specifier


@pytest.mark.parametrize(("system", "machine"), PLATFORMS)
def test_each_platform_gets_a_numba_that_has_wheels_for_it(system, machine):
    expected = "0.62.1" if (system, machine) == ("darwin", "x86_64") else "0.68.1"
    releases = ["0.61.2", "0.62.1", "0.63.0b1", "0.63.0", "0.68.1", "0.69.0"]
    assert list(get_specifier("numba", system, machine).filter(releases)) == [expected]


@pytest.mark.parametrize(("system", "machine"), PLATFORMS)
@pytest.mark.parametrize("name", ["numba", "ortools", "typer"])
def test_library_with_private_api_use_has_an_upper_bound(name, system, machine):
    assert "<" in {clause.operator for clause in get_specifier(name, system, machine)}
