"""A referee's corrections, which make a ship's state match the one on a real map."""

from collections.abc import Mapping

from sfopt.battles.battlefield import Battlefield
from sfopt.battles.event_reader import FATES, REPAIR_TARGETS, list_round_counts
from sfopt.battles.events import CAUSES, Corrected
from sfopt.battles.orders import CorrectOrder
from sfopt.battles.records import NO_INDEX, set_fields
from sfopt.battles.rules.damage import destroy_ship, eliminate_ship
from sfopt.battles.rules.geometry import find_planet, is_on_map, is_planet
from sfopt.battles.rules.movement import move_docked_ships
from sfopt.battles.rules.ships import can_raise_screen, is_base, set_screens
from sfopt.battles.runner import BattleRunner
from sfopt.battles.state import ACTIVE, ADF, MAX_SPEED, NO_DECISION, NOT_ENDED
from sfopt.common.errors import InputError, annotate_field
from sfopt.common.names import resolve_name

FAULTS = REPAIR_TARGETS[:ADF]
BY_REFEREE = CAUSES.index("referee")


class ShipCorrector:
    """Applies `order` to the state in `runner`. After an error, the caller must restore it."""

    def __init__(self, battlefield: Battlefield, runner: BattleRunner, order: CorrectOrder) -> None:
        self.battlefield, self.runner, self.order = battlefield, runner, order
        self.config, self.position = battlefield.config, runner.position
        if self.position.end_reason != NOT_ENDED or not self.position.turn:
            raise InputError("a ship can be corrected only between the set-up and the end")
        _check_range("ship", order.ship, self.config.ship_count - 1)
        self.ship, self.spec = self.position.ships[order.ship], self.config.ships[order.ship]
        if self.ship.fate != ACTIVE:
            raise InputError(
                "is out of the battle; undo the order that eliminated it", field="ship"
            )

    def apply_correction(self) -> Corrected:
        """Change the ship, and return the event. Raises `InputError` for an impossible value."""
        ship, position = self.ship, self.position
        self._correct_position()
        self._correct_figures()
        self._correct_mounts(self.order.working)
        self._correct_rounds(self.order.rounds)
        if ship.screen != NO_INDEX and not can_raise_screen(
            self.config, position, ship, ship.screen
        ):
            set_screens(position, self.runner.log, ship, NO_INDEX, ship.is_masked)
        if self.order.fate == "destroyed" or not ship.hp:
            destroy_ship(self.config, position, self.runner.log, ship, BY_REFEREE)
        elif self.order.fate:
            fate = next(code for code, name in FATES.items() if name == self.order.fate)
            eliminate_ship(self.config, position, self.runner.log, ship, fate, BY_REFEREE)
        # The pending step is evaluated again, because its choices may have changed.
        position.decision = NO_DECISION
        return Corrected(
            turn=position.turn,
            ship=ship.index,
            at=(ship.q, ship.r),
            facing=ship.facing,
            speed=ship.speed,
        )

    def _correct_position(self) -> None:
        config, ship, order = self.config, self.ship, self.order
        current = (ship.q, ship.r, ship.facing, ship.speed)
        q, r = order.at or current[:2]
        facing = ship.facing if order.facing is None else order.facing
        speed = ship.speed if order.speed is None else order.speed
        if (q, r, facing, speed) == current:
            return
        if ship.base_ship != NO_INDEX:
            raise InputError("is docked, so it has the position of its base", field="ship")
        _check_range("facing", facing, 5)
        _check_range("speed", speed, 0 if self.spec.is_station else MAX_SPEED)
        path = self.position.paths[ship.index]
        if (q, r) != current[:2]:
            if not is_on_map(config, q, r) or is_planet(config, q, r):
                raise InputError("must be a hex of the map that holds no planet", field="at")
            ship.pass_hex_count, path.exposed_length = 0, path.length
        if speed or find_planet(config, q, r, 1) != ship.orbit_planet:
            ship.orbit_planet, ship.orbit_direction = NO_INDEX, 0
        set_fields(ship, q=q, r=r, facing=facing, speed=speed)
        set_fields(path.steps[path.length], q=q, r=r, facing=facing)
        if is_base(self.spec):
            move_docked_ships(config, self.position, ship)

    def _correct_figures(self) -> None:
        initial = self.battlefield.initial.ships[self.ship.index]
        for name in ("hp", "armor", "adf", "mr"):
            if (value := getattr(self.order, name)) is not None:
                _check_range(name, value, max(getattr(self.spec, name, 0), getattr(initial, name)))
                setattr(self.ship, name, value)
        if self.order.faults is not None:
            with annotate_field("faults"):
                names = {resolve_name(name, FAULTS, "fault") for name in self.order.faults}
            self.ship.faults = sum(1 << FAULTS.index(name) for name in names)

    def _list_systems(self, field: str, code: str) -> list[int]:
        indices = range(self.spec.first_system, self.spec.end_system)
        codes = {index: self.battlefield.get_part_code(index) for index in indices}
        with annotate_field(field):
            code = resolve_name(code, list(dict.fromkeys(codes.values())), "part")
        return [index for index in indices if codes[index] == code]

    def _correct_mounts(self, counts: Mapping[str, int]) -> None:
        for code, count in counts.items():
            systems = self._list_systems("working", code)
            capacities = [int(self.config.systems[index].mount_count) for index in systems]
            _check_range(f"working.{code}", count, sum(capacities))
            current = [int(self.position.systems[index].working) for index in systems]
            shares = _distribute_count(count, current, capacities)
            for index, working, capacity in zip(systems, shares, capacities, strict=True):
                mounts = self.position.systems[index]
                mounts.working = working
                mounts.irreparable = min(mounts.irreparable, capacity - working)

    def _correct_rounds(self, counts: Mapping[str, int]) -> None:
        """`counts` are the rounds aboard. The position also counts those that are laid, unseen."""
        rounds, aboard = (
            self.position.rounds,
            list_round_counts(self.config, self.position, self.runner.hidden),
        )
        for code, count in counts.items():
            launcher = self.config.systems[self._list_systems("rounds", code)[0]]
            loads = range(launcher.first_load, launcher.end_load)
            capacities = [int(self.config.loads[n].capacity - rounds[n] + aboard[n]) for n in loads]
            _check_range(f"rounds.{code}", count, sum(capacities))
            shares = _distribute_count(count, [aboard[n] for n in loads], capacities)
            for load, share in zip(loads, shares, strict=True):
                rounds[load] += share - aboard[load]
                aboard[load] = share


def _check_range(field: str, value: int, maximum: int) -> None:
    if not 0 <= value <= maximum:
        raise InputError(f"must be from 0 to {maximum:,}, not {value:,}", field=field)


def _distribute_count(total: int, current: list[int], capacities: list[int]) -> list[int]:
    """Return counts within `capacities` that sum to `total`, changing the first of `current`."""
    change, counts = total - sum(current), []
    for count, capacity in zip(current, capacities, strict=True):
        counts.append(max(0, min(capacity, count + change)))
        change -= counts[-1] - count
    return counts
