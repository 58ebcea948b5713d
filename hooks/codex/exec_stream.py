"""The events of `codex exec --json`: what each means for the row, and for a person reading along."""

import os
import sys
from asyncio import IncompleteReadError, StreamReader
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from hooks.codex import turn_news
from hooks.codex.hooked import transcript
from hooks.codex.private.resuming import transcript_of
from hooks.decoding.json_data import BadJson, decode, first_text
from hooks.launch.interface import RowHolder
from hooks.requests.links import real_path
from hooks.requests.project import Project
from hooks.sessions import events
from hooks.sessions.session import Session
from hooks.sessions.work import PlanStep, progress_of
from scenes.messages import Change, Changed, News, Progress, Prompted, Report, Stalled, Work
from scenes.model import LONGEST_SUMMARY, State
from scenes.words.commands import LONGEST_UNWRAPPED
from scenes.words.text import block


class Step(NamedTuple):
    state: State | None = None  # set at the turn's end
    thread: str = ""
    answer: str = ""  # for standard output
    remark: str = ""  # for standard error
    news: Progress | Work | Stalled | None = None
    item: dict[str, Any] | None = None


def read_step(line: bytes) -> Step:
    try:
        event = decode(line, object)
    except BadJson:
        return Step(remark=line.decode(errors="replace").rstrip())
    item = event.get("item") if isinstance(event, dict) else None
    return _step_of(event)._replace(item=item if isinstance(item, dict) else None)


def _step_of(event: object) -> Step:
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
        # Retries and warnings arrive as errors too, so none of these ends the turn.
        case {"type": "error", "message": str(text)} if text.startswith("Reconnecting"):
            return Step(remark=text, news=Stalled(text[:LONGEST_SUMMARY]))
        case {"type": "error", "message": str(text)} | {"item": {"type": "error", "message": str(text)}}:
            return Step(remark=text)
    return Step()


async def read_events(lines: StreamReader, lease: RowHolder, prompt: str, home: str) -> Report | None:
    task = _Task(lease, prompt, home)
    with suppress(IncompleteReadError):
        while True:
            step = read_step(await lines.readuntil(b"\n"))
            task.hear(step)
            _show(step.remark, sys.stderr)
            _show(step.answer, sys.stdout)
    return task.finish()


class _Task:
    """Its launcher reports that it runs, and how it has ended. Nobody is asked anything in it."""

    def __init__(self, lease: RowHolder, prompt: str, home: str) -> None:
        self._lease, self._prompt, self._session = lease, prompt, Session(self._say)
        self._project = Project("", real_path)
        with suppress(OSError):  # Our folder may have been deleted.
            self._project = Project(os.path.abspath(home), real_path)
        self._thread = self._answer = ""
        self._end: events.TurnEnded | None = None
        self._running: dict[str, dict[str, Any]] = {}  # commands, by the id of their item

    def hear(self, step: Step) -> None:
        if step.thread:
            self._thread = step.thread
            self._lease.cover(step.thread)
            self._session.hear(events.TurnStarted(), Prompted(self._prompt))
        if isinstance(step.news, Work):
            self._session.hear(
                events.WorkListed([events.WorkStarted(*each) for each in step.news.calls.items()])
            )
        elif step.news:
            self._session.hear(step.news)
        if step.item:
            self._session.hear(Stalled())
            self._hear_item(step.item)
        self._answer = step.answer or self._answer
        if step.state:
            self._end = events.TurnEnded(step.state, step.remark or self._answer)
        self._session.publish()

    def finish(self) -> Report | None:
        for item in self._running.values():  # These have been ended with it.
            self._tell_command(item, failed=False)
        with suppress(OSError):
            if path := transcript_of(self._thread):
                self._read_transcript(path)
        self._session.hear(*filter(None, [self._end]))
        self._session.publish()
        return self._session.result

    def _hear_item(self, item: dict[str, Any]) -> None:
        match item:
            case {"type": "command_execution", "status": "in_progress", "id": str(key)}:
                self._running[key] = {"command": item.get("command")}
            case {"type": "command_execution", "id": str(key)}:
                self._running.pop(key, None)
                if item.get("exit_code") is not None:  # One that was refused has none.
                    self._tell_command(item, failed=item["exit_code"] != 0)
            case {"type": "file_change", "status": "completed", "changes": list(listed)}:
                files = [each for each in listed if isinstance(each, dict)]
                changes = [(first_text(each, "kind"), first_text(each, "path"), None) for each in files]
                self._session.hear(Changed(tuple(Change(path) for _, path, _ in changes)))
                self._session.hear(*turn_news.unasked_patch(list(changes), self._project))
            case {"type": "mcp_tool_call", "status": "completed", "server": server, "tool": tool}:
                name = f"mcp__{server}__{tool}"
                self._session.hear(*turn_news.unasked_tool(name, item.get("arguments"), self._project))

    def _tell_command(self, item: dict[str, Any], failed: bool) -> None:
        self._session.hear(turn_news.command(first_text(item, "command"), None, self._project, False, failed))

    def _read_transcript(self, path: Path) -> None:
        """The stream has no lines, mode or quota."""
        changes: list[Change] = []
        with path.open("rb") as lines:
            for line in lines:
                changes = [] if transcript.last_start(line) else changes
                changes += transcript.changes_in(transcript.patch_in(line))
                self._session.hear(*transcript.facts_of(transcript.settings_in(line)))
        if changes:
            self._session.hear(Changed(tuple(changes), is_whole=True))

    def _say(self, news: News) -> None:
        if not isinstance(news, Report):
            self._lease.say(news)


def _show(text: str, stream: TextIO) -> None:
    if text:
        with suppress(OSError):  # A closed pipe is no reason to abandon the task.
            print(block(text, sys.maxsize - 1) if stream.isatty() else text, file=stream, flush=True)
