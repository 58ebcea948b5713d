"""What is left of `cuelight mcp` once it has a server. Its arguments are DAEMON LINK TO_DAEMON COMMAND...

It passes its client's bytes over LINK, as `channel.py` says, and reads none of them. Over TO_DAEMON the
server sends a socket whenever it wants one joined to the daemon, or `START` if it finds no daemon.
COMMAND starts that, or gives new links to another server.

It lives as long as its agent, so it uses built-in modules only.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import posix
import select
import sys
import time

PASSED_ON = "CUELIGHT_MCP_LINKS"  # For COMMAND, it has the descriptors of the server's ends.
WANTS_DAEMON = "CUELIGHT_MCP_START"  # This has COMMAND start the daemon instead.
START = b"!"
SILENCE_LIMIT = 5.0  # seconds; after that, a server which owes us a line counts as frozen
MOST_LOSSES = 3  # in a row, since it may be the client's call that ends each server
CHUNK, DESCRIPTOR = 1 << 16, 4  # bytes


def new_links() -> tuple[list[int], list[int]]:
    """Returns our ends, and the server's."""
    pairs = _socket.socketpair(), _socket.socketpair()
    return [pair[0].detach() for pair in pairs], [pair[1].detach() for pair in pairs]


class StandIn:
    def __init__(self, daemon: str, command: list[str]) -> None:
        self._daemon, self._command = daemon, command
        self._memo = self._untaken = b""
        self._is_awaited = self._client_has_left = False
        self._losses = 0
        self._joined: dict[_socket.socket, _socket.socket] = {}  # Each of the two leads to the other.

    def run(self, links: list[int]) -> int:
        while True:
            link, to_daemon = (_socket.socket(fileno=each) for each in links)
            try:
                self._pass_on(link, to_daemon)
            except OSError:
                self._losses += 1
            link.close()
            to_daemon.close()
            self._part()  # This withdraws a frozen server's question.
            while not (self._needs_server() or self._client_has_left):
                self._read_client()
            if self._client_has_left:
                return 0
            if self._losses > MOST_LOSSES:
                posix.write(2, b"cuelight: the MCP server keeps failing\n")
                return 1
            links = self._find_server()

    def _needs_server(self) -> bool:
        return self._is_awaited or b"\n" in self._untaken

    def _pass_on(self, link: _socket.socket, to_daemon: _socket.socket) -> None:
        """It ends only by raising."""
        link.settimeout(SILENCE_LIMIT)
        unsent, heard, silent_since = self._memo + b"\n" + self._untaken, b"", time.monotonic()
        while True:
            is_owed = self._needs_server() or self._client_has_left
            sources: list[_socket.socket | int] = [link, to_daemon, *self._joined]
            sources += [] if self._client_has_left else [0]
            patience = max(silent_since + SILENCE_LIMIT - time.monotonic(), 0) if is_owed else None
            # We never wait to send, since the server may be waiting for us to read.
            ready, has_room, _ = select.select(sources, [link] if unsent else [], [], patience)
            if joined := [each for each in self._joined if each in ready]:
                self._carry(joined[-1])  # A receipt must not wait for the result, which may end us.
            elif link in ready:
                if not (data := link.recv(CHUNK)):
                    raise ConnectionError
                *lines, heard = (heard + data).split(b"\n")
                for line in lines:
                    self._hear(line)
            elif to_daemon in ready:
                self._reach_daemon(to_daemon)
            elif has_room or ready:
                unsent = unsent[link.send(unsent) :] if has_room else unsent + self._read_client()
                if self._client_has_left and not unsent:
                    link.shutdown(_socket.SHUT_WR)
            else:
                raise TimeoutError
            if link in ready or not is_owed:
                silent_since = time.monotonic()

    def _read_client(self) -> bytes:
        data = posix.read(0, CHUNK)
        self._client_has_left = not data
        if self._client_has_left and self._untaken.rpartition(b"\n")[2]:
            data = b"\n"  # Its last line had no end.
        self._untaken += data
        return data

    def _hear(self, line: bytes) -> None:
        taken, is_awaited, self._memo, message, complaint = line.split(b"\t")
        self._untaken, self._is_awaited = self._untaken[int(taken) :], is_awaited == b"1"
        if not (self._needs_server() or complaint):
            self._losses = 0
        for descriptor, text in (1, message), (2, complaint):
            rest = text and text + b"\n"
            while rest:
                rest = rest[posix.write(descriptor, rest) :]

    def _reach_daemon(self, to_daemon: _socket.socket) -> None:
        word, passed, _, _ = to_daemon.recvmsg(1, _socket.CMSG_LEN(DESCRIPTOR))
        if passed:
            self._join(_socket.socket(fileno=int.from_bytes(passed[0][2], sys.byteorder)))
        elif word == START:
            self._run_command(WANTS_DAEMON, b"1")
            to_daemon.send(START)
        else:
            raise ConnectionError

    def _join(self, near: _socket.socket) -> None:
        self._part()
        far = _socket.socket(_socket.AF_UNIX)
        self._joined = {near: far, far: near}  # If both have spoken, the daemon's last words go first.
        for each in self._joined:
            each.settimeout(SILENCE_LIMIT)
        if far.connect_ex(self._daemon):
            self._part()

    def _carry(self, source: _socket.socket) -> None:
        try:
            if data := source.recv(CHUNK):
                return self._joined[source].sendall(data)
        except OSError:
            pass
        return self._part()

    def _part(self) -> None:
        while self._joined:
            end = self._joined.popitem()[0]
            try:  # noqa: SIM105 (contextlib is a costly import)
                end.shutdown(_socket.SHUT_RDWR)  # The server has a copy of ours, so closing is not enough.
            except OSError:
                pass
            end.close()

    def _find_server(self) -> list[int]:
        ours, theirs = new_links()
        for descriptor in theirs:
            posix.set_inheritable(descriptor, True)
        self._run_command(PASSED_ON, b"%d %d" % tuple(theirs))
        for descriptor in theirs:
            posix.close(descriptor)
        return ours

    def _run_command(self, variable: str, value: bytes) -> None:
        variables = posix.environ | {variable.encode(): value}
        posix.waitpid(posix.posix_spawn(self._command[0], self._command, variables), 0)


def main() -> None:
    if _signal.getsignal(_signal.SIGINT) != _signal.SIG_IGN:  # A client may shield its servers from Ctrl-C.
        _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
    daemon, *words = sys.argv[1:]
    links = [int(word) for word in words[:2]]
    for each in links:
        posix.set_inheritable(each, False)
    sys.exit(StandIn(daemon, words[2:]).run(links))
