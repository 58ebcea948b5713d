"""The only code that runs per hook: relay.py KIND SOCKET TIMEOUT [launched[=LABEL]].

It passes bytes to the daemon and prints the reply. Every import and every line is paid for on each
tool call, so it uses built-in modules only. Whatever goes wrong, it prints nothing and exits 0.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import posix
import sys
import time

LIMIT = 16 << 20


def relay(kind: str, path: str, timeout: str, launched: str = "", payload: bytes | None = None) -> None:
    started, env = time.time(), posix.environ
    _signal.signal(_signal.SIGALRM, lambda *_: posix._exit(0))
    _signal.alarm(2)
    chunks, size = [payload or b""], len(payload or b"")
    while payload is None and (chunk := posix.read(0, 1 << 16)):
        size += len(chunk)
        if size <= LIMIT:
            chunks.append(chunk)

    _signal.alarm(1)
    host = env.get(b"CUELIGHT_HOST", b"")
    address = (host and env.get(b"CUELIGHT_SOCKET")) or path
    if not host and posix.stat(address).st_uid != posix.getuid():
        return
    facts = f"{posix.getpid()}\0{started}\0{timeout}\0{launched}\0{posix.uname()[1]}".encode()
    names = (
        b"CUELIGHT_HOST",
        b"CUELIGHT_LEASE",
        b"CLAUDE_PID",
        b"CLAUDE_CONFIG_DIR",
        b"HOME",
        b"CLAUDE_JOB_DIR",
    )
    context = b"\0".join([facts] + [env.get(name, b"") for name in names])
    header = f'{{"version":1,"type":"hook","kind":"{kind}","context":{len(context)},"payload":{size}}}\n'
    link = _socket.socket(_socket.AF_UNIX)
    link.connect(address)
    link.sendall(b"".join([header.encode(), context, *(chunks if size <= LIMIT else ())]))

    # "." is a heartbeat, which we return. "=" starts the one line to print.
    heard = b""
    while chunk := link.recv(1 << 16):
        _signal.alarm(3)
        heard = (heard + chunk).lstrip(b".\n")
        if not heard:
            try:  # noqa: SIM105 (contextlib is a costly import)
                link.sendall(b".\n")
            except BrokenPipeError:
                pass  # the answer may already be on its way
        elif heard.endswith(b"\n"):
            output = heard[1:-1] if heard[:1] == b"=" else b""
            while output:
                output = output[posix.write(1, output) :]
                if not output:
                    link.sendall(b"!\n")
            return


if __name__ == "__main__":
    try:
        relay(*sys.argv[1:5])  # type: ignore[arg-type]
    finally:
        posix._exit(0)
