"""Claude Code."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from hooks.adapter import Adapter
from hooks.install.definitions import COMMON_EVENTS

if TYPE_CHECKING:
    import psutil

    from hooks.decoding.relay_context import RelayContext
    from hooks.install.checks import Check, Examination
    from hooks.launch.interface import Launch
    from hooks.routing.agent_process import AgentProcess
    from hooks.sessions.hook_session import HookSession, Say
    from scenes.rows import Row


def home() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


class Claude(Adapter):
    kind, title = "claude", "Claude Code"
    events = (*COMMON_EVENTS, "PostToolUseFailure", "PostToolBatch", "StopFailure", "Notification")
    own_events = ("TurnListener", "TurnAborted", "DialogInFront")  # from mod.js
    # It wants a number even for a request that has no deadline. These 23 days fit a JavaScript timer.
    longest_wait = 2_000_000
    shell_variables = ("CLAUDECODE",)
    is_lenient = True
    reinstalling_gains = (
        "a request waits for as long as its dialog, also through a replug or a restart, "
        "and a scripted `claude -p` does not wait"
    )

    def launch(self, launch: Launch, arguments: list[str]) -> int:
        from hooks.claude.launch import launch_claude

        return launch_claude(launch, arguments)

    def hooks_file(self) -> Path:
        return home() / "settings.json"

    def claimed_pid(self, context: RelayContext) -> int | None:
        pid = context.variable("CLAUDE_PID")
        return int(pid) if pid.isdecimal() else None

    def find_process(self, context: RelayContext, relay: psutil.Process | None) -> AgentProcess:
        from hooks.claude.process import find_claude

        return find_claude(self.claimed_pid(context), context, relay)

    def process_class(self) -> type[AgentProcess]:
        from hooks.claude.process import ClaudeProcess

        return ClaudeProcess

    def open_session(self, say: Say, row: Row | None) -> HookSession:
        from hooks.claude.session import ClaudeSession

        return ClaudeSession(say, row.reported if row and row.may_have_ended else None)

    def check(self, examination: Examination) -> Iterator[Check]:
        from hooks.claude.doctor import check

        return check(examination)


ADAPTER = Claude()
