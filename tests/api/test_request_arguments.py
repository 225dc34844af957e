import pytest

import sfopt

CALLS = {
    "audit": lambda request: sfopt.audit("fighter", request),
    "battle": lambda request: sfopt.battle("fighter", "fighter", request),
    "best": sfopt.best,
    "book_for": sfopt.book_for,
    "counter": lambda request: sfopt.counter("fighter", request),
    "crews": lambda options: sfopt.crews("fighter", options),
    "frontier": sfopt.frontier,
    "load": lambda request: sfopt.load("fighter", request),
    "load_fleet": lambda request: sfopt.load_fleet("fighter", request),
    "muster": sfopt.muster,
    "owners_sheet": lambda options: sfopt.owners_sheet("fighter", options),
    "packet": lambda options: sfopt.packet("fighter", "fighter", options=options),
    "refit": lambda request: sfopt.refit("fighter", request),
    "repair": lambda request: sfopt.repair("fighter", request),
    "running_costs": lambda request: sfopt.running_costs("fighter", request),
    "tournament": sfopt.tournament,
    "with_party": lambda request: sfopt.with_party("fighter", {}, request),
}


@pytest.mark.parametrize("name", CALLS)
def test_dict_is_validated_and_other_types_are_rejected(name):
    with pytest.raises(sfopt.InputError, match="unknown key 'zzz'"):
        CALLS[name]({"zzz": 1})
    with pytest.raises(sfopt.InputError, match="or a dict of its keys, not str"):
        CALLS[name]("hull=5")


def test_dict_and_request_give_same_design():
    table = {"hull": 1, "minimize": "cost"}
    assert sfopt.best(table).design.design == sfopt.best(sfopt.Request.read(table)).design.design
