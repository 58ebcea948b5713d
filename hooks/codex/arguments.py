"""What Codex's command line allows: which launches can go through a private app-server."""

import json
import os
import re
from typing import Any, NamedTuple

from hooks.install.definitions import Definitions
from hooks.launch.interface import Launch

OLDEST_SERVER = (0, 177, 0)  # the first whose dialect we have seen
NO_TITLE = ["-c", "tui.terminal_title=[]"]
# Codex gives an MCP server next to no environment, unless it is named.
_FOR_OUR_SERVER = ["CUELIGHT_LEASE", "CUELIGHT_HOST"]
_SERVER_START_MS = 10_000  # or a prompt on the command line would be sent before our tools are listed

_CONFIG = {"-c", "--config", "--enable", "--disable"}
_DIRECTORY = {"-C", "--cd"}
_PERMISSIONS = {"-a", "--ask-for-approval", "-s", "--sandbox"}
_CHOICES = {"-m", "--model", "-i", "--image"}
# Every option with a value must be known, or its value could be taken for a subcommand.
WITH_VALUE = {
    *(_CONFIG | _DIRECTORY | _PERMISSIONS | _CHOICES),
    *("-p", "--profile", "--add-dir", "--local-provider", "--remote", "--remote-auth-token-env", "--env"),
}
# A profile, a provider or a flag that we have not seen might reach only one of the two programs.
_FIT_A_SERVER = {
    *(_CONFIG | _DIRECTORY | _PERMISSIONS | _CHOICES),
    *("--no-alt-screen", "--last", "--all", "--include-non-interactive", "--search"),
    *("--yolo", "--dangerously-bypass-approvals-and-sandbox"),
}
_ELSEWHERE = {"--remote", "--cloud"}
_WITHOUT_SHARED_SERVER = {
    *(_CONFIG | _ELSEWHERE),
    *("-p", "--profile", "--no-daemon", "--dangerously-bypass-hook-trust"),
}
_HOOKS_OFF = {("--disable", "hooks"), ("-c", "features.hooks=false"), ("--config", "features.hooks=false")}
_PRIVATE_ADDRESS = re.compile(r"unix://(/.*/(codex-daemon-\d+/[0-9a-f]{64}|codex-\w+/server\.sock))")
_CHATS = {"resume", "fork"}
_TASKS = {"exec", "e", "review"}
_TOOLS = set(
    "agents login logout mcp plugin app-server remote-control completion update doctor sandbox debug queue "  # noqa: SIM905
    "archive delete migrate-rollouts migrate-nfs-db unarchive exec-server features help".split()
)


class Reading(NamedTuple):
    is_agent: bool  # false for `login`, `--help` and the like
    is_headless: bool
    obstacle: str  # what rules out a private server
    server_flags: list[str]
    directory: str  # empty unless one is named
    chat: str  # the id or name of the one to resume or fork, if it is named
    lists_all: bool  # The chat is to be chosen among those of every folder.
    elsewhere: str  # the flag that runs the chat on a server that is not ours to follow
    shares_server: bool  # It would, if it were run without us.
    turns_hooks_off: bool


def read_arguments(arguments: list[str]) -> Reading:
    flags: list[tuple[str, str]] = []
    words: list[str] = []
    rest = iter(arguments)
    for argument in rest:
        if argument == "--":
            break
        if not argument.startswith("-"):
            words.append(argument)
            continue
        name, _, value = argument.partition("=") if argument[1:2] == "-" else (argument[:2], "", argument[2:])
        flags.append((name, value or next(rest, "") if name in WITH_VALUE else ""))

    names, command = [name for name, _ in flags], words[0] if words else ""
    obstacles = [name for name in names if name not in _FIT_A_SERVER]
    if command in _TASKS:
        obstacles.insert(0, command)
    if command in _CHATS:
        obstacles += [f"{command} with {name}" for name in names if name in _PERMISSIONS]
    is_agent = command not in _TOOLS and not {"-h", "--help", "-V", "--version"} & set(names)
    return Reading(
        is_agent=is_agent,
        is_headless=command in _TASKS,
        obstacle=obstacles[0] if obstacles else "",
        server_flags=[word for flag in flags if flag[0] in _CONFIG for word in flag],
        directory=next((value for name, value in flags if name in _DIRECTORY), ""),
        chat=words[1] if command in _CHATS and words[1:] and "--last" not in names else "",
        lists_all="--all" in names,
        elsewhere=next((name for name in names if name in _ELSEWHERE), ""),
        shares_server=is_agent and command not in _TASKS and not _WITHOUT_SHARED_SERVER & set(names),
        turns_hooks_off=any(flag in _HOOKS_OFF for flag in flags),
    )


def without_ended_server(arguments: list[str]) -> list[str]:
    """The command that Codex prints on leaving names the private server, which has ended with it."""
    match arguments:
        case ["--remote", address, *rest] if found := _PRIVATE_ADDRESS.fullmatch(address):
            return arguments if os.path.exists(found[1]) else rest
    return arguments


def hook_flags(hooks: Definitions) -> list[str]:
    flags = []
    for event, (group,) in hooks["hooks"].items():
        flags += ["-c", f"hooks.{event}=[{{hooks=[{_table(group['hooks'][0])}]}}]"]
    return flags


def tool_flags(launch: Launch) -> list[str]:
    """Returns the flags that turn on the tools that this launch asks for."""
    flags = ["-c", "tools.update_plan.enabled=true"] if launch.wants_plans else []
    if server := launch.mcp_server:
        entry = {
            "command": server.command[0],
            "args": server.command[1:],
            "env_vars": _FOR_OUR_SERVER,
            "tool_timeout_sec": server.timeout,
            "omit_tools_from": ["deferred", "code_mode"],  # a call from JavaScript would not wait
        }
        flags += ["-c", f"mcp_servers.cuelight={_table(entry)}"]
        flags += ["-c", f"mcp_optional_startup_grace_ms={_SERVER_START_MS}"]
    return flags


def _table(fields: dict[str, Any]) -> str:
    """Returns an inline table of TOML."""
    pairs = (f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in fields.items())
    return "{" + ",".join(pairs) + "}"
