"""The result of one public call is a valid argument of the next."""

import pytest

import sfopt
from sfopt import FleetRequest, InputError, Request
from sfopt.storage.designs import build_design_table


@pytest.fixture(scope="module")
def answer():
    return sfopt.best(Request.read({"hull": 3, "budget": "1M", "name": "Dart"}))


@pytest.fixture(scope="module")
def fleet():
    return sfopt.muster(FleetRequest.read({"faction": "militia", "budget": "6M", "seed": 1}))


@pytest.fixture(
    params=["answer", "design", "designs", "ship", "verdict", "crews", "refit", "table", "path"]
)
def ship_argument(request, answer, tmp_path):
    sfopt.save_design(answer, tmp_path / "dart.toml")
    return {
        "answer": lambda: answer,
        "design": lambda: answer.design,
        "designs": lambda: answer.designs,
        "ship": lambda: sfopt.load(answer)[0],
        "verdict": lambda: sfopt.audit(answer),
        "crews": lambda: sfopt.crews(answer),
        "refit": lambda: sfopt.refit(answer, Request.read({"budget": 0})),
        "table": lambda: build_design_table(answer.design),
        "path": lambda: tmp_path / "dart.toml",
    }[request.param]()


def test_every_call_accepts_ship_in_any_form(ship_argument, answer):
    assert sfopt.load(ship_argument)[0].metrics["firepower"] == answer.design.metrics["firepower"]
    assert sfopt.battle(ship_argument, "fighter", battles=20, seed=1).sides[0][0].name == "Dart"
    assert sfopt.audit(ship_argument)[0].buildable
    assert (
        sfopt.refit(ship_argument, Request.read({"budget": "50k"})).answer.design.design.name
        == "Dart"
    )
    assert sfopt.crews(ship_argument)[0].ship.name == "Dart"
    assert "Dart" in sfopt.html_sheets(ship_argument) and "Dart" in sfopt.markdown_sheets(
        ship_argument
    )
    rulebook = sfopt.book_for(Request.read({"against": ship_argument}))
    assert "Dart" in rulebook.description.describe_engagement()


def test_side_accepts_mix_of_fleets_designs_and_names(fleet, answer, tmp_path):
    side = [fleet, answer, answer.design, "2xfrigate"]
    names = [ship.name for ship in sfopt.battle(side, fleet, battles=5, seed=1).sides[0]]
    assert len(set(names)) == len(names) == len(fleet.ships) + 4
    assert len(sfopt.audit(fleet)) == len(sfopt.crews(fleet)) == len(fleet.ships)
    sfopt.save_fleet(side, tmp_path / "all.toml")
    assert len(sfopt.load(tmp_path / "all.toml")) == len(names)


def test_counter_and_muster_accept_results_as_ships(answer, minimal_trials):
    counter = sfopt.counter(answer, Request.read({"hull": 3, "budget": "1.2M"}), battles=50, seed=1)
    assert sfopt.battle(counter, answer, battles=50, seed=1).odds.battles == 50
    options = {"budget": "8M", "include": counter, "seed": 1}
    designs = [ship.report.design for ship in sfopt.muster(FleetRequest.read(options)).ships]
    assert counter.answer.design.design in designs


def test_house_rules_apply_to_design_passed_as_value(answer):
    request = Request.read({"house-rules": {"hull": {"price": 60_000}}})
    assert sfopt.load(answer, request)[0].cost > answer.design.metrics["cost"]


@pytest.mark.parametrize("value", [7, None, [], b"frigate"])
def test_non_ship_value_raises_input_error(value):
    with pytest.raises(InputError):
        sfopt.battle(value, "frigate")


def test_answer_without_design_raises_input_error():
    with pytest.raises(InputError, match="holds no ship"):
        sfopt.crews(sfopt.best(Request.read({"hull": 8, "budget": 1})))


def test_error_lists_each_invalid_field_without_flags():
    with pytest.raises(InputError) as error:
        Request.read({"mini": 12, "min": {"adf": "fast"}})
    assert {problem.field for problem in error.value.problems} == {"mini", "min.adf"}
    assert "--" not in str(error.value)


def test_violation_includes_field_and_part():
    violations = sfopt.read_design({"hull": 4, "armor": 5, "weapons": ["LC"]}).violations
    locations = [(violation.field, violation.part) for violation in violations]
    assert locations == [("weapons", "LC"), ("armor", "")]


def test_json_schema_includes_request_limits():
    schema = Request.model_json_schema()
    reference = schema["properties"]["mini"]["anyOf"][0]["$ref"]
    mini = schema["$defs"][reference.rpartition("/")[2]]
    assert (mini["minimum"], mini["maximum"]) == (0, 9)


def test_house_rules_apply_to_loaded_printed_ship():
    modified = sfopt.Request.read({"house-rules": {"weapons": {"LB": {"dice": "9d10"}}}})
    wins_by_name, wins_by_value, default_wins = (
        sfopt.battle(side, "3xfighter", request, battles=200, seed=1).odds.wins
        for side, request in (
            ("frigate", modified),
            (sfopt.load("frigate"), modified),
            ("frigate", None),
        )
    )
    assert wins_by_name == wins_by_value != default_wins


@pytest.mark.parametrize(
    "call",
    [
        lambda: sfopt.markdown_sheets("frigate,fighter", sfopt.crews("fighter,frigate")),
        lambda: sfopt.repair("frigate", sfopt.Request.read({"min": {"adf": 3}})),
        lambda: sfopt.battle("frigate", "frigate", crews=sfopt.crews("frigate")),
        lambda: sfopt.battle("frigate", "frigate", seed=-1),
        lambda: sfopt.battle("frigate", "frigate", battles=1, log=True).survivors(2),
        lambda: sfopt.with_party(
            sfopt.best(sfopt.Request.read({"rules": "full-thrust", "budget": 12})),
            {"party": [{"name": "Zik"}]},
        ),
    ],
)
def test_unsatisfiable_call_raises_input_error(call):
    with pytest.raises(sfopt.InputError):
        call()
