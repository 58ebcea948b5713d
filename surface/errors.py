"""What can be wrong with a file, a device or a listener. Each reads as one line."""

from pathlib import Path

from scenes.words.text import one_line


class FileError(Exception):
    def __init__(self, path: Path | str, key: str, reason: str) -> None:
        super().__init__(one_line(": ".join(filter(None, (str(path), key, reason))), 600))


class MidiError(Exception):
    pass


class MidiPythonError(MidiError):
    """The `midi_python` setting does not start this version of Cuelight."""


class NoSuchPort(Exception):
    pass


class CannotListen(Exception):
    def __init__(self, reason: str, fix: str) -> None:
        super().__init__(reason)
        self.fix = fix
