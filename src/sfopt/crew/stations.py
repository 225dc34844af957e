"""A ship's battle stations, and what the skill levels at them do to the ship."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from sfopt.games.knight_hawks.catalog.crew import ENGINEER, NAVIGATOR, PILOT, SYSTEM_PILOT
from sfopt.games.knight_hawks.catalog.equipment import Weapon
from sfopt.games.knight_hawks.catalog.schema import Catalog
from sfopt.games.knight_hawks.characters import MAX_SKILL_LEVEL, Character
from sfopt.games.knight_hawks.combatant import Combatant, CrewEffects, Mount
from sfopt.games.knight_hawks.crew_count import count_crew, get_mount_job
from sfopt.games.knight_hawks.outfit import needs_gunner

MAX_PERCENT = 100


class CrewedWeapon(Weapon):
    """A weapon with its gunner's to-hit chances, and the names of any characters who fire it."""

    gunners: tuple[str, ...] = ()


class Station(NamedTuple):
    """A battle station, with the level of its `character`, or of a hired hand, at each job.

    The levels are 0 at a station that the full complement has no post for, until a character
    takes it.
    """

    name: str
    levels: Mapping[str, int]
    mounts: tuple[Mount, ...] = ()
    character: Character | None = None

    @property
    def jobs(self) -> tuple[str, ...]:
        """The station's jobs, with the pilot's own first."""
        return tuple(self.levels)

    @property
    def level(self) -> int:
        """The level at the first job."""
        return self.levels[self.jobs[0]]

    @property
    def is_exclusive(self) -> bool:
        """Whether its holder can hold no other such station, as the pilot and gunners cannot."""
        return self.name not in (NAVIGATOR, ENGINEER)

    @property
    def is_occupied(self) -> bool:
        """Whether a character or a hired hand holds it."""
        return bool(self.character or self.level)

    def with_character(self, character: Character, catalog: Catalog) -> "Station":
        """Return the station as held by `character`."""
        levels = {job: catalog.crew_figures.get_job_level(character, job) for job in self.levels}
        return self._replace(levels=levels, character=character)


class FireGroup(NamedTuple):
    """Mounts that fire at one level, each with the index of its station."""

    weapon: Weapon
    mounts: tuple[tuple[int, Mount], ...]

    @property
    def job(self) -> str:
        """The job that fires the weapon."""
        return get_mount_job(self.mounts[0][1])

    @property
    def mount_count(self) -> int:
        """The number of mounts."""
        return sum(mount.count for _, mount in self.mounts)

    def compute_level(self, stations: Sequence[Station]) -> int:
        """Return the mean of the gunners' levels, rounded down, plus the pilot's if forward."""
        total = sum(mount.count * stations[index].levels[self.job] for index, mount in self.mounts)
        pilot_level = get_station_level(stations, PILOT) if self.weapon.forward else 0
        return total // self.mount_count + pilot_level


def is_terminal_mount(mount: Mount, catalog: Catalog) -> bool:
    """Return whether `mount` is too miniaturized for a seat, and so is operated from a terminal."""
    return mount.mini >= catalog.hands.terminal_from_mini


def is_starship(ship: Combatant, catalog: Catalog) -> bool:
    """Return whether `ship` can jump between stars."""
    hull = catalog.infer_hull_size(ship.hull, ship.hp)
    return catalog.is_starship(hull, None if ship.is_station else ship.engine_type)


def build_stations(ship: Combatant, catalog: Catalog, hired_level: int) -> list[Station]:
    """Return the stations of `ship` with hired hands: pilot, gunners, navigator and engineer."""

    def build_station(name: str, mounts: Sequence[Mount], *own_jobs: str) -> Station:
        levels = dict.fromkeys([*own_jobs, *map(get_mount_job, mounts)], hired_level)
        return Station(name, levels, tuple(mounts))

    weapon_mounts = ship.weapon_loadout.mounts
    forward_mounts = [mount for mount in weapon_mounts if not needs_gunner(mount.item)]
    stations, terminal_mounts = [], []
    if forward_mounts or not ship.is_station:
        pilot_job = PILOT if is_starship(ship, catalog) else SYSTEM_PILOT
        stations.append(build_station(PILOT, forward_mounts, pilot_job))
    for mount in weapon_mounts:
        if needs_gunner(mount.item) and is_terminal_mount(mount, catalog):
            terminal_mounts.append(mount)
        elif needs_gunner(mount.item):
            station = build_station(f"{mount.item.code} gunner", [replace(mount, count=1)])
            stations += [station] * mount.count
    if terminal_mounts:
        stations.append(build_station("terminal gunner", terminal_mounts))
    crew_count = count_crew(ship, catalog)
    jobs = [ENGINEER] if ship.is_station else [NAVIGATOR, ENGINEER]
    return stations + [Station(job, {job: hired_level * crew_count.has_job(job)}) for job in jobs]


def find_station(stations: Iterable[Station], name: str) -> Station | None:
    """Return the first of `stations` that is called `name`, or None."""
    return next((station for station in stations if station.name == name), None)


def get_station_level(stations: Iterable[Station], name: str) -> int:
    """Return the level of the pilot or the engineer, as `name` says, or 0 if there is none."""
    station = find_station(stations, name)
    return station.level if station else 0


def list_fire_groups(stations: Sequence[Station]) -> list[FireGroup]:
    """Return a group for each beam at each station, and one for all launchers of a type.

    Launchers of one type share their rounds, so a round cannot be told to belong to one gunner.
    """
    groups: dict[tuple[Weapon, int], list[tuple[int, Mount]]] = {}
    for index, station in enumerate(stations):
        for mount in station.mounts:
            assert isinstance(mount.item, Weapon)
            key = mount.item, -1 if mount.item.is_launcher else index
            groups.setdefault(key, []).append((index, mount))
    return [FireGroup(weapon, tuple(mounts)) for (weapon, _), mounts in groups.items()]


def compute_crew_effects(
    ship: Combatant, catalog: Catalog, pilot_level: int, engineer_level: int
) -> CrewEffects:
    """Return the effects of a pilot and an engineer, without those that `ship` cannot use."""
    figures = catalog.crew_figures.battle
    hull = ship.hull or catalog.infer_hull_size(None, ship.hp)
    steering_level = pilot_level if ship.mr > 0 else 0
    return CrewEffects(
        evasion=figures.evasion * steering_level if hull <= catalog.combat.largest_evader else 0,
        extra_turn_chance=min(MAX_PERCENT, figures.extra_turn * steering_level),
        dcr=figures.dcr * engineer_level,
        breakup_reduction=0 if ship.is_station else figures.breakup * engineer_level,
    )


def get_required_pilot_level(ship: Combatant, catalog: Catalog) -> int:
    """Return the lowest pilot level that is certified for `ship`, or 0 for a station."""
    if not is_starship(ship, catalog):
        return 0 if ship.is_station else 1
    hull = catalog.infer_hull_size(ship.hull, ship.hp)
    largest_hulls = enumerate(catalog.crew_figures.battle.certified_hulls, start=1)
    return next((level for level, largest in largest_hulls if hull <= largest), MAX_SKILL_LEVEL)


def list_certification_warnings(
    ship: Combatant, catalog: Catalog, stations: Sequence[Station]
) -> list[str]:
    """Return a sentence if the pilot at `stations` is not certified for `ship`."""
    pilot, required_level = find_station(stations, PILOT), get_required_pilot_level(ship, catalog)
    if pilot is None or pilot.level >= required_level:
        return []
    name = pilot.character.name if pilot.character else "The hired pilot"
    hull = catalog.infer_hull_size(ship.hull, ship.hp)
    return [
        f"{name} is not certified for {ship.name}: a starship of HS {hull} needs pilot level"
        f" {required_level}, not {pilot.level}."
    ]


def apply_stations(ship: Combatant, catalog: Catalog, stations: Sequence[Station]) -> Combatant:
    """Return `ship` with the to-hit chances and the crew effects of the levels at `stations`."""
    mount_counts = Counter[tuple[Weapon, int, int]]()
    for group in list_fire_groups(stations):
        characters = (stations[index].character for index, _ in group.mounts)
        names = tuple(dict.fromkeys(character.name for character in characters if character))
        weapon = build_crewed_weapon(group.weapon, catalog, group.compute_level(stations), names)
        for _, mount in group.mounts:
            mount_counts[weapon, mount.mini, mount.grade] += mount.count

    weapon_codes = [weapon.code for weapon in ship.weapons]
    weapon_mounts = [
        Mount(weapon, count, mini, grade) for (weapon, mini, grade), count in mount_counts.items()
    ]
    weapon_mounts.sort(key=lambda mount: weapon_codes.index(mount.item.code))
    other_mounts = (mount for mount in ship.mounts if not isinstance(mount.item, Weapon))
    weapons_by_code = {weapon.code: weapon for weapon, _, _ in mount_counts}
    loads = (
        replace(load, item=weapons_by_code.get(load.item.code, load.item)) for load in ship.loads
    )
    levels = (get_station_level(stations, name) for name in (PILOT, ENGINEER))
    return replace(
        ship,
        mounts=(*weapon_mounts, *other_mounts),
        loads=tuple(loads),
        crew_effects=compute_crew_effects(ship, catalog, *levels),
    )


def build_crewed_weapon(
    weapon: Weapon, catalog: Catalog, level: int, gunners: tuple[str, ...] = ()
) -> CrewedWeapon:
    """Return `weapon` as fired at the skill `level`. One with no gunners' row is unchanged."""
    bonus = catalog.crew_figures.battle.to_hit * level
    chance = {column: base + bonus for column, base in weapon.gunner_chance.items()}
    fields: dict[str, Any] = dict(weapon) | {"chance": chance or weapon.chance, "gunners": gunners}
    return CrewedWeapon.model_construct(**fields)
