"""Random ships, written in random notations among chatter, read back as the same ships."""

from dataclasses import dataclass
from random import Random

import pytest

from sfopt import InputError
from sfopt.games.knight_hawks.statblocks.reading import read_stat_blocks
from tests.build import build_rulebook

CATALOG = build_rulebook().catalog
POST_COUNT = 400
NAMES = ["Tern", "Grey Skua", "UPFS Petrel", "Dunlin II", "Red Knot", "Star of Clarion"]
# Each part's singular and plural, and its launcher if it has one.
WEAPONS = {
    "LC": ("laser cannon", "laser cannons", None),
    "LB": ("laser battery", "laser batteries", None),
    "EB": ("electron battery", "electron beam batteries", None),
    "DC": ("disruptor cannon", "disruptor cannons", None),
    "AR": ("assault rocket", "assault rockets", "assault rocket launcher"),
    "RB": ("rocket battery", "rocket batteries", "rocket battery array"),
    "T": ("torpedo", "torpedoes", "torpedo launcher"),
    "M": ("mine", "mines", "mine spreader"),
}
DEFENSES = {
    "RH": ("reflective hull", "", None),
    "PS": ("proton screen", "", None),
    "SS": ("stasis screen", "", None),
    "MS": ("masking screen", "masking screens", "masking screen launcher"),
    "ICM": ("interceptor missile", "interceptor missiles", "ICM launcher"),
}
PARTS = WEAPONS | DEFENSES
FIGURES = {
    "hull": ["HS", "Hull Size"],
    "hp": ["HP", "Hull Points"],
    "adf": ["ADF", "Acceleration"],
    "mr": ["MR", "Maneuver Rating"],
    "dcr": ["DCR", "Damage Control Rating"],
}
NUMERALS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight"]
REMARKS = [" (gunner skill 3)", " (2 crew)", " - gunner level 4", " (turret 2)", " (range 9)"]
FITTINGS = ["empty hardpoint", "reinforced hull", "2 decoys", "3 gunners", "energy sensor"]
OPENINGS = [
    "Here is what we used last night, after Tom lost his 2 torpedoes.",
    "I think the book frigate is too weak with only one LB.",
    "Thanks for all the comments!",
]
DETAILS = [
    "Crew: 12 (2 torpedo gunners)",
    "Spares: 1 laser battery, 3 torpedoes",
    "Programs: Drive 4, Laser Battery 1, Damage Control 2",
    "Gunner: Rocket Weapons 3",
    "Notes: a refit would add 4 mines",
]
CLOSINGS = [
    *("P.S.\nI forgot the price.", "P.S. 2 more tomorrow", "PS: is an LC too much?", "-M", "-- T"),
    *("Cheers,\nG", "Best, S.", "--\nSeeker", "~ MS", "M.S.", "Let me know if it needs 2 more LB."),
]


@dataclass
class ExpectedShip:
    name: str
    given: dict
    fit: dict


def generate_ship(rng, name):
    given = {"hull": rng.randint(1, 20), "hp": rng.randint(5, 150), "adf": rng.randint(0, 5)}
    given |= {"mr": rng.randint(0, 5), "dcr": rng.randint(20, 200)}
    codes = rng.sample(list(WEAPONS), rng.randint(0, 4))
    codes += rng.sample(list(DEFENSES), rng.randint(0, 3))
    fit = {code: rng.randint(1, 8) if PARTS[code][1] else 1 for code in codes}
    return ExpectedShip(name, given, fit)


def format_item(rng, code, count):
    singular, plural, launcher = PARTS[code]
    if count == 1:
        forms = [code, singular, f"1 {singular}", f"{code} (x1)"]
    else:
        forms = [f"{code} x{count}", f"{code}({count})", f"{count}x {code}", f"{count} {plural}"]
        forms += [f"{singular} (×{count})", f"{NUMERALS[count]} {plural}"]
    if launcher and count > 1:
        forms += [f"{launcher} ({count} rounds)", f"{launcher} with {count} {plural}"]
    item = rng.choice(forms)
    item = item.title() if item.islower() and rng.random() < 0.5 else item
    return item + (rng.choice(REMARKS) if rng.random() < 0.15 else "")


def format_items(rng, ship, parts, magazine=None):
    """Return the entries for `parts`. Some rounds come later in the list, or go to `magazine`."""
    items, loads = [], []
    for code, count in ship.fit.items():
        if code in parts and PARTS[code][2] and count > 1 and rng.random() < 0.25:
            items.append(PARTS[code][2])
            target = loads if magazine is None or rng.random() < 0.5 else magazine
            target.append(f"{count} {PARTS[code][1]}")
        elif code in parts:
            items.append(format_item(rng, code, count))
    if items and rng.random() < 0.2:
        items.insert(rng.randint(0, len(items)), rng.choice(FITTINGS))
    return items + loads or ["none"]


def format_block(rng, ship):
    emphasis = rng.choice(["{}", "{}", "**{}**", "[b]{}[/b]", "<b>{}</b>"]).format
    colon, spelling = rng.choice([" ", ": ", ":", " = "]), rng.randrange(2)
    figures = [emphasis(FIGURES[key][spelling]) + f"{colon}{n}" for key, n in ship.given.items()]
    title = rng.choice(["{}", "Name: {}", "## {}", emphasis("{}")]).format(ship.name)
    lines, magazine = [title, rng.choice(["  ", ", ", " / ", "\n", "\t"]).join(figures)], []
    for label, parts in rng.sample([("Weapons", WEAPONS), ("Defenses", DEFENSES)], 2):
        items, layout = format_items(rng, ship, parts, magazine), rng.randrange(5)
        heading = emphasis(f"{label}:")
        if layout == 0:
            bullet = rng.choice(["", "- ", "* ", "  "])
            lines += [heading, *(bullet + item for item in items)]
        elif layout == 1 and parts is WEAPONS:
            slot = rng.choice(["Hardpoint {}: {}", "Hardpoint {}\n{}", "Slot {} - {}"])
            lines += [slot.format(number, item) for number, item in enumerate(items, start=1)]
        else:
            lines.append(f"{heading} " + rng.choice([", ", "; ", ",\n  "]).join(items))
    lines += [f"Magazine: {', '.join(magazine)}"] if magazine else []
    return "\n".join(lines + rng.sample(DETAILS, rng.randint(0, 1)))


def format_blocks(rng, ships):
    return rng.choice(["\n\n", "\n\n---\n\n"]).join(format_block(rng, ship) for ship in ships)


def build_columns(rng, ships, separator):
    """Return each column as its heading and a cell for each ship."""
    columns = [[rng.choice(FIGURES[k]), *(str(s.given[k]) for s in ships)] for k in FIGURES]
    layout = rng.randrange(3)
    true, false = rng.choice([("TRUE", "FALSE"), ("yes", "no"), ("x", ""), ("1", "0")])
    for label, parts in (("Weapon", WEAPONS), ("Defense", DEFENSES)):
        lists = [format_items(rng, ship, parts) for ship in ships]
        if layout == 0:
            columns.append([f"{label}s", *(separator.join(items) for items in lists)])
        for index in range(max(map(len, lists)) if layout == 1 else 0):
            cells = ("".join(items[index : index + 1]) for items in lists)
            columns.append([f"{label} {index + 1}", *cells])
        for code in parts if layout == 2 else ():
            counts = (ship.fit.get(code, 0) for ship in ships)
            columns.append([code, *({0: false, 1: true}.get(n, str(n)) for n in counts)])
    columns.append(["Notes", *(rng.choice(["", "2 LB on order", "was HP 9"]) for _ in ships)])
    rng.shuffle(columns)
    return [["Name", *(ship.name for ship in ships)], *columns]


def format_table(rng, ships):
    delimiter = rng.choice([",", ";", "\t", "|", "html"])
    is_spreadsheet = delimiter not in ("|", "html")
    columns = build_columns(rng, ships, rng.choice([", ", "\n"]) if is_spreadsheet else ", ")
    rows = columns if len(ships) > 1 and rng.random() < 0.3 else list(zip(*columns, strict=True))
    if delimiter == "html":
        cells = ("".join(f"<td>{cell}</td>" for cell in row) for row in rows)
        return "<table>\n" + "\n".join(f"<tr>{row}</tr>" for row in cells) + "\n</table>"
    if delimiter == "|":
        head, *body = (f"| {' | '.join(row)} |" for row in rows)
        return "\n".join([head, "|---" * len(rows[0]) + "|", *body])
    quoted = ([f'"{c}"' if delimiter in c or "\n" in c else c for c in row] for row in rows)
    return "\n".join(delimiter.join(row) for row in quoted)


@pytest.mark.parametrize("format_ships", [format_blocks, format_table])
def test_random_post_gives_its_ships_or_an_error_with_a_line_number(format_ships):
    error_count = 0
    for seed in range(POST_COUNT):
        rng = Random(seed)
        ships = [generate_ship(rng, name) for name in rng.sample(NAMES, rng.randint(1, 3))]
        opening = f"{rng.choice(OPENINGS)}\n\n" * rng.randrange(2)
        closing = (rng.choice(["\n", "\n\n"]) + rng.choice(CLOSINGS)) * rng.randrange(2)
        text = opening + format_ships(rng, ships) + closing
        try:
            actual = read_stat_blocks(text, CATALOG)
        except InputError as error:
            assert 1 <= error.problems[0].line <= text.count("\n") + 1, text
            error_count += 1
            continue
        assert [
            ExpectedShip(printed.ship.name, printed.stated_figures, printed.count_equipment())
            for printed in actual
        ] == ships, text
        launchers = [
            mount for printed in actual for mount in printed.ship.mounts if mount.item.is_launcher
        ]
        assert all(mount.count == 1 for mount in launchers), text
    assert error_count <= POST_COUNT // 100
