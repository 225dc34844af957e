import re
from copy import deepcopy
from pathlib import Path

import pytest

from sfopt import InputError, Request, book_for, load, load_fleet, save_fleet
from sfopt.storage.ship_writer import write_ships
from tests.conftest import ROOT

POD_LASER_PATH = "scenarios/house-rules/pod-laser.toml"
FORMAT_1_DIRECTORY = Path(__file__).parent / "format-1"
KEY_PATTERN = re.compile(r"(?m)^([a-z][a-z-]*) =")


def add_bom_and_crlf(text):
    return "\ufeff" + text.replace("\n", "\r\n")


def to_uppercase_keys(text):
    return KEY_PATTERN.sub(lambda key: key[1].upper().replace("-", "_") + " =", text)


def add_whitespace(text):
    return KEY_PATTERN.sub(r"  \1   =", text).replace("\n", " \t\n")


def to_british_spelling(text):
    return (
        re.sub(r"(?m)^armor", "armour", text)
        .replace("defenses =", "defences =")
        .replace("maximize =", "maximise =")
    )


def quote_numbers(text):
    return re.sub(
        r"(?m)^([a-z-]+) = (\d[\d_]*)$", lambda match: f'{match[1]} = "{int(match[2]):,}"', text
    )


def to_lowercase_codes(text):
    return re.sub(r'"(LC|LB|T|RH|ICM|AR)"', lambda code: f'" {code[1].lower()} "', text)


TEXT_TRANSFORMS = (
    str,
    add_bom_and_crlf,
    to_uppercase_keys,
    add_whitespace,
    to_british_spelling,
    quote_numbers,
    to_lowercase_codes,
)


@pytest.mark.parametrize(
    ("sample", "command"),
    [
        ("scenarios/designs/gullwing.toml", "check {} --json"),
        ("scenarios/requests/destroyer.toml", "best {} --json"),
        (
            POD_LASER_PATH,
            "best --hull 1 --budget 400k --maximize firepower --require PL --house-rules {} --json",
        ),
        ("scenarios/doctrines/pirate.toml", "fleet --official --budget 9M --seed 1 --faction {}"),
        ("scenarios/fleets/sathar-raid.toml", "fleet {} --official --json"),
        (FORMAT_1_DIRECTORY / "fleet.toml", "check {} --json"),
    ],
    ids=["design", "request", "house rules", "doctrine", "fleet request", "fleet"],
)
def test_formatting_variants_of_file_give_same_result(sample, command, sfopt):
    original_text = (ROOT / sample).read_text(encoding="utf-8")
    results = []
    for transform in TEXT_TRANSFORMS:
        Path("mine.toml").write_bytes(transform(original_text).encode())
        results.append(sfopt(command.format("mine.toml")))
    assert results[0].code == 0
    assert results == [results[0]] * len(results)


def test_stat_block_with_bom_and_crlf_loads(sfopt):
    Path("post.txt").write_bytes(
        add_bom_and_crlf("Zoé\nHS 3 HP 15 Armour 2\nWeapons: LB\n").encode()
    )
    (ship,) = sfopt("check post.txt --json").json["designs"]
    assert (ship["name"], ship["metrics"]["armor"]) == ("Zoé", 2)


@pytest.mark.parametrize(
    "options",
    [
        f"--hull 2 --house-rules {POD_LASER_PATH} --require PL --ruling ammo-space=lane",
        "--hull 9 --stealth radar --markup 12.5 --carry 1x1 --extra-engine ion=1",
        "--hull 5 --require thermal=2",
        "--rules moffett --hull 4 --atmospheric",
        "--rules lane --hull 6 --hull-type station --space 300 --hp 90",
        "--rules full-thrust --hull 3 --budget 25",
        "--rules full-thrust --hull 6 --category standard --budget 25 --min anti-fighter=0.2",
    ],
)
def test_saved_design_reloads_without_external_files(options, sfopt):
    (saved,) = sfopt(f"best {options} --name Zoé --save ship.toml --json").json["designs"]
    Path(POD_LASER_PATH).unlink()
    (reopened,) = sfopt("check ship.toml --json").json["designs"]
    assert saved.items() <= reopened.items()


def test_solver_uses_house_ruled_weapon(sfopt):
    line = "best --hull 1 --budget 400k --maximize firepower --ban AR --ban LB --json"
    baseline = sfopt(line).json["designs"][0]
    house_ruled = sfopt(f"{line} --house-rules {POD_LASER_PATH}").json["designs"][0]
    assert baseline["metrics"]["firepower"] == 0 < house_ruled["metrics"]["firepower"]
    assert "Weapons: PL" in house_ruled["stat_block"]


@pytest.mark.parametrize("rules", ["munn", "moffett", "lane", "full-thrust"])
def test_unedited_export_does_not_change_result(rules, sfopt):
    sfopt(f"rules --rules {rules} --export mine.toml")
    line = f"best --rules {rules} --hull 2 --json"
    assert sfopt(f"{line} --house-rules mine.toml").json == sfopt(line).json


def test_corrected_or_confirmed_price_is_not_an_estimate(sfopt):
    Path("mine.toml").write_text(
        '[weapons."laser battery"]\nprice = 6000\n[defenses.RH]\nprice = 500\nconfirmed = true'
    )
    line = "check scenarios/designs/gullwing.toml --json"
    before, after = (
        {part["item"]: part for part in sfopt(line + extra_options).json["designs"][0]["bill"]}
        for extra_options in ("", " --house-rules mine.toml")
    )
    for item in ("laser battery", "reflective hull"):
        assert before[item]["estimated"] and not after[item]["estimated"]
    assert after["laser battery"]["cost"] == 12_000


def test_options_override_request_file(sfopt):
    result = sfopt("best scenarios/requests/destroyer.toml --hull 7 --min adf=1 --json")
    (design,) = result.json["designs"]
    assert (design["design"]["hull"], design["metrics"]["mr"]) == (7, 3)


def test_house_rules_do_not_mutate_bundled_figures():
    before = deepcopy(book_for(Request()).figures.tree)
    copied_weapon = {"like": "LB", "chance": {"RH": 5}}
    book_for(Request(house_rules={"weapons": {"LC": {"chance": {"RH": 1}}, "X": copied_weapon}}))
    assert book_for(Request()).figures.tree == before


def test_fleet_with_external_house_rules_battles_and_keeps_comments(sfopt):
    path = Path("pods.toml")
    request = Request(house_rules=Path(POD_LASER_PATH))
    ships = 'name = "Gnat"\nships = ["Gnat"]\nstat-block = "HP 8 ADF 5 MR 5 Weapons: PL"'
    path.write_text(f"# Owes the yard.\n[[classes]]\n{ships}\n")
    assert sfopt(f"battle fighter pods.toml --house-rules {POD_LASER_PATH} --battles 10").code == 0
    save_fleet(load_fleet(path, request), path, force=True)
    assert "# Owes the yard." in path.read_text()


def test_oversized_save_error_includes_file_name(tmp_path, monkeypatch):
    ships = load("2xfrigate")
    path = tmp_path / "survivors.toml"
    monkeypatch.setattr("sfopt.storage.files.MAX_FILE_BYTES", 10)
    with pytest.raises(InputError, match=r"survivors\.toml: would be larger"):
        write_ships(ships, path, force=False)
    assert not path.exists()
