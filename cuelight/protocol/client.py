"""One question to the daemon, with its typed reply."""

import time
from contextlib import closing, suppress
from pathlib import Path

from cuelight.errors import UserError
from cuelight.protocol import claim, greeting, replies, transport, wire
from cuelight.protocol.exchange import exchange, no_answer
from cuelight.protocol.starting import START_TIMEOUT, ensure_daemon, is_listening, take_unless_listening
from hooks.decoding.json_data import BadJson, decode

FIRST_SCAN = 1.5  # how long a new daemon may take to bring up a device


def send(socket: Path, hello: wire.Hello, timeout: float = wire.SILENCE_LIMIT) -> replies.Reply:
    try:
        reply: replies.Reply = decode(exchange(socket, wire.line(hello), timeout), replies.Reply)
    except BadJson as error:
        raise no_answer(socket, error) from None
    if isinstance(reply, wire.Error):
        raise UserError(reply.message)
    return reply


def status(socket: Path, timeout: float = wire.SILENCE_LIMIT) -> replies.Snapshot:
    reply = send(socket, wire.StatusHello(**greeting.origin()), timeout)
    assert isinstance(reply, replies.Snapshot)
    return reply


def open_pad(socket: Path, lan: bool) -> wire.Ok:
    reply = send(socket, wire.PadHello(lan, **greeting.origin()), START_TIMEOUT)
    assert isinstance(reply, wire.Ok)
    return reply


def ensure_daemon_with_devices(socket: Path) -> None:
    """A daemon that has yet to find its surfaces would hand a blocking request back."""
    if ensure_daemon(socket):
        deadline = time.monotonic() + FIRST_SCAN
        while not status(socket).surfaces and time.monotonic() < deadline:
            time.sleep(0.05)


def quit_daemon(socket: Path) -> None:
    """Returns once the daemon has let go of everything, so that another can start."""
    if not (is_listening(socket) or greeting.remote_name()):
        claim.wait_while_mending(socket)
        with suppress(OSError), closing(claim.LockFile.of(socket, may_create=False)) as lock:
            if take_unless_listening(socket, lock):
                lock.write(None)  # The daemon has died, and launchers are not to start it again.
    ours = transport.identity(socket)
    send(socket, wire.QuitHello(**greeting.origin()))
    wait_for_end(socket, ours)


def wait_for_end(socket: Path, ours: int | None) -> None:
    """`ours` is the identity that the socket had, since another daemon may be quick to follow."""
    deadline = time.monotonic() + START_TIMEOUT
    while transport.identity(socket) == ours and is_listening(socket):
        if time.monotonic() > deadline:
            raise UserError("the daemon has not ended")
        time.sleep(0.02)
