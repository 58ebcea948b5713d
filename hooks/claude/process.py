"""The Claude Code process behind a hook."""

import glob
import os
from itertools import takewhile
from pathlib import Path
from threading import Thread
from typing import Any

import psutil

from hooks.claude import transcript
from hooks.claude.feed import read_role, read_status, read_tasks
from hooks.claude.shells import end_shells
from hooks.decoding.payload import Payload
from hooks.decoding.relay_context import RelayContext
from hooks.processes import ancestors
from hooks.routing.agent_process import AgentProcess, Commands
from hooks.routing.origin import Origin, Role
from hooks.sessions.feed import Observed


class ClaudeProcess(AgentProcess):
    has_one_conversation = True

    def role_of(self, pid: int | None) -> Role | None:
        return read_role(self.folder, pid) if self.process and self.folder and pid else None

    def look(self) -> Observed | None:
        return read_status(self.folder, self.process.pid) if self.process and self.folder else None

    def end_commands(self, commands: Commands) -> None:
        if self.process and commands.foreground:
            Thread(target=end_shells, args=(self.process, commands), daemon=True).start()

    def saved_tasks(self, session_id: str) -> dict[str, dict[str, Any]]:
        return read_tasks(self.folder, session_id) if self.folder else {}

    def unfinished_calls(self, session_id: str) -> list[Payload]:
        paths = (
            self.folder.glob(f"projects/*/{glob.escape(os.path.basename(session_id))}.jsonl")
            if self.folder
            else ()
        )
        return [
            call
            for path in paths
            for call in transcript.unfinished_calls(self.read_tail(str(path), transcript.TAIL))
        ]


def find_claude(pid: int | None, context: RelayContext, relay: psutil.Process | None) -> ClaudeProcess:
    """`pid` counts only if it is among the relay's ancestors, so a reused one can never pass for it."""
    named_job = os.path.basename(context.variable("CLAUDE_JOB_DIR"))
    if relay is None:
        return ClaudeProcess(Origin(pid, context.lease, named_job))
    folder = Path(context.variable("CLAUDE_CONFIG_DIR") or os.path.join(context.variable("HOME"), ".claude"))
    above = ancestors(relay)
    claude = next((each for each in above if each.pid == pid), None)

    def is_no_other_claude(ancestor: int) -> bool:
        # A name would not tell, since a wrapper script is called claude too.
        return ancestor == pid or read_role(folder, ancestor) is None

    pids = tuple(takewhile(is_no_other_claude, (each.pid for each in above)))
    # The file is believed before the variable, which a worker's commands inherit.
    role = read_role(folder, claude.pid) if claude else None
    job = (role.job_id or "") if role else named_job
    return ClaudeProcess(Origin(pid, context.lease, job, pids), claude, folder)
