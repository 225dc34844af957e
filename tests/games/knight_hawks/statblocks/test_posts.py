"""Whole posts, as they are typed and as they are saved."""

import re
import tomllib
from pathlib import Path
from random import Random

import pytest

from sfopt import InputError
from sfopt.games.knight_hawks.statblocks.reading import read_stat_blocks
from tests.build import build_rulebook

CATALOG = build_rulebook().catalog
POSTS = tomllib.loads(Path(__file__).with_name("posts.toml").read_text(encoding="utf-8"))
ENCODINGS = {
    "as typed": lambda text: text,
    "by Notepad": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "from a web page": lambda text: text.replace(" ", "\xa0").replace("\n", " \n"),
    "in a reply": lambda text: "".join(f"> {line}" for line in text.splitlines(keepends=True)),
    "by a word processor": lambda text: re.sub(r"(?<=\w)'(?=\w)", "’", text).replace(" - ", " – "),
}


def summarize_ship(printed):
    figures = (
        str(printed.stated_figures.get(key, "-")) for key in ("hull", "hp", "adf", "mr", "dcr")
    )
    fit = (f"{code}{count}" for code, count in sorted(printed.count_equipment().items()))
    frame = [" ".join(str(word) for word in group if word) for group in printed.ship.drive]
    frame += [] if printed.ship.cargo is None else [f"cargo {printed.ship.cargo}"]
    columns = [printed.ship.name, " ".join(figures), " ".join(fit), ", ".join(frame)]
    return " | ".join(columns).rstrip(" |")


@pytest.mark.parametrize("kind", POSTS)
def test_post_result_is_independent_of_encoding(kind):
    post = POSTS[kind]
    for name, encode in ENCODINGS.items():
        ships = read_stat_blocks(encode(post["text"]), CATALOG)
        assert list(map(summarize_ship, ships)) == post["ships"], name


@pytest.mark.parametrize("kind", POSTS)
def test_inserted_word_is_listed_or_refused(kind):
    """An inserted word outside markup ends up in a name or the skipped text, or is an error."""
    text, rng = POSTS[kind]["text"], Random(kind)
    markup = re.finditer(r"<[^<>\n]*>|\[\[.*?\]\]|\[/?\w+[= ].*?\]|^\{\|.*|^\|[-}]$", text, re.M)
    hidden = {index for tag in markup for index in range(tag.start() + 1, tag.end() + 1)}
    indexes = [space.start() for space in re.finditer(r"\s", text) if space.start() not in hidden]
    accepted = 0
    for index in [*rng.sample(indexes, min(12, len(indexes))), len(text)]:
        inserted = rng.choice([" zorb", " Zorb", " (zorb)", "\nZorb", " zorb: 7"])
        try:
            ships = read_stat_blocks(text[:index] + inserted + text[index:], CATALOG)
        except InputError as error:
            assert error.problems[0].line > 0
            continue
        accepted += 1
        retained_text = " ".join(
            piece for printed in ships for piece in (printed.ship.name, *printed.ignored_text)
        )
        assert "zorb" in retained_text.lower(), (index, inserted)
    assert accepted > 0


@pytest.mark.parametrize(
    ("lines", "fit"),
    [
        ("Weapons: Laser Battery #1, Laser Battery #2, Laser Battery #3", "LB3"),
        ("Weapons:\nLaser Battery 1\nLaser Battery 2", "LB2"),
        ("Weapons: LB1, LB2, LC", "LB2 LC1"),
        ("Weapons:\n| Weapon | Qty |\n|---|---|\n| Laser battery | 2 |", "LB2"),
        ("Weapon\tQty\tDamage\nLaser battery\t2\t1d10\nDefenses: RH", "LB2 RH1"),
        ("Weapons:\nPrimary: LC\nDorsal turret: LB\nDefenses\nHull: reflective", "LB1 LC1 RH1"),
        ("Weapons: AR launcher (holds 6 rockets)\nDefenses: ICM (capacity 5)", "AR6 ICM5"),
        ("Weapons: LC\nVariant: the Mk II replaces the LC with 4 torpedoes.", "LC1"),
        ("Weapons: LB\n\nConstruction costs\nHull: 600,000 Cr\nLB x2: 20,000", "LB1"),
        ("Weapons: laser bat-\ntery, laser can-\nnon\nDefenses: Refl. Hull", "LB1 LC1 RH1"),
        ("Weapons: LB\nCarries one shuttle (HS 2, 10 HP).", "LB1"),
        ("Weapons: [x] LB  [ ] LC  [x] AR (4)", "AR4 LB1"),
        ("Weapons: LB x1, LB x2", "LB3"),
        ("Weapons: 1 LB, 2 LB", "LB3"),
        ("Weapons: LC, RB ☐☐☐☐, T ☐ ☐\nDefenses: RH, ICM [][][]", "ICM3 LC1 RB4 RH1 T2"),
        ("Weapons: RB (x4) ☐☐☐☐, T (☐☐)", "RB4 T2"),
        ("Weapons:\nForward: LC\nDorsal: LB\nVentral: LB", "LB2 LC1"),
        ("Weapons: Forward: LC; Dorsal: LB", "LB1 LC1"),
        ("Forward-firing weapons: LC, AR x4\nBattery weapons: LB x2", "AR4 LB2 LC1"),
        ("Forward Weapons: LC\nTurret Weapons: LB x2", "LB2 LC1"),
        ("Weapon 1: LC\nWeapon 2: LB\nDefense 1: RH", "LB1 LC1 RH1"),
        ("Main Gun: Laser Cannon\nBatteries: 2 LB\nCountermeasures: ICM x4", "ICM4 LB2 LC1"),
        ("Weapons: LC, LB\n\nThe Mk II variant replaces the LC with 4 torpedoes.", "LB1 LC1"),
        ("Weapons: LB\nDefenses: RH\nMasking Screen: No\nICMs: 6", "ICM6 LB1 RH1"),
        ("Weapons: LB\nAssault Rockets: 0\nDefenses: RH", "LB1 RH1"),
        ("Weapons: Laser Batteries (port, starboard, dorsal), LC (forward, top)", "LB3 LC1"),
    ],
)
def test_list_notation(lines, fit):
    (ship,) = read_stat_blocks(f"Rook\nHS 6 HP 30 ADF 3 MR 3 DCR 38\n{lines}", CATALOG)
    assert summarize_ship(ship) == f"Rook | 6 30 3 3 38 | {fit}"


@pytest.mark.parametrize("figures", ["HP 30+10 ADF 3", "HP 30 ADF ½"])
def test_figure_is_never_truncated(figures):
    with pytest.raises(InputError, match="whole number"):
        read_stat_blocks(f"{figures} MR 3\nWeapons: LB", CATALOG)


@pytest.mark.parametrize("line", ["Performance (ADF/MR): 3/3", "ADF=MR=3", "ADF and MR both 3"])
def test_adf_and_mr_notation(line):
    (ship,) = read_stat_blocks(f"HS 3 HP 15\n{line}", CATALOG)
    assert (ship.stated_figures["adf"], ship.stated_figures["mr"]) == (3, 3)


def test_ships_side_by_side_are_refused():
    with pytest.raises(InputError, match="side by side"):
        read_stat_blocks("HP 40         HP 15\nWeapons: LC   Weapons: AR x4", CATALOG)


def test_dash_is_zero_adf_or_mr_and_price_may_be_in_millions():
    (fort,) = read_stat_blocks("HP 140 ADF - MR - DCR 100\nCost: 2.5 MCr\nWeapons: LB", CATALOG)
    assert fort.ship.is_station and fort.stated_figures["cost"] == 2_500_000
