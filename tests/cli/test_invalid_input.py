from pathlib import Path

import pytest

GULLWING = "scenarios/designs/gullwing.toml"
POD_LASER = "scenarios/house-rules/pod-laser.toml"


def assert_rejected(result, directory, initial_files, *expected_fragments):
    assert (result.code, result.out) == (2, "")
    assert len(result.err.splitlines()) == 1
    for fragment in expected_fragments:
        assert fragment in result.err
    assert set(directory.iterdir()) == initial_files


@pytest.mark.parametrize(
    ("command_line", "expected_fragments"),
    [
        ("best --hull 8 --maximize firepwer --save x.toml", ["--maximize", "'firepower'?"]),
        ("best", ["--hull", "--budget"]),
        ("best --hull 21", ["--hull", "1 to 20"]),
        ("best --hull 8 --budget lots", ["--budget"]),
        ("best --hull 8 --budget -5", ["--budget"]),
        ("best --hull 8 --min adf", ["--min", "NAME=VALUE"]),
        ("best --hull 8 --min adf=fast", ["--min adf"]),
        ("best --hull 8 --ban torpedp", ["--ban", "'torpedo'?"]),
        ("best --hull 8 --mini 4", ["--mini"]),
        ("best --hull 8 --carry 6", ["--carry", "1x6"]),
        ("best --hull 8 --role escrt", ["--role", "'escort'?"]),
        ("best --hull 8 --ruling ammo-space=lame", ["--ruling", "'lane'?"]),
        ("best --hull 8 --maximize hp --minimize cost", ["--minimize"]),
        ("best --hull 8 --against frigat", ["--against", "'frigate'?"]),
        ("best --hull 8 --save nowhere/x.toml", ["nowhere"]),
        (f"best --hull 8 --save {'x' * 300}", ["too long"]),
        ("best --hull 8 --save new/", ["new/", "folder"]),
        ("best --hull 8 --save /proc/x.toml", ["cannot write"]),
        ("best --hull 8 --keep LB", ["--keep", "--from"]),
        ("best --hul 8", ["--hul", "--hull"]),
        ("best --hull 8 --rules moffett --mini 2", ["--mini", "moffett", "no use"]),
        ("best --hull 8 --atmospheric", ["--atmospheric", "munn"]),
        ("best --hull 8 --rules full-thrust --role escort", ["--role", "no use"]),
        ("best --hull 8 --rules lane --hull-type station", ["--hull", "1 to 6"]),
        ("best scenarios/designs/gullwing.toml", ["gullwing.toml", "check"]),
        ("bets", ["bets", "best"]),
        ("check missing.toml", ["missing.toml"]),
        ("check scenarios/designs/gullwing.toml --rules lane", ["--rules", "munn"]),
        ("rules phaser", ["phaser"]),
        ("audit --rules full-thrust", ["Knight Hawks"]),
        ("audit --save x.toml", ["--save"]),
        ("fleet", ["--budget"]),
        ("fleet --budget 9M --faction sather", ["--faction", "'sathar'?"]),
        ("fleet --budget 9M --difficulty easy", ["--versus"]),
        ("fleet --budget 1e11", ["--budget", "limit"]),
        ("sheet frigate --out x.pdf", ["--out"]),
        ("sheet 99999xfrigate --out x.html", ["2,000"]),
        ("frontier --hull 3 --plot x.gif", ["--plot"]),
        ("frontier --hull 3 --save x.toml", ["--pick"]),
        ("battle frigate 400xfighter", ["300"]),
        ("battle frigate frigate --battles 0", ["--battles"]),
    ],
)
def test_invalid_command_prints_one_line_error(
    command_line, expected_fragments, sfopt, working_directory
):
    initial_files = set(working_directory.iterdir())
    assert_rejected(sfopt(command_line), working_directory, initial_files, *expected_fragments)


@pytest.mark.parametrize(
    ("command", "content", "expected_fragments"),
    [
        ("check", "hull = 8\narmr = 2", ["'armr'", "'armor'?"]),
        ("check", "armor = 2", ["hull", "missing"]),
        ("check", "hull = true", ["hull"]),
        ("check", "hull = 8\nHULL = 9", ["twice"]),
        ("check", "format = 4\nhull = 8", ["format", "newer"]),
        ("check", 'hull = 8\nweapons = ["LC", "LZR"]', ["weapons[2]", "LZR"]),
        ("check", 'hull = 8\nname = "\\u001b[31m"', ["name", "control"]),
        ("best", 'hull = 8\nmaximize = "firepwer"', ["maximize", "'firepower'?"]),
        ("best --hull 8 --house-rules", "[weapons.LB]\nprice = nan", ["weapons.LB.price"]),
        ("best --hull 8 --house-rules", "[weapons.LB]\nprice = 1e15", ["weapons.LB.price"]),
        ("best --hull 8 --house-rules", "[weapons.LB]\nspace = -1", ["weapons.LB.space"]),
        ("best --hull 8 --house-rules", "[weapons.LB]\nspace = 0.0001", ["decimal"]),
        ("best --hull 8 --house-rules", '[weapons.LB]\ndice = "9999d6"', ["dice"]),
        ("best --hull 8 --house-rules", "[weapons.LB]\nprize = 1", ["'price'?"]),
        ("best --hull 8 --house-rules", "[weapons.PL]\nprice = 1", ["like"]),
        ("fleet --budget 9M --faction", "names = []\nroles.scout.share = 1", ["names", "empty"]),
    ],
)
def test_invalid_file_error_includes_path_and_key(
    command, content, expected_fragments, sfopt, working_directory
):
    Path("mine.toml").write_text(content)
    initial_files = set(working_directory.iterdir())
    assert_rejected(
        sfopt(f"{command} mine.toml"),
        working_directory,
        initial_files,
        "mine.toml",
        *expected_fragments,
    )


def test_save_overwrites_only_with_force(sfopt):
    Path("ship.toml").write_text("my work")
    assert sfopt("best --hull 1 --save ship.toml").code == 2
    assert Path("ship.toml").read_text() == "my work"
    assert sfopt("best --hull 1 --save ship.toml --force").code == 0
    assert sfopt("check ship.toml").code == 0


@pytest.mark.parametrize(
    "command_line",
    [
        f"fleet --versus {GULLWING} --save {GULLWING}",
        f"fleet --budget 9M --include 2x{GULLWING} --save {GULLWING}",
        f"counter {GULLWING} --hull 3 --save {GULLWING}",
        "best scenarios/requests/destroyer.toml --save ./scenarios/requests/destroyer.toml",
        "best --role scenarios/roles/scout.toml --save scenarios/roles/scout.toml",
        f"refit frigate --house-rules {POD_LASER} --save {POD_LASER}",
    ],
)
def test_force_does_not_overwrite_input_file(command_line, sfopt, working_directory):
    target = Path(command_line.split()[-1])
    initial_files = set(working_directory.iterdir())
    content = target.read_bytes()
    assert_rejected(
        sfopt(f"{command_line} --force"),
        working_directory,
        initial_files,
        target.name,
        "is read by this command",
    )
    assert target.read_bytes() == content


@pytest.mark.parametrize("command", ["refit", "best --from"])
def test_modified_ship_can_overwrite_its_source_file(command, sfopt):
    sfopt("best --hull 3 --budget 800k --save mine.toml")
    original_text = Path("mine.toml").read_text()
    assert sfopt(f"{command} mine.toml --budget 1M --save mine.toml --force").code == 0
    assert Path("mine.toml").read_text() != original_text
