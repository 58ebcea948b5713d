"""One decoder in front of a real board."""

import json

from scenes.events import Outcome, Said
from scenes.messages import Answer, Withdraw
from scenes.model import Ending, FormReply
from tests.rig.calls import Decoding
from tests.test_scenes.table import Table, agent


class Listener(Table):
    def __init__(self, kind, system=None):
        super().__init__("pad")
        self.hooks = Decoding(kind, self._say, system=system)

    def _say(self, news):
        self.apply(Said(agent("s"), news, self.hooks.decoder.obey))

    def apply(self, event):
        before = len(self.effects)
        super().apply(event)
        for effect in self.effects[before:]:
            if isinstance(effect, Outcome):
                effect.source(effect.order)

    def hear(self, payload, **facts):
        return self.hooks.hear(json.dumps(payload).encode(), started=self.now, **facts)

    def settle(self, request_id, output):
        """Ends a request as a recorded hook did, whether or not the pad would have offered it."""
        for pending in [each for each in self.row.queue if each.request.id == request_id]:
            if output:
                index = int(output["hookSpecificOutput"]["decision"]["behavior"] == "deny")
                replies = (FormReply((index,)),) if pending.request.question else None
                pending.source(Answer(request_id, Ending.CHOSEN, pending.serial, index, replies=replies))
            self.apply(Said(agent("s"), Withdraw(request_id, to_keyboard=not output), pending.source))

    @property
    def row(self):
        return self.board.rows.find(agent("s"))

    @property
    def look(self):
        """The row's state, or the summary of the request that it offers."""
        if self.row is None:
            return "gone"
        return self.row.offered.request.summary if self.row.offered else str(self.row.state)
