"""What a call has done, from what Gemini tells its hook afterwards."""

import re

from msgspec import Raw, Struct

from hooks.decoding.json_data import decode_or_none
from hooks.requests.project import Project
from scenes.messages import Change, Changed, Count, Ran, TurnNews
from scenes.words.presenting import names_own_files

LAST_LINES = 2000  # characters, which hold all that follows a command's output

_FAILURE = re.compile(
    r"^(?:Exit Code: -?[1-9]\d*|Signal: .*)\n(?:Background PIDs: .*\n)?Process Group PGID: ", re.M
)
_BACKGROUND = re.compile(
    r"(?:^Background PIDs: |^Command moved to background \(PID: |^Command is running in background\. PID: )"
    r"(\d{1,9}(?:, \d{1,9})*)",
    re.M,
)


class _Lines(Struct):
    model_added_lines: Count = 0
    model_removed_lines: Count = 0


class _Edit(Struct, rename="camel"):
    file_path: str
    diff_stat: _Lines


class Response(Struct, rename="camel"):
    """A command's display has an object for each colour of each line, so that is not decoded."""

    llm_content: Raw = Raw(b"null")
    return_display: Raw = Raw(b"null")
    error: Raw = Raw(b"null")

    @classmethod
    def of(cls, raw: Raw) -> "Response":
        return decode_or_none(raw, cls) or cls()

    def of_command(self, command: str, asked: bool | None, hold: bool) -> tuple[Ran, set[int]]:
        """Also returns the processes that it has left in the background."""
        text = decode_or_none(self.llm_content, str) or ""
        ends = f"{text[:LAST_LINES]}\n{text[-LAST_LINES:]}"
        failed = bytes(self.error) != b"null" or bool(_FAILURE.search(text[-LAST_LINES:]))
        pids = {int(pid) for found in _BACKGROUND.findall(ends) for pid in found.split(", ")}
        return Ran(command, failed=failed, asked=asked, hold=hold), pids

    def of_edit(self, asked: bool | None, project: Project) -> list[TurnNews]:
        if not (edit := decode_or_none(self.return_display, _Edit)):
            return []
        path, lines = edit.file_path, edit.diff_stat
        changed = Changed((Change(path, lines.model_added_lines, lines.model_removed_lines),))
        caution = asked is False and project.caution_for_writing([path])
        if caution or (asked is False and names_own_files(path)):
            return [changed, Ran(words=f"{caution}: {path}" if caution else path, hold=True)]
        return [changed]
