"""An emulated device drawn in a terminal, with keys and clicks for fingers."""

import asyncio
import os
import re
import sys
import termios
import time
import tty
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress

import anyio
import anyio.to_thread
from rich.color import Color, blend_rgb
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.style import Style
from rich.table import Table
from rich.text import Text

from scenes.frame import FIRST_OPTION_COLUMN, RAIL, SCENE_COLUMN
from scenes.presses import HOLD
from surface.emulator.device import Device, Led, Place
from surface.legend import INKS

CELL = 4  # columns for one pad
FIRST_LINE = 3  # of the top rail, counted from 1 as mouse reports do
TAP = 0.06
KEY_REPEAT = 0.7  # the longest usual delay before a held key repeats
REDRAW_GAP = 0.02
DRAWING_SLICE = 0.0002  # how long the drawing thread may keep the loop waiting after each system call

_RAIL_KEYS = {"a": "approve", "A": "approve", "r": "reject", "m": "more", "t": "retry", "s": "stop"}
_RAIL_WORDS = {"approve": "yes", "reject": "no", "more": "pg", "retry": "try", "stop": "stop"}
_OPTION_KEYS = "hjkl"
_HELP = (
    "Click a pad, or: 1-8 select a row, then a approve, A hold to approve, r reject, s stop, t retry, "
    "g go there, h j k l options. m more, q quit."
)
_INPUT = re.compile(rb"\x1b\[<(\d+);(\d+);(\d+)([Mm])|\x1b\[[0-?]*[ -/]*[@-~]|\x1bO?.|.", re.DOTALL)
_MOUSE_AND_PASTE = "\x1b[?1000{0}\x1b[?1006{0}\x1b[?2004{0}"


class TerminalPad:
    def __init__(
        self, device: Device, beside: Callable[[], RenderableType], quit: Callable[[], None]
    ) -> None:
        self._device, self._beside, self._quit = device, beside, quit
        self._loop = asyncio.get_running_loop()
        self._dirty = anyio.Event()
        self._last_seen: dict[str, float] = {}
        self._clicked: Place | None = None
        self._pasting = False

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
        console = Console()
        sys.setswitchinterval(DRAWING_SLICE)
        try:
            with self._keyboard(console), self._screen(console) as draw:
                async with anyio.create_task_group() as followers:
                    for reason in reasons_to_redraw:
                        followers.start_soon(follow, reason)
                    while True:
                        self._dirty = anyio.Event()
                        # Drawing is slow and a terminal can stall, and neither may hold up the loop.
                        await anyio.to_thread.run_sync(draw, self._render(console.width))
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
        mode[6][termios.VSUSP] = os.fpathconf(0, "PC_VDISABLE")  # and Ctrl-Z would stop it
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
        for token in _INPUT.finditer(data):
            if token[0] in (b"\x1b[200~", b"\x1b[201~"):
                self._pasting = token[0] == b"\x1b[200~"
            elif token[1] == b"0" and not self._pasting:
                self._click(((int(token[2]) - 1) // CELL, int(token[3]) - FIRST_LINE), token[4] == b"M")
            elif len(token[0]) == 1 and not self._pasting:
                self._key(token[0].decode("latin-1"))

    def _click(self, spot: Place, down: bool) -> None:
        x, line = spot
        if self._clicked:
            self._device.release(self._clicked)
        self._clicked = None
        place = (x, line // 2)
        if down and line % 2 == 0 and 0 <= min(place) <= max(place) <= 8 and place != (SCENE_COLUMN, 0):
            self._clicked = place
            self._device.press(place)

    def _key(self, key: str) -> None:
        now = time.monotonic()
        repeated = now - self._last_seen.get(key, 0) < KEY_REPEAT
        self._last_seen[key] = now
        picture = self._device.picture
        line = next((y for (x, y), led in picture.items() if x == SCENE_COLUMN and led.level == "bright"), 0)
        asks_a_question = [(x, line) in picture for x in range(4)] == [True, False, True, False]
        if key == "q":
            self._quit()
        elif key in "12345678":
            self.tap((SCENE_COLUMN, int(key)))
        elif key == "g" and line:
            self.tap((0, line))
        elif repeated and key != "m":
            pass  # a key that is kept down is one finger, and must not answer the next request too
        elif key in _RAIL_KEYS:
            self.tap(RAIL[_RAIL_KEYS[key]], HOLD + 0.1 if key == "A" else TAP)
        elif key in _OPTION_KEYS and line and asks_a_question:  # else pad 6 would be Approve
            self.tap((FIRST_OPTION_COLUMN + _OPTION_KEYS.index(key), line))

    def _render(self, width: int) -> RenderableType:
        words = {control.x: _RAIL_WORDS[name] for name, control in RAIL.items()}
        lines = [Text(f"{self._device.name} (emulated)", "bold")]
        lines.append(Text("".join(words.get(x, "").ljust(CELL) for x in range(8)), "dim"))
        for y in range(9):
            cells = [_cell(self._device.picture.get((x, y)), 0 in (y, 8 - x)) for x in range(8 + bool(y))]
            lines += [Text(" ").join(cells) + Text(f" {y or ''}", "dim"), Text()]
        grid, notes = Group(*lines[:-1]), Group(self._beside(), Text(), Text(_HELP, "dim"))
        table = Table.grid(padding=(0, 2), expand=True)
        table.add_column(width=9 * CELL + 1, no_wrap=True)
        table.add_column(ratio=1)
        table.add_row(grid, notes)
        return table if width >= 72 else Group(grid, notes)


def _cell(led: Led | None, round_button: bool) -> Text:
    if led is None:
        return Text(" ○ " if round_button else " · ", "dim")
    ink = Color.parse(INKS.get(led.hue, "#c0c0c0")).get_truecolor()
    fade = {"bright": 0.0, "medium": 0.35, "dim": 0.6}[led.level]
    colour = Color.from_triplet(blend_rgb(ink, Color.parse("#202020").get_truecolor(), fade))
    return Text("▓▓▓" if led.motion == "pulse" else "███", Style(color=colour))
