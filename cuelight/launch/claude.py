"""`cuelight claude`: hooks for this run only, through a plugin."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from itertools import chain
from pathlib import Path

import anyio
import psutil

from cuelight import paths, wire
from cuelight.errors import UserError, remark
from cuelight.files import write_atomically
from cuelight.launch import child
from cuelight.launch.launcher import Launch
from cuelight.launch.lease import Lease
from cuelight.processes import ancestors, is_alive
from hooks.claude.status import Role, read_role, read_roles, read_status
from hooks.definitions import Definitions, claude_plugin
from scenes.model import LONGEST_LABEL

STATUS_POLL = 0.25


async def launch_claude(launch: Launch, arguments: list[str]) -> int:
    command = [child.find("claude")]
    try:
        # Background jobs inherit the plugin of the terminal that they come from, and with it the label.
        hooks = launch.hooks((launch.label or "")[:LONGEST_LABEL])
        command.append(f"--plugin-dir={_plugin(hooks)}")
    except (OSError, UserError) as error:
        remark(f"running without hooks: {error}")
    async with launch.lease() as lease, anyio.create_task_group() as tasks:
        environment = lease.environment | (
            {"CLAUDE_CODE_DISABLE_TERMINAL_TITLE": "1"} if launch.title else {}
        )
        claude = await child.start(command + arguments, environment)
        tasks.start_soon(_forward_status, lease, claude.pid)
        status = await claude.wait()
        tasks.cancel_scope.cancel()
    return status


def _plugin(hooks: Definitions) -> Path:
    """Named for its content, so that launches share one and a killed launcher leaves no litter."""
    files = claude_plugin(hooks)
    name = hashlib.sha256(repr(files).encode()).hexdigest()[:16]
    folder = paths.private(paths.runtime_folder()) / f"claude-plugin-{name}"
    for relative, text in files.items():
        if not (folder / relative).exists():
            write_atomically(folder / relative, text.encode())
    return folder


async def _forward_status(lease: Lease, child_pid: int) -> None:
    """The daemon may be on another machine, or new since Claude Code's last hook."""
    folder, located, status = paths.claude_home(), None, None
    while True:
        if found := _locate(folder, child_pid, located):
            if found != located:
                located, status = found, None
                lease.say(found)
                is_parked = found.terminal.parked_job_id is not None
                lease.show_row(not found.worker.unwatched if found.worker else not is_parked)
            latest = read_status(folder, (found.worker or found.terminal).pid)
            if latest and latest != status:
                status = latest
                lease.say(wire.Observed(status))
        await anyio.sleep(STATUS_POLL)


def _locate(folder: Path, child_pid: int, before: wire.Located | None) -> wire.Located | None:
    def is_ours(role: Role, process: psutil.Process) -> bool:
        """Our child may be a wrapper script, with Claude Code somewhere below it."""
        if role.job_id:
            return False
        return role.pid == child_pid or child_pid in [each.pid for each in ancestors(process)]

    terminal = _find(folder, before.terminal.pid if before else child_pid, is_ours)
    if terminal is None:
        return None
    if not (job := terminal.parked_job_id):
        return wire.Located(terminal)
    likely = before.worker.pid if before and before.worker else None
    return wire.Located(terminal, _find(folder, likely, lambda role, _: role.job_id == job))


def _find(folder: Path, likely: int | None, fits: Callable[[Role, psutil.Process], bool]) -> Role | None:
    """The other files are read only if that of the likely pid will not do."""
    for role in chain([read_role(folder, likely)] if likely else [], read_roles(folder)):
        with suppress(psutil.Error):
            if role and fits(role, process := psutil.Process(role.pid)) and is_alive(process):
                return role
    return None
