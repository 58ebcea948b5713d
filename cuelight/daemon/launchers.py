"""The launchers that are connected, and the rows that some have left to a background worker."""

import psutil

from cuelight.daemon.agent_process import AgentProcess
from cuelight.daemon.hub import Hub
from hooks.claude.status import read_role
from hooks.identity import Launcher, Origin, launcher_of
from scenes.events import Effect, Forgotten, Leased, Said
from scenes.messages import Describe, End
from scenes.model import AgentId
from scenes.rows import Row


class Launchers:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._connected: dict[AgentId, Launcher] = {}
        self._left: set[AgentId] = set()
        hub.on_effect.append(self._free_empty_rows)

    def add(self, launcher: Launcher) -> None:
        self._connected[launcher.lease] = launcher
        self._left.discard(launcher.lease)

    def remove(self, launcher: Launcher) -> None:
        del self._connected[launcher.lease]

    def leave_row(self, launcher: Launcher) -> None:
        """The row keeps its place, label and requests until its conversation ends, but has no terminal."""
        if row := self._hub.board.rows.find(launcher.lease):
            describe = Describe(row.label, row.cwd)
            self._hub.apply(Leased(launcher.lease))
            self._hub.apply(Said(launcher.lease, describe))
            self._left.add(launcher.lease)

    def holds(self, row: Row) -> bool:
        return row.lease in self._connected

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

    def _free_empty_rows(self, effect: Effect) -> None:
        if not isinstance(effect, Forgotten):
            return
        self._left.discard(effect.agent)
        for lease in self._left:
            row = self._hub.board.rows.find(lease)
            if row and row.names == [lease]:
                self._hub.apply(Said(lease, End()))


def _is_worker(agent: AgentProcess) -> bool:
    """Only its own file proves that. The job's variable is inherited like any other."""
    role = agent.role()
    return bool(role and role.job_id)
