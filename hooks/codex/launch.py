"""`cuelight codex`: through a private app-server where that is possible, else through hooks."""

import os

from hooks.codex.arguments import (
    NO_TITLE,
    Reading,
    hook_flags,
    read_arguments,
    tool_flags,
    without_ended_server,
)
from hooks.codex.private.resuming import folder_for, transcript_of
from hooks.codex.private.server import private_server
from hooks.errors import AgentError
from hooks.launch.interface import Launch, Row, RowHolder

_REVIEW = "Codex will ask you to review Cuelight's hooks; it is not heard until you trust them"
_NO_HOOK_YET = "its hooks run from the first prompt on, once you have trusted them"


def launch(launch: Launch, arguments: list[str]) -> int:
    arguments = without_ended_server(arguments)
    reading = read_arguments(arguments)
    # Codex refuses a missing folder only if it has not been given a server.
    is_refused = reading.directory and not (reading.elsewhere or os.path.isdir(reading.directory))
    if is_refused or not reading.is_agent:
        return launch.start(arguments).wait()
    arguments = tool_flags(launch) + arguments
    reading = read_arguments(arguments)
    if launch.title:
        arguments = NO_TITLE + arguments
    wants_server = "--hooks" not in launch.switches
    folder = folder_for(reading) if wants_server and not reading.obstacle else reading.directory
    row, silence = launch.take_row(home=folder), _NO_HOOK_YET
    if reading.elsewhere:
        row.explain_silence(f"`{reading.elsewhere}` runs its chat on another server")
        return row.follow(launch.start(arguments, row.environment))
    if wants_server:
        try:
            return _with_server(launch, row, arguments, reading, folder)
        except AgentError as obstacle:
            launch.remark(f"using hooks, because {obstacle}")
            silence = f"{obstacle}, and {silence}"
    flags = hook_flags(launch.hooks())
    launch.remark(_REVIEW, once_for="\n".join(flags))  # Codex asks again whenever these change
    row.explain_silence("a flag has turned its hooks off" if reading.turns_hooks_off else silence)
    jobs = [_forward_transcript] if row.environment.get("CUELIGHT_HOST") else []
    return row.follow(launch.start([*flags, *arguments], row.environment), *jobs)


async def _forward_transcript(lease: RowHolder) -> None:
    from hooks.codex.hooked import transcript
    from hooks.launch import transcripts

    await transcripts.forward(lease, lambda chat: list(filter(None, [transcript_of(chat)])), transcript.read)


def _with_server(launch: Launch, row: Row, arguments: list[str], reading: Reading, folder: str) -> int:
    if reading.obstacle:
        raise AgentError(f"a private server cannot take `{reading.obstacle}`")
    chats: list[str] = []

    async def follow(lease: RowHolder) -> None:
        from hooks.codex.private import following

        await following.follow(server, folder, launch.private_folder, chats, lease)

    with private_server(
        launch.program, reading.server_flags, row.environment, launch.private_folder
    ) as server:
        directory = ["-C", folder] if folder and not reading.directory else []
        codex = launch.start(["--remote", f"unix://{server.socket}", *directory, *arguments], row.environment)
        server.end_with_launcher(codex)
        row.explain_silence("it has not opened a chat yet")
        status = row.follow(codex, follow)
    # Codex has just told the user to reconnect to this server, and nothing turns that off.
    if status == 0 and chats:
        advice = f". To continue, run: cuelight codex resume {chats[-1]}" if transcript_of(chats[-1]) else ""
        launch.remark(f"that server has ended too{advice}")
    return status
