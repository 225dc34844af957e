"""The schema of a doctrine."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from sfopt.common.errors import InputError
from sfopt.common.fields import Count, Label, Labels, Level, Percent, Positive
from sfopt.common.schema import Schema, strip_format_version
from sfopt.core.request import HouseRules, PartCounts, Request


class RoleQuota(Schema):
    """A role's cost share, escort rules, name patterns and part restrictions in a doctrine."""

    # The role's relative weight in the fleet's cost. Carried fighters are not counted.
    share: Count
    # Whether the role is an escort, and the number of escorts that each of its ships requires.
    escort: bool = False
    escorts: Percent = 0
    names: Labels = ()
    ban: Labels = ()
    require: PartCounts = {}
    # The contents of the role's file, if it has one, so that a saved fleet does not depend on it.
    definition: Request | None = None


class Doctrine(Schema):
    """A faction's roles with their shares of a fleet's cost, its technology, species and names."""

    about: Label = ""
    name: Label = ""
    prefix: Label = ""
    mini: Level | None = None
    house_rules: HouseRules | None = None
    ban: Labels = ()
    require: PartCounts = {}
    species: Annotated[dict[Label, Positive], Field(min_length=1)] = {"Human": 1}
    names: Annotated[Labels, Field(min_length=1)] = ("{virtue}",)
    words: dict[Label, str | tuple[Label, ...]] = {}
    roles: Annotated[dict[Label, RoleQuota], Field(min_length=1, max_length=20)]

    def __hash__(self) -> int:
        return hash(self.name)

    @classmethod
    def expand_shorthand(cls, data: Any) -> Any:
        """Remove the file's `format` key from `data`."""
        return strip_format_version(data) if isinstance(data, dict) else data

    @model_validator(mode="after")
    def _validate_role_shares(self) -> Self:
        if not any(quota.share for quota in self.roles.values()):
            raise InputError("at least one role must have a share above 0", field="roles")
        return self
