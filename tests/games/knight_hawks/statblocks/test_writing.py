"""Whatever sfopt prints reads back as the same ship."""

from collections import Counter
from dataclasses import replace
from itertools import islice
from pathlib import Path
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sfopt import Request, audit, html_sheets, load, markdown_sheets
from sfopt.games.knight_hawks.combatant import Combatant, Load, Mount
from sfopt.games.knight_hawks.statblocks.reading import read_stat_blocks
from sfopt.games.knight_hawks.statblocks.words import RESERVED
from sfopt.games.knight_hawks.statblocks.writer import format_stat_block
from sfopt.games.ships import PrintedShip, build_official_ship
from tests.build import build_report, build_rulebook

RULEBOOK = build_rulebook()
CATALOG = RULEBOOK.catalog
AMBIGUOUS_WORDS = [
    *("HP 40", "ADF 9", "Weapons:", "Seeker", "Mine", "Fighter", "<b>", "**", "Brave", "The", "LB"),
    *('"', "|", "Zoé", "Armor", "Crew", "\\", "&amp;", "(x2)", "Laser", "Ship", "Class", "Atomic"),
]


def read_ships(text):
    return [printed.ship for printed in read_stat_blocks(text, CATALOG)]


def normalize_order(ship):
    return replace(ship, mounts=Counter(ship.mounts), loads=Counter(ship.loads))


@st.composite
def draw_combatant(draw):
    mounts, loads = [], []
    for item in draw(st.lists(st.sampled_from(CATALOG.equipment), unique=True)):
        grades = st.integers(0, 3 if item.kind == "beam" else 0)
        kinds = st.lists(st.tuples(st.integers(0, 3), grades), min_size=1, max_size=3, unique=True)
        is_weapon = item.code in CATALOG.weapons
        mounts += [
            Mount(item, draw(st.integers(1, 12 if is_weapon else 1)), *kind)
            for kind in draw(kinds)[: 3 if is_weapon else 1]
        ]
        slots = st.lists(
            st.sampled_from(list(CATALOG.warheads)),
            max_size=getattr(item, "warheads", 0),
            unique=True,
        )
        max_load_count = 3 if item.is_launcher else 0
        for names in draw(st.lists(slots, max_size=max_load_count, unique_by=frozenset)):
            warheads = CATALOG.find_warheads("+".join(names)) if names else ()
            loads.append(Load(item, draw(st.integers(1, 40)), warheads))
    words = st.sampled_from(AMBIGUOUS_WORDS) | st.sampled_from(sorted(RESERVED)).map(str.capitalize)
    name = " ".join(draw(st.lists(words, max_size=3)))
    figures = [draw(st.integers(1, 200)) for _ in range(4)]
    hangar = draw(st.dictionaries(st.integers(1, 7), st.integers(1, 9), max_size=2))
    return Combatant(
        name,
        draw(st.integers(1, 20)),
        *figures,
        draw(st.integers(0, 20)),
        tuple(mounts),
        tuple(loads),
        hangar,
    )


@settings(max_examples=150)
@given(st.lists(draw_combatant(), min_size=1, max_size=2), st.booleans())
def test_random_stat_block_round_trips(ships, inline_modifiers):
    actual = read_ships(
        "\n\n".join(
            format_stat_block(ship, CATALOG, inline_modifiers=inline_modifiers) for ship in ships
        )
    )
    assert list(map(normalize_order, actual)) == list(map(normalize_order, ships))


def sample_munn_options(rng, hull):
    options = {
        "hull_type": rng.choice(["cargo", "robotic", "special"]),
        "engine": rng.choice(["ion", "chemical"]),
        "engines": CATALOG.hulls[hull].engines + 1,
        "oversized_engines": 1,
        "other_engines": {"ion": 1},
        "armor": rng.randint(1, hull),
        "reinforcement": 5,
        "battlepods": 1,
        "cargopods": 1,
        "stealth": rng.choice(["radar", "energy"]),
        "hangar": {rng.randint(1, 2): 1},
    }
    return dict(rng.sample(list(options.items()), 4))


def generate_design(rng, rules):
    hull = rng.randint(3, 20)
    beam = {"type": rng.choice(["LC", "LB", "EB"]), "count": rng.randint(1, 2)}
    rocket = {"type": rng.choice(["AR", "T"]), "count": rng.randint(1, 2), "rounds": 4}
    if rules == "munn":
        beam |= {"grade": rng.randint(0, 3), "mini": rng.randint(0, 2)}
        rocket |= {"warheads": {rng.choice(["guidance", "thermal"]): rng.randint(0, 4)}}
    options = {
        "munn": sample_munn_options(rng, hull),
        "moffett": {"atmospheric": rng.random() < 0.5},
        "lane": {"hull_type": rng.choice(["military", "civilian"]), "engine": "ion"},
    }
    return build_report(
        rules=rules,
        name=" ".join(rng.sample(AMBIGUOUS_WORDS, 2)),
        hull=hull,
        weapons=[beam, rocket],
        defenses=["RH", {"type": "ICM", "rounds": rng.randint(1, 6)}][: rng.randint(0, 2)],
        **options[rules],
    )


def generate_legal_designs(rules, count):
    rng = Random(rules)
    candidates = (generate_design(rng, rules) for _ in range(20 * count))
    designs = list(islice((design for design in candidates if design.legal), count))
    assert len(designs) == count
    return designs


def test_generated_designs_cover_every_feature():
    bills = " ".join(
        part.name for design in generate_legal_designs("munn", 25) for part in design.bill
    )
    features = "armor grade mini warhead hangar stealth battlepod cargopod ion robotic"
    assert [word for word in features.split() if word not in bills] == []


@pytest.mark.parametrize(("rules", "count"), [("munn", 25), ("moffett", 6), ("lane", 6)])
def test_legal_design_round_trips_and_is_buildable(rules, count):
    designs = generate_legal_designs(rules, count)
    rulebook = designs[0].rulebook
    ships = [rulebook.build_combatant(design.design) for design in designs]
    texts = [
        "\n".join(design.stat_block for design in designs),
        "\n\n".join(format_stat_block(ship, CATALOG, inline_modifiers=True) for ship in ships),
        "\n".join(markdown_sheets(design) for design in designs),
    ]
    for text in texts:
        assert list(map(normalize_order, read_ships(text))) == list(map(normalize_order, ships))
    pasted = read_stat_blocks(texts[-1], rulebook.catalog)
    verdicts = audit(
        [PrintedShip(rulebook=rulebook, name=stats.ship.name, printed=stats) for stats in pasted],
        Request(rules=rules),
    )
    assert [(verdict.spec.rulebook.name, verdict.buildable) for verdict in verdicts] == [
        (rules, True)
    ] * count


@pytest.mark.parametrize("crew", ["", "--crew"])
def test_sheet_of_official_ships_round_trips(sfopt, crew):
    assert sfopt(f"sheet {','.join(CATALOG.official)} {crew} --out all.md").code == 0
    printed = read_stat_blocks(Path("all.md").read_text(encoding="utf-8"), CATALOG)
    ships = [build_official_ship(RULEBOOK, key).combatant for key in CATALOG.official]
    assert [format_stat_block(stats.ship, CATALOG) for stats in printed] == [
        format_stat_block(ship, CATALOG) for ship in ships
    ]


@pytest.mark.parametrize(
    "options",
    [
        "--hull 8 --budget 3M --stealth radar --engine ion",
        "--hull 3 --budget 1M --mini 2 --top 2 --name 'HP 9 Special'",
        "--role freighter --hull 6",
        "--rules lane --hull 6",
        "--rules moffett --hull 4 --top 3",
    ],
)
def test_terminal_output_round_trips(sfopt, options):
    output = sfopt(f"best {options} --save ship.toml").out
    ship = load("ship.toml")[0].combatant
    for text in (output, sfopt("check ship.toml").out, sfopt("check ship.toml --working").out):
        (parsed,) = read_ships(text)
        assert normalize_order(replace(parsed, name="")) == normalize_order(replace(ship, name=""))


def test_stat_block_and_sheet_state_the_miniaturization_level():
    design = build_report(hull=8, weapons=[{"type": "LB", "count": 2, "mini": 2, "grade": 1}])
    assert "Modifiers: 2 LB grade 1 (+5%) mini 2 (repair -20%)" in design.stat_block
    assert "mini 2 (repair -20%)" in markdown_sheets(design)
    assert "mini 2 (repair -20%)" in html_sheets(design)


@pytest.mark.parametrize(
    "modifier", ["mini 2", "miniaturization level 2", "repair -20%", "mini 2 (repair -50%)"]
)
def test_miniaturization_level_is_read_or_implied_by_the_repair_penalty(modifier):
    for text in (f"Weapons: LB\nModifiers: 1 LB {modifier}", f"Weapons: LB [1 {modifier}]"):
        (ship,) = read_ships(f"HP 20\n{text}")
        assert [mount.mini for mount in ship.mounts] == [2]


# One ship as printed by a release that gave only the repair penalty of a miniaturized mount.
RELEASED_BLOCKS = [
    """Name: "Seeker [b]"
HS 8 HP 30/40 ADF 3 MR 3 DCR 44
Weapons: LB (x3), LC, T (x4)
Defenses: RH
Modifiers: 2 LB grade 1 (+5%) repair -20%; 1 LB repair -10%; 1 LC repair -30%;
  1 T repair -10%; 2 T guidance
Engines: 4 atomic B; Hull type: military; Cargo: 2
Knocked out: LB""",
    """Name: "Seeker [b]"
HS 8 HP 30/40 ADF 3 MR 3 DCR 44
Weapons: LB (x3) [2 grade 1 (+5%) repair -20%; 1 repair -10%],
         LC [1 repair -30%],
         T (x4) [1 repair -10%; 2 guidance]
Defenses: RH
Engines: 4 atomic B; Hull type: military; Cargo: 2
Knocked out: LB""",
    r"""## Seeker \[b\]

> Name: "Seeker \[b\]"
> HS 8 HP 30/40 ADF 3 MR 3 DCR 44
> Weapons: LB (x3), LC, T (x4)
> Defenses: RH
> Modifiers: 2 LB grade 1 (+5%) repair -20%; 1 LB repair -10%; 1 LC repair -30%;
> 1 T repair -10%; 2 T guidance
> Engines: 4 atomic B; Hull type: military; Cargo: 2
> Knocked out: LB""",
]


@pytest.mark.parametrize("text", RELEASED_BLOCKS, ids=["stat block", "terminal", "sheet"])
def test_released_stat_block_reads_back_the_same(text):
    weapons = [
        {"type": "LB", "count": 2, "mini": 2, "grade": 1},
        {"type": "LB", "mini": 1},
        {"type": "LC", "mini": 3},
        {"type": "T", "rounds": 4, "mini": 1, "warheads": {"guidance": 2}},
    ]
    damage = {"hp": 30, "knocked-out": {"LB": 1}}
    design = build_report(
        name="Seeker [b]", hull=8, weapons=weapons, defenses=["RH"], damage=damage
    )
    (ship,) = read_ships(text)
    assert normalize_order(ship) == normalize_order(load(design)[0].combatant)


def test_name_of_part_words_and_filler_round_trips():
    rng = Random(0)
    words = "Seeker Mines Laser Battery Fighter Icms Plus Total Extra Forward Launcher With Hawk"
    names = [" ".join(rng.choices(words.split(), k=rng.randint(1, 4))) for _ in range(200)]
    frigate = build_official_ship(RULEBOOK, "frigate").combatant
    ships = [replace(frigate, name=name) for name in ["Hawk", "Seeker Plus", *names]]
    assert read_ships("\n\n".join(format_stat_block(ship, CATALOG) for ship in ships)) == ships
