"""`cuelight ssh`: one OpenSSH connection carries the session and the agent socket.

The far socket's path is the same each time, so agents that outlive a link find the next one. It leads to
a socket of our own, which keeps the host to its own rows.
"""

import getopt
import os
import re
import shlex
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from socket import AF_UNIX, SOMAXCONN, create_server
from subprocess import DEVNULL
from zlib import crc32

import anyio
from anyio.abc import Process, TaskStatus
from anyio.streams.buffered import BufferedByteReceiveStream
from filelock import lock_descriptor

from cuelight import paths
from cuelight.errors import UserError, remark
from cuelight.files import write_atomically
from cuelight.launch import child
from cuelight.protocol import client, sharing
from scenes.model import HOST_MARK

SSH_FAILED = 255
_OPTIONS = "46AaCfGgKkMNnqsTtVvXxYyB:b:c:D:E:e:F:I:i:J:L:l:m:O:o:P:p:Q:R:S:W:w:"
_SESSION_ONLY = {"-t", "-T", "-n", "-N"}
_UNSUPPORTED = {"-f", "-G", "-M", "-O", "-Q", "-S", "-s", "-V", "-W"}
_OVERRIDES = ["ControlPersist=no", "RemoteCommand=none", "ForkAfterAuthentication=no", "StdinNull=no"]
_MACHINE_ID = Path("/etc/machine-id")
_KEEP_ALIVE = ["-oServerAliveInterval=5", "-oServerAliveCountMax=3"]

# Runs there for as long as we do. Each line that we send clears the way for a new forward.
_KEEPER = (
    'd=/tmp/cuelight-$(id -u); umask 077; mkdir -p "$d"; '
    'if [ -L "$d" ] || [ -z "$(find "$d" -prune -user "$(id -u)" -perm 700)" ]; '
    'then echo "cuelight: $d is not a private folder of yours" >&2; exit 1; fi; '
    'echo "cuelight=$d/$1"; while read -r _; do rm -f "$d/$1"; echo "cuelight=cleared"; done'
)


async def launch_ssh(socket: Path, destination: str, arguments: list[str]) -> int:
    ssh = child.find("ssh")
    options, command = _split(destination, arguments)
    try:
        client.ensure_daemon(socket)
    except UserError as error:
        remark(str(error))
    name = far_name(socket, destination)
    runtime = paths.private(paths.runtime_folder())
    # A socket's path is short, and ssh adds 17 bytes to this one. A Mac's runtime folder can be too long.
    with tempfile.TemporaryDirectory(prefix="cuelight-ssh-", dir="/tmp") as folder:
        near_socket = Path(folder, "agents.sock")
        shared = [ssh, "-S", f"{folder}/control", *_known_overrides(ssh)]
        lasting = [word for option in options if option[0] not in _SESSION_ONLY for word in option]
        keeper = shlex.join(["sh", "-c", _KEEPER, "sh", name])
        master = [*shared, "-oControlMaster=yes", "-T", *lasting, *_KEEP_ALIVE, "--", destination, keeper]
        async with await anyio.open_process(master, stderr=None) as process:
            link = _Link(process, [ssh, "-F", "none", "-S", f"{folder}/control"], near_socket)
            if not await link.wait_until_up():
                return await process.wait() or SSH_FAILED
            session = [*shared, "-oControlMaster=no", *([] if command else ["-t"])]
            session += [word for option in options for word in option]
            session += ["--", destination, _with_environment(command, link.far_socket, destination)]
            route = [word for option in options if option[0] in ("-p", "-l", "-F", "-J") for word in option]
            lock = runtime / f"ssh-{crc32(os.fsencode(repr((name, route)))):08x}.lock"
            async with anyio.create_task_group() as tasks:
                listener = create_server(str(near_socket), family=AF_UNIX, backlog=SOMAXCONN)
                tasks.start_soon(sharing.serve, listener, socket, _host(destination, route))
                await tasks.start(link.forward_in_turn, lock)
                status = await child.wait(child.start(ssh, session))
                tasks.cancel_scope.cancel()
            with suppress(ProcessLookupError):
                process.terminate()  # or it would stay for as long as an agent there holds a lease
    return status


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


def _known_overrides(ssh: str) -> list[str]:
    """An older ssh refuses to start with an option that it does not know, and has no need of it.

    IgnoreUnknown would not do, because ours would take the place of the one in the user's ssh_config.
    """

    def is_known(option: str) -> bool:
        check = [ssh, "-G", "-F", os.devnull, option, "host"]  # -G prints the options, and connects nowhere
        return subprocess.run(check, stdin=DEVNULL, capture_output=True).returncode == 0

    return list(filter(is_known, (f"-o{override}" for override in _OVERRIDES)))


class _Link:
    def __init__(self, master: Process, control: list[str], socket: Path) -> None:
        assert master.stdin and master.stdout
        self.far_socket = ""
        self._requests, self._replies = master.stdin, BufferedByteReceiveStream(master.stdout)
        self._control, self._socket = control, socket

    async def wait_until_up(self) -> bool:
        with suppress(anyio.IncompleteRead, anyio.DelimiterNotFound):
            self.far_socket = await self._reply()
        # The far side names the path, and must not be able to name anything else.
        return re.fullmatch(r"/tmp/cuelight-\d+/\w+\.sock", self.far_socket) is not None

    async def forward_in_turn(self, lock_path: Path, task_status: TaskStatus[None]) -> None:
        """Sessions to one host share a forward. When its holder leaves, the next one takes over."""
        with lock_path.open("a") as lock:
            if lock_descriptor(lock.fileno(), blocking=False):
                await self._forward()
                task_status.started()
            else:
                task_status.started()
                while not lock_descriptor(lock.fileno(), blocking=False):
                    await anyio.sleep(0.5)
                await self._forward()
            await anyio.sleep_forever()

    async def _forward(self) -> None:
        with suppress(anyio.IncompleteRead, anyio.DelimiterNotFound, anyio.BrokenResourceError):
            await self._requests.send(b"\n")
            await self._reply()
            request = [*self._control, "-O", "forward", "-R", f"{self.far_socket}:{self._socket}", "host"]
            if (await anyio.run_process(request, stdin=DEVNULL, check=False)).returncode:
                remark(
                    "the host refused to forward a socket; see AllowStreamLocalForwarding in its sshd_config"
                )

    async def _reply(self) -> str:
        await self._replies.receive_until(b"cuelight=", 1 << 20)  # a login script may have printed first
        return (await self._replies.receive_until(b"\n", 1024)).decode(errors="replace")


def _split(destination: str, arguments: list[str]) -> tuple[list[list[str]], list[str]]:
    try:
        options, command = getopt.getopt(arguments, _OPTIONS)
    except getopt.GetoptError as error:
        raise UserError(f"ssh: {error}") from None
    for flag, _ in options:
        if flag in _UNSUPPORTED:
            raise UserError(f"{flag} cannot be used here; run plain `ssh {flag} {destination}`")
    return [[flag, value] if f"{flag[1]}:" in _OPTIONS else [flag] for flag, value in options], command


def _host_name(destination: str) -> str:
    return destination.removeprefix("ssh://").rpartition("@")[2]


def _host(destination: str, route: list[str]) -> str:
    """Another user or port may be another machine, so it gets rows of its own under the same name."""
    name = _host_name(destination)
    is_plain = destination == name and not route
    return name if is_plain else f"{name}{HOST_MARK}{crc32(os.fsencode(repr((destination, route)))):08x}"


def _with_environment(command: list[str], far_socket: str, destination: str) -> str:
    variables = [f"CUELIGHT_SOCKET={far_socket}", f"CUELIGHT_HOST={_host_name(destination)}"]
    # As ssh does, the words of a command are joined and given to the user's shell.
    shell = ['exec "$SHELL" -c "$1"', "sh", " ".join(command)] if command else ['exec "$SHELL" -l']
    return shlex.join(["env", *variables, "sh", "-c", *shell])
