"""Checks of MIDI, profiles and devices. Nothing is sent to a device."""

from collections.abc import Iterator

from cuelight.devices import usable_profiles
from cuelight.settings import Settings
from cuelight.wire import Snapshot
from hooks.checks import Check
from surface.errors import FileError, MidiError
from surface.midi.child import survey
from surface.midi.match import match

_CLOSE_THE_OTHER = (
    "close the other program that uses it, such as a DAW or Novation Components, then replug it"
)


def check_devices(settings: Settings, snapshot: Snapshot | None) -> Iterator[Check]:
    try:
        profiles, errors = usable_profiles(settings.profile)
    except FileError as error:
        profiles, errors = [], [str(error)]
    for problem in errors:
        yield Check("profile", "broken", problem, "mend or remove it")
    try:
        midi = survey()
        found = match(midi.listing, profiles)
        refusals = survey([(each.input, each.output) for each in found]).refusals if found else []
    except MidiError as error:
        yield Check(
            "midi", "broken", str(error), "until then, use `cuelight pad` or `cuelight daemon --virtual`"
        )
        return
    yield Check("midi", "ok", midi.system)
    if not found:
        yield Check("device", "note", "none found", "plug one in; if it is, see `cuelight ports`")
    for device, refusal in zip(found, refusals, strict=True):
        name = device.profile.spec.name
        trouble = [
            problem for problem in (snapshot.problems if snapshot else []) if problem.startswith(f"{name}:")
        ]
        if refusal:
            trouble.append(f"{name}: its port cannot be opened ({refusal})")
        if trouble:
            yield Check("device", "broken", trouble[0], _CLOSE_THE_OTHER)
        else:
            yield Check("device", "ok", f"{name} on {device.input.name}")
