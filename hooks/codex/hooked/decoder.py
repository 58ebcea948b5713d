"""Codex's hook events. A blocked hook hides Codex's own prompt until it returns."""

from functools import partial

from hooks.agent_process import AgentProcess
from hooks.codex.arguments import read_arguments
from hooks.codex.hooked import requests, transcript
from hooks.codex.hooked.calls import CALL_VARIABLE, REMEMBERED, Calls
from hooks.codex.hooked.details import Details
from hooks.codex.hooked.payload import CodexPayload
from hooks.codex.hooked.turns import Turns
from hooks.decoding.transcripts import TAIL
from hooks.requests.project import Project
from hooks.requests.timeouts import Audience
from hooks.sessions import hook_decoder
from hooks.sessions.children import Children
from hooks.sessions.events import TurnEnded, Waiting
from hooks.sessions.feed import Observed
from hooks.sessions.session import Session
from scenes.messages import Answer, Describe
from scenes.model import Prompt, Request, State
from scenes.rows import Row


class CodexDecoder(hook_decoder.HookDecoder[CodexPayload]):
    def __init__(self, session: Session, row: Row | None) -> None:
        super().__init__(session, row)
        self._turns, self._details = Turns(session), Details(session)
        self._calls, self.plan = Calls(session), self._turns.plan
        self._reviewer, self._reviewer_turn = "user", ""
        self._approved: list[hook_decoder.ToolCall] = []
        self._children = Children()
        self._unstarted: dict[str, hook_decoder.ToolCall] = {}  # commands, by the id of their call
        self._directory = row.cwd if row else ""  # The row may show one already, such as a launcher's.
        self._patches: list[tuple[hook_decoder.ToolCall, str]] = []  # the latest, each with its directory
        self._agent: AgentProcess | None = None
        self._question = ""  # an asynchronous one, which leaves the turn running

    def audience(self, call: hook_decoder.Call) -> Audience:
        return Audience.NOBODY if read_arguments(call.agent.arguments()).is_headless else Audience.UNKNOWN

    def hear(self, payload: CodexPayload, call: hook_decoder.Call) -> None:
        event, is_main = payload.hook_event_name, payload.agent_id is None
        self._agent = call.agent
        self._follow_reviewer(payload, call)
        # Codex's own reviewer needs no person, and would have to wait for this hook.
        needs_person = event == "PermissionRequest" and self._reviewer != "auto_review"
        if not needs_person:
            call.reply()
        self._follow_directories(payload)
        self.session.hear(Describe(cwd=self._directory if is_main else ""))

        if event in ("UserPromptSubmit", "Stop", "SubagentStop", "Interrupt"):
            self._forget_calls_of(payload.agent_id)
        elif event == "PostToolUse":
            self._unstarted.pop(payload.tool_use_id or "", None)
            self._finish(payload.tool_call())
        elif event == "PreToolUse" and payload.tool_name == requests.SHELL_TOOL and payload.tool_use_id:
            latest = [*self._unstarted.items(), (payload.tool_use_id, payload.tool_call())]
            self._unstarted = dict(latest[-REMEMBERED:])
        self._turns.hear(payload, call.agent)
        self._calls.hear(payload, call.agent, self._directory)
        if event in ("Stop", "SubagentStop", "Interrupt"):
            self._calls.end_turn(payload.agent_id, call.agent)
        self._details.hear(payload)

        if needs_person:
            self._calls.note_request(payload.tool_call())
            request = requests.approval(hook_decoder.new_id(), payload, self._context(payload, call))
            self._ask(payload, call.timeouts.timed(request, Prompt.HIDDEN), call)
        elif event == "PreToolUse" and payload.tool_name == requests.QUESTION_TOOL:
            self._ask(payload, requests.question(hook_decoder.new_id(), payload), None)
        elif event == "PreToolUse" and payload.tool_name == requests.ASYNC_QUESTION_TOOL and is_main:
            self._question = requests.question_text(payload)
        elif event == "UserPromptSubmit" and is_main:
            self._question = ""

    def look_again(self, agent: AgentProcess) -> None:
        self.plan.look_again(agent)
        self._calls.look_again(agent)
        for agent_id in self._turns.read_transcripts(agent):
            self._forget_calls_of(agent_id)
            self._calls.end_turn(agent_id, agent)
        self._details.look_again(agent)
        if self._unstarted:
            for call_id in self._children.values_of(agent, CALL_VARIABLE) & self._unstarted.keys():
                self._notice_yes(self._unstarted.pop(call_id))

    def files(self, agent: AgentProcess) -> list[str] | None:
        if self.plan.request_id or self._calls.has_background or self._unstarted:
            return None
        return [*self._calls.files(), *self._turns.files(), *self._details.files()]

    def conclude(self) -> None:
        """`codex exec` leaves as soon as its turn is over, and a failure fires no hook."""
        if self._agent:
            self.look_again(self._agent)
            self._turns.conclude()
            self.publish()

    def observe(self, observed: Observed) -> None:
        """Only a launcher on another machine sends this, since we cannot read the transcript there."""
        self.session.hear(*transcript.facts_of(observed.status))
        match observed.status:
            case {"turn": str(turn), "plan": str(plan)} if plan:
                self._turns.hear_of_plan(turn, plan)
            case {"turn": str(turn), "error": str(message)} if self._turns.is_open(turn):
                self._turns.end(None, TurnEnded(State.ERROR, message, turn))
                self._forget_calls_of(None)
            case {"turn": str(turn), "reviewer": str(reviewer)}:
                self._reviewer, self._reviewer_turn = reviewer, turn
                if reviewer == "auto_review" and self._turns.is_open(turn):  # A request may have come first.
                    self.requests.withdraw(*(kept for kept in self.requests.open if kept.call))

    def publish(self) -> None:
        self._question = self._question if self.session.turn else ""
        # The board would take a row that waits for a reply to have a prompt in front of its requests.
        is_shown = self._question and not self.requests.open
        self.session.hear(Waiting(State.WAITING_FOR_REPLY, self._question) if is_shown else Waiting(None))
        super().publish()

    def _follow_directories(self, payload: CodexPayload) -> None:
        """An event about a tool call in a turn has that call's directory. Any other has the agent's own.

        If we join in mid-turn, the first directory that we hear will do, because the row then shows it.
        """
        cwd, is_about_a_call = payload.cwd or "", payload.tool_name and payload.turn_id
        if payload.agent_id is None and not (is_about_a_call and self._directory):
            self._directory = cwd or self._directory
        if payload.hook_event_name == "PreToolUse" and payload.tool_name == requests.PATCH_TOOL:
            self._patches = [*self._patches, (payload.tool_call(), cwd)][-REMEMBERED:]

    def _context(self, payload: CodexPayload, call: hook_decoder.Call) -> requests.CodexContext:
        project = Project(self._directory or payload.cwd or "", hook_decoder.real_paths_for(call))
        if payload.tool_name == requests.PATCH_TOOL:
            tool_call = payload.tool_call()
            starts = dict.fromkeys(directory for patch, directory in self._patches if patch == tool_call)
            return requests.CodexContext(project, patch_directories=tuple(starts))
        if payload.tool_name == requests.SHELL_TOOL and payload.transcript_path:
            tail = call.agent.read_tail(payload.transcript_path, TAIL)
            return requests.CodexContext(project, model_calls=transcript.unfinished_calls(tail))
        return requests.CodexContext(project)

    def _ask(self, payload: CodexPayload, request: Request, call: hook_decoder.Call | None) -> None:
        kept = hook_decoder.HookRequest(request.id, request.prompt, payload.tool_call(), call)
        asked = self.requests.keep(kept, request, partial(self._decide, kept.tool_call))
        self.session.hear(Waiting(None), asked)

    def _decide(self, tool_call: hook_decoder.ToolCall, answer: Answer) -> hook_decoder.Output:
        if answer.approves:
            self._approved = [*self._approved, tool_call][-REMEMBERED:]
        else:
            self._details.finish(tool_call)
        return requests.verdict(answer)

    def _follow_reviewer(self, payload: CodexPayload, call: hook_decoder.Call) -> None:
        """We also look at a turn's first call, before its record has left the end of the transcript."""
        event, turn = payload.hook_event_name, payload.turn_id or ""
        is_first_call = event == "PreToolUse" and payload.agent_id is None and turn != self._reviewer_turn
        if payload.transcript_path and (is_first_call or event == "PermissionRequest"):
            tail = call.agent.read_tail(payload.transcript_path, TAIL)
            if is_first_call:
                self._reviewer, self._reviewer_turn = "user", turn
            self._reviewer = transcript.reviewer_in(tail) or self._reviewer

    def _forget_calls_of(self, agent_id: str | None) -> None:
        self.requests.withdraw_all_of(agent_id)
        self._details.forget_call_of(agent_id)
        self._approved = [each for each in self._approved if each.subagent != agent_id]
        self._patches = [each for each in self._patches if each[0].subagent != agent_id]
        self._unstarted = {key: each for key, each in self._unstarted.items() if each.subagent != agent_id}

    def _notice_yes(self, started: hook_decoder.ToolCall) -> None:
        """A Yes at the keyboard fires no hook until the command ends, but its process shows it."""
        at_keyboard = [kept for kept in self.requests.open if kept.tool_call == started and not kept.call]
        if at_keyboard and started not in self._approved:
            self.requests.withdraw(at_keyboard[0])
            self._approved.append(started)

    def _finish(self, tool_call: hook_decoder.ToolCall) -> None:
        """A request has no id, so a prompt answered at the keyboard is known by its command."""
        if tool_call in self._approved:
            self._approved.remove(tool_call)
            return
        twins = [kept for kept in self.requests.open if kept.tool_call == tool_call]
        if at_keyboard := [kept for kept in twins if not kept.call]:
            self.requests.withdraw(at_keyboard[0])
        elif twins:
            # Either a call like it needed no approval, or its hook gave up on a stalled daemon, which has
            # yet to hear of that. In the second case its prompt has come and gone.
            twins[0].call.on_gone = partial(self._withdraw, twins[0])

    def _withdraw(self, kept: hook_decoder.Kept) -> None:
        self.requests.withdraw(kept)
        self.publish()
