"""What one conversation is doing. A session changes it, and `publish` tells what has changed."""

from collections.abc import Callable
from itertools import count

from hooks.sessions.standing import Told
from scenes.messages import Ask, News, Progress, Report, Title, Withdraw, Work
from scenes.model import LONGEST_DETAIL, Request, State

_turns = count(1)


class ConversationState:
    def __init__(self, say: Callable[[News], None]) -> None:
        self.turn: str | None = None
        self.can_stop = False
        self.remark = ""  # shown while it runs
        self.calls: dict[str, str] = {}  # in words, by any id
        self.subagents = 0
        self.context: float | None = None
        self.title: Title | None = None
        self.result: Report | None = None  # of the last turn
        self.requests: dict[str, Request] = {}
        self._say, self._told = say, Told()
        self._reported: Report | None = None

    def begin(self) -> None:
        """Within a turn it changes nothing."""
        if self.turn is None:
            self.turn, self.result = f"turn-{next(_turns)}", None

    def end(self, result: Report) -> None:
        self.result = Report(result.state, result.message[:LONGEST_DETAIL])
        self.turn, self.remark = None, ""
        self.calls.clear()

    def plan(self, progress: Progress) -> None:
        self._told.new_progress = progress

    def ask(self, request: Request) -> None:
        """It replaces any that has the same id."""
        if self.requests.get(request.id) != request:
            self.withdraw(request.id)
            self.publish()
            self.requests[request.id] = request
            self._say(Ask(request))

    def withdraw(self, *request_ids: str) -> None:
        for request_id in request_ids:
            if self.requests.pop(request_id, None):
                self._say(Withdraw(request_id))

    def publish(self) -> None:
        report = self.result
        if self.turn or self.subagents:
            report = Report(State.RUNNING, self.remark, stop=self.turn if self.can_stop else None)
        if report and report != self._reported:
            self._reported = report
            self._say(report)
        for news in self._told.changes(self.title, Work(dict(self.calls), self.subagents, self.context)):
            self._say(news)
