"""A drawing that follows a ship's hull, engines, pods and mounts. Its nose is to the right."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sfopt.battles.scenario import CIVILIAN_HULLS
from sfopt.games.knight_hawks.catalog.equipment import Weapon
from sfopt.games.ships import DesignedShip, KnightHawksShip, Ship, SmallCraft

MAX_DRAWN_MOUNT_COUNT = 24
PODS = ("battlepod", "cargopod")


class Shape(NamedTuple):
    """An SVG path relative to the ship's center, with its CSS class and tooltip."""

    style: str
    path: str
    title: str = ""


class Appearance(NamedTuple):
    """The visible features of a ship. Each engine and weapon has a style and a name."""

    size: int
    engines: Sequence[tuple[str, str]]
    cannon: Sequence[tuple[str, str]]
    turrets: Sequence[tuple[str, str]] = ()
    pods: Sequence[str] = ()
    # Any of: armored, reflective, stealthy, freighter, station, screened, carrier.
    traits: Sequence[str] = ()


def draw_ship(ship: Ship) -> list[Shape]:
    """Return the shapes of `ship`, in painting order."""
    appearance = (
        _describe_small_craft(ship)
        if isinstance(ship, SmallCraft)
        else _describe_starship(ship.require_knight_hawks())
    )
    return list(
        _draw_station(appearance) if "station" in appearance.traits else _draw_hull(appearance)
    )


def _describe_small_craft(craft: SmallCraft) -> Appearance:
    size, systems = craft.report.design.hull, craft.rulebook.description.count_systems(craft.report)
    return Appearance(
        size, [("atomic", "drive")] * (1 + size // 4), [("beam", name) for name in systems]
    )


def _describe_starship(starship: KnightHawksShip) -> Appearance:
    ship, catalog = starship.combatant, starship.rulebook.catalog
    size, counts = (
        catalog.infer_hull_size(ship.hull, ship.hp),
        starship.report.counts if isinstance(starship, DesignedShip) else {},
    )
    mounts = [m.item for m in ship.mounts for _ in range(min(m.count, MAX_DRAWN_MOUNT_COUNT))]
    weapons = [item for item in mounts if isinstance(item, Weapon)]
    kinds = {defense.kind for defense in ship.defenses}
    traits = {
        "armored": ship.armor,
        "reflective": "hull" in kinds,
        "stealthy": ship.stealth,
        "freighter": ship.hull_type in CIVILIAN_HULLS,
        "station": ship.is_station,
        "screened": "screen" in kinds,
        "carrier": ship.hangar,
    }
    default_drive = [(catalog.hulls[size].base_engines, "atomic", "")]
    return Appearance(
        size,
        [
            (kind, f"{kind} engine")
            for n, kind, _ in ship.drive or default_drive
            for _ in range(n or 0)
        ],
        [(weapon.kind, weapon.name) for weapon in weapons if weapon.forward],
        [(weapon.kind, weapon.name) for weapon in weapons if not weapon.forward],
        [pod for pod in PODS for _ in range(int(counts.get(pod, 0)))],
        [trait for trait, is_present in traits.items() if is_present],
    )


def _draw_hull(appearance: Appearance) -> Iterator[Shape]:
    half_length = 92 + 4 * appearance.size
    beam = (16 + 0.8 * appearance.size) * (1.3 if "freighter" in appearance.traits else 1)
    if "screened" in appearance.traits:
        yield Shape(
            "screen", _build_ellipse_path(-4, 0, half_length + 18, beam + 54), "energy screen"
        )
    yield from _draw_engines(appearance.engines[:12], half_length, beam)
    for index, pod in enumerate(appearance.pods[:10]):
        x, y = half_length * (0.02 + 0.2 * (index // 2)) - 12, _get_side_sign(index) * (beam + 7)
        yield Shape("strut", f"M{x:.1f} 0V{y:.1f}")
        yield Shape(pod, _build_capsule_path(x, y, half_length * 0.09, 6), pod)
    yield from _draw_cannon(appearance.cannon[:MAX_DRAWN_MOUNT_COUNT], half_length, beam)
    outline = [(-1, 0.55), (-0.9, 0.9), (-0.55, 1), (0.3, 1), (0.42, 0.78), (0.72, 0.6), (1, 0.1)]
    yield Shape(
        " ".join(["hull", *appearance.traits]),
        _build_mirrored_path(outline, half_length, beam),
        "hull",
    )
    ribs = (-0.8, -0.55, -0.3, -0.05, 0.2) if "freighter" in appearance.traits else (-0.55, 0.3)
    yield Shape(
        "seam", "".join(f"M{half_length * x:.1f} {-beam * 0.9:.1f}v{beam * 1.8:.1f}" for x in ribs)
    )
    yield Shape(
        "bridge",
        _build_mirrored_path([(0.6, 0.3), (0.72, 0.3), (0.84, 0.08)], half_length, beam),
        "bridge",
    )
    if "carrier" in appearance.traits:
        yield Shape(
            "bay",
            _build_capsule_path(-half_length * 0.75, 0, half_length * 0.13, beam * 0.4),
            "hangar",
        )
    turrets = appearance.turrets[:MAX_DRAWN_MOUNT_COUNT]
    rows = 1 if len(turrets) * 22 < half_length else 2 if len(turrets) * 9 < half_length else 3
    columns = -(-len(turrets) // rows)
    for index, turret in enumerate(turrets):
        x = half_length * (0.45 - 1.0 * (index // rows + 0.5) / columns)
        yield from _draw_turret(
            turret, x, beam * 1.9 * ((index % rows + 0.5) / rows - 0.5), 8 - rows
        )


def _draw_engines(
    engines: Sequence[tuple[str, str]], half_length: float, beam: float
) -> Iterator[Shape]:
    """Yield `engines` in pairs on struts, with any odd one on the tail."""
    length, width, pairs = 8 + half_length * 0.13, 3.5 + beam * 0.1, len(engines) // 2
    for index, (kind, name) in enumerate(engines):
        rank, file = index // 2 % 3, index // 6
        x, y = (
            -half_length * 0.78 - 9 * rank + file * half_length * 0.48,
            _get_side_sign(index) * (beam + 15 * rank + 16),
        )
        if index // 2 == pairs:
            x, y = -half_length, 0
        yield Shape("strut", f"M{x + 14 + 9 * rank:.1f} 0L{x:.1f} {y:.1f}" if y else "")
        flame = f"M{x - length:.1f} {y - width * 0.7:.1f}l-{length * 0.9:.1f} {width * 0.7:.1f}"
        yield Shape(f"flame {kind}", f"{flame}l{length * 0.9:.1f} {width * 0.7:.1f}z")
        yield Shape("engine", _build_capsule_path(x, y, length, width), name)


def _draw_cannon(
    cannon: Sequence[tuple[str, str]], half_length: float, beam: float
) -> Iterator[Shape]:
    for index, (kind, name) in enumerate(cannon):
        rank = index // 2
        x, y = half_length * 0.62 - 7 * rank, _get_side_sign(index) * (beam * 0.72 + 3 + 3.6 * rank)
        yield Shape("strut thin", f"M{x - 14:.1f} 0L{x - 6:.1f} {y:.1f}")
        yield Shape(
            f"mount {kind}", _build_capsule_path(x, y, 20 if kind == "beam" else 10, 1.7), name
        )


def _draw_station(appearance: Appearance) -> Iterator[Shape]:
    radius, turrets = 46 + 6 * min(appearance.size, 6), appearance.turrets[:MAX_DRAWN_MOUNT_COUNT]
    if "screened" in appearance.traits:
        yield Shape("screen", _build_ellipse_path(0, 0, radius + 14, radius + 14), "energy screen")
    yield Shape("strut", f"M{-radius} 0H{radius}M0 {-radius}V{radius}")
    ring = _build_ellipse_path(0, 0, radius + 8, radius + 8) + _build_ellipse_path(
        0, 0, radius - 8, radius - 8
    )
    yield Shape(
        " ".join(["hull", *appearance.traits]), ring + _build_ellipse_path(0, 0, 18, 18), "hull"
    )
    for index, turret in enumerate(turrets):
        angle = math.tau * (index + 0.5) / len(turrets)
        yield from _draw_turret(turret, radius * math.cos(angle), radius * math.sin(angle), 5)


def _draw_turret(turret: tuple[str, str], x: float, y: float, radius: float) -> Iterator[Shape]:
    kind, name = turret
    if kind == "beam":
        yield Shape("mount beam", _build_capsule_path(x + radius, y, radius, radius * 0.3), name)
        yield Shape("mount beam", _build_ellipse_path(x, y, radius, radius), name)
    else:
        side = 2 * radius
        yield Shape(
            f"mount {kind}", f"M{x - radius:.1f} {y - radius:.1f}h{side}v{side}h-{side}z", name
        )


def _get_side_sign(index: int) -> int:
    return 1 if index % 2 else -1


def _build_mirrored_path(
    outline: Sequence[tuple[float, float]], half_length: float, beam: float
) -> str:
    points = [*outline, *((x, -y) for x, y in reversed(outline))]
    return "M" + "L".join(f"{x * half_length:.1f} {y * beam:.1f}" for x, y in points) + "z"


def _build_capsule_path(x: float, y: float, half_length: float, radius: float) -> str:
    arc, length = f"a{radius:.1f} {radius:.1f} 0 0 1 0", max(0, 2 * (half_length - radius))
    start, width = f"M{x - length / 2:.1f} {y - radius:.1f}", f"{2 * radius:.1f}"
    return f"{start}h{length:.1f}{arc} {width}h-{length:.1f}{arc} -{width}z"


def _build_ellipse_path(x: float, y: float, width: float, height: float) -> str:
    arc = f"a{width:.1f} {height:.1f} 0 1 0"
    return f"M{x - width:.1f} {y:.1f}{arc} {2 * width:.1f} 0{arc} {-2 * width:.1f} 0z"
