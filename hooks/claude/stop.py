"""How a press of Stop ends a turn of Claude Code.

The first of these that is at hand does it:

1. The hook of an open dialog is told to interrupt. That also ends any command.
2. A command that is running is ended by us. The mod would only move it to the background.
3. The mod ends the turn, once no command is left. Only a launcher has the mod.
4. The next hook of a tool call is told not to continue.
"""

from collections.abc import Callable

from hooks.claude.dialogs.dialog import Dialog
from hooks.claude.dialogs.queue import Dialogs
from hooks.claude.payload import ClaudePayload, permission
from hooks.claude.process.agent import ClaudeProcess
from hooks.claude.turns.open_calls import OpenCalls
from hooks.claude.turns.turn import Turns
from hooks.sessions.hook_decoder import Call, Output, deliver
from hooks.sessions.session import Session
from scenes.messages import TurnOrder
from scenes.model import State

_STOPPED = "Stopped from Cuelight."
_END_TURN: Output = {"continue": False, "stopReason": _STOPPED}
_SKIP_TOOL = {
    "hookEventName": "PreToolUse",
    "permissionDecision": "deny",
    "permissionDecisionReason": _STOPPED,
}

INTERRUPT = permission({"behavior": "deny", "message": _STOPPED, "interrupt": True})
ABORT = {"abort": True}  # for the mod
REPLIES = {
    "PermissionRequest": INTERRUPT,
    # Without the deny, the tool would still run.
    "PreToolUse": _END_TURN | {"hookSpecificOutput": _SKIP_TOOL},
    "PostToolBatch": _END_TURN,
}


class Stopper:
    def __init__(
        self,
        session: Session,
        turns: Turns,
        calls: OpenCalls,
        dialogs: Dialogs,
        on_change: Callable[[], None],
    ) -> None:
        self._on_change = on_change
        self._session, self._turns, self._calls, self._dialogs = session, turns, calls, dialogs
        self._is_stopping = self.has_ended_commands = False
        self._listener: Call | None = None  # The mod ends the turn when this call gets a reply.
        self._mods_turn: str | None = None  # what the mod calls this turn

    def is_possible(self) -> bool:
        """No hook runs while a dialog is open, so then Stop needs that dialog's own hook, or the mod."""
        is_held_up = self._turns.open and self._dialogs.hold_up_the_turn
        if is_held_up and not (self._listener or self._interruptible()):
            self._is_stopping = False  # It would otherwise land after a later Yes.
            return False
        return True

    def stop(self, order: TurnOrder) -> None:
        self._session.hold_stop(order)
        self._is_stopping, self.has_ended_commands = True, False
        if (dialog := self._interruptible()) and (call := dialog.call):
            dialog.call = None
            self._land(call, INTERRUPT)

    def takes(self, payload: ClaudePayload, call: Call) -> bool:
        """Returns whether it has used this hook to stop the turn."""
        event, is_main = payload.hook_event_name, payload.agent_id is None
        if not (self._is_stopping and event in REPLIES and self._calls.is_in_foreground(payload.agent_id)):
            return False
        if is_main:
            self._land(call, REPLIES[event])
        else:
            deliver(self._session, call, REPLIES[event], None)
        self._is_stopping = not (is_main and event == "PostToolBatch")  # No more of that batch can ask.
        return True

    def hear_mod(self, payload: ClaudePayload, call: Call) -> None:
        if payload.hook_event_name == "TurnListener":
            self._dialogs.has_mod = True
            self._is_stopping &= self._session.held_stop is not None  # Otherwise it was for the last turn.
            self._keep_listener(call, payload.turn_id)
        elif (
            payload.hook_event_name == "TurnAborted"
            and self._turns.open
            and self._mods_turn == payload.turn_id
        ):
            self._turns.end(State.CANCELLED)  # Subagents can keep the status busy.

    def pursue(self, agent: ClaudeProcess | None) -> None:
        turn, status = self._turns.open, self._turns.status
        if not (self._is_stopping and turn and agent):
            return
        if not self.has_ended_commands:
            self.has_ended_commands = True
            if turn.prompt_id is None and status:
                for missed in agent.unfinished_calls(status.session_id):
                    self._calls.hear(missed, None)
            agent.end_commands(self._calls.commands())
        # The status can still say that it waits for a dialog that we have just approved.
        is_at_a_dialog = status and status.is_waiting and self._dialogs.hold_up_the_turn
        if self._listener and (is_at_a_dialog or not self._calls.commands().foreground):
            listener, self._listener = self._listener, None
            self._land(listener, ABORT)

    def turn_ended(self, state: State) -> None:
        self._is_stopping &= state is State.CANCELLED  # The rest of a batch may still ask.
        self.has_ended_commands, self._mods_turn = False, None
        self.dismiss_listener()

    def dismiss_listener(self) -> None:
        """An empty reply lets the turn go on."""
        listener, self._listener = self._listener, None
        if listener:
            listener.reply()

    def _interruptible(self) -> Dialog | None:
        dialogs = self._dialogs.requests.open
        return next((each for each in dialogs if each.call and each.tool_call.subagent is None), None)

    def _keep_listener(self, call: Call, mods_turn: str | None) -> None:
        if not self._turns.open:
            call.reply()
            return
        self.dismiss_listener()
        self._listener, self._mods_turn = call, mods_turn
        call.on_gone = self._listener_gone

    def _listener_gone(self) -> None:
        self._listener = None
        self._on_change()

    def _land(self, call: Call, output: Output) -> None:
        deliver(self._session, call, output, self._session.take_stop())
        self._turns.end(State.CANCELLED)
