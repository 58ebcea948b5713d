"""Claude Code's hooks, mod and status file, joined into one account of a conversation.

Its dialog stays up while a hook blocks, and a hook lives on after a keyboard Yes. So most of the work
here is learning that a request has been settled elsewhere.

Parallel calls open their dialogs in an order that no hook reveals. The mod names the approval in front, the
status says when it is a question, and each is offered when its turn comes.
Without the mod they are all left to the keyboard.
"""

from math import inf
from typing import Any

import msgspec
from msgspec.structs import replace

from hooks.claude import modes, stopping
from hooks.claude.activity import Activity, OpenTurn
from hooks.claude.audience import audience
from hooks.claude.dialog_proof import DIALOG_LAG, opened_with
from hooks.claude.dialogs import Dialog
from hooks.claude.open_calls import OpenCalls
from hooks.claude.requests import QUESTION_TOOL, decider, request_for
from hooks.claude.standing import ClaudeStanding
from hooks.claude.status import Status, status_in
from hooks.claude.tools import PLAN_TOOL, ClaudeContext
from hooks.decoding.payload import Payload
from hooks.requests.project import Project
from hooks.requests.timeouts import Audience
from hooks.routing.agent_process import AgentProcess
from hooks.sessions.feed import Observed
from hooks.sessions.hook_session import Asked, Call, HookSession, Say, ToolCall, new_id, real_paths_for
from scenes.messages import Answer, Describe, End, Order, Receipt, Report, Stop, Withdraw
from scenes.model import MAX_REQUESTS, Ending, Prompt, State

BACKGROUND_WAIT = 15.0  # a background subagent's dialog is withheld for as long as its hook blocks
RACE = 0.25  # hooks that start this close together may be out of order

_NOTIFIED_WAITS = {
    "permission_prompt": State.WAITING_FOR_APPROVAL,
    "agent_needs_input": State.WAITING_FOR_REPLY,
    "elicitation_dialog": State.WAITING_FOR_REPLY,
    "elicitation_url_dialog": State.WAITING_FOR_REPLY,
}


class ClaudeSession(HookSession):
    has_file_feed = True

    def __init__(self, say: Say, assumed: State | None = None) -> None:
        """`assumed` is a state that the row has kept from an earlier daemon, and that may be over."""
        super().__init__(say)
        self._activity, self._calls = Activity(self._turn_ended), OpenCalls()
        self._standing = ClaudeStanding(self._calls)
        self._agent: AgentProcess | None = None
        self._stopping = self._has_mod = False
        self._front: str | None = None  # the call whose dialog the mod has named last
        self._fronts_named = 0
        self._front_order: tuple[object, int] = (None, 0)  # which load of the mod named it, and its count
        self._unknown_dialog: Report | None = None  # one that no hook stands for
        self._explained_until = -inf  # a wait that began before this is for a dialog that we know
        self._published = Report(assumed) if assumed else None
        self._project = self._directory = ""
        self._chosen_mode = modes.MANUAL

    def audience(self, call: Call) -> Audience:
        variable, is_job = call.context.variable, bool(call.agent.origin.job)
        attended, entrypoint = variable("CLAUDE_CODE_SESSION_ATTENDED"), variable("CLAUDE_CODE_ENTRYPOINT")
        return audience(attended, entrypoint, is_job, call.agent.arguments())

    def hear(self, payload: Payload, call: Call) -> None:
        event, is_main = payload.hook_event_name, payload.agent_id is None
        self._agent = call.agent
        if _opens_a_job(payload, call):
            call.reply()  # it may be in mid-turn, so its start does not mean that it is idle
            return
        if is_main:
            self._directory = payload.cwd or self._directory
            self._project = self._project or self._directory
            self._follow_mode(payload, call)
        if self._stopping and self._calls.is_in_foreground(payload.agent_id) and event in stopping.REPLIES:
            self._land_stop(call, stopping.REPLIES[event], ends_turn=is_main)
            self._stopping = not (is_main and event == "PostToolBatch")  # no more of that batch can ask
            return
        if event not in ("PermissionRequest", "TurnListener"):
            call.reply()
        if event == "SessionEnd":
            if is_main:
                self._activity.end_turn(Report(State.IDLE))
                self._say(End())
            return
        self._say(Describe(cwd=(payload.cwd or "") if is_main else ""))
        self._follow_tools(payload, call.context.started)
        self._activity.hear(payload, call.context.started)
        self._standing.hear(payload, call.agent)
        self._follow_mod(payload, call)
        if event == "Notification":
            self._notified(payload)
        elif event == "PermissionRequest":
            self._open_dialog(payload, call)
        self._pursue_stop()
        self._publish()

    def look_again(self, agent: AgentProcess) -> None:
        self._agent = agent  # a new daemon may have heard no hook yet
        self._standing.look_again(agent, self._status)
        self._say(*self._standing.take_news())

    def observe(self, observed: Observed) -> None:
        status, before = status_in(observed), self._status
        self._activity.observe(status)
        if status:
            self._standing.observe(status)
            self._follow_dialogs(status, has_changed=status != before)
        self._publish()

    def obey(self, order: Order) -> None:
        if isinstance(order, Stop):
            self._stop(order)
            return
        if isinstance(order, Answer) and order.ending is Ending.CHOSEN:
            self._look_before_answering()
        super().obey(order)
        for dialog in self._dialogs():  # handed back behind another dialog, it leaves the status as it is
            if dialog.prompt is Prompt.HIDDEN and dialog.is_open and self._status and self._status.is_waiting:
                dialog.seen_with = dialog.seen_with or self._status
        if self._activity.turn:  # Stop may have depended on that hook
            self._publish()

    def release(self) -> None:
        super().release()
        if turn := self._activity.turn:
            turn.dismiss_listener()

    @property
    def _status(self) -> Status | None:
        return self._activity.status

    def _look_before_answering(self) -> None:
        """The hook outlives a keyboard Yes, and would take an answer that Claude Code then ignores."""
        observed = self._agent.look() if self._agent else None
        if observed and self._status and observed.session_id == self._status.session_id:
            self.observe(observed)

    def _follow_mode(self, payload: Payload, call: Call) -> None:
        """The mode belongs to the process, so each conversation leaves it to the next."""
        notes = call.agent.notes
        if payload.hook_event_name == "SessionStart" and "mode" in notes:
            self._chosen_mode = notes["mode"]
        elif payload.hook_event_name == "SessionStart" and payload.source == "startup":
            # At any later start, the user may have left the command line's mode unseen.
            self._chosen_mode = modes.at_start(call.agent.arguments())
        self._chosen_mode = notes["mode"] = modes.after_event(self._chosen_mode, payload)

    def _follow_mod(self, payload: Payload, call: Call) -> None:
        event, turn = payload.hook_event_name, self._activity.turn
        load, order = self._front_order
        if event == "TurnListener":
            self._has_mod = True
            self._stopping = self._stopping and bool(turn and turn.stop_receipt)  # it was for the last turn
            self._keep_listener(call, payload.turn_id)
        elif event == "TurnAborted" and turn and turn.mod_id == payload.turn_id:
            self._activity.end_turn(Report(State.CANCELLED))  # subagents can keep the status busy
        elif event == "DialogInFront" and (payload.source != load or payload.order > order):
            self._withdraw_front()
            self._has_mod, self._front = True, payload.tool_use_id
            self._front_order, self._fronts_named = (payload.source, payload.order), self._fronts_named + 1
            self._offer_front()

    def _publish(self) -> None:
        turn = self._activity.turn
        if turn and not self._can_stop(turn):
            self._give_up_stop(turn)  # or it would land after a later Yes
            self._stopping, turn = False, None
        if any(dialog.queued for dialog in self._dialogs()):
            awaited = self._status.awaited if self._status else None
            report: Report | None = Report(awaited or State.WAITING_FOR_APPROVAL)
        else:
            report = self._unknown_dialog or self._activity.take_report()
        if report is None and self._published:
            report = Report(State.IDLE)
        if report and (report := replace(report, stop=turn and turn.id)) != self._published:
            self._published = report
            self._say(report)
        self._say(*self._standing.take_news())

    def _turn_ended(self, turn: OpenTurn | None, state: State) -> None:
        self._unknown_dialog = None
        self._stopping = self._stopping and state is State.CANCELLED  # the rest of a batch may still ask
        self._forget_calls_of(None)
        if turn:
            self._give_up_stop(turn)
            turn.dismiss_listener()

    # Stop, as `stopping.py` describes it

    def _stop(self, order: Stop) -> None:
        turn = self._activity.turn
        if turn is None or turn.id != order.turn:
            self._say(Receipt(order.receipt, delivered=False))
            return
        self._stopping, turn.stop_receipt, turn.commands_were_ended = True, order.receipt, False
        if (dialog := self._interruptible()) and (call := dialog.call):
            dialog.call = None
            self._land_stop(call, stopping.INTERRUPT)
            return
        self._pursue_stop()

    def _can_stop(self, turn: OpenTurn) -> bool:
        """No hook runs while a dialog is open, so then Stop needs that dialog's own hook, or the mod."""
        is_held_up = self._unknown_dialog or self._open_dialogs()
        return bool(not is_held_up or turn.listener or self._interruptible())

    def _interruptible(self) -> Dialog | None:
        return next((each for each in self._dialogs() if each.call and each.tool_call.agent_id is None), None)

    def _keep_listener(self, call: Call, mod_id: str | None) -> None:
        if not (turn := self._activity.turn):
            call.reply()
            return
        turn.dismiss_listener()
        turn.listener, turn.mod_id = call, mod_id
        call.on_gone = lambda: setattr(turn, "listener", None)

    def _pursue_stop(self) -> None:
        turn = self._activity.turn
        if not (self._stopping and turn and self._agent):
            return
        if not turn.commands_were_ended:
            turn.commands_were_ended = True
            if turn.prompt_id is None and self._status:
                for missed in self._agent.unfinished_calls(self._status.session_id):
                    self._calls.hear(missed, None)
            self._agent.end_commands(self._calls.commands())
        is_at_a_dialog = self._status and self._status.is_waiting
        if (listener := turn.listener) and (is_at_a_dialog or not self._calls.commands().foreground):
            turn.listener = None
            self._land_stop(listener, stopping.ABORT)

    def _land_stop(self, call: Call, output: dict[str, Any], ends_turn: bool = True) -> None:
        turn = self._activity.turn
        if ends_turn and turn and turn.stop_receipt is not None:
            receipt, turn.stop_receipt = turn.stop_receipt, None
            self._deliver(call, output, receipt)
        else:
            call.reply(msgspec.json.encode(output))
        if ends_turn:
            self._activity.end_turn(Report(State.CANCELLED))
            self._publish()

    def _give_up_stop(self, turn: OpenTurn) -> None:
        receipt, turn.stop_receipt = turn.stop_receipt, None
        if receipt is not None:
            self._say(Receipt(receipt, delivered=False))

    # Dialogs

    def _follow_tools(self, payload: Payload, now: float) -> None:
        event = payload.hook_event_name
        self._calls.hear(payload, now)
        if event in ("PostToolUse", "PostToolUseFailure"):
            tool_call = ToolCall.of(payload, payload.tool_input)
            finished = [each for each in self._dialogs() if each.is_for(payload.tool_use_id, tool_call)]
            self._withdraw(lambda asked: asked in finished[:1])
        elif event in ("PostToolBatch", "Stop") or (event == "SubagentStop" and payload.agent_id):
            self._forget_calls_of(payload.agent_id)
        is_waiting = self._status and self._status.is_waiting
        if "Tool" in event and payload.agent_id is None and not is_waiting:
            self._unknown_dialog = None

    def _forget_calls_of(self, agent_id: str | None) -> None:
        self._calls.forget(agent_id)
        self._withdraw(lambda asked: asked.tool_call.agent_id == agent_id)

    def _follow_dialogs(self, status: Status, has_changed: bool) -> None:
        dialogs = self._open_dialogs()
        closed = [dialog for dialog in dialogs if dialog.has_closed(status)]
        self._withdraw(lambda asked: asked in closed)
        if not status.is_waiting:
            self._unknown_dialog = None if has_changed else self._unknown_dialog
            return
        self._offer_front()
        for dialog in dialogs:
            dialog.note(status)
        if len(closed) < len(dialogs):
            self._explained_until = max(self._explained_until, status.since)
        elif status.awaited and status.since > self._explained_until:
            self._unknown_dialog = self._unknown_dialog or Report(status.awaited)

    def _notified(self, payload: Payload) -> None:
        kind = payload.notification_type or ""
        if kind in _NOTIFIED_WAITS and not self._open_dialogs():
            self._unknown_dialog = Report(_NOTIFIED_WAITS[kind], payload.message or "")
        elif kind in ("elicitation_response", "elicitation_complete"):
            self._unknown_dialog = None

    def _open_dialog(self, payload: Payload, call: Call) -> None:
        if call.context.is_repeat and not self._could_still_be_up(call):
            call.reply()
            return
        has_dialog = call.patience.audience is not Audience.NOBODY
        shown = has_dialog and (self._calls.is_in_foreground(payload.agent_id) or call.context.is_repeat)
        tool_call, started = ToolCall.of(payload, payload.tool_input), call.context.started
        call_id = self._calls.asking(tool_call)
        is_queued = shown and self._waits_for_mod(payload, call_id)
        rivals = [
            dialog
            for dialog in self._open_dialogs()
            if shown and call_id and not is_queued and abs(dialog.started - started) < RACE
        ]
        for rival in rivals:
            self._say(Withdraw(rival.id, to_keyboard=True))
        behind_unknown = self._is_behind_unknown_dialog(call)
        if shown and not behind_unknown:
            self._unknown_dialog, self._explained_until = None, started + DIALOG_LAG

        project = Project(self._directory, real_paths_for(call), others=(self._project,))
        context = ClaudeContext(project, self._chosen_mode)
        request = request_for(new_id(), payload, context)
        # With no id the mod cannot name it, so nothing says where it is among the others.
        is_nameless = shown and not call_id and self._calls.may_ask_beside(None)
        if behind_unknown or rivals or is_nameless:
            request = replace(request, keyboard_only=True)
        if shown:
            request = call.patience.timed(request, Prompt.SHOWN)
        else:
            request = call.patience.timed(request, Prompt.HIDDEN, at_most=BACKGROUND_WAIT)
        decide = decider(payload, request, context)
        dialog = Dialog(request.id, request.prompt, tool_call, decide, call, started, call_id)
        if is_queued:
            dialog.queued = request
            self._remember(dialog)
            self._offer_front()
        else:
            self._ask(dialog, request)

    def _waits_for_mod(self, payload: Payload, call_id: str | None) -> bool:
        """A dialog that is alone need not wait. Nothing names a plan, or tells one question from another."""
        others = self._open_dialogs()
        if not (self._has_mod and call_id) or payload.tool_name == PLAN_TOOL:
            return False
        if payload.tool_name == QUESTION_TOOL and (
            not self._status or any(each.is_question for each in others)
        ):
            return False
        return bool(others or self._calls.may_ask_beside(call_id)) and len(self._asked) < MAX_REQUESTS

    def _offer_front(self) -> None:
        questions = [dialog for dialog in self._open_dialogs() if dialog.is_question]
        is_at_a_question = (
            len(questions) == 1 and self._status and self._status.awaited is State.WAITING_FOR_REPLY
        )
        for dialog in self._dialogs():
            if not (request := dialog.queued):
                continue
            if dialog.is_question and is_at_a_question:
                self._withdraw_front()
                dialog.queued = None
                self._offer(request)
            elif dialog.tool_use_id == self._front:
                dialog.queued = None
                self._offer(replace(request, rank=-self._fronts_named))

    def _withdraw_front(self) -> None:
        """It has made way for another, so it has been answered."""
        if front := self._front:
            self._withdraw(lambda asked: isinstance(asked, Dialog) and asked.tool_use_id == front)

    def _could_still_be_up(self, call: Call) -> bool:
        """The relay has looked, but its message may have waited for us since."""
        status = self._status
        return status is None or (status.is_waiting and opened_with(call.context.started, status.since))

    def _is_behind_unknown_dialog(self, call: Call) -> bool:
        if not (self._unknown_dialog and self._status and self._status.is_waiting):
            return False
        return self._status.since < call.context.started - DIALOG_LAG

    def _hook_gone(self, asked: Asked) -> None:
        """Claude ends the hook on No and on Esc. If something else did, the status will say so."""
        was_offered = not (isinstance(asked, Dialog) and asked.queued)
        if was_offered and (asked.prompt is Prompt.HIDDEN or (self._status and len(self._asked) > 1)):
            super()._hook_gone(asked)
            return
        self._withdraw(lambda other: other is asked)
        self._explained_until = -inf
        if self._status is None and asked.tool_call.agent_id is None:
            self._activity.end_turn(Report(State.CANCELLED))
            self._publish()

    def _dialogs(self) -> list[Dialog]:
        return [asked for asked in self._asked.values() if isinstance(asked, Dialog)]

    def _open_dialogs(self) -> list[Dialog]:
        return [dialog for dialog in self._dialogs() if dialog.is_open]


def _opens_a_job(payload: Payload, call: Call) -> bool:
    """A job's id is the start of its first session's id."""
    job = call.agent.origin.job
    return bool(job) and payload.session_id.startswith(job) and payload.hook_event_name == "SessionStart"
