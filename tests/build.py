"""Builders of rulebooks, reports and search specs from keyword options."""

from sfopt import Clock, Request, book_for, read_design
from sfopt.api.designs import load_search_spec
from sfopt.search.optimum import find_optimum


def build_rulebook(**options):
    return book_for(Request.read(options))


def build_report(**design):
    return read_design(design)


def list_violated_limits(**design):
    """Return the names of the limits that `design` violates."""
    return [violation.limit for violation in read_design(design).violations]


def build_spec(**options):
    return load_search_spec(Request.read(options))


def solve_request(**options):
    result = find_optimum(build_spec(**options), Clock())
    assert result.is_proven
    return result.report


def find_part(checked_report, prefix):
    """Return the only part in the bill of `checked_report` whose name starts with `prefix`."""
    (part,) = (part for part in checked_report.bill if part.name.startswith(prefix))
    return part
