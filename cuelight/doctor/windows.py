"""What is left to do before a Python on Windows can drive the devices for a daemon in WSL."""

import json
import shlex
import shutil
from importlib.metadata import distribution
from urllib.parse import unquote, urlsplit

import anyio

from cuelight import paths
from cuelight.devices.wsl import windows_path
from surface.errors import MidiError, MidiPythonError
from surface.midi.child import survey

_LAUNCHER = ("py.exe",)  # A bare python.exe may be only a link to the Microsoft Store.
_INSTALL_PYTHON = "run `winget.exe install Python.Python.3.12`, and open a new terminal"


def steps_to_a_windows_python(chosen: tuple[str, ...]) -> str:
    python, steps = chosen or _LAUNCHER, []
    if not shutil.which(python[0]):
        python = _LAUNCHER
    if not shutil.which(python[0]):
        steps.append(_INSTALL_PYTHON)
    if steps or python == chosen or not _has_cuelight(python):
        steps.append(f"run `{shlex.join([*python, '-m', 'pip', 'install', '--force-reinstall', _source()])}`")
    if python != chosen:
        steps.append(f"put `midi_python = {json.dumps(python)}` at the top of {paths.settings_file()}")
    return "; then ".join(steps)


def _has_cuelight(python: tuple[str, ...]) -> bool:
    try:
        anyio.run(survey, python)
    except MidiError as error:
        return not isinstance(error, MidiPythonError)
    return True


def _source() -> str:
    """Returns where this Cuelight was installed from, as Windows would name it."""
    installed = distribution("cuelight")
    match json.loads(installed.read_text("direct_url.json") or "{}"):
        case {"url": str(url), "vcs_info": {"vcs": vcs, "commit_id": commit}}:
            return f"{vcs}+{url}@{commit}"
        case {"url": str(url)}:
            return windows_path(unquote(urlsplit(url).path)) if url.startswith("file:") else url
    return f"cuelight=={installed.version}"
