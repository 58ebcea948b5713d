"""A desk whose daemon runs in the test's own process, on virtual time. It has the verbs of `Desk`.

The whole daemon is real, with its socket, its files and its driver. The relay and the agents' processes are
models. The daemon runs only while a verb does, and each verb returns once it has nothing left to do. Time
passes only in `wait` and `until`. A real program can still be started, and time then keeps the real pace.

A module says `desk = virtual_desk` to get one, and marks a test `on_a_real_desk` to get the other kind.
"""

import io
import json
import logging
import os
import selectors
import socket
import subprocess
import sys
import threading
import time
from concurrent import futures
from contextlib import ExitStack, chdir, closing, contextmanager, redirect_stderr, redirect_stdout, suppress
from contextvars import copy_context
from functools import partial
from unittest.mock import patch

import anyio
import anyio.to_thread
import pytest
import sniffio
from msgspec.structs import replace

from cuelight import decision_log
from cuelight.__main__ import main
from cuelight.daemon.changes.watches import Watches
from cuelight.daemon.configuration import Configuration
from cuelight.daemon.logs import start_logging
from cuelight.daemon.main import Daemon, Options
from cuelight.daemon.storage.saved_board import BoardFile
from cuelight.daemon.system import DaemonSystem
from cuelight.protocol.claim import listening
from scenes.events import Outcome
from scenes.model import Ending
from surface.clock import Clocks, clocks
from surface.midi import finder, virtual
from surface.midi.local import LocalFinder
from tests.rig import waiting
from tests.rig.desk import Desk, printed
from tests.rig.relay import message_of_relay
from tests.rig.virtual_loop import VirtualLoop
from tests.rig.waiting import PATIENCE, until
from tests.simulation.machine import Machine

STEP = 0.05  # seconds between two looks of `until`
SKIPPED = 2.5  # After so many, `until` is probably waiting for a thread, and goes on at the real pace.
TICK = 0.002  # real seconds
IN_PROCESS = ("log", "report", "show", "status")  # These commands start nothing, so they need no process.

on_a_real_desk = pytest.mark.parametrize("desk", [Desk], indirect=True, ids=["real"])


@pytest.fixture
def virtual_desk(request):
    with getattr(request, "param", VirtualDesk)() as desk:
        yield desk
        assert "Traceback" not in desk.daemon_log(), desk.daemon_log()


class VirtualDesk(Desk):
    def __init__(self):
        super().__init__()
        with ExitStack() as on_failure:  # The environment must not stay changed for later tests.
            on_failure.push(self)
            self._set_up()
            on_failure.pop_all()

    def _set_up(self):
        kept = {name: os.environ[name] for name in ("CI",) if name in os.environ}
        self.enter_context(patch.dict(os.environ, self.env | kept, clear=True))
        decision_log._files.cache_clear()  # It remembers the home that it first saw.
        self.callback(decision_log._files.cache_clear)
        self.enter_context(patch.object(finder, "DRAIN_TIME", 0))  # An emulator has no thread to wait for.
        self.loop = self.enter_context(closing(_Loop(self.bin)))
        self.callback(clocks.reset, clocks.set(Clocks(self.loop.since_boot, self.loop.time)))
        self.callback(waiting.pacer.reset, waiting.pacer.set(self))
        self.enter_context(_logging())
        self.machine = Machine(self.loop)
        self.machine.clock_offset = time.time() - self.machine.wall_time()
        self.shell = self.machine.start("sh")  # It runs the hooks that no other process is named for.
        self._cable, self._system = virtual.plugged_in, _System(self.machine)
        self._daemon = self._task = None
        self._presses = 0
        self.callback(self.quit)

    # Time

    def wait(self, seconds):
        end = self.loop.now + seconds
        self.loop.settle()
        while self.loop.next_time() <= end:
            self.loop.run(self.loop.next_time())
            self.loop.settle()
        self.loop.now = end

    def pause(self, poll, tries):
        """For `until`."""
        if tries * STEP < SKIPPED and all(process.poll() is not None for process in self._started):
            self.wait(STEP)
        else:
            time.sleep(poll)
            self.wait(poll)

    def beside(self, job, *arguments, **options):
        if threading.current_thread() is not threading.main_thread():
            return job(*arguments, **options)
        thread = futures.ThreadPoolExecutor(1)
        result = thread.submit(job, *arguments, **options)
        thread.shutdown(wait=False)
        while not futures.wait([result], TICK).done:
            self.wait(TICK)
        self.wait(0)
        return result.result()

    # The daemon

    def daemon(self):
        async def run():
            options = Options(self.socket, Configuration(None))
            with listening(self.socket) as claim, ExitStack() as cleanup:
                async with anyio.create_task_group() as tasks:
                    self.loop.threads = anyio.to_thread.current_default_thread_limiter()
                    self._daemon = Daemon(
                        options, claim, self._system, _BoardFile(self.socket, self.machine), tasks
                    )
                    self._daemon.hub.on_effect.append(self._count_press)
                    await self._daemon.start(cleanup)

        self._task = self.loop.spawn(run(), self.loop.new_context())
        self.wait(0)

    def quit(self):
        if self._task and not self._task.done():
            self.loop.call_soon(self._daemon.quit)
            until(self._task.done)

    def restart(self):
        self.quit()
        self.daemon()

    def presses(self):
        return self._presses

    def _count_press(self, effect):
        if isinstance(effect, Outcome):
            self._presses += getattr(effect.order, "ending", None) in (Ending.CHOSEN, None)

    # Its clients

    def connect(self, **hello):
        """A `pid` in the hello makes it that process's connection, if that is a model."""
        raw = _Link(self, hello.get("pid"))
        link = io.BufferedRWPair(raw, raw)
        if hello:
            raw.write(json.dumps({"version": 1} | hello).encode() + b"\n")
        return link

    def hook(self, kind, event, session="s1", timeout=None, launched=False, env=None, agent=None, **fields):
        payload = {"hook_event_name": event, "session_id": session, "cwd": f"/work/{session}"} | fields
        hook = self.start_hook(kind, json.dumps(payload).encode(), timeout, launched, env, agent)
        return hook if event == "PermissionRequest" else printed(hook)

    def start_hook(self, kind, payload, timeout=None, launched=False, env=None, agent=None):
        """`agent` is the process from `machine.start` that runs it."""
        process = self.machine.start("relay.py", agent or self.shell)
        variables = {"HOME": self.home} | (env or {})
        facts = process.pid, self.loop.since_boot(), timeout, launched, variables
        return self.enter_context(closing(_Hook(self, process, message_of_relay(kind, payload, *facts))))

    def spawn(self, *command, **options):
        process = super().spawn(*command, **options)
        process.wait = partial(self.beside, process.wait)
        process.communicate = partial(self.beside, process.communicate)
        return process

    def run(self, *arguments, env=None, **options):
        if options or arguments[0] not in IN_PROCESS:
            return super().run(*arguments, env=env, **options)
        is_missed = arguments[0] == "report" and not self.socket.exists()
        assert not is_missed, "this would start a real daemon"
        with (
            patch.dict(os.environ, env or {}),
            patch.multiple(sys, argv=["cuelight", *map(str, arguments)], path=list(sys.path)),
            chdir(self.project),
            redirect_stdout(io.StringIO()) as output,
            redirect_stderr(io.StringIO()) as errors,
        ):
            code = self.beside(_exit_code, main)
        return subprocess.CompletedProcess(arguments, code, output.getvalue(), errors.getvalue())

    def _end_processes(self):
        if self._started:
            for process in self._started:  # The loop has closed.
                del process.wait, process.communicate
            super()._end_processes()


class _Selector(selectors.DefaultSelector):
    events = ()

    def select(self, timeout=None):
        self.events = super().select(timeout)
        return self.events


class _Loop(VirtualLoop):
    """It also serves real sockets, threads and programs. Its time stands still while those last two work."""

    def __init__(self, stand_ins):
        self.threads, self._programs, self._stand_ins, self._io = None, [], stand_ins, _Selector()
        super().__init__(self._io)

    def settle(self):
        deadline = time.monotonic() + PATIENCE
        while self.run(self.now) | self._poll() or self._waits_for_work():
            assert time.monotonic() < deadline, "the daemon does not come to rest"

    def call_soon(self, action, *arguments, context=None):
        if context is None:  # A test presses a pad from outside the loop, where a user does it from inside.
            context = copy_context()
            context.run(sniffio.current_async_library_cvar.set, "asyncio")
        return super().call_soon(action, *arguments, context=context)

    def call_soon_threadsafe(self, action, *arguments, context=None):
        if not context:
            context = self.new_context()
            # A real thread does not know which loop runs, and neither does what it hands over.
            context.run(sniffio.current_async_library_cvar.set, None)
        return super().call_soon_threadsafe(action, *arguments, context=context)

    async def subprocess_exec(self, protocol, *command, **options):
        """A script that is named after a module runs in place of `python -m` and that module."""
        if command[0] == sys.executable and (script := self._stand_ins / command[-1]).exists():
            command = [script]
        started = await super().subprocess_exec(protocol, *command, **options)
        self._programs.append(started[0])
        return started

    def _poll(self):
        self.stop()  # With this, asyncio goes round once and does not wait.
        self.run_forever()
        return bool(self._io.events)

    def _waits_for_work(self):
        self._programs = [each for each in self._programs if each.get_returncode() is None]
        if is_working := bool(self._programs or (self.threads and self.threads.borrowed_tokens)):
            time.sleep(TICK)
        return is_working


class _System(DaemonSystem):
    """It knows the model's processes beside the real ones."""

    make_finder = LocalFinder

    def __init__(self, machine):
        super().__init__()
        self.caller = None  # the pid of the model that is connecting
        self._models, self.now, self.wall_time = machine.processes, machine.since_boot, machine.wall_time

    def process(self, pid):
        return self._models.get(pid) or super().process(pid)

    def peer_pid(self, link):
        return self.caller if self.caller in self._models else super().peer_pid(link)

    def place_of(self, pid):
        return "" if pid in self._models else super().place_of(pid)

    def shares_terminal(self, pid, other):
        return True

    def set_alarm(self, seconds):
        pass

    def make_watches(self):
        return _Watches(self._models)


class _Watches(Watches):
    """The kernel tells of files and of real processes, and this of the model's."""

    def __init__(self, models):
        super().__init__()
        self._models, self._awaited = models, {}

    def watch(self, signs):
        modelled = signs.pids & self._models.keys() if signs else set()
        watch = super().watch(signs and replace(signs, pids=signs.pids - modelled))
        watch.signs, self._awaited[watch] = signs, modelled
        return watch

    def collect(self):
        super().collect()
        for watch, pids in list(self._awaited.items()):
            if watch.has_fired or pids - self._models.keys():
                self.fire(watch)
                del self._awaited[watch]


class _BoardFile(BoardFile):
    def __init__(self, socket, machine):
        super().__init__(socket)
        self._machine = machine

    def write(self, saved):
        super().write(saved)
        os.utime(self.path, (self._machine.wall_time(),) * 2)


class _Link(io.RawIOBase):
    """A client's socket. Where it would block, the daemon runs."""

    def __init__(self, desk, pid):
        self._desk, self.socket = desk, socket.socket(socket.AF_UNIX)
        self.socket.connect(str(desk.socket))
        self.socket.setblocking(False)
        desk._system.caller = pid
        desk.wait(0)
        desk._system.caller = None

    def readable(self):
        return True

    writable = readable

    def readinto(self, buffer):
        def receive():
            with suppress(BlockingIOError):
                return [self.socket.recv_into(buffer)]

        return until(receive)[0]

    def write(self, data):
        left = memoryview(data)
        while left:
            with suppress(BlockingIOError):
                left = left[self.socket.send(left) :]
            self._desk.wait(0)
        return len(data)

    def close(self):
        if not self.closed:
            super().close()
            self.socket.close()
            if threading.current_thread() is threading.main_thread() and not self._desk.loop.is_closed():
                self._desk.wait(0)


class _Hook:
    """A model of one run of the relay. It passes for a `Popen`."""

    def __init__(self, desk, process, message):
        self.returncode, self.process = None, process
        self._loop, self._link, self._heard = desk.loop, _Link(desk, process.pid), b""
        with suppress(ConnectionError):
            self._link.write(message)
        self._loop.add_reader(self._link.socket, self._hear)
        desk.wait(0)

    def poll(self):
        return self.returncode

    def communicate(self, timeout):
        until(lambda: self.returncode is not None, timeout)
        self._loop.settle()
        return self._heard[1:-1].decode() if self._heard.startswith(b"=") else "", ""

    def freeze(self):
        self._loop.remove_reader(self._link.socket)

    def close(self):
        """As if it were killed."""
        self._end(-9)
        self._link.close()

    def _hear(self):
        with suppress(ConnectionError):
            data = self._link.socket.recv(1 << 16)
            self._heard = (self._heard + data).lstrip(b".\n")
            if data and not self._heard.endswith(b"\n"):
                if not self._heard:
                    self._link.socket.send(b".\n")
                return
            if self._heard.startswith(b"={"):
                self._link.socket.send(b"!\n")
        self._end(0)

    def _end(self, code):
        if self.returncode is None:
            self.returncode = code
            self.freeze()
            self.process.kill()
            self._link.socket.close()


@contextmanager
def _logging():
    root, ours = logging.getLogger(), logging.getLogger("cuelight")
    before, level, raises = list(root.handlers), ours.level, logging.raiseExceptions
    start_logging(logging.NullHandler())
    added, log_filter = [each for each in root.handlers if each not in before], ours.filters[-1]
    try:
        yield
    finally:
        for handler in added:
            root.removeHandler(handler)
            handler.close()
        ours.removeFilter(log_filter)
        ours.setLevel(level)
        logging.raiseExceptions = raises


def _exit_code(command):
    try:
        command()
    except SystemExit as ending:
        return ending.code or 0
    return 0
