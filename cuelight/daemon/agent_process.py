"""Finds the agent's process behind a hook, as far as this machine can see it."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

import psutil

from cuelight.daemon.relay_call import RelayCall
from cuelight.processes import ancestors, is_alive, is_named
from hooks.claude.audience import audience
from hooks.claude.status import Role, Status, read_role, read_status
from hooks.codex.arguments import read_arguments
from hooks.identity import Origin
from hooks.patience import Audience


@dataclass(frozen=True)
class AgentProcess:
    origin: Origin
    process: psutil.Process | None = None
    claude_folder: Path | None = None

    def has_died(self) -> bool:
        return self.process is not None and not is_alive(self.process)

    def role(self) -> Role | None:
        if self.process and self.claude_folder:
            return read_role(self.claude_folder, self.process.pid)
        return None

    def status(self) -> Status | None:
        if self.process and self.claude_folder:
            return read_status(self.claude_folder, self.process.pid)
        return None

    def is_parked(self) -> bool:
        role = self.role()
        return bool(role and role.parked_job_id)


def audience_of(kind: str, agent: AgentProcess, call: RelayCall) -> Audience:
    if not call.is_automatic:
        return Audience.UNKNOWN  # hooks with a plain number wait for that long, whoever runs them
    arguments: list[str] = []
    with suppress(psutil.Error):
        arguments = agent.process.cmdline()[1:] if agent.process else []
    if kind == "claude":
        return audience(call.claude_attended, call.claude_entrypoint, bool(agent.origin.job), arguments)
    return Audience.NOBODY if read_arguments(arguments).is_headless else Audience.UNKNOWN


def find_agent(kind: str, call: RelayCall) -> AgentProcess:
    """It is looked for among the relay's ancestors, so a reused pid can never pass for it."""
    return _find_claude(call) if kind == "claude" else _find_codex(call)


def _find_codex(call: RelayCall) -> AgentProcess:
    if call.process is None:
        return AgentProcess(Origin(None, call.lease))
    above = ancestors(call.process)
    codex = next((each for each in above if is_named(each, "codex")), None)
    pids = tuple(each.pid for each in above)
    return AgentProcess(Origin(codex.pid if codex else None, call.lease, ancestors=pids), codex)


def _find_claude(call: RelayCall) -> AgentProcess:
    if call.process is None:
        return AgentProcess(Origin(call.claude_pid, call.lease, call.claude_job))
    above, folder = ancestors(call.process), call.claude_folder
    claude = next((each for each in above if each.pid == call.claude_pid), None)

    def is_no_other_claude(pid: int) -> bool:
        # A name would not tell, since a wrapper script is called claude too.
        return pid == call.claude_pid or read_role(folder, pid) is None

    pids = tuple(takewhile(is_no_other_claude, (each.pid for each in above)))
    # The file is believed before the variable, which a worker's commands inherit.
    role = read_role(folder, claude.pid) if claude else None
    job = (role.job_id or "") if role else call.claude_job
    return AgentProcess(Origin(call.claude_pid, call.lease, job, pids), claude, folder)
