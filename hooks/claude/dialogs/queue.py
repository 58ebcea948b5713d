"""The dialogs of one conversation, from its hooks, the mod and the status file.

A dialog stays up while its hook blocks, and a hook lives on after a keyboard Yes. So most of the work here
is learning that a request has been settled elsewhere.

Dialogs that are open together form a queue, in an order that no hook reveals, and the terminal shows only
the front. The mod names the one in front, and each is offered when its turn comes. Without the mod they are
all left to the keyboard. The status keeps its time while one dialog follows another of its kind, and gets a
new one between an approval and a question.

Some dialogs have no hook, such as those of an auto mode that cannot check a call. The row then only waits.

Under a host, such as an editor, there is no queue. A prompt is offered once the status shows that it is up.
"""

from collections.abc import Callable
from functools import partial
from math import inf

from msgspec.structs import replace

from hooks.claude.dialogs.dialog import Dialog, HostedDialog
from hooks.claude.dialogs.requests import QUESTION_TOOL, decider, request_for
from hooks.claude.dialogs.tools import PLAN_TOOL, ClaudeContext
from hooks.claude.dialogs.wait import DIALOG_LAG
from hooks.claude.payload import ClaudePayload
from hooks.claude.process.agent import ClaudeProcess, as_claude
from hooks.claude.process.status import WAIT_IN_WORDS, Status
from hooks.claude.turns.open_calls import OpenCalls
from hooks.requests.timeouts import Audience
from hooks.sessions.events import Waiting
from hooks.sessions.hook_decoder import Call, HookRequests, ToolCall, new_id
from hooks.sessions.session import Session
from scenes.model import MAX_REQUESTS, Prompt, State

BACKGROUND_WAIT = 15.0  # A background subagent's dialog is withheld for as long as its hook blocks.
RACE = 0.25  # Hooks that start this close together may be out of order.

_NOTIFIED_WAITS = {
    "permission_prompt": State.WAITING_FOR_APPROVAL,
    "agent_needs_input": State.WAITING_FOR_REPLY,
    "elicitation_dialog": State.WAITING_FOR_REPLY,
    "elicitation_url_dialog": State.WAITING_FOR_REPLY,
}


class Dialogs:
    def __init__(self, session: Session, calls: OpenCalls, on_hook_gone: Callable[[bool], None]) -> None:
        """`on_hook_gone` is told whether that ends the turn, where no status file would tell of it."""
        self.requests = HookRequests[Dialog](session, self._hook_gone)
        self.has_mod = False
        self.unknown: Waiting | None = None  # a dialog that no hook stands for
        self._session, self._calls, self._on_hook_gone = session, calls, on_hook_gone
        self._status: Status | None = None
        self._explained_until = -inf  # A wait that began before this is for a dialog that we know.
        self._front: str | None = None  # the call whose dialog the mod has named last
        self._front_call: ToolCall | None = None  # as that dialog has it, after other hooks have rewritten it
        self._fronts_named = 0
        self._front_order: tuple[object, int] = (None, 0)  # which load of the mod named it, and its count
        self._unconfirmed: dict[Call, tuple[ClaudePayload, ClaudeContext]] = {}  # hooks under a host

    @property
    def open(self) -> list[Dialog]:
        return [dialog for dialog in self.requests.open if dialog.is_open]

    @property
    def _hosted(self) -> list[HostedDialog]:
        return [dialog for dialog in self.requests.open if isinstance(dialog, HostedDialog)]

    @property
    def hold_up_the_turn(self) -> bool:
        return bool(self.unknown) or any(dialog.holds_up_the_turn for dialog in self.requests.open)

    @property
    def has_doubts(self) -> bool:
        """Whether `look_again` has anything to find."""
        return bool(self._unconfirmed) or any(each.has_company for each in self._hosted)

    def waiting(self) -> Waiting:
        awaited, unasked = self._status.awaited if self._status else None, self._calls.unasked()
        if any(dialog.queued for dialog in self.requests.open):
            return Waiting(awaited or State.WAITING_FOR_APPROVAL)
        # The status does not change when a dialog that has no hook follows one that had.
        is_at_a_call = awaited is State.WAITING_FOR_APPROVAL and not self.open and self._front in unasked
        state, message = self.unknown or Waiting(awaited if is_at_a_call else None)
        if state is State.WAITING_FOR_APPROVAL and (is_at_a_call or len(unasked) == 1):
            call = self._session.work.get(self._front if self._front in unasked else unasked[0])
            message = call.words if call else message
        return Waiting(state, message or WAIT_IN_WORDS[state]) if state else Waiting(None)

    def hear(self, payload: ClaudePayload, now: float) -> None:
        event, kind = payload.hook_event_name, payload.notification_type or ""
        if event in ("PostToolUse", "PostToolUseFailure") and self.requests.open:
            self._withdraw_finished(payload)
        elif event == "Notification" and kind in _NOTIFIED_WAITS and not self.open:
            self.unknown = Waiting(_NOTIFIED_WAITS[kind], payload.message or "")
        elif event == "Notification" and kind in ("elicitation_response", "elicitation_complete"):
            self.unknown = None
        elif event == "DialogInFront":
            self._calls.note_dialog(payload.tool_use_id, now)
            self._hear_front(payload)
        if "Tool" in event and payload.agent_id is None and not self._is_waiting():
            self.unknown = None

    def observe(self, status: Status | None) -> None:
        before, self._status = self._status, status
        if status is None:
            return
        self._offer_confirmed()
        dialogs = self.open
        closed = [dialog for dialog in dialogs if dialog.has_closed(status)]
        self.requests.withdraw(*closed)
        if status.status_updated_at != (before and before.status_updated_at):
            self.unknown = None  # If it waits, then that is at another dialog.
        if status.status == "busy":
            self._calls.note_work(status.since)
        if not status.is_waiting:
            return
        for dialog in dialogs:
            dialog.note(status)
        if len(closed) < len(dialogs):
            self._explained_until = max(self._explained_until, status.since)
        elif status.awaited and status.since > self._explained_until:
            self.unknown = self.unknown or Waiting(status.awaited)
            if status.awaited is State.WAITING_FOR_APPROVAL and not self.has_mod:
                self._calls.note_dialog(None, status.since)
        elif not status.awaited and self._session.turn:  # A menu of the user's would leave it busy.
            self.unknown = self.unknown or Waiting(State.WAITING_FOR_REPLY)

    def look_again(self, agent: ClaudeProcess) -> None:
        """Finds the prompts that a host has answered, where the status does not tell."""
        for call in list(self._unconfirmed):
            if agent.system.now() > call.context.started + DIALOG_LAG:
                self._let_go(call)
        if not (self._status and (doubtful := [each for each in self._hosted if each.has_company])):
            return
        held = [each.tool_use_id for each in self._hosted]
        begun = agent.commands_begun(*self._calls.commands_among(held))
        for dialog in doubtful:
            if dialog.tool_use_id in begun or dialog.has_a_result(agent, self._status.session_id):
                self.requests.withdraw(dialog)
                self._explained_until = -inf

    def release(self) -> None:
        for call in list(self._unconfirmed):
            self._let_go(call)

    def note_handed_back(self) -> None:
        """The status file does not change when a dialog that was withheld opens behind another."""
        for dialog in self.open:
            if dialog.prompt is Prompt.HIDDEN and self._is_waiting():
                dialog.seen_with = dialog.seen_with or self._status

    def ask(self, payload: ClaudePayload, call: Call, context: ClaudeContext) -> None:
        is_repeat = call.context.evidence is not None
        if is_repeat and not self._could_still_be_up(call):
            call.reply()
            return
        if call.timeouts.audience is Audience.A_PERSON and as_claude(call.agent).is_hosted:
            self._unconfirmed[call], call.on_gone = (payload, context), partial(self._let_go, call)
            self._offer_confirmed()
            return
        has_dialog = call.timeouts.audience is not Audience.NOBODY
        shown = has_dialog and (self._calls.is_in_foreground(payload.agent_id) or is_repeat)
        tool_call, started = payload.tool_call(), call.context.started
        call_id = self._calls.asking(tool_call)
        self._calls.note_dialog(call_id, started)
        is_queued = shown and self._waits_for_mod(payload, call_id)
        can_race = shown and call_id and not is_queued
        rivals = [dialog for dialog in self.open if can_race and abs(dialog.started - started) < RACE]
        for rival in rivals:
            self.requests.leave_to_keyboard(rival)
        behind_unknown = not is_repeat and self._is_behind_unknown_dialog(call)
        if shown and not behind_unknown:
            self.unknown, self._explained_until = None, started + DIALOG_LAG

        request = request_for(new_id(), payload, context)
        # Without the mod, nothing says where the dialog of a call that has no id is among the others.
        is_nameless = shown and not (call_id or is_queued) and self._calls.may_ask_beside(None)
        if behind_unknown or rivals or is_nameless:
            request = replace(request, keyboard_only=True)
        if shown:
            request = call.timeouts.timed(request, Prompt.SHOWN)
        else:
            request = call.timeouts.timed(request, Prompt.HIDDEN, at_most=BACKGROUND_WAIT)
        dialog = Dialog(request.id, request.prompt, tool_call, call, started, call_id)
        dialog.seen_with = self._status if is_repeat else None
        asked = self.requests.keep(dialog, request, decider(payload, request, context))
        if is_queued:
            dialog.queued = asked
            self._offer_front()
        else:
            self._session.hear(asked)

    def _offer_confirmed(self) -> None:
        """A host that is a program may have answered before the hook has even started."""
        while self._unconfirmed and self._status and self._is_waiting():
            call = next(iter(self._unconfirmed))
            payload, context = self._unconfirmed.pop(call)
            tool_call, started = payload.tool_call(), call.context.started
            call_id = self._calls.asking(tool_call) or as_claude(call.agent).id_of_unfinished(payload)
            self._calls.note_dialog(call_id, started)
            request = call.timeouts.timed(request_for(new_id(), payload, context), Prompt.SHOWN)
            dialog = HostedDialog(request.id, request.prompt, tool_call, call, started, call_id, self._status)
            dialog.is_in_foreground = self._calls.is_in_foreground(payload.agent_id)
            self.unknown, self._explained_until = None, max(started + DIALOG_LAG, self._status.since)
            asked = self.requests.keep(dialog, request, decider(payload, request, context))
            for each in self._hosted:
                each.has_company |= len(self._hosted) > 1
            self._session.hear(asked)

    def _let_go(self, call: Call) -> None:
        del self._unconfirmed[call]
        call.reply()

    def _is_waiting(self) -> bool:
        return bool(self._status and self._status.is_waiting)

    def _withdraw_finished(self, payload: ClaudePayload) -> None:
        tool_call = payload.tool_call()
        for dialog in self.requests.open:
            if (
                dialog.tool_use_id == payload.tool_use_id
                if dialog.tool_use_id
                else dialog.tool_call == tool_call
            ):
                self.requests.withdraw(dialog)
                return

    def _waits_for_mod(self, payload: ClaudePayload, call_id: str | None) -> bool:
        """A dialog that is alone need not wait. Nothing names a plan, or a question that has no id."""
        tool = payload.tool_name
        if not self.has_mod or tool == PLAN_TOOL or (tool == QUESTION_TOOL and not call_id):
            return False
        if not (call_id or self._calls.unasked()):  # It began before this daemon, so it was named before too.
            return False
        return (
            bool(self.open or self._calls.may_ask_beside(call_id)) and len(self.requests.open) < MAX_REQUESTS
        )

    def _hear_front(self, payload: ClaudePayload) -> None:
        load, order = self._front_order
        if payload.source != load or payload.order > order:
            self._withdraw_front()
            self.has_mod, self._front, self._front_call = True, payload.tool_use_id, payload.tool_call()
            self._front_order, self._fronts_named = (payload.source, payload.order), self._fronts_named + 1
            self._offer_front()

    def _offer_front(self) -> None:
        if not (self._front and self._front_call):
            return
        # A request that another hook has rewritten has no id. The mod does not know whose subagent it is.
        alike = [each for each in self.open if each.tool_call[1:] == self._front_call[1:]]
        if len(alike) == 1 and not alike[0].tool_use_id and self._calls.claim(self._front):
            alike[0].tool_use_id = self._front
        for dialog in list(self.requests.open):
            if (asked := dialog.queued) and dialog.tool_use_id == self._front:
                dialog.queued = None
                self._session.hear(asked._replace(request=replace(asked.request, rank=-self._fronts_named)))

    def _withdraw_front(self) -> None:
        """The dialog that was in front has made way for another, so it has been answered."""
        if self._front and not self._hosted:
            self.requests.withdraw(*(each for each in self.requests.open if each.tool_use_id == self._front))

    def _could_still_be_up(self, call: Call) -> bool:
        """The relay has looked, but its message may have waited for us since."""
        status = self._status
        return status is None or (
            status.is_waiting and str(status.status_updated_at) == call.context.evidence
        )

    def _is_behind_unknown_dialog(self, call: Call) -> bool:
        status = self._status
        return bool(
            self.unknown and status and status.is_waiting and status.since < call.context.started - DIALOG_LAG
        )

    def _hook_gone(self, dialog: Dialog) -> None:
        """Claude Code ends the hook on No and on Esc. If something else did, the status will say so."""
        is_one_of_several = self._status and len(self.requests.open) > 1 and not self._hosted
        if not dialog.queued and (dialog.prompt is Prompt.HIDDEN or is_one_of_several):
            self.requests.leave_to_keyboard(dialog)
            return
        self.requests.withdraw(dialog)
        self._explained_until = -inf
        self._on_hook_gone(self._status is None and dialog.tool_call.subagent is None)
