"""Which profiles are in use, and which ports they take."""

from collections.abc import Callable
from functools import partial

from cuelight import paths
from surface.catalog import Catalog
from surface.match import Listing, Match, choose, match
from surface.profile import Profile


def usable_profiles(wanted: str | None) -> tuple[list[Profile], list[str]]:
    """The wanted profile or else all of them, and what is wrong with those left out."""
    catalog = Catalog(paths.own_profiles())
    if wanted:
        return [catalog.find(wanted)], []
    profiles, errors = catalog.all()
    return profiles, [str(error) for error in errors]


def picker(profiles: list[Profile], source: str | None, sink: str | None) -> Callable[[Listing], list[Match]]:
    if source is None and sink is None:
        return partial(match, profiles=profiles)
    return lambda listing: [choose(listing, profiles, source, sink)]
