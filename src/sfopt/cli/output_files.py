"""The files that commands write: validated before the work, and announced after it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import sfopt
from sfopt.cli.streams import print_notice
from sfopt.common.errors import InputError, Problem
from sfopt.solver.clock import Clock

if TYPE_CHECKING:
    from sfopt.core.request import Request
    from sfopt.core.rulebook import Report
    from sfopt.crew.party import Party
    from sfopt.fleets.fleet import Fleet
    from sfopt.games.ships import Ship
    from sfopt.output.charts import Chart, HeatMap
    from sfopt.storage.ships import Ships


@contextmanager
def reserve_output_files(*paths: str | None, force: bool) -> Iterator[None]:
    """Raise `InputError` if any of `paths` is unwritable, repeated, or read inside the block."""
    from sfopt.storage.atomic_writer import check_writable
    from sfopt.storage.files import cache_pipe_reads, reject_reads_of

    output_paths = [path for path in paths if path is not None]
    for path in output_paths:
        check_writable(path, force=force)
    resolved_paths = [Path(path).resolve() for path in output_paths]
    for path, resolved_path in zip(output_paths, resolved_paths, strict=True):
        if resolved_paths.count(resolved_path) > 1:
            raise InputError(Problem("is the path of two different outputs", source=path))
    with reject_reads_of(*map(Path, output_paths)), cache_pipe_reads():
        yield


def preload_overwritten_table(source: str, save_path: str | None) -> dict[str, Any] | None:
    """Return the TOML table in `source` if it is the same file as `save_path`, or else None.

    `reserve_output_files` forbids reading an output, so such a file has to be read beforehand.
    """
    from sfopt.storage.files import is_file, read_toml

    path = Path(source)
    if not (save_path and is_file(source) and is_file(save_path) and path.samefile(save_path)):
        return None
    try:
        return read_toml(path)
    except InputError:
        if source.lower().endswith(".toml"):
            raise
        return None


def preload_overwritten_design(source: str, save_path: str | None) -> str | dict[str, Any]:
    """Return the table in `source` if it is the design file at `save_path`, or else `source`."""
    from sfopt.storage.kinds import FLEET, detect_file_kind

    table = preload_overwritten_table(source, save_path)
    return source if table is None or detect_file_kind(table) == FLEET else table


class ShipUpdate:
    """A ship that a command modifies. Saving it over its fleet's file updates it in the fleet."""

    def __init__(self, source: str, save_path: str | None, request: "Request") -> None:
        from sfopt.storage.kinds import FLEET, detect_file_kind

        table = preload_overwritten_table(source, save_path)
        self.save_path = save_path
        self.request = request
        self.source = source if table is None else table
        self.fleet = sfopt.load_fleet(table) if table and detect_file_kind(table) == FLEET else None

    def save_ship(self, modified_ship: "Ships", force: bool) -> None:
        """Write `modified_ship` to `save_path`, if that is set."""
        from sfopt.api.ships import load_single_ship

        if not self.save_path:
            return
        ship = load_single_ship(modified_ship)
        if not self.fleet:
            save_ships_file([ship], self.save_path, force)
            return
        from sfopt.api.fleets import recompute_odds

        name = load_single_ship(self.fleet, sfopt.Request(ship=self.request.ship)).name
        fleet = self.fleet.with_updated_ship(name, ship.require_knight_hawks())
        fleet = fleet.with_renamed_ship(name, self.request.name or name)
        fleet = recompute_odds(fleet, Clock(self.request.time_limit))
        save_fleet_file(fleet, self.save_path, force)


def save_ships_file(ships: "Sequence[Ship]", path: str, force: bool) -> None:
    """Write `ships` to `path`: a single design as a design file, and anything else as a fleet."""
    from sfopt.storage.ship_writer import write_ships

    write_ships(ships, Path(path), force=force)
    _print_saved_notice(path)


def save_fleet_file(fleet: "Fleet", path: str, force: bool) -> None:
    """Write `fleet` to `path`."""
    sfopt.save_fleet(fleet, path, force=force)
    _print_saved_notice(path)


def save_party_file(party: "Party", path: str, force: bool) -> None:
    """Write `party` to `path`."""
    sfopt.save_party(party, path, force=force)
    _print_saved_notice(path)


def save_design_file(report: "Report | None", path: str | None, force: bool) -> None:
    """Write the design of `report` to `path`, unless either is None."""
    if report and path:
        from sfopt.storage.ship_writer import write_design

        write_design(report, Path(path), force=force)
        _print_saved_notice(path)


def save_chart_file(chart: "Chart | HeatMap | None", path: str | None, force: bool) -> None:
    """Write `chart` to `path`, unless either is None."""
    from sfopt.output import charts

    if chart and path:
        charts.save_chart(chart, Path(path), force=force)
        _print_saved_notice(path)


def save_text_file(text: str, path: str, force: bool, notice_suffix: str = "") -> None:
    """Write `text` to `path`, and append `notice_suffix` to the notice that it was saved."""
    from sfopt.storage.atomic_writer import write_file

    write_file(path, text, force=force)
    _print_saved_notice(path, notice_suffix)


def _print_saved_notice(path: str, suffix: str = "") -> None:
    print_notice(f"Saved {path}{suffix}")
