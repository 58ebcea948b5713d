"""Whether an agent's process belongs on a launcher's row.

A launcher puts its lease's id in the environment, but everything below it inherits that, such as a tmux
server or an agent that its agent runs. So the id only says which launcher to ask about. Its row is for the
one process that it has started, and every other gets a row of its own.
"""

from dataclasses import dataclass

from hooks.agent_process import Origin
from scenes.model import AgentId


@dataclass
class Launcher:
    lease: AgentId
    pid: int | None = None  # None when it runs where we cannot look at processes
    agent_pid: int | None = None  # the agent that it started, once that is known

    def has_started(self, origin: Origin) -> bool:
        # A pid alone proves nothing, because two containers can use the same one.
        if origin.lease != self.lease.session:
            return False
        if self.agent_pid is not None:
            return origin.pid == self.agent_pid
        if self.pid is None or origin.ancestors is None:
            return True  # An agent runs its first hook before it can start another agent.
        return self.pid in origin.ancestors


def further_lease(lease_id: str, number: int) -> str:
    """The id for another row of the same terminal."""
    return f"{first_lease(lease_id)}+{number}"


def first_lease(lease_id: str) -> str:
    return lease_id.partition("+")[0]
