"""Checks of MIDI, profiles and devices. Nothing is sent to a device."""

from collections.abc import Iterator

import anyio

from cuelight import paths
from cuelight.devices.notes import read_notes, yielded_in
from cuelight.devices.profiles import usable_profiles
from cuelight.devices.wsl import is_wsl
from cuelight.doctor.windows import steps_to_a_windows_python
from cuelight.protocol.replies import Snapshot
from cuelight.settings import Settings
from hooks.install.checks import Check
from surface.errors import FileError, MidiError, MidiPythonError, NoSuchPort
from surface.midi.child import survey
from surface.midi.match import Match, pick

_CLOSE_THE_OTHER = (
    "close the other program that uses it, such as a DAW or Novation Components, then replug it"
)
_MEANWHILE = "until then, use `cuelight pad` or `cuelight daemon --virtual`"
_RECLAIM = "run `cuelight reclaim` when you want it back"


def check_devices(settings: Settings, snapshot: Snapshot | None) -> Iterator[Check]:
    try:
        profiles, errors = usable_profiles(settings.profile)
    except FileError as error:
        profiles, errors = [], [str(error)]
    for problem in errors:
        yield Check("profile", "broken", problem, "mend or remove it")
    python, is_released = settings.midi_python, paths.release_file().exists()
    try:
        midi = anyio.run(survey, python)
        yield Check("midi", "ok", midi.system)
        found = pick(midi.listing, profiles, None, None, settings.device)
        # A daemon has tried the ports itself, and on Windows nobody else could open them now.
        pairs = [] if snapshot or is_released else [(each.input, each.output) for each in found]
        refusals = anyio.run(survey, python, pairs).refusals if pairs else [""] * len(found)
    except NoSuchPort as error:
        yield Check("device", "note", str(error), "plug it in, or change that setting")
        return
    except MidiError as error:
        yield _no_midi(error, python)
        return
    if is_released:
        yield Check("device", "note", "every device is released", _RECLAIM)
    elif not found:
        yield Check("device", "note", "none found", "plug one in; if it is, see `cuelight ports`")
    else:
        yield from (_check(*each, snapshot) for each in zip(found, refusals, strict=True))


def _no_midi(error: MidiError, python: tuple[str, ...]) -> Check:
    if is_wsl() and (isinstance(error, MidiPythonError) or not python):
        detail = str(error) if python else "WSL has no MIDI, so a Python on Windows must drive the device"
        return Check("midi", "broken", detail, steps_to_a_windows_python(python))
    mend = f"mend or remove midi_python in {paths.settings_file()}"
    return Check("midi", "broken", str(error), mend if isinstance(error, MidiPythonError) else _MEANWHILE)


def _check(device: Match, refusal: str, snapshot: Snapshot | None) -> Check:
    if str(device.input) in (snapshot.yielded if snapshot else yielded_in(read_notes())):
        return Check("device", "note", f"{device.name}: left to another program", _RECLAIM)
    trouble = [
        each for each in (snapshot.problems if snapshot else []) if each.startswith(f"{device.name}: ")
    ]
    if refusal:
        trouble.append(f"{device.name}: its port cannot be opened ({refusal})")
    if trouble:
        return Check("device", "broken", trouble[0], _CLOSE_THE_OTHER)
    return Check("device", "ok", device.name)
