"""What we know of an app-server's threads, and what that means for the session of each row."""

import uuid
from dataclasses import dataclass, field

from hooks.codex.adapter import REFUSED
from hooks.codex.server import dialect
from hooks.codex.server.dialect import Change, Item, ThreadStatus, Turn
from hooks.sessions import events
from hooks.sessions.session import Session
from scenes.model import Prompt, Request, State
from scenes.words.commands import LONGEST_UNWRAPPED

_UNKNOWN_PROMPT = "Codex is showing a prompt that the pad cannot follow"
_OUTCOMES = {
    dialect.COMPLETED: State.SUCCESS,
    dialect.INTERRUPTED: State.CANCELLED,
    dialect.FAILED: State.ERROR,
}
_WAITS = {dialect.ON_APPROVAL: State.WAITING_FOR_APPROVAL, dialect.ON_USER_INPUT: State.WAITING_FOR_REPLY}
_ITEM_WORDS = {
    "fileChange": "Editing files",
    "webSearch": "Searching the web",
    "contextCompaction": "Compacting",
}


@dataclass
class OpenRequest:
    server_id: int | str
    queue: str | None  # Codex shows the oldest of one queue, but a newer queue covers an older one.
    receipt: int | None = None  # set once we have answered it


@dataclass(eq=False)
class KnownThread:
    id: str
    status: ThreadStatus
    cwd: str
    is_named: bool
    family: "Family | None" = None  # None if it is hidden
    turn: Turn | None = None
    subscribed: bool = False
    has_goal: bool = False  # Codex then starts one turn after another.
    may_go_on: bool = False  # Its goal's next turn is due, so the end of this one is no result.
    was_refused: bool = False  # Nothing at all has happened in this turn.
    items: dict[str, list[Change]] = field(default_factory=dict)  # of this turn
    calls: dict[str, str] = field(default_factory=dict)  # those that are running, in words
    questions: set[str] = field(default_factory=set)  # the ids of this turn's asynchronous ones
    requests: dict[str, OpenRequest] = field(default_factory=dict)

    @property
    def is_root(self) -> bool:
        return self.family is not None and self.family.root is self

    @property
    def is_active(self) -> bool:
        return self.status.type == dialect.ACTIVE

    @property
    def is_in_a_turn(self) -> bool:
        return self.turn is not None and self.turn.status == dialect.IN_PROGRESS

    def tell(self, *heard: events.Event) -> None:
        if self.family:
            self.family.session.hear(*heard)

    def confirm(self, receipt: int, delivered: bool) -> None:
        if self.family:
            self.family.session.confirm(receipt, delivered)

    def begin(self, item: Item) -> None:
        if item.type == "commandExecution":
            self.calls[item.id] = str(item.command)[:LONGEST_UNWRAPPED]
        elif item.type == "mcpToolCall":
            self.calls[item.id] = f"mcp__{item.server}__{item.tool}"
        elif item.type in _ITEM_WORDS:
            self.calls[item.id] = _ITEM_WORDS[item.type]


class Family:
    """A thread with its subagents and side chats, which share one terminal and so one row."""

    def __init__(self, root: KnownThread, session: Session) -> None:
        self.root, self.session = root, session
        self.threads: list[KnownThread] = []
        self.has_leftover = False  # A subagent's prompt that the pad has answered may still be on screen.
        self._blocker: str | None = None  # the id of a request that keeps the row's answers dark

    def publish(self) -> None:
        if self.root in self.threads:
            self.session.hear(*self._turn_events(), events.WorkListed(self._work()))
            self.session.publish()
            self.check_screen()

    def check_screen(self) -> None:
        """While we cannot tell which prompt the terminal shows, a request of ours goes in front."""
        asked = [each for thread in self.threads for each in thread.requests.values()]
        is_unclear = self.root in self.threads and (
            (self.has_leftover and any(each.receipt is None for each in asked))
            or (len(asked) > 1 and not all(each.queue and each.queue == asked[0].queue for each in asked))
            # A side chat takes no subscribers, so we hear that it waits but not for what.
            or any(
                not each.is_root and each.status.active_flags and not each.subscribed for each in self.threads
            )
        )
        if is_unclear and not self._blocker:
            self._blocker = uuid.uuid4().hex
            request = Request(
                self._blocker, _UNKNOWN_PROMPT, keyboard_only=True, prompt=Prompt.SHOWN, rank=-1
            )
            self.session.hear(events.Asked(request))
        elif self._blocker and not is_unclear:
            blocker, self._blocker = self._blocker, None
            self.session.hear(events.Settled(blocker))

    def _turn_events(self) -> list[events.Event]:
        status, turn = self.root.status, self.root.turn
        if self.root.is_active:
            waits = next((state for flag, state in _WAITS.items() if flag in status.active_flags), None)
            return [
                events.TurnStarted(turn.id if turn and self.root.is_in_a_turn else None),
                events.Waiting(waits),
            ]
        if self.root.is_in_a_turn or self.root.may_go_on:
            return []  # The turn's outcome follows the status by a moment.
        if turn is None:
            end = events.TurnEnded(State.ERROR if status.type == dialect.SYSTEM_ERROR else State.IDLE, id="")
        elif turn.status == dialect.FAILED:
            end = events.TurnEnded(State.ERROR, turn.error.message if turn.error else "", turn.id)
        elif self.root.was_refused:
            end = events.TurnEnded(State.CANCELLED, REFUSED, turn.id)
        else:
            said = next((item.message for item in reversed(turn.items) if item.message), "")
            end = events.TurnEnded(_OUTCOMES.get(turn.status, State.IDLE), said, turn.id)
        return [end, events.Waiting(None)]

    def _work(self) -> list[events.WorkStarted]:
        """Only each thread's latest call counts, since an earlier one may be in the background."""
        others = [each for each in self.threads if each.is_active and not each.is_root]
        calls = [next(reversed(each.calls.items())) for each in (self.root, *others) if each.calls]
        return [
            *(events.WorkStarted(*call) for call in calls),
            *(events.WorkStarted(each.id, is_subagent=True) for each in others),
        ]
