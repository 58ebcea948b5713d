"""One line to the daemon, and one back. `client.py` adds the types, which are slow to load."""

from contextlib import suppress
from pathlib import Path

from cuelight.errors import NoAnswer
from cuelight.protocol import transport

SILENCE_LIMIT = 3.0


def exchange(socket: Path, line: bytes, timeout: float = SILENCE_LIMIT) -> bytes:
    try:
        with transport.connect(socket, timeout) as link, link.makefile("rb") as lines:
            with suppress(BrokenPipeError):  # A daemon that is full has already said so, and hung up.
                link.sendall(line)
            return lines.readline()
    except OSError as error:
        raise no_answer(socket, error) from None


def no_answer(socket: Path, cause: Exception) -> NoAnswer:
    return NoAnswer(f"the daemon at {socket} does not answer ({cause}); try `cuelight restart`")
