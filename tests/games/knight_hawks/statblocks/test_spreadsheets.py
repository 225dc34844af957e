"""Ships in CSV, TSV and other tables."""

import pytest

from sfopt import InputError
from sfopt.games.knight_hawks.statblocks.reading import read_stat_blocks
from tests.build import build_rulebook

CATALOG = build_rulebook().catalog
EXPECTED = [
    ("Auk", {"hp": 20, "adf": 4, "mr": 2}, {"LB": 2, "T": 3, "RH": 1}),
    ("Eider", {"hp": 45, "adf": 1, "mr": 3}, {"LC": 1}),
]


def read_ships(text):
    return [
        (printed.ship.name, printed.stated_figures, printed.count_equipment())
        for printed in read_stat_blocks(text, CATALOG)
    ]


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
@pytest.mark.parametrize(
    "table",
    [
        "Wing|Name|HP|ADF|MR|Weapons|Defenses\nRed|Auk|20|4|2|LB x2 T x3|RH\n|Eider|45|1|3|LC|",
        'Name|Weapons|HP|ADF|MR|RH\nAuk|"LB x2\n\nT x3"|20|4|2|1\nEider|LC|45|1|3|0',
        "Name|HP|ADF|MR|Weapon 1|Weapon 2|Defense 1\nAuk|20|4|2|2 LB|T(3)|RH\nEider|45|1|3||LC|-",
        "Name|HP|ADF|MR|Weapon|Qty|Weapon|Ammo|RH\nAuk|20|4|2|LB|2|T|3|x\nEider|45|1|3|LC|1|||",
        "Name|HP|ADF|MR|Weapons||Defenses\nAuk|20|4|2|LB x2|T x3|RH\nEider|45|1|3||LC|",
        "Name|HP|ADF|MR|Weapons|RH\nAuk|20|4|2|LB x2|y\n||||T x3|\nEider|45.0|1|3|LC|n",
        "Name|HS|HP|ADF|MR|LC|LB|T|RH\nAuk||20|4|2|no|2|3|TRUE\nEider||45|1|3|yes|0||FALSE",
        "Name|HP|HP (current)|ADF|MR|Weapons\nAuk|20|9|4|2|2 LB + 3 T + RH\nEider|45|45|1|3|LC",
        'Name|HP|ADF|MR|Weapons|Ammo|RH\nAuk|20|4|2|"T, LB x2"|3|1\nEider|45|1|3|LC|0|',
        "|Auk|Eider\nHP|20|45\nADF|4|1\nMR|2|3\nNotes||\nWeapons|LB x2|LC\nT|3|\nRH|✓|✗",
    ],
)
def test_spreadsheet_layout(table, delimiter):
    assert read_ships(table.replace("|", delimiter)) == EXPECTED


def test_named_row_starts_a_ship_after_any_text():
    text = "Tug\nHP 9\nWeapons: DC\n\nCargo:\nWeapons: LB\n\n"
    text += "Name,HP,ADF,MR,Weapons\nEider,45,1,3,LC"
    assert read_ships(text) == [("Tug", {"hp": 9}, {"DC": 1}), EXPECTED[1]]


def test_sheet_of_labels_and_values():
    text = 'Name,Auk\nHP,20\nADF,4\nMR,2\nWeapons,"LB x2, T x3"\nRH,TRUE\nStasis screen,FALSE'
    assert read_ships(text) == EXPECTED[:1]


def test_fixed_width_row_with_blank_cells():
    text = "Ship   HS  HP  ADF  MR  Weapons\nEider      45  1    3   LC"
    assert read_ships(text) == EXPECTED[1:]


@pytest.mark.parametrize(("cell", "adf", "mr"), [("4/2/2026", 4, 2), ("3-Mar", 3, 3)])
def test_date_that_keeps_the_order_of_adf_and_mr_is_read(cell, adf, mr):
    assert read_ships(f"Name,HP,ADF/MR\nAuk,20,{cell}")[0][1] == {"hp": 20, "adf": adf, "mr": mr}


@pytest.mark.parametrize(
    "cell", ["4-Feb", "Apr-02", "2026-04-02", "02.04.2026", "2 April 2026", "04-Mär", "4月2日"]
)
def test_ambiguous_date_is_refused(cell):
    with pytest.raises(InputError, match=f"line 3: ADF/MR is the date '{cell}'"):
        read_ships(f"Name,HP,ADF/MR\nEider,45,1/3\nAuk,20,{cell}")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("HP 20 ADF/MR: 4-Feb", "line 1: ADF must be a whole number"),
        ("Name,HP,MR,RH\nAuk,20,2,maybe", "line 2: RH must be a count, yes or no, not 'maybe'"),
        ("Name,HP,ADF,MR\nAuk,20,4,2\nEider,,1,3", "line 3: 'Eider' has no HP"),
        ("HP,ADF,MR\n20,4,2\n,1,3", "line 3: the ship that starts here has no HP"),
        ("Name,HP,HP,MR\nAuk,20,25,2", "line 2: gives HP as 25, after 20"),
        ('Name,HP,MR,Weapons\nAuk,20,2,"LB\nrailgun"', "line 3: unknown weapon"),
        ("Name,HP,ADF,MR\nAuk,20,4", "line 2: this row has 3 cells"),
    ],
)
def test_invalid_cell_error_includes_line_number(text, message):
    with pytest.raises(InputError, match=message):
        read_ships(text)


@pytest.mark.parametrize("delimiter", [",", ";", "\t", " | "])
@pytest.mark.parametrize(
    "rows",
    [
        "Auk|20|4|2|LB|2|RH\nAuk|20|4|2|T|3|RH\nEider|45|1|3|LC|1|-",
        "Auk|20|4|2|LB|2|RH\nEider|45|1|3|LC|1|-\nAuk|20|4|2|T|3|-",
        "Auk|20|4|2|LB|1|RH\nAuk|20|4|2|LB|1|RH\nAuk|20|4|2|T|3|RH\nEider|45|1|3|LC|1|-",
    ],
)
def test_rows_that_repeat_name_and_figures_are_one_ship(rows, delimiter):
    table = f"Ship|HP|ADF|MR|Weapon|Qty|Defenses\n{rows}"
    assert read_ships(table.replace("|", delimiter)) == EXPECTED


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("Auk;20;4;LB\nAuk;20;4;LB", [{"LB": 1}, {"LB": 1}]),
        ("Auk;20;4;LB\nAuk;25;4;LC", [{"LB": 1}, {"LC": 1}]),
        (";20;4;LB\n;20;4;LC", [{"LB": 1}, {"LC": 1}]),
        ("Auk;20;4;LB, T\nAuk;20;4;LB, LC", [{"LB": 1, "T": 1}, {"LB": 1, "LC": 1}]),
    ],
    ids=["identical", "other figures", "unnamed", "whole lists"],
)
def test_similar_rows_are_separate_ships(rows, expected):
    assert [fit for *_, fit in read_ships(f"Ship;HP;ADF;Weapons\n{rows}")] == expected


@pytest.mark.parametrize("gap", ["\n", "\n\n", "\n\n\n"])
@pytest.mark.parametrize("delimiter", [",", ";", "\t", " | ", "   "])
def test_weapon_table_may_have_blank_lines_between_rows(delimiter, gap):
    table = gap.join(["Weapon|Qty|Range", "Laser battery|2|9", "T|3|4"]).replace("|", delimiter)
    text = f"Auk\nHP 20 ADF 4 MR 2\n\n{table}\n\nDefenses: RH\n\nEider\nHP 45 ADF 1 MR 3\nGuns: LC"
    assert read_ships(text) == EXPECTED
