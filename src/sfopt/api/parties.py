"""Loading and saving of parties."""

from pathlib import Path
from typing import Any, Protocol, TypeAlias, runtime_checkable

from sfopt.api.rules import book_for
from sfopt.common.errors import InputError
from sfopt.common.names import quote_value
from sfopt.core.request import RequestArgument
from sfopt.crew.party import Party
from sfopt.games.knight_hawks.rulebook import KnightHawks
from sfopt.games.ships import require_knight_hawks_rules
from sfopt.storage.atomic_writer import check_writable
from sfopt.storage.parties import read_party
from sfopt.storage.ship_writer import write_party


@runtime_checkable
class PartyContainer(Protocol):
    """A result that contains a party, such as a `Training`."""

    @property
    def party(self) -> Party:
        """The party in the result."""


# The path of a party file, its parsed table, a party, or a result that contains one.
PartyInput: TypeAlias = str | Path | dict[str, Any] | Party | PartyContainer


def load_party(party: PartyInput, request: RequestArgument | None = None) -> Party:
    """Return `party`, with its skills checked under the rules and house rules of `request`.

    With no `request`, a party that is already loaded keeps its own rules.
    """
    if request is None and (loaded := _get_loaded_party(party)):
        return loaded
    return resolve_party(party, require_knight_hawks_rules(book_for(request or {}), "a party"))


def save_party(party: PartyInput, path: str | Path, *, force: bool = False) -> None:
    """Write `party` to `path` as TOML. Overwrite an existing file only if `force` is true."""
    check_writable(path, force=force)
    write_party(load_party(party), Path(path), force=force)


def resolve_party(party: PartyInput, rulebook: KnightHawks[Any]) -> Party:
    """Return `party` under `rulebook`. Raises `InputError` if it is invalid there."""
    if loaded := _get_loaded_party(party):
        characters = rulebook.catalog.crew_figures.normalize_party(loaded.characters)
        return Party(loaded.name, characters, rulebook)
    if not isinstance(party, str | Path | dict):
        raise InputError(f"{quote_value(party)} is not a party, or the path or table of one")
    return read_party(party, rulebook)


def _get_loaded_party(party: object) -> Party | None:
    candidate = party.party if isinstance(party, PartyContainer) else party
    return candidate if isinstance(candidate, Party) else None
