"""An asyncio loop whose time is virtual. The real asyncio and anyio run on it, and so does `surface.clock`.

Jobs run one at a time, in the order of their times and then of their making, so a run repeats exactly.
"""

import asyncio
from contextlib import contextmanager, suppress
from contextvars import Context, ContextVar, copy_context
from heapq import heappop, heappush
from itertools import count
from math import inf

import sniffio

from surface.clock import Clocks, clocks

BOOTED = 1000.0  # what the clock reads at first

# The model process that a job belongs to. Whatever the job starts inherits it.
owner = ContextVar("owner", default=None)


class Job:
    __slots__ = ("action", "arguments", "context")

    def __init__(self, action, arguments, context):
        self.action, self.arguments, self.context = action, arguments, context

    def cancel(self):
        self.action = None

    def cancelled(self):
        return self.action is None


class VirtualLoop(asyncio.SelectorEventLoop):
    def __init__(self, selector=None):
        self.now, self.slept = BOOTED, 0.0  # `now` leaves out sleep, as the monotonic clock does.
        self.held = {}  # for each process that is frozen or dead, the jobs that have fallen due
        self._jobs, self._order, self._tasks = [], count(), {}
        super().__init__(selector)
        self.set_debug(False)

    def since_boot(self):
        return self.now + self.slept

    def new_context(self, process=None, read_clock=None):
        context = Context()
        context.run(owner.set, process)
        context.run(sniffio.current_async_library_cvar.set, "asyncio")  # as `anyio.run` does
        context.run(clocks.set, Clocks(read_clock or self.since_boot, self.time))
        return context

    def spawn(self, coroutine, context):
        """If it fails, so does the run."""
        task = self.create_task(coroutine, context=context.copy())
        task.add_done_callback(_raise_failure, context=Context())
        return task

    def run(self, until=inf, is_over=lambda: False):
        """Runs the jobs that are due by that time, and returns whether there were any."""
        jobs, held, has_run = self._jobs, self.held, False
        with self._running():
            while jobs and jobs[0][0] <= until and not is_over():
                self.now, _, job = heappop(jobs)
                if job.action is None:
                    continue
                if (process := job.context.get(owner)) in held:
                    held[process].append(job)
                else:
                    has_run = True
                    job.context.run(job.action, *job.arguments)
        return has_run

    def next_time(self):
        return self._jobs[0][0] if self._jobs else inf

    def release(self, process):
        """All that has fallen due meanwhile runs at once, in its order."""
        for job in self.held.pop(process, ()):
            heappush(self._jobs, (self.now, next(self._order), job))

    def close(self):
        """Ends every task now. The garbage collector would do it in the middle of some later run."""
        while self._tasks:
            for process in list(self.held):
                self.release(process)
            for task in self._tasks:
                task.cancel()
            with suppress(BaseException):
                self.run(self.now)
        super().close()

    @contextmanager
    def _running(self):
        asyncio._set_running_loop(self)
        try:
            yield
        finally:
            asyncio._set_running_loop(None)

    # What asyncio asks of a loop

    def time(self):
        return self.now

    def call_at(self, when, action, *arguments, context=None):
        job = Job(action, arguments, copy_context() if context is None else context)
        heappush(self._jobs, (max(when, self.now), next(self._order), job))
        return job

    def call_soon(self, action, *arguments, context=None):
        job = Job(action, arguments, copy_context() if context is None else context)
        heappush(self._jobs, (self.now, next(self._order), job))
        return job

    def call_later(self, seconds, action, *arguments, context=None):
        # A real timer is always a little late, and rounding must not make this one early.
        return self.call_at(
            self.now + (seconds + 1e-9 if seconds > 0 else 0), action, *arguments, context=context
        )

    def create_task(self, coroutine, **options):
        task = super().create_task(coroutine, **options)
        self._tasks[task] = None
        task.add_done_callback(self._tasks.pop, context=Context())
        return task

    def run_in_executor(self, executor, job, *arguments):
        """A thread would finish at no time that a seed decides, so the job is done at once."""
        future = self.create_future()
        future.set_result(job(*arguments))
        return future


def _raise_failure(task):
    error = None if task.cancelled() else task.exception()
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if error:
        raise error
