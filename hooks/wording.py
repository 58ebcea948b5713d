"""A tool call in words: one line for the legend, and everything for the browser pad."""

import json
import re
import shlex
from typing import Any, NamedTuple

_PATCHED_FILE = re.compile(
    r"^[ \t]*\*\*\* (Add|Update|Delete) File: (.*)(?:\n[ \t]*\*\*\* Move to: (.*))?", re.MULTILINE
)


class Wording(NamedTuple):
    summary: str
    detail: str
    command: str = ""


def tool_call(tool: str, arguments: Any) -> Wording:
    match tool, arguments:
        case "apply_patch", {"command": str(patch)}:
            files = ", ".join(file_change(*found) for found in _PATCHED_FILE.findall(patch))
            return Wording(files or patch, patch)
        case "ExitPlanMode", {"plan": str(plan)}:
            return Wording(f"Plan: {plan.strip()}", plan)
        case "ExitPlanMode", _:
            return Wording("Leave plan mode", "")
        case "Edit", {"file_path": str(path), "old_string": str(old), "new_string": str(new), **rest}:
            return Wording(path, _sections(path, f"{marked('-', old)}\n{marked('+', new)}", _fields(rest)))
        case "Write", {"file_path": str(path), "content": str(content), **rest}:
            return Wording(path, _sections(path, marked("+", content), _fields(rest)))
        case _, {"command": str(command), **rest}:
            return Wording(command, _sections(command, _fields(rest)), command)
        case _, {"command": list(words), **rest}:
            return tool_call(tool, {"command": shlex.join(map(str, words)), **rest})
        case _, {"file_path": str(subject)} | {"url": str(subject)}:
            return Wording(subject, _fields(arguments))
        case _, dict():
            return Wording(_json(arguments) if arguments else tool, _fields(arguments))
    return Wording(_json(arguments), "")


def file_change(verb: str, path: str, moved_to: str | None) -> str:
    return f"move {path} to {moved_to}" if moved_to else f"{verb.lower()} {path}"


def question(text: str, options: list[tuple[str, str]]) -> Wording:
    lines = [f"{label}: {meaning}" for label, meaning in options if meaning]
    return Wording(text, _sections(text, "\n".join(lines)))


def marked(mark: str, text: str) -> str:
    return mark + text.removesuffix("\n").replace("\n", f"\n{mark}")


def _fields(fields: dict[Any, Any]) -> str:
    return "\n".join(
        f"{key}: {value if isinstance(value, str) else _json(value)}"
        for key, value in fields.items()
        if value is not None
    )


def _sections(*sections: str) -> str:
    return "\n\n".join(filter(None, sections))


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
