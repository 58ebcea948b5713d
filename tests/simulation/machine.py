"""A model of one machine: a clock, and processes that can be frozen or killed.

Nothing here takes real time. Jobs run one at a time in the order of their virtual times.
"""

import json
import types
from heapq import heappop, heappush
from itertools import count
from pathlib import Path

import psutil

from hooks.system import System

BOOTED = 1000.0  # what the clock reads at first
EPOCH = 1_800_000_000.0


class Machine:
    def __init__(self):
        self.time = BOOTED  # leaves out sleep, as the monotonic clock does
        self.slept = self.clock_offset = 0.0
        self.processes = {}
        self.running = None  # the process whose job this is
        self._jobs, self._order, self._pids = [], count(), count(100)
        self._tasks = {}

    def since_boot(self):
        return self.time + self.slept

    def wall_time(self):
        return EPOCH + self.time + self.slept + self.clock_offset

    def start(self, name, parent=None):
        process = Process(self, next(self._pids), name, parent)
        self.processes[process.pid] = process
        return process

    def find(self, pid):
        if pid not in self.processes:
            raise psutil.NoSuchProcess(pid)
        return self.processes[pid]

    def schedule(self, when, job):
        heappush(self._jobs, (when, next(self._order), job))
        return job

    def run_until(self, is_over):
        jobs = self._jobs
        while not is_over():
            self.time, _, job = heappop(jobs)
            process = self.running = job.process
            if job.action is None or not process.is_alive:
                continue
            if process.is_frozen:
                process.backlog.append(job)
            else:
                job.action(*job.arguments)

    def spawn(self, process, task):
        def step():
            try:
                task.send(None)(lambda seconds=0.0: process.call_later(seconds, step))
            except StopIteration:
                del self._tasks[task]

        self._tasks[task] = None
        process.call_soon(step)

    def switch_off(self):
        """Ends every task now. The garbage collector would do it in the middle of some later episode."""
        while self._tasks:
            self._tasks.popitem()[0].close()


class ModelSystem(System):
    """The machine as routers and decoders see it. Its only files are the agents' status files."""

    def __init__(self, machine):
        super().__init__()
        self._machine = machine
        self.now, self.wall_time, self.process = machine.since_boot, machine.wall_time, machine.processes.get

    def pids(self):
        return set(self._machine.processes)

    def shares_terminal(self, pid, other):
        return True

    def start_thread(self, job):
        pass

    def read_tail(self, path, size):
        process = Path(path).stem.isdecimal() and self.process(int(Path(path).stem))
        return json.dumps(process.status_file).encode() if process and process.status_file else b""


class Job:
    __slots__ = ("action", "arguments", "process")

    def __init__(self, process, action, arguments):
        self.process, self.action, self.arguments = process, action, arguments

    def cancel(self):
        self.action = None


class Process:
    """It also passes for the event loop of that process, and for what psutil would say of it."""

    def __init__(self, machine, pid, name, parent):
        self.machine, self.pid = machine, pid
        self.is_alive, self.is_frozen = True, False
        self.backlog = []
        self.status_file = None
        self.clock_ahead = 0
        self._name, self._parent, self._started = name, parent, machine.wall_time()

    def freeze(self):
        self.is_frozen = True

    def thaw(self):
        """All that has fallen due meanwhile runs at once, in its order."""
        backlog, self.backlog, self.is_frozen = self.backlog, [], False
        for job in backlog:
            self.machine.schedule(self.machine.time, job)

    def kill(self):
        self.is_alive = False
        self.machine.processes.pop(self.pid, None)

    # As an event loop

    def call_at(self, when, action, *arguments):
        return self.machine.schedule(when, Job(self, action, arguments))

    def call_soon(self, action, *arguments):
        return self.machine.schedule(self.machine.time, Job(self, action, arguments))

    def call_later(self, seconds, action, *arguments):
        # A real timer is always a little late, and rounding must not make this one early.
        when = self.machine.time + (seconds + 1e-9 if seconds > 0 else 0.0)
        return self.machine.schedule(when, Job(self, action, arguments))

    def spawn(self, task):
        self.machine.spawn(self, task)

    # As psutil's

    def name(self):
        return self._name

    def cmdline(self):
        return [self._name]

    def environ(self):
        return {}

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


@types.coroutine
def sleep(seconds):
    yield lambda wake: wake(seconds)


class Event:
    def __init__(self):
        self._is_set, self._waiters = False, []

    def is_set(self):
        return self._is_set

    def set(self):
        self._is_set = True
        while self._waiters:
            self._waiters.pop(0)()

    @types.coroutine
    def wait(self):
        if not self._is_set:
            yield self._waiters.append
