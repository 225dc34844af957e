"""Runs the commands and examples in the documentation as written."""

import re
import tomllib
from pathlib import Path

import pytest

import sfopt as library
from sfopt.common.resources import list_scenario_files
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# The command that consumes each page's TOML examples.
EXAMPLE_COMMANDS = {
    "designing.md": "best example.toml",
    "fleets.md": "fleet --faction example.toml --budget 6M --seed 1",
    "house-rules.md": "best --hull 1 --house-rules example.toml --require PL",
    "battles.md": "battle --scenario example.toml --battles 20",
    "crews.md": "crew assault-scout --party example.toml",
    "files.md": "check example.toml",
    "full-thrust.md": "check example.toml",
}


def list_code_blocks(page, language):
    """Return the content of each fenced code block of `language` in `page`."""
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if list_code_blocks(page, "console")],
    ids=lambda page: page.name,
)
@pytest.mark.usefixtures("minimal_trials", "small_encounters", "coarse_odds")
def test_documented_command_succeeds(page, sfopt):
    for line in "".join(list_code_blocks(page, "console")).splitlines():
        result = sfopt(line.removeprefix("sfopt "))
        assert result.code == int("# exits 1" in line), (line, result.err)
        assert result.out or result.err


@pytest.mark.parametrize(
    "page", [page for page in PAGES if list_code_blocks(page, "toml")], ids=lambda page: page.name
)
def test_documented_toml_example_is_accepted(page, sfopt):
    for example in list_code_blocks(page, "toml"):
        assert tomllib.loads(example)
        Path("example.toml").write_text(example)
        assert sfopt(EXAMPLE_COMMANDS[page.name]).code == 0


def test_library_example_runs(working_directory):
    (example,) = list_code_blocks(ROOT / "docs" / "library.md", "python")
    exec(example, {})
    assert Path("raid.html").exists()


def test_every_public_name_is_callable():
    assert all(callable(getattr(library, name)) for name in library.__all__)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_link_targets_exist(page):
    targets = re.findall(r"\]\(([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("name", list_scenario_files("requests"))
def test_bundled_request_solves_to_optimality(name, sfopt):
    assert sfopt(f"best {name} --json").json["status"] == "optimal"
