"""One conversation's lights, offers and requests, worked out in the same way for every agent.

A decoder tells the session what has happened, and then has it publish what has changed. It is pure.

The light is the first of these that holds:

1. Waiting, at a dialog that no request stands for. The board itself shows a row with a request as waiting.
2. Running, in a turn, while the agent is busy, or while a subagent works on.
3. The result of the last turn, which is so held back until all of that is over.
"""

from collections.abc import Callable
from itertools import count
from typing import assert_never

from msgspec.structs import replace

from hooks.sessions import events
from hooks.sessions.events import Asked, Event, TurnEnded, Waiting, WorkStarted
from scenes import messages
from scenes.messages import OFFERS, Answer, News, Order, Progress, Report, Retry, Stop, Title, TurnOrder
from scenes.model import BUSY, LONGEST_DETAIL, Ending, Request, State

_turns = count(1)


class Session:
    def __init__(self, say: Callable[[News], None]) -> None:
        # Decoders read these, and change them only by events.
        self.turn: str | None = None
        self.result: Report | None = None  # None during a turn, and until we know of the end of one
        self.requests: dict[str, Asked] = {}
        self.held_stop: int | None = None  # the receipt of a Stop that waits for a hook
        self.work: dict[str, WorkStarted] = {}

        self._say = say
        self._ended_turn: str | None = None
        self._remark, self._is_busy, self._waiting = "", False, Waiting(None)
        self._context: float | None = None
        self._title: Title | None = None
        self._unheard: messages.Unheard | None = None
        self._progress: Progress | None = None
        self._actions: dict[type[TurnOrder], Callable[[TurnOrder], None] | None] = {}
        self._told: dict[type, News] = {}
        self._result_is_told = False

    def hear(self, *heard: Event) -> None:
        for event in heard:
            match event:
                case events.TurnStarted(turn, remark):
                    self._remark = remark
                    self.turn, self.result = turn or self.turn or f"turn-{next(_turns)}", None
                case TurnEnded():
                    self._end_turn(event)
                case events.Busy(is_busy):
                    self._outdate_result(is_busy)
                    self._is_busy = is_busy
                case WorkStarted():
                    self.work[event.id] = event
                case events.WorkEnded(work_id):
                    self.work.pop(work_id, None)
                case events.WorkListed(work):
                    self.work = {each.id: each for each in work}
                case events.ContextUsed(share):
                    self._context = share
                case Asked():
                    self._ask(event)
                case events.Settled(request_id, to_keyboard):
                    self._settle(request_id, to_keyboard)
                case Waiting(state):
                    self._outdate_result(bool(state and self.result and self.result.state is State.SUCCESS))
                    self._waiting = event
                case events.Offered(order, action):
                    self._actions[order] = action
                    if order is Stop and not action:
                        self._give_up_stop()
                case Progress():
                    self._progress = event
                case Title():
                    self._title = event
                case messages.Unheard():
                    self._unheard = event
                case messages.Describe():
                    self._say(event)
                case _:
                    assert_never(event)

    def publish(self) -> None:
        report = self._report()
        self._result_is_told |= bool(report and report.state not in BUSY)
        for news in report, self._title, self._unheard, self._work():
            if news and news != self._told.get(type(news)):
                self._told[type(news)] = news
                self._say(news)
        # A plan is told even if it is the same again, because the board forgets it between turns.
        progress, self._progress = self._progress, None
        if progress:
            self._say(progress)

    def publish_all_again(self) -> None:
        """For a row that may have shown another conversation meanwhile. A result is not told again."""
        self._told = {Report: self._told[Report]} if self.result and Report in self._told else {}

    # Orders

    def expects(self, order: Order) -> bool:
        if isinstance(order, Answer):
            return order.id in self.requests
        return order.turn == self._offered_turn(type(order))

    def obey(self, order: Order) -> None:
        match order:
            case Answer(ending=Ending.CHOSEN):
                asked = self.requests.get(order.id)
                if asked and asked.on_answer and not asked.request.keyboard_only:
                    self._settle(order.id)
                    asked.on_answer(order)
                else:
                    self.confirm(order.receipt, False)
            case Answer():
                if (asked := self.requests.get(order.id)) and asked.on_release:
                    # Only the id is kept while its prompt is up, since a request can hold a whole plan.
                    self.requests[order.id] = Asked(Request(order.id, "", keyboard_only=True))
                    asked.on_release(order)
            case Stop() | Retry():
                if self.expects(order) and (action := self._actions.get(type(order))):
                    action(order)
                else:
                    self.confirm(order.receipt, False)
            case _:
                assert_never(order)

    def confirm(self, receipt: int, delivered: bool) -> None:
        self._say(messages.Receipt(receipt, delivered))

    def hold_stop(self, order: TurnOrder) -> None:
        """For a Stop that must wait for a hook. It is undelivered if the turn or the offer ends first."""
        self.held_stop = order.receipt

    def take_stop(self) -> int | None:
        """Returns the receipt of the Stop that was held, which the caller must then confirm."""
        receipt, self.held_stop = self.held_stop, None
        return receipt

    def _give_up_stop(self) -> None:
        if (receipt := self.take_stop()) is not None:
            self.confirm(receipt, False)

    def _offered_turn(self, order: type[TurnOrder]) -> str | None:
        if not self._actions.get(order):
            return None
        has_failed = self.result and self.result.state is State.ERROR and not self._is_running()
        return {Stop: self.turn, Retry: self._ended_turn if has_failed else None}[order]

    # Turns and requests

    def _end_turn(self, end: TurnEnded) -> None:
        if self.turn or end.id is None or end.id != self._ended_turn:
            self._result_is_told = False
            self._told.pop(Report, None)  # Two results in a row may read the same.
        self._ended_turn, self.turn, self._remark = self.turn if end.id is None else end.id, None, ""
        self.result = Report(end.state, end.message[:LONGEST_DETAIL])
        self.work = {key: each for key, each in self.work.items() if each.is_subagent or each.outlasts_turn}
        self._give_up_stop()

    def _outdate_result(self, is_outdated: bool) -> None:
        """A result that has been shown does not come back after other work."""
        if is_outdated and self.result and self._result_is_told:
            self.result = Report(State.IDLE)

    def _ask(self, asked: Asked) -> None:
        request = asked.request
        if request.id not in self.requests or self.requests[request.id].request != request:
            self._settle(request.id)
            self.publish()  # The board judges a request by the state that it arrives in.
            self.requests[request.id] = asked
            self._say(messages.Ask(request))

    def _settle(self, request_id: str, to_keyboard: bool = False) -> None:
        if request_id in self.requests:
            if not to_keyboard:
                del self.requests[request_id]
            self._say(messages.Withdraw(request_id, to_keyboard))

    def _is_running(self) -> bool:
        return bool(self.turn or self._is_busy) or any(each.is_subagent for each in self.work.values())

    def _report(self) -> Report | None:
        """None until we know anything."""
        if self._waiting.state:
            report = Report(self._waiting.state, self._waiting.message)
        elif self._is_running():
            report = Report(State.RUNNING, self._remark)
        elif self.result or Report in self._told:
            report = self.result or Report(State.IDLE)
        else:
            return None
        return replace(report, **{name: self._offered_turn(order) for order, name in OFFERS.items()})

    def _work(self) -> messages.Work:
        """A subagent's own calls say more than the call that has started it."""
        subagents = [each for each in self.work.values() if each.is_subagent]
        calls = [each for each in self.work.values() if not each.is_subagent] or subagents
        return messages.Work(
            {each.id: each.words for each in calls if each.words}, len(subagents), self._context
        )
