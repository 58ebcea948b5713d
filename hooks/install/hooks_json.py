"""Our hooks into and out of an agent's own settings text. Everyone else's entries keep their place."""

import json
from collections import Counter
from typing import Any

from hooks.errors import AgentError
from hooks.install import json_text
from hooks.install.definitions import Definitions, is_ours


def with_hooks(text: str, wanted: Definitions) -> str:
    text = text if text.strip() else "{}\n"
    if "hooks" not in _parse(text):
        return json_text.append(text, (), wanted["hooks"], "hooks")
    if _parse(text)["hooks"] is None:
        return json_text.replace(text, ("hooks",), wanted["hooks"])
    for event, (group,) in wanted["hooks"].items():
        events = _parse(text)["hooks"]
        if event not in events:
            text = json_text.append(text, ("hooks",), [group], event)
        elif events[event] in (None, {}):
            text = json_text.replace(text, ("hooks", event), [group])
        elif not isinstance(events[event], list):
            raise AgentError(f'expected a list under "hooks" → "{event}"')
        elif not (places := _ours(events, event)):
            text = json_text.append(text, ("hooks", event), group)  # Codex keys trust by position
        else:
            at, position = places[0]
            if events[event][at]["hooks"][position] != group["hooks"][0]:
                text = json_text.replace(text, ("hooks", event, at, "hooks", position), group["hooks"][0])
    return _without(text, keep=set(wanted["hooks"]))


def without_hooks(text: str) -> str:
    return _without(text, keep=set()) if text.strip() else text


def our_commands(text: str) -> list[str]:
    events = (_parse(text).get("hooks") or {}) if text.strip() else {}
    return [
        events[event][at]["hooks"][position]["command"]
        for event in events
        for at, position in _ours(events, event)
    ]


def _without(text: str, keep: set[str]) -> str:
    """Leaves the first of ours for each event in `keep`, and no empty shell of the others."""
    for event in _parse(text).get("hooks") or {}:
        ours = _ours(_parse(text)["hooks"], event)
        for at, position in reversed(ours[1:] if event in keep else ours):
            events = _parse(text)["hooks"]
            path: json_text.Path = ("hooks", event, at, "hooks", position)
            for siblings, parent in (events[event][at]["hooks"], 3), (events[event], 2), (events, 1):
                if len(siblings) > 1:
                    break
                path = path[:parent]
            text = json_text.remove(text, path)
    return text


def _ours(events: dict[str, Any], event: str) -> list[tuple[int, int]]:
    return [
        (at, position)
        for at, group in enumerate(events[event] if isinstance(events[event], list) else [])
        if isinstance(group, dict) and isinstance(group.get("hooks"), list)
        for position, handler in enumerate(group["hooks"])
        if isinstance(handler, dict) and is_ours(handler.get("command"))
    ]


def _parse(text: str) -> dict[str, Any]:
    try:
        settings = json.loads(text, object_pairs_hook=_unique)
    except (ValueError, RecursionError) as error:
        raise AgentError(f"not valid JSON (no comments or trailing commas): {error}") from None
    if not isinstance(settings, dict) or not isinstance(settings.get("hooks"), dict | None):
        raise AgentError('expected an object, with an object under "hooks"')
    return settings


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Agents differ in what they make of a repeated key, so we edit no file that has one."""
    for key, times in Counter(key for key, _ in pairs).items():
        if times > 1:
            raise AgentError(f'the key "{key}" appears twice in one object')
    return dict(pairs)
