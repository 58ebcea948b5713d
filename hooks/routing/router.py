"""Hands each hook of one kind of agent to the decoder of its conversation, and finds that a row.

A hook goes one way: from the router to a decoder, to its session, and to the board. If the agent's process
belongs to a launcher, its conversation is shown on the launcher's row. Otherwise it gets a row of its own,
which ends with the process. An agent's folder subclasses `Router` to name its payload and its decoder.
"""

from collections import deque
from itertools import dropwhile
from pathlib import Path
from typing import Any, ClassVar

import psutil

from hooks.agent_process import AgentProcess, Origin
from hooks.decoding.payload import Hook, Moment, Payload
from hooks.decoding.relay_context import RelayContext
from hooks.install.definitions import RELAY
from hooks.launch.command_line import digest_of, has_option
from hooks.launch.proxied import PROXY_VARIABLE, proxy_in
from hooks.processes import ancestors, command_line
from hooks.registry import adapter_for
from hooks.requests.timeouts import Audience
from hooks.routing.conversations import Board, Caller, Conversation, Conversations, is_name_of
from hooks.routing.launchers import Launcher
from hooks.sessions.events import TurnEnded
from hooks.sessions.feed import Observed
from hooks.sessions.hook_decoder import Call, HookDecoder
from hooks.signs import Signs
from hooks.system import System
from scenes.events import Joined, Watched
from scenes.messages import Describe
from scenes.model import MAX_AGENTS, AgentId, State


class Router:
    """This class itself serves agents that have no hooks."""

    payload_type: ClassVar[type[Payload]] = Payload
    decoder_type: ClassVar[type[HookDecoder[Any]]] = HookDecoder
    has_one_conversation = False  # A process runs one after another, and they share a row.

    def __init__(self, kind: str, board: Board, system: System) -> None:
        self.conversations = Conversations(board, self.decoder_type)
        self._kind, (self._rows, self._apply), self._system = kind, board, system
        self._known = self.conversations.known
        self._launchers: dict[AgentId, Launcher] = {}  # by lease
        self._ended: deque[Caller] = deque(maxlen=MAX_AGENTS)

    # Hooks

    def hear(self, payload: Any, call: Call) -> None:
        hook = payload.hook()
        name = self._route(payload, hook, call) if hook else None
        if not (name and (conversation := self._known.get(name))):
            call.reply()
            return
        decoder = conversation.decoder
        if hook.moment in (Moment.END, Moment.SWITCH):
            call.reply()
            decoder.conclude()
            self._end(name, conversation, hook, call)
            return
        self._look_at(name)
        if hook.moment is Moment.REQUEST:
            call.timeouts = call.timeouts._replace(audience=decoder.audience(call))
        if call.timeouts.audience is Audience.NOBODY and not call.may_wait_headless:
            call.reply()  # A script must not be slowed down just because hooks are installed.
        else:
            decoder.hear(payload, call)
            decoder.publish()

    def _route(self, payload: Payload, hook: Hook, call: Call) -> AgentId | None:
        """Returns the name of the conversation that is to hear this hook, if any is."""
        context, conversations = call.context, self.conversations
        caller = Caller(AgentId(call.host, self._kind, hook.session), self._named_pid(context), context.lease)
        name = conversations.name_of(caller)
        known = self._known[name] if name else None
        if hook.moment is not Moment.OTHER:
            self._note_whether_ended(caller, hook)
        elif known is None and caller in self._ended:
            return None  # It was overtaken, and must not take the row from the next conversation.
        if known and known.launched and not context.launched:
            return None
        if known is None and conversations.name_for(caller.session, caller.lease) in conversations.covered:
            return None
        if not (agent := self._agent_behind(hook, call, known)):
            return None  # Nothing would watch or end its row. If it lives, its next hook will open one.
        if name is None and self._is_behind_proxy(agent, context):
            return None
        call.agent = agent
        here = (each for each in self._launchers.values() if each.lease.host == call.host)
        launcher = next((each for each in here if self._belongs_to(each, agent)), None)
        if self._has_left_its_conversation(agent, launcher):
            return None
        if name is None and self._needs_no_row(payload, call, launcher):
            return None
        holder = launcher.lease.session if launcher else str(agent.origin.pid or "other")
        name = name or conversations.new_name(caller.session, holder)
        if hook.moment in (Moment.END, Moment.SWITCH):
            return name

        if launcher and context.launched:
            launcher.agent_pid = launcher.agent_pid or agent.origin.pid
            if hook.moment in (Moment.START, Moment.PROMPT) or name not in conversations.on_row_of(launcher):
                conversations.show_on_row_of(launcher, name, agent.origin.pid)
        if not self._rows.find(name):
            task = digest_of(agent.arguments()) if self._is_headless(agent) else ""
            describe = Describe(cwd=hook.cwd or "", task=task)
            conversations.open_row(name, agent, describe, self._is_left_for_another)
        if not self._rows.find(name):  # The board is full.
            return None
        self._meet(name, caller, hook, call)
        return name

    def _note_whether_ended(self, caller: Caller, hook: Hook) -> None:
        if caller in self._ended:
            self._ended.remove(caller)
        if hook.moment in (Moment.END, Moment.SWITCH):
            self._ended.append(caller)

    def _agent_behind(self, hook: Hook, call: Call, known: Conversation | None) -> AgentProcess | None:
        before = known.agent if known else None
        if before and hook.moment is not Moment.START:
            return before
        # We look for the agent first, since the relay can also leave while we look.
        agent = self._find_agent(call.context, call.process)
        if agent.process is None:
            return before if call.has_left() else agent
        # A new process can run a hook before a launcher reports it, so on this machine we look ourselves.
        for launcher in self._launchers.values():
            if launcher.pid is not None and launcher.agent_pid is not None:
                self._update_launcher(launcher, launcher.agent_pid, agent)
        return agent

    def _is_behind_proxy(self, agent: AgentProcess, context: RelayContext) -> bool:
        """On another machine we can only go by the variable."""
        if not (proxy := proxy_in(context.variable(PROXY_VARIABLE))):
            return False
        return not agent.process or self._system.shares_terminal(agent.process.pid, proxy)

    def _meet(self, name: AgentId, caller: Caller, hook: Hook, call: Call) -> None:
        """Notes what a hook has shown about its conversation."""
        agent, launched = call.agent, call.context.launched
        conversation = self.conversations.follow(name, agent.origin.pid)
        if launched and not conversation.launched:
            conversation.decoder.release()  # What its installed twin has asked is about to be asked again.
        if agent.process and conversation.agent is not agent:
            self._apply(Watched(name))
        conversation.agent, conversation.pid, conversation.is_heard = agent, agent.origin.pid, True
        conversation.caller, conversation.launched = caller, launched

    def _end(self, name: AgentId, conversation: Conversation, hook: Hook, call: Call) -> None:
        row = self._rows.find(name)
        if hook.moment is Moment.SWITCH and conversation.is_watched and row and not row.lease:
            conversation.decoder.release()  # The row stays, for the next conversation to inherit.
            return
        conversation.decoder.session.hear(TurnEnded(State.IDLE))
        is_open, is_headless = call.agent.terminal_is_open(), self._is_headless(call.agent)
        is_leased = bool(row and row.lease)
        # A person nearly always interrupts a turn before quitting, but we learn of that only on this machine.
        is_cut_short = conversation.is_watched and row and row.is_in_a_turn
        if hook.moment is Moment.SWITCH or hook.is_quit or not call.agent.has_terminal:
            self.conversations.end(name)
        elif is_open is False:
            self.conversations.lose(name, "its terminal was closed")
        elif is_open and is_headless and not is_leased:  # In mid-turn, that was most likely Ctrl-C.
            self.conversations.lose(name, "")
        elif hook.is_quit is False or is_leased or is_headless or is_cut_short:
            self.conversations.lose(name, "it was told to end")
        else:
            self.conversations.end(name)

    def _is_headless(self, agent: AgentProcess) -> bool:
        return has_option(agent.arguments(), *adapter_for(self._kind).headless_words)

    # Processes and their files

    def watch(self, name: AgentId) -> None:
        """A killed agent fires no hook, and nor does much of what its user does at the keyboard."""
        agent = self._known[name].agent if name in self._known else None
        if agent and agent.process:
            if agent.has_died():
                self._known[name].decoder.conclude()
                self.conversations.lose(name, "its process has gone")
            elif self._has_left_its_conversation(agent, None):
                self.conversations.end(name)
            else:
                self._look_at(name)

    def signs(self, name: AgentId) -> Signs | None:
        """Until there is one of these, `watch` finds nothing new. None if it may at any time."""
        known = self._known[name]
        if not (known.agent and known.agent.process) or (files := known.decoder.files(known.agent)) is None:
            return None
        return Signs(frozenset(filter(None, files)), frozenset([known.agent.process.pid]))

    def forget(self, name: AgentId) -> None:
        self.conversations.forget(name)

    def resume(
        self, name: AgentId, session: AgentId, agent: AgentProcess, launched: bool, transcript: str
    ) -> None:
        """Goes on watching a conversation that an earlier daemon has saved."""
        conversation = self.conversations.follow(name, agent.origin.pid)
        conversation.agent, conversation.launched = agent, launched
        conversation.caller = Caller(session, agent.origin.pid if agent.folder else None, agent.origin.lease)
        conversation.decoder.transcript.path = transcript
        self._apply(Watched(name))
        self._look_at(name)

    def _look_at(self, name: AgentId) -> None:
        if (agent := self._known[name].agent) and agent.process:
            if observed := self._look(agent):
                name = self.conversations.catch_up(name, observed.session)
            decoder = self._known[name].decoder
            if observed and is_name_of(name, observed.session):
                decoder.observe(observed)
            decoder.look_again(agent)
            decoder.publish()

    # Launchers

    def session_for(self, launcher: Launcher) -> AgentId | None:
        """Its agent's conversation, if a hook of that has reached a new daemon before the launcher has.

        The launcher cannot name one that began while there was no daemon. Moving that to its row later
        would end the row that it has meanwhile, and the requests there.
        """
        for name, each in self._known.items():
            row = self._rows.find(name)
            is_loose = name.host == launcher.lease.host and each.launched and row and not row.lease
            if is_loose and each.agent and self._belongs_to(launcher, each.agent):
                return name
        return None

    def add_launcher(self, launcher: Launcher) -> None:
        self._launchers[launcher.lease] = launcher

    def remove_launcher(self, launcher: Launcher) -> bool:
        """Returns whether its conversation runs on without it, where we can see it end."""
        del self._launchers[launcher.lease]
        shown = list(filter(None, map(self._known.get, self.conversations.on_row_of(launcher))))
        if any(each.agent and each.is_watched and not each.agent.has_died() for each in shown):
            for each in shown:  # We now read whatever the launcher did.
                each.decoder.is_stirred = True
            return True
        for each in shown:
            each.decoder.conclude()
        return False

    def show_session(self, launcher: Launcher, session_id: str, covers: bool) -> None:
        """The launcher has said which conversation is in its row."""
        name = self.conversations.name_for(
            launcher.lease._replace(session=session_id), launcher.lease.session
        )
        self._apply(Joined(name, launcher.lease))
        (self.conversations.cover if covers else self.conversations.covered.discard)(name)

    def observe(self, launcher: Launcher, observed: Observed) -> None:
        shown_names = self.conversations.on_row_of(launcher) if observed.session else []
        # A launcher tells a new daemon what it last read, even if a plugin has taken over since.
        for shown in [name for name in shown_names if name not in self.conversations.covered]:
            name = self.conversations.catch_up(shown, observed.session)
            if is_name_of(name, observed.session):
                # A new daemon has the name from the launcher before it has heard any hook.
                conversation = self.conversations.follow(name, self._pid_on_row_of(launcher))
                latest = (conversation.agent and self._look(conversation.agent)) or observed
                if is_name_of(name, latest.session):
                    conversation.decoder.observe(latest)
                    conversation.decoder.publish()

    # What an agent's folder may do differently

    def agent_process(
        self, origin: Origin, process: psutil.Process | None, folder: Path | None
    ) -> AgentProcess:
        return AgentProcess(self._system, origin, process, folder)

    def _find_agent(self, context: RelayContext, relay: psutil.Process | None) -> AgentProcess:
        """By default it is whatever ran the hook's shell. An ancestor's pid cannot have been used again."""
        if relay is None:
            return AgentProcess(self._system, Origin(None, context.lease))
        above = list(dropwhile(lambda each: RELAY.name in command_line(each), ancestors(relay)))
        agent = above[0] if above and above[0].pid != 1 else None
        pids = tuple(
            each.pid for each in above if agent and self._system.shares_terminal(each.pid, agent.pid)
        )
        return AgentProcess(self._system, Origin(agent.pid if agent else None, context.lease, pids), agent)

    def _named_pid(self, context: RelayContext) -> int | None:
        """For an agent that names its process to its hooks."""
        return None

    def _look(self, agent: AgentProcess) -> Observed | None:
        """For an agent whose process keeps a file that names its conversation."""
        return None

    def _is_left_for_another(self, earlier: Conversation) -> bool:
        """Its process has begun another conversation."""
        return self.has_one_conversation

    def _belongs_to(self, launcher: Launcher, agent: AgentProcess) -> bool:
        return launcher.has_started(agent.origin)

    def _pid_on_row_of(self, launcher: Launcher) -> int | None:
        return launcher.agent_pid

    def _update_launcher(self, launcher: Launcher, agent_pid: int, newcomer: AgentProcess) -> None:
        if newcomer.origin.lease == launcher.lease.session and not self._system.process(agent_pid):
            launcher.agent_pid = None  # A wrapper may be starting the agent again.

    def _has_left_its_conversation(self, agent: AgentProcess, launcher: Launcher | None) -> bool:
        """For an agent that can move a conversation to another process."""
        return False

    def _needs_no_row(self, payload: Any, call: Call, launcher: Launcher | None) -> bool:
        agent, launched = call.agent, call.context.launched
        if launcher:
            # The launcher's hook will say the same.
            return payload.hook().moment is Moment.START and not launched
        # An agent that we should be able to see has gone, and nothing would ever end its row.
        return agent.is_here and bool(launched or self._named_pid(call.context)) and not agent.process
