"""`cuelight ssh`: one OpenSSH connection carries the session and the agent socket.

The far socket's path is the same each time, so agents that outlive a link find the next one. It leads to
a socket of our own, which keeps the host to its own rows. The connection is the one that the user's
ssh_config shares, if there is one, and otherwise our own. Where we can add nothing, plain ssh runs.
"""

import getopt
import os
import re
import shlex
import signal
import subprocess
import tempfile
from collections.abc import Collection
from contextlib import ExitStack, suppress
from pathlib import Path
from socket import AF_UNIX, SOMAXCONN, create_server
from subprocess import DEVNULL, PIPE, Popen
from typing import IO, NamedTuple
from zlib import crc32

import anyio
from anyio.abc import Process, TaskStatus
from anyio.streams.buffered import BufferedByteReceiveStream
from filelock import lock_descriptor

from cuelight import paths
from cuelight.errors import UserError, in_one_line, remark
from cuelight.files import write_atomically
from cuelight.launch import child
from cuelight.protocol import sharing, starting
from scenes.model import HOST_MARK

SSH_FAILED = 255
CANCEL_TIMEOUT = 1.0
# The host does not say which it was.
_REFUSED = (
    "the host refused to forward a socket; its sshd needs both AllowTcpForwarding and "
    "AllowStreamLocalForwarding, with no DisableForwarding, and your key must not be restricted"
)
_OPTIONS = "46AaCfGgKkMNnqsTtVvXxYyB:b:c:D:E:e:F:I:i:J:L:l:m:O:o:P:p:Q:R:S:W:w:"
_SESSION_ONLY = {"-t", "-T", "-n", "-N"}
_LEFT_TO_SSH = {"-f", "-G", "-M", "-O", "-Q", "-S", "-s", "-V", "-W"}
# With any other value, these would keep a command of ours from running, or from being waited for.
_FOR_EACH = {"remotecommand": "none", "sessiontype": "default", "forkafterauthentication": "no"}
_FOR_THE_KEEPER = {"stdinnull": "no"}
_MACHINE_ID = Path("/etc/machine-id")
_KEEP_ALIVE = ["-oServerAliveInterval=5", "-oServerAliveCountMax=3"]

# Runs there for as long as we do. Each line that we send clears the way for a new forward.
_KEEPER = (
    'd=/tmp/cuelight-$(id -u); umask 077; mkdir -p "$d"; '
    'if [ -L "$d" ] || [ -z "$(find "$d" -prune -user "$(id -u)" -perm 700)" ]; '
    'then echo "cuelight: $d is not a private folder of yours" >&2; echo cuelight=none; exit 1; fi; '
    'echo "cuelight=$d/$1"; while read -r _; do rm -f "$d/$1"; echo "cuelight=cleared"; done'
)


class _Call(NamedTuple):
    """What the user has asked of ssh."""

    ssh: str
    destination: str
    options: list[list[str]]
    command: str  # from the command line, or else from ssh_config
    config: dict[str, str]  # as `ssh -G` prints it

    def words(self, first: list[str], command: str, without: Collection[str]) -> list[str]:
        theirs = [word for option in self.options if option[0] not in without for word in option]
        return [self.ssh, *first, *self.overrides(_FOR_EACH), *theirs, "--", self.destination, command]

    def overrides(self, wanted: dict[str, str]) -> list[str]:
        """Only what is set is overridden, since an older ssh refuses an option that it does not know."""
        return [
            f"-o{name}={value}" for name, value in wanted.items() if self.config.get(name, value) != value
        ]


async def launch_ssh(socket: Path, destination: str, arguments: list[str]) -> int:
    child.keep_inheritance()
    ssh = child.find("ssh")
    if call := _read_call(ssh, destination, arguments):
        try:
            starting.ensure_daemon(socket)
        except (UserError, OSError) as error:
            remark(in_one_line(error))
        with ExitStack() as cleanup:
            try:
                name, runtime = far_name(socket, destination), paths.private(paths.runtime_folder())
                # A socket's path is short, and ssh adds 17 bytes. A Mac's runtime folder can be too long.
                folder = cleanup.enter_context(
                    tempfile.TemporaryDirectory(prefix="cuelight-ssh-", dir="/tmp")
                )
            except OSError as error:
                remark(f"running without the pad: {in_one_line(error)}")
            else:
                if (status := await _log_in(call, socket, name, runtime, Path(folder))) is not None:
                    return status
                remark("running without the pad: the host has no place for a socket")
    return child.become(ssh, ["ssh", destination, *arguments])


async def _log_in(call: _Call, socket: Path, name: str, runtime: Path, folder: Path) -> int | None:
    """Returns None if the host has no place for our socket."""
    shared = _shared_control(call)
    control = shared or f"{folder}/control"
    through = ["-S", control.replace("%", "%%")]
    own = ["-oControlMaster=yes", "-oControlPersist=no"]
    own += _KEEP_ALIVE if call.config.get("serveraliveinterval") == "0" else []
    first = [*through, *(["-oControlMaster=auto"] if shared else own), "-T", *call.overrides(_FOR_THE_KEEPER)]
    keeper = call.words(first, shlex.join(["sh", "-c", _KEEPER, "sh", name]), without=_SESSION_ONLY)
    async with await anyio.open_process(keeper, stderr=None) as process:
        link = _Link(process, [call.ssh, "-F", "none", *through], folder / "agents.sock")
        if not await link.wait_until_up(shows_output="localcommand" in call.config):
            await link.close()
            if (status := await process.wait()) != SSH_FAILED and status >= 0 and not link.far_socket:
                # It may have run a forced command, and that must not run twice.
                raise UserError(f"the host runs no `sh` for us; run plain `ssh {call.destination}`")
            return None if link.far_socket else status
        route = [word for option in call.options if option[0] in ("-p", "-l", "-F", "-J") for word in option]
        lock = runtime / f"ssh-{crc32(os.fsencode(repr((name, route)))):08x}.lock"
        async with anyio.create_task_group() as tasks:
            listener = create_server(str(link.near_socket), family=AF_UNIX, backlog=SOMAXCONN)
            tasks.start_soon(sharing.serve, listener, socket, _host(call.destination, route))
            await tasks.start(link.forward_in_turn, lock)
            with _start_session(call, through, link.far_socket) as session:
                status = await child.wait(session)
            tasks.cancel_scope.cancel()
        # As plain ssh does, a master now waits for the user's other sessions.
        for number in child.INTERRUPTIONS:
            signal.signal(number, signal.SIG_DFL)
        if not shared:
            with suppress(ProcessLookupError):
                process.terminate()  # or it would stay for as long as an agent there holds a lease
        await link.close()
    return status


def _start_session(call: _Call, through: list[str], far_socket: str) -> Popen[bytes]:
    first = [*through, "-oControlMaster=no"]
    if call.config.get("sessiontype") == "none" or ["-N"] in call.options:  # This lasts for as long as we do.
        words = call.words([*first, "-T", *call.overrides(_FOR_THE_KEEPER)], "cat", without=_SESSION_ONLY)
        return child.start(call.ssh, words, stdin=PIPE, stdout=DEVNULL)
    if not call.command and call.config.get("requesttty") == "auto":
        first.append("-t")  # To ssh, our login shell is a command.
    command = _with_environment(call.command, far_socket, call.destination)
    return child.start(call.ssh, call.words(first, command, without=()))


def _read_call(ssh: str, destination: str, arguments: list[str]) -> _Call | None:
    """Returns None where there is to be no session of ours, or where ssh will find a mistake."""
    try:
        pairs, command = getopt.getopt(arguments, _OPTIONS)
    except getopt.GetoptError:
        return None
    options = [[flag, value] if f"{flag[1]}:" in _OPTIONS else [flag] for flag, value in pairs]
    if flag := next((flag for flag, _ in pairs if flag in _LEFT_TO_SSH), None):
        remark(f"running without the pad, because of {flag}")
        return None
    # -G prints the settings for that host, and connects nowhere.
    words = [ssh, "-G", *(word for option in options for word in option), "--", destination]
    done = subprocess.run(words, stdin=DEVNULL, capture_output=True)
    config = dict(line.partition(" ")[::2] for line in os.fsdecode(done.stdout).split("\n"))
    if done.returncode or config.get("sessiontype") == "subsystem":
        return None
    # As ssh does, the words of a command are joined and given to the user's shell.
    return _Call(ssh, destination, options, " ".join(command) or config.get("remotecommand", ""), config)


def _shared_control(call: _Call) -> str | None:
    """A second connection would ask for a password again, and could not have the same forwarded ports."""
    path, master = call.config.get("controlpath", ""), call.config.get("controlmaster")
    if not path or re.search("^~|%[a-zA-Z]", path):  # An older ssh prints it unexpanded.
        return None
    if master == "false":
        check = [call.ssh, "-F", "none", "-S", path.replace("%", "%%"), "-O", "check", "host"]
        return None if subprocess.run(check, stdin=DEVNULL, capture_output=True).returncode else path
    return path if master in ("true", "auto") else None


def far_name(socket: Path, destination: str) -> str:
    """The hostname keeps this machine's socket apart from those of the user's other machines."""
    return f"{crc32(os.fsencode(f'{_first_hostname()} {socket} {destination}')):08x}.sock"


def _first_hostname() -> str:
    """A Mac changes its hostname with the network, so we keep the first one that we saw."""
    # Machines that share a home folder each need a file of their own.
    machine = crc32(_MACHINE_ID.read_bytes()) if _MACHINE_ID.exists() else 0
    kept = paths.private(paths.state_folder()) / f"hostname-{machine:08x}"
    if not kept.exists():
        write_atomically(kept, os.fsencode(os.uname().nodename))
    return os.fsdecode(kept.read_bytes())


class _Link:
    def __init__(self, keeper: Process, control: list[str], near_socket: Path) -> None:
        assert keeper.stdin and keeper.stdout
        self.far_socket, self.near_socket = "", near_socket
        self._requests, self._replies = keeper.stdin, BufferedByteReceiveStream(keeper.stdout)
        self._control = control

    async def wait_until_up(self, shows_output: bool) -> bool:
        """What comes first is from a login script, which will run again, or from a LocalCommand."""
        with suppress(anyio.IncompleteRead, anyio.DelimiterNotFound):
            before, self.far_socket = await self._reply()
            if shows_output:
                os.write(1, before)
        # The far side names the path, and must not be able to name anything else.
        return re.fullmatch(r"/tmp/cuelight-\d+/\w+\.sock", self.far_socket) is not None

    async def forward_in_turn(self, lock_path: Path, task_status: TaskStatus[None]) -> None:
        """Sessions to one host share a forward. When its holder leaves, the next one takes over."""
        with lock_path.open("a+") as lock:
            if is_first := lock_descriptor(lock.fileno(), blocking=False):
                await self._forward(lock)
            task_status.started()
            try:
                if not is_first:
                    while not lock_descriptor(lock.fileno(), blocking=False):
                        await anyio.sleep(0.5)
                    await self._forward(lock)
                await anyio.sleep_forever()
            finally:
                with anyio.move_on_after(CANCEL_TIMEOUT, shield=True):  # A shared connection outlasts us.
                    await self._order("cancel", self._route)

    async def close(self) -> None:
        await self._requests.aclose()

    @property
    def _route(self) -> str:
        return f"{self.far_socket}:{self.near_socket}"

    async def _forward(self, lock: IO[str]) -> None:
        lock.seek(0)
        if left := lock.read():  # If its holder was killed, a shared connection would still prefer that one.
            await self._order("cancel", left)
        lock.truncate(0)
        print(self._route, end="", file=lock, flush=True)
        with suppress(anyio.IncompleteRead, anyio.DelimiterNotFound, anyio.BrokenResourceError):
            await self._requests.send(b"\n")
            await self._reply()
            if not await self._order("forward", self._route):
                remark(_REFUSED)

    async def _order(self, verb: str, route: str) -> bool:
        words = [*self._control, "-O", verb, "-R", route, "host"]
        return not (await anyio.run_process(words, stdin=DEVNULL, check=False)).returncode

    async def _reply(self) -> tuple[bytes, str]:
        before = await self._replies.receive_until(b"cuelight=", 1 << 20)
        return before, (await self._replies.receive_until(b"\n", 1024)).decode(errors="replace")


def _host_name(destination: str) -> str:
    return destination.removeprefix("ssh://").rpartition("@")[2]


def _host(destination: str, route: list[str]) -> str:
    """Another user or port may be another machine, so it gets rows of its own under the same name."""
    name = _host_name(destination)
    is_plain = destination == name and not route
    return name if is_plain else f"{name}{HOST_MARK}{crc32(os.fsencode(repr((destination, route)))):08x}"


def _with_environment(command: str, far_socket: str, destination: str) -> str:
    variables = [f"CUELIGHT_SOCKET={far_socket}", f"CUELIGHT_HOST={_host_name(destination)}"]
    shell = ['exec "$SHELL" -c "$1"', "sh", command] if command else ['exec "$SHELL" -l']
    return shlex.join(["exec", "env", *variables, "sh", "-c", *shell])
