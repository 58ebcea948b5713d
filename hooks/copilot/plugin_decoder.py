"""The events of Copilot's extension. Each pipe is one conversation, with its subagents."""

from collections.abc import Callable
from functools import partial
from typing import Any

from hooks.copilot import facts, opening, requests
from hooks.copilot.calls import Calls
from hooks.decoding.json_data import first_text
from hooks.plugin.decoder import NO_CONVERSATION, Plugin, PluginDecoder, Result
from hooks.requests import forms, wording
from hooks.sessions import events
from hooks.sessions.work import call_in_words, plan_in, share_of
from scenes.messages import Answer, Ask, Describe, Prompted, Stalled, Title, TurnOrder, Withdraw
from scenes.model import Prompt, Request, State
from scenes.working import LONGEST_WORDS

JOINS_WITHIN = 2.0  # seconds; after that, Copilot must be waiting for the user's consent
SETTLES_WITHIN = 0.5  # for the event of an answer that came before ours
_CONSENT = Request("consent", "Allow Cuelight's extension?", keyboard_only=True, prompt=Prompt.SHOWN)
# Each has a `.requested` and a `.completed`. Those with words here are only shown.
_DIALOGS = {
    "permission": "",
    "elicitation": "",
    "exit_plan_mode": "",
    "user_input": "A question",
    "auto_mode_switch": "Switch to another model?",
    "sampling": "Let an MCP server use the model?",
    "session_limits_exhausted": "Its limit is used up",
}
_METHODS = {
    "permission": "permissions.handlePendingPermissionRequest",
    "elicitation": "ui.handlePendingElicitation",
    "exit_plan_mode": "ui.handlePendingExitPlanMode",
}
_DISMISSALS: dict[str, dict[str, Any]] = {
    "elicitation": {"result": {"action": "cancel"}},
    "exit_plan_mode": {"response": {"approved": False}},
}


class Decoder(PluginDecoder):
    has_hooks = True
    event_types = (
        *("loading", "started", "failed", "screen", "tools_allowed"),  # from plugin.mjs
        *(f"{dialog}.{stage}" for dialog in _DIALOGS for stage in ("requested", "completed")),
        *("user.message", "assistant.turn_start", "assistant.message", "assistant.idle", "session.idle"),
        *("abort", "session.error", "tool.execution_start", "tool.execution_complete"),
        *("tool.user_requested", "session.compaction_start", "session.compaction_complete"),
        *(
            "session.mode_changed",
            "session.permissions_changed",
            "session.autopilot_stopped",
            "session.warning",
        ),
        *("subagent.started", "subagent.completed", "subagent.failed"),
        *("session.usage_info", "session.todos_changed", "session.title_changed", "session.context_changed"),
        *("model.call_failure", "assistant.turn_retry", "session.background_tasks_changed"),
    )

    def __init__(self, plugin: Plugin) -> None:
        super().__init__(plugin)
        self._id = self._directory = ""
        self._is_loading = self._shows_consent = False
        self._is_shown = self._allows_tools = False
        self._permission_mode, self._work_mode = "", "interactive"
        self._calls = Calls()
        self._result = events.TurnEnded(State.SUCCESS)  # if the turn were to end now
        self._is_opening = True  # No prompt has been sent yet.
        self._busy_with: set[str] = set()  # work that is no turn: a call, "compaction" or "autopilot"
        self._arguments: dict[str, Any] = {}  # by the id of the call
        self._pending: dict[str, tuple[str, dict[str, Any]]] = {}  # the dialog and what it asks, by id

    def hear(self, event: dict[str, Any]) -> None:
        match event.get("type"), event.get("data"):
            case "loading", _:
                self._is_loading = True
                self._plugin.say(NO_CONVERSATION, Withdraw(opening.TRUST.id))
                self._plugin.later(JOINS_WITHIN, self._show_consent)
            case "started", {"sessionId": str(session_id), "directory": str(directory)}:
                self._start(session_id, directory)
            case "failed", {"message": str(message)} if "denied permission" in message:
                self.close()
            case "started" | "failed", data:
                self.close()
                self._plugin.complain(f"its extension could not join the session: {data}")
            case "screen", {"shown": bool(is_shown)} if self._id:
                self._is_shown = is_shown
                if is_shown:
                    self._plugin.show(self._id)
            case str(kind), dict(data) if self._id:
                for call in self._calls.hear(event):
                    self._session(self._id).hear(*call.news(self._project(self._directory)))
                self._hear_any(kind, data, str(event.get("agentId") or ""))
                if not event.get("agentId"):
                    self._hear_other_work(kind, data)
                    self._hear_main(kind, data, is_retold=bool(event.get("again")))
                    self._hear_facts(kind, data)

    def _takes_cue(self, conversation: str) -> bool:
        return self._is_shown

    def close(self) -> None:
        if self._shows_consent:
            self._plugin.say(NO_CONVERSATION, Withdraw(_CONSENT.id))
        self._is_loading = self._shows_consent = False

    def _show_consent(self) -> None:
        if self._is_loading:
            self._shows_consent = True
            self._plugin.say(NO_CONVERSATION, Ask(_CONSENT))

    def _start(self, session_id: str, directory: str) -> None:
        self.close()
        self._id, self._directory = session_id, directory
        self._plugin.bring_forward(session_id)
        self._session(session_id)
        self._read_title()
        self._plugin.call("metadata.isProcessing", None, self._take_up_turn)
        self._plugin.call("permissions.pendingRequests", None, self._take_up_requests)
        self._plugin.call("permissions.getMode", None, lambda result: self._follow_mode(result.value))
        self._plugin.call("mode.get", None, lambda result: self._follow_mode({"newMode": result.value}))
        self._read_quota()
        self._list_background()

    def _take_up_turn(self, result: Result) -> None:
        match result.value:
            case {"processing": True}:
                self._session(self._id).hear(events.TurnStarted())
            case {"processing": False}:
                self._note_idle(self._id)

    def _take_up_requests(self, result: Result) -> None:
        match result.value:
            case {"items": list(items)}:
                for item in items:
                    if item["requestId"] not in self._pending:
                        self._asked("permission", item["requestId"], {"promptRequest": item["request"]})
            case _:
                self._fall_back(f"it does not list its requests as Cuelight expects {result.error}".strip())

    # What it says

    def _hear_any(self, kind: str, data: dict[str, Any], agent_id: str) -> None:
        session, (dialog, _, stage) = self._session(self._id), kind.rpartition(".")
        match kind, data:
            case _, {"requestId": str(request_id)} if dialog in _DIALOGS and stage == "completed":
                self._pending.pop(request_id, None)
                session.hear(events.Settled(request_id))
            case _, {"requestId": str(request_id)} if dialog in _DIALOGS:
                if not data.get("resolvedByHook"):
                    self._asked(dialog, request_id, data)
            case _ if dialog in _DIALOGS:
                self._fall_back(f"{kind} has no id")
            case "assistant.message", {"toolRequests": list(calls)}:  # A call can ask before it has started.
                self._arguments |= {call["toolCallId"]: call.get("arguments") for call in calls}
            case "tool.execution_start", {"toolCallId": str(call_id), "toolName": str(tool)} if (
                tool != requests.SUBAGENT_TOOL
            ):
                words = call_in_words(tool, data.get("arguments"), tool == requests.SHELL_TOOL)
                session.hear(events.WorkStarted(call_id, words))
            case "tool.execution_complete", {"toolCallId": str(call_id)}:
                self._arguments.pop(call_id, None)
                session.hear(events.WorkEnded(call_id))
            case "subagent.started", _:
                session.hear(events.WorkStarted(agent_id, is_subagent=True))
            case "subagent.completed" | "subagent.failed", _:
                session.hear(events.WorkEnded(agent_id))
            case "session.idle", _:  # unlike `assistant.idle`, it waits for all that runs in the background
                session.hear(events.WorkListed([]))

    def _hear_other_work(self, kind: str, data: dict[str, Any]) -> None:
        """Autopilot goes idle between its turns, so their results are held back until it stops."""
        session = self._session(self._id)
        match kind, data:
            case "tool.user_requested", {"toolCallId": str(call_id), "toolName": str(tool)}:
                self._busy_with.add(call_id)
                session.hear(events.WorkStarted(call_id, call_in_words(tool, data.get("arguments"), True)))
            case "tool.execution_complete", {"toolCallId": str(call_id)}:
                self._busy_with.discard(call_id)
            case "session.compaction_start", _ if data.get("trigger") != requests.IN_THE_BACKGROUND:
                self._busy_with.add("compaction")
            case "session.compaction_complete", _:
                self._busy_with.discard("compaction")
            case ("user.message", {"agentMode": "autopilot"}) | (_, {"newMode": "autopilot"}) if (
                session.turn or kind == "user.message"
            ):
                self._busy_with.add("autopilot")
            case "session.autopilot_stopped" | "session.mode_changed" | "session.idle" | "abort", _:
                self._busy_with.discard("autopilot")
        if kind in ("user.message", "session.permissions_changed", "session.idle") and self._is_opening:
            self._is_opening = False
            self._plugin.say(NO_CONVERSATION, Withdraw(opening.AUTOPILOT.id))
        session.hear(events.Busy(bool(self._busy_with)))

    def _hear_facts(self, kind: str, data: dict[str, Any]) -> None:
        session = self._session(self._id)
        match kind:
            case "model.call_failure" if session.turn and not data.get("initiator"):
                session.hear(facts.stall(data))
            case "assistant.turn_retry" | "assistant.message":
                session.hear(Stalled())
            case "session.permissions_changed" | "session.mode_changed" | "tools_allowed":
                self._allows_tools |= kind == "tools_allowed"
                self._follow_mode(data)
            case "assistant.idle":
                self._read_quota()
                self._list_background()
            case "session.background_tasks_changed" if not session.turn:  # Each command sends a dozen.
                self._list_background()

    def _hear_main(self, kind: str, data: dict[str, Any], is_retold: bool) -> None:
        session = self._session(self._id)
        match kind, data:
            case "user.message" | "assistant.turn_start", _:
                if kind == "user.message" and not data.get("source") and data.get("delivery") != "queued":
                    self._plugin.bring_forward(self._id)
                if session.turn and self._result.state is State.CANCELLED:  # a queued prompt follows at once
                    session.hear(self._result)
                    session.publish()
                is_new = not session.turn
                if is_new or self._result.state is State.ERROR:
                    self._result = events.TurnEnded(State.SUCCESS)
                session.hear(events.TurnStarted())
                if (is_new or kind == "user.message") and not is_retold:
                    is_own = data.get("source") not in (None, "user") or data.get("isAutopilotContinuation")
                    session.hear(Prompted("" if is_own else first_text(data, "content")))
            case "assistant.message", {"content": str(text)} if self._result.state is State.SUCCESS:
                self._result = events.TurnEnded(State.SUCCESS, text)
            case "abort", _:
                self._result = events.TurnEnded(State.CANCELLED)
            case "session.error", _:
                self._result = events.TurnEnded(State.ERROR, str(data.get("message") or ""))
            case "session.warning", {"warningType": "policy_blocked", "originatingMessageId": _}:
                self._result = events.TurnEnded(State.ERROR, str(data.get("message") or ""))
                if not session.turn:  # A hook has refused the prompt.
                    session.hear(self._result)
            case "permission.completed", {"result": {"kind": "denied-interactively-by-user", **rest}}:
                if not rest.get("feedback"):  # A rejection with no feedback ends the turn.
                    self._result = events.TurnEnded(State.CANCELLED)
            case "assistant.idle" | "session.idle", _ if session.turn:
                session.hear(events.TurnEnded(State.CANCELLED) if data.get("aborted") else self._result)
            case "session.usage_info", {"currentTokens": used, "tokenLimit": window}:
                session.hear(events.ContextUsed(share_of(used, window)))
            case "session.todos_changed", _:
                self._plugin.call("plan.readSqlTodos", None, self._follow_plan)
            case "session.title_changed", _:
                self._read_title()
            case "session.context_changed", {"cwd": str(directory)}:
                self._directory = directory
                self._plugin.say(self._id, Describe(cwd=directory))

    def _asked(self, dialog: str, request_id: str, asked: dict[str, Any]) -> None:
        self._pending[request_id] = dialog, asked
        if dialog == "permission":
            call = asked.get("permissionRequest") or asked.get("promptRequest")
            arguments = self._arguments.get(str(call.get("toolCallId"))) if isinstance(call, dict) else None
            request = requests.approval(request_id, asked, arguments, self._project(self._directory))
        elif dialog == "elicitation":
            request = requests.question(request_id, asked)
        elif dialog == "exit_plan_mode":
            request = requests.plan(request_id, asked)
        else:
            request = forms.unusable(request_id, str(asked.get("question") or _DIALOGS[dialog]))
        self._offer(self._id, request)

    def _follow_plan(self, result: Result) -> None:
        match result.value:
            case {"rows": rows}:
                self._session(self._id).hear(*plan_in(rows, "title"))

    def _follow_mode(self, change: Any) -> None:
        if isinstance(change, dict):
            self._permission_mode = first_text(change, "mode") or self._permission_mode
            self._work_mode = first_text(change, "newMode") or self._work_mode
            self._session(self._id).hear(
                facts.mode(self._permission_mode, self._work_mode, self._allows_tools)
            )

    def _read_quota(self) -> None:
        session = self._session(self._id)
        self._plugin.call("quota.get", None, lambda result: session.hear(facts.quota(result.value)))

    def _list_background(self) -> None:
        session = self._session(self._id)
        self._plugin.call("tasks.list", None, lambda result: session.hear(facts.background(result.value)))

    def _read_title(self) -> None:
        def heard(result: Result) -> None:
            match result.value:
                case {"workspace": {"name": str(name), "user_named": True}}:
                    self._session(self._id).hear(Title(name[:LONGEST_WORDS]))

        self._plugin.call("metadata.snapshot", None, heard)

    # What we tell it

    def _answer(self, conversation: str, request: Request, answer: Answer) -> None:
        dialog, asked = self._pending[request.id]
        feedback = {"feedback": wording.rejection(answer.reason)}  # with none, a rejection ends the turn
        reply: dict[str, Any]
        if dialog == "permission":
            reply = {"result": {"kind": "approve-once"} if answer.approves else {"kind": "reject"} | feedback}
        elif dialog == "elicitation":
            reply = {"result": {"action": "accept", "content": requests.content_for(asked, answer)}}
        else:
            approval = {"approved": True, "selectedAction": requests.INTERACTIVE, "autoApproveEdits": False}
            reply = {"response": approval if answer.approves else {"approved": False} | feedback}
        self._order(
            _METHODS[dialog],
            {"requestId": request.id} | reply,
            answer.receipt,
            partial(self._show_if_open, request),
        )

    def _stop(self, conversation: str, order: TurnOrder) -> None:
        """An interrupt cancels permissions, but would leave any other dialog up with nothing behind it."""
        for request_id, (dialog, _) in self._pending.items():
            if dialog in _DISMISSALS:
                argument = {"requestId": request_id} | _DISMISSALS[dialog]
                self._plugin.call(_METHODS[dialog], argument, lambda result: None)
        # Unlike `abort` it keeps what the user has queued, as Esc does.
        self._order("interruptMainTurn", {"flushQueued": True}, order.receipt, lambda: None)

    def _order(self, method: str, argument: Any, receipt: int, on_failure: Callable[[], None]) -> None:
        def heard(result: Result) -> None:
            match result.value:
                case {"success": bool(has_landed)} | {"interrupted": bool(has_landed)}:
                    pass  # False means that it had ended already.
                case _:
                    has_landed = False
                    self._fall_back(f"it refused a call to {method} ({result.error or result.value})")
            self._session(self._id).confirm(receipt, has_landed)
            if not has_landed:
                self._plugin.later(SETTLES_WITHIN, on_failure)

        self._plugin.call(method, argument, heard)

    def _show_if_open(self, request: Request) -> None:
        if request.id in self._pending:
            self._fall_back("it did not take an answer")
            self._offer(self._id, request)
