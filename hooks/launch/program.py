"""Which program an agent's name means, where a script of that name may call the launcher itself."""

import json
import os
import re
from contextlib import suppress
from typing import NamedTuple

# It holds a launcher's pid, and the programs that it and the launchers just above it have started.
TRAIL_VARIABLE = "CUELIGHT_TRAIL"
_MOST_TRIES = 3
_LONGEST_SCRIPT = 1 << 14


class Program(NamedTuple):
    path: str
    trail: list[str]
    has_launcher: bool  # A launcher above us has prepared this run, and a script has called us back.

    def trail_below(self, pid: int) -> str:
        return json.dumps([pid, *self.trail])


def find_agent(name: str) -> Program | None:
    """Returns the first on PATH that does not lead back to us.

    A script that plainly calls us is passed over, so that it does not run twice. Any other shows itself by
    calling back. Both signs can mislead, so a suspect is still tried where there is nothing else.
    """
    trail = _trail()
    tries = {}
    for path in filter(_is_program, (os.path.join(folder or ".", name) for folder in os.get_exec_path())):
        tries[path] = trail.count(_identity(path)) + (_MOST_TRIES - 1) * _calls_us(path, name)
        if not tries[path]:
            return Program(path, [*trail, _identity(path)], any(_identity(each) in trail for each in tries))
    best = min(tries, key=tries.__getitem__, default=None)
    return Program(best, [*trail, _identity(best)], False) if best and tries[best] < _MOST_TRIES else None


def _is_program(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)


def _identity(path: str) -> str:
    """The file itself is not followed, since a version manager links all its names to one program."""
    return os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))


def _calls_us(path: str, name: str) -> bool:
    call = rf"""^[^#\n]*\bcuelight(["']?[ \t]+{name}(?![\w-])|\.__main__)""".encode()
    with suppress(OSError), open(path, "rb") as file:
        text = file.read(_LONGEST_SCRIPT)
        return b"\0" not in text and b"cuelight" in text and bool(re.search(call, text, re.MULTILINE))
    return False


def _trail() -> list[str]:
    """It is empty unless there are only scripts between us and that launcher. An agent has threads."""
    if TRAIL_VARIABLE in os.environ:
        import psutil

        with suppress(psutil.Error, TypeError, ValueError):
            launcher, *trail = json.loads(os.environ[TRAIL_VARIABLE])
            for process in psutil.Process().parents():
                if process.pid == launcher:
                    return list(map(str, trail))
                if process.num_threads() > 1:
                    break
    return []
