"""The parent's end of the MIDI process: starting it, talking to it, and noticing how it ended.

The process may be a program of another system. So only its pipes are relied on, and no clock or signal.
"""

import asyncio
import os
import shlex
import signal
import sys
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial

import anyio
import msgspec
from msgspec.structs import replace

from surface.clock import BEAT, now
from surface.errors import MidiError, MidiPythonError
from surface.midi import pipe
from surface.midi.match import Port

STARTING_BEATS = 40
SILENT_BEATS = 8
EXIT_TIMEOUT = 2.0
MAX_STDERR = 2000
STDERR_TIMEOUT = 0.3  # Something that the process has started may keep its pipes open.

_UPWARD = msgspec.json.Decoder(pipe.Upward)
# It is made now, since an upgrade changes the files.
_GREETING = msgspec.json.encode(pipe.Greeting(pipe.checksum()))


async def survey(python: tuple[str, ...], pairs: Sequence[tuple[Port, Port]] = ()) -> pipe.Survey:
    """Raises MidiError if there is no MIDI system, however its library chooses to say so."""
    heard: list[pipe.Upward] = []
    try:
        await ChildFinder(pipe.Look(list(pairs), python), heard.append).run(partial(anyio.sleep, BEAT))
    except MidiError:
        if not heard:  # once it has answered, how it ends does not matter
            raise
    match heard:
        case [pipe.Survey(failure="") as found]:
            return found
        case [pipe.Survey(failure=failure)]:
            raise MidiError(failure)
    raise MidiError("the MIDI process ended without an answer")


class ChildFinder(asyncio.SubprocessProtocol):
    """A finder, or one look at the ports, in a process of its own."""

    def __init__(self, start: pipe.Start | pipe.Look, hear: pipe.Tell) -> None:
        self._start, self._hear = start, hear
        self._partial_line = self._stderr = b""
        self._greeting: bytes | None = None
        self._is_ours = False
        self._beats_left = STARTING_BEATS
        self._ended = anyio.Event()

    async def run(self, beat: Callable[[], Awaitable[None]]) -> None:
        """Returns when the process has ended in order to close its ports. Any other end is a MidiError."""
        python = self._start.python
        try:
            # In a session of its own, Ctrl-C and Ctrl-Z reach only us, and it is left to darken the device.
            process, _ = await asyncio.get_running_loop().subprocess_exec(
                lambda: self, *_command(python), env=_environment(python), start_new_session=True
            )
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", error)
            if python:
                raise MidiPythonError(f"midi_python: `{python[0]}` cannot be started ({reason})") from None
            raise MidiError(f"the MIDI process cannot be started: {reason}") from None
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._watch, process, beat)
                await self._ended.wait()
                tasks.cancel_scope.cancel()
        finally:
            self._pipe.close()
            with anyio.move_on_after(EXIT_TIMEOUT, shield=True):
                await self._ended.wait()
            process.close()
        status = process.get_returncode() or 0
        if self._beats_left <= 0 and (self._is_ours or self._greeting is None):
            raise MidiError("the MIDI process stopped answering")
        if not self._is_ours:
            raise _greeting_error(python, self._greeting or b"", status, self._stderr)
        if status:
            raise _crash(status, self._stderr)

    def send(self, message: pipe.Start | pipe.Look | pipe.Downward) -> None:
        if self._is_ours and not self._pipe.is_closing():
            self._pipe.write(msgspec.json.encode(message) + b"\n")

    async def _watch(self, process: asyncio.SubprocessTransport, beat: Callable[[], Awaitable[None]]) -> None:
        """Counting beats, not time, means that our own stall is not held against the child."""
        while self._beats_left > 0:
            await beat()
            self._beats_left -= 1
            self.send(pipe.Beat(now()))
        with suppress(ProcessLookupError):
            process.kill()

    def connection_made(self, process: asyncio.BaseTransport) -> None:
        assert isinstance(process, asyncio.SubprocessTransport)
        stdin = process.get_pipe_transport(0)
        assert isinstance(stdin, asyncio.WriteTransport)
        self._pipe = stdin

    def pipe_data_received(self, descriptor: int, data: bytes) -> None:
        if descriptor == 2:
            self._stderr = (self._stderr + data)[-MAX_STDERR:]
            return
        *lines, self._partial_line = (self._partial_line + data).split(b"\n")
        if lines and self._greeting is None:
            self._greeted(lines.pop(0))
        for message in map(_UPWARD.decode, lines if self._is_ours and not self._ended.is_set() else ()):
            if isinstance(message, pipe.Alive):
                self._beats_left = SILENT_BEATS
            else:
                self._hear(message)

    def _greeted(self, greeting: bytes) -> None:
        self._greeting, self._is_ours = greeting, greeting.strip() == _GREETING
        self.send(replace(self._start, at=now()))
        if not self._is_ours:  # If the end of its input does not end it, the next beats will.
            self._pipe.close()
            self._beats_left = SILENT_BEATS

    def process_exited(self) -> None:
        asyncio.get_running_loop().call_later(STDERR_TIMEOUT, self._ended.set)

    def connection_lost(self, error: Exception | None) -> None:
        self._ended.set()


def _command(python: Sequence[str]) -> list[str]:
    program, *options = python or [sys.executable]
    return [os.path.expanduser(program), *options, "-P", "-m", "surface.midi"]


def _environment(python: Sequence[str]) -> dict[str, str]:
    """A project's own `surface` or `scenes` package must never stand in for ours."""
    folders = filter(None, [str(pipe.ROOT), os.environ.get("PYTHONPATH")])
    return os.environ | ({} if python else {"PYTHONPATH": os.pathsep.join(folders)})


def _greeting_error(python: Sequence[str], greeting: bytes, status: int, stderr: bytes) -> MidiError:
    """For a process that has not greeted us as our own code does."""
    is_cuelight = greeting.startswith(b'{"type":')
    if not python:
        upgraded = MidiError("Cuelight has been upgraded; run `cuelight restart`")
        return upgraded if is_cuelight else _crash(status, stderr)
    name = f"midi_python: `{shlex.join(python)}`"
    said = _last_line(stderr or greeting) or "it said nothing"
    if is_cuelight:
        return MidiPythonError(f"{name} has another version of Cuelight; install this one there, and restart")
    if "No module named 'surface'" in said:
        return MidiPythonError(f"{name} does not have Cuelight; install it there")
    return MidiPythonError(f"{name} is not Python 3.11 or later with this version of Cuelight ({said})")


def _crash(status: int, stderr: bytes) -> MidiError:
    how = signal.strsignal(-status) if status < 0 else f"exit code {status}"
    last_line = _last_line(stderr)
    return MidiError(f"the MIDI process crashed ({how})" + (f": {last_line}" if last_line else ""))


def _last_line(output: bytes) -> str:
    return output.decode(errors="replace").strip().rpartition("\n")[2].strip()
