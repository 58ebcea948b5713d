"""Whether an agent's process belongs on a launcher's row.

A launcher puts its lease's id in the environment, but everything below it inherits that: an agent that
its agent runs, a tmux server, and Claude Code's background service, whose workers run the conversations
of every terminal. So the id only says which launcher to ask about.

A launcher's row shows one process at a time. That is the agent which the launcher started, or the worker
to which that agent has handed its conversation. Every other process gets a row of its own.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta, Struct

from scenes.model import AgentId, Name


class Role(Struct, frozen=True, rename="camel"):
    """What a process says that it is for.

    Moving a conversation to the background makes it a job, which a worker runs under a new session id.
    The terminal's process is then parked: it only displays jobs, and its own status stays as it was.
    """

    pid: Annotated[int, Meta(gt=0, lt=1 << 31)]
    session_id: Name
    parked_job_id: str | None = None  # in a terminal's process
    job_id: str | None = None  # in a worker
    spare: bool = False  # a worker that is kept ready, and has no conversation yet
    unwatched: bool = False  # a worker that no terminal displays


@dataclass(frozen=True)
class Origin:
    """The agent's process that ran a hook."""

    pid: int | None
    lease: str = ""  # from its environment
    job: str = ""  # set for a background worker
    # Its ancestors, short of any other agent. None when it runs where we cannot look at processes.
    ancestors: tuple[int, ...] | None = None


@dataclass
class Launcher:
    lease: AgentId
    pid: int | None = None  # None when it runs where we cannot look at processes
    agent_pid: int | None = None  # the agent that it started, once that is known
    job: str = ""  # the background job that the agent's conversation has become
    worker_pid: int | None = None  # the process that runs that job


def further_lease(lease_id: str, number: int) -> str:
    """The id for another row of the same terminal."""
    return f"{first_lease(lease_id)}+{number}"


def first_lease(lease_id: str) -> str:
    return lease_id.partition("+")[0]


def launcher_of(origin: Origin, launchers: Iterable[Launcher]) -> Launcher | None:
    """Choose among the launchers of one kind of agent on one host."""
    return next((each for each in launchers if _started(each, origin) or _handed_over(each, origin)), None)


def has_handed_over(launcher: Launcher, origin: Origin) -> bool:
    """Such an agent only shows other processes' conversations, and what it says is about them."""
    return bool(launcher.job) and origin.pid == launcher.agent_pid


def _started(launcher: Launcher, origin: Origin) -> bool:
    # A pid alone proves nothing, because two containers can use the same one.
    if origin.lease != launcher.lease.session:
        return False
    if launcher.agent_pid is not None:
        return origin.pid == launcher.agent_pid
    if origin.job:
        return False
    if launcher.pid is None or origin.ancestors is None:
        return True  # an agent runs its first hook before it can start another agent
    return launcher.pid in origin.ancestors


def _handed_over(launcher: Launcher, origin: Origin) -> bool:
    return bool(origin.job) and (origin.job, origin.pid) == (launcher.job, launcher.worker_pid)
