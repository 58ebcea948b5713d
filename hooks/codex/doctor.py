"""`doctor`'s checks of Codex."""

import os
from collections.abc import Iterator
from pathlib import Path

import anyio

from hooks.codex.adapter import home
from hooks.codex.arguments import OLDEST_SERVER, hook_flags
from hooks.codex.private.server import private_server
from hooks.codex.server import dialect
from hooks.codex.server.feed import NOT_CONNECTED
from hooks.codex.server.rpc import Broken, connect
from hooks.errors import AgentError
from hooks.install.checks import Check, Examination, version_in
from hooks.install.definitions import is_ours

_TURNED_OFF = "Codex has hooks turned off"
_TURN_ON = "remove `features.hooks = false` from its config.toml, unless a managed policy allows only its own"


def check(examination: Examination) -> Iterator[Check]:
    if version_in(examination.version) < OLDEST_SERVER:
        yield Check("codex", "note", examination.version, "upgrade it for Stop and Retry")
    state = examination.shared_feed
    if state and state.startswith(NOT_CONNECTED):
        fix = "if it should be running: `codex app-server daemon restart`"
        yield Check("codex shared server", "note", state, fix)
    elif state:
        yield Check("codex shared server", "ok", state)
    if version_in(examination.version) >= OLDEST_SERVER and home().is_dir():
        yield from _ask_codex(examination)


async def _list_hooks(socket: Path) -> list[dialect.HooksOfFolder]:
    async with connect(socket) as rpc:
        return list((await rpc.call(dialect.ListHooks([str(Path.cwd())]))).data)


def _ask_codex(examination: Examination) -> list[Check]:
    flags = hook_flags(examination.launcher_hooks)
    try:
        with private_server(
            examination.program, flags, dict(os.environ), examination.private_folder
        ) as server:
            folders = anyio.run(_list_hooks, server.socket)
    except (AgentError, Broken) as error:
        return [Check("codex hook trust", "note", f"unknown: {error}", "see /hooks in Codex")]
    ours = [hook for folder in folders for hook in folder.hooks if is_ours(hook.command)]
    installed = [hook for hook in ours if " launched 2>" not in (hook.command or "")]
    warnings = [text for folder in folders for text in folder.warnings]
    if examination.is_installed:
        return [_installed(installed, are_hooks_on=len(installed) < len(ours), warnings=warnings)]
    if ours:
        return []  # `cuelight codex` needs no trust, and with --hooks Codex asks for it
    return [
        Check("codex hooks", "note", f"{_TURNED_OFF}; only `cuelight codex --hooks` needs them", _TURN_ON)
    ]


def _installed(hooks: list[dialect.Hook], are_hooks_on: bool, warnings: list[str]) -> Check:
    if not (hooks or are_hooks_on):
        return Check("codex hooks", "broken", f"installed, but {_TURNED_OFF}", _TURN_ON)
    if not hooks:
        reason = "; ".join(warnings) or "it gives no reason"
        return Check("codex hooks", "broken", f"Codex does not load them: {reason}", "mend the file")
    if not all(hook.enabled for hook in hooks):
        return Check(
            "codex hooks", "broken", "installed, but some are disabled", "enable them in Codex's /hooks"
        )
    if any(hook.trust_status not in dialect.TRUSTED for hook in hooks):
        return Check(
            "codex hook trust", "broken", "the installed hooks are not trusted", "run `codex` and trust them"
        )
    return Check("codex hook trust", "ok", "the installed hooks are trusted")
