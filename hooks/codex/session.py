"""Codex's hook events. A blocked hook hides Codex's own prompt until it returns."""

from hooks.codex import requests, transcript
from hooks.codex.activity import Activity
from hooks.codex.arguments import read_arguments
from hooks.codex.requests import PATCH_TOOL, QUESTION_TOOL, SHELL_TOOL, CodexContext
from hooks.codex.standing import HookStanding
from hooks.decoding.payload import Payload
from hooks.requests.project import Project
from hooks.requests.timeouts import Audience
from hooks.routing.agent_process import AgentProcess
from hooks.sessions.hook_session import (
    Asked,
    Call,
    HookSession,
    Say,
    ToolCall,
    new_id,
    real_paths_for,
    verdict,
)
from scenes.messages import Answer, Describe, End
from scenes.model import Prompt, Request

REMEMBERED = 64


class CodexSession(HookSession):
    def __init__(self, say: Say, directory: str = "") -> None:
        """`directory` is the one that the row already shows, such as a launcher's."""
        super().__init__(say)
        self._activity, self._standing = Activity(), HookStanding()
        self._reviewer, self._reviewer_turn = "user", ""
        self._approved: list[ToolCall] = []
        self._directory = directory
        self._patches: list[tuple[ToolCall, str]] = []  # the latest, each with its directory

    def audience(self, call: Call) -> Audience:
        return Audience.NOBODY if read_arguments(call.agent.arguments()).is_headless else Audience.UNKNOWN

    def hear(self, payload: Payload, call: Call) -> None:
        event, is_main = payload.hook_event_name, payload.agent_id is None
        self._follow_reviewer(payload, call)
        # Codex's own reviewer needs no person, and would have to wait for this hook.
        needs_person = event == "PermissionRequest" and self._reviewer != "auto_review"
        if not needs_person:
            call.reply()
        if event == "SessionEnd":
            if is_main:
                self._say(End())
            return
        self._follow_directories(payload)
        self._say(Describe(cwd=self._directory if is_main else ""))

        if event in ("UserPromptSubmit", "Stop", "SubagentStop", "Interrupt"):
            self._forget_calls_of(payload.agent_id)
        elif event == "PostToolUse":
            self._finish(payload)
        self._activity.hear(payload)
        self._standing.hear(payload, _key(payload))
        self._publish(needs_person)

        if needs_person:
            request = requests.approval(new_id(), payload, self._context(payload, call))
            self._open(payload, call.patience.timed(request, Prompt.HIDDEN), call)
        elif event == "PreToolUse" and payload.tool_name == QUESTION_TOOL:
            self._open(payload, requests.question(new_id(), payload), None)

    def look_again(self, agent: AgentProcess) -> None:
        if changed := self._activity.read_transcripts(agent.read_tail):
            for agent_id in changed:
                self._forget_calls_of(agent_id)
            self._publish()
        self._standing.look_again(agent)
        self._say(*self._standing.take_news(self._activity.subagents))

    def _follow_directories(self, payload: Payload) -> None:
        """An event about a tool call in a turn has that call's directory. Any other has the agent's own.

        If we join in mid-turn, the first directory that we hear will do, because the row then shows it.
        """
        cwd, is_about_a_call = payload.cwd or "", payload.tool_name and payload.turn_id
        if payload.agent_id is None and not (is_about_a_call and self._directory):
            self._directory = cwd or self._directory
        if payload.hook_event_name == "PreToolUse" and payload.tool_name == PATCH_TOOL:
            self._patches = [*self._patches, (_key(payload), cwd)][-REMEMBERED:]

    def _context(self, payload: Payload, call: Call) -> CodexContext:
        project = Project(self._directory or payload.cwd or "", real_paths_for(call))
        if payload.tool_name == PATCH_TOOL:
            key = _key(payload)
            starts = dict.fromkeys(directory for patch, directory in self._patches if patch == key)
            return CodexContext(project, patch_directories=tuple(starts))
        if payload.tool_name == SHELL_TOOL and payload.transcript_path:
            tail = call.agent.read_tail(payload.transcript_path, transcript.TAIL)
            return CodexContext(project, model_calls=transcript.unfinished_calls(tail))
        return CodexContext(project)

    def _open(self, payload: Payload, request: Request, call: Call | None) -> None:
        self._ask(Asked(request.id, request.prompt, _key(payload), verdict, call), request)

    def _follow_reviewer(self, payload: Payload, call: Call) -> None:
        """We also look at a turn's first call, before its record has left the end of the transcript."""
        event, turn = payload.hook_event_name, payload.turn_id or ""
        is_first_call = event == "PreToolUse" and payload.agent_id is None and turn != self._reviewer_turn
        if payload.transcript_path and (is_first_call or event == "PermissionRequest"):
            tail = call.agent.read_tail(payload.transcript_path, transcript.TAIL)
            if is_first_call:
                self._reviewer, self._reviewer_turn = "user", turn
            self._reviewer = transcript.reviewer_in(tail) or self._reviewer

    def _forget_calls_of(self, agent_id: str | None) -> None:
        self._withdraw(lambda asked: asked.tool_call.agent_id == agent_id)
        self._standing.forget_calls_of(agent_id)
        self._approved = [key for key in self._approved if key.agent_id != agent_id]
        self._patches = [each for each in self._patches if each[0].agent_id != agent_id]

    def _publish(self, needs_person: bool = False) -> None:
        if report := self._activity.take_report(has_requests=needs_person or bool(self._asked)):
            self._say(report)
        self._say(*self._standing.take_news(self._activity.subagents))

    def _finish(self, payload: Payload) -> None:
        """A request has no id, so a prompt answered at the keyboard is known by its command."""
        key = _key(payload)
        if key in self._approved:
            self._approved.remove(key)
            return
        twins = [asked for asked in self._asked.values() if asked.tool_call == key]
        if at_keyboard := [asked for asked in twins if not asked.call]:
            self._withdraw(lambda asked: asked is at_keyboard[0])
        elif twins and twins[0].call:
            # Either a call like it needed no approval, or its hook gave up on a stalled daemon, which has
            # yet to hear of that. In the second case its prompt has come and gone.
            twins[0].call.on_gone = lambda: self._withdraw(lambda asked: asked is twins[0])

    def _chosen(self, asked: Asked, answer: Answer) -> None:
        if answer.approves:
            self._approved = [*self._approved, asked.tool_call][-REMEMBERED:]
        else:
            self._standing.finish(asked.tool_call)
            self._say(*self._standing.take_news(self._activity.subagents))


def _key(payload: Payload) -> ToolCall:
    command = payload.tool_input.get("command") if isinstance(payload.tool_input, dict) else None
    # Codex drops a patch's last newline between one event and the next.
    return ToolCall.of(payload, command.strip() if isinstance(command, str) else command)
