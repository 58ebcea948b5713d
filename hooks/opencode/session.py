"""OpenCode's events. A conversation is one of its sessions, with those of its subagents."""

import re
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from msgspec.structs import replace

from hooks.opencode import requests
from hooks.opencode.client import Client, Then
from hooks.opencode.requests import ToolCall
from hooks.plugin.session import Plugin, PluginSession
from hooks.requests.wording import rejection
from hooks.sessions.standing import call_in_words, progress_of, share_of, steps_in
from scenes.messages import Answer, Describe, End, Report, Title
from scenes.model import Request, State
from scenes.working import LONGEST_WORDS

# With --auto, and in `opencode run`, a permission is asked and then answered within this many seconds.
OWN_ANSWER = 0.2
_DEFAULT_TITLE = re.compile(r"New session - \S+")
_ASKED = ("permission.asked", "question.asked")
_SETTLED = ("permission.replied", "question.replied", "question.rejected")


@dataclass
class _Session:
    id: str
    conversation: str
    title: str = ""
    status: str = "idle"
    calls: dict[str, ToolCall] = field(default_factory=dict)
    pending: dict[str, str] = field(default_factory=dict)  # "permission" or "question", by id
    answered: set[str] = field(default_factory=set)  # those of them that our answer is on its way to
    result: Report = field(default_factory=lambda: Report(State.SUCCESS))  # if the turn were to end now
    is_stopping: bool = False

    @property
    def is_main(self) -> bool:
        return self.id == self.conversation

    @property
    def unanswered_permissions(self) -> set[str]:
        """Rejecting one of these rejects them all."""
        return {key for key, kind in self.pending.items() if kind == "permission"} - self.answered


class OpenCodeSession(PluginSession):
    events = (
        *("started", "prompt", "model", "call"),  # from plugin.mjs
        *("session.created", "session.updated", "session.deleted", "session.status", "session.error"),
        *_ASKED,
        *_SETTLED,
        *("message.updated", "message.part.updated", "todo.updated"),
        *("permission.v2.asked", "question.v2.asked"),  # its schema has these, but it does not send them yet
    )

    def __init__(self, plugin: Plugin) -> None:
        super().__init__(plugin)
        self._client = Client(plugin, self._fall_back)
        self._directory = ""
        self._sessions: dict[str, _Session] = {}
        self._awaited: dict[str, list[dict[str, Any]]] = {}  # the events of sessions that we are looking up
        self._windows: dict[str, Any] = {}  # by model

    def hear(self, event: dict[str, Any]) -> None:
        kind = event.get("type")
        match kind, event.get("properties"):
            case "started", {"directory": str(directory)}:
                self._directory = directory
                self._client.check_routes()
            case "model", {"id": str(model), "limit": {"context": window}}:
                self._windows[model] = window
            case "session.created" | "session.updated", {"info": {"id": str(session_id), **info}}:
                self._describe(session_id, info, is_new=kind == "session.created")
            case "permission.v2.asked" | "question.v2.asked", _:
                self._fall_back(f"it asks through {kind}, which Cuelight does not know")
            case str(), {"sessionID": str(session_id), **fields} if session_id in self._sessions:
                self._hear(self._sessions[session_id], kind, fields)
            case _, {"sessionID": str(session_id)}:
                self._look_up(session_id, event)
            case _ if kind in _ASKED:
                self._fall_back(f"{kind} names no session")

    # What it says

    def _hear(self, session: _Session, kind: str, fields: dict[Any, Any]) -> None:
        state = self._state(session.conversation)
        match kind, fields:
            case "prompt", _ if session.is_main and not fields.get("synthetic"):
                self._plugin.bring_forward(session.id)
            case "session.status", {"status": {"type": str(status), **rest}}:
                self._follow_status(session, status, str(rest.get("message")))
            case "session.error", {"error": dict(error)}:
                session.result = _failure(error)
                if session.is_main and not state.turn and session.result.state is State.ERROR:
                    state.end(session.result)
            case "call", {"callID": str(call_id), "tool": str(tool)}:
                session.calls[call_id] = ToolCall(tool, fields.get("args"))
                if tool != "task":  # a subagent's own calls say more
                    state.calls[call_id] = call_in_words(tool, fields.get("args"))
            case "message.part.updated", {"part": {"callID": str(call_id), "state": {"status": status}}}:
                if status in ("completed", "error"):
                    session.calls.pop(call_id, None)
                    state.calls.pop(call_id, None)
            case "message.part.updated", {"part": {"type": "text", "text": str(text), "time": {"end": _}}}:
                if session.result.state is State.SUCCESS:
                    session.result = Report(State.SUCCESS, text)
            case "message.updated", {"info": {"modelID": str(model), "tokens": {"total": used}}} if (
                session.is_main
            ):
                state.context = share_of(used, self._windows.get(model)) or state.context
            case "todo.updated", {"todos": todos} if session.is_main:
                if (steps := steps_in(todos, "content")) is not None:
                    state.plan(progress_of(steps))
            case _, {"id": str(request_id)} if kind in _ASKED:
                self._asked(session, kind.partition(".")[0], request_id, fields)
            case _ if kind in _ASKED:
                self._fall_back(f"{kind} has no id")
            case _, {"requestID": str(request_id)} if kind in _SETTLED:
                self._settled(
                    session, request_id, kind == "question.rejected" or fields.get("reply") == "reject"
                )
            case "session.deleted", _ if session.is_main:
                del self._states[session.id], self._sessions[session.id]
                self._plugin.say(session.id, End())

    def _look_up(self, session_id: str, event: dict[str, Any]) -> None:
        """One that was resumed may be a subagent's."""
        if session_id not in self._awaited:
            self._client.look_up(session_id, partial(self._describe, session_id))
        self._awaited.setdefault(session_id, []).append(event)

    def _describe(self, session_id: str, info: dict[Any, Any], is_new: bool = False) -> None:
        if session_id not in self._sessions:
            parent = str(info.get("parentID") or session_id)
            conversation = self._sessions[parent].conversation if parent in self._sessions else parent
            self._sessions[session_id] = _Session(session_id, conversation)
        session, title = self._sessions[session_id], str(info.get("title") or "")
        if session.is_main and is_new:
            self._plugin.bring_forward(session_id)
            self._plugin.say(session_id, Describe(cwd=self._directory))
        # Its first title after the default one is made up by a model. Any later one is the user's.
        had_title = session.title and not _DEFAULT_TITLE.fullmatch(session.title)
        if session.is_main and had_title and title != session.title:
            self._state(session_id).title = Title(title[:LONGEST_WORDS])
        session.title = title
        for event in self._awaited.pop(session_id, []):
            self.hear(event)

    def _follow_status(self, session: _Session, status: str, message: str) -> None:
        state, before, session.status = self._state(session.conversation), session.status, status
        state.subagents = sum(
            each.status != "idle" and not each.is_main for each in self._family(session.conversation)
        )
        if status != "idle":
            # Esc while it waits to try again ends the turn with no error.
            session.result = Report(State.CANCELLED) if status == "retry" else _still_going(session, before)
            if session.is_main:
                session.is_stopping &= bool(state.turn)
                state.begin()
                state.remark = f"Trying again: {message[:LONGEST_WORDS]}" if status == "retry" else ""
        elif before != "idle":
            self._came_to_rest(session)

    def _came_to_rest(self, session: _Session) -> None:
        state = self._state(session.conversation)
        for call_id in session.calls:
            state.calls.pop(call_id, None)
        session.calls.clear()
        # An abort leaves requests open, and approving one would run it though its turn has gone.
        for request in filter(None, map(state.requests.get, session.pending)):
            state.ask(replace(request, keyboard_only=True))
        if session.is_main:
            state.end(Report(State.CANCELLED) if session.is_stopping else session.result)

    def _asked(self, session: _Session, kind: str, request_id: str, asked: dict[str, Any]) -> None:
        session.pending[request_id] = kind
        if kind == "permission":
            tool = asked.get("tool")
            call = session.calls.get(str(tool.get("callID"))) if isinstance(tool, dict) else None
            request = requests.approval(request_id, asked, call, self._project(self._directory))
            request = replace(request, rejected_with=session.id)
        else:
            request = requests.question(request_id, asked)

        def offer() -> None:
            if request_id in session.pending and self._is_stopping(session):
                self._client.close(request_id, kind)
            elif request_id in session.pending:
                is_late = session.status == "idle"
                self._offer(
                    session.conversation, replace(request, keyboard_only=request.keyboard_only or is_late)
                )

        # Beside a request that waits for a person it will wait too, and it puts out that one's Reject.
        if session.pending.keys() & self._state(session.conversation).requests.keys():
            offer()
        else:
            self._plugin.later(OWN_ANSWER, offer)

    def _settled(self, session: _Session, request_id: str, is_rejected: bool) -> None:
        session.pending.pop(request_id, None)
        self._state(session.conversation).withdraw(request_id)
        # Only a rejection with a message, as ours have, lets the turn go on.
        if is_rejected and request_id not in session.answered:
            session.result = Report(State.CANCELLED)
        session.answered.discard(request_id)

    # What we tell it

    def _answer(self, conversation: str, request: Request, answer: Answer) -> None:
        session = next(each for each in self._family(conversation) if request.id in each.pending)
        then = partial(self._landed, request.id, partial(self._confirm, conversation, answer.receipt))
        if request.question:
            pairs = zip(request.form, answer.replies_to_form(), strict=True)
            self._client.answer(request.id, [reply.in_words(question) for question, reply in pairs], then)
        elif answer.approves:
            self._client.approve(request.id, then)
        elif session.unanswered_permissions != {request.id}:  # Another has opened as the finger came down.
            self._confirm(conversation, answer.receipt, False)
            self._offer(conversation, request)
            return
        else:
            self._client.reject(request.id, rejection(answer.reason), then)
        session.answered.add(request.id)

    def _landed(self, request_id: str, then: Then, has_landed: bool) -> None:
        then(has_landed)
        if not has_landed:  # either the keyboard was first, and we are about to hear so, or it is still open
            self._plugin.later(OWN_ANSWER, partial(self._show_if_open, request_id))

    def _stop(self, conversation: str, receipt: int) -> None:
        def aborted(has_landed: bool) -> None:
            self._confirm(conversation, receipt, has_landed)
            for session in self._family(conversation):
                for request_id, kind in session.pending.items():
                    self._client.close(request_id, kind)

        self._sessions[conversation].is_stopping = True
        self._state(conversation).withdraw(*self._state(conversation).requests)
        self._client.abort(conversation, aborted)

    def _show_if_open(self, request_id: str) -> None:
        for session in self._sessions.values():
            if kind := session.pending.get(request_id):
                self._fall_back("it did not take an answer")
                self._offer(
                    session.conversation, Request(request_id, f"A {kind}", question=kind == "question")
                )

    def _family(self, conversation: str) -> list[_Session]:
        return [session for session in self._sessions.values() if session.conversation == conversation]

    def _is_stopping(self, session: _Session) -> bool:
        return any(each.is_stopping for each in self._family(session.conversation))


def _still_going(session: _Session, before: str) -> Report:
    """It says that it is busy again at each step, and once more after its last words."""
    return (
        session.result
        if before == "busy" and session.result.state is State.SUCCESS
        else Report(State.SUCCESS)
    )


def _failure(error: dict[Any, Any]) -> Report:
    match error:
        case {"name": "MessageAbortedError"}:
            return Report(State.CANCELLED)
        case {"data": {"message": str(message)}}:
            return Report(State.ERROR, message)
    return Report(State.ERROR, str(error.get("name") or ""))
