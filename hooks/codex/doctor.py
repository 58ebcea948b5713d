"""`doctor`'s checks of Codex."""

import os
from collections.abc import Iterator
from pathlib import Path

import anyio

from hooks.checks import Check, Examination, Level
from hooks.codex import dialect
from hooks.codex.adapter import home
from hooks.codex.arguments import OLDEST_SERVER, hook_flags, version_in
from hooks.codex.feed import NOT_CONNECTED
from hooks.codex.private_server import private_server
from hooks.codex.rpc import Broken, connect
from hooks.definitions import is_ours
from hooks.errors import AgentError


def check_version(version: str) -> Check:
    if version_in(version) < OLDEST_SERVER:
        return Check("codex", "note", version, "upgrade it for Stop and Retry")
    return Check("codex", "ok", version)


def check(examination: Examination) -> Iterator[Check]:
    state = examination.shared_feed
    if state and state.startswith(NOT_CONNECTED):
        fix = "if it should be running: `codex app-server daemon restart`"
        yield Check("codex shared server", "note", state, fix)
    elif state:
        yield Check("codex shared server", "ok", state)
    if version_in(examination.version) >= OLDEST_SERVER and home().is_dir():
        yield from anyio.run(_trust, examination)


async def _trust(examination: Examination) -> list[Check]:
    flags = hook_flags(examination.launcher_hooks)
    try:
        async with (
            private_server(
                examination.program, flags, dict(os.environ), examination.private_folder
            ) as server,
            connect(server.socket) as rpc,
        ):
            folders = (await rpc.call(dialect.ListHooks([str(Path.cwd())]))).data
    except (AgentError, Broken) as error:
        return [Check("codex hook trust", "note", f"unknown: {error}", "see /hooks in Codex")]
    ours = [hook for folder in folders for hook in folder.hooks if is_ours(hook.command)]
    checks = []
    for launched, which, start in (
        (False, "installed hooks", "codex"),
        (True, "launcher's hooks", "cuelight codex --hooks"),
    ):
        trust = {hook.trust_status for hook in ours if (" launched 2>" in (hook.command or "")) == launched}
        if trust - set(dialect.TRUSTED):
            level: Level = "note" if launched else "broken"
            checks.append(
                Check(
                    "codex hook trust", level, f"the {which} are not trusted", f"run `{start}` and trust them"
                )
            )
        elif trust:
            checks.append(Check("codex hook trust", "ok", f"the {which} are trusted"))
    return checks
