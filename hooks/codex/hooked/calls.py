"""What a turn's calls add to its record.

Hooks say which calls there are, and which were asked about. Only the transcript says how each has ended, and
only its process shows that a command runs on after its turn.
"""

import posixpath
from dataclasses import dataclass

from hooks.agent_process import AgentProcess
from hooks.codex import turn_news
from hooks.codex.hooked import transcript
from hooks.codex.hooked.patches import read_patch
from hooks.codex.hooked.payload import CodexPayload
from hooks.codex.hooked.requests import PATCH_TOOL, SHELL_TOOL
from hooks.decoding.json_data import first_text
from hooks.decoding.transcripts import TAIL, FollowedFile
from hooks.requests.project import Project
from hooks.sessions.children import Children
from hooks.sessions.events import InBackground
from hooks.sessions.hook_decoder import ToolCall
from hooks.sessions.session import Session
from scenes.messages import Changed, Mode

REMEMBERED = 64
CALL_VARIABLE = "CODEX_TOOL_CALL_ID"  # Codex sets it for each command that it runs.


@dataclass
class _Call:
    tool_call: ToolCall
    command: str  # empty for any other call
    directory: str | None
    transcript: str
    asked: bool | None
    has_run: bool = False


class Calls:
    def __init__(self, session: Session) -> None:
        self._session, self._children = session, Children()
        self._project = Project("", posixpath.normpath)
        self._open: dict[str, _Call] = {}  # This and the next two go by the id of the call.
        self._told: dict[str, bool | None] = {}  # with whether it was asked about
        self._background: set[str] = set()
        self._transcripts: dict[str, FollowedFile] = {}
        self._has_had_nameless_request = False  # That may have been for a call whose start we have missed.

    def hear(self, payload: CodexPayload, agent: AgentProcess, home: str) -> None:
        self._project = Project(home, agent.path_for_record)
        event, tool, call_id = payload.hook_event_name, payload.tool_name, payload.tool_use_id
        if event == "UserPromptSubmit":
            self._children.of(agent)  # It knows only of those that start after its first look.
        if not call_id or not (tool in (SHELL_TOOL, PATCH_TOOL) or tool.startswith("mcp__")):
            return
        if event == "PreToolUse":
            self._open[call_id] = _call_of(payload, asked=False)
        elif event == "PostToolUse":
            call = self._open.get(call_id) or _call_of(payload, self._was_asked(payload, agent))
            if call.asked is False and not call.command:
                self._check(payload)
            if call_id not in self._told:
                self._open[call_id], call.has_run = call, True
                self._read_transcripts(agent)
                if not (agent.process and call.transcript) or tool not in (SHELL_TOOL, PATCH_TOOL):
                    self._close(call_id)
        if len(self._open) > REMEMBERED:
            self._close(next(iter(self._open)))

    def note_request(self, tool_call: ToolCall) -> None:
        """A request names no call, so it is taken for the first like it."""
        like_it = (each for each in self._open.values() if each.tool_call == tool_call and not each.asked)
        if call := next((each for each in like_it if not each.has_run), None):
            call.asked = True
        self._has_had_nameless_request |= not call

    def look_again(self, agent: AgentProcess) -> None:
        self._read_transcripts(agent)
        if self._background:
            self._background &= self._children.values_of(agent, CALL_VARIABLE)
            self._session.hear(InBackground(len(self._background)))

    @property
    def has_background(self) -> bool:
        return bool(self._background)

    def files(self) -> list[str]:
        return [each.transcript for each in self._open.values()]

    def end_turn(self, agent_id: str | None, agent: AgentProcess) -> None:
        self._read_transcripts(agent)
        left = [key for key, each in self._open.items() if each.tool_call.subagent == agent_id]
        running = self._children.values_of(agent, CALL_VARIABLE).intersection(left) if left else set()
        self._background |= running
        for call_id in left:
            self._close(call_id, has_run=call_id in running)
        self._session.hear(InBackground(len(self._background) if agent.process else None))

    def _was_asked(self, payload: CodexPayload, agent: AgentProcess) -> bool | None:
        """For a call that is not open. If it began before this daemon did, only the mode can say."""
        if (call_id := payload.tool_use_id or "") in self._told:
            return self._told[call_id]
        tail = agent.read_tail(payload.transcript_path, TAIL) if payload.transcript_path else b""
        facts = transcript.facts_of(transcript.settings_in(tail))
        is_unsupervised = payload.permission_mode == "bypassPermissions" or any(
            isinstance(each, Mode) and each.unsupervised for each in facts
        )
        return False if is_unsupervised and not self._has_had_nameless_request else None

    def _check(self, payload: CodexPayload) -> None:
        if payload.tool_name == PATCH_TOOL:
            changes = read_patch(_command_in(payload)).changes
            self._session.hear(*turn_news.unasked_patch(changes, self._project, payload.cwd or ""))
        else:
            self._session.hear(*turn_news.unasked_tool(payload.tool_name, payload.tool_input, self._project))

    def _read_transcripts(self, agent: AgentProcess) -> None:
        paths = {each.transcript for each in self._open.values()}
        self._transcripts = {path: self._transcripts.get(path) or FollowedFile(path) for path in paths}
        tails = {path: each.changed_tail(agent) for path, each in self._transcripts.items()}
        for call_id, call in list(self._open.items()):
            item = transcript.item_in(tails[call.transcript] or b"", call_id)
            if item.get("status") in ("completed", "failed"):
                if changes := transcript.changes_in(item):
                    self._session.hear(Changed(changes))
                self._close(call_id, has_run=True, failed=item["status"] == "failed")

    def _close(self, call_id: str, has_run: bool = False, failed: bool = False) -> None:
        call = self._open.pop(call_id, None)
        if call and (has_run or call.has_run):
            self._told = dict([*self._told.items(), (call_id, call.asked)][-REMEMBERED:])
            if call.command:
                ran = turn_news.command(call.command, call.directory, self._project, call.asked, failed)
                self._session.hear(ran)


def _call_of(payload: CodexPayload, asked: bool | None) -> _Call:
    command = _command_in(payload) if payload.tool_name == SHELL_TOOL else ""
    return _Call(payload.tool_call(), command, payload.cwd, payload.transcript_path or "", asked)


def _command_in(payload: CodexPayload) -> str:
    return first_text(payload.tool_input, "command") if isinstance(payload.tool_input, dict) else ""
