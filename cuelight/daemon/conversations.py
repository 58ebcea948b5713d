"""Routes hook events to conversations, so that each has one row, and asks once.

A conversation is one session in one process. Its name on the board is its session id, with a suffix if
another process has the same session open. `hooks/identity.py` decides whether it goes on a launcher's
row; otherwise it gets a row of its own, which ends with its process.
"""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import anyio.lowlevel
import psutil

from cuelight.daemon.agent_process import AgentProcess, audience_of, find_agent
from cuelight.daemon.chosen_modes import ChosenModes
from cuelight.daemon.hub import Hub, contained
from cuelight.daemon.launchers import Launchers
from cuelight.daemon.relay_call import RelayCall
from cuelight.daemon.saved_board import SavedConversation, SavedProcess
from hooks.claude.session import ClaudeSession
from hooks.claude.status import Role, Status
from hooks.codex.notify import Notice
from hooks.codex.session import CodexSession
from hooks.definitions import EVENTS
from hooks.identity import Launcher, Origin, has_handed_over
from hooks.patience import Audience
from hooks.payload import Payload
from hooks.session import HookSession
from scenes.events import Effect, Forgotten, Joined, Said, Watched
from scenes.messages import Describe, End, News, Receipt, Report, Source
from scenes.model import AgentId, State
from surface.clock import now

LATE_NOTICE = 10.0  # Codex does not wait for its notify program, which can outlast the conversation


class _Caller(NamedTuple):
    """What all the hooks of one conversation have in common. It spares us looking at processes each time."""

    session: AgentId
    pid: int | None
    lease: str


@dataclass
class _Followed:
    session: HookSession
    agent: AgentProcess
    caller: _Caller | None = None  # None while only its launcher has spoken of it
    launched: bool = False  # we have heard a launcher's hooks, so installed ones only repeat them


class Conversations:
    def __init__(self, hub: Hub) -> None:
        self._hub, self._rows = hub, hub.board.rows
        self.launchers = Launchers()
        self._followed: dict[AgentId, _Followed] = {}
        self._covered: set[AgentId] = set()
        self._ended: dict[AgentId, float] = {}
        self._modes = ChosenModes()
        hub.on_effect.append(self._forget)

    async def watch(self) -> None:
        """A killed agent, Esc in Claude Code and an answer at its keyboard fire no hook."""
        while True:
            await self._hub.beat()
            self._ended = {name: at for name, at in self._ended.items() if at + LATE_NOTICE > now()}
            for name, followed in list(self._followed.items()):
                if followed.agent.process and self._followed.get(name) is followed:
                    with contained("Watching an agent"):
                        if followed.agent.has_died() or followed.agent.is_parked():
                            self._end(name)
                        else:
                            self._read_status(name, followed)
                    await anyio.lowlevel.checkpoint()  # a press goes first

    # Across a restart

    def follows(self, name: AgentId) -> bool:
        return name in self._followed

    def saved(self, name: AgentId) -> SavedConversation | None:
        """None unless we watch its process."""
        followed = self._followed.get(name)
        if not (followed and followed.caller and followed.agent.process):
            return None
        agent, process = followed.agent, SavedProcess.of(followed.agent.process)
        folder = str(agent.claude_folder) if agent.claude_folder else None
        return SavedConversation(
            name, followed.caller.session, process, agent.origin, folder, followed.launched
        )

    def resume(self, saved: SavedConversation, process: psutil.Process) -> None:
        if not self._rows.find(saved.name):
            return
        folder = Path(saved.folder) if saved.folder else None
        followed = self._follow(saved.name, AgentProcess(saved.origin, process, folder))
        followed.caller = _Caller(saved.session, process.pid if folder else None, saved.origin.lease)
        followed.launched = saved.launched
        self._hub.apply(Watched(saved.name))
        self._read_status(saved.name, followed)

    # What launchers say

    def identify(self, session: AgentId, holder: str) -> AgentId:
        """A session that another launcher has open gets a second name, since each has its own prompts."""
        second, row = _second_name(session, holder), self._rows.find(session)
        taken = holder and row and row.conversation == session and row.lease and row.lease.session != holder
        return second if taken or self._rows.find(second) else session

    def cover(self, name: AgentId) -> None:
        """A better path reports this conversation, until its row forgets it."""
        self._covered.add(name)
        if followed := self._followed.get(name):
            followed.session.release()
            self._followed.pop(name, None)

    def observe(self, launcher: Launcher, status: Status) -> None:
        for name in self._on_row_of(launcher):
            if name.kind == "claude" and _is_name_of(name, status.session_id):
                # A new daemon has the name from the launcher before it has heard any hook.
                pid = launcher.worker_pid or launcher.agent_pid
                followed = self._followed.get(name) or self._follow(name, AgentProcess(Origin(pid)))
                if isinstance(followed.session, ClaudeSession):
                    followed.session.observe(status)

    def locate(self, launcher: Launcher, terminal: Role, worker: Role | None) -> None:
        """The launcher has seen which processes its conversation runs in."""
        known_worker = launcher.worker_pid
        launcher.agent_pid, launcher.job = terminal.pid, terminal.parked_job_id or ""
        launcher.worker_pid = worker.pid if worker else None
        if not launcher.job:
            return
        for name in self._on_row_of(launcher):
            followed = self._followed.get(name)
            is_watched = followed and followed.agent.process  # then we see its end for ourselves
            if not is_watched and not (worker and _is_name_of(name, worker.session_id)):
                self._end(name)
        if worker and worker.pid != known_worker:
            session = launcher.lease._replace(session=worker.session_id)
            name = self.identify(session, launcher.lease.session)
            self._seat(name, AgentProcess(Origin(worker.pid, job=launcher.job)), launcher)

    def outlives(self, launcher: Launcher) -> bool:
        """Whether its conversation runs on in the background, where we can see it end."""
        agents = [self._followed[name].agent for name in self._on_row_of(launcher) if name in self._followed]
        return any(agent.origin.job and agent.process for agent in agents)

    # What hooks say

    def hear(self, kind: str, payload: Payload | Notice, call: RelayCall) -> None:
        if isinstance(payload, Notice):
            call.reply()
            self._notified(payload, call)
            return
        name = self._route(AgentId(call.host, kind, payload.session_id), payload, call)
        followed = self._followed.get(name) if name else None
        if name is None or followed is None:
            call.reply()
            return
        self._read_status(name, followed)
        session, process = followed.session, followed.agent.process
        if payload.hook_event_name == "PermissionRequest":
            call.patience = call.patience._replace(audience=audience_of(kind, followed.agent, call))
        if call.patience.audience is Audience.NOBODY and not call.may_wait_headless:
            call.reply()  # a script must not be slowed down just because hooks are installed
        elif _opens_a_job(payload, followed.agent.origin):
            call.reply()  # it may be in mid-turn, so its start does not mean that it is idle
        elif isinstance(session, ClaudeSession) and process:
            self._modes.hand_to(session, process, payload)
            session.hear(payload, call)
            self._modes.take_from(session, process)
        else:
            session.hear(payload, call)

    def _route(self, session: AgentId, payload: Payload, call: RelayCall) -> AgentId | None:
        """Returns the name of the conversation that is to hear this event, if any is."""
        event = payload.hook_event_name
        if event not in EVENTS[session.kind]:
            return None
        caller = _Caller(session, call.claude_pid if session.kind == "claude" else None, call.lease)
        name = next((name for name, each in self._followed.items() if each.caller == caller), None)
        if name and self._followed[name].launched and not call.launched:
            return None
        if name is None and self.identify(session, call.lease) in self._covered:
            return None

        is_familiar = name and event != "SessionStart"
        agent = self._followed[name].agent if name and is_familiar else find_agent(session.kind, call)
        if not is_familiar:
            self.launchers.look_again(agent)
        launcher = self.launchers.find(session, agent.origin)
        if agent.is_parked() or (launcher and has_handed_over(launcher, agent.origin)):
            return None
        if name is None and _needs_no_row(payload, call, agent, launcher):
            return None
        name = name or self._new_name(session, agent, launcher)
        if event == "SessionEnd":
            return None if self._keeps_row(name, payload) else name

        if launcher and call.launched:
            if launcher.agent_pid is None:
                launcher.agent_pid = agent.origin.pid
            opens = event in ("SessionStart", "UserPromptSubmit") and payload.agent_id is None
            if opens or name not in self._on_row_of(launcher):
                self._seat(name, agent, launcher)
        if not self._rows.find(name):
            self._open_row(name, agent)
        if not self._rows.find(name):  # the board is full
            return None
        self._meet(name, agent, caller, payload, call)
        return name

    def _new_name(self, session: AgentId, agent: AgentProcess, launcher: Launcher | None) -> AgentId:
        """For a conversation whose hooks we have not heard before."""
        holder = launcher.lease.session if launcher else str(agent.origin.pid or "other")
        name = self.identify(session, holder)
        other, row = self._followed.get(name), self._rows.find(name)
        if not (other and other.caller and row):
            return name
        is_open_elsewhere = row.conversation == name and not row.lease and not other.agent.has_died()
        if is_open_elsewhere:
            return _second_name(session, holder)
        self._end(name)
        return name

    def _keeps_row(self, name: AgentId, payload: Payload) -> bool:
        """After /clear, Claude Code goes on in the same process, and the next session inherits the row."""
        followed, row = self._followed.get(name), self._rows.find(name)
        if not (followed and followed.agent.process and row) or row.lease:
            return False
        if payload.reason not in ("clear", "resume"):
            return False
        followed.session.release()
        return True

    def _seat(self, name: AgentId, agent: AgentProcess, launcher: Launcher) -> None:
        """Makes this the conversation that the launcher's row shows."""
        # Those of another process go first, so that their last state does not stay on the row.
        for other in self._on_row_of(launcher):
            shares = self._followed.get(other)
            if other != name and shares and shares.agent.origin.pid != agent.origin.pid:
                self._end(other)
        before = self._followed.get(name)
        self._hub.apply(Joined(name, launcher.lease))
        if name not in self._followed:  # it is new, or it has left a row of its own, which forgot it
            followed = self._follow(name, agent)
            if before and before.agent.origin.pid == agent.origin.pid:
                self._followed[name] = replace(before, session=followed.session)

    def _open_row(self, name: AgentId, agent: AgentProcess) -> None:
        # One Codex process can run many conversations, but Claude Code runs one after another.
        if name.kind == "claude" and agent.process:
            for earlier, followed in self._followed.items():
                if followed.agent.process == agent.process:
                    self._hub.apply(Joined(name, earlier))
                    self._end(earlier)
                    return
        self._hub.apply(Said(name, Describe()))

    def _meet(
        self, name: AgentId, agent: AgentProcess, caller: _Caller, payload: Payload, call: RelayCall
    ) -> None:
        """Notes what a hook has shown about its conversation."""
        followed = self._followed.get(name) or self._follow(name, agent)
        takes_over = call.launched and not followed.launched
        if takes_over:
            followed.session.release()  # what its installed twin has asked is about to be asked again
        if agent.origin.job and (takes_over or followed.caller is None):
            self._hub.apply(Said(name, _describe_job(agent.origin.job, call.label, payload.cwd or "")))
        if agent.process and (followed.caller is None or followed.agent is not agent):
            self._hub.apply(Watched(name))
        followed.agent, followed.caller, followed.launched = agent, caller, call.launched

    def _notified(self, notice: Notice, call: RelayCall) -> None:
        name = AgentId(call.host, "codex", notice.thread_id or (notice.cwd or "notify")[-256:])
        known = name in self._followed or name in self._covered or name in self._ended
        if notice.ends_a_users_turn and not known:
            self._hub.apply(Said(name, Describe(cwd=notice.cwd or "")))
            self._hub.apply(Said(name, Report(State.SUCCESS, notice.last_assistant_message or "")))

    # Keeping track

    def _on_row_of(self, launcher: Launcher) -> list[AgentId]:
        row = self._rows.find(launcher.lease)
        return [name for name in row.names if name != launcher.lease] if row else []

    def _follow(self, name: AgentId, agent: AgentProcess) -> _Followed:
        row, say = self._rows.find(name), partial(self._say, name)
        session: HookSession
        if name.kind == "codex":
            session = CodexSession(say, row.cwd if row else "")
        else:
            session = ClaudeSession(say, row.reported if row and row.may_have_ended else None)
        followed = self._followed[name] = _Followed(session, agent)
        return followed

    def _say(self, name: AgentId, news: News, source: Source) -> None:
        if name in self._followed or isinstance(news, Receipt):  # late news must not revive a row
            self._hub.apply(Said(name, news, source))

    def _end(self, name: AgentId) -> None:
        self._hub.apply(Said(name, End()))

    def _read_status(self, name: AgentId, followed: _Followed) -> None:
        status = followed.agent.status()
        if status and _is_name_of(name, status.session_id) and isinstance(followed.session, ClaudeSession):
            followed.session.observe(status)

    def _forget(self, effect: Effect) -> None:
        if not isinstance(effect, Forgotten):
            return
        followed = self._followed.pop(effect.agent, None)
        if followed or effect.agent in self._covered:
            self._covered.discard(effect.agent)
            self._ended[effect.agent] = now()
        if followed:
            followed.session.release()


def _second_name(session: AgentId, holder: str) -> AgentId:
    return session._replace(session=f"{session.session}/{holder[-6:]}")


def _is_name_of(name: AgentId, session_id: str) -> bool:
    return session_id in (name.session, name.session.rpartition("/")[0])


def _needs_no_row(payload: Payload, call: RelayCall, agent: AgentProcess, launcher: Launcher | None) -> bool:
    starts = payload.hook_event_name == "SessionStart"
    if launcher:
        return starts and not call.launched  # the launcher's own hook is about to say the same
    expects_process = call.launched or (agent.claude_folder and agent.origin.pid)
    if call.process and expects_process and not agent.process:
        return True  # its agent has gone, and nothing would ever end the row
    if not (starts and agent.origin.job):
        return False
    # A spare worker gets its row with its first prompt. Without the file, any fresh worker may be one.
    role = agent.role()
    return role.spare if role else payload.source == "startup"


def _opens_a_job(payload: Payload, origin: Origin) -> bool:
    """A job's id is the start of its first session's id."""
    is_first_session = bool(origin.job) and payload.session_id.startswith(origin.job)
    return is_first_session and payload.hook_event_name == "SessionStart"


def _describe_job(job: str, label: str, cwd: str) -> Describe:
    """The label says which terminal the job came from, and the id is what `claude attach` takes."""
    return Describe(f"{label or PurePosixPath(cwd).name} · {job}", cwd)
