from contextlib import suppress
from time import process_time
from timeit import repeat

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sfopt import InputError
from sfopt.games.knight_hawks.statblocks.reading import read_stat_blocks
from tests.build import build_rulebook
from tests.conftest import ROOT
from tests.test_docs import list_code_blocks

RULEBOOK = build_rulebook()
CATALOG = RULEBOOK.catalog
FIGURES = {"hp": 40, "adf": 4, "mr": 3, "dcr": 70}
FIT = {"LC": 1, "LB": 2, "RB": 4, "T": 2, "RH": 1, "ICM": 4}
LINE = "HP 40 ADF 4 MR 3 DCR 70"
LISTS = "Weapons: LC, LB (x2), RB (x4), T (x2)\nDefenses: RH, ICM (x4)"


def read_ships(text):
    return read_stat_blocks(text, CATALOG)


@pytest.mark.parametrize(
    "text",
    [
        f"Lancer\n{LINE}\n{LISTS}",
        f"\x1b[1m{LINE}\x1b[0m\n{LISTS}",
        f"\n\nHP: 40     ADF: 4\tMR: 3  DCR: 70\r\n\r\n{LISTS}".replace("\n", "\r\n"),
        "hp 40 adf 4 mr 3 dcr 70 weapons lc lb x2 rb x4 t x2 defenses rh icm x4",
        "HP40, ADF4, MR3, DCR70; Armament: LC/2LB/4RB/2TP; Defences: RH/4ICM",
        "40 HP, 4 ADF, 3 MR, 70 DCR\nWeapons: 1x LC 2x LB 4x RB 2x T\nDefenses: RH 4x ICM",
        f"{LINE}\nWeapons: LC LB 2 RB 4 T 2\nDefenses: RH ICM 4",
        f"{LINE}\nWeapons: LC 2 LB 4 RB 2 T\nDefenses: RH 4 ICM",
        f"{LINE}\nWeapons: laser canon, two laser\n  batteries, rocket battery (4 salvos) and\n"
        "  2 torpedoes\nDefenses: reflective hull, 4 ICMs.",
        "> **HP** 40 / **ADF** 4 / **MR** 3 / **DCR** 70\n"
        "> **Weapons:** LC, LB (×2), RB (×4), T (×2)\n> **Defenses:** RH, ICM (×4)",
        "[b]HP:[/b] 40 [b]ADF/MR:[/b] 4/3 [b]DCR:[/b] 70\n[b]Weapons:[/b] LC LBx2 RB(4) T[x2]\n"
        "[b]Defenses:[/b] RH ICMx4",
        "- Hull Points: 40\n- Acceleration/Deceleration Factor: 4\n- Maneuver Rating: 3\n"
        f"- Damage Control Rating: 70\n{LISTS}",
        f"{LINE}\nWeapons:\n- LC\n- 2 LB\n- RB x4\n- Torpedo: 2\nDefenses:\n- RH\n- ICM: 4",
        f"{LINE}\nCrew: 30\nPrograms: Drive 5, Damage Control 2, Laser Battery 1\n{LISTS}\n"
        "Life Support: 200 days\nNotes: once had HP 50",
        f"{LINE}\nWeapons: LC (jammed, see p. 2), LB (x2), RB (x4), T (x2)\n"
        "Defenses: RH, ICM (x4)\n\nThis is the ship that we used.",
        "| Name | HP | ADF | MR | DCR | Weapons | Defenses |\n|---|---|---|---|---|---|---|\n"
        "| Lancer | 40 | 4 | 3 | 70 | LC, LB 2, RB 4, T 2 | RH, ICM 4 |",
        f"{LINE} Crew 30 Weapons LC, LB x2, RB 4x, T 2x Defenses RH, 4 ICM's",
        f"{LINE}\nLength: 100 m\nLC, [Laser Battery](wiki/LB) x2 (+10%), RB (aft, x4), T2\n"
        "Other: RH, ICM x4",
        f"{LINE}\nWeapons: LC, 2 LB, four (4) RB, a torpedo launcher with 2 torpedoes\n"
        "Defenses: RH, ICM launcher (4 ICMs)\nThanks for looking!",
        f"{LINE}\nWeapons: LC[2], LB[x2], RB[4], T (x2)\nDefenses: RH, ICM (x4)\n[2] See errata.",
        f"{LINE}\nWeapons: LC, LB x2, RB (2+2), T (1 loaded + 1 reload)\nDefenses: RH, ICM (x4)",
        f"{LINE}\nWeapons: LC, LB x2,\n\nStar Frontiersman 12\n\nRB x4, T x2\nDefenses: RH, ICM x4",
        f"{LINE}\nWeapons:\n- LC\n- 2 LB\n\f\nPage 12\n\n- RB x4\n- T x2\nDefenses: RH, ICM x4",
        f"{LINE}\nBatteries: laser x2, rocket x4\nWeapons: LC, T x2\nDefenses: RH, ICM x4",
        f"{LINE}\nWeapons: LC, LB x2,\n23\nRB x4, T (x2)\n24\nDefenses: RH,\nPage 25\nICM x4",
        f"{LINE}\nWeapons: LC, LB[2], RB[4], T[2]\nDefenses:\n[1] RH\n[4] ICM\nCrew:\n[2] gunners",
        f"HP  ADF  MR  DCR\n40  4    3   70\n{LISTS}",
        f"{LINE}\nWeapons: LC, LB, LB, RB, T\nAmmo: RB x4, T x2\nDefenses: RH, ICM (x4)",
    ],
)
def test_every_notation_gives_the_same_ship(text):
    (printed,) = read_ships(text)
    assert (printed.stated_figures, printed.count_equipment()) == (FIGURES, FIT)


@pytest.mark.parametrize("separator", ["\n", "\n\n", "\n\n-----\n\n"])
def test_several_ships(separator):
    posts = [
        f"Raiders\n\nFirst\n{LINE}\n{LISTS}",
        "Fighter\nHS 1 HP 8\nWeapons: AR x3\nDefenses: RH",
        "Hauler\nHS 10 HP 50\nWeapons: none",
    ]
    ships = read_ships(separator.join(posts))
    assert [
        (printed.ship.name, printed.stated_figures.get("hull"), printed.count_equipment())
        for printed in ships
    ] == [
        ("First", None, FIT),
        ("Fighter", 1, {"AR": 3, "RH": 1}),
        ("Hauler", 10, {}),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{LINE}\nWeapons: LC, phaser", "line 2: unknown weapon or defense 'phaser'"),
        (f"{LINE}\nWeapons: LC,\n  torpedp x2", "line 3: .*did you mean 'torpedo'"),
        (f"{LINE}\nWeapons: LB: 2, Phaser: 2", "line 2: unknown"),
        (f"{LINE}\nWeapons: LC\nDefenses: RH\n  cloak", "line 4: unknown"),
        (f"Lancer\nADF 4 MR 3\n{LISTS}", "line 2: 'Lancer' has no HP"),
        (f"{LINE}\nWeapons: LC 2 LB", "line 2: cannot tell"),
        (f"{LINE}\nWeapons: T x5000", "line 2: .*limit"),
        (f"{LINE}\nRailgun x2, LC", "line 2: unknown"),
        (f"{LINE}\nWeapons:\n- LC\n\n- Railgun\nDefenses: RH", "line 5: unknown"),
        (f"{LINE}\nDefenses: RH (also ICM x4)", "line 2: .*brackets"),
        ("HP 4O ADF 4", "line 1: HP must be a whole number"),
        (f"{LINE}\nWeapons: LC LB 2 RB", "line 2: cannot tell which item the 2 counts"),
        (f"{LINE}\nWeapons: LB or 2 AR", "line 2: .*choice"),
        (f"{LINE}\nWeapons:\nLC\nRailgun\nLB", "line 4: unknown"),
        (f"{LINE}\nWeapons: T x2\nAmmo: T x8", "line 3: T has two counts"),
        (f"{LINE}\nADF 2", "line 2: gives ADF as 2, after 4"),
        ("HP 40\nADF 3/2", "line 2: ADF .3.2. must be what is left"),
        ("HP 40\nADF: -2", "line 2: ADF must be a whole number"),
        ("HP 40\nADF: varies MR 3", "line 2: cannot tell the ship's ADF"),
        ("HP 40 ADF 4\nNotes: MR 2 if towing", "line 2: cannot tell the ship's MR"),
        ("|HP|ADF|MR|\n|9|1|1|\n|9|?|1|", "line 3: cannot tell the ship's ADF"),
        ("|HP|ADF|MR|\n|9|1|1|\n|9|1|", "line 3: this row has 2 cells"),
        ("Ship HP ADF MR\nWing 2 9 1 1", "line 2: cannot tell which column"),
        ("", "no stat block"),
        ("Hello there", "no stat block"),
    ],
)
def test_error_includes_line_number(text, message):
    with pytest.raises(InputError, match=message):
        read_ships(text)


@pytest.mark.parametrize(
    ("text", "hull", "source"),
    [
        ("Frigate (HS 7)\nHP 40 DCR 38", 7, ""),
        ("Brave (Light Cruiser)\nHP 40 DCR 38", 14, "from the official light-cruiser"),
        ("Brave\nHP 40 DCR 38", 6, "from its DCR of 38"),
        ("Brave\nHP 15 DCR 38", 6, "from its DCR of 38"),
        ("Brave\nHP 60 DCR 38", 6, "from its DCR of 38"),
        ("Brave\nHP 14 DCR 38", None, ""),
        ("Brave\nHP 61 DCR 38", None, ""),
        ("Brave\nHP 15 DCR 50", None, ""),
        ("Brave\nHP 40 DCR 39", None, ""),
    ],
)
def test_hull_size_source(text, hull, source):
    (printed,) = read_ships(text)
    assert (printed.ship.hull, printed.hull_source.partition(",")[0]) == (hull, source)


@pytest.mark.parametrize(
    ("items", "mounts", "rounds"),
    [
        ("T", 1, 1),
        ("T x4", 1, 4),
        ("2 T (x8)", 2, 8),
        ("2 torpedo launchers", 2, 2),
        ("2 torpedo launchers with 6 torpedoes", 2, 6),
        ("2 torpedo tubes (3 each)", 2, 6),
        ("T (2 launchers, 8 rounds)", 2, 8),
        ("T, 4 rounds", 1, 4),
        ("T (x4, 2 reloads)", 1, 4),
        ("T (2 fore, 1 aft)", 1, 3),
        ("[T x3]", 1, 3),
        ("T x2, 4 spare torpedoes", 1, 2),
        ("T (in the hold)", 0, 0),
        ("no torpedoes", 0, 0),
    ],
)
def test_launchers_and_their_rounds(items, mounts, rounds):
    ship, torpedo = read_ships(f"HP 40\nWeapons: {items}")[0].ship, CATALOG.find_equipment("T")
    assert (ship.count_mounts(torpedo), ship.count_rounds(torpedo)) == (mounts, rounds)


@pytest.mark.parametrize(
    ("line", "drive"),
    [
        ("Engines: 2 Atomic B", [(2, "atomic", "B")]),
        ("3 class A ion engines", [(3, "ion", "A")]),
        ("Drives: atomic x2", [(2, "atomic", "")]),
        ("Engines: 4", [(4, "", "")]),
        ("Engines: two (chemical, size A)", [(2, "chemical", "A")]),
        ("Engines: 2 ion B, 40 units of fuel", [(2, "ion", "B")]),
        ("Engines: 4 atomic B, 1 ion B", [(4, "atomic", "B"), (1, "ion", "B")]),
        ("Engines:\n- 1 ion C\n- 2 chemical A", [(1, "ion", "C"), (2, "chemical", "A")]),
        ("Engines: none", []),
        ("Spares: 2 ion engines", []),
        ("Programs: Drive 4", []),
    ],
)
def test_engines(line, drive):
    assert list(read_ships(f"{LINE}\n{line}")[0].ship.drive) == drive


@pytest.mark.parametrize(
    ("line", "frame"),
    [
        ("Cargo: 6 units", (6, "", "")),
        ("cargo capacity 6", (6, "", "")),
        ("6 cargo units", (6, "", "")),
        ("Cargo: 200 tons", (None, "", "")),
        ("Cargo: 1.5 units", (None, "", "")),
        ("Hull: Civilian", (None, "civilian", "")),
        ("Hull type: robotic; Cargo: 0; Stealth: energy", (0, "robotic", "energy")),
        ("Stealth: none", (None, "", "")),
    ],
)
def test_cargo_hull_type_and_stealth(line, frame):
    ship = read_ships(f"{LINE}\n{line}")[0].ship
    assert (ship.cargo, ship.hull_type, ship.stealth) == frame


@pytest.mark.parametrize("heading", ["Cargo", "Spares", "Stores", "Programs", "Crew", "Notes"])
@pytest.mark.parametrize("layout", ["{}: {}", "{}:\n{}", "## {}\n\n- {}"])
@pytest.mark.parametrize("piece", ["Laser Battery 1", "2 torpedoes", "Damage Control 2"])
def test_items_under_unrelated_heading_are_skipped(heading, layout, piece):
    (printed,) = read_ships(f"HP 40\nWeapons: LC\n{layout.format(heading, piece)}")
    assert (printed.stated_figures, printed.count_equipment()) == ({"hp": 40}, {"LC": 1})
    assert piece in printed.ignored_text[-1]


def test_each_ship_lists_adjacent_skipped_text():
    first, second = read_ships(
        "Here are two of mine.\n\nDart\nHP 15 Crew: 4\nWeapons: LB (jams), decoy x2\n\n"
        "Wasp\nHP 8 ~~HP 9~~\n\nThanks for looking!"
    )
    assert first.ignored_text == ("Here are two of mine.", "Crew: 4", "(jams), decoy x2")
    assert second.ignored_text == ("~~HP 9~~", "Thanks for looking!")


def test_manual_examples_parse_as_documented():
    (typed,), (generated,), sisters = map(
        read_ships, list_code_blocks(ROOT / "docs" / "auditing.md", "text")
    )
    assert [stats.ship.name for stats in sisters] == ["UPFS Hawk", "UPFS Auk", "UPFS Tern"]
    assert typed.count_equipment() == {"LC": 1, "LB": 2, "RB": 4, "T": 2, "RH": 1, "ICM": 4}
    assert typed.ignored_text == ("(scorched)", "Spares: 1 laser battery")
    assert (generated.ship.stealth, generated.ignored_text) == ("radar", ())


def test_ship_count_limit():
    assert len(read_ships(f"{LINE}\n" * 500)) == 500
    with pytest.raises(InputError, match=r"line 501: .* limit of 500 ships"):
        read_ships(f"{LINE}\n" * 501)


@pytest.mark.parametrize("piece", ["a ", "A\n", "(", "a: ", "a|b\n", "ADF\n4 ", "Name: x\n", "[[a"])
def test_time_is_linear_in_text_length(piece):
    def measure_seconds(count):
        text = f"HP 5\n{piece * count}"
        return min(repeat(lambda: read_ships(text), timer=process_time, number=1, repeat=2))

    assert measure_seconds(2400) < 20 * measure_seconds(300) + 0.05


def test_post_past_the_line_limit_is_refused():
    with pytest.raises(InputError, match="too long"):
        read_ships("a\n" * 500_000)


@pytest.mark.parametrize(
    "text",
    [
        "Dart HP 15 Weapons: LB Defenses: RH Wasp HP 8 Weapons: AR x3",
        "Dart\nHP 15\nWeapons: LB\nDefenses: RH\n\n## Seeker\nHP 8\nWeapons: AR x3",
        "| | Dart | Seeker |\n|---|---|---|\n| HP | 15 | 8 |\n| Weapons | LB | AR x3 |\n"
        "| Defenses | RH | - |",
    ],
    ids=["one line", "a part's name", "columns"],
)
def test_ship_boundary(text):
    ships = read_ships(text)
    assert [printed.count_equipment() for printed in ships] == [{"LB": 1, "RH": 1}, {"AR": 3}]


def test_missing_dcr_is_derived_from_hull_size():
    assert read_ships("HS 6 HP 30")[0].ship.dcr == 38


FRAGMENTS = st.sampled_from(
    [
        *"()[]:,;|/\n\n x*-",
        "HP",
        "HP 9",
        "ADF",
        "Weapons:",
        "Modifiers:",
        "Name:",
        "LB",
        "T",
        "2",
        "0",
        "grade 1",
        "HS 99",
        "craft",
        "Engines:",
        "Cargo:",
        "Cost:",
        "Notes:",
        "Hull",
        "MR",
        "Fighter",
        "\t",
        "٣",
        "9" * 30,
    ]
)
# `st.text` takes seconds to index Unicode's categories on its first use in a checkout.
CODE_POINTS = st.integers(0, 0x7F) | st.integers(0x80, 0xD7FF) | st.integers(0xE000, 0x10FFFF)
WORDS = st.lists(CODE_POINTS.map(chr), max_size=3).map("".join)


@settings(max_examples=400)
@given(st.lists(FRAGMENTS | WORDS, max_size=25).map(" ".join))
def test_random_text_gives_ships_or_an_input_error(text):
    with suppress(InputError):
        assert all(printed.ship.hp > 0 for printed in read_ships(f"HP 5\n{text}"))


def test_ambiguous_page_number_or_count_is_refused():
    with pytest.raises(InputError, match="line 3: the 23 alone on this line"):
        read_ships(f"{LINE}\nWeapons: LC, LB\n23\nDefenses: RH")


@pytest.mark.parametrize("typed", ["2 twin laser batteries", "3 dual LB", "2 x quad AR launchers"])
def test_count_of_twin_mounts_is_refused(typed):
    with pytest.raises(InputError, match=r"line 2: .* could mean"):
        read_ships(f"{LINE}\nWeapons: {typed}")


def test_magazine_count_is_round_count():
    (printed,) = read_ships(f"{LINE}\nWeapons: twin LB (x2), Torpedo magazine 4")
    assert printed.count_equipment() == {"LB": 2, "T": 4}


@pytest.mark.parametrize("signature", ["John", "John Smith", "Tom M.", "John (GM)"])
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_signature_below_a_bulleted_list_is_skipped_and_listed(signature, gap):
    text = gap.join(["HP 20\nWeapons:", "- LC", "- LB"]) + f"\n\n- {signature}"
    (printed,) = read_stat_blocks(text, CATALOG)
    assert printed.count_equipment() == {"LC": 1, "LB": 1}
    assert printed.ignored_text == (signature,)


@pytest.mark.parametrize(
    "ending", ["- Plasma cannon", "- Railgun\n- LB", "- Railgun\nDefenses: RH"]
)
def test_unknown_weapon_after_a_blank_line_is_not_a_signature(ending):
    with pytest.raises(InputError, match="line 5: unknown weapon"):
        read_stat_blocks(f"HP 20\nWeapons:\n- LC\n\n{ending}", CATALOG)
