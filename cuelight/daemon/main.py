"""Puts the daemon together, and takes it apart on every way out."""

import asyncio
import fcntl
import gc
import logging
import os
import resource
import signal
import sys
from collections.abc import Callable, Coroutine
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import anyio
from anyio.abc import TaskGroup
from msgspec.structs import replace

from cuelight import paths
from cuelight.build import ROOT, build
from cuelight.daemon.changes.lookout import Lookout
from cuelight.daemon.checkouts import Checkouts
from cuelight.daemon.clients.pool import MOST_CONNECTIONS, SPARE_DESCRIPTORS
from cuelight.daemon.clients.server import Controls, Server
from cuelight.daemon.configuration import Configuration
from cuelight.daemon.core import Core
from cuelight.daemon.hub import start_contained
from cuelight.daemon.logs import log_file, reopen_log, report_loop_error, start_logging, to_standard_error
from cuelight.daemon.notices.announcer import Announcer
from cuelight.daemon.notices.notifier import Notifier
from cuelight.daemon.shared_feeds import SharedFeed
from cuelight.daemon.stillness import Stillness
from cuelight.daemon.storage.recorder import Recorder
from cuelight.daemon.storage.saved_board import BoardFile
from cuelight.daemon.storage.spares import Spares
from cuelight.daemon.surfaces.device_service import DeviceService
from cuelight.daemon.surfaces.pad_service import PadFlags, PadService
from cuelight.daemon.system import DaemonSystem
from cuelight.daemon.terminals.finder import Finder
from cuelight.daemon.terminals.going import Going
from cuelight.daemon.terminals.watching import Watching
from cuelight.daemon.upgrades import follow_upgrades, signs_of_upgrade
from cuelight.devices.profiles import specs
from cuelight.errors import UserError, remark
from cuelight.files import remake_missing
from cuelight.location import own_terminal
from cuelight.protocol import replies, starting, transport, wire
from cuelight.protocol.claim import PASSED_ON, Claim, Record, lasting_flags, listening
from cuelight.protocol.restart import make_way
from cuelight.settings import Settings
from hooks.install import links
from hooks.registry import adapters
from hooks.signs import Signs
from scenes.events import Ruled
from scenes.model import Terminal
from scenes.rules import Rules
from scenes.views import SurfaceView
from scenes.words import masking
from scenes.words.presenting import warm_up
from surface.errors import FileError
from surface.midi.pipe import Start
from surface.web.access import Access

if TYPE_CHECKING:
    from cuelight.daemon.surfaces.virtual_pad import VirtualPad

log = logging.getLogger("cuelight")

EXIT_TIMEOUT = 5  # A full disk or a stuck thread must not keep the socket from the next daemon.


class Exit(Enum):
    """Why the daemon has ended."""

    QUIT = auto()
    USER_LEFT = auto()  # Its user has pressed q or Ctrl-C, or closed its terminal.
    RESTART = auto()
    UNREACHABLE = auto()  # Its socket has gone for good, as at logout, or is another daemon's.


@dataclass
class Options:
    socket: Path
    configuration: Configuration
    input: str | None = None
    output: str | None = None
    virtual: bool = False
    pad: PadFlags = field(default_factory=PadFlags)
    on_demand: bool = False
    record: Record | None = None  # With this, launchers start it again if it dies.
    # The demo's script. A daemon that runs it leaves the user's settings, pairings and rows alone.
    demo: Callable[["Daemon"], Coroutine[None, None, None]] | None = None


class Daemon:
    def __init__(
        self, options: Options, claim: Claim, system: DaemonSystem, file: BoardFile | None, tasks: TaskGroup
    ) -> None:
        self._core = core = Core(system, file, tasks, lambda: self._settings.store_turns and not options.demo)
        self.hub, self._routers, self._keeper = core.hub, core.routers, core.keeper
        self.virtual: VirtualPad | None = None
        self.exit: Exit | None = None
        self._options, self._configuration, self._tasks = options, options.configuration, tasks
        self._system, self._started = system, system.wall_time()
        self._build = build()  # An upgrade changes the files, so we read them now.
        self._claim, self._spares = claim, Spares(log_file())
        self._devices = DeviceService(self.hub, system, self._wanted_devices(), self._spares)
        self._files: dict[Path, Callable[[], None]] = {
            log_file(): reopen_log,
            paths.device_notes(): self._devices.write_notes_again,
        }
        if file and self._keeper:
            self._files[file.path] = self._keeper.write_again
        self._own_files = Lookout(core.watches, self._signs_in_own_files)
        core.leases.on_needs = self._own_files.stir
        # By the name that each has in the settings and in the status.
        self._feeds = {
            f"shared_{adapter.kind}": SharedFeed(self.hub, self._routers, adapter, core.watches)
            for adapter in adapters()
            if adapter.has("shared_server")
        }
        self._pads = PadService(self.hub, self._configuration, options.pad, tasks, self._spares.look)
        self._notifier = Notifier(core.leases, lambda: self._settings.notifications, self._pads.link, tasks)
        self._recorder = Recorder(self.hub, core.leases, lambda: self._settings.decision_log)
        self._finder = finder = Finder(
            core.leases, self._feeds.values(), lambda: self._settings.go_there, system
        )
        own_pad = own_terminal(()) if options.virtual else Terminal()
        announcer = Announcer(self.hub, lambda: self._settings.notifications, finder, own_pad, tasks)
        Going(self.hub, finder, lambda: self._settings.go_there, own_pad, announcer.explain, system, tasks)
        self._checkouts = Checkouts(self.hub)

    def add_virtual_pad(self) -> "VirtualPad":
        from cuelight.daemon.surfaces.virtual_pad import VirtualPad

        self.virtual = VirtualPad(self.hub, self._configuration.profiles, partial(self.quit, Exit.USER_LEFT))
        return self.virtual

    async def start(self, cleanup: ExitStack) -> None:
        options, keep_running = self._options, self._core.keep_running
        self._apply_configuration()
        cleanup.callback(self._core.watches.close)
        cleanup.callback(self._checkouts.close)
        cleanup.callback(self._spares.close)
        self._spares.look()
        if self._keeper:  # Only the demo has none.
            cleanup.callback(self._keeper.close)
            self._keeper.restore()
            await self._pads.adjust()
            if not (self._claim.is_inherited or options.on_demand):
                for lan in [False, True] if options.pad.lan else [False] * options.pad.web:
                    self._invite_to_pad(lan)
            self._configuration.on_change += [
                self._apply_configuration,
                partial(start_contained, self._tasks, self._pads.adjust),
            ]
            keep_running(self._pads.run)
            keep_running(self._watch_configuration)
        log.info("Listening at %s", options.socket)
        for trouble in self._configuration.troubles:
            log.warning("%s%s", "Skipped a profile: " * (trouble.part == "profile"), trouble.detail)

        cleanup.callback(self._recorder.close)
        cleanup.callback(self._core.turns.close)
        keep_running(self._core.turns.run)
        for part in (
            self._recorder,
            self._notifier,
            self._checkouts,
            *self._feeds.values(),
            self.virtual,
            self._devices,
        ):
            if part:
                keep_running(part.run)
        keep_running(Stillness(self._core.leases, self._system, self._finder.terminal_of).run)
        keep_running(Watching(self.hub, self._finder, self._system).run)
        controls = Controls(
            lambda: self._settings,
            self._status,
            self.quit,
            self._restart,
            self._pads.asked,
            self._devices.reclaim,
            may_be_mounted=options.socket.parent != paths.runtime_folder(),
        )
        keep_running(partial(self._mend, self._core.serve(self._claim.listener, controls)))
        self._claim.record(None if self.exit else options.record)
        if options.demo:
            self._tasks.start_soon(options.demo, self)

    async def follow_upgrades(self) -> None:
        await follow_upgrades(self._core.on_signs(signs_of_upgrade), partial(self.quit, Exit.RESTART))

    def quit(self, why: Exit = Exit.QUIT) -> None:
        self._system.set_alarm(EXIT_TIMEOUT)
        self.exit = self.exit or why
        if why in (Exit.QUIT, Exit.USER_LEFT):
            self._claim.record(None)
        self._tasks.cancel_scope.cancel()
        if self._keeper:
            self._keeper.stop()

    @property
    def _settings(self) -> Settings:
        return self._configuration.settings

    def _invite_to_pad(self, lan: bool) -> None:
        """For whoever has just typed a flag. Later, a pad that cannot be served is no reason to end."""
        if trouble := self._pads.troubles.get(lan):
            raise UserError(trouble.line)
        if sys.stdout.isatty() and not self.virtual:  # A link lets its holder in, so it is never logged.
            from cuelight.person import why_not_a_person
            from surface.web.invitation import show_invitation

            link = Access(paths.pad_folder()).invite(self._pads.url(lan), bool(why_not_a_person()))
            show_invitation(link, as_qr_code=lan)

    async def _watch_configuration(self) -> None:
        await self._configuration.watch(self._core.on_signs(self._configuration.signs))

    def _apply_configuration(self) -> None:
        settings = self._settings
        warm_up(settings.hold)
        masking.warm_up()
        wire.warm_up()
        self.hub.apply(Ruled(Rules(settings.hold, settings.expire_after, settings.dim_after, settings.cues)))
        for name, feed in self._feeds.items():
            feed.switch(getattr(settings, name, not self._options.demo))
        self._devices.use(self._wanted_devices())
        if self.virtual:
            self.virtual.use(self._configuration.profiles)

    def _wanted_devices(self) -> Start:
        options, settings, profiles = self._options, self._settings, specs(self._configuration.profiles)
        return Start(profiles, options.input, options.output, settings.device, settings.midi_python)

    def _restart(self, reply: Callable[[replies.Reply], None]) -> None:
        try:
            Configuration(self._configuration.profile_flag)
        except FileError as error:
            reply(wire.Error(f"{error}; no new daemon could start with that, so this one stays"))
        else:
            reply(wire.Ok())
            self.quit(Exit.RESTART)

    async def _mend(self, server: Server) -> None:
        """A cleaner, or a person, can remove any of our files at any time."""
        claim = self._claim
        while True:
            await self._own_files.wait(self.hub.beat)
            listener = claim.listener
            try:
                claim.mend()
            except (OSError, UserError) as error:
                log.warning("No agent can reach this daemon at its socket, since %s; leaving", error)
                self.quit(Exit.UNREACHABLE)
                return
            remake_missing(self._files)
            self._spares.look()
            self._devices.follow_release()
            self._pads.look_for_a_phone()
            if claim.listener is not listener:
                server.move_to(claim.listener)
                listener.close()
                log.warning("The socket was removed, and has been made again")
            self._core.leases.tell_of_missing_files()

    def _signs_in_own_files(self) -> Signs:
        socket, needed = self._claim.path, self._core.leases.needed_files()
        return Signs.in_files(socket, f"{socket}.lock", *self._files, *self._spares.paths(), *needed)

    def _status(self, host: str) -> replies.Snapshot:
        pads, options = self._pads, self._options
        flags = options.pad != PadFlags(), self._configuration.profile_flag, options.input, options.output
        troubles = [
            *self._configuration.troubles,
            *pads.troubles.values(),
            *self._routers.troubles.values(),
            *(wire.Trouble("limit", each, "end or answer some") for each in self.hub.board.limits_reached()),
            *self._notifier.deliveries.troubles(),
            *(
                part.trouble
                for part in (self._recorder, self._core.turns, self._keeper)
                if part and part.trouble
            ),
        ]
        daemon = replies.DaemonView(
            build=self._build,
            installed_at=str(ROOT),
            started=self._started,
            on_demand=options.on_demand and not any(flags),
            approval_timeout=self._settings.approval_timeout,
            pad_url=pads.url(lan=False),
            lan_url=pads.url(lan=True),
            phone_on_call=pads.phone_on_call,
            troubles=troubles,
        )
        problems = [*(trouble.line for trouble in troubles), *self._devices.problems]
        surfaces, page = list(self.hub.surfaces.values()), self.hub.board.page + 1
        if host:  # Another machine learns whether anyone could answer it, and nothing of this one.
            surfaces = [SurfaceView(each.id, each.kind, each.kind) for each in surfaces]
            daemon = replace(daemon, installed_at="", pad_url="", lan_url="", troubles=[])
            return replies.Snapshot(wire.VERSION, surfaces, self.hub.views(host), daemon=daemon)
        shared, devices = self._feeds["shared_codex"].state, self._devices
        whole = replies.Snapshot(wire.VERSION, surfaces, self.hub.views(), problems, shared, page, daemon)
        return replace(whole, released=devices.is_released, yielded=devices.yielded)


def run_as_process(options: Options, in_place: bool) -> None:
    """`in_place` says that an on-demand daemon made way for this one before a restart."""
    inherited = PASSED_ON in os.environ
    # The emulator runs inside the daemon, so that its presses never cross the agent socket.
    displaced = options.virtual and not inherited and make_way(options.socket)
    options.record = _record()
    why = Exit.USER_LEFT  # This also stands if it fails to start.
    try:
        with listening(options.socket) as claim:
            why = run_daemon(options, claim)
            if why is Exit.RESTART:
                command = [*links.own_command(), *sys.argv[1:]]
                if displaced:
                    command.append("--in-place-of-another")
                os.execve(command[0], command, os.environ | claim.pass_on())
    finally:
        if (displaced or in_place) and why is Exit.USER_LEFT:
            with suppress(UserError):
                if starting.ensure_daemon(options.socket):
                    remark("the daemon runs in the background again; `cuelight quit` ends it")


def _record() -> Record | None:
    """None under a service manager, which starts the daemon again itself."""
    if "--unless-running" in sys.argv or os.environ.get("SYSTEMD_EXEC_PID") == str(os.getpid()):
        return None
    folder = "/"
    with suppress(OSError):
        folder = os.getcwd()
    return Record(lasting_flags(sys.argv), folder, transport.own_container())


def run_daemon(options: Options, claim: Claim) -> Exit:
    async def main() -> Exit:
        with to_standard_error() as standard_error, ExitStack() as cleanup:
            async with anyio.create_task_group() as tasks:
                file = None if options.demo else BoardFile(options.socket)
                daemon = Daemon(options, claim, DaemonSystem(), file, tasks)
                _handle_signals(daemon)
                screen = daemon.add_virtual_pad() if options.virtual else None
                start_logging(screen if screen and sys.stdout.isatty() else standard_error)
                await daemon.start(cleanup)
                if not options.demo:
                    tasks.start_soon(daemon.follow_upgrades)
                gc.freeze()  # A full collection would otherwise walk every module in the middle of a press.
        return daemon.exit or Exit.QUIT

    _allow_a_descriptor_per_connection()
    why = anyio.run(main)
    if why in (Exit.USER_LEFT, Exit.RESTART):
        signal.alarm(0)  # The process has more to do, and an alarm would outlast an exec.
    return why


def _handle_signals(daemon: Daemon) -> None:
    signal.pthread_sigmask(signal.SIG_SETMASK, [])  # A launcher that starts us has some blocked.
    loop = asyncio.get_running_loop()
    loop.add_signal_handler(signal.SIGTERM, daemon.quit)
    loop.add_signal_handler(signal.SIGINT, daemon.quit, Exit.USER_LEFT)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup
        loop.add_signal_handler(signal.SIGHUP, daemon.quit, Exit.USER_LEFT)
    loop.add_signal_handler(signal.SIGCONT, daemon.hub.start_afresh)
    loop.set_exception_handler(report_loop_error)


def _allow_a_descriptor_per_connection() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = MOST_CONNECTIONS + 4 * SPARE_DESCRIPTORS
    if hard != resource.RLIM_INFINITY:
        wanted = min(wanted, hard)
    with suppress(ValueError, OSError), open(os.devnull) as any_file:
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
        # Once there are threads, Linux takes 10 ms to enlarge its table of descriptors, so we do it now.
        os.close(fcntl.fcntl(any_file, fcntl.F_DUPFD, wanted - 1))
