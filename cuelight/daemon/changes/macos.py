"""macOS reports both files and processes through kqueue. It needs each file to be held open."""

import os
import select
import sys
from collections.abc import Hashable

from cuelight.daemon.changes.marks import Aspect, Mark, if_to_spare

assert sys.platform == "darwin"

_NOTES = {
    Aspect.PLACE: select.KQ_NOTE_DELETE | select.KQ_NOTE_RENAME | select.KQ_NOTE_REVOKE,
    Aspect.ENTRIES: select.KQ_NOTE_WRITE | select.KQ_NOTE_ATTRIB,
    Aspect.CONTENT: select.KQ_NOTE_WRITE | select.KQ_NOTE_EXTEND | select.KQ_NOTE_ATTRIB,
}


class MacKernel:
    def __init__(self) -> None:
        self._queue = select.kqueue()
        self._descriptors: dict[Hashable, int] = {}  # of files, by key
        self._keys: dict[tuple[int, int], Hashable] = {}  # by kqueue's filter and identifier

    def fileno(self) -> int:
        return self._queue.fileno()

    def add_mark(self, mark: Mark) -> Hashable:
        descriptor = if_to_spare(os.open(mark.path, os.O_EVTONLY | os.O_NONBLOCK))
        try:
            found = os.fstat(descriptor)
            if (key := (found.st_dev, found.st_ino, mark.aspect)) not in self._descriptors:
                self._add(key, select.KQ_FILTER_VNODE, descriptor, _NOTES[mark.aspect])
                self._descriptors[key] = descriptor
            return key
        finally:
            if descriptor not in self._descriptors.values():
                os.close(descriptor)

    def add_process(self, pid: int) -> Hashable:
        self._add(pid, select.KQ_FILTER_PROC, pid, select.KQ_NOTE_EXIT)
        return pid

    def remove(self, key: Hashable) -> None:
        if isinstance(key, int):  # The kernel forgets a process once it has reported its end.
            del self._keys[select.KQ_FILTER_PROC, key]
        else:
            del self._keys[select.KQ_FILTER_VNODE, descriptor := self._descriptors.pop(key)]
            os.close(descriptor)

    def collect(self) -> set[Hashable]:
        events = self._queue.control(None, len(self._keys) + 1, 0)
        return {self._keys[at] for each in events if (at := (each.filter, each.ident)) in self._keys}

    def close(self) -> None:
        self._queue.close()
        for descriptor in self._descriptors.values():
            os.close(descriptor)

    def _add(self, key: Hashable, kind: int, identifier: int, notes: int) -> None:
        event = select.kevent(identifier, kind, select.KQ_EV_ADD | select.KQ_EV_CLEAR, notes)
        self._queue.control([event], 0)
        self._keys[kind, identifier] = key
