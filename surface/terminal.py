"""An emulated device drawn in a terminal, with keys and clicks for fingers."""

import asyncio
import os
import re
import signal
import sys
import termios
import time
import tty
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from math import inf

import anyio
import anyio.to_thread
from rich.console import Console, RenderableType
from rich.live import Live

from scenes.frame import FIRST_OPTION_COLUMN, SCENE_COLUMN
from scenes.grid.presses import HOLD
from surface.emulator.device import Device, Place
from surface.terminal_picture import Layout, Picture, Words

TAP = 0.06
KEY_REPEAT = 0.7  # the longest usual delay before a held key repeats
NEXT_REPEAT = 0.12  # Next is tapped quickly, but a held key repeats more quickly still.
REDRAW_GAP = 0.02
STUCK = 0.3  # If a picture takes longer than this to draw, the screen may show an old request.
DRAWING_SLICE = 0.0002  # how long the drawing thread may keep the loop waiting after each system call

_RAIL_KEYS = {
    "a": "approve",
    "A": "approve",
    "r": "reject",
    "n": "next",
    "m": "more",
    "t": "retry",
    "s": "stop",
}
_OPTION_KEYS = "hjkl"
_INPUT = re.compile(rb"\x1b\[<(\d+);(\d+);(\d+)([Mm])|\x1b\[[0-?]*[ -/]*[@-~]|\x1bO?.|.", re.DOTALL)
_MOUSE_AND_PASTE = "\x1b[?1000{0}\x1b[?1006{0}\x1b[?2004{0}"


class TerminalPad:
    def __init__(self, device: Device, words: Callable[[], Words], quit: Callable[[], None]) -> None:
        self._device, self._words, self._quit = device, words, quit
        self._layout = Layout(0, 0)  # of what is on screen
        self._loop = asyncio.get_running_loop()
        self._dirty = anyio.Event()
        self._last_seen: dict[str, float] = {}
        self._kept_down: Place | None = None  # The mouse or a peek keeps this down.
        self._pasting = False
        self._drawing_since = inf

    def tap(self, place: Place, seconds: float = TAP) -> None:
        self._device.press(place)
        self._loop.call_later(seconds, self._device.release, place)

    def redraw(self) -> None:
        self._loop.call_soon_threadsafe(lambda: self._dirty.set())

    async def run(self, *reasons_to_redraw: Callable[[], Awaitable[None]]) -> None:
        async def follow(reason: Callable[[], Awaitable[None]]) -> None:
            while True:
                await reason()
                self._dirty.set()

        self._device.changed = self.redraw
        self._loop.add_signal_handler(signal.SIGWINCH, self.redraw)
        console = Console()
        sys.setswitchinterval(DRAWING_SLICE)
        try:
            with self._keyboard(console), self._screen(console) as draw:
                async with anyio.create_task_group() as followers:
                    for reason in reasons_to_redraw:
                        followers.start_soon(follow, reason)
                    while True:
                        self._dirty = anyio.Event()
                        self._layout = Layout(*console.size)
                        picture = Picture(
                            self._device.name, self._device.picture, self._words(), self._layout
                        )
                        # Drawing is slow and a terminal can stall, and neither may hold up the loop.
                        self._drawing_since = time.monotonic()
                        await anyio.to_thread.run_sync(draw, picture)
                        self._drawing_since = inf
                        await self._dirty.wait()
                        await anyio.sleep(REDRAW_GAP)
        finally:
            self._device.changed = lambda: None

    @contextmanager
    def _screen(self, console: Console) -> Iterator[Callable[[RenderableType], None]]:
        if console.is_terminal:
            with Live(console=console, screen=True, auto_refresh=False) as live:
                yield lambda picture: live.update(picture, refresh=True)
            return
        last = ""

        def print_if_new(picture: RenderableType) -> None:
            nonlocal last
            with console.capture() as capture:
                console.print(picture)
            if capture.get() != last:
                last = capture.get()
                print(last, flush=True)

        yield print_if_new

    @contextmanager
    def _keyboard(self, console: Console) -> Iterator[None]:
        if not (sys.stdin.isatty() and console.is_terminal):
            yield
            return
        saved = termios.tcgetattr(0)
        tty.setcbreak(0)
        mode = termios.tcgetattr(0)
        mode[0] &= ~termios.IXON  # Ctrl-S would freeze the daemon in a write
        mode[6][termios.VSUSP] = os.fpathconf(0, "PC_VDISABLE")  # Ctrl-Z would stop the daemon.
        termios.tcsetattr(0, termios.TCSAFLUSH, mode)
        print(_MOUSE_AND_PASTE.format("h"), end="", flush=True)
        self._loop.add_reader(0, self._read)
        try:
            yield
        finally:
            self._loop.remove_reader(0)
            with suppress(OSError, termios.error):  # the terminal may be why we are leaving
                print(_MOUSE_AND_PASTE.format("l"), end="", flush=True)
                termios.tcsetattr(0, termios.TCSAFLUSH, saved)

    def _read(self) -> None:
        data = b""
        with suppress(OSError):
            data = os.read(0, 65536)
        if not data:
            self._loop.remove_reader(0)
            self._quit()
        is_shown = self._layout.fits and time.monotonic() < self._drawing_since + STUCK
        for token in _INPUT.finditer(data):
            if token[0] in (b"\x1b[200~", b"\x1b[201~"):
                self._pasting = token[0] == b"\x1b[200~"
            elif self._pasting or not (is_shown or token[0] == b"q" or token[4] == b"m"):
                pass  # Nothing may be answered unseen, but a finger can always let go.
            elif token[1] == b"0":
                is_down = token[4] == b"M"
                self._keep_down(self._layout.place_at(int(token[2]), int(token[3])) if is_down else None)
            elif len(token[0]) == 1:
                self._key(token[0].decode("latin-1"))

    def _keep_down(self, place: Place | None) -> None:
        """Lets go of whatever was down before."""
        if self._kept_down:
            self._device.release(self._kept_down)
        self._kept_down = place
        if place:
            self._device.press(place)

    def _key(self, key: str) -> None:
        now = time.monotonic()
        repeated = now - self._last_seen.get(key, 0) < (NEXT_REPEAT if key == "n" else KEY_REPEAT)
        self._last_seen[key] = now
        picture = self._device.picture
        line = next((y for (x, y), led in picture.items() if x == SCENE_COLUMN and led.level == "bright"), 0)
        if not (key == "p" and repeated):  # any key ends a peek, but only by letting go
            self._keep_down((SCENE_COLUMN, line) if key == "p" and line and not self._kept_down else None)
        if key == "q":
            self._quit()
        elif key in "12345678":
            self.tap((SCENE_COLUMN, int(key)))
        elif key == "g" and line:
            self.tap((0, line))
        elif repeated and key != "m":
            pass  # a key that is kept down is one finger, and must not answer the next request too
        elif key in _RAIL_KEYS and (place := self._words().rail.get(_RAIL_KEYS[key])):
            self.tap(place, HOLD + 0.1 if key == "A" else TAP)
        # Options and cues start at pad 5. An approval leaves that dark, and there pad 6 is Approve.
        elif key in _OPTION_KEYS and line and (FIRST_OPTION_COLUMN, line) in picture:
            self.tap((FIRST_OPTION_COLUMN + _OPTION_KEYS.index(key), line))
