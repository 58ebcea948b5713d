"""Watches on files and processes. Each fires once, and may do so for no good reason."""

import select
import sys
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, field

from cuelight.daemon.changes.marks import Aspect, Kernel, Mark, marks_of
from hooks.signs import Signs


@dataclass(eq=False)
class Watch:
    signs: Signs | None
    has_fired: bool = False
    keys: set[Hashable] = field(default_factory=set)


class Watches:
    """One thread may use it."""

    def __init__(self) -> None:
        self._kernel: Kernel | None = None
        with suppress(OSError, ImportError):  # A user has only so many, and Python can lack ctypes.
            self._kernel = _open_kernel()
        self._watches: dict[Hashable, set[Watch]] = {}  # by the kernel's key

    def watch(self, signs: Signs | None) -> Watch:
        """Look after this, and no change is missed. What the kernel will not report fires at once."""
        watch = Watch(signs)
        with suppress(OSError, ValueError):
            if signs and self._kernel and self._arm(self._kernel, watch, signs):
                return watch
        self.fire(watch)
        return watch

    def fire(self, watch: Watch) -> None:
        """It then holds nothing in the kernel."""
        watch.has_fired = True
        while self._kernel and watch.keys:
            self._watches[key := watch.keys.pop()].remove(watch)
            if not self._watches[key]:
                del self._watches[key]
                self._kernel.remove(key)

    def collect(self) -> None:
        """Watches fire only here, so a file that is written all the time wakes nobody."""
        for key in self._kernel.collect() if self._kernel else ():
            for watch in list(self._watches.get(key, ())):
                self.fire(watch)

    def has_news(self) -> bool:
        """Whether there is anything to collect. Any thread may ask."""
        return bool(self._kernel and select.select([self._kernel], [], [], 0)[0])

    def close(self) -> None:
        kernel, self._kernel, self._watches = self._kernel, None, {}
        if kernel:
            kernel.close()

    def _arm(self, kernel: Kernel, watch: Watch, signs: Signs) -> bool:
        """Returns False if a path has changed meanwhile."""

        def keep(key: Hashable) -> None:
            watch.keys.add(key)
            self._watches.setdefault(key, set()).add(watch)

        for pid in signs.pids:
            keep(kernel.add_process(pid))
        for mark in (marks := _marks(signs)):
            try:
                keep(kernel.add_mark(mark))
            except PermissionError:
                if mark.aspect is not Aspect.PLACE:  # A folder that we may only pass through will stay put.
                    raise
        return marks == _marks(signs)


def _marks(signs: Signs) -> set[Mark]:
    return {mark for path in signs.files for mark in marks_of(path)}


def _open_kernel() -> Kernel | None:
    if sys.platform == "darwin":
        from cuelight.daemon.changes.macos import MacKernel

        return MacKernel()
    if sys.platform == "linux":
        from cuelight.daemon.changes.linux import LinuxKernel

        return LinuxKernel()
    return None
