"""One pure session in front of a real board."""

import json

from hooks.decoding.payload import read_payload
from scenes.events import Outcome, Said
from scenes.messages import Answer, Withdraw
from scenes.model import Ending
from tests.rig.calls import Call
from tests.test_scenes.table import Table, agent


class Listener(Table):
    def __init__(self, session_class):
        super().__init__("pad")
        self.session = session_class(lambda news, source: self.apply(Said(agent("s"), news, source)))

    def apply(self, event):
        before = len(self.effects)
        super().apply(event)
        for effect in self.effects[before:]:
            if isinstance(effect, Outcome):
                effect.source(effect.order)

    def hear(self, payload, **facts):
        call = Call(self.now, **facts)
        self.session.hear(read_payload(json.dumps(payload).encode()), call)
        return call

    def settle(self, request_id, output):
        """Ends a request as a recorded hook did, whether or not the pad would have offered it."""
        for pending in [each for each in self.row.queue if each.request.id == request_id]:
            if output:
                index = int(output["hookSpecificOutput"]["decision"]["behavior"] == "deny")
                pending.source(Answer(request_id, Ending.CHOSEN, pending.serial, index))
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
