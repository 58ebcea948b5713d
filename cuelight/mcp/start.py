"""Gives this client's two links to the shared server, and starts one if there is none."""

import json
import os
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from socket import socket as Socket
from typing import NamedTuple

from cuelight import paths
from cuelight.build import ROOT, build
from cuelight.errors import NoDaemon, UserError
from cuelight.launch.child import keep_inheritance
from cuelight.mcp import stand_in
from cuelight.protocol import greeting, transport
from cuelight.protocol.greeting import Fields
from hooks.install import links
from hooks.launch.command_line import digest_of

ANSWERS_WITHIN = 5.0  # seconds, for a server that another client has started, and that may still be loading
LOADS_WITHIN = 60.0
# A script would be compiled at each start, and Python keeps the memory that this has taken.
_STAND_IN = "import sys; sys.path.append(sys.argv.pop(1)); from cuelight.mcp.stand_in import main; main()"


class Client(NamedTuple):
    """All that the server is told. It takes no client's variables, since it may be outside their sandbox."""

    timeout: int | None
    is_launched: bool
    within: str  # as `wire.LeaseHello` says
    origin: Fields
    description: Fields
    terminal: Fields


def start(daemon: Path, label: str | None, timeout: int | None, is_launched: bool) -> None:
    if os.environ.pop(stand_in.WANTS_DAEMON, ""):  # A stand-in has run us again for that.
        from cuelight.protocol.client import ensure_daemon_with_devices

        ensure_daemon_with_devices(daemon)
        return
    keep_inheritance()
    passed = [int(word) for word in os.environ.pop(stand_in.PASSED_ON, "").split()]
    origin = greeting.origin() | {"pid": os.getppid() if passed else os.getpid()}
    place = greeting.own_description(label, ""), greeting.own_terminal(())
    client = Client(timeout, is_launched, os.environ.get("CUELIGHT_LEASE", ""), origin, *place)
    if passed:  # A stand-in that has lost its server has run us again.
        _hand_over(daemon, client, passed)
        return
    ours, theirs = stand_in.new_links()
    _hand_over(daemon, client, theirs)
    for descriptor in ours:
        os.set_inheritable(descriptor, True)
    again = [*links.ways().command, *sys.argv[1:]]
    arguments = [str(daemon), *map(str, ours), *again]
    os.execv(sys.executable, [sys.executable, "-I", "-S", "-c", _STAND_IN, str(ROOT), *arguments])


def _hand_over(daemon: Path, client: Client, descriptors: list[int]) -> None:
    with _reach_server(daemon) as server:
        socket.send_fds(server, [b"."], descriptors)
        server.sendall(json.dumps(client).encode() + b"\n")
        with suppress(OSError):  # If it has just failed, the stand-in will find that.
            server.recv(1)  # A Mac can lose a descriptor that is closed while it is on its way.


def _reach_server(daemon: Path) -> Socket:
    """Returns one that has greeted us, so that a frozen server never wakes up with our links."""
    listeners = []  # If there is no room for a socket, the server is this client's alone.
    with suppress(OSError, UserError):
        address, tried = _address(daemon), None
        while (found := transport.identity(address)) not in (None, tried):  # Another may just replace it.
            with suppress(NoDaemon, OSError):
                return _greeted(transport.connect(address, ANSWERS_WITHIN))
            tried = found
        address.unlink(missing_ok=True)
        # This comes before the server loads, so that clients which start together wait for the same one.
        listeners.append(socket.create_server(str(address), family=socket.AF_UNIX).detach())
    return _start_server(daemon, listeners)


def _address(daemon: Path) -> Path:
    """Clients share a server only if each would have loaded the same code, and found the same files."""
    code = sys.executable, ROOT, build()
    files = daemon, paths.settings_file(), paths.state_folder()
    name = digest_of(list(map(str, [*code, *files, greeting.remote_name(), transport.own_container()])))
    # A socket's path is limited. This short name fits wherever the daemon's socket does.
    return paths.private(paths.runtime_folder()) / f"{name[:7]}.mcp"


def _start_server(daemon: Path, listeners: list[int]) -> Socket:
    ours, theirs = socket.socketpair()
    passed = [theirs.detach(), *listeners]
    subprocess.run(
        [sys.executable, "-m", "cuelight.mcp.shared", daemon, *map(str, passed)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        cwd=ROOT,  # From here, no project's `hooks` can stand in for ours.
        pass_fds=passed,
        start_new_session=True,
    )
    for descriptor in passed:
        os.close(descriptor)
    ours.settimeout(LOADS_WITHIN)
    return _greeted(ours)


def _greeted(server: Socket) -> Socket:
    with server:
        if not server.recv(1):
            raise ConnectionError("the MCP server has ended")
        return server.dup()
