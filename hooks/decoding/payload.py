"""What an agent sends to a hook, read into a form of bounded size."""

import re
from contextlib import suppress
from itertools import islice
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Raw, Struct
from msgspec.structs import replace

from hooks.decoding.abridge import MOST_VALUES, TooLarge, abridged
from hooks.decoding.valid_text import with_valid_text
from hooks.decoding.worker import LARGE
from hooks.relay import CUT, KEPT
from scenes.messages import Report
from scenes.model import Name

Id = Annotated[str, Meta(max_length=256)]
FilePath = Annotated[str, Meta(max_length=4096)]

_ESSENTIALS = re.compile(
    rb'"(hook_event_name|session_id|agent_id|turn_id|tool_name|tool_use_id|cwd)"\s*:\s*("(?>[^"\\]|\\.)*+")'
)


class BackgroundTask(Struct):
    id: Id = ""
    type: Id = ""


class Payload(Struct):
    hook_event_name: Id
    session_id: Name
    cwd: FilePath | None = None
    transcript_path: FilePath | None = None
    turn_id: Id | None = None
    prompt_id: Id | None = None
    permission_mode: Id | None = None
    prompt: Any = None
    agent_id: Id | None = None  # set for a subagent
    tool_name: Id = ""
    tool_input: Any = None
    tool_use_id: Id | None = None
    tool_response: Raw = Raw()  # can be huge, and is seldom needed
    source: Any = None
    reason: Any = None
    error: Any = None
    message: str | None = None
    notification_type: Id | None = None
    last_assistant_message: str | None = None
    background_tasks: list[BackgroundTask] | None = None
    permission_suggestions: list[Raw] | None = None
    session_title: Any = None
    context_window: Any = None
    details: Any = None  # of a notification
    prompt_response: str | None = None
    order: int = 0  # counts the events of a mod, which can overtake each other
    # These two are ours, and say what became of a `tool_input` that was too large to keep.
    input_is_cut: bool = False
    input_is_lost: bool = False


class Hearsay(Struct):
    """Word of a conversation from a program beside the agent. It counts only where no other path reports."""

    session_id: str
    cwd: str
    report: Report


def read_payload(data: bytes) -> Payload:
    """One that is too large or too deep still says who waits, though not for what."""
    data = with_valid_text(data)
    if CUT not in data:
        with suppress(RecursionError, TooLarge):
            return _read_whole(data)
    fields = {key.decode(): json for key, json in reversed(_ESSENTIALS.findall(data[:KEPT] + data[-KEPT:]))}
    essentials = {key: msgspec.json.decode(json) for key, json in fields.items()}
    return replace(msgspec.convert(essentials, Payload), input_is_cut=True, input_is_lost=True)


def _read_whole(data: bytes) -> Payload:
    payload = msgspec.json.decode(data, type=Payload)
    if len(data) < MOST_VALUES:  # the everyday case, where the other fields cannot be too large
        return _with_input(payload, payload.tool_input)
    response = payload.tool_response if len(data) <= LARGE else _short_fields(payload.tool_response)
    return _with_input(
        abridged(replace(payload, tool_input=None, tool_response=response)), payload.tool_input
    )


def _with_input(payload: Payload, whole: Any) -> Payload:
    try:
        kept = abridged(whole)
    except TooLarge:
        return replace(payload, tool_input=None, input_is_cut=True, input_is_lost=True)
    return replace(payload, tool_input=kept, input_is_cut=kept != whole, input_is_lost=False)


def _short_fields(response: Raw) -> Raw:
    """All that we ever want from a response is a flag or an id."""
    try:
        fields = msgspec.json.decode(response, type=dict[str, Raw])
    except msgspec.DecodeError:
        return Raw()
    short = ((key, value) for key, value in fields.items() if len(key) + len(value) < 512)
    return Raw(msgspec.json.encode(dict(islice(short, 64))))
