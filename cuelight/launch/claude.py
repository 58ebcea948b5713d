"""`cuelight claude`: hooks for this run only, through a plugin."""

import hashlib
from pathlib import Path

import anyio

from cuelight import paths, wire
from cuelight.errors import UserError, remark
from cuelight.files import write_atomically
from cuelight.launch import child
from cuelight.launch.launcher import Launch
from cuelight.launch.lease import Lease
from hooks.claude.status import read_status
from hooks.definitions import Definitions, claude_plugin

STATUS_POLL = 0.25


async def launch_claude(launch: Launch, arguments: list[str]) -> int:
    command = [child.find("claude")]
    try:
        command.append(f"--plugin-dir={_plugin(launch.hooks())}")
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


async def _forward_status(lease: Lease, pid: int) -> None:
    """The daemon may be on another machine, or new since Claude Code's last hook."""
    last = None
    while True:
        status = read_status(paths.claude_home(), pid)
        if status and status != last:
            last = status
            lease.say(wire.Observed(status))
        await anyio.sleep(STATUS_POLL)
