"""Models of the agents that speak through hooks."""

from asyncio import sleep
from math import inf

import msgspec

from hooks.sessions.feed import Observed
from tests.simulation.agents import OPTIONS, Agent, option_numbers, verdict_in
from tests.simulation.clients import POLL, Relay
from tests.simulation.facts import APPROVE, REJECT


class HookAgent(Agent):
    def __init__(self, world, name):
        super().__init__(world, name)
        self.session = f"{name}-session"
        self.relays = []

    def die(self):
        for relay in self.relays:
            relay.end()
        super().die()

    def start_hook(self, event, dialog_is_up=None, is_alone=True, **fields):
        payload = {"hook_event_name": event, "session_id": self.session, "cwd": self.cwd} | fields
        relay = Relay(self.world, self, msgspec.json.encode(payload), dialog_is_up, is_alone)
        self.relays = [*(each for each in self.relays if not each.done.is_set()), relay]
        return relay

    async def hook(self, event, **fields):
        started, relay = self.world.machine.time, self.start_hook(event, **fields)
        await relay.done.wait()
        self.checker.hook_returned(self.name, started)
        if not relay.was_let_go:
            self.checker.note(self.name, "has given up on its", event, "hook")
        self.note_return(event, relay)
        if relay.output and relay.output.get("continue") is False and not self.is_stopped:
            self.hear_stop()

    def note_return(self, event, relay):
        pass

    def send_bad_payload(self):
        payload = self.chance.choice((b"", b"[]", b'{"hook_event_name":"PermissionRequest","session_id":'))
        relay = Relay(self.world, self, payload)
        self.relays.append(relay)

    def hear_decision(self, asked, output, meanings=None):
        decision = _decision_in(output)
        if decision.get("interrupt"):
            if not self.is_stopped:
                self.hear_stop()
            return
        decision.pop("message", None)
        meanings = meanings or {APPROVE: {"behavior": "allow"}, REJECT: {"behavior": "deny"}}
        self.hear_verdict(asked, verdict_in(decision, meanings))

    async def start(self):
        await self.hook("SessionStart", source="startup")

    async def finish(self):
        self.become(None)  # the hook takes the row away before it returns
        await self.hook("SessionEnd")


class OnlyHooks(HookAgent):
    """Once one of its hooks has gone unheard, its light may be wrong until its next prompt."""

    is_followed = True
    heard_at = 0.0
    prompt_event = "UserPromptSubmit"

    def become(self, state):
        super().become(state if self.is_followed else None)

    def note_return(self, event, relay):
        self.heard_at = self.world.machine.time
        if not relay.was_let_go:
            self.lose_track()
        elif event == self.prompt_event:
            self.is_followed = True

    def lose_news_since(self, saved_at):
        if self.heard_at >= saved_at or not all(relay.done.is_set() for relay in self.relays):
            self.lose_track()

    def lose_track(self):
        self.is_followed = False
        self.become(None)


class CodexHooks(OnlyHooks):
    """Its hook hides its prompt, so each request is a blocking one."""

    kind = "codex"

    def question(self, text, **facts):
        return super().question(text, timeout=self.world.approval_timeout, hides_prompt=True, **facts)

    async def begin_turn(self):
        await self.hook("UserPromptSubmit", turn_id=self.turn)

    async def call(self, batch):
        (asked,) = batch
        call = {"turn_id": self.turn, "tool_name": "Bash", "tool_input": {"command": asked.text}}
        await self.hook("PreToolUse", tool_use_id=asked.id, **call)
        self.ask(asked)
        relay = self.start_hook("PermissionRequest", **call)
        await relay.done.wait()
        self.note_return("PermissionRequest", relay)
        if relay.output:
            self.hear_decision(asked, relay.output)
        else:
            self.checker.let_go(asked.question)
            self.wait_for_keyboard(asked)
            await asked.settled.wait()
            self.is_stopped |= asked.verdict == REJECT  # at its own prompt, No ends the turn
        if asked.verdict == APPROVE:
            await self.hook("PostToolUse", tool_use_id=asked.id, **call)

    async def end_turn(self):
        await self.hook("Interrupt" if self.is_stopped else "Stop", turn_id=self.turn)


class PlainCodexHooks(CodexHooks):
    has_launcher = False


class Gemini(OnlyHooks):
    """The pad shows its requests, and cannot answer them."""

    kind = "gemini"
    prompt_event = "BeforeAgent"

    def question(self, text, **facts):
        return super().question(text, is_for_pad=False, **facts)

    def lose_news_since(self, saved_at):
        """Its result is held back for a moment. The next daemon reads that in a transcript, which we lack."""
        super().lose_news_since(saved_at - (0 if self.is_in_turn else 1))

    async def begin_turn(self):
        await self.hook("BeforeAgent")

    async def call(self, batch):
        (asked,) = batch
        call = {"tool_name": "run_shell_command", "tool_input": {"command": asked.text}}
        await self.hook("BeforeTool", **call)
        if self.is_stopped:
            return
        self.ask(asked)
        details = {"type": "exec", "command": asked.text}
        await self.hook("Notification", notification_type="ToolPermission", details=details)
        self.wait_for_keyboard(asked)
        await asked.settled.wait()
        if asked.verdict == APPROVE:
            await self.hook("AfterTool", **call)
        else:
            self.is_stopped = True

    async def end_turn(self):
        await self.hook("AfterAgent", prompt_response="Done.")


class PlainClaude(HookAgent):
    """Its dialog is up beside its hook, which lives on after a keyboard Yes. A file has its status."""

    kind = "claude"
    has_launcher = False
    asks_questions = True
    known_since = inf  # with no launcher, only a hook can tell a daemon of it

    def become(self, state):
        super().become(state if self.known_since < inf or self.lease else None)

    def note_return(self, event, relay):
        if relay.was_let_go:
            self.known_since = min(self.known_since, self.world.machine.time)

    def lose_news_since(self, saved_at):
        if self.known_since >= saved_at and not self.lease:
            self.known_since = inf
            self.become(None)

    def show_status(self, status, waiting_for=None):
        self.process.status_file = {
            "sessionId": self.session,
            "status": status,
            "statusUpdatedAt": int(self.world.machine.wall_time() * 1000),
            "waitingFor": waiting_for,
            "name": None,
            "nameSource": None,
        }

    async def start(self):
        self.show_status("idle")
        await super().start()

    async def begin_turn(self):
        self.show_status("busy")
        await self.hook("UserPromptSubmit", prompt_id=self.turn)

    async def call(self, batch):
        calls = {asked: self._tool_call(asked) for asked in batch}
        for asked, call in calls.items():
            await self.hook("PreToolUse", tool_use_id=asked.id, **call)
            if self.is_stopped:
                return
        for asked, call in calls.items():
            self.ask(asked)
            asked.relay = self.start_hook("PermissionRequest", asked.is_open, len(batch) == 1, **call)
            self.process.spawn(self._await_decision(asked, call))
            self.wait_for_keyboard(asked)
        self.show_status("waiting", "input needed" if batch[0].question.options else "permission prompt")
        self.show_front()
        for asked, call in calls.items():
            await asked.settled.wait()
            if asked.verdict not in (None, REJECT) and not self.is_stopped:
                await sleep(self.chance.choice((0.01, 0.01, 0.2, 2.0)))  # the tool runs
                await self.hook("PostToolUse", tool_use_id=asked.id, **call)
        if not self.is_stopped:
            await self.hook("PostToolBatch")

    def on_settled(self, asked, by_pad):
        if not by_pad and asked.verdict != APPROVE:  # No and Esc end the hook, and the turn
            asked.relay.end()
            self.abandon_turn("the end of its turn")
        if self.open:
            self.show_front()
        else:
            self.show_status("busy")

    def show_front(self):
        pass

    async def end_turn(self):
        if not self.is_stopped:
            await self.hook("Stop", last_assistant_message="Done.")
        self.show_status("idle")

    async def between_turns(self):
        if self.chance.random() < 0.3:
            self.checker.note(self.name, "starts a new conversation")
            self.checker.counts["at the keyboard", "/clear"] += 1
            await self.hook("SessionEnd", reason="clear")
            self.session += "+"
            self.show_status("idle")
            await self.hook("SessionStart", source="clear")

    def _tool_call(self, asked):
        if not asked.question.options:
            return {"tool_name": "Bash", "tool_input": {"command": asked.text}}
        question = {"question": asked.text, "options": [{"label": label} for label in OPTIONS]}
        return {"tool_name": "AskUserQuestion", "tool_input": {"questions": [question]}}

    async def _await_decision(self, asked, call):
        def answered(label):
            return {
                "behavior": "allow",
                "updatedInput": call["tool_input"] | {"answers": {asked.text: label}},
            }

        turn = self.turn
        await asked.relay.done.wait()
        if not (output := asked.relay.output):
            return
        # After a Yes at the keyboard, Claude Code heeds nothing from the hook but an interrupt of that turn.
        if asked in self.open or (self.turn == turn and _decision_in(output).get("interrupt")):
            meanings = option_numbers(answered) if asked.question.options else None
            self.hear_decision(asked, output, meanings)


class Claude(PlainClaude):
    """Its launcher passes its status on, and gives it the mod."""

    has_launcher = True
    most_at_once = 2
    _is_parallel = False
    _has_missed_hooks = False  # of this turn
    _listener = None  # the mod's latest hook, by which the daemon learns of the mod

    def lose_news_since(self, saved_at):
        """Parallel calls are left to the keyboard, unless one daemon has heard all of their hooks."""
        self._has_missed_hooks = True
        for asked in self.open if self._is_parallel else ():
            self.checker.left_to_keyboard(asked.question)

    def ask(self, asked):
        super().ask(asked)
        is_mod_known = self._listener and self._listener.was_heard
        if self._is_parallel and (self._has_missed_hooks or not is_mod_known):
            self.checker.left_to_keyboard(asked.question)

    async def call(self, batch):
        batch = [asked for asked in batch if not asked.question.options] or batch[:1]
        self._is_parallel = len(batch) > 1
        await super().call(batch)

    def show_front(self):
        order = int(self.world.machine.since_boot() * 1e6)
        self.start_hook("DialogInFront", tool_use_id=self.open[0].id, order=order)

    async def start(self):
        self.launcher.spawn(self._pass_status_on())
        await super().start()

    async def begin_turn(self):
        self._has_missed_hooks = self.world.daemon is None
        await super().begin_turn()
        self.process.spawn(self._listen_for_stop(self.turn))

    async def end_turn(self):
        if self.is_stopped:
            self.start_hook("TurnAborted", turn_id=self.turn)
        await super().end_turn()

    async def _listen_for_stop(self, turn):
        while self.turn == turn:
            relay = self._listener = self.start_hook("TurnListener", turn_id=turn)
            await relay.done.wait()
            if relay.output and self.turn == turn and not self.is_stopped:
                self.hear_stop()
            await sleep(2)

    async def _pass_status_on(self):
        passed = None
        while True:
            if self.process.status_file != passed:
                passed = self.process.status_file
                self.lease.say(Observed(passed, self.session))
            await sleep(POLL)


def _decision_in(output):
    return output["hookSpecificOutput"]["decision"]
