"""A board with a hand-turned clock."""

from scenes.board import Board
from scenes.events import Attached, Outcome, Said, Tick
from scenes.frame import DARK, Control
from scenes.messages import Answer, Ask, Report
from scenes.model import AgentId, Request, State
from scenes.rules import Rules
from scenes.touches import SETTLE, Down, Quiet, Up


def agent(name):
    return AgentId("", "test", name)


class Table:
    def __init__(self, *surfaces, **rules):
        self.now, self.effects, self.quiet_due = 0.0, [], {}
        self.board = Board(Rules(**rules), self.now)
        for surface in surfaces:
            self.apply(Attached(surface))
        self.wait(1)

    def apply(self, event):
        self.effects += self.board.apply(event, self.now)

    def wait(self, seconds):
        """Wakes the board only when it has asked to be woken, as the daemon does."""
        end = self.now + seconds
        while (deadline := self.next_deadline()) is not None and deadline <= end:
            self.now = deadline
            for surface in [surface for surface, due in self.quiet_due.items() if due <= deadline]:
                self.apply(Quiet(surface, self.quiet_due.pop(surface)))
            self.apply(Tick())
        self.now = end

    def next_deadline(self):
        return min(filter(None, [self.board.next_deadline(), *self.quiet_due.values()]), default=None)

    def say(self, name, news):
        self.apply(Said(agent(name), news))

    def report(self, name, state=State.RUNNING, **offers):
        self.say(name, Report(state, **offers))

    def ask(self, name, request_id, **fields):
        self.say(name, Ask(Request(request_id, request_id, **fields)))

    def light(self, at, surface="pad"):
        return self.board.frame(surface).get(Control(*at), DARK)

    def down(self, at, surface="pad", shown=None):
        self.apply(Down(surface, Control(*at), shown or self.light(at, surface).target, self.now))
        self.quiet_due[surface] = self.now + SETTLE

    def up(self, at, surface="pad"):
        self.apply(Up(surface, Control(*at), self.now))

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
