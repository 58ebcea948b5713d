"""A finder on the daemon's own loop, for the emulator in its terminal. That back end cannot crash or hang."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from msgspec.structs import replace

from surface.clock import now
from surface.midi.finder import Finder
from surface.midi.pipe import Beat, Downward, Start, Tell
from surface.midi.virtual import VirtualMidi


class LocalFinder:
    def __init__(self, start: Start, hear: Tell) -> None:
        self._loop = asyncio.get_running_loop()
        self._timer: asyncio.TimerHandle | None = None
        # The emulator replies in the middle of a send, when the finder is not ready to be called.
        later: Callable[..., Any] = self._loop.call_soon
        tell, wake = partial(later, hear), partial(later, self._step)
        self._finder = Finder("virtual", VirtualMidi(), replace(start, at=now()), tell, wake)

    async def run(self, beat: Callable[[], Awaitable[None]]) -> None:
        try:
            self._step()
            while not self._finder.needs_restart:
                await beat()
                self.send(Beat(now()))
        finally:
            self._finder.give_back()

    def send(self, message: Downward) -> None:
        self._finder.hear(message)
        self._step()

    def _step(self) -> None:
        if self._timer:
            self._timer.cancel()
        if due := self._finder.step():
            self._timer = self._loop.call_later(due - now(), self._step)
