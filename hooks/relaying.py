"""The relay, which is the only code that runs per hook. `relay.py` starts it.

It passes bytes to the daemon and prints the reply. Every import and every line is paid for on each
tool call, so it uses built-in modules only. Whatever goes wrong, it prints nothing and exits 0.

TIMEOUT is `auto`, where the daemon decides how long a request waits, or `auto:SECONDS` with a limit.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import posix
import time

LIMIT = 16 << 20
KEPT, KEPT_END = 1 << 15, 600_000  # of a payload that is over the limit; its end may be that of a result
CUT = b"\0\0\0"  # stands for the rest, and can be in no JSON text
VARIABLES = (
    b"CUELIGHT_HOST CUELIGHT_LEASE CUELIGHT_PROXY CLAUDE_PID CLAUDE_CONFIG_DIR HOME CLAUDE_JOB_DIR "
    b"CLAUDE_CODE_SESSION_ATTENDED CLAUDE_CODE_ENTRYPOINT"
)


def steady_now() -> float:
    """Every process on a machine reads the same. It is never set, and it counts through sleep."""
    return time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


class Relay:
    def __init__(self, kind: str, path: str, timeout: str, launched: str, payload: bytes | None) -> None:
        self.started, env = steady_now(), posix.environ
        chunks, size, tail = [payload or b""], len(payload or b""), b""
        while payload is None and (chunk := posix.read(0, 1 << 16)):
            if size <= LIMIT:
                chunks.append(chunk)
            else:
                tail = tail[-KEPT_END:] + chunk
            size += len(chunk)
        self.payload = b"".join(chunks) + tail
        if size > LIMIT:
            self.payload = self.payload[:KEPT] + CUT + self.payload[-KEPT_END:]
        self.kind, self.limit, self.launched, self.decided = kind, timeout.lstrip("auto:"), launched, False
        self.is_remote = bool(env.get(b"CUELIGHT_HOST"))
        self.address = (self.is_remote and env.get(b"CUELIGHT_SOCKET")) or path
        self._links = b""
        if self.is_remote and b'"PermissionRequest"' in self.payload:  # The daemon cannot see our files.
            from hooks.requests.links import table_for

            self._links = table_for(self.payload, "cwd", "tool_input")

    def call(self, waited: str = "", evidence: str = "", timeout: float = 1) -> None:
        """A request that is made again has the seconds since its first try, and a sign that it is open."""
        self.socket_file = posix.stat(self.address)
        if not self.is_remote and self.socket_file.st_uid != posix.getuid():
            raise PermissionError
        facts = f"{posix.getpid()}\0{self.started}\0{posix.uname()[1]}\0{self.limit}\0{waited} {evidence}"
        variables = [name + b"=" + posix.environ.get(name, b"") for name in VARIABLES.split()]
        context = b"\0".join([facts.encode(), self.launched.encode(), self._links, *variables])
        sizes = f'"context":{len(context)},"payload":{len(self.payload)}'
        header = f'{{"version":1,"type":"hook","kind":"{self.kind}",{sizes}}}\n'
        self.link, self._heard = _socket.socket(_socket.AF_UNIX), b""
        self.link.settimeout(timeout)
        self.link.connect(self.address)
        self.link.sendall(header.encode() + context + self.payload)

    def hear(self, timeout: float) -> bool:
        """Returns whether the daemon has replied. "." is a heartbeat, and "=" starts the line to print."""
        self.link.settimeout(timeout)
        if not (chunk := self.link.recv(1 << 16)):
            raise ConnectionError
        self._heard = (self._heard + chunk).lstrip(b".\n")
        if not self._heard:
            self._say(b".\n")
        if not self._heard.endswith(b"\n"):
            return False
        output = self._heard[1:-1] if self._heard[:1] == b"=" else b""
        self.decided = bool(output)
        if self.decided:
            self.print(output)
            self._say(b"!\n")
        return True

    def print(self, output: bytes) -> None:
        while output:
            output = output[posix.write(1, output) :]

    def _say(self, word: bytes) -> None:
        try:  # noqa: SIM105 (contextlib is a costly import)
            self.link.sendall(word)
        except OSError:
            pass  # The reply may already be on its way.


def relay(kind: str, path: str, timeout: str, launched: str = "", payload: bytes | None = None) -> None:
    _signal.signal(_signal.SIGALRM, lambda *_: posix._exit(0))
    _signal.alarm(2)
    this = Relay(kind, path, timeout, launched, payload)
    _signal.alarm(1)
    # This search spares other events the import below, whose code checks the event properly.
    may_have_dialog = kind == "claude" and b'"PermissionRequest"' in this.payload
    try:
        this.call()
        is_connected = True
    except OSError:
        is_connected = False
    if may_have_dialog:
        _signal.alarm(0)
        from hooks.claude.dialogs.wait import wait_while_dialog_is_open

        if wait_while_dialog_is_open(this, is_connected):
            return
        _signal.alarm(1)
    while is_connected and not this.hear(3):
        _signal.alarm(3)
