"""The router of each kind of agent, and the beat on which they watch their agents' processes."""

from collections import defaultdict
from functools import partial

import anyio.lowlevel

from cuelight.daemon.changes.lookout import Lookout
from cuelight.daemon.changes.watches import Watches
from cuelight.daemon.hub import Hub, call_contained
from cuelight.protocol.wire import Trouble
from hooks.registry import KINDS, adapter_for
from hooks.routing.conversations import Board, Conversation
from hooks.routing.router import Router
from hooks.system import System
from scenes.events import Effect, Forgotten
from scenes.model import AgentId
from scenes.words.text import one_line


class Routers:
    def __init__(self, hub: Hub, system: System, watches: Watches) -> None:
        self.troubles: dict[str, Trouble] = {}  # by kind, until a hook of that kind is understood again
        self._hub, self._system, self._board = hub, system, Board(hub.board.rows, hub.apply)
        self._with_hooks = {kind for kind in KINDS if adapter_for(kind).has("router")}
        self.loaded: dict[str, Router] = {}
        self._watches = watches
        self._lookouts: defaultdict[Router, dict[AgentId, Lookout]] = defaultdict(dict)
        hub.on_effect.append(self._forget)

    def has_hooks(self, kind: str) -> bool:
        return kind in self._with_hooks

    def of(self, kind: str) -> Router:
        """An agent's code is loaded when it is first needed. All kinds that have no hooks share a router."""
        kind = kind if self.has_hooks(kind) else ""
        if kind not in self.loaded:
            router_type = adapter_for(kind).module("router").AgentRouter if kind else Router
            self.loaded[kind] = router_type(kind, self._board, self._system)
        return self.loaded[kind]

    def conversation(self, name: AgentId) -> Conversation | None:
        return self.of(name.kind).conversations.known.get(name)

    def note_unreadable(self, kind: str, reason: str) -> None:
        detail = f"the latest hook of {adapter_for(kind).title} could not be read ({one_line(reason, 200)})"
        self.troubles[kind] = Trouble(f"{kind} interface", detail, "if it has changed, upgrade Cuelight")

    async def watch(self) -> None:
        while True:
            await self._hub.beat()
            for router in list(self.loaded.values()):
                await self._watch_those_of(router)

    async def _watch_those_of(self, router: Router) -> None:
        known, lookouts = router.conversations.known, self._lookouts[router]
        for name in lookouts.keys() - known.keys():
            lookouts.pop(name).stir()
        for name in list(known):
            if not ((conversation := known.get(name)) and conversation.is_watched):
                continue
            if not (lookout := lookouts.get(name)):
                lookout = lookouts[name] = Lookout(self._watches, partial(router.signs, name))
            if conversation.decoder.has_news():
                lookout.stir()
            if lookout.is_due():
                call_contained("Watching an agent", router.watch, name)
                conversation.decoder.is_stirred = False  # A look alone is no reason for another.
                await anyio.lowlevel.checkpoint()  # A press goes first.

    def _forget(self, effect: Effect) -> None:
        if isinstance(effect, Forgotten):
            self.of(effect.agent.kind).forget(effect.agent)
