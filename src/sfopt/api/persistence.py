"""Saving of designs and fleets."""

from pathlib import Path

from sfopt.api.fleets import load_fleet
from sfopt.api.ships import load_single_ship
from sfopt.common.errors import InputError
from sfopt.games.ships import DesignedShip
from sfopt.storage.atomic_writer import check_writable
from sfopt.storage.ship_writer import write_design, write_fleet
from sfopt.storage.ships import Ships


def save_design(design: Ships, path: str | Path, *, force: bool = False) -> None:
    """Write `design` to `path` as TOML. Overwrite an existing file only if `force` is true."""
    check_writable(path, force=force)
    ship = load_single_ship(design)
    if not isinstance(ship, DesignedShip):
        raise InputError(
            f"{ship.name} is a printed ship, not a design; audit it and save the resulting build"
        )
    write_design(ship.report, Path(path), force=force)


def save_fleet(fleet: Ships, path: str | Path, *, force: bool = False) -> None:
    """Write `fleet`, or any ships as a fleet, to `path` as TOML.

    Overwrite an existing file only if `force` is true.
    """
    check_writable(path, force=force)
    write_fleet(load_fleet(fleet), Path(path), force=force)
