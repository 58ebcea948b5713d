"""One Codex app-server for one terminal, with this launcher as its second client."""

import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen, run
from typing import IO

from hooks.codex.arguments import OLDEST_SERVER
from hooks.errors import AgentError
from hooks.install.checks import version_in

START_TIMEOUT = 15.0


class PrivateServer:
    def __init__(self, socket: Path, watchdog: Popen[bytes]) -> None:
        self.socket, self._watchdog = socket, watchdog

    def end_with_launcher(self, pid: int) -> None:
        assert self._watchdog.stdin
        with suppress(BrokenPipeError):
            self._watchdog.stdin.write(b"%d\n" % pid)


@contextmanager
def private_server(
    program: str, flags: list[str], environment: dict[str, str], private_folder: Callable[[], Path]
) -> Iterator[PrivateServer]:
    """Raises AgentError, before anything is on screen, if there can be none."""
    try:
        folder = Path(tempfile.mkdtemp(prefix="codex-", dir=private_folder()))
    except OSError as error:
        raise AgentError(f"there is no room for a private server's socket: {error}") from None
    # In sessions of their own, these two outlive a closed terminal for long enough to tidy up.
    watchdog = Popen(
        [sys.executable, "-m", "hooks.codex.server.watchdog", folder],
        bufsize=0,
        cwd=Path(__file__).resolve().parents[3],  # from here, no project's own `hooks` can stand in for ours
        stdin=PIPE,
        stdout=DEVNULL,
        stderr=DEVNULL,
        start_new_session=True,
    )
    with watchdog:
        server = PrivateServer(folder / "server.sock", watchdog)
        with tempfile.TemporaryFile(dir=folder) as complaints:
            process = Popen(
                [program, "app-server", *flags, "--listen", f"unix://{server.socket}"],
                stdin=DEVNULL,
                stdout=DEVNULL,
                stderr=complaints,
                env=environment,
                start_new_session=True,
            )
            server.end_with_launcher(process.pid)
            _check_version(program)
            _wait_for_socket(process, server.socket, complaints)
        yield server


def _check_version(program: str) -> None:
    done = run([program, "--version"], stdin=DEVNULL, capture_output=True, check=False)
    if version_in(done.stdout.decode(errors="replace")) < OLDEST_SERVER:
        raise AgentError(f"a private server needs Codex {'.'.join(map(str, OLDEST_SERVER))} or later")


def _wait_for_socket(process: Popen[bytes], socket: Path, complaints: IO[bytes]) -> None:
    deadline = time.monotonic() + START_TIMEOUT
    while process.poll() is None and not socket.exists() and time.monotonic() < deadline:
        time.sleep(0.005)
    if not socket.exists():
        complaints.seek(0)
        last_words = complaints.read().decode(errors="replace").strip().rpartition("\n")[2]
        raise AgentError(f"Codex's app-server did not start ({last_words or 'it gave no reason'})")
