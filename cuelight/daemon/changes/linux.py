"""Linux reports files through inotify, and each process through a descriptor of its own."""

import ctypes
import os
import select
import struct
import sys
from collections.abc import Hashable
from contextlib import suppress

from cuelight.daemon.changes.marks import Aspect, Mark, if_to_spare

assert sys.platform == "linux"

# These are from <sys/inotify.h>. The standard library has no binding.
_MODIFY, _ATTRIB, _MOVED, _CREATE, _DELETE, _DELETE_SELF, _MOVE_SELF = 2, 4, 0xC0, 0x100, 0x200, 0x400, 0x800
_UNMOUNT, _OVERFLOW, _IGNORED, _MASK_ADD = 0x2000, 0x4000, 0x8000, 0x2000_0000
_EVENT = struct.Struct("iIII")  # the watch, what has happened, a cookie, and the length of a name
_MASKS = {
    Aspect.PLACE: _DELETE_SELF | _MOVE_SELF,
    Aspect.ENTRIES: _CREATE | _DELETE | _MOVED | _ATTRIB,
    Aspect.CONTENT: _MODIFY | _ATTRIB,
}
READ_AT_ONCE = 16 << 10

_libc = ctypes.CDLL(None, use_errno=True)


class LinuxKernel:
    def __init__(self) -> None:
        self._inotify = _checked(_libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC))
        self._ready = select.epoll()
        self._ready.register(self._inotify, select.EPOLLIN)
        self._aspects: dict[int, set[Aspect]] = {}  # by inotify's number for a file
        self._processes: set[int] = set()  # their descriptors

    def fileno(self) -> int:
        return self._ready.fileno()

    def add_mark(self, mark: Mark) -> Hashable:
        mask = _MASKS[mark.aspect] | _MASK_ADD
        number = _checked(_libc.inotify_add_watch(self._inotify, os.fsencode(mark.path), mask))
        self._aspects.setdefault(number, set()).add(mark.aspect)
        return number, mark.aspect

    def add_process(self, pid: int) -> Hashable:
        if not hasattr(os, "pidfd_open"):
            raise OSError("this Python was built for a kernel before 5.3")
        descriptor = if_to_spare(os.pidfd_open(pid))
        self._processes.add(descriptor)
        self._ready.register(descriptor, select.EPOLLIN | select.EPOLLONESHOT)
        return descriptor

    def remove(self, key: Hashable) -> None:
        match key:
            case int(descriptor):
                self._processes.remove(descriptor)
                self._ready.unregister(descriptor)
                os.close(descriptor)
            case (int(number), Aspect() as aspect):
                self._aspects[number].remove(aspect)
                if not self._aspects[number]:
                    del self._aspects[number]
                    _libc.inotify_rm_watch(self._inotify, number)  # This fails if the file has gone.

    def collect(self) -> set[Hashable]:
        keys: set[Hashable] = set()
        for descriptor, _ in self._ready.poll(0):
            keys |= self._changed_files() if descriptor == self._inotify else {descriptor}
        return keys

    def close(self) -> None:
        self._ready.close()
        for descriptor in self._inotify, *self._processes:
            os.close(descriptor)

    def _changed_files(self) -> set[Hashable]:
        happened: dict[int, int] = {}
        with suppress(BlockingIOError):
            events, at = os.read(self._inotify, READ_AT_ONCE), 0
            while at < len(events):
                number, mask, _, length = _EVENT.unpack_from(events, at)
                happened[number], at = happened.get(number, 0) | mask, at + _EVENT.size + length
            # Reading a flood would hold up the loop, and what is behind it must not wait.
            if len(events) > READ_AT_ONCE // 2 or happened.get(-1, 0) & _OVERFLOW:
                happened = dict.fromkeys(self._aspects, _IGNORED)
        return {
            (number, aspect)
            for number, mask in happened.items()
            for aspect in self._aspects.get(number, ())
            if mask & (_MASKS[aspect] | _UNMOUNT | _IGNORED)
        }


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
