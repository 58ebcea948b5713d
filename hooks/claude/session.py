"""Claude Code's hook events and status file, joined into one account of a conversation.

Its dialog stays up while a hook blocks, and a hook lives on after a keyboard Yes. So most of the work
here is learning that a request has been settled elsewhere.
"""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec.structs import replace

from hooks.claude import modes
from hooks.claude.audience import audience
from hooks.claude.dialog_proof import DIALOG_LAG, opened_with
from hooks.claude.requests import decisions_for, request_for
from hooks.claude.status import Status, status_in
from hooks.claude.tools import ClaudeContext
from hooks.feed import Observed
from hooks.patience import Audience
from hooks.payload import Payload
from hooks.session import Asked, Call, HookSession, Say, ToolCall, new_id, permission
from scenes.messages import Describe, End, Order, Receipt, Report, Stop, Withdraw
from scenes.model import Prompt, State

BACKGROUND_WAIT = 15.0  # a background subagent's dialog is withheld for as long as its hook blocks
RACE = 0.25  # hooks that start this close together may be out of order
REMEMBERED = 256

_STOPPED = "Stopped from Cuelight."
_INTERRUPT = permission({"behavior": "deny", "message": _STOPPED, "interrupt": True})
_END_TURN: dict[str, Any] = {"continue": False, "stopReason": _STOPPED}
_SKIP_TOOL = {
    "hookEventName": "PreToolUse",
    "permissionDecision": "deny",
    "permissionDecisionReason": _STOPPED,
}
_STOP_REPLIES = {
    "PermissionRequest": _INTERRUPT,
    "PreToolUse": _END_TURN | {"hookSpecificOutput": _SKIP_TOOL},  # without the deny the tool still runs
    "PostToolBatch": _END_TURN,
}
_NOTIFIED_WAITS = {
    "permission_prompt": State.WAITING_FOR_APPROVAL,
    "agent_needs_input": State.WAITING_FOR_REPLY,
    "elicitation_dialog": State.WAITING_FOR_REPLY,
}
_STATUS_WAITS = {"permission prompt": State.WAITING_FOR_APPROVAL, "input needed": State.WAITING_FOR_REPLY}
_SUBAGENT_TOOLS = ("Agent", "Task")


@dataclass(eq=False)
class Dialog(Asked):
    started: float
    tool_use_id: str | None
    waiting_since: float | None = None  # of the status that was seen while it was on screen

    @property
    def on_screen(self) -> bool:
        return self.prompt is Prompt.SHOWN or self.call is None


@dataclass
class OpenTurn:
    id: str
    started: float
    stop_receipt: int | None = None


class ClaudeSession(HookSession):
    has_file_feed = True

    def __init__(self, say: Say, assumed: State | None = None) -> None:
        """`assumed` is a state that the row has kept from an earlier daemon, and that may be over."""
        super().__init__(say)
        self._turn: OpenTurn | None = None
        self._outcome: Report | None = None
        self._stopping = False
        self._unknown_dialog: Report | None = None  # one that no hook stands for
        self._explained_until = 0.0
        self._status: Status | None = None
        self._published = Report(assumed) if assumed else None
        self._tool_calls: dict[str, ToolCall] = {}
        self._background: list[str] = []
        self._project = self._directory = ""
        self._chosen_mode = modes.MANUAL

    def audience(self, call: Call) -> Audience:
        variable, is_job = call.context.variable, bool(call.agent.origin.job)
        attended, entrypoint = variable("CLAUDE_CODE_SESSION_ATTENDED"), variable("CLAUDE_CODE_ENTRYPOINT")
        return audience(attended, entrypoint, is_job, call.agent.arguments())

    def hear(self, payload: Payload, call: Call) -> None:
        event, is_main = payload.hook_event_name, payload.agent_id is None
        if _opens_a_job(payload, call):
            call.reply()  # it may be in mid-turn, so its start does not mean that it is idle
            return
        if is_main:
            self._directory = payload.cwd or self._directory
            self._project = self._project or self._directory
            self._follow_mode(payload, call)
        if self._stopping and is_main and event in _STOP_REPLIES:
            self._land_stop(call, _STOP_REPLIES[event])
            return
        if event != "PermissionRequest":
            call.reply()
        if event == "SessionEnd":
            if is_main:
                self._end_turn(State.IDLE)
                self._say(End())
            return
        self._say(Describe(cwd=(payload.cwd or "") if is_main else ""))
        self._follow_tools(payload)
        if event == "Notification":
            self._notified(payload)
        elif is_main:
            self._follow_turn(payload, call.context.started)
        if event == "PermissionRequest":
            self._open_dialog(payload, call)
        self._publish()

    def observe(self, observed: Observed) -> None:
        if not (status := status_in(observed)):
            return
        changed, self._status = status != self._status, status
        if status.status == "busy" and not (self._turn or self._outcome):  # we have joined in mid-turn
            self._turn = OpenTurn(new_id(), status.since)
        waiting = status.status == "waiting"
        dialogs = [dialog for dialog in self._dialogs() if dialog.on_screen]
        closed = [dialog for dialog in dialogs if _has_closed(dialog, status)]
        self._withdraw(lambda asked: asked in closed)
        for dialog in dialogs:
            if waiting and dialog.waiting_since is None and status.since > dialog.started - DIALOG_LAG:
                dialog.waiting_since = status.since

        if changed and not waiting:
            self._unknown_dialog = None
        elif waiting and len(closed) < len(dialogs):
            self._explained_until = max(self._explained_until, status.since)
        elif waiting and status.since > self._explained_until and status.waiting_for in _STATUS_WAITS:
            self._unknown_dialog = self._unknown_dialog or Report(_STATUS_WAITS[status.waiting_for])
        if self._turn and status.status in ("idle", "shell") and status.since > self._turn.started:
            self._end_turn(State.CANCELLED)  # Esc fires no hook
        self._publish()

    def obey(self, order: Order) -> None:
        if not isinstance(order, Stop):
            super().obey(order)
            for dialog in self._dialogs():  # handed back behind another dialog, it leaves the status as it is
                if dialog.prompt is Prompt.HIDDEN and dialog.on_screen and self._status:
                    behind = self._status.since if self._status.status == "waiting" else None
                    dialog.waiting_since = dialog.waiting_since or behind
        elif self._turn is None or self._turn.id != order.turn:
            self._say(Receipt(order.receipt, delivered=False))
        else:
            self._stopping, self._turn.stop_receipt = True, order.receipt
            for dialog in self._dialogs():
                if dialog.call and dialog.tool_call.agent_id is None:
                    call, dialog.call = dialog.call, None
                    self._land_stop(call, _INTERRUPT)
                    break

    # The main agent's turn

    def _follow_turn(self, payload: Payload, now: float) -> None:
        event, said = payload.hook_event_name, payload.last_assistant_message or ""
        if event == "SessionStart" and payload.source != "compact":
            self._end_turn(State.IDLE)
        elif event == "Stop":
            self._end_turn(State.SUCCESS, said)
        elif event == "StopFailure":
            self._end_turn(State.ERROR, said or str(payload.error or ""))
        elif event == "UserPromptSubmit":
            self._end_turn(State.IDLE)
            self._turn, self._stopping = OpenTurn(new_id(), now), False
        elif event in ("PreToolUse", "PermissionRequest") or (
            event.startswith("PostTool") and self._outcome is None
        ):
            self._turn = self._turn or OpenTurn(new_id(), now)
        if "Tool" in event and not (self._status and self._status.status == "waiting"):
            self._unknown_dialog = None

    def _follow_mode(self, payload: Payload, call: Call) -> None:
        """The mode belongs to the process, so each conversation leaves it to the next."""
        notes = call.agent.notes
        if payload.hook_event_name == "SessionStart" and "mode" in notes:
            self._chosen_mode = notes["mode"]
        elif payload.hook_event_name == "SessionStart" and payload.source == "startup":
            # At any later start, the user may have left the command line's mode unseen.
            self._chosen_mode = modes.at_start(call.agent.arguments())
        self._chosen_mode = notes["mode"] = modes.after_event(self._chosen_mode, payload)

    def _end_turn(self, state: State, message: str = "") -> None:
        turn, self._turn = self._turn, None
        self._outcome, self._unknown_dialog = Report(state, message), None
        self._stopping = self._stopping and state is State.CANCELLED  # the rest of a batch may still ask
        self._forget_calls_of(None)
        if turn and turn.stop_receipt is not None:
            self._say(Receipt(turn.stop_receipt, delivered=False))

    def _land_stop(self, call: Call, output: dict[str, Any]) -> None:
        if self._turn and self._turn.stop_receipt is not None:
            receipt, self._turn.stop_receipt = self._turn.stop_receipt, None
            self._deliver(call, output, receipt)
        else:
            call.reply(msgspec.json.encode(output))
        self._end_turn(State.CANCELLED)
        self._publish()

    def _notified(self, payload: Payload) -> None:
        kind = payload.notification_type or ""
        if kind in _NOTIFIED_WAITS and not any(dialog.on_screen for dialog in self._dialogs()):
            self._unknown_dialog = Report(_NOTIFIED_WAITS[kind], payload.message or "")
        elif kind in ("elicitation_response", "elicitation_complete"):
            self._unknown_dialog = None
        elif kind == "agent_completed" and payload.agent_id is None:
            self._end_turn(State.SUCCESS, payload.message or "")

    def _publish(self) -> None:
        report = self._unknown_dialog or (Report(State.RUNNING) if self._turn else self._outcome)
        if report is None and self._published:
            report = Report(State.IDLE)
        if report and (report := replace(report, stop=self._turn and self._turn.id)) != self._published:
            self._published = report
            self._say(report)
        if self._outcome and self._outcome.state is State.SUCCESS:  # shown once, not again after a dialog
            self._outcome = Report(State.IDLE)

    # Tool calls and their dialogs

    def _follow_tools(self, payload: Payload) -> None:
        event, call_id = payload.hook_event_name, payload.tool_use_id
        if event == "PreToolUse" and call_id and len(self._tool_calls) < REMEMBERED:
            self._tool_calls[call_id] = ToolCall.of(payload, payload.tool_input)
        elif event in ("PostToolUse", "PostToolUseFailure"):
            self._tool_calls.pop(call_id or "", None)
            tool_call = ToolCall.of(payload, payload.tool_input)
            finished = [dialog for dialog in self._dialogs() if _is_for(dialog, call_id, tool_call)]
            self._withdraw(lambda asked: asked in finished[:1])
        elif event == "PostToolBatch" or (event == "SubagentStop" and payload.agent_id):
            self._forget_calls_of(payload.agent_id)
        started = [*_started_in_background(payload), *(task.id for task in payload.background_tasks or ())]
        self._background = list(dict.fromkeys(self._background + started))[-REMEMBERED:]

    def _forget_calls_of(self, agent_id: str | None) -> None:
        self._tool_calls = {key: call for key, call in self._tool_calls.items() if call.agent_id != agent_id}
        self._withdraw(lambda asked: asked.tool_call.agent_id == agent_id)

    def _open_dialog(self, payload: Payload, call: Call) -> None:
        if call.context.is_repeat and not self._could_still_be_up(call):
            call.reply()
            return
        shown = self._shows_dialog(payload, call)
        # The request names no call, but the PreToolUse before it did.
        tool_call = ToolCall.of(payload, payload.tool_input)
        call_id = next((key for key, each in self._tool_calls.items() if each == tool_call), None)
        if call_id and payload.tool_name not in _SUBAGENT_TOOLS:
            del self._tool_calls[call_id]

        # Dialogs of parallel calls open in an order that nothing reveals, so none of them is offered.
        rivals = [
            dialog
            for dialog in self._dialogs()
            if shown and call_id and dialog.on_screen and abs(dialog.started - call.context.started) < RACE
        ]
        for rival in rivals:
            self._say(Withdraw(rival.id, to_keyboard=True))
        behind_unknown = self._is_behind_unknown_dialog(call)
        if shown and not behind_unknown:
            self._unknown_dialog, self._explained_until = None, call.context.started + DIALOG_LAG

        context = ClaudeContext(self._project, self._directory, self._chosen_mode)
        request = request_for(new_id(), payload, context)
        request = replace(request, keyboard_only=request.keyboard_only or behind_unknown or bool(rivals))
        if shown:
            request = call.patience.timed(request, Prompt.SHOWN)
        else:
            request = call.patience.timed(request, Prompt.HIDDEN, at_most=BACKGROUND_WAIT)
        decisions = decisions_for(payload, request, context)
        self._ask(
            Dialog(request.id, request.prompt, tool_call, decisions, call, call.context.started, call_id),
            request,
        )

    def _shows_dialog(self, payload: Payload, call: Call) -> bool:
        if call.patience.audience is Audience.NOBODY:
            return False
        in_subagent = any(each.tool_name in _SUBAGENT_TOOLS for each in self._tool_calls.values())
        in_foreground = payload.agent_id is None or (in_subagent and payload.agent_id not in self._background)
        return in_foreground or call.context.is_repeat

    def _could_still_be_up(self, call: Call) -> bool:
        """The relay has looked, but its message may have waited for us since."""
        status = self._status
        return status is None or (
            status.status == "waiting" and opened_with(call.context.started, status.since)
        )

    def _is_behind_unknown_dialog(self, call: Call) -> bool:
        if not (self._unknown_dialog and self._status and self._status.status == "waiting"):
            return False
        return self._status.since < call.context.started - DIALOG_LAG

    def _hook_gone(self, asked: Asked) -> None:
        """Claude ends the hook on No and on Esc. If something else did, the status will say so."""
        if asked.prompt is Prompt.HIDDEN or (self._status and len(self._asked) > 1):
            super()._hook_gone(asked)
            return
        self._withdraw(lambda other: other is asked)
        self._explained_until = 0.0
        if self._status is None and asked.tool_call.agent_id is None:
            self._end_turn(State.CANCELLED)
            self._publish()

    def _dialogs(self) -> list[Dialog]:
        return [asked for asked in self._asked.values() if isinstance(asked, Dialog)]


def _opens_a_job(payload: Payload, call: Call) -> bool:
    """A job's id is the start of its first session's id."""
    job = call.agent.origin.job
    return bool(job) and payload.session_id.startswith(job) and payload.hook_event_name == "SessionStart"


def _has_closed(dialog: Dialog, status: Status) -> bool:
    if dialog.waiting_since is not None:
        return status.since > dialog.waiting_since
    return dialog.prompt is Prompt.SHOWN and status.status != "waiting" and status.since > dialog.started


def _is_for(dialog: Dialog, call_id: str | None, tool_call: ToolCall) -> bool:
    return dialog.tool_use_id == call_id if dialog.tool_use_id else dialog.tool_call == tool_call


def _started_in_background(payload: Payload) -> list[str]:
    if payload.tool_name in _SUBAGENT_TOOLS and payload.tool_response:
        with suppress(msgspec.DecodeError):
            match msgspec.json.decode(payload.tool_response):
                case {"isAsync": True, "agentId": str(agent_id)}:
                    return [agent_id]
    return []
