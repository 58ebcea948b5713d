"""Every name and shape of the app-server protocol that Cuelight relies on.

The server is experimental, so a test holds this file against the schema that Codex generates.
"""

import json
import re
from typing import Any, ClassVar, Generic, TypeVar

from msgspec import Struct, field

from hooks.codex.turn_news import REPLY_TAG
from hooks.requests.forms import Option
from scenes.messages import Answer
from scenes.turns.result import within_limit

Result = TypeVar("Result")
Entry = TypeVar("Entry")

INITIALIZED = "initialized"
UNWANTED = [
    "item/agentMessage/delta",
    "item/plan/delta",
    "item/commandExecution/outputDelta",
    "item/fileChange/outputDelta",
    "item/reasoning/summaryTextDelta",
    "item/reasoning/textDelta",
    "turn/diff/updated",
]

ACTIVE, NOT_LOADED, SYSTEM_ERROR = "active", "notLoaded", "systemError"
ON_APPROVAL, ON_USER_INPUT = "waitingOnApproval", "waitingOnUserInput"
IN_PROGRESS, COMPLETED, INTERRUPTED, FAILED = "inProgress", "completed", "interrupted", "failed"
DECLINED, USERS_OWN = "declined", "userShell"  # of a command
ACCEPT, DECLINE = "accept", "decline"
TRUSTED = ("trusted", "managed")

_STAMP = re.compile(r"([0-9a-f]{8})-([0-9a-f]{4})-7")


class Shape(Struct, rename="camel"):
    pass


class ThreadStatus(Shape):
    type: str
    active_flags: list[str] = []


class ChangeKind(Struct):  # the one shape whose keys are not in camel case
    type: str
    move_path: str | None = None


class Change(Shape):
    path: str
    kind: ChangeKind
    diff: str = ""


class AsyncQuestion(Shape):
    title: str
    options: list[str] | None = None


class Item(Shape):
    type: str
    id: str = ""
    text: Any = None
    changes: list[Change] = []
    questions: list[AsyncQuestion] | None = None  # The turn goes on, and no request is made.
    content: Any = None
    status: Any = None
    command: Any = None
    cwd: Any = None
    source: Any = None
    server: Any = None  # This and the next two are those of an MCP call.
    tool: Any = None
    arguments: Any = None

    def __post_init__(self) -> None:
        if isinstance(self.text, str):  # Otherwise a long answer would lose its end.
            self.text = within_limit(self.text)

    @property
    def typed(self) -> str:
        parts = self.content if self.type == "userMessage" and isinstance(self.content, list) else []
        return "".join(str(part.get("text") or "") for part in parts if isinstance(part, dict))

    @property
    def plan(self) -> str:
        return self.text if self.type == "plan" and isinstance(self.text, str) else ""

    @property
    def tool_name(self) -> str:
        return f"mcp__{self.server}__{self.tool}"

    @property
    def message(self) -> str:
        return self.text if self.type == "agentMessage" and isinstance(self.text, str) else ""


class TurnError(Shape):
    message: str = ""
    codex_error_info: Any = None

    @property
    def http_status(self) -> Any:
        causes = self.codex_error_info.values() if isinstance(self.codex_error_info, dict) else ()
        return next((each.get("httpStatusCode") for each in causes if isinstance(each, dict)), None)


class Turn(Shape):
    id: str
    status: str
    items: list[Item] = []
    error: TurnError | None = None
    started_at: int | None = None
    completed_at: int | None = None
    duration_ms: int | None = None

    @property
    def ended(self) -> float:
        """Its times are whole seconds, but its id is a UUID that begins with one in milliseconds."""
        stamp = _STAMP.match(self.id)
        exact = int("".join(stamp.groups()), 16) + self.duration_ms if stamp and self.duration_ms else 0
        return max(self.completed_at or 0, exact / 1000)


class Thread(Shape):
    id: str
    status: ThreadStatus
    cwd: str = ""
    path: str | None = None  # of its transcript
    name: str | None = None
    ephemeral: bool = False
    thread_source: Any = None
    parent_thread_id: str | None = None
    forked_from_id: str | None = None
    turns: list[Turn] = []

    @property
    def shares_terminal_with(self) -> str | None:
        """For a subagent, and for a `/side` chat, whose closing nothing reports."""
        is_side_chat = self.thread_source == "tui_side_chat" or (self.ephemeral and not self.is_hidden)
        return self.parent_thread_id or (self.forked_from_id if is_side_chat else None)

    @property
    def is_hidden(self) -> bool:
        return self.ephemeral and self.thread_source != "user" and self.parent_thread_id is None


class ReadState(Shape):
    """A terminal marks a chat as read while it shows that, has the focus, and has no dialog open."""

    revision: str
    first_unread: Any = None


class Sandbox(Struct, frozen=True):
    type: str


class Collaboration(Shape):
    mode: str


class Settings(Shape):
    approval_policy: Any
    approvals_reviewer: str
    sandbox_policy: Sandbox
    collaboration_mode: Collaboration | None = None


# What we ask of the server, and what comes back


class RpcCall(Shape, Generic[Result]):
    method: ClassVar[str]
    result: ClassVar[Any] = Any


class Page(Shape, Generic[Entry]):
    data: list[Entry]


class ThreadResult(Shape):
    thread: Thread
    read_state: ReadState | None = None


class Subscription(Shape):
    """A server that does not say its mode can still be followed and answered."""

    thread: Thread
    approval_policy: Any = None
    approvals_reviewer: str = "user"
    sandbox: Sandbox = Sandbox("")
    collaboration_mode: Collaboration | None = None

    @property
    def settings(self) -> Settings:
        return Settings(self.approval_policy, self.approvals_reviewer, self.sandbox, self.collaboration_mode)


class Submission(Shape):
    id: str


class Queued(Shape):
    queued_submission: Submission


class Deletion(Shape):
    deleted: bool


class BackgroundTerminal(Shape):
    item_id: str
    process_id: str
    command: str
    cwd: str


class ItemEntry(Shape):
    item: Item


class Hook(Shape):
    trust_status: str
    enabled: bool
    command: str | None = None


class HooksOfFolder(Shape):
    hooks: list[Hook]
    warnings: list[str]


class Account(Shape):
    requires_openai_auth: bool
    account: Any = None


class Config(Shape):
    config: Any


class Initialize(RpcCall[Any]):
    method = "initialize"
    client_info: dict[str, str]
    capabilities: dict[str, Any] = {}


def initialize() -> Initialize:
    capabilities = {"experimentalApi": True, "optOutNotificationMethods": UNWANTED}
    return Initialize({"name": "cuelight", "version": "1"}, capabilities)


class ListLoaded(RpcCall[Page[str]]):
    method, result = "thread/loaded/list", Page[str]


class ReadThread(RpcCall[ThreadResult]):
    method, result = "thread/read", ThreadResult
    thread_id: str


class MarkUnread(RpcCall[Any]):
    method = "thread/readState/update"
    thread_id: str
    expected_revision: str
    operation: dict[str, str] = field(default_factory=lambda: {"type": "unread"})


class Subscribe(RpcCall[Subscription]):
    """Whoever makes this call, every client is then told the thread's goal, or that it has none."""

    method, result = "thread/resume", Subscription
    thread_id: str
    exclude_turns: bool = True


class Unsubscribe(RpcCall[Any]):
    method = "thread/unsubscribe"
    thread_id: str


class LatestTurn(RpcCall[Page[Turn]]):
    method, result = "thread/turns/list", Page[Turn]
    thread_id: str
    limit: int = 1


class LatestItems(RpcCall[Page[ItemEntry]]):
    """Only those that are complete."""

    method, result = "thread/items/list", Page[ItemEntry]
    thread_id: str
    turn_id: str
    sort_direction: str = "desc"
    limit: int = 100


class Steer(RpcCall[Any]):
    method = "turn/steer"
    thread_id: str
    expected_turn_id: str
    input: list[Any] = []


class Interrupt(RpcCall[Any]):
    method = "turn/interrupt"
    thread_id: str
    turn_id: str


class Queue(RpcCall[Queued]):
    """It starts a turn at once if there is none, unless the last one was interrupted."""

    method, result = "thread/queue/add", Queued
    thread_id: str
    client_user_message_id: str
    input: list[Any] = []


class StartQueued(RpcCall[Any]):
    """It is declined during a turn, which `turn/start` would join."""

    method = "thread/queue/start"
    thread_id: str
    queued_submission_id: str


class DeleteQueued(RpcCall[Deletion]):
    method, result = "thread/queue/delete", Deletion
    thread_id: str
    queued_submission_id: str


class ListTerminals(RpcCall[Page[BackgroundTerminal]]):
    method, result = "thread/backgroundTerminals/list", Page[BackgroundTerminal]
    thread_id: str


class EndTerminal(RpcCall[Any]):
    method = "thread/backgroundTerminals/terminate"
    thread_id: str
    process_id: str


class ListHooks(RpcCall[Page[HooksOfFolder]]):
    method, result = "hooks/list", Page[HooksOfFolder]
    cwds: list[str]


class ReadAccount(RpcCall[Account]):
    method, result = "account/read", Account


class ReadConfig(RpcCall[Config]):
    method, result = "config/read", Config


# What the server tells us


class ThreadStarted(Shape):
    thread: Thread


class AboutThread(Shape):
    thread_id: str


class StatusChanged(AboutThread):
    status: ThreadStatus


class Renamed(AboutThread):
    thread_name: str | None = None


class Closed(AboutThread):
    pass


class TurnChanged(AboutThread):
    turn: Turn


class ItemStarted(AboutThread):
    item: Item


class ItemCompleted(AboutThread):
    item: Item


class PlanChanged(AboutThread):
    plan: Any = None


class Tokens(Shape):
    total_tokens: Any = None


class Usage(Shape):
    last: Tokens = field(default_factory=Tokens)
    model_context_window: Any = None


class UsageChanged(AboutThread):
    token_usage: Usage = field(default_factory=Usage)


class Goal(Shape):
    status: str


class GoalChanged(AboutThread):
    goal: Goal
    turn_id: str | None = None


class GoalCleared(AboutThread):
    pass


class Resolved(AboutThread):
    request_id: int | str


class ReadStateChanged(AboutThread):
    read_state: ReadState


class SettingsChanged(AboutThread):
    thread_settings: Settings


class Trouble(AboutThread):
    error: TurnError
    will_retry: bool


class Limit(Shape):
    used_percent: Any
    window_duration_mins: int | None = None
    resets_at: int | None = None


class Limits(Shape):
    primary: Limit | None = None
    secondary: Limit | None = None


class LimitsChanged(Shape):
    rate_limits: Limits

    @property
    def windows(self) -> list[tuple[Any, Any, Any]]:
        limits = filter(None, (self.rate_limits.primary, self.rate_limits.secondary))
        return [(each.window_duration_mins, each.used_percent, each.resets_at) for each in limits]


Notification = ThreadStarted | LimitsChanged | AboutThread

NOTIFICATIONS: dict[str, type[Notification]] = {
    "error": Trouble,
    "account/rateLimits/updated": LimitsChanged,
    "thread/started": ThreadStarted,
    "thread/readState/changed": ReadStateChanged,
    "thread/settings/updated": SettingsChanged,
    "thread/status/changed": StatusChanged,
    "thread/name/updated": Renamed,
    "thread/closed": Closed,
    "thread/goal/updated": GoalChanged,
    "thread/goal/cleared": GoalCleared,
    "turn/started": TurnChanged,
    "turn/completed": TurnChanged,
    "item/started": ItemStarted,
    "item/completed": ItemCompleted,
    "turn/plan/updated": PlanChanged,
    "thread/tokenUsage/updated": UsageChanged,
    "serverRequest/resolved": Resolved,
}


# What the server asks of a person


class NetworkTarget(Shape):
    host: str


class CommandApproval(AboutThread):
    item_id: str = ""
    kind: str = "command"
    environment_id: str | None = None
    command: str | None = None
    cwd: str | None = None
    reason: str | None = None
    additional_permissions: Any = None
    network_approval_context: NetworkTarget | None = None


class FileApproval(AboutThread):
    item_id: str
    turn_id: str
    reason: str | None = None
    grant_root: str | None = None  # Accepting would grant it for the rest of the session.


class Question(Shape):
    id: str
    question: str
    is_secret: bool = False
    options: list[Option] | None = None


class UserInput(AboutThread):
    questions: list[Question]


class Elicitation(AboutThread):
    """Codex asking whether an MCP tool may run, or a form of that server's own."""

    server_name: str
    message: str = ""
    environment_id: str | None = None
    meta: Any = field(default=None, name="_meta")


REQUESTS: dict[str, type[AboutThread]] = {
    "item/commandExecution/requestApproval": CommandApproval,
    "item/fileChange/requestApproval": FileApproval,
    "item/tool/requestUserInput": UserInput,
    "mcpServer/elicitation/request": Elicitation,
}
FOR_PROGRAMS = {"item/tool/call"}  # The terminal answers these itself, and nobody waits.


def verdict(answer: Answer) -> dict[str, Any]:
    return {"decision": ACCEPT if answer.approves else DECLINE}


def tool_verdict(answer: Answer) -> dict[str, Any]:
    return {"action": ACCEPT, "content": {}} if answer.approves else {"action": DECLINE}


def text_input(text: str) -> list[dict[str, str]]:
    return [{"type": "text", "text": text}]


def question_id(item_id: str, position: int) -> str:
    return json.dumps(["request_user_input_async", item_id, position], separators=(",", ":"))


def async_answer(asked: str, question: AsyncQuestion, answer: str) -> list[dict[str, str]]:
    """What the terminal would send. Any other text would leave the question on its screen."""
    fields = {"answer": answer, "question": question.title, "questionItemId": asked}
    reply = json.dumps([fields], ensure_ascii=False).replace("</", "<\\/")  # no text may close the tag
    return text_input(f"<{REPLY_TAG}>\n{reply}\n</{REPLY_TAG}>")


def answers(given: dict[str, list[str]]) -> dict[str, Any]:
    """By the id of each question."""
    return {"answers": {question: {"answers": words} for question, words in given.items()}}
