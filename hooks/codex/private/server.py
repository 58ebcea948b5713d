"""One Codex app-server for one terminal, with this launcher as its second client."""

import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from socket import AF_UNIX
from socket import socket as Socket
from subprocess import DEVNULL, PIPE, Popen, run

from hooks.codex.arguments import OLDEST_SERVER
from hooks.errors import AgentError
from hooks.install.checks import version_in

START_TIMEOUT = 15.0


class PrivateServer:
    """In sessions of their own, it and its watchdog outlive a closed terminal for long enough to tidy up."""

    def __init__(self, command: list[str], environment: dict[str, str], folder: Path) -> None:
        self._command, self._environment = command, environment
        self.socket = self._link = folder / "server.sock"
        self.started = time.time()
        self._watched: list[Popen[bytes]] = []
        self.start_watchdog()

    def start_watchdog(self) -> None:
        self.watchdog = Popen(
            [sys.executable, "-m", "hooks.codex.private.watchdog", self._link.parent],
            bufsize=0,
            cwd=Path(__file__).resolve().parents[3],  # from here, no project's `hooks` can stand in for ours
            stdin=PIPE,
            stdout=DEVNULL,
            stderr=DEVNULL,
            start_new_session=True,
        )
        watched, self._watched = self._watched, []
        for process in watched:
            self.end_with_launcher(process)

    def end_with_launcher(self, process: Popen[bytes]) -> None:
        assert self.watchdog.stdin
        if process.poll() is None:
            self._watched.append(process)
            with suppress(BrokenPipeError):
                self.watchdog.stdin.write(b"%d\n" % process.pid)

    def start(self, meanwhile: Callable[[], None] = lambda: None) -> None:
        self._link.parent.mkdir(mode=0o700, exist_ok=True)
        self._link.unlink(missing_ok=True)
        with tempfile.TemporaryFile(dir=self._link.parent) as complaints:
            process = self._process = Popen(
                [*self._command, "--listen", f"unix://{self._link}"],
                stdin=DEVNULL,
                stdout=DEVNULL,
                stderr=complaints,
                env=self._environment,
                start_new_session=True,
            )
            self.end_with_launcher(process)
            meanwhile()
            deadline = time.monotonic() + START_TIMEOUT
            while process.poll() is None and not self._link.exists() and time.monotonic() < deadline:
                time.sleep(0.005)
            if not self._link.exists():
                complaints.seek(0)
                last_words = complaints.read().decode(errors="replace").strip().rpartition("\n")[2]
                raise AgentError(f"Codex's app-server did not start ({last_words or 'it gave no reason'})")
        self.end_with_launcher(process)  # By now a wrapper has started the server itself.
        # Codex puts only a link in our folder. The socket behind it is the same each time, and outlasts that.
        self.socket = self._link.resolve()

    def has_gone(self) -> bool:
        """The process that we started may be only a wrapper, whose end the server can outlive."""
        with Socket(AF_UNIX) as probe:
            probe.setblocking(False)
            return self._process.poll() is not None and probe.connect_ex(str(self.socket)) != 0

    def close(self) -> None:
        if self.watchdog.poll() is not None:
            self.start_watchdog()
        self.watchdog.communicate()


@contextmanager
def private_server(
    program: str, flags: list[str], environment: dict[str, str], private_folder: Callable[[], Path]
) -> Iterator[PrivateServer]:
    """Raises AgentError, before anything is on screen, if there can be none."""
    try:
        folder = Path(tempfile.mkdtemp(prefix="codex-", dir=private_folder()))
    except OSError as error:
        raise AgentError(f"there is no room for a private server's socket: {error}") from None
    with closing(PrivateServer([program, "app-server", *flags], environment, folder)) as server:
        try:
            server.start(meanwhile=lambda: _check_version(program))
        except OSError as error:  # A script with no #! line needs a shell, which only the launcher gives it.
            raise AgentError(f"Codex's app-server did not start ({error.strerror})") from None
        yield server


def _check_version(program: str) -> None:
    done = run([program, "--version"], stdin=DEVNULL, capture_output=True, check=False)
    if version_in(done.stdout.decode(errors="replace")) < OLDEST_SERVER:
        raise AgentError(f"a private server needs Codex {'.'.join(map(str, OLDEST_SERVER))} or later")
