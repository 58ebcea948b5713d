"""`cuelight claude`: hooks and a mod for this run only, through a plugin."""

import json
from pathlib import Path

import anyio

from hooks.claude.adapter import home
from hooks.claude.arguments import flag_against_hooks, is_conversation
from hooks.claude.feed import locate, read_status
from hooks.launch import Launch, RowHolder
from scenes.model import LONGEST_LABEL

STATUS_POLL = 0.25


async def launch_claude(launch: Launch, arguments: list[str]) -> int:
    if not is_conversation(arguments):
        return await (await launch.start(arguments)).wait()
    if flag := flag_against_hooks(arguments):
        launch.remark(f"the row stays idle, because {flag} turns hooks off")
    try:
        arguments = [f"--plugin-dir={launch.plugin(_plugin_files(launch))}", *arguments]
    except OSError as error:
        launch.remark(f"running without hooks: {error}")
    async with launch.lease() as lease, anyio.create_task_group() as tasks:
        environment = lease.environment
        if launch.title:
            environment["CLAUDE_CODE_DISABLE_TERMINAL_TITLE"] = "1"
        claude = await launch.start(arguments, environment)
        tasks.start_soon(_forward_feed, lease, claude.pid)
        status = await claude.wait()
        tasks.cancel_scope.cancel()
    return status


def _plugin_files(launch: Launch) -> dict[str, str]:
    # Background jobs inherit the plugin of the terminal that they come from, and with it the label.
    hooks = launch.hooks((launch.label or "")[:LONGEST_LABEL])
    relay = ["/bin/sh", "-c", hooks["hooks"]["Stop"][0]["hooks"][0]["command"]]
    return {
        ".claude-plugin/plugin.json": '{"name": "cuelight"}',
        "hooks/hooks.json": json.dumps(hooks | {"modules": ["./mod.js"]}),
        "hooks/mod.js": Path(__file__).with_name("mod.js").read_text(),
        "hooks/relay.js": f"export const relay = {json.dumps(relay)}\n",
    }


async def _forward_feed(lease: RowHolder, started_pid: int) -> None:
    folder, located, observed = home(), None, None
    while True:
        if found := locate(folder, started_pid, located):
            if found != located:
                located, observed = found, None
                lease.say(found)
                is_parked = found.terminal.parked_job_id is not None
                lease.show_row(not found.worker.unwatched if found.worker else not is_parked)
            latest = read_status(folder, (found.worker or found.terminal).pid)
            if latest and latest != observed:
                observed = latest
                lease.say(observed)
        await anyio.sleep(STATUS_POLL)
