"""The parent's end of the MIDI process: starting it, talking to it, and noticing how it ended."""

import asyncio
import os
import signal
import subprocess
import sys
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from pathlib import Path

import anyio
import msgspec

from surface.errors import MidiError
from surface.midi.match import Port
from surface.midi.pipe import Alive, Beat, Downward, Look, Start, Survey, Tell, Upward

STARTING_BEATS = 40
SILENT_BEATS = 8
GIVE_BACK_PATIENCE = 2.0
SURVEY_PATIENCE = 20
LAST_WORDS = 2000

_COMMAND = [sys.executable, "-P", "-m", "surface.midi"]
_UPWARD = msgspec.json.Decoder(Upward)


def survey(pairs: Sequence[tuple[Port, Port]] = ()) -> Survey:
    """Raises MidiError if there is no MIDI system, however its library chooses to say so."""
    try:
        done = subprocess.run(
            _COMMAND,
            input=_line(Look(list(pairs))),
            capture_output=True,
            env=_environment(),
            timeout=SURVEY_PATIENCE,
        )
    except subprocess.TimeoutExpired:
        raise MidiError(f"the MIDI system did not answer in {SURVEY_PATIENCE} s") from None
    if not done.stdout.endswith(b"\n"):  # once it has answered, how it ends does not matter
        raise _crash(done.returncode, done.stderr)
    found = msgspec.json.decode(done.stdout, type=Survey)
    if found.failure:
        raise MidiError(found.failure)
    return found


class ChildFinder(asyncio.SubprocessProtocol):
    """A finder in a process of its own, for one life of that process."""

    def __init__(self, start: Start, hear: Tell) -> None:
        self._start, self._hear = start, hear
        self._unfinished = self._last_words = b""
        self._beats_left = STARTING_BEATS
        self._ended = anyio.Event()

    async def run(self, beat: Callable[[], Awaitable[None]]) -> None:
        """Returns when the process has ended in order to close its ports. Any other end is a MidiError."""
        # In a session of its own, Ctrl-C and Ctrl-Z reach only us, and it is left to darken the device.
        process, _ = await asyncio.get_running_loop().subprocess_exec(
            lambda: self, *_COMMAND, env=_environment(), start_new_session=True
        )
        pipe = process.get_pipe_transport(0)
        assert isinstance(pipe, asyncio.WriteTransport)
        self._pipe = pipe
        try:
            pipe.write(_line(self._start))
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._mind, process, beat)
                await self._ended.wait()
                tasks.cancel_scope.cancel()
        finally:
            pipe.close()
            with anyio.move_on_after(GIVE_BACK_PATIENCE, shield=True):
                await self._ended.wait()
            process.close()
        if self._beats_left <= 0:
            raise MidiError("the MIDI process stopped answering")
        if status := process.get_returncode():
            raise _crash(status, self._last_words)

    def send(self, message: Downward) -> None:
        if not self._pipe.is_closing():
            self._pipe.write(_line(message))

    async def _mind(self, process: asyncio.SubprocessTransport, beat: Callable[[], Awaitable[None]]) -> None:
        """Counting beats, not time, means that our own stall is not held against the child."""
        while self._beats_left > 0:
            await beat()
            self._beats_left -= 1
            self.send(Beat())
        with suppress(ProcessLookupError):
            process.kill()

    def pipe_data_received(self, descriptor: int, data: bytes) -> None:
        if descriptor == 2:
            self._last_words = (self._last_words + data)[-LAST_WORDS:]
            return
        *lines, self._unfinished = (self._unfinished + data).split(b"\n")
        for message in map(_UPWARD.decode, lines):
            if isinstance(message, Alive):
                self._beats_left = SILENT_BEATS
            else:
                self._hear(message)

    def connection_lost(self, error: Exception | None) -> None:
        self._ended.set()


def _line(message: Start | Look | Downward) -> bytes:
    return msgspec.json.encode(message) + b"\n"


def _environment() -> dict[str, str]:
    """A project's own `surface` or `scenes` package must never stand in for ours."""
    folders = [str(Path(__file__).resolve().parents[2]), os.environ.get("PYTHONPATH")]
    return os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, folders))}


def _crash(status: int, last_words: bytes) -> MidiError:
    how = signal.strsignal(-status) if status < 0 else f"exit code {status}"
    last_line = last_words.decode(errors="replace").strip().rpartition("\n")[2].strip()
    return MidiError(f"the MIDI process crashed ({how})" + (f": {last_line}" if last_line else ""))
