"""The configuration of a rule system: its rulings and figures, with the user's overrides."""

import copy
from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, ClassVar, Self

from sfopt.common.names import resolve_name
from sfopt.common.resources import MODELS_DIRECTORY, load_bundled_toml
from sfopt.common.schema import Schema
from sfopt.core.figures import Figures, merge_trees


class RulingDefinition(Schema):
    """A point on which the article is silent. `values` says what each means, the default first."""

    values: dict[str, str]
    reason: str
    # Whether it affects only combat, and not construction.
    is_of_play: bool = False
    # The value, if any, that allows every ship that another value does.
    lenient: str | None = None


class RuleConfiguration:
    """The bundled figures and default rulings of a rule system, with the user's overrides."""

    name: ClassVar[str]
    catalog_schema: ClassVar[type[Schema]]
    _shared_files: ClassVar[tuple[Path, ...]] = ()
    _play_ruling_files: ClassVar[tuple[Path, ...]] = ()

    def __init__(
        self, rulings: Mapping[str, str] = {}, house_rules: Mapping[str, Any] = {}
    ) -> None:
        self.figures = self.load_figures(house_rules)
        self.explicit_rulings = dict(rulings)
        self.rulings = self.resolve_rulings(rulings)
        # A table that no house rule changes is validated only once.
        changed = {key: self.figures.tree[key] for key in self.figures.house_rules}
        self.catalog = self._load_bundled_catalog().with_tables(changed)

    @property
    def notes(self) -> list[str]:
        """Notes on house rules that no longer apply."""
        return []

    @classmethod
    def load_figures(cls, house_rules: Mapping[str, Any] = {}) -> Figures:
        """Return this system's figures with `house_rules` applied, before validation."""
        return Figures(
            (*cls._shared_files, MODELS_DIRECTORY / cls.name / "figures.toml"), dict(house_rules)
        )

    @classmethod
    @cache
    def _load_bundled_catalog(cls) -> Schema:
        return cls.catalog_schema.read(cls.load_figures().tree)

    @classmethod
    def get_ruling_definitions(cls) -> dict[str, RulingDefinition]:
        """Return this system's rulings by name: construction rulings, then play rulings."""
        return _load_ruling_definitions(
            MODELS_DIRECTORY / cls.name / "rulings.toml", *cls._play_ruling_files
        )

    @property
    def rulings_to_save(self) -> dict[str, str]:
        """Every construction ruling, and each play ruling that differs from its default."""
        definitions = self.get_ruling_definitions()
        defaults = self.resolve_rulings({})
        return {
            name: value
            for name, value in self.rulings.items()
            if not definitions[name].is_of_play or value != defaults[name]
        }

    @classmethod
    def resolve_rulings(cls, overrides: Mapping[str, str]) -> dict[str, str]:
        """Return every ruling's value: the one in `overrides`, in any spelling, or the default."""
        definitions = cls.get_ruling_definitions()
        rulings = {name: next(iter(ruling.values)) for name, ruling in definitions.items()}
        for raw_name, value in overrides.items():
            name = resolve_name(raw_name, definitions, f"{cls.name} ruling")
            rulings[name] = resolve_name(value, definitions[name].values, f"value of {name}")
        return rulings

    def with_overrides(
        self, rulings: Mapping[str, str] = {}, house_rules: Mapping[str, Any] = {}
    ) -> Self:
        """Return this system with `rulings` and `house_rules` applied over its current ones."""
        merged_rulings = {**self.rulings, **rulings}
        if house_rules:
            return type(self)(
                merged_rulings, merge_trees(self.figures.house_rules, dict(house_rules))
            )
        return self._with_rulings(tuple(merged_rulings.items()))

    @lru_cache(maxsize=64)
    def _with_rulings(self, rulings: tuple[tuple[str, str], ...]) -> Self:
        """Return a copy with `rulings`. The figures are shared, so they are not revalidated."""
        rulebook = copy.copy(self)
        rulebook.explicit_rulings = dict(rulings)
        rulebook.rulings = self.resolve_rulings(rulebook.explicit_rulings)
        return rulebook


@cache
def _load_ruling_definitions(
    construction_file: Path, *play_files: Path
) -> dict[str, RulingDefinition]:
    return {
        name: RulingDefinition.model_construct(**ruling, is_of_play=path is not construction_file)
        for path in (construction_file, *play_files)
        for name, ruling in load_bundled_toml(path).items()
    }
