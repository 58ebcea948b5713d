"""A launcher reads its agent's transcript, because the daemon may be on another machine."""

from collections.abc import Callable
from pathlib import Path

from hooks.decoding.transcripts import SEARCHED_TAIL, FollowedFile
from hooks.launch.interface import RowHolder
from hooks.sessions.feed import Observed
from hooks.sessions.transcript_decoder import ReadTranscript
from hooks.signs import Signs
from hooks.system import System


async def forward(lease: RowHolder, find: Callable[[str], list[Path]], read: ReadTranscript) -> None:
    """`find` gives a conversation's files, of which the one that was written last counts."""
    system, transcript = System(), FollowedFile(size=SEARCHED_TAIL)
    told, followed, looks = None, "", lease.looks()
    paths: list[str] = []
    while True:
        await looks.wait(Signs.in_files(*paths) if paths or not followed else None)
        if lease.conversation != followed or not paths:
            followed = lease.conversation
            # A conversation can change its id and keep its file.
            paths = (list(map(str, find(followed))) or paths) if followed else []
            transcript.read_again()
        transcript.path = max(paths, key=system.stamp_of, default="")
        tail = transcript.changed_tail(system)
        if tail is not None and (observed := Observed(read(tail, system), followed)) != told:
            lease.say(told := observed)
