"""Forum posts: their content, their escaping, and reading them back."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from sfopt import InputError, format_post, load
from sfopt.common.fields import validate_label
from sfopt.games.knight_hawks.combatant import Damage
from sfopt.games.knight_hawks.statblocks.reading import read_stat_blocks
from tests.build import build_report, build_rulebook
from tests.games.knight_hawks.statblocks.test_writing import (
    AMBIGUOUS_WORDS,
    generate_legal_designs,
    normalize_order,
)

CATALOG = build_rulebook().catalog
FORMATS = ["text", "markdown", "bbcode"]
HOSTILE_FRAGMENTS = [
    *AMBIGUOUS_WORDS,
    *("[/code]", "[code]", "[b]", "[url=x]", "<script>", "</pre>", "```", "`", "~~x~~", "_x_", "#"),
    *("@everyone", "https://example.com", "www.example.com", "[a](b)", "![a](b)", ":smile:", "{}"),
    *('", "', "“", "”", r"\u0041", "Names:", 'Name: "', "Cost: 5", "format =", "Scores", "Frigate"),
    *("rules. Scores: ", "Seeker Plus", "3 x", "1.", "-", ">", ",", "\xa0", "\u200d", "🚀", "²"),
    "\U000e0067",
]
NAMES = (
    st.lists(st.sampled_from([*HOSTILE_FRAGMENTS, *[" "] * 20]), min_size=1, max_size=5)
    .map(lambda fragments: validate_label("".join(fragments)))
    .filter(bool)
)


def read_ships(post):
    return [normalize_order(printed.ship) for printed in read_stat_blocks(post, CATALOG)]


def list_combatants(ships):
    return [normalize_order(ship.combatant) for ship in ships]


@cache
def build_sample_ships():
    counts = {"munn": 8, "moffett": 2, "lane": 2}
    designs = [generate_legal_designs(rules, count) for rules, count in counts.items()]
    ships = load([designs, ",".join(CATALOG.official)])
    damaged = []
    for ship in ships:
        combatant = ship.combatant
        damage = Damage(
            hp=combatant.hp - 1,
            adf=0,
            knocked_out={mount.item.code: 1 for mount in combatant.mounts[:1]},
            spent={each.item.code: 1 for each in combatant.loads[:1]},
        )
        damaged.append(ship.replace(damage=damage))
    return ships + damaged


def assert_markup_is_inert(post, format):
    """Assert that `post` has no markup but its own."""
    if format == "bbcode":
        blocks = re.findall(r"(?s)\[code\]\n(.*?)\n\[/code\]", post)
        assert not re.search(r"\[[/a-z]|<", "".join(blocks))
        prose = re.sub(r"(?s)\[code\].*?\[/code\]", "", post)
        prose = re.sub(r"(?m)^(\[[bui]\])+|(\[/[bui]\])+$", "", prose)
    elif format == "markdown":
        tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(post)
        assert {t.type.split("_")[0] for t in tokens} == {"heading", "paragraph", "inline", "fence"}
        assert not any("`" in token.content for token in tokens)
        *inline, _footer = [token for token in tokens if token.type == "inline"]
        assert {child.type for token in inline for child in token.children} == {"text"}
        prose = " ".join(token.content for token in inline)
    else:
        prose = post
    assert not re.search(r"\[[/a-z]|[<`*_@#]|~~|://|www\.\w|:smile:|&amp;", prose)


@settings(max_examples=60)
@given(
    st.randoms(use_true_random=True),
    st.lists(NAMES, min_size=1, max_size=9, unique=True),
    NAMES,
    NAMES,
)
def test_post_with_hostile_names_is_inert_and_round_trips(rng, names, title, label):
    classes = rng.sample(build_sample_ships(), rng.randint(1, 3))
    ships = [
        replace(classes[index * len(classes) // len(names)], name=name, ship_class=label)
        for index, name in enumerate(names)
    ]
    for format in FORMATS:
        post = format_post(ships, format, title=title)
        assert_markup_is_inert(post, format)
        assert read_ships(post) == list_combatants(ships)


@pytest.mark.parametrize("format", FORMATS)
def test_sister_ships_share_a_block_and_survive_a_quoted_reply(format):
    post = format_post("12xfrigate,fighter", format)
    assert post.count("HP 40") == 1
    assert re.search(r"12 x Frigate, \\?~2,000,000 Cr each", post)
    reply = "".join(f"> {line}\r\n" for line in post.splitlines())
    assert read_ships(reply) == list_combatants(load("12xfrigate,fighter"))


@pytest.mark.parametrize("name", ["Frigate", "HP 9 Armor", "[" * 200], ids=lambda name: name[:10])
def test_name_does_not_change_any_figure(name):
    for ship in build_sample_ships():
        sisters = [replace(ship, name=name), replace(ship, name="Auk")]
        for ships in (sisters, sisters[:1]):
            assert read_ships(format_post(ships, "text")) == list_combatants(ships)


def test_price_is_marked_only_if_estimated():
    priced = [ship for ship in build_sample_ships() if ship.cost]
    assert {ship.is_estimated for ship in priced} == {True, False}
    for ship in priced:
        title = format_post(ship, "text").splitlines()[0]
        assert title.endswith(f", {'~' * ship.is_estimated}{ship.rulebook.format_money(ship.cost)}")


def test_reposted_ship_keeps_its_price(tmp_path):
    (tmp_path / "post.md").write_text(format_post("frigate"), encoding="utf-8")
    assert format_post(tmp_path / "post.md", "bbcode") == format_post("frigate", "bbcode")


@pytest.mark.parametrize("format", FORMATS)
def test_pasted_hull_type_is_inert(format):
    (ship,) = load("frigate")
    assert_markup_is_inert(format_post(ship.replace(hull_type="[/code]@all```"), format), format)


def test_illegal_design_is_labelled():
    assert "Not legal" in format_post(build_report(hull=1, weapons=["DC"]))


@pytest.mark.parametrize(
    ("arguments", "message"), [(("frigate", "html"), "format"), (([],), "at least one ship")]
)
def test_invalid_argument_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        format_post(*arguments)


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (r'"Auk", "\u001b[2J"', "line 1: .* control character"),
        (", ".join(['"Auk"'] * 2001), "line 1: names more than the limit of 2,000"),
    ],
    ids=["control character", "too many"],
)
def test_invalid_name_list_is_refused(names, message):
    with pytest.raises(InputError, match=message):
        read_ships(f"Names: {names}\nHP 20")


@pytest.mark.parametrize(
    ("command", "notice"),
    [
        ("best --hull 3 --budget 1M --what-if", "Proven optimal"),
        ("best --hull 3 --budget 1M --pick 2", "Saved"),
        ("best --rules moffett --hull 3", "Proven optimal"),
        ("best --rules lane --hull 3", "Proven optimal"),
        ("frontier --hull 2 --points 2 --pick 1", "firepower|combat"),
        ("audit frigate", "can be built"),
        ("refit owned.toml --budget 100k", "Before"),
        ("repair owned.toml", "made whole"),
        ("fleet --official --budget 8M --seed 1 --crew", "Seed 1"),
        ("counter fighter --hull 2 --battles 20 --seed 1", "best found"),
    ],
)
def test_command_prints_only_a_post_of_the_saved_ships(sfopt, minimal_trials, command, notice):
    Path("owned.toml").write_text('hull = 4\nweapons = ["LB"]\ndamage = { hp = 9 }')
    result = sfopt(f"{command} --format bbcode --save saved.toml")
    assert result.code == 0
    assert re.search(notice, result.err)
    assert re.fullmatch(r"(?s)\[b\].*\[i\]Scored by sfopt[^\n]*\[/i\]\n", result.out)
    actual, expected = (
        [replace(ship, name="") for ship in ships]
        for ships in (read_ships(result.out), list_combatants(load("saved.toml")))
    )
    assert actual == expected


def test_runners_up_are_posted_without_fleet_totals(sfopt):
    post = sfopt("best --hull 3 --budget 1M --top 3 --name Auk --format markdown").out
    assert [ship.name for ship in read_ships(post)] == ["Auk 1", "Auk 2", "Auk 3"]
    assert "Fleet" not in post


def test_full_thrust_post_has_its_price_and_an_escaped_name(sfopt):
    post = sfopt("best --rules full-thrust --budget 10 --name [/code] --format bbcode").out
    assert re.match(r"\[b\].*, ~?[\d.]+ points\[/b\]", post)
    assert_markup_is_inert(post, "bbcode")


def test_check_reports_violations_on_standard_error(sfopt):
    Path("bad.toml").write_text('hull = 1\nweapons = ["DC"]')
    result = sfopt("check bad.toml --format text")
    assert (result.code, result.out) == (1, format_post("bad.toml", "text"))
    assert "Not legal under the munn rules:" in result.err


def test_infeasible_request_prints_no_post(sfopt):
    result = sfopt("best --hull 3 --budget 1 --format markdown")
    assert (result.code, result.out) == (1, "")
    assert "No design fits" in result.err


@pytest.mark.parametrize("options", ["--format markdown --json", "--format html"])
def test_invalid_format_option_is_refused(sfopt, options):
    result = sfopt(f"check frigate {options}")
    assert (result.code, result.out) == (2, "")
    assert "--format" in result.err
