"""The launchers that are connected, and which of them a process belongs to."""

import psutil

from cuelight.daemon.agent_process import AgentProcess
from hooks.claude.status import read_role
from hooks.identity import Launcher, Origin, launcher_of
from scenes.model import AgentId


class Launchers:
    def __init__(self) -> None:
        self._connected: dict[AgentId, Launcher] = {}
        self._processes: dict[AgentId, psutil.Process | None] = {}

    def add(self, launcher: Launcher, process: psutil.Process | None) -> None:
        self._connected[launcher.lease], self._processes[launcher.lease] = launcher, process

    def remove(self, launcher: Launcher) -> None:
        del self._connected[launcher.lease], self._processes[launcher.lease]

    def process_of(self, lease: AgentId) -> psutil.Process | None:
        return self._processes.get(lease)

    def find(self, session: AgentId, origin: Origin) -> Launcher | None:
        alike = (
            launcher
            for lease, launcher in self._connected.items()
            if (lease.host, lease.kind) == (session.host, session.kind)
        )
        return launcher_of(origin, alike)

    def look_again(self, newcomer: AgentProcess) -> None:
        """A new process can run a hook before a launcher reports it, so on this machine we look ourselves."""
        origin, folder = newcomer.origin, newcomer.claude_folder
        if newcomer.process is None:
            return
        for launcher in self._connected.values():
            if launcher.pid is None or launcher.agent_pid is None:
                continue
            if origin.job and folder:
                role = read_role(folder, launcher.agent_pid)
                if role and role.parked_job_id == origin.job and _is_worker(newcomer):
                    launcher.job, launcher.worker_pid = origin.job, origin.pid
            elif origin.lease == launcher.lease.session and not psutil.pid_exists(launcher.agent_pid):
                launcher.agent_pid, launcher.job = None, ""  # a wrapper may be starting the agent again


def _is_worker(agent: AgentProcess) -> bool:
    """Only its own file proves that. The job's variable is inherited like any other."""
    role = agent.role()
    return bool(role and role.job_id)
