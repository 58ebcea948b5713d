"""What we know of an app-server's threads, and what that means for the session of each row."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass, field

from hooks.codex import turn_news
from hooks.codex.adapter import REFUSED
from hooks.codex.server import dialect
from hooks.codex.server.dialect import Change, Item, ThreadStatus, Turn
from hooks.requests.links import real_path
from hooks.requests.project import Project
from hooks.sessions import events
from hooks.sessions.session import Session
from scenes.messages import Cue, News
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
    since: float  # At our first look, a turn that has ended before this wall time is no news.
    transcript: str = ""
    is_side_chat: bool = False
    family: "Family | None" = None  # None if it is hidden
    turn: Turn | None = None
    is_news: bool = True  # false for a turn that was over before we came
    subscribed: bool = False
    own_openings: int = 0  # our own subscriptions, of which the server has yet to tell us
    is_supervised: bool = True
    is_unread: bool = False  # by Codex's own reckoning
    plan: str = ""  # the one that this turn has proposed
    background: set[str] = field(default_factory=set)  # the items of commands that have outlasted their turn
    asked: dict[str, bool | None] = field(default_factory=dict)  # in this turn, by item or by MCP tool
    is_being_read: bool = False  # Its turn's end must wait until all that belongs to that has been told.
    is_cued: bool = False  # Its next turn is ours, and was not typed.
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

    @property
    def project(self) -> Project:
        """A subagent may have a directory of its own."""
        return Project(self.family.root.cwd if self.family else self.cwd, real_path)

    def tell(self, *heard: events.Event) -> None:
        if self.family:
            self.family.session.hear(*heard)

    def publish(self) -> None:
        if self.family:
            self.family.publish()

    def confirm(self, receipt: int, delivered: bool, reason: str = "") -> None:
        if self.family:
            self.family.session.confirm(receipt, delivered, reason)

    def take_settings(self, settings: dialect.Settings) -> None:
        approvals, reviewer = settings.approval_policy, settings.approvals_reviewer
        collaboration = settings.collaboration_mode.mode if settings.collaboration_mode else ""
        mode = turn_news.mode(approvals, reviewer, settings.sandbox_policy.type, collaboration)
        self.is_supervised = not mode.unsupervised
        if self.is_root:
            self.tell(mode)

    def begin_turn(self, is_first: bool) -> None:
        """A request can come before we know of our first turn."""
        if not is_first:
            self.items, self.asked, self.plan = {}, {}, ""
            if self.family and self.is_root and not self.is_cued:
                self.family.has_leftover = False  # Nobody can type a prompt behind a dialog.
        self.is_cued = False

    def begin(self, item: Item) -> None:
        if item.type == "commandExecution":
            self.calls[item.id] = str(item.command)[:LONGEST_UNWRAPPED]
        elif item.type == "mcpToolCall":
            self.calls[item.id] = item.tool_name
        elif item.type in _ITEM_WORDS:
            self.calls[item.id] = _ITEM_WORDS[item.type]


class Family:
    """A thread with its subagents and side chats, which share one terminal and so one row."""

    def __init__(
        self, root: KnownThread, say: Callable[[News], None], shows: Callable[[], bool | None]
    ) -> None:
        self.root, self.say, self.shows = root, say, shows
        self.session = Session(say)
        self.threads: list[KnownThread] = []
        self.send_cue: Callable[[Cue], None] | None = None
        self.was_left = False  # Its terminal has gone on to another chat.
        self.has_other_view = False  # A subagent has been on screen, and later switches go unreported.
        self.has_leftover = False  # A subagent's prompt that the pad has answered may still be on screen.
        self._blocker: str | None = None  # the id of a request that keeps the row's answers dark
        self._plan_turn: str | None = None  # the last whose plan has been asked about
        self._plan: str | None = None  # the id of that request, while it waits
        self._end: events.TurnEnded | None = None

    def is_in_sight(self) -> bool:
        """Nothing reports the closing of a side chat, until the server unloads it."""
        is_covered = self.has_other_view or any(each.is_side_chat for each in self.threads)
        return self.root in self.threads and not is_covered and bool(self.shows())

    def publish(self) -> None:
        self._follow_plan()
        if self.root in self.threads:
            self.session.hear(
                *self._turn_events(),
                events.WorkListed(self._work()),
                events.InBackground(sum(len(each.background) for each in self.threads)),
                events.Offered(Cue, self.send_cue if self.is_in_sight() else None),
            )
            self.session.publish()
            self.check_screen()

    def _follow_plan(self) -> None:
        """The terminal asks whether to implement it, and tells the server only that it has been read."""
        root, turn = self.root, self.root.turn
        is_open = root.plan and root.is_unread and not root.is_active and root in self.threads
        if not (is_open and turn and turn.status == dialect.COMPLETED and self.shows() is not False):
            if plan := self._plan:
                self._plan = None
                self.session.hear(events.Settled(plan))
        elif self._plan_turn != turn.id:
            request = turn_news.plan_request(turn.id, root.plan)
            self._plan_turn, self._plan = turn.id, request.id
            self.session.hear(events.Asked(request))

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
            self._end = None
            waits = next((state for flag, state in _WAITS.items() if flag in status.active_flags), None)
            return [
                events.TurnStarted(turn.id if turn and self.root.is_in_a_turn else None),
                events.Waiting(waits),
            ]
        if self.root.is_in_a_turn or self.root.may_go_on or self.root.is_being_read:
            return []  # The turn's outcome follows the status by a moment.
        if turn is None:
            end = events.TurnEnded(State.ERROR if status.type == dialect.SYSTEM_ERROR else State.IDLE, id="")
        elif turn.status == dialect.FAILED and (self.root.is_news or status.type == dialect.SYSTEM_ERROR):
            end = events.TurnEnded(State.ERROR, turn.error.message if turn.error else "", turn.id)
        elif self.root.was_refused:
            end = events.TurnEnded(State.CANCELLED, REFUSED, turn.id)
        else:
            said = next((item.message for item in reversed(turn.items) if item.message), "")
            state = _OUTCOMES.get(turn.status, State.IDLE) if self.root.is_news else State.IDLE
            end = events.TurnEnded(state, turn_news.result(self.root.plan, said), turn.id)
        # Told again, a result that the session has put aside would come back.
        before, self._end = self._end, end
        return [] if end == before else [end, events.Waiting(None)]

    def _work(self) -> list[events.WorkStarted]:
        """Only each thread's latest call counts, since an earlier one may be in the background."""
        others = [each for each in self.threads if each.is_active and not each.is_root]
        calls = [next(reversed(each.calls.items())) for each in (self.root, *others) if each.calls]
        return [
            *(events.WorkStarted(*call) for call in calls),
            *(events.WorkStarted(each.id, is_subagent=True) for each in others),
        ]
