"""Which item a count belongs to, and which lines belong to a list."""

import pytest

from sfopt import InputError
from sfopt.games.knight_hawks.statblocks.reading import read_stat_blocks
from tests.build import build_rulebook

CATALOG = build_rulebook().catalog
FIGURES = "HS 7 HP 33 ADF 2 MR 3 DCR 41"


def read_ship(lines):
    (printed,) = read_stat_blocks(f"Avocet\n{FIGURES}\n{lines}", CATALOG)
    return printed


def format_fit(printed):
    """Return each part as in a stat block: "LB2", or "2T6" for 2 launchers with 6 rounds."""
    launchers = {
        mount.item.code: mount.count for mount in printed.ship.mounts if mount.item.is_launcher
    }
    return " ".join(
        f"{launchers[code] if launchers.get(code, 1) > 1 else ''}{code}{count}"
        for code, count in sorted(printed.count_equipment().items())
    )


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("Weapons: Mine spreader, RB, 9 mines, LC", "LC1 M9 RB1"),
        ("Weapons: 6 torpedoes, LB, 2 torpedo tubes", "LB1 2T6"),
        ("Weapons: AR launcher, LB, 5 rockets", "AR5 LB1"),
        ("Weapons: AR launcher, torpedo launcher, 5 rockets", "AR5 T1"),
        ("Weapons: seeker rack, LC\nMagazine: 3 seekers", "LC1 S3"),
        ("Weapons: seeker rack, LC\nDefenses: RH\nMagazine: 3", "LC1 RH1 S3"),
        ("Weapons: torpedo launcher x2\nMagazine holds 6 torpedoes", "2T6"),
        ("Weapons: 2 torpedo launchers\nMagazine: 3 torpedoes each", "2T6"),
        ("Weapons: torpedo launcher, RB\nMagazine capacity: 3 torpedoes / 5 salvos", "RB5 T3"),
        ("Weapons: torpedo launcher\nTorpedo magazine: 5", "T5"),
        ("Weapons:\nTorpedo tube\n  Gunner: Ila\n  Rounds: 6\nLaser battery\nRB x3", "LB1 RB3 T6"),
        ("Weapons: LB\nMagazine: Frontier Gazette 12", "LB1"),
        ("Weapons: LB (4 shots), LC (turret 2), T +2", "LB1 LC1 T1"),
        ("Weapons: AR launcher (gunnery 3), RB (2-man crew), T - gunner skill 4", "AR1 RB1 T1"),
        ("Weapons: torpedo launcher requires 3 crew, 2 gunners, LB", "LB1 T1"),
        ("Weapons: LB, 2 torpedo gunners", "LB1"),
        ("Weapons: torpedo tube (Ila, 3), crew: 3, LB", "LB1 T1"),
        ("Weapons: LB Gunner: level 3\nAR x4", "AR4 LB1"),
        ("Weapons: AR launcher\nAssault rockets level 3", "AR1"),
        ("Weapons:\n- M x5 - gunner level 4\n- LB", "LB1 M5"),
        ("Weapons: mine spreader with 5 mines,\n  LB", "LB1 M5"),
    ],
)
def test_count_binds_to_the_item_that_it_names(lines, expected):
    assert format_fit(read_ship(lines)) == expected


@pytest.mark.parametrize(
    "lines", ["Weapons: LB,\nLC, 4 rounds", "Weapons: torpedo tube, mine spreader\nMagazine: 4"]
)
def test_rounds_without_exactly_one_launcher_are_refused(lines):
    with pytest.raises(InputError, match=r"line 4: cannot tell what '4.*' counts"):
        read_ship(lines)


@pytest.mark.parametrize("lists", ["Defenses: RH\nWeapons: LC", "Weapons: LC\nDefenses:\n- RH"])
@pytest.mark.parametrize(
    "closing",
    [
        *("P.S.", "P.S.\nMore tomorrow.", "P.S. 2 more to come", "PS - add an LB?", "-S", "~ G"),
        *("T.", "\nM.S.", "--\nSeeker", "Cheers,\nM", "Yours, T", "-Anna", "\nMine"),
    ],
)
def test_signature_is_skipped(lists, closing):
    printed = read_ship(f"{lists}\n{closing}")
    assert format_fit(printed) == "LC1 RH1"
    assert closing.split()[-1].strip("-") in printed.ignored_text[-1]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("Defenses: RH. P.S. enjoy", "RH1"),
        ("Defenses: RH -M", "RH1"),
        ("Defenses: RH\n-M\nCrew: 12", "RH1"),
        ("Defenses: R.H., P.S.", "PS1 RH1"),
        ("Defenses: RH,\nPS", "PS1 RH1"),
        ("Defenses:\n- RH\n- PS", "PS1 RH1"),
        ("Defenses:\n- PS (x1) - jams often\n- RH", "PS1 RH1"),
        ("Weapons: LC\nT\nDefenses: RH", "LC1 RH1 T1"),
    ],
)
def test_initials_are_a_part_only_inside_a_list(lines, expected):
    assert format_fit(read_ship(lines)) == expected


@pytest.mark.parametrize(
    "fitting", ["Reinforced Hull", "empty slot", "2 unused hardpoints", "skin sensors", "decoy x2"]
)
def test_other_fitting_is_skipped_and_listed(fitting):
    printed = read_ship(f"Defenses: RH, {fitting}, ICM x3")
    assert (format_fit(printed), printed.ignored_text) == ("ICM3 RH1", (fitting,))


def test_unknown_weapon_is_refused_although_it_names_a_fitting():
    with pytest.raises(InputError, match="line 3: unknown weapon or defense 'pod laser'"):
        read_ship("Weapons: LB, pod laser")


@pytest.mark.parametrize(
    "lines",
    [
        "Hardpoint 1\nLB\nHardpoint 2\n(empty)\nHardpoint 3\nLB\nHardpoint 4\nT x3",
        "Hardpoint 1: LB\nHardpoint 2: LB\nHardpoint 3: empty\nSlot D - T x3",
        "Turret A: LB\nTurret #2 (dorsal): LB\nSpinal mount: 3 torpedoes",
        "Hardpoints:\n#1 LB\n#2 T x3\n#3 LB\n#4 unused",
        "Weapons: Hardpoint 1 LB x2, Hardpoint 2 T x3",
        "Slot 1\n  Weapon: LB x2\n  Arc: 360\nSlot 2\n  Weapon: torpedo tube\n  Ammo: 3",
        "Weapon slots (3):\n1. LB\n2. LB\n3. T x3",
        "| Hardpoint | Weapon | Ammo |\n|---|---|---|\n| 1 | LB x2 | - |\n| 2 | Torpedo tube | 3 |",
    ],
)
def test_weapons_under_slot_headings_are_read(lines):
    assert format_fit(read_ship(lines)) == "LB2 T3"


@pytest.mark.parametrize(
    "layout", ["{}\nHP 9", "Name: {}\nHP 9", 'Name: "{}"\nHP 9', "Name,HP,MR\n{},9,2"]
)
def test_name_past_the_length_limit_is_refused(layout):
    (printed,) = read_stat_blocks(layout.format("N" + "a" * 199), CATALOG)
    assert len(printed.ship.name) == 200
    with pytest.raises(InputError, match=r"line \d: .* 201 characters, past the limit of 200"):
        read_stat_blocks(layout.format("N" + "a" * 200), CATALOG)
