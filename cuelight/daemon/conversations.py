"""Hands each hook and sighting to the session of its conversation, and watches the agents' processes.

`hooks/routing/identity.py` decides which conversation that is.
"""

from functools import partial
from pathlib import Path

import anyio.lowlevel
import psutil

from cuelight.daemon.clients.relay_call import RelayCall
from cuelight.daemon.hub import Hub, contained
from cuelight.daemon.storage.saved_board import SavedConversation, SavedProcess
from cuelight.protocol.wire import Trouble
from hooks.adapter import Adapter
from hooks.decoding.payload import Hearsay, Payload
from hooks.registry import adapter_for, has_hooks
from hooks.requests.timeouts import Audience
from hooks.routing.agent_process import AgentProcess
from hooks.routing.identity import Caller, Conversation, HookEvent, Identities, is_name_of, is_parked
from hooks.routing.origin import Launcher
from hooks.sessions.feed import Observed
from hooks.sessions.hook_session import HookSession
from scenes.events import Effect, Forgotten, Said, Watched
from scenes.messages import Describe, News, Receipt, Source
from scenes.model import AgentId
from scenes.words.text import one_line
from surface.clock import now

LATE_HEARSAY = 10.0  # the program that brings it can outlast the conversation


class Conversations:
    def __init__(self, hub: Hub) -> None:
        self._hub, self._rows = hub, hub.board.rows
        self.identities = Identities(self._rows, hub.apply, self._open_session)
        self._known = self.identities.conversations
        self.troubles: dict[str, Trouble] = {}  # by kind, until a hook of that kind is understood again
        self._ended: dict[AgentId, float] = {}
        hub.on_effect.append(self._forget)

    async def watch(self) -> None:
        """A killed agent fires no hook, and nor does much of what its user does at the keyboard."""
        while True:
            await self._hub.beat()
            self._ended = {name: at for name, at in self._ended.items() if at + LATE_HEARSAY > now()}
            for name, conversation in list(self._known.items()):
                agent = conversation.agent
                if agent and agent.process and self._known.get(name) is conversation:
                    with contained("Watching an agent"):
                        if agent.has_died() or is_parked(agent):
                            self.identities.end(name)
                        else:
                            self._look_at(name)
                    await anyio.lowlevel.checkpoint()  # a press goes first

    def observe(self, launcher: Launcher, observed: Observed) -> None:
        if not has_hooks(launcher.lease.kind):
            return
        for seated in self.identities.seated(launcher):
            name = self.identities.catch_up(seated, observed.session_id)
            if is_name_of(name, observed.session_id):
                # A new daemon has the name from the launcher before it has heard any hook.
                conversation = self.identities.follow(name, launcher.worker_pid or launcher.agent_pid)
                fresher = conversation.agent.look() if conversation.agent else None
                _show(name, conversation, fresher or observed)

    def hear(self, adapter: Adapter, payload: Payload, call: RelayCall) -> None:
        self.troubles.pop(adapter.kind, None)
        if call.context.lease and not adapter.takes_hooks_for_one_run:
            call.context = call.context._replace(launched=True)
        context, name = call.context, None
        if payload.hook_event_name in adapter.events + adapter.own_events:
            session = AgentId(call.host, adapter.kind, payload.session_id)
            caller = Caller(session, adapter.claimed_pid(context), context.lease)

            def find_agent() -> AgentProcess | None:
                # We look for the agent first, since the relay can also leave while we look.
                agent = adapter.find_process(context, call.process)
                return None if agent.process is None and call.has_left() else agent

            name = self.identities.route(HookEvent(caller, payload, context, find_agent))
        if name is None or not (conversation := self._known.get(name)):
            call.reply()
            return
        self._look_at(name)
        call.agent = conversation.agent or call.agent
        # Hooks with a plain number wait for that long, whoever runs them.
        if payload.hook_event_name == "PermissionRequest" and context.is_automatic:
            call.patience = call.patience._replace(audience=conversation.session.audience(call))
        if call.patience.audience is Audience.NOBODY and not call.may_wait_headless:
            call.reply()  # a script must not be slowed down just because hooks are installed
        else:
            conversation.session.hear(payload, call)

    def mishear(self, adapter: Adapter, reason: str) -> None:
        detail = f"the latest hook of {adapter.title} could not be read ({one_line(reason, 200)})"
        self.troubles[adapter.kind] = Trouble(
            f"{adapter.kind} interface", detail, "if it has changed, upgrade Cuelight"
        )

    def overhear(self, adapter: Adapter, hearsay: Hearsay, host: str) -> None:
        name = AgentId(host, adapter.kind, hearsay.session_id)
        if not (name in self._known or name in self.identities.covered or name in self._ended):
            self._hub.apply(Said(name, Describe(cwd=hearsay.cwd)))
            self._hub.apply(Said(name, hearsay.report))

    def in_terminal(self, name: AgentId) -> psutil.Process | None:
        """A background job has none, only the variables of the terminal that started its service."""
        agent = self._known[name].agent if name in self._known else None
        return agent.process if agent and not agent.origin.job else None

    # Across a restart

    def saved(self, name: AgentId) -> SavedConversation | None:
        """None unless we watch its process."""
        known = self._known.get(name)
        if not (known and known.caller and known.agent and known.agent.process):
            return None
        agent, process = known.agent, SavedProcess.of(known.agent.process)
        folder = str(agent.folder) if agent.folder else None
        return SavedConversation(
            name,
            known.caller.session,
            process,
            agent.origin,
            folder,
            known.launched,
            known.session.transcript,
        )

    def resume(self, saved: SavedConversation, process: psutil.Process) -> None:
        if not has_hooks(saved.name.kind) or not self._rows.find(saved.name):
            return
        folder = Path(saved.folder) if saved.folder else None
        conversation = self.identities.follow(saved.name, saved.origin.pid)
        conversation.agent = adapter_for(saved.name.kind).process_class()(saved.origin, process, folder)
        conversation.caller = Caller(saved.session, process.pid if folder else None, saved.origin.lease)
        conversation.launched, conversation.session.transcript = saved.launched, saved.transcript
        self._hub.apply(Watched(saved.name))
        self._look_at(saved.name)

    def _look_at(self, name: AgentId) -> None:
        if not ((agent := self._known[name].agent) and agent.process):
            return
        if observed := agent.look():
            name = self.identities.catch_up(name, observed.session_id)
        conversation = self._known[name]
        _show(name, conversation, observed)
        conversation.session.look_again(agent)

    def _open_session(self, name: AgentId) -> HookSession:
        return adapter_for(name.kind).open_session(partial(self._say, name), self._rows.find(name))

    def _say(self, name: AgentId, news: News, source: Source) -> None:
        if name in self._known or isinstance(news, Receipt):  # late news must not revive a row
            self._hub.apply(Said(name, news, source))

    def _forget(self, effect: Effect) -> None:
        if isinstance(effect, Forgotten):
            if effect.agent in self._known or effect.agent in self.identities.covered:
                self._ended[effect.agent] = now()
            self.identities.forget(effect.agent)


def _show(name: AgentId, conversation: Conversation, observed: Observed | None) -> None:
    if observed and is_name_of(name, observed.session_id):
        conversation.session.observe(observed)
