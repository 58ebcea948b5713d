"""Which conversation a hook's event belongs to, and which row that has. There is no I/O here.

A conversation is one session in one process. Its name on the board is its session id, with a suffix if
another process has the same session open. `origin.py` says whether its process belongs to a launcher. If
so it is seated on the launcher's row, and otherwise it gets a row of its own, which ends with its process.

Several paths can report one conversation, and only the best is heard: a server feed covers its hooks, and
a launcher's hooks cover the installed ones.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, NamedTuple

from hooks.decoding.payload import Payload
from hooks.decoding.relay_context import RelayContext
from hooks.routing.origin import Launcher, Origin, Role, first_lease, has_handed_over, launcher_of
from hooks.sessions.hook_session import HookSession
from scenes.events import Event, Joined, Said, Watched
from scenes.messages import Describe, End
from scenes.model import AgentId
from scenes.rows import Rows

if TYPE_CHECKING:
    from hooks.routing.agent_process import AgentProcess


class Caller(NamedTuple):
    """What all the hooks of one conversation have in common. It spares us looking at processes each time."""

    session: AgentId
    pid: int | None  # the one that the agent names, if it does
    lease: str


class HookEvent(NamedTuple):
    caller: Caller
    payload: Payload
    context: RelayContext
    find_agent: Callable[[], AgentProcess | None]  # None if the hook has gone, and with it the way there


@dataclass
class Conversation:
    session: HookSession
    agent: AgentProcess | None  # None while only its launcher has spoken of it
    pid: int | None
    caller: Caller | None = None
    launched: bool = False  # we have heard a launcher's hooks, so installed ones only repeat them
    is_heard: bool = False  # a hook of it has reached this daemon, and not only an earlier one

    @property
    def is_watched(self) -> bool:
        """Then we see the end of its process for ourselves."""
        return bool(self.agent and self.agent.process)


class Identities:
    def __init__(
        self, rows: Rows, apply: Callable[[Event], None], open_session: Callable[[AgentId], HookSession]
    ) -> None:
        """`apply` hands an event to the board, and calls `forget` for each name that this frees."""
        self.conversations: dict[AgentId, Conversation] = {}
        self.launchers: dict[AgentId, Launcher] = {}  # by lease
        self.covered: set[AgentId] = set()
        self._rows, self._apply, self._open_session = rows, apply, open_session

    def follow(self, name: AgentId, pid: int | None) -> Conversation:
        if name not in self.conversations:
            self.conversations[name] = Conversation(self._open_session(name), None, pid)
        return self.conversations[name]

    def end(self, name: AgentId) -> None:
        self._apply(Said(name, End()))

    def forget(self, name: AgentId) -> None:
        self.covered.discard(name)
        if conversation := self.conversations.pop(name, None):
            conversation.session.release()

    # What launchers and feeds say

    def name_for(self, session: AgentId, holder: str) -> AgentId:
        """A session that another launcher has open gets a second name, since each has its own prompts."""
        second, row = _second_name(session, holder), self._rows.find(session)
        lease = row.lease if row and row.conversation == session else None
        is_taken = holder and lease and first_lease(lease.session) != first_lease(holder)
        return second if is_taken or self._rows.find(second) else session

    def cover(self, name: AgentId) -> None:
        """A better path reports this conversation, until its row forgets it."""
        self.covered.add(name)
        if conversation := self.conversations.get(name):
            conversation.session.release()
            self.conversations.pop(name, None)

    def heard_before(self, launcher: Launcher) -> AgentId | None:
        """Its agent's conversation, if a hook of that has reached a new daemon before the launcher has.

        The launcher cannot name one that began while there was no daemon. Seating that later would end the
        row that it has meanwhile, and the requests there.
        """
        for name, conversation in self.conversations.items():
            row, agent = self._rows.find(name), conversation.agent
            is_alike = (name.host, name.kind) == (launcher.lease.host, launcher.lease.kind)
            is_unseated = is_alike and conversation.launched and row and not row.lease
            if is_unseated and agent and launcher_of(agent.origin, [launcher]):
                return name
        return None

    def catch_up(self, name: AgentId, session_id: str) -> AgentId:
        """Returns the name that a status of this session is about, if the row of `name` is its process's.

        After a /clear that no daemon has heard, the row still has the conversation from before. Once a hook
        has been heard, the hooks are believed, since a status can lag behind them.
        """
        row, before = self._rows.find(name), self.conversations.get(name)
        if is_name_of(name, session_id) or (before and before.is_heard):
            return name
        if not row or row.conversation != name or row.lease == name:
            return name
        session = name._replace(session=session_id)
        successor = self.name_for(session, row.lease.session if row.lease else "")
        if self._rows.find(successor):
            return name
        self._apply(Joined(successor, name))
        self.end(name)
        if before:
            caller = before.caller and before.caller._replace(session=session)
            self.conversations[successor] = replace(
                before, session=self._open_session(successor), caller=caller
            )
        return successor

    def seated(self, launcher: Launcher) -> list[AgentId]:
        row = self._rows.find(launcher.lease)
        return [name for name in row.names if name != launcher.lease] if row else []

    def locate(self, launcher: Launcher, terminal: Role, worker: Role | None) -> None:
        """The launcher has seen which processes its conversation runs in."""
        known_worker = launcher.worker_pid
        launcher.agent_pid, launcher.job = terminal.pid, terminal.parked_job_id or ""
        launcher.worker_pid = worker.pid if worker else None
        if not launcher.job:
            return
        for name in self.seated(launcher):
            is_watched = name in self.conversations and self.conversations[name].is_watched
            if not is_watched and not (worker and is_name_of(name, worker.session_id)):
                self.end(name)
        if worker and worker.pid != known_worker:
            session = launcher.lease._replace(session=worker.session_id)
            self._seat(self.name_for(session, launcher.lease.session), worker.pid, launcher)

    def outlives(self, launcher: Launcher) -> bool:
        """Whether its conversation runs on in the background, where we can see it end."""
        seated = [self.conversations[name] for name in self.seated(launcher) if name in self.conversations]
        return any(each.agent and each.agent.origin.job and each.is_watched for each in seated)

    # What hooks say

    def route(self, event: HookEvent) -> AgentId | None:
        """Returns the name of the conversation that is to hear this event, if any is."""
        caller, payload, context = event.caller, event.payload, event.context
        name = self._name_of(caller)
        known = self.conversations[name] if name else None
        if known and known.launched and not context.launched:
            return None
        if known is None and self.name_for(caller.session, caller.lease) in self.covered:
            return None

        if known and known.agent and payload.hook_event_name != "SessionStart":
            agent = known.agent
        elif found := event.find_agent():
            agent = found
            self._update_launchers(agent)
        elif known and known.agent:
            agent = known.agent
        else:
            return None  # nothing would watch or end its row; if it lives, its next hook will open one
        launcher = self._launcher_of(caller.session, agent.origin)
        if is_parked(agent) or (launcher and has_handed_over(launcher, agent.origin)):
            return None
        if name is None and _needs_no_row(event, agent, launcher):
            return None
        name = name or self._new_name(caller.session, agent, launcher)
        if payload.hook_event_name == "SessionEnd":
            return None if self._keeps_row(name, payload) else name

        if launcher and context.launched:
            launcher.agent_pid = launcher.agent_pid or agent.origin.pid
            if _comes_to_the_front(payload) or name not in self.seated(launcher):
                self._seat(name, agent.origin.pid, launcher)
        if not self._rows.find(name):
            self._open_row(name, agent)
        if not self._rows.find(name):  # the board is full
            return None
        self._meet(name, agent, event)
        return name

    def _name_of(self, caller: Caller) -> AgentId | None:
        """It is nearly always named after its session, and then there is no need to search."""
        usual = self.conversations.get(caller.session)
        if usual and usual.caller == caller:
            return caller.session
        return next((name for name, each in self.conversations.items() if each.caller == caller), None)

    def _launcher_of(self, session: AgentId, origin: Origin) -> Launcher | None:
        alike = (
            launcher
            for lease, launcher in self.launchers.items()
            if (lease.host, lease.kind) == (session.host, session.kind)
        )
        return launcher_of(origin, alike)

    def _update_launchers(self, newcomer: AgentProcess) -> None:
        """A new process can run a hook before a launcher reports it, so on this machine we look ourselves."""
        origin = newcomer.origin
        if newcomer.process is None:
            return
        for launcher in self.launchers.values():
            if launcher.pid is None or launcher.agent_pid is None:
                continue
            if origin.job:
                # Only its own role proves that it is a worker, since the job's variable is inherited.
                terminal, own = newcomer.role_of(launcher.agent_pid), newcomer.role_of(origin.pid)
                if terminal and own and own.job_id and terminal.parked_job_id == origin.job:
                    launcher.job, launcher.worker_pid = origin.job, origin.pid
            elif origin.lease == launcher.lease.session and not newcomer.sees_process(launcher.agent_pid):
                launcher.agent_pid, launcher.job = None, ""  # a wrapper may be starting the agent again

    def _new_name(self, session: AgentId, agent: AgentProcess, launcher: Launcher | None) -> AgentId:
        """For a conversation whose hooks we have not heard before."""
        holder = launcher.lease.session if launcher else str(agent.origin.pid or "other")
        name = self.name_for(session, holder)
        other, row = self.conversations.get(name), self._rows.find(name)
        if not (other and other.agent and row):
            return name
        is_open_elsewhere = row.conversation == name and not row.lease and not other.agent.has_died()
        if is_open_elsewhere:
            return _second_name(session, holder)
        self.end(name)
        return name

    def _keeps_row(self, name: AgentId, payload: Payload) -> bool:
        """After /clear the agent goes on in the same process, and the next session inherits the row."""
        conversation, row = self.conversations.get(name), self._rows.find(name)
        if not (conversation and conversation.is_watched and row) or row.lease:
            return False
        if payload.reason not in ("clear", "resume"):
            return False
        conversation.session.release()
        return True

    def _seat(self, name: AgentId, pid: int | None, launcher: Launcher) -> None:
        """Makes this the conversation that the launcher's row shows."""
        # Those of another process go first, so that their last state does not stay on the row.
        for other in self.seated(launcher):
            if other != name and other in self.conversations and self.conversations[other].pid != pid:
                self.end(other)
        before = self.conversations.get(name)
        self._apply(Joined(name, launcher.lease))
        if name not in self.conversations:  # it is new, or it has left a row of its own, which forgot it
            conversation = self.follow(name, pid)
            if before and before.pid == pid:
                self.conversations[name] = replace(before, session=conversation.session)

    def _open_row(self, name: AgentId, agent: AgentProcess) -> None:
        if agent.has_one_conversation and agent.process:
            for earlier, conversation in self.conversations.items():
                if conversation.agent and conversation.agent.process == agent.process:
                    self._apply(Joined(name, earlier))
                    self.end(earlier)
                    return
        self._apply(Said(name, Describe()))

    def _meet(self, name: AgentId, agent: AgentProcess, event: HookEvent) -> None:
        """Notes what a hook has shown about its conversation."""
        conversation, context = self.follow(name, agent.origin.pid), event.context
        takes_over = context.launched and not conversation.launched
        if takes_over:
            conversation.session.release()  # what its installed twin has asked is about to be asked again
        if agent.origin.job and (takes_over or conversation.caller is None):
            self._apply(Said(name, _describe_job(agent.origin.job, context.label, event.payload.cwd or "")))
        if agent.process and conversation.agent is not agent:
            self._apply(Watched(name))
        conversation.agent, conversation.pid, conversation.is_heard = agent, agent.origin.pid, True
        conversation.caller, conversation.launched = event.caller, context.launched


def is_name_of(name: AgentId, session_id: str) -> bool:
    return session_id in (name.session, name.session.rpartition("/")[0])


def is_parked(agent: AgentProcess) -> bool:
    role = agent.role_of(agent.origin.pid)
    return bool(role and role.parked_job_id)


def _second_name(session: AgentId, holder: str) -> AgentId:
    return session._replace(session=f"{session.session}/{holder[-6:]}")


def _comes_to_the_front(payload: Payload) -> bool:
    return payload.hook_event_name in ("SessionStart", "UserPromptSubmit") and payload.agent_id is None


def _needs_no_row(event: HookEvent, agent: AgentProcess, launcher: Launcher | None) -> bool:
    starts, launched = event.payload.hook_event_name == "SessionStart", event.context.launched
    if launcher:
        return starts and not launched  # the launcher's own hook is about to say the same
    expects_process = agent.is_here and (launched or event.caller.pid)
    if expects_process and not agent.process:
        return True  # its agent has gone, and nothing would ever end the row
    if not (starts and agent.origin.job):
        return False
    # A spare worker gets its row with its first prompt. Without its role, any fresh worker may be one.
    role = agent.role_of(agent.origin.pid)
    return role.spare if role else event.payload.source == "startup"


def _describe_job(job: str, label: str, cwd: str) -> Describe:
    """The label says which terminal the job came from, and the id is how the agent attaches to it."""
    return Describe(f"{label or PurePosixPath(cwd).name} · {job}", cwd, is_automatic=not label, command=job)
