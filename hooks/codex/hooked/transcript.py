"""The end of Codex's transcript: a command's extra permissions, who reviews it, how things ended, and usage.

It is no documented interface, so anything unexpected reads as no record at all.
"""

import posixpath
import re
from typing import Any

from msgspec import Struct

from hooks.codex import turn_news
from hooks.codex.adapter import REFUSED
from hooks.decoding.json_data import convert_or_none, first_text
from hooks.decoding.transcripts import last_record, records_with
from hooks.sessions.events import TurnEnded
from scenes.messages import Change, Mode, Quota
from scenes.model import State
from scenes.turns.result import within_limit

INDEX, INDEX_TAIL = "session_index.jsonl", 32 << 10  # in Codex's home, with a line for each name given


class ModelCall(Struct, frozen=True):
    """A tool call as the model wrote it, or the record of its result."""

    type: str
    call_id: str
    name: str = ""
    arguments: str = ""  # JSON, for a direct call
    input: str = ""  # JavaScript, for a script that calls tools


def read(tail: bytes, _: object) -> dict[str, Any]:
    """What a launcher forwards of the latest turn, because no hook says it."""
    turn = last_start(tail) or first_text(_last(tail, b"task_complete"), "turn_id")
    end = end_in(tail, turn)
    error = end.message if end and end.state is State.ERROR else None
    plan = plan_in(tail, turn) if end and end.state is State.SUCCESS else ""
    return {"turn": turn, "error": error, "reviewer": reviewer_in(tail), "plan": plan} | settings_in(tail)


def in_home(transcript_path: str, name: str) -> str:
    """The path of another of Codex's files, or nothing."""
    home, is_in_home, _ = transcript_path.rpartition("/sessions/")
    return posixpath.join(home, name) if is_in_home else ""


def last_start(tail: bytes) -> str | None:
    """The id of the turn that has started last."""
    return first_text(_last(tail, b"task_started"), "turn_id") or None


def end_in(tail: bytes, turn_id: str) -> TurnEnded | None:
    if (record := _last(tail, b"task_complete")).get("turn_id") == turn_id:
        if isinstance(error := record.get("error"), dict):
            return TurnEnded(State.ERROR, first_text(error, "message"), turn_id)
        said = first_text(record, "last_agent_message")
        if not said and last_start(tail) == turn_id != _last(tail, b"item_completed").get("turn_id"):
            return TurnEnded(State.CANCELLED, REFUSED, turn_id)
        return TurnEnded(State.SUCCESS, said, turn_id)
    is_aborted = _last(tail, b"turn_aborted").get("turn_id") == turn_id
    return TurnEnded(State.CANCELLED, id=turn_id) if is_aborted else None


def plan_in(tail: bytes, turn_id: str) -> str:
    match _payload(tail, b'"item":{"type":"Plan"'):
        case {"turn_id": found, "item": {"text": str(text)}} if found == turn_id:
            return within_limit(text)
    return ""


def item_in(tail: bytes, call_id: str) -> dict[str, Any]:
    """What became of a call, once it is over."""
    return _item(tail, b'","id":"%s"' % call_id.encode())


def patch_in(line: bytes) -> dict[str, Any]:
    return _item(line, b'"item":{"type":"FileChange"')


def _item(tail: bytes, mark: bytes) -> dict[str, Any]:
    item = _payload(tail, mark).get("item")
    return item if isinstance(item, dict) else {}


def changes_in(item: dict[str, Any]) -> tuple[Change, ...]:
    changes = item.get("changes") if item.get("status") == "completed" else None
    return tuple(
        turn_news.change(path, first_text(each, "type"), first_text(each, "content", "unified_diff"))
        for path, each in (changes.items() if isinstance(changes, dict) else ())
        if isinstance(each, dict)
    )


def settings_in(tail: bytes) -> dict[str, Any]:
    """The mode of the latest turn and the quota, as plain data that `facts_of` reads."""
    context, mode = _payload(tail, b'"type":"turn_context"'), None
    match context:
        case {"approval_policy": approvals, "sandbox_policy": {"type": str(sandbox)}}:
            collaboration = context.get("collaboration_mode")
            name = first_text(collaboration, "mode") if isinstance(collaboration, dict) else ""
            mode = [approvals, context.get("approvals_reviewer"), sandbox, name]
    return {"mode": mode, "limits": limits_in(tail)}


def facts_of(settings: dict[str, Any]) -> list[Mode | Quota]:
    facts: list[Mode | Quota] = []
    match settings.get("mode"):
        case [approvals, reviewer, str(sandbox), str(collaboration)]:
            facts.append(turn_news.mode(approvals, reviewer, sandbox, collaboration))
    return [
        *facts,
        *turn_news.quota(convert_or_none(settings.get("limits"), list[tuple[Any, Any, Any]]) or []),
    ]


def usage_in(tail: bytes) -> tuple[Any, Any]:
    """The tokens of the last response, and how many the model has room for."""
    match _last(tail, b"token_count"):
        case {"info": {"last_token_usage": {"total_tokens": used}, **info}}:
            return used, info.get("model_context_window")
    return None, None


def limits_in(tail: bytes) -> list[tuple[Any, Any, Any]]:
    """The windows of the quota, as `turn_news.quota` takes them."""
    limits = _last(tail, b"token_count").get("rate_limits")
    windows = [limits.get("primary"), limits.get("secondary")] if isinstance(limits, dict) else []
    return [
        (each.get("window_minutes"), each.get("used_percent"), each.get("resets_at"))
        for each in windows
        if isinstance(each, dict)
    ]


def names_in(index: bytes, thread_id: str) -> list[str]:
    """Oldest first."""
    names = []
    for record in records_with(index, thread_id.encode()):
        match record:
            case {"id": found, "thread_name": str(name)} if found == thread_id:
                names.append(name)
    return names


def reviewer_in(tail: bytes) -> str | None:
    """Each turn starts by recording it. Inside a message's text the quotes would be escaped."""
    found = re.findall(rb'"approvals_reviewer":"(\w+)"', tail)
    return found[-1].decode() if found else None


def unfinished_calls(tail: bytes) -> tuple[ModelCall, ...]:
    calls: dict[str, ModelCall] = {}
    for record in records_with(tail, b'"call_id"'):
        call = convert_or_none(record.get("payload"), ModelCall) if isinstance(record, dict) else None
        if call and call.type.endswith("_call"):
            calls[call.call_id] = call
        elif call and call.type.endswith("_call_output"):
            calls.pop(call.call_id, None)
    return tuple(calls.values())


def _last(tail: bytes, kind: bytes) -> dict[str, Any]:
    return _payload(tail, b'"payload":{"type":"%s"' % kind)


def _payload(tail: bytes, mark: bytes) -> dict[str, Any]:
    payload = last_record(tail, mark).fields.get("payload")
    return payload if isinstance(payload, dict) else {}
