"""A model of one machine: a clock, and processes that can be frozen or killed."""

import json
from itertools import count
from pathlib import Path

import psutil

from cuelight.daemon.changes.watches import Watch
from cuelight.daemon.system import DaemonSystem
from tests.rig.virtual_loop import VirtualLoop, owner

EPOCH = 1_800_000_000.0


class Machine:
    def __init__(self, loop):
        self.loop, self.since_boot = loop, loop.since_boot
        self.clock_offset = 0.0
        self.processes = {}
        self._pids = count(5_000_000)  # No real process has one of these.

    @property
    def time(self):
        return self.loop.now

    def wall_time(self):
        return EPOCH + self.since_boot() + self.clock_offset

    def start(self, name, parent=None):
        process = Process(self, next(self._pids), name, parent)
        process.context = self.loop.new_context(process, lambda: self.since_boot() + process.clock_ahead)
        self.processes[process.pid] = process
        return process


class ModelLoop(VirtualLoop):
    """It watches the model's sockets, which are known by themselves or by their descriptors."""

    def add_reader(self, key, read, *arguments):
        owner.get().sockets.get(key, key).watch(lambda: read(*arguments))

    def remove_reader(self, key):
        owner.get().sockets.get(key, key).watch(None)


class ModelSystem(DaemonSystem):
    """The machine as the daemon sees it. Its only files are the agents' status files."""

    def __init__(self, machine):
        super().__init__()
        self._machine = machine
        self.now, self.wall_time, self.process = machine.since_boot, machine.wall_time, machine.processes.get

    def peer_pid(self, link):
        return link.pid

    def place_of(self, pid):
        return ""

    def pids(self):
        return set(self._machine.processes)

    def shares_terminal(self, pid, other):
        return True

    def start_thread(self, job):
        pass

    def make_watches(self):
        return ModelWatches(self)

    def read_tail(self, path, size):
        process = Path(path).stem.isdecimal() and self.process(int(Path(path).stem))
        return json.dumps(process.status_file).encode() if process and process.status_file else b""


class ModelWatches:
    """It passes for the kernel, by comparing what each watch has seen. It never fires without cause."""

    def __init__(self, system):
        self._system, self._seen = system, {}

    def watch(self, signs):
        watch = Watch(signs, has_fired=not (signs and all(map(self._system.process, signs.pids))))
        if not watch.has_fired:
            self._seen[watch] = self._see(signs)
        return watch

    def fire(self, watch):
        watch.has_fired = True
        self._seen.pop(watch, None)

    def collect(self):
        for watch, seen in list(self._seen.items()):
            if self._see(watch.signs) != seen:
                self.fire(watch)

    def _see(self, signs):
        contents = [self._system.read_tail(path, 0) for path in signs.files]
        return contents, list(map(self._system.process, signs.pids))


class Process:
    """It also passes for what psutil would say of that process."""

    def __init__(self, machine, pid, name, parent):
        self.machine, self.pid = machine, pid
        self.is_alive, self.is_frozen = True, False
        self.context = None  # that of its jobs, if it runs on a loop
        self.sockets = {}  # by descriptor
        self.status_file = None
        self.clock_ahead = 0
        self.folder = "/"
        self._name, self._parent, self._started = name, parent, machine.wall_time()

    def freeze(self):
        self.is_frozen = True
        self.machine.loop.held.setdefault(self, [])

    def thaw(self):
        self.is_frozen = False
        if self.is_alive:
            self.machine.loop.release(self)

    def kill(self):
        self.is_alive = False
        self.machine.processes.pop(self.pid, None)
        if self.context:
            self.machine.loop.held.setdefault(self, [])

    def call_at(self, when, action, *arguments):
        return self.machine.loop.call_at(when, action, *arguments, context=self.context)

    def call_soon(self, action, *arguments):
        return self.machine.loop.call_soon(action, *arguments, context=self.context)

    def call_later(self, seconds, action, *arguments):
        return self.machine.loop.call_later(seconds, action, *arguments, context=self.context)

    def spawn(self, coroutine):
        return self.machine.loop.spawn(coroutine, self.context)

    # As psutil's

    def name(self):
        return self._name

    def cmdline(self):
        return self._name.split()

    def cwd(self):
        return self.folder

    def environ(self):
        return {}

    def terminal(self):
        return None

    def parent(self):
        return self._parent

    def ppid(self):
        return self._parent.pid if self._parent else 1

    def create_time(self):
        return self._started

    def is_running(self):
        return self.is_alive

    def status(self):
        return psutil.STATUS_STOPPED if self.is_frozen else psutil.STATUS_RUNNING


class Line:
    """Carries messages to one process, in order, each after a delay of its own."""

    def __init__(self, receiver, delay):
        self._receiver, self._delay, self._last = receiver, delay, 0.0

    def send(self, action, *arguments):
        self._last = max(self._last, self._receiver.machine.time + self._delay())
        self._receiver.call_at(self._last, action, *arguments)
