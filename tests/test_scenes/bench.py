"""A board with a hand-turned clock."""

from scenes.board import Board, Rules
from scenes.events import Attached, Down, Outcome, Said, Tick, Up
from scenes.frame import DARK, Control
from scenes.messages import Answer, Ask, Report
from scenes.model import AgentId, Request, State


def agent(name):
    return AgentId("", "test", name)


class Bench:
    def __init__(self, *surfaces, **rules):
        self.now, self.effects = 0.0, []
        self.board = Board(Rules(**rules), self.now)
        for surface in surfaces:
            self.apply(Attached(surface))
        self.wait(1)

    def apply(self, event):
        self.effects += self.board.apply(event, self.now)

    def wait(self, seconds):
        """Wakes the board only when it has asked to be woken, as the daemon does."""
        end = self.now + seconds
        while (deadline := self.board.next_deadline()) is not None and deadline <= end:
            self.now = deadline
            self.apply(Tick())
        self.now = end

    def say(self, name, news):
        self.apply(Said(agent(name), news))

    def report(self, name, state=State.RUNNING, **offers):
        self.say(name, Report(state, **offers))

    def ask(self, name, request_id, **fields):
        self.say(name, Ask(Request(request_id, request_id, **fields)))

    def light(self, at, surface="pad"):
        return self.board.frame(surface).get(Control(*at), DARK)

    def down(self, at, surface="pad"):
        self.apply(Down(surface, Control(*at), self.light(at, surface).target))

    def up(self, at, surface="pad"):
        self.apply(Up(surface, Control(*at)))

    def tap(self, at, surface="pad", seconds=0.05):
        self.down(at, surface)
        self.wait(seconds)
        self.up(at, surface)

    @property
    def orders(self):
        return [effect.order for effect in self.effects if isinstance(effect, Outcome)]

    @property
    def endings(self):
        return [
            (order.id, order.choice or order.ending) for order in self.orders if isinstance(order, Answer)
        ]
