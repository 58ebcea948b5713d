"""What a row's agent offers for one turn: Stop while it runs, and a cue or Retry once it is over."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from scenes.frame import STARTERS, Action
from scenes.messages import OFFERS, Cue, Receipt, Report, Retry, Source, Stop, TurnOrder
from scenes.model import LONGEST_SUMMARY, State
from scenes.words.text import one_line


@dataclass
class Offer:
    serial: int
    source: Source | None
    turn: str
    taken: bool = False


class Offers:
    def __init__(self, new_serial: Callable[[], int]) -> None:
        self.undelivered = ""  # why the last cue or Retry has not reached its agent
        self._new_serial = new_serial
        self._by_action: dict[Action, Offer] = {}
        self._started: Offer | None = None  # Its source may withdraw it before it sends the receipt.

    def __bool__(self) -> bool:
        return bool(self._by_action)

    def __iter__(self) -> Iterator[tuple[Action, int]]:
        """Those that have not been taken, with their serials."""
        return ((action, each.serial) for action, each in self._by_action.items() if not each.taken)

    def is_taken(self, action: Action) -> bool:
        return action in self._by_action and self._by_action[action].taken

    def clear(self) -> None:
        self._by_action = {}

    def hear(self, report: Report, source: Source | None) -> None:
        for order, name in OFFERS.items():
            turn, old = report.turn_for(order), self._by_action.pop(Action(name), None)
            # A script that reports from outside offers nothing, and takes Stop from no turn that is running.
            is_from_outside = source is None and order is Stop and report.state is State.RUNNING
            if old and ((is_from_outside and old.source) or (old.source, old.turn) == (source, turn)):
                self._by_action[Action(name)] = old
            elif turn is not None:
                self._by_action[Action(name)] = Offer(self._new_serial(), source, turn)
        if report.state is State.RUNNING:
            self.undelivered = ""

    def take(self, action: Action, text: str) -> tuple[Source | None, TurnOrder]:
        """A cue and Retry would each start a turn, so to take one is to take both."""
        offer = self._by_action[action]
        for each in self._with(action):
            each.taken = True
        if action is Action.STOP:
            return offer.source, Stop(offer.turn, offer.serial)
        self._started, self.undelivered = Offer(offer.serial, offer.source, offer.turn), ""
        order = (
            Cue(offer.turn, offer.serial, text) if action is Action.CUE else Retry(offer.turn, offer.serial)
        )
        return offer.source, order

    def hear_undelivered(self, receipt: Receipt, source: Source | None) -> None:
        for action, offer in self._by_action.items():
            if offer.taken and (offer.source, offer.serial) == (source, receipt.receipt):
                for each in self._with(action):
                    each.serial, each.taken = self._new_serial(), False
        if self._started and (self._started.source, self._started.serial) == (source, receipt.receipt):
            self.undelivered = one_line(receipt.reason, LONGEST_SUMMARY) or "the agent did not take it"

    def renew_cue(self) -> None:
        """The words of the cues have changed, so a finger that is on its way must not count."""
        if (offer := self._by_action.get(Action.CUE)) and not offer.taken:
            offer.serial = self._new_serial()

    def _with(self, action: Action) -> list[Offer]:
        together = STARTERS if action in STARTERS else {action}
        return [offer for each, offer in self._by_action.items() if each in together]
