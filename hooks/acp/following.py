"""The proxy's event loop: traffic goes to the decoder, its news to the rows, and their orders back."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from contextvars import copy_context
from functools import partial

import anyio.to_thread

from hooks.acp.decoder import Decoder
from hooks.acp.proxy import Proxy
from hooks.acp.rows import Rows
from hooks.launch.interface import Rowless
from hooks.registry import adapters
from hooks.requests.links import real_path
from hooks.system import System
from scenes.messages import End, Order

EDITOR_HAS_GONE = End(stay=True, reason="its editor has gone")

_KNOWN_AGENTS = [each.module("editor") for each in adapters() if each.has("editor")]


async def follow(proxy: Proxy, launcher: Rowless) -> None:
    host = _Host(proxy, launcher)
    proxy.on_traffic = host.wake
    host.wake()
    end = await launcher.wait()
    if end.reason and not proxy.reaches_agent:
        end = EDITOR_HAS_GONE
    await anyio.to_thread.run_sync(proxy.finish)
    host.catch_up()
    proxy.stop_listening()
    host.rows.end_all(end)


class _Host:
    real_path = staticmethod(real_path)

    def __init__(self, proxy: Proxy, launcher: Rowless) -> None:
        self.rows = Rows(launcher.open_row, launcher.close_row, self._obey)
        self.answer, self.notify_agent, self.say = proxy.answer, proxy.notify_agent, self.rows.say
        self._proxy, self._complain = proxy, launcher.complain
        self._loop, self._is_due = asyncio.get_running_loop(), False
        self._context = copy_context()  # anyio finds the loop by it, and a thread's own is empty.
        self._decoder = Decoder(self)

    def caution_for_command(self, agent: str, session: str, call_id: str) -> str | None:
        known = (each for each in _KNOWN_AGENTS if agent == each.NAME)
        return next((each.caution_for_command(session, call_id, System()) for each in known), None)

    def wake(self) -> None:
        """Any thread may call it."""
        if not self._is_due:
            self._is_due = True
            with suppress(RuntimeError):  # The loop has closed.
                self._loop.call_soon_threadsafe(self.catch_up, context=self._context)

    def catch_up(self) -> None:
        """A whole turn may be waiting, and its row must hear each step."""
        self._is_due = False
        for traffic in self._proxy.unheard():
            self._carry_out(partial(self._decoder.hear, traffic))

    def _obey(self, conversation: str, order: Order) -> None:
        self.catch_up()  # The editor may just have cancelled the turn.
        self._carry_out(partial(self._decoder.obey, conversation, order))

    def _carry_out(self, job: Callable[[], None]) -> None:
        try:
            job()
            self._decoder.publish()
        except Exception as error:
            self._complain(f"a message could not be read ({type(error).__name__})")
