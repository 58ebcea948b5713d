"""Which ports belong to which profile, from their names alone."""

import json
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

import msgspec

from surface.errors import NoSuchPort
from surface.midi.profile import Profile


class Port(NamedTuple):
    name: str
    twin: int = 0  # CoreMIDI gives two units the same name

    def __str__(self) -> str:
        return f"{self.name} #{self.twin + 1}" if self.twin else self.name


class Listing(NamedTuple):
    inputs: list[str]
    outputs: list[str]


class Match(NamedTuple):
    profile: Profile
    input: Port
    output: Port

    @property
    def name(self) -> str:
        return f"{self.profile.spec.name} on {self.input}"


class _Saved(msgspec.Struct):
    inputs: list[str]
    outputs: list[str]


def read_listing(content: bytes) -> Listing:
    saved = msgspec.convert(json.loads(content), _Saved)
    return Listing(saved.inputs, saved.outputs)


def ports(names: list[str]) -> list[Port]:
    return [Port(name, names[:index].count(name)) for index, name in enumerate(names)]


def match(listing: Listing, profiles: Sequence[Profile]) -> list[Match]:
    free_inputs, free_outputs = ports(listing.inputs), ports(listing.outputs)
    matches = []
    for profile in profiles:
        inputs = [port for port in free_inputs if _belongs(port.name, profile, listing.inputs)]
        outputs = [port for port in free_outputs if _belongs(port.name, profile, listing.outputs)]
        # ALSA names a unit's two directions alike. Elsewhere units are listed in the same order.
        alike = [port for port in inputs if port in outputs]
        others = ([port for port in side if port not in alike] for side in (inputs, outputs))
        for source, sink in [*zip(alike, alike, strict=True), *zip(*others, strict=False)]:
            matches.append(Match(profile, source, sink))
            free_inputs.remove(source)
            free_outputs.remove(sink)
    return matches


def pick(
    listing: Listing, profiles: Sequence[Profile], source: str | None, sink: str | None, unit: str = ""
) -> list[Match]:
    """Every device that fits a profile, unless the user has named a port or a unit."""
    if source is not None or sink is not None:
        return [choose(listing, profiles, source, sink)]
    found = match(listing, profiles)
    if unit and len(found := units_called(unit, found)) != 1:
        raise NoSuchPort(f'{len(found)} devices fit the setting device = "{unit}"; see `cuelight ports`')
    return found


def unit_name(device: Match, found: list[Match]) -> str:
    """The most lasting name that only this unit has. ALSA's numbers change with the order of plugging."""
    for name in device.profile.id, re.sub(r" \d+:\d+$", "", device.input.name):
        if units_called(name, found) == [device]:
            return name
    return str(device.input)


def units_called(unit: str, found: list[Match]) -> list[Match]:
    wanted = unit.strip().lower()
    exact = [each for each in found if wanted in (str(each.input).lower(), each.profile.id.lower())]
    return exact or [each for each in found if wanted in each.name.lower()]


def choose(
    listing: Listing, profiles: Sequence[Profile], wanted_input: str | None, wanted_output: str | None
) -> Match:
    """The one device that the user named. A direction left out is looked for under the other's name."""
    inputs = named(listing.inputs, wanted_input or wanted_output or "")
    outputs = named(listing.outputs, wanted_output or wanted_input or "")
    for found in match(listing, profiles):
        if (found.input in inputs or not wanted_input) and (found.output in outputs or not wanted_output):
            return found
    for direction, candidates in ("input", inputs), ("output", outputs):
        if len(candidates) != 1:
            raise NoSuchPort(f"{len(candidates)} MIDI ports fit that {direction}; see `cuelight ports`")
    if len(profiles) != 1:
        raise NoSuchPort(f"no profile knows the port {inputs[0].name}; add --profile")
    return Match(profiles[0], inputs[0], outputs[0])


def named(names: list[str], wanted: str) -> list[Port]:
    if wanted.isdecimal():
        return ports(names)[int(wanted) : int(wanted) + 1]
    exact = [port for port in ports(names) if str(port) == wanted]
    return exact or [port for port in ports(names) if wanted.lower() in port.name.lower()]


def _belongs(name: str, profile: Profile, siblings: list[str]) -> bool:
    rules = profile.spec.ports
    return any(_fits(name, pattern) for pattern in rules.names) or any(
        _fits(name, pattern) and any(_fits(other, sibling) for other in siblings)
        for pattern, sibling in rules.beside.items()
    )


def _fits(name: str, pattern: str) -> bool:
    return any(fnmatchcase(bare, pattern.lower()) for bare in _undecorated(name.lower()))


def _undecorated(name: str) -> list[str]:
    if ":" in name:  # CLIENT:PORT, with numbers after it on ALSA, and a direction beside it on bridges
        port = re.sub(r" (\d+:\d+|\((capture|playback)\w*\))$", "", name).rpartition(":")[2].strip()
        return [re.sub(r"^\((capture|playback)\w*\) ", "", port)]
    name = re.sub(r"(^|(?<=\())\d+- ", "", name)  # Windows numbers a second unit, and adds the list index
    return [name, re.sub(r" \d+$", "", name)]
