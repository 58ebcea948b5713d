"""Copilot's record of a conversation. It has what our hooks lack: calls, dialogs, their answers, and Esc."""

import re
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from hooks.copilot import calls, requests
from hooks.decoding.clock import Clock
from hooks.decoding.json_data import first_text
from hooks.decoding.transcripts import last_record, record_at
from hooks.requests import forms
from hooks.requests.project import Project
from hooks.sessions.work import call_in_words
from scenes.model import LONGEST_SUMMARY, MAX_CALLS, Request, State
from scenes.turns.result import within_limit

# It is read again at each change, so its latest calls are enough. These keep what it gives small.
MOST_RECORDS, MOST_FINISHED, MOST_PATHS, LONGEST_COMMAND = 96, 24, 32, 4000

_OF_CALLS = re.compile(rb'\n\{"type":"(?:%s|abort)"' % "|".join(calls.EVENTS).encode())
_PERMISSIONS = re.compile(
    rb'\n\{"type":"permission\.(?:(requested)|completed)","data":\{"requestId":"([^"]+)"'
)
_CALLS = re.compile(
    rb'\n\{"type":"tool\.(?:(execution_start|user_requested)|execution_complete)","data":\{"toolCallId":"([^"]+)"'
)
_COMPACTION = b'\n{"type":"session.compaction_'
_PROMPT_HOOK = b'"hookType":"userPromptSubmitted","input"'  # A turn that it begins by itself has only this.
_REFUSAL = b'"hookType":"userPromptSubmitted","success":true,"output":{'
_UNKNOWN = Project("", lambda path: None)  # These requests are only shown, so their paths are not judged.
_ENDINGS = {
    State.CANCELLED: b'\n{"type":"abort"',
    State.ERROR: b'\n{"type":"session.error"',
    State.SUCCESS: b'"hookType":"agentStop"',
}


def path(home: Path, session_id: str) -> Path:
    return home / "session-state" / Path(session_id).name / "events.jsonl"


def read(tail: bytes, clock: Clock) -> dict[str, Any]:
    """Beside the turn's ending, it gives the fields of the router's `_Recorded`."""
    tail = _from(tail, b'\n{"type":"session.resume"')  # nothing outlasts its process
    started, *ended = (
        tail.count(b'\n{"type":"subagent.%s"' % stage) for stage in (b"started", b"completed", b"failed")
    )
    open_calls = _still_open(_from(tail, _ENDINGS[State.CANCELLED]), _CALLS)
    dialogs = [
        requests.approval(request_id, asked, None, _UNKNOWN)
        for request_id, asked in _still_open(tail, _PERMISSIONS).items()
        if not asked.get("resolvedByHook")
    ]
    dialogs += filter(None, map(_asked_by, open_calls, open_calls.values()))
    found: dict[str, Any] = {
        "calls": {
            call_id: _in_words(call)
            for call_id, call in open_calls.items()
            if call.get("toolName") != requests.SUBAGENT_TOOL
        },
        "dialogs": [[each.id, each.summary[:LONGEST_SUMMARY], each.kind, each.question] for each in dialogs],
        "subagents": max(0, started - sum(ended)),
        "is_busy": _is_compacting(tail) or any(map(_is_users_command, open_calls.values())),
    }
    prompt = tail.rfind(b'\n{"type":"user.message"')
    turn = tail[max(prompt, tail.rfind(_PROMPT_HOOK), 0) :]
    found |= {"finished": _finished(turn, clock), "answer": _answer(turn, clock)}
    match (record := last_record(tail, _REFUSAL)).fields.get("data"):
        case {"output": {"decision": "block", **output}} if record.position > prompt:
            at = clock.steady_time(record.wall_time("timestamp"))
            found["refusal"] = [first_text(output, "reason")[:LONGEST_SUMMARY], at]
    records = {state: last_record(tail, mark) for state, mark in _ENDINGS.items()}
    ending = max(records, key=lambda state: records[state].position)
    record = records[ending]
    if record.position > prompt and "agentId" not in record.fields:
        data = record.fields.get("data")
        message = first_text(data, "message")[:LONGEST_SUMMARY] if isinstance(data, dict) else ""
        written = record.wall_time("timestamp")
        found |= {"ending": ending, "message": message, "at": clock.steady_time(written), "written": written}
    return found


def _finished(turn: bytes, clock: Clock) -> list[Any]:
    """Each call comes with the time of its end."""
    heard, found = calls.Calls(), []
    starts = [match.end() for match in _OF_CALLS.finditer(turn)][-MOST_RECORDS:]
    for record in (record_at(turn, start) for start in starts):
        at = clock.steady_time(record.wall_time("timestamp"))
        found += [(at, call) for call in heard.hear(record.fields)]
    if (record := last_record(turn, _ENDINGS[State.SUCCESS])).fields and "agentId" not in record.fields:
        found += [(clock.steady_time(record.wall_time("timestamp")), call) for call in heard.end()]
    return [[at, msgspec.to_builtins(_shortened(call))] for at, call in found[-MOST_FINISHED:]]


def _shortened(call: calls.Finished) -> calls.Finished:
    is_small = len(msgspec.json.encode(call.arguments)) <= LONGEST_SUMMARY // 2
    arguments = call.arguments if is_small else None
    return replace(
        call, command=call.command[:LONGEST_COMMAND], paths=call.paths[:MOST_PATHS], arguments=arguments
    )


def _answer(turn: bytes, clock: Clock) -> list[Any]:
    match (record := last_record(turn, b'\n{"type":"assistant.message"')).fields:
        case {"data": {"content": str(text), **rest}, **fields} if "agentId" not in fields:
            if not rest.get("toolRequests"):
                return [clock.steady_time(record.wall_time("timestamp")), within_limit(text)]
    return [0.0, ""]


def _is_compacting(tail: bytes) -> bool:
    match last_record(tail, _COMPACTION).fields:
        case {"type": "session.compaction_start", "data": dict(data)}:
            return data.get("trigger") != requests.IN_THE_BACKGROUND
    return False


def _is_users_command(call: dict[str, Any]) -> bool:
    return call.get("toolName") == requests.USERS_SHELL_TOOL


def _in_words(call: dict[str, Any]) -> str:
    tool = first_text(call, "toolName")
    is_shell = tool in (requests.SHELL_TOOL, requests.USERS_SHELL_TOOL)
    return call_in_words(tool, call.get("arguments"), is_shell)[:LONGEST_SUMMARY]


def _from(tail: bytes, mark: bytes) -> bytes:
    return tail[max(0, tail.rfind(mark)) :]


def _still_open(tail: bytes, records: re.Pattern[bytes]) -> dict[str, dict[str, Any]]:
    """The data of each record that opens something which no later one closes, by its id."""
    positions = {}
    for match in records.finditer(tail):
        if match[1]:
            positions[match[2]] = match.end()
        else:
            positions.pop(match[2], None)
    first = list(positions.items())[:MAX_CALLS]
    found = {key.decode(errors="replace"): record_at(tail, at).fields.get("data") for key, at in first}
    return {key: data for key, data in found.items() if isinstance(data, dict)}


def _asked_by(call_id: str, call: dict[str, Any]) -> Request | None:
    """The dialogs of these tools are not recorded, but last as long as their calls."""
    match call:
        case {"toolName": "ask_user", "arguments": dict(arguments)}:
            return forms.unusable(call_id, first_text(arguments, "message", "question"))
        case {"toolName": "exit_plan_mode", "arguments": dict(arguments)}:
            return requests.plan(call_id, arguments | {"actions": [requests.INTERACTIVE]})
    return None
