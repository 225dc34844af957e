"""Hand-built positions. The rule functions run here as plain Python, one at a time."""

from functools import cache
from typing import NamedTuple

import sfopt
from sfopt.api.battles import build_contest
from sfopt.battles.records import NO_INDEX, set_fields
from sfopt.battles.rules import violations
from sfopt.battles.rules.damage import apply_hit
from sfopt.battles.rules.fire import compute_hit_chance, list_shots
from sfopt.battles.rules.movement import apply_move, reset_path, validate_move
from sfopt.battles.rules.sequence import apply_order, initialize_state, validate_order
from sfopt.battles.state import (
    DOCK,
    FLY,
    LAY,
    LEFT,
    OFFENSIVE,
    ORBIT,
    RIGHT,
    SET_SCREENS,
    SHOOT,
    BattleState,
    EventLog,
    Move,
    OrderRecord,
    Scratch,
    append_entry,
)
from sfopt.games.ships import parse_printed_ships

FULLY_ARMED = (
    "HS 20 HP 900 ADF 5 MR 3 DCR 80\nWeapons: LC, LB, PB, EB, DC, AR x4, RB x4, T x4\n"
    "Defenses: RH, MS x2, ES, PS, SS, ICM x4"
)
# The cases are written about the hex (0, 0), which is placed in the center of a large map.
CENTER = 30, 60


def build_stat_block(figures="", weapons="none", defenses="RH", extra=""):
    """Return a stat block, with a large ship's figures where `figures` has none."""
    words = figures.split()
    values = {"HS": 10, "HP": 900, "ADF": 5, "MR": 3, "DCR": 80}
    values |= zip(words[::2], words[1::2], strict=True)
    line = " ".join(f"{name} {value}" for name, value in values.items())
    return f"{line}\nWeapons: {weapons}\nDefenses: {defenses}\n{extra}"


class Symmetry(NamedTuple):
    """An optional reflection about facing 0, followed by a clockwise rotation."""

    rotation: int = 0
    sign: int = 1

    def transform_hex(self, q, r):
        q, r = (q, r) if self.sign == 1 else (q + r, -r)
        for _ in range(self.rotation):
            q, r = -r, q + r
        return q + CENTER[0], r + CENTER[1]

    def restore_hex(self, q, r):
        q, r = int(q) - CENTER[0], int(r) - CENTER[1]
        for _ in range(self.rotation):
            q, r = q + r, -q
        return (q, r) if self.sign == 1 else (q + r, -r)

    def transform_facing(self, facing):
        return (facing * self.sign + self.rotation) % 6

    def restore_facing(self, facing):
        return (int(facing) - self.rotation) * self.sign % 6


SYMMETRIES = [Symmetry(rotation, sign) for sign in (1, -1) for rotation in range(6)]


@cache
def parse_ships(text, rulings):
    return parse_printed_ships(text, load_test_rulebook(rulings), "Ship")


@cache
def load_test_rulebook(rulings):
    return sfopt.book_for({"rulings": {name.replace("_", "-"): value for name, value in rulings}})


class Harness:
    """Each side is a stat block or a list of them. All start at (0, 0), at rest, at facing 0.

    Hexes, facings and turns are given and returned as they are before `symmetry` is applied.
    """

    def __init__(self, first, second, planet=None, symmetry=SYMMETRIES[0], **rulings):
        rulings = tuple(rulings.items())
        texts = [[side] if isinstance(side, str) else side for side in (first, second)]
        sides = [[ship for text in side for ship in parse_ships(text, rulings)] for side in texts]
        self.battlefield = build_contest(load_test_rulebook(rulings)).build_battlefield(*sides)
        self.config, self.symmetry = self.battlefield.config, symmetry
        self.state, self.log = BattleState.allocate_zeroed(), EventLog.allocate_zeroed()
        self.scratch, self.position = Scratch.allocate_zeroed(), self.state.position
        initialize_state(self.config, self.battlefield.initial, self.state, 0)
        self.position.turn = 1
        set_fields(self.config.map, columns=120, rows=120)
        if planet:
            set_fields(self.config.map, planet_count=1, planets=[symmetry.transform_hex(*planet)])
        self.ships = list(self.position.ships[: self.config.ship_count])
        for ship in self.ships:
            self.place_ship(ship, 0, 0)

    def place_ship(self, ship, q, r, facing=0, speed=0):
        q, r = self.symmetry.transform_hex(q, r)
        facing = self.symmetry.transform_facing(facing)
        set_fields(ship, q=q, r=r, facing=facing, speed=speed, has_moved=False)
        reset_path(ship, self.position.paths[ship.index])

    def get_hex(self, item):
        return self.symmetry.restore_hex(item.q, item.r)

    def build_move(self, ship, path, facing=None, orbit=0, dock=NO_INDEX):
        turns = [
            {"": 0, "L": LEFT, "R": RIGHT}.get(run, 2) * self.symmetry.sign
            for run in path.split("F")
        ]
        return Move.from_fields(
            kind=ORBIT if orbit else FLY if dock == NO_INDEX else DOCK,
            length=len(turns) - 1,
            turns=turns,
            facing=ship.facing if facing is None else self.symmetry.transform_facing(facing),
            orbit_direction=orbit * self.symmetry.sign,
            base_ship=dock,
        )

    def validate_move(self, ship, path, **options):
        ship.has_moved = False
        return validate_move(
            self.config,
            self.position,
            ship,
            self.build_move(ship, path, **options),
            self.scratch.path,
        )

    def move_ship(self, ship, path, **options):
        """Make a legal move, and return the hex and facing where it ends."""
        assert self.validate_move(ship, path, **options) == violations.LEGAL
        self.position.moving_side = ship.side
        apply_move(self.config, self.state, self.log, ship, self.build_move(ship, path, **options))
        return (*self.get_hex(ship), self.symmetry.restore_facing(ship.facing))

    def find_system(self, ship, code):
        spec = self.config.ships[ship.index]
        systems = range(spec.first_system, spec.end_system)
        return next(index for index in systems if self.battlefield.get_part_code(index) == code)

    def submit_order(self, decision, side, *entries):
        """Return the error code of an order with `entries`, and apply the order if it is legal."""
        set_fields(self.position, decision=decision, deciding_side=side, cursor=0)
        order = OrderRecord.from_fields(type=decision)
        for fields in entries:
            set_fields(append_entry(order, NO_INDEX, NO_INDEX, NO_INDEX, 1), **fields)
        code = validate_order(
            self.config, self.position, self.state.hidden[side], order, self.scratch
        )
        if code == violations.LEGAL:
            apply_order(self.config, self.state, self.log, order)
        return code

    def find_shot(self, firer, target, code, phase):
        """Return the entry and the chance of a weapon's best shot, or None for both."""
        self.position.moving_side = firer.side if phase == OFFENSIVE else target.side
        count = list_shots(self.config, self.position, firer, self.scratch, 1000)
        for choice in self.scratch.shot_choices[:count]:
            is_match = choice.system == self.find_system(firer, code) and choice.is_best_step
            if is_match and choice.attack.target == target.index:
                entry = {name: choice[name] for name in ("system", "load", "step")}
                return entry | {"ship": firer.index, "target": target.index}, choice.chance
        return None, None

    def get_chance(self, firer, target, code, phase=OFFENSIVE):
        return self.find_shot(firer, target, code, phase)[1]

    def fire_weapon(self, firer, target, code, phase=OFFENSIVE, count=1):
        entry = self.find_shot(firer, target, code, phase)[0]
        return self.submit_order(SHOOT, firer.side, entry | {"amount": count})

    def raise_screens(self, ship, code="", *, mask=False):
        system = self.find_system(ship, code) if code else NO_INDEX
        return self.submit_order(
            SET_SCREENS, ship.side, {"ship": ship.index, "system": system, "amount": mask}
        )

    def submit_ordnance(self, ship, code, q, r, count=1):
        system, (q, r) = self.find_system(ship, code), self.symmetry.transform_hex(q, r)
        entry = {"ship": ship.index, "system": system, "q": q, "r": r, "amount": count}
        return self.submit_order(
            LAY, ship.side, entry | {"load": self.config.systems[system].first_load}
        )

    def apply_hit(self, ship, roll, damage=7):
        apply_hit(self.config, self.position, self.log, ship, roll, damage)

    def get_damage(self, ship):
        return self.config.ships[ship.index].hp - ship.hp

    def pop_attacks(self):
        """Return the target and chance of each declared attack, and clear the volley."""
        attacks, self.position.attack_count = self.position.attacks[: self.position.attack_count], 0
        return [
            (
                attack.target,
                compute_hit_chance(
                    self.config,
                    self.position,
                    attack,
                    attack.icm_count,
                    self.ships[attack.target].is_evading,
                ),
            )
            for attack in attacks
        ]

    def list_lost_parts(self, ship):
        spec = self.config.ships[ship.index]
        return {
            self.battlefield.get_part_code(index)
            for index in range(spec.first_system, spec.end_system)
            if self.position.systems[index].working < self.config.systems[index].mount_count
        }
