"""The state of the Rules screen: unsaved changes to the user's house rules."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import JsonValue

from sfopt.app.corrections import apply_changes, read_corrections, select_overrides
from sfopt.app.file_catalog import FileCatalog
from sfopt.app.state import FileTable, InvalidInput
from sfopt.common.schema import Schema
from sfopt.core.rulebook import Rulebook
from sfopt.games import load_rulebook, load_rulebook_class
from sfopt.storage.rulebooks import SYSTEMS_KEY


class WeaponForm(Schema):
    """A weapon to add, as typed."""

    name: str = ""
    code: str = ""
    like: str = ""


class RulesState(Schema):
    """Changes are kept apart from the file, so that saving preserves another tab's."""

    form: WeaponForm = WeaponForm()
    # The new value at each dotted path of the corrections file, in order. None deletes it.
    changes: dict[str, JsonValue] = {}
    invalid_inputs: dict[str, InvalidInput] = {}

    def build_draft(self, files: FileCatalog) -> FileTable:
        """Return the corrections as they would be saved."""
        return apply_changes(read_corrections(files), self.changes)

    def load_rulebook(self, system: str, files: FileCatalog) -> Rulebook[Any]:
        """Return the rulebook of `system` under the draft."""
        name = load_rulebook_class(system).name
        return load_rulebook(name, *select_overrides(self.build_draft(files), name))

    def with_changes(self, changes: Mapping[str, object], system: str, files: FileCatalog) -> Self:
        """Return the state with `changes`. Raises `InputError` if `system` rejects the result."""
        # A value for only one system would hide the change, and would outlast a revert.
        hiding = {
            f"{SYSTEMS_KEY}.{name}.{path}": None
            for name in self.build_draft(files)[SYSTEMS_KEY]
            for path in changes
            if not path.startswith(SYSTEMS_KEY)
        }
        earlier = {path: value for path, value in self.changes.items() if path not in changes}
        state = self.replace(changes={}).replace(changes={**earlier, **hiding, **changes})
        state.load_rulebook(system, files)
        return state
