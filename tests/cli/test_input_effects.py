"""Every option and every token of a file either takes effect or produces a message."""

import pytest

PARTY = '[[party]]\nname = "Zik"\nskills = { pilot = 4 }\n'
MULE = 'name = "Mule"\nhull = 5\nweapons = ["LB"]\ndefenses = ["RH"]\n'
DAMAGE = "[damage]\nhp = 12\n"
STAT_BLOCK_TEMPLATE = "Gull\nHS 6 HP 30 ADF 3 MR 3 DCR 38\nWeapons: {}\nDefenses: RH\n"
SCENARIO_TEMPLATE = '[[sides]]\nships = "frigate"\n{}\n[[sides]]\nships = "fighter"\n{}\n'


@pytest.fixture
def convoy(sfopt, working_directory, small_encounters):
    (working_directory / "party.toml").write_text(PARTY)
    sfopt("fleet --faction pirate --versus frigate --scenario convoy --seed 3 --save convoy.toml")


def test_redesign_preserves_party_and_damage(sfopt, working_directory):
    (working_directory / "mule.toml").write_text(MULE + DAMAGE + PARTY)
    assert sfopt("best --from mule.toml --budget 2M --save mule.toml --force").code == 0
    saved = (working_directory / "mule.toml").read_text()
    assert "Zik" in saved and "[damage]" in saved


def test_frontier_design_preserves_party(sfopt, working_directory):
    (working_directory / "mule.toml").write_text(MULE + PARTY)
    sfopt("frontier --from mule.toml --budget 2M --points 2 --pick 1 --save point.toml")
    assert "Zik" in (working_directory / "point.toml").read_text()


def test_repeated_saves_preserve_comments_and_update_header(sfopt, working_directory):
    path = working_directory / "mule.toml"
    path.write_text("# Mule: owes Bob\n" + MULE + "armor = 2 # from Gran Quivera\n" + DAMAGE)
    for budget in ("2k", "4k", "1M"):
        assert sfopt(f"repair mule.toml --budget {budget} --save mule.toml --force").code == 0
        comment = "# Paid again in cash\n" if budget == "4k" else "# Paid in cash\n"
        path.write_text(comment + path.read_text())
    comments = [line for line in path.read_text().splitlines() if line.startswith("#")]
    assert {"# Mule: owes Bob", "# from Gran Quivera", "# Paid again in cash"} <= {*comments}
    assert [line[:12] for line in comments if "HP" in line] == ["# HS 5 HP 25"]


def test_ship_option_selects_in_audit_and_compare(sfopt, working_directory):
    (working_directory / "post.txt").write_text(
        STAT_BLOCK_TEMPLATE.format("LB") + STAT_BLOCK_TEMPLATE.format("LC").replace("Gull", "Tern")
    )
    assert sfopt("audit post.txt --ship tern --save tern.toml").code == 0
    assert "Tern" in (working_directory / "tern.toml").read_text()
    assert sfopt("audit post.txt --ship Nonesuch").code == 2
    comparison = sfopt("compare post.txt frigate --ship Tern").out
    assert "Tern" in comparison and "Frigate" in comparison and "Gull" not in comparison
    assert "--from" in sfopt("best --hull 3 --ship Tern").err


@pytest.mark.usefixtures("convoy")
def test_saved_encounter_supplies_scenario_and_party(sfopt):
    implicit_output = sfopt("battle convoy.toml --battles 50 --seed 1").out
    assert implicit_output.startswith("Convoy") and "Frigate" in implicit_output
    assert sfopt("battle frigate convoy.toml --battles 50 --seed 1").out == implicit_output
    assert sfopt("battle frigate convoy.toml --battles 5 --scenario duel").out.startswith("Duel")
    assert "Zik" in sfopt("sheet convoy.toml --party party.toml").out
    crews = sfopt("crew convoy.toml --party party.toml").text
    assert crews.index("Frigate") < crews.index("Zik")


@pytest.mark.usefixtures("convoy")
def test_endings_count_only_party_ships(sfopt):
    document = sfopt("battle convoy.toml --battles 400 --seed 1 --json").json
    assert document["endings"]["failed"] > 0
    assert document["endings"]["captured"] * 400 <= document["ships"][0]["captured"] + 1e-6


@pytest.mark.parametrize(
    ("weapons", "expected"),
    [
        ("LB, Torpedo Launcher (w/ 6 torps)", "LB, T (x6)"),
        ("LB, LC (removed)", "LB"),
        ("LC (destroyed), LB", "LB"),
        ("LB, T (none)", "LB"),
        ("LB, T (empty)", "LB, T (x0)"),
        ("LB, T x4 (empty)", "LB, T (x4)"),
    ],
)
def test_parenthesized_note_modifies_equipment(weapons, expected, sfopt, working_directory):
    (working_directory / "gull.txt").write_text(STAT_BLOCK_TEMPLATE.format(weapons))
    assert f"Weapons: {expected}\n" in sfopt("check gull.txt").out


def test_count_range_is_rejected(sfopt, working_directory):
    (working_directory / "gull.txt").write_text(STAT_BLOCK_TEMPLATE.format("T x2-4"))
    assert "'2-4' gives a choice" in sfopt("check gull.txt").err


@pytest.mark.parametrize("command", ["check", "compare frigate", "battle frigate", "sheet"])
def test_skipped_text_is_reported_by_every_command(command, sfopt, working_directory):
    (working_directory / "gull.txt").write_text(STAT_BLOCK_TEMPLATE.format("LB (scorched)"))
    result = sfopt(f"{command} gull.txt")
    assert "Skipped in Gull: (scorched)" in result.out + result.err


@pytest.mark.parametrize(
    ("scenario", "expected"),
    [
        (SCENARIO_TEMPLATE.format('protects = "station"', ""), "no station to protect"),
        (
            "range = 5\n" + SCENARIO_TEMPLATE.format("at = [2, 2]", "at = [20, 2]"),
            "cannot go with `at`",
        ),
        (SCENARIO_TEMPLATE.format('facing = "up"', ""), "south-east"),
    ],
)
def test_ineffective_scenario_key_is_rejected(scenario, expected, sfopt, working_directory):
    (working_directory / "own.toml").write_text(scenario)
    assert expected in " ".join(sfopt("battle --scenario own.toml --battles 1").err.split())


def test_facing_accepts_compass_direction(sfopt, working_directory):
    documents = []
    for facing in ('"South East"', "1", "5"):
        (working_directory / "own.toml").write_text(
            SCENARIO_TEMPLATE.format(f"facing = {facing}", "")
        )
        documents.append(sfopt("battle --scenario own.toml --battles 1 --seed 1 --log --json").json)
    assert documents[0] == documents[1] != documents[2]


def test_character_without_station_gets_relief_post(sfopt, working_directory):
    second_character = PARTY.replace("Zik", "Bob").replace("4", "1")
    (working_directory / "mule.toml").write_text(MULE + PARTY + second_character)
    assert "pilot Bob" in sfopt("crew mule.toml --seed 1").text


def test_unparsable_overwritten_file_is_reported_and_preserved(sfopt, working_directory):
    (working_directory / "mule.toml").write_text("hull = five\n")
    assert "not valid TOML" in sfopt("repair mule.toml --save mule.toml --force").err
    assert (working_directory / "mule.toml").read_text() == "hull = five\n"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("battle --scenario the-stand --party nosuch.toml", "nosuch.toml"),
        ("sheet frigate --owner --versus destroyer", "--owner"),
        ("fleet raid.toml --reroll Anyone --quality elite", "--quality"),
        ("costs frigate --quality green,elite", "--quality"),
        ("best --hull 5 --against frigate --ship Nobody", "--ship"),
    ],
)
def test_ineffective_option_is_rejected(line, expected, sfopt):
    result = sfopt(line)
    assert result.code == 2 and expected in result.err


def test_character_without_station_is_reported(sfopt, working_directory):
    gunner = '[[party]]\nname = "Rok"\nskills = { rocket-weapons = 6 }\n'
    (working_directory / "party.toml").write_text(PARTY + gunner)
    assert "No station in battle suits Rok." in sfopt("crew assault-scout --party party.toml").text


def test_key_with_space_suggests_hyphenated_key(sfopt, working_directory):
    (working_directory / "ask.toml").write_text("hull = 5\ntime limit = 5\n")
    assert "write the key as 'time-limit'" in sfopt("best ask.toml").err


def test_role_accepts_official_class_name(sfopt):
    assert "Role escort:" in sfopt("best --role frigate --budget 4M").text
