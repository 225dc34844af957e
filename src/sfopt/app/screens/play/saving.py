"""Saving a battle and its survivors to the hangar, and exporting its replay."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import sfopt
from sfopt.app.documents import Document, read_metadata
from sfopt.app.events import Save
from sfopt.app.file_catalog import FileCatalog
from sfopt.app.matchup import Survivors
from sfopt.app.screen import Download, Event, Outcome, Services
from sfopt.app.screens.play.sessions import open_session
from sfopt.app.screens.play.state import Players, PlayState, ShipOrigin
from sfopt.app.ship_selection import open_document
from sfopt.common.errors import InputError
from sfopt.common.schema import Schema
from sfopt.games.ships import DesignedShip, KnightHawksShip
from sfopt.storage.battles import serialize_battle
from sfopt.storage.files import read_toml
from sfopt.storage.hangar import BATTLE_SUFFIX


class BattleMetadata(Schema):
    """The `app` table of a battle file."""

    players: Players = Players()
    origins: tuple[ShipOrigin, ...] = ()
    # The game and the step of the history that saved the file.
    game_id: str = ""
    step: int | None = None


class SaveSurvivors(Event):
    """Write the damage of one side's survivors to their files."""

    side: Literal[0, 1]


def _save_battle(state: PlayState, event: Save, services: Services) -> Outcome[PlayState]:
    game, files = state.require_game(), services.files
    metadata = BattleMetadata(
        players=state.form.players, origins=game.origins, game_id=game.id, step=services.step_number
    )
    with open_session(game, services) as current:
        text = serialize_battle(current.session, metadata.to_table())
    return Outcome(state, files.save_work(game.title, text, game.id, game.source, BATTLE_SUFFIX))


def _save_survivors(
    state: PlayState, event: SaveSurvivors, services: Services
) -> Outcome[PlayState]:
    game, files, notices = state.require_game(), services.files, []
    with open_session(game, services) as current:
        battle = current.session.to_battle()
    survivors = {ship.name: ship for ship in battle.survivors(event.side)}
    if not survivors:
        raise InputError(f"{battle.get_side_name(event.side)} has no survivors.")
    for origin in game.origins:
        if origin.side == event.side and origin.source.id in files.by_id:
            members = battle.sides[origin.side][origin.start : origin.start + origin.count]
            ships = [survivors.pop(ship.name) for ship in members if ship.name in survivors]
            notices.append(_update_file(origin, ships, f"{game.id}/{origin.source.id}", files))
    if survivors:
        others = Survivors.from_ships(list(survivors.values()), state.rules)
        text = others.ships.serialize_file()
        notices.append(files.save_work(others.title, text, f"{game.id}/{event.side}"))
    return Outcome(state, " ".join(notices))


def _update_file(
    origin: ShipOrigin, ships: Sequence[KnightHawksShip], save_key: str, files: FileCatalog
) -> str:
    """Replace the ships in the file of `origin` by `ships`, and return a notice."""
    file = files.get_file(origin.source.id)
    if not ships:
        return f"Nothing in {file.name} survived, so it is unchanged."
    document, metadata = (
        open_document(origin.source.id, files),
        read_metadata(read_toml(Path(file.name))),
    )
    if document.is_fleet:
        updated = Document.from_fleet(document.load_fleet().with_ships(ships), document.rules)
    elif isinstance(ships[0], DesignedShip):
        updated = Document.from_report(ships[0].report, document.rules)
    else:
        raise InputError(f"{file.name} no longer holds the ships of this battle.")
    text = updated.serialize_file(metadata.request if metadata else None)
    return files.save_work(file.title, text, save_key, origin.source)


def _export_replay(state: PlayState, item: str, services: Services) -> Download:
    with open_session(state.require_game(), services) as current:
        html = sfopt.html_replay(current.session.to_battle())
    return Download(html, "replay.html" if item == "file" else "")


HANDLERS = (_save_battle, _save_survivors)
DOWNLOADS = {"replay": _export_replay}
