"""`cuelight copilot`: an extension and hooks for this run only, through a plugin."""

import json
import os
from functools import partial

from hooks.copilot.adapter import ADAPTER, home
from hooks.copilot.install import CONSENT, EXTENSION, extension_text, files
from hooks.install.installation import working_installation
from hooks.launch.command_line import has_option, is_conversation
from hooks.launch.interface import Job, Launch, RowHolder

# --experimental would do the same, but saves itself in the user's settings.
FLAGS = "COPILOT_CLI_ENABLED_FEATURE_FLAGS"
TOOLS = {
    *("app", "completion", "config", "help", "init", "instruction", "login", "lsp", "mcp", "memories"),
    *("plugin", "sandbox", "sessions", "skill", "update", "version", "workflow"),
}


def launch(launch: Launch, arguments: list[str]) -> int:
    if not is_conversation(arguments, TOOLS) or has_option(arguments, "--acp"):
        return launch.start(arguments).wait()
    variables = {"COPILOT_DISABLE_TERMINAL_TITLE": "1"} if launch.title else {}
    has_terminal = not has_option(arguments, *ADAPTER.headless_words)  # Without one, nobody could consent.
    if has_terminal:
        variables[FLAGS] = ",".join(filter(None, (os.environ.get(FLAGS), "EXTENSIONS")))
        launch.remark(CONSENT, once_for="")
    row, flags = launch.take_row(), _tool_flags(launch)
    jobs: list[Job] = [_forward_transcript]
    try:
        flags.append(f"--plugin-dir={launch.plugin(_plugin_files(launch, has_terminal))}")
        if has_terminal and os.isatty(0):
            jobs.append(partial(_show_opening_dialogs, arguments))
    except OSError as error:
        launch.remark(f"running without the plugin: {error}")
        row.explain_silence(f"our plugin could not be written: {error}")
    row.open_plugin_pipe()
    return row.follow(launch.start(flags + arguments, row.environment | variables), *jobs)


async def _show_opening_dialogs(arguments: list[str], lease: RowHolder) -> None:
    from hooks.copilot import opening

    await opening.show(arguments, lease)


async def _forward_transcript(lease: RowHolder) -> None:
    from hooks.copilot import transcript
    from hooks.launch import transcripts

    await transcripts.forward(lease, lambda id_: [transcript.path(home(), id_)], transcript.read)


def _plugin_files(launch: Launch, has_terminal: bool) -> dict[str, str]:
    texts = {
        "plugin.json": json.dumps({"name": "cuelight", "version": "1.0.0", "hooks": "hooks.json"}),
        "hooks.json": json.dumps(launch.hooks()),
    }
    # An installed extension is loaded too, and finds this launcher. A second would ask for consent again.
    if has_terminal and not (working_installation(files(launch.socket)) and (home() / EXTENSION).exists()):
        texts[EXTENSION] = extension_text(launch.socket)
    return texts


def _tool_flags(launch: Launch) -> list[str]:
    if not (server := launch.mcp_server):
        return []
    program, *words = server.command
    entry = {
        "type": "local",
        "command": program,
        "args": words,
        "tools": ["*"],
        "timeout": server.timeout * 1000,
    }
    return [
        f"--additional-mcp-config={json.dumps({'mcpServers': {'cuelight': entry}})}",
        "--allow-tool=cuelight",
    ]
