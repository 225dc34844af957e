"""Catalogs small enough to enumerate every design and evaluate it with the checker alone."""

from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import combinations_with_replacement, product
from typing import NamedTuple

import numpy as np

from sfopt import Request
from sfopt.common.messages import Option
from sfopt.core.quantities import WeightedSum
from sfopt.core.requirements import BUDGET_OPTION, Goal, Requirement, build_cap
from sfopt.games import load_rulebook_class
from sfopt.search.requirements import map_item_names
from sfopt.search.spec_builder import build_search_spec

EQUIPMENT = [item.code for item in load_rulebook_class("moffett")().available_equipment]
WARHEADS = ["guidance", "oversized", "ecm-warhead", "heat-seeking", "eccm"]
FRAME_PARTS = ["armor", "reinforcement", "nanofiber", "pod", "extra-engine", "oversized-engine"]
TWO_TURNS = {"engagement": {"ranges": [6, 2]}}


class Column(NamedTuple):
    """The distinct amounts of a quantity in ascending order, and each design's index in them."""

    amounts: list
    indices: np.ndarray


@dataclass
class SmallCatalog:
    rules: str
    house_rules: dict
    options: dict
    designs: Callable
    goals: list
    # The quantities that a random spec may bound.
    quantities: list
    rulings: tuple = ()
    # The maximum count of each kind of round in the enumerated designs.
    rounds: tuple = ()
    _columns: dict = field(default_factory=dict, init=False)

    @cached_property
    def spec(self):
        rulebook = load_rulebook_class(self.rules)(dict(self.rulings), self.house_rules)
        spec = build_search_spec(Request.read(self.options | {"minimize": "cost"}), rulebook)
        return spec.with_requirements(
            *(build_cap(rulebook.items[code].units, max_count) for code, max_count in self.rounds)
        )

    @cached_property
    def legal_reports(self):
        rulebook = self.spec.rulebook
        reports = (
            rulebook.check_design(rulebook.design_schema.read(design)) for design in self.designs()
        )
        return [report for report in reports if report.legal and self.spec.is_satisfied_by(report)]

    @cached_property
    def hull_sizes(self):
        return np.array([report.design.hull for report in self.legal_reports])

    def get_column(self, quantity):
        """Return the `Column` of `quantity` over `legal_reports`, which is computed once."""
        if quantity not in self._columns:
            # A pair of integers hashes several times faster than a `Fraction`.
            ratios = [
                report.get_amount(quantity).as_integer_ratio() for report in self.legal_reports
            ]
            amounts = sorted(Fraction(*ratio) for ratio in set(ratios))
            indices = {amount.as_integer_ratio(): index for index, amount in enumerate(amounts)}
            self._columns[quantity] = Column(amounts, np.array([indices[each] for each in ratios]))
        return self._columns[quantity]

    def generate_spec(self, rng):
        """Return a random spec whose bounds some legal design meets exactly or narrowly misses."""
        requirements = [
            Requirement(
                "cost", False, rng.choice(self.legal_reports).get_amount("cost"), BUDGET_OPTION
            )
        ]
        for name in rng.sample(self.quantities, rng.randint(0, 3)):
            item = map_item_names(self.spec.rulebook)[name.removesuffix(" mounts")]
            quantity = item.mounts if name.endswith(" mounts") else item.units
            is_perturbed = quantity in (*SHIP_SCORES, *CRAFT_SCORES) and rng.random() < 0.3
            amount = rng.choice(self.legal_reports).get_amount(quantity)
            if is_perturbed:
                amount += Fraction(1, 1000)
            requirements.append(
                Requirement(quantity, rng.random() < 0.7, amount, Option("min", key=name))
            )
        goals = [Goal(goal) for goal in rng.sample(self.goals, rng.choice([1, 1, 2]))]
        if rng.random() < 0.2:
            weights = (Fraction(rng.choice([1, 2, 5]), 2), Fraction(rng.choice([1, 3])))
            goals = [Goal(WeightedSum(tuple(zip(rng.sample(self.goals, 2), weights, strict=True))))]
        return self.spec.with_requirements(*requirements).replace(goals=(*goals, *self.spec.goals))

    def find_feasible_indices(self, spec):
        """Return the index in `legal_reports` of each design that meets `spec`."""
        is_feasible = np.isin(self.hull_sizes, spec.hulls)
        for hull in spec.hulls:
            # `legal_reports` already meets the catalog's own requirements.
            added_spec = spec.drop_requirements(*self.spec.requirements).for_hull(hull)
            for requirement in added_spec.requirements:
                amounts, indices = self.get_column(requirement.quantity)
                is_satisfied = np.array(list(map(requirement.is_satisfied_by, amounts)))
                is_feasible &= is_satisfied[indices] | (self.hull_sizes != hull)
        return np.flatnonzero(is_feasible)

    def rank_designs(self, spec):
        """Return the designs that meet `spec`, best first."""
        feasible = self.find_feasible_indices(spec)
        # `lexsort` takes its primary key last.
        keys = [
            self.get_column(goal.quantity).indices[feasible] * (-1 if goal.is_maximized else 1)
            for goal in reversed(spec.goals)
        ]
        return [self.legal_reports[index] for index in feasible[np.lexsort(keys)]]


def compute_objective_vector(report, spec):
    return [
        report.get_amount(goal.quantity) * (1 if goal.is_maximized else -1) for goal in spec.goals
    ]


def iter_grid(**choices):
    return (dict(zip(choices, values, strict=True)) for values in product(*choices.values()))


def combine_fittings(*options):
    """Return every concatenation of one list of fittings from each of `options`."""
    return [
        [fitting for fittings in combination for fitting in fittings]
        for combination in product(*options)
    ]


def list_optional_fittings(code, **attributes):
    return [[], [{"type": code, **attributes}]]


def list_beam_fittings(code, max_count, minis=(0,), grades=(0,)):
    kinds = [{"type": code, "mini": mini, "grade": grade} for mini in minis for grade in grades]
    return [
        list(combination)
        for count in range(max_count + 1)
        for combination in combinations_with_replacement(kinds, count)
    ]


def list_launcher_fittings(code, max_count, max_rounds):
    return [[]] + [
        [{"type": code, "count": count, "rounds": rounds}]
        for count in range(1, max_count + 1)
        for rounds in range(max_rounds + 1)
    ]


def list_equipment_except(*allowed, extra_names=()):
    return [name for name in [*EQUIPMENT, *extra_names] if name not in allowed]


def iter_munn_frame_designs():
    drives = [{"engine": "ion", "engines": count} for count in (1, 2)]
    drives += [
        {"engines": count, "oversized-engines": oversized_count}
        for count in (1, 2)
        for oversized_count in range(count + 1)
    ]
    structures = [{"reinforcement": count} for count in range(9)] + [{"nanofiber": 5}]
    pods = [{}, {"battlepods": 1}, {"cargopods": 1}]
    for drive, structure, pod in product(drives, structures, pods):
        for design in iter_grid(
            hull=(1, 2), armor=(0, 1), adf=range(1, 7), weapons=list_beam_fittings("LB", 1, (1, 2))
        ):
            yield design | drive | structure | pod


def iter_munn_beam_designs():
    weapons = combine_fittings(
        list_beam_fittings("LB", 3, (0, 1), (0, 1, 2)),
        list_beam_fittings("LC", 1, (0, 1), (0, 1, 2)),
    )
    return iter_grid(
        hull=[6], engine=["ion"], weapons=weapons, defenses=list_optional_fittings("RH")
    )


def iter_munn_rocket_designs():
    warhead_mixes = [{}] + [
        {"guidance": guidance, "oversized": oversized}
        for guidance in range(4)
        for oversized in range(4)
        if 0 < guidance + oversized < 4
    ]
    rockets = [
        [{"type": "AR", "count": count, "rounds": rounds, "warheads": warheads}]
        for count in (1, 2, 3)
        for rounds in range(4)
        for warheads in warhead_mixes
        if sum(warheads.values()) <= rounds
    ]
    defenses = combine_fittings(
        list_optional_fittings("RH"),
        list_optional_fittings("ECM"),
        list_optional_fittings("ES"),
        list_launcher_fittings("ICM", 1, 3),
    )
    return iter_grid(hull=[3], engine=["ion"], weapons=[[], *rockets], defenses=defenses)


def iter_munn_duplicate_designs():
    weapons = combine_fittings(
        list_beam_fittings("LB", 1, (0, 1)),
        list_beam_fittings("LB2", 1, (0, 1)),
        list_launcher_fittings("AR", 3, 3),
        list_launcher_fittings("AR2", 3, 3),
    )
    return iter_grid(hull=[3], engine=["ion"], weapons=weapons)


def iter_outfit_designs():
    berths = iter_grid(**{"journey-berth": range(9), "first-class-berth": range(5)})
    return iter_grid(
        hull=[4],
        engine=["ion"],
        hull_type=["cargo"],
        weapons=list_beam_fittings("LB", 2),
        outfit=list(berths),
    )


def iter_moffett_designs():
    weapons = combine_fittings(list_beam_fittings("LB", 2), list_launcher_fittings("AR", 1, 2))
    frames = {
        "reinforcement": range(3),
        "armor": range(3),
        "overload": range(3),
        "light_hull": (False, True),
    }
    return iter_grid(
        hull=[1],
        adf=(1, 2),
        weapons=weapons,
        defenses=combine_fittings(list_optional_fittings("RH")),
        **frames,
    )


def iter_lane_designs():
    weapons = combine_fittings(list_beam_fittings("LB", 3), list_launcher_fittings("AR", 3, 3))
    return iter_grid(
        hull=(1, 2),
        engine=("atomic", "ion"),
        adf=(1, 2),
        weapons=weapons,
        defenses=combine_fittings(
            list_optional_fittings("RH"), list_launcher_fittings("ICM", 1, 4)
        ),
    )


def list_attack_fittings(max_count, ranges, arcs=(6,)):
    kinds = [
        kind
        for kind in iter_grid(anti_ship=range(3), anti_fighter=range(3), range=ranges, arcs=arcs)
        if kind["anti_ship"] or kind["anti_fighter"]
    ]
    return [
        list(combination)
        for count in range(max_count + 1)
        for combination in combinations_with_replacement(kinds, count)
    ]


def iter_agile_designs():
    for fit in iter_grid(
        hull=(1, 2), torpedoes=range(3), attacks=list_attack_fittings(2, (6, 9, 12))
    ):
        if fit["torpedoes"] + len(fit["attacks"]) <= fit["hull"]:
            yield from (
                fit | attributes
                for attributes in iter_grid(move=(24, 25), cef=(6, 7, 8), defense=(0, 1))
            )


def iter_long_range_designs():
    systems = iter_grid(
        **{
            "fire-control": (0, 1),
            "short-range-fire-control": (0, 1),
            "beam-1": range(4),
            "beam-2": (0, 1),
            "submunition": range(4),
            "point-defense": range(4),
        }
    )
    light_systems = [
        counts
        for counts in systems
        if sum(counts.values()) - counts["short-range-fire-control"] + counts["beam-2"] <= 3
    ]
    return iter_grid(
        category=["long-range"],
        hull=(4, 5),
        thrust=(1, 2),
        boxes=range(1, 5),
        armor=range(4),
        systems=light_systems,
    )


def iter_standard_designs():
    systems = list(
        iter_grid(
            **{"short-range-fire-control": (0, 1), "small-beam": (0, 1), "small-k-1": range(3)}
        )
    )
    return iter_grid(
        category=["standard"],
        hull=[5],
        thrust=(1, 2),
        cef=range(1, 6),
        defense=(0, 1),
        systems=systems,
        attacks=list_attack_fittings(1, [6], (3, 6)),
    )


def list_systems_except(*allowed):
    return [
        code for code in load_rulebook_class("full-thrust")().rules.systems if code not in allowed
    ]


SLOW_HULLS = {"hulls": {size: {"adf": 2, "mr": 2} for size in ("1", "2")}}
MUNN_EXTRAS = ["ECM", *WARHEADS]
SHIP_SCORES = ["firepower", "durability", "combat"]
CRAFT_SCORES = ["firepower", "anti-fighter"]
SMALL_CRAFT = {
    "full-thrust": {
        "attacks": {"most-class": 2, "defense-factors": [0, 1]},
        "agile": {"move": {"most": 25}, "secondary": {"most": 12}, "cef": {"most": 8}},
        "ship": {"most-thrust": 2},
    }
}
SHORT_RANGES = {
    "full-thrust": SMALL_CRAFT["full-thrust"]
    | {"attacks": {"most-class": 2, "defense-factors": [0, 1], "long-range-from-hull": 9}}
}

CATALOGS = {
    "munn-frames": SmallCatalog(
        "munn",
        TWO_TURNS
        | {
            "hulls": {s: {"adf": 2, "mr": 1} for s in "12"},
            "munn": {"reinforcement": {"step": 2}, "space": {"2": 5}},
        },
        {
            "hull": "1-2",
            "grade": 0,
            "max": {"armor": 1, "LB": 1},
            "ban": list_equipment_except("LB", extra_names=MUNN_EXTRAS),
        },
        iter_munn_frame_designs,
        [*SHIP_SCORES, "hp", "adf", "mr", "agility", "armor"],
        [
            "hp",
            "adf",
            "mr",
            "agility",
            "durability",
            "combat",
            "cost",
            "reinforcement",
            "battlepod",
            "extra-engine",
        ],
    ),
    "munn-beams": SmallCatalog(
        "munn",
        TWO_TURNS | {"munn": {"space": {"6": 80}}},
        {
            "hull": 6,
            "engine": "ion",
            "mini": 1,
            "grade": 2,
            "ban": list_equipment_except("LB", "LC", "RH", extra_names=MUNN_EXTRAS + FRAME_PARTS),
        },
        iter_munn_beam_designs,
        SHIP_SCORES,
        ["firepower", "combat", "cost", "LB", "LC"],
    ),
    "munn-rockets": SmallCatalog(
        "munn",
        TWO_TURNS | {"defenses": {"ES": {"mhs": 3, "space": 3}, "ICM": {"mhs": 3}}},
        {
            "hull": 3,
            "engine": "ion",
            "mini": 0,
            "ban": list_equipment_except(
                "AR",
                "RH",
                "ES",
                "ICM",
                "ECM",
                "guidance",
                "oversized",
                extra_names=MUNN_EXTRAS + FRAME_PARTS,
            ),
        },
        iter_munn_rocket_designs,
        SHIP_SCORES,
        [*SHIP_SCORES, "AR", "AR mounts", "guidance", "ES", "ICM"],
        rulings=(("ammo-space", "lane"),),
        rounds=(("AR", 3), ("ICM", 3)),
    ),
    "munn-twins": SmallCatalog(
        "munn",
        TWO_TURNS
        | {
            "weapons": {
                "LB2": {"like": "LB", "price": 11_000},
                "AR2": {"like": "AR", "space": 9},
                "AR": {"space": 9},
            },
            "munn": {"space": {"3": 70}},
            "rating": {"volleys": [1], "volley-weights": [1.0]},
        },
        {
            "hull": 3,
            "engine": "ion",
            "mini": 1,
            "grade": 0,
            "ban": list_equipment_except("LB", "AR", extra_names=MUNN_EXTRAS + FRAME_PARTS),
        },
        iter_munn_duplicate_designs,
        ["firepower", "combat"],
        ["firepower", "combat", "AR2", "LB"],
    ),
    "moffett": SmallCatalog(
        "moffett",
        TWO_TURNS | SLOW_HULLS | {"moffett": {"most-reinforcement": 2}},
        {"hull": 1, "max": {"LB": 2, "AR": 1}, "ban": list_equipment_except("LB", "AR", "RH")},
        iter_moffett_designs,
        [*SHIP_SCORES, "hp", "adf"],
        [*SHIP_SCORES, "hp", "adf", "mr", "AR", "overload"],
    ),
    "lane": SmallCatalog(
        "lane",
        TWO_TURNS | SLOW_HULLS,
        {"hull": "1-2", "ban": list_equipment_except("LB", "AR", "RH", "ICM"), "max": {"AR": 3}},
        iter_lane_designs,
        [*SHIP_SCORES, "adf"],
        [*SHIP_SCORES, "adf", "mr", "AR", "ICM"],
        rulings=(("overload", "yes"),),
        rounds=(("AR", 3), ("ICM", 4)),
    ),
    "outfit": SmallCatalog(
        "munn",
        TWO_TURNS
        | {
            "munn": {"space": {"4": 180}},
            "gear": {
                "journey-deck": {"provides": {"journey-room": 2}},
                "first-class-deck": {"provides": {"first-class-room": 1}},
            },
        },
        {
            "hull": 4,
            "hull-type": "cargo",
            "engine": "ion",
            "mini": 0,
            "grade": 0,
            "ban": list_equipment_except(
                "LB", extra_names=[*MUNN_EXTRAS, *FRAME_PARTS, "storage-berth", "lifeboat"]
            ),
        },
        iter_outfit_designs,
        ["firepower", "passengers", "first-class", "cargo"],
        ["passengers", "first-class", "crew", "LB"],
    ),
    "agile": SmallCatalog(
        "full-thrust",
        SMALL_CRAFT,
        {"hull": "1-2"},
        iter_agile_designs,
        [*CRAFT_SCORES, "cargo", "cef"],
        [*CRAFT_SCORES, "move", "defense", "torpedo"],
    ),
    "long-range": SmallCatalog(
        "full-thrust",
        SMALL_CRAFT,
        {
            "hull": "4-5",
            "category": "long-range",
            "ban": list_systems_except(
                "fire-control",
                "short-range-fire-control",
                "beam-1",
                "beam-2",
                "submunition",
                "point-defense",
            ),
        },
        iter_long_range_designs,
        [*CRAFT_SCORES, "hp", "cargo", "arcs"],
        [*CRAFT_SCORES, "hp", "armor", "cargo", "arcs", "thrust"],
    ),
    "standard": SmallCatalog(
        "full-thrust",
        SHORT_RANGES,
        {
            "hull": 5,
            "category": "standard",
            "max": {"attack": 1, "hp": 0, "armor": 0, "small-beam": 1, "small-k-1": 2},
            "ban": list_systems_except("short-range-fire-control", "small-beam", "small-k-1"),
        },
        iter_standard_designs,
        [*CRAFT_SCORES, "cef"],
        [*CRAFT_SCORES, "cef", "arcs", "thrust", "defense", "small-k-1"],
    ),
}
