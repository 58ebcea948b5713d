"""Puts the daemon together, and takes it apart on every way out."""

import asyncio
import fcntl
import gc
import logging
import os
import resource
import signal
import socket
import sys
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import anyio
from anyio.abc import TaskGroup

from cuelight import paths, transport, wire
from cuelight.daemon.clients import MOST_CONNECTIONS, SPARE_DESCRIPTORS
from cuelight.daemon.conversations import Conversations
from cuelight.daemon.go_there import go_there
from cuelight.daemon.hub import Hub, contained, start_contained
from cuelight.daemon.logs import report_loop_error, start_logging
from cuelight.daemon.notifier import Notifier
from cuelight.daemon.pad_service import PadService
from cuelight.daemon.recorder import Recorder
from cuelight.daemon.server import Controls, Server
from cuelight.daemon.shared_codex import SharedCodex
from cuelight.devices import specs, usable_profiles
from cuelight.settings import Settings
from hooks.codex.dialect import SHARED_SOCKET
from scenes.board import Rules
from scenes.events import Effect, Raise
from scenes.presenting import warm_up
from surface.midi.child import ChildFinder
from surface.midi.devices import Devices
from surface.midi.pipe import Start
from surface.web.access import Access

if TYPE_CHECKING:
    from cuelight.daemon.virtual_pad import VirtualPad

log = logging.getLogger("cuelight")

EXIT_PATIENCE = 5  # seconds; a full disk or a stuck thread must not keep the socket from the next daemon


@dataclass
class Options:
    socket: Path
    settings: Settings
    profile: str | None = None
    input: str | None = None
    output: str | None = None
    virtual: bool = False
    web: bool = False
    lan: bool = False
    beside: Callable[["Daemon"], Coroutine[None, None, None]] | None = None  # the demo's script


class Daemon:
    def __init__(self, options: Options, tasks: TaskGroup) -> None:
        settings = options.settings
        self.hub = Hub(Rules(settings.hold, settings.expire_after, settings.dim_after))
        self.virtual: VirtualPad | None = None
        self._options, self._tasks = options, tasks
        self._profiles, self._bad_profiles = usable_profiles(options.profile or settings.profile)
        wanted = Start(specs(self._profiles), options.input, options.output)
        self._devices = Devices(self.hub, "midi", ChildFinder, wanted)
        self._conversations = Conversations(self.hub)
        self._codex = SharedCodex(self.hub, self._conversations, paths.codex_home() / SHARED_SOCKET)
        self._pads = PadService(self.hub, settings.web, tasks)
        self.hub.on_effect.append(self._raise_terminal)

    async def start(self, listener: socket.socket, cleanup: ExitStack) -> None:
        options, settings, loop = self._options, self._options.settings, asyncio.get_running_loop()
        for ending in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            if ending != signal.SIGHUP or signal.getsignal(ending) != signal.SIG_IGN:  # nohup
                loop.add_signal_handler(ending, self.quit)
        loop.add_signal_handler(signal.SIGCONT, self.hub.start_afresh)
        loop.set_exception_handler(report_loop_error)
        if options.virtual:
            from cuelight.daemon.virtual_pad import VirtualPad

            self.virtual = VirtualPad(self.hub, self._profiles, self.quit)
        start_logging(self.virtual if self.virtual and sys.stdout.isatty() else logging.StreamHandler())
        self._keep(self.hub.run)
        await self._start_pads()
        log.info("Listening at %s", options.socket)
        for problem in self._bad_profiles:
            log.warning("Skipped a profile: %s", problem)

        if settings.decision_log:
            recorder = Recorder(self.hub)
            cleanup.callback(recorder.close)
            self._keep(recorder.run)
        if settings.notifications.desktop or settings.notifications.urls:
            self._keep(Notifier(self.hub, settings.notifications, self._tasks).run)
        if settings.shared_codex:
            self._keep(self._codex.run)
        if self.virtual:
            self._keep(self.virtual.run)
        server = Server(self.hub, self._conversations, Controls(self._status, self.quit, self._pads.asked))
        self._keep(self._devices.run)
        self._keep(self._conversations.watch)
        self._keep(self._mind_socket)
        self._tasks.start_soon(server.serve, listener)
        if options.beside:
            self._tasks.start_soon(options.beside, self)
        warm_up(settings.hold)
        gc.freeze()  # a full collection would otherwise walk every module in the middle of a press

    def quit(self) -> None:
        signal.alarm(EXIT_PATIENCE)
        self._tasks.cancel_scope.cancel()

    async def _start_pads(self) -> None:
        for lan in [False] * (self._options.web or self._options.lan) + [True] * self._options.lan:
            await self._pads.start(lan)
            if sys.stdout.isatty() and not self.virtual:  # a link lets its holder in, so it is never logged
                from surface.web.invitation import show_invitation

                show_invitation(Access(paths.pad_folder()).invite(self._pads.urls[lan]), as_qr_code=lan)
            else:
                log.info(
                    "The browser pad is at %s; get in with `cuelight pad%s`",
                    self._pads.urls[lan],
                    " --lan" * lan,
                )

    def _keep(self, part: Callable[[], Awaitable[None]]) -> None:
        async def restarting() -> None:
            while True:
                with contained(part.__qualname__):
                    await part()
                await anyio.sleep(1)

        self._tasks.start_soon(restarting)

    async def _mind_socket(self) -> None:
        ours = transport.identity(self._options.socket)
        while transport.identity(self._options.socket) == ours:
            await self.hub.beat()
        log.warning("The socket has been removed, so no agent can reach this daemon; leaving")
        self.quit()

    def _raise_terminal(self, effect: Effect) -> None:
        if isinstance(effect, Raise):
            start_contained(self._tasks, go_there, effect.terminal, self._options.settings.go_there)

    def _status(self) -> wire.Snapshot:
        problems = [*self._bad_profiles, *self._devices.problems]
        codex = self._codex.state if self._options.settings.shared_codex else "off"
        surfaces, page = list(self.hub.surfaces.values()), self.hub.board.page + 1
        return wire.Snapshot(wire.VERSION, surfaces, self.hub.views(), problems, codex, page)


def run_daemon(options: Options) -> None:
    async def main(listener: socket.socket) -> None:
        with ExitStack() as cleanup:
            async with anyio.create_task_group() as tasks:
                await Daemon(options, tasks).start(listener, cleanup)

    _allow_a_descriptor_per_connection()
    with transport.listening(options.socket) as listener:
        anyio.run(main, listener)


def _allow_a_descriptor_per_connection() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = MOST_CONNECTIONS + 4 * SPARE_DESCRIPTORS
    if hard != resource.RLIM_INFINITY:
        wanted = min(wanted, hard)
    with suppress(ValueError, OSError), open(os.devnull) as any_file:
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
        # Once there are threads, Linux takes 10 ms to enlarge its table of descriptors, so we do it now.
        os.close(fcntl.fcntl(any_file, fcntl.F_DUPFD, wanted - 1))
