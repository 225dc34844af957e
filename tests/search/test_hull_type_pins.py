import pytest

from sfopt import best, refit

STATION = {"rules": "lane", "hull": 2, "hull-type": "station", "weapons": ["LB"]}
DESIGNS = [
    STATION,
    STATION | {"joined": 2},
    STATION | {"space": 60, "hp": 33},
    {"rules": "lane", "hull": 3, "hull-type": "civilian"},
    {"rules": "munn", "hull": 3, "hull-type": "cargo"},
    {"rules": "moffett", "hull": 3, "atmospheric": True},
    {"rules": "full-thrust", "hull": 4, "category": "standard"},
    {"rules": "full-thrust", "hull": 4, "category": "long-range"},
]
TYPE_KEYS = ("hull", "hull-type", "joined", "space", "hp", "atmospheric", "category")


def get_type(table):
    return {key: table[key] for key in TYPE_KEYS if key in table}


@pytest.mark.parametrize("design", DESIGNS, ids=str)
@pytest.mark.parametrize("goal", [{}, {"minimize": "cost"}], ids=str)
def test_keeping_the_hull_keeps_its_type(design, goal):
    result = best({"from": design, "keep": "hull"} | goal).design
    assert get_type(result.design.to_table()).items() >= get_type(design).items()


@pytest.mark.parametrize("design", DESIGNS[:5], ids=str)
@pytest.mark.parametrize("goal", [{}, {"maximize": "firepower"}], ids=str)
def test_refit_keeps_the_hull_type(design, goal):
    result = refit(design, {"budget": "30k", "keep": "hull"} | goal).answer.design
    assert get_type(result.design.to_table()).items() >= get_type(design).items()


@pytest.mark.parametrize("keep", [(), "hull"])
@pytest.mark.parametrize("option", [{"change": "hull-type"}, {"hull-type": "military"}], ids=str)
def test_changing_hull_type_unpins_station_size(keep, option):
    start = STATION | {"hull": 3, "joined": 2}
    result = best({"from": start, "keep": keep, "minimize": "cost"} | option).design
    assert (result.design.hull_type, result.design.joined) == ("military", None)


def test_unstated_hull_type_is_not_pinned():
    result = best({"from": {"hull": 3}, "keep": "hull", "maximize": "cargo"}).design
    assert result.design.hull_type == "cargo"
