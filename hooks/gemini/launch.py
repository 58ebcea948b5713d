"""`cuelight gemini`: a row for the installed hooks, since Gemini CLI takes none for one run."""

import glob
import re
from itertools import takewhile
from pathlib import Path

from hooks.gemini.adapter import home
from hooks.gemini.install import files
from hooks.install.installation import working_installation
from hooks.launch.command_line import has_option, is_conversation
from hooks.launch.interface import Launch, RowHolder

TOOLS = {"extension", "extensions", "gemma", "hook", "hooks", "mcp", "models", "skill", "skills"}
_ONLY_LIST = ("-l", "--list-extensions", "--list-models", "--list-sessions", "--delete-session")


def launch(launch: Launch, arguments: list[str]) -> int:
    if not is_conversation(arguments, TOOLS) or has_option(arguments, *_ONLY_LIST):
        return launch.start(arguments).wait()
    launch.title = False  # Gemini keeps writing its own, and only its settings can stop that
    if launch.mcp_server:
        launch.remark("Gemini CLI takes no MCP server for one run; see `gemini mcp add`", once_for="")
    row, installed = launch.take_row(), working_installation(files(launch.socket))
    is_remote = row.environment.get("CUELIGHT_HOST")  # There the relay takes its socket from a variable.
    if not (installed and any(is_remote or str(launch.socket) in command for command in installed.commands)):
        launch.remark("its row has no lights until you run `cuelight install gemini`")
        row.explain_silence("it needs `cuelight install gemini`")
    elif names_extensions(arguments):
        arguments = ["--extensions=cuelight", *arguments]
    return row.follow(launch.start(arguments, row.environment), _forward_transcript)


def names_extensions(arguments: list[str]) -> bool:
    """Gemini then loads only those. One more name changes nothing for the others, even beside `none`."""
    options = takewhile(lambda word: word != "--", arguments)
    return any(re.fullmatch(r"(--extensions|--e|-[a-z]*e)(=.*)?", word) for word in options)


async def _forward_transcript(lease: RowHolder) -> None:
    from hooks.gemini import transcript
    from hooks.launch import transcripts

    await transcripts.forward(lease, _transcripts_of, transcript.read)


def _transcripts_of(session_id: str) -> list[Path]:
    """Resuming leaves a second file, which is soon given up for the first."""
    return list(home().glob(f"tmp/*/chats/session-*-{glob.escape(Path(session_id[:8]).name)}.jsonl"))
