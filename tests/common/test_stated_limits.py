"""Every bound in a schema, and every limit in the manual, one past its value."""

import importlib
import pkgutil
from typing import Annotated, get_args, get_origin

import pytest
from pydantic.fields import FieldInfo

import sfopt
from sfopt.battles.scenario import Scenario
from sfopt.common.schema import Schema
from sfopt.fleets.doctrine import Doctrine
from sfopt.output.charts import build_damage_chart

BOUND_OFFSETS = {"le": 1, "lt": 0, "ge": -1}
PLAIN_ENTRIES = (1, "LB", "DEX", {}, [1, 1], {"name": "A"})
REQUIRED_KEYS = {"ShipClassTable": {"stat-block": ""}}


def list_schemas():
    for module in pkgutil.walk_packages(sfopt.__path__, "sfopt."):
        if module.name.split(".")[1] in ("battles", "crew", "fleets", "games", "storage"):
            importlib.import_module(module.name)
    schemas = [Schema]
    for schema in schemas:
        schemas += schema.__subclasses__()
    return list(dict.fromkeys(schemas))


def generate_out_of_range_values(annotation, metadata=()):
    """Yield a value one past each numeric bound in `annotation`, at any depth."""
    for item in metadata:
        if isinstance(item, FieldInfo):
            yield from generate_out_of_range_values(None, item.metadata)
        yield from (
            getattr(item, key) + offset
            for key, offset in BOUND_OFFSETS.items()
            if hasattr(item, key)
        )
    origin, arguments = get_origin(annotation), get_args(annotation)
    if hasattr(annotation, "__value__"):
        yield from generate_out_of_range_values(annotation.__value__)
    elif origin is Annotated:
        yield from generate_out_of_range_values(arguments[0], arguments[1:])
    elif origin is dict:
        yield from ({str(key): 1} for key in generate_out_of_range_values(arguments[0]))
        yield from ({"1": value} for value in generate_out_of_range_values(arguments[1]))
    elif origin is tuple:
        length = 1 if arguments[-1] is ... else len(arguments)
        yield from ([value] * length for value in generate_out_of_range_values(arguments[0]))
    else:
        for argument in arguments:
            yield from generate_out_of_range_values(argument)


def get_error_text(schema, table):
    with pytest.raises(sfopt.InputError) as error:
        schema.read(table)
    return "; ".join(map(str, error.value.problems))


def test_every_numeric_bound_of_every_schema_is_enforced():
    cases = [
        (schema, name, value)
        for schema in list_schemas()
        for name, field in schema.model_fields.items()
        for value in generate_out_of_range_values(field.annotation, field.metadata)
    ]
    assert len(cases) > 500
    for schema, name, value in cases:
        text = get_error_text(schema, REQUIRED_KEYS.get(schema.__name__, {}) | {name: value})
        expected = ("must be at least", "must be at most", "must be under", "past the limit")
        assert any(fragment in text for fragment in expected), (schema, name, value, text)


def list_candidate_entries(annotation):
    """Return entries of which one is valid, since only a valid list has its length checked."""
    entry_type = get_args(annotation)[0]
    is_schema = isinstance(entry_type, type) and issubclass(entry_type, Schema)
    return [entry_type.model_construct()] if is_schema else PLAIN_ENTRIES


def test_every_length_bound_of_a_list_is_enforced():
    cases = [
        (schema, name, item.max_length)
        for schema in list_schemas()
        for name, field in schema.model_fields.items()
        for item in field.metadata
        if get_origin(field.annotation) is tuple and hasattr(item, "max_length")
    ]
    assert len(cases) > 20
    for schema, name, limit in cases:
        required = REQUIRED_KEYS.get(schema.__name__, {})
        texts = (
            get_error_text(schema, required | {name: [entry] * (limit + 1)})
            for entry in list_candidate_entries(schema.model_fields[name].annotation)
        )
        assert any(f"{limit + 1:,} entries, past the limit" in text for text in texts), name


def build_entries(count, entry):
    return {f"X{index}": entry for index in range(count)}


@pytest.mark.parametrize(
    ("rules", "path", "original", "limit"),
    [
        ("munn", "weapons", "LB", 200),
        ("munn", "defenses", "RH", 10),
        ("munn", "warheads", "guidance", 12),
        ("munn", "gear", "cameras", 200),
        ("lane", "engines", "ion", 10),
        ("munn", "combat.damage", "hull", 60),
        ("full-thrust", "full-thrust.systems", None, 200),
    ],
)
def test_house_rules_table_is_accepted_at_its_limit_and_rejected_past_it(
    rules, path, original, limit
):
    table = sfopt.book_for({"rules": rules}).figures.tree
    for key in path.split("."):
        table = table[key]

    def load_rulebook(count):
        tree = build_entries(count - len(table), {"like": original or next(iter(table))})
        for key in reversed(path.split(".")):
            tree = {key: tree}
        return sfopt.book_for({"rules": rules, "house-rules": tree})

    load_rulebook(limit)
    expected = f"{path}`: has {limit + 1} entries, past the limit of {limit}"
    with pytest.raises(sfopt.InputError, match=expected):
        load_rulebook(limit + 1)


def read_house_rules(tree, rules="munn"):
    return sfopt.book_for({"rules": rules, "house-rules": tree})


def read_design(**keys):
    return sfopt.read_design({"hull": 5} | keys)


def read_scenario(**keys):
    return Scenario.read({"sides": [{}, {}]} | keys)


def load_fleet(class_count, ship_count):
    ship_class = {"name": "A", "ships": ["A"] * ship_count, "design": {"hull": 1}}
    return sfopt.load_fleet({"classes": [ship_class] * class_count})


def run_battle(side, **options):
    return sfopt.battle(side, "fighter", **{"battles": 1} | options)


OVER_LIMIT_CASES = [
    (lambda: read_design(name="x" * 201), "limit of 200 characters"),
    (lambda: read_design(weapons=["LB"] * 501), "501 entries, past the limit of 500"),
    (lambda: read_design(weapons=[{"type": "LB", "count": 1001}]), "at most 1,000"),
    (lambda: read_design(weapons=[{"type": "T", "rounds": 1001}]), "at most 1,000"),
    (lambda: read_design(outfit={"cameras": 100_001}), "at most 100,000"),
    (lambda: read_design(outfit=build_entries(201, 1)), "201 entries, past the limit of 200"),
    (lambda: read_design(party=[{"name": "A"}] * 31), "31 entries, past the limit of 30"),
    (lambda: read_design(rules="full-thrust", attacks=[{}] * 101), "101 entries, past the limit"),
    (lambda: sfopt.with_party("frigate", {"party": [{"name": "A"}] * 31}), "limit of 30"),
    (lambda: read_house_rules({"weapons": {"LB": {"price": 10**8 + 1}}}), "at most 100,000,000"),
    (lambda: read_house_rules({"weapons": {"LB": {"space": 10_000.01}}}), "at most 10,000"),
    (lambda: read_house_rules({"weapons": {"LB": {"space": 1.001}}}), "more than 2 decimal places"),
    (lambda: read_house_rules({"weapons": {"LB": {"dice": "100d10"}}}), "numbers under 100"),
    (lambda: read_house_rules({"weapons": {"X" * 9: {"like": "LB"}}}), "up to 7 letters"),
    (lambda: read_house_rules({"engagement": {"ranges": [1] * 31}}), "31 entries, past the limit"),
    (lambda: read_house_rules({"rating": {"ranges": [1] * 21}}), "21 entries, past the limit"),
    (
        lambda: read_house_rules({"gear": {"cameras": {"provides": build_entries(11, 1)}}}),
        "11 entries, past the limit of 10",
    ),
    (lambda: Doctrine.read({"roles": build_entries(21, {"share": 1})}), "21 entries, past the"),
    (lambda: load_fleet(501, 1), "501 entries, past the limit of 500"),
    (lambda: load_fleet(1, 2001), "limit of 2,000 ships"),
    (lambda: sfopt.load("2001xfighter"), "from 1 to 2,000 ships"),
    (lambda: sfopt.muster({"ships": 2001}), "from 1 to 2,000"),
    (lambda: sfopt.muster({"include": ["fighter"] * 2001}), "2,001 entries, past the limit"),
    (lambda: sfopt.muster({"budget": 5 * 10**9 + 1}), "limit of 5,000,000,000"),
    (lambda: run_battle("301xfighter"), "not 301 and"),
    (
        lambda: run_battle(
            {"hull": 5, "weapons": [{"type": "LB", "count": n} for n in (*[1000] * 5, 1)]}
        ),
        "5,000 mounts, not 1 and 5,001",
    ),
    (lambda: run_battle("fighter", battles=10**6 + 1), "from 1 to 1,000,000"),
    (lambda: run_battle("fighter", seed=10**12 + 1), "seed`: must be at most"),
    (lambda: sfopt.counter("fighter", {}, battles=10**6 + 1), "from 1 to 1,000,000"),
    (lambda: read_scenario(map={"columns": 121}), "at most 120"),
    (lambda: read_scenario(map={"planets": [[1, 1]] * 9}), "9 entries, past the limit of 8"),
    (lambda: read_scenario(turns=201), "at most 200"),
    (lambda: read_scenario(sides=[{}] * 3), "3 entries, past the limit of 2"),
    (lambda: read_scenario(sides=[{}]), "needs at least 2 entries"),
    (lambda: read_scenario(sides=[{"tactics": "x" * 2001}, {}]), "2,001 characters, past the"),
    (lambda: sfopt.best({"hull": 1}, top=51), "top`: must be from 1 to 50, not 51"),
    (lambda: sfopt.best({"hull": 1}, top=0), "top`: must be from 1 to 50, not 0"),
    (lambda: sfopt.frontier({"hull": 1}, points=201), "from 2 to 200"),
    (lambda: build_damage_chart(sfopt.load("11xfighter")), "from 1 to 10 ships, not 11"),
]


@pytest.mark.parametrize(("call", "expected"), OVER_LIMIT_CASES)
def test_value_past_a_stated_limit_is_rejected(call, expected):
    with pytest.raises(sfopt.InputError, match=expected):
        call()


def test_file_past_the_size_limit_is_rejected(tmp_path):
    path = tmp_path / "large.toml"
    path.write_bytes(b"hull = 1\n".ljust(1_000_000, b"#"))
    assert sfopt.load(path)
    path.write_bytes(b"hull = 1\n".ljust(1_000_001, b"#"))
    with pytest.raises(sfopt.InputError, match="limit of 1,000,000 bytes"):
        sfopt.load(path)


def test_pick_past_the_limit_of_top_is_rejected(sfopt):
    result = sfopt("best --hull 1 --pick 51")
    assert result.code == 2 and "--pick: must be from 1 to 50" in result.err


def test_long_word_in_a_paragraph_is_not_truncated():
    assert read_scenario(sides=[{"tactics": "x" * 2000}, {}]).sides[0].tactics == "x" * 2000


@pytest.mark.parametrize(("joined", "is_capped"), [(3, False), (4, True)])
def test_capped_station_hull_points_are_reported(joined, is_capped):
    report = read_design(rules="lane", hull=6, hull_type="station", joined=joined)
    assert any("1,200 hull points" in remark for remark in report.remarks) == is_capped


def test_attacker_name_takes_the_correct_article():
    rulebook = read_house_rules({"engagement": {"attacker": "assault-scout"}})
    assert "from an assault" in rulebook.description.describe_engagement().lower()
