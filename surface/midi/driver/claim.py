"""One Cuelight per device on a machine, whatever each one's user, socket or environment."""

import os
import sys
from contextlib import suppress
from zlib import crc32

from surface.errors import MidiError
from surface.midi.match import Port

# Another user must be able to open what we lock, and no variable may move it.
if sys.platform == "win32":
    import platformdirs
    from filelock import lock_descriptor

    _SHARED, _FLAGS, _remove = platformdirs.site_data_dir(), os.O_RDONLY, os.unlink

    def _make(path: str) -> None:
        open(path, "x").close()  # Windows cannot lock a folder.

    def _lock(descriptor: int) -> bool:
        return lock_descriptor(descriptor, blocking=False)

else:
    import fcntl

    _SHARED, _FLAGS, _remove = "/tmp", os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, os.rmdir

    def _make(path: str) -> None:
        os.mkdir(path)
        os.chmod(path, 0o755)

    def _lock(descriptor: int) -> bool:
        """filelock would do the same, and bring 5 MB of other libraries with it."""
        with suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        return False


class Claim:
    """A lock on an empty folder, which stays until the device is known to have been given back.

    That is how the next owner tells a device that we left in our mode from one that another program has.
    """

    def __init__(self, system: str, port: Port) -> None:
        self._path = os.path.join(_SHARED, f"cuelight-device-{crc32(repr((system, port)).encode()):08x}")
        self.is_owed = True
        with suppress(FileExistsError):
            _make(self._path)
            self.is_owed = False
        self._descriptor = os.open(self._path, _FLAGS)
        self._folder = os.fstat(self._descriptor)
        if not _lock(self._descriptor):
            os.close(self._descriptor)
            raise MidiError("another Cuelight is using it; end that one with `cuelight quit`")

    def stands(self) -> bool:
        """Once the folder has been deleted, someone else can make and lock a new one."""
        try:
            return os.path.samestat(os.stat(self._path), self._folder)
        except OSError:
            return False

    def release(self) -> None:
        is_ours = self.stands()
        os.close(self._descriptor)  # Windows removes nothing that is open.
        with suppress(OSError):  # It is there already, or another user made it.
            if self.is_owed:
                _make(self._path)
            elif is_ours:
                _remove(self._path)
