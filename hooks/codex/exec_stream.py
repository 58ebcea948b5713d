"""The events of `codex exec --json`: what each means for the row, and for a person reading along."""

import sys
from asyncio import IncompleteReadError, StreamReader
from contextlib import suppress
from typing import NamedTuple, TextIO

from hooks.decoding.json_data import BadJson, decode, first_text
from hooks.launch.interface import RowHolder
from hooks.sessions.work import PlanStep, progress_of
from scenes.messages import Progress, Report, Work
from scenes.model import State
from scenes.words.commands import LONGEST_UNWRAPPED
from scenes.words.text import block


class Step(NamedTuple):
    state: State | None = None  # set at the turn's end
    thread: str = ""
    answer: str = ""  # for standard output
    remark: str = ""  # for standard error
    news: Progress | Work | None = None


def read_step(line: bytes) -> Step:
    try:
        event = decode(line, object)
    except BadJson:
        return Step(remark=line.decode(errors="replace").rstrip())
    match event:
        case {"type": "thread.started", "thread_id": str(thread)}:
            return Step(thread=thread)
        case {"type": "item.started", "item": {"type": "command_execution", "command": str(command)}}:
            running = command[:LONGEST_UNWRAPPED]
            return Step(remark=f"$ {command}", news=Work({running: running}))
        case {"item": {"type": "todo_list", "items": list(items)}}:
            steps = [
                PlanStep(first_text(item, "text"), "completed" if item.get("completed") else "")
                for item in items
                if isinstance(item, dict)
            ]
            return Step(news=progress_of(steps))
        case {"type": "item.completed", "item": {"type": "agent_message", "text": str(text)}}:
            return Step(answer=text)
        case {"type": "item.completed", "item": {"type": "command_execution", **item}}:
            failure = "(the command failed or was refused)" if item.get("status") != "completed" else ""
            return Step(remark=f"{item.get('aggregated_output') or ''}{failure}".rstrip(), news=Work())
        case {"type": "item.completed", "item": {"type": "file_change", "changes": list(changes)}}:
            paths = [str(change.get("path")) for change in changes if isinstance(change, dict)]
            return Step(remark=f"changed {', '.join(paths)}")
        case {"type": "turn.completed"}:
            return Step(State.SUCCESS)
        case {"type": "turn.failed", "error": {"message": str(message)}}:
            return Step(State.ERROR, remark=f"The turn failed: {message}")
        case {"type": "turn.failed"}:
            return Step(State.ERROR, remark="The turn failed.")
        # Retries and warnings arrive as errors too, so neither of these ends the turn.
        case {"type": "error", "message": str(text)} | {"item": {"type": "error", "message": str(text)}}:
            return Step(remark=text)
    return Step()


async def read_events(lines: StreamReader, lease: RowHolder) -> Report | None:
    result, answer = None, ""
    with suppress(IncompleteReadError):
        while True:
            step = read_step(await lines.readuntil(b"\n"))
            if step.thread:
                lease.cover(step.thread)
            if step.news:
                lease.say(step.news)
            answer = step.answer or answer
            _show(step.remark, sys.stderr)
            _show(step.answer, sys.stdout)
            if step.state:
                result = Report(step.state, (step.remark or answer)[:1000])
    return result


def _show(text: str, stream: TextIO) -> None:
    if text:
        with suppress(OSError):  # A closed pipe is no reason to abandon the task.
            print(block(text, sys.maxsize - 1) if stream.isatty() else text, file=stream, flush=True)
