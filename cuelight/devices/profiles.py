"""Which profiles are in use."""

from cuelight import paths
from surface.midi.catalog import Catalog
from surface.midi.profile import Profile, Spec


def usable_profiles(wanted: str | None) -> tuple[list[Profile], list[str]]:
    """Returns the wanted profile or else all of them, and what is wrong with those left out."""
    catalog = Catalog(paths.own_profiles())
    if wanted:
        return [catalog.find(wanted)], []
    profiles, errors = catalog.all()
    return profiles, [str(error) for error in errors]


def specs(profiles: list[Profile]) -> dict[str, Spec]:
    """Returns the profiles as a finder is given them."""
    return {profile.id: profile.spec for profile in profiles}
