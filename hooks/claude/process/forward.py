"""A launcher reads its own agent's status file, because the daemon may be new, or on another machine."""

import anyio
import msgspec

from hooks.claude.adapter import home
from hooks.claude.process.files import Home
from hooks.launch.interface import RowHolder
from hooks.sessions.feed import Observed
from hooks.system import System

POLL = 0.25


async def forward_status(lease: RowHolder, started_pid: int) -> None:
    files, location, told = Home(System(), home()), None, None
    while True:
        if found := files.locate(started_pid, location):
            status = files.status((found.worker or found.terminal).pid) or Observed({})
            if (observed := Observed(status.status | msgspec.to_builtins(found), status.session)) != told:
                lease.say(told := observed)
            if found != location:
                is_parked = found.terminal.parked_job_id is not None
                lease.show_row(not found.worker.unwatched if found.worker else not is_parked)
            location = found
        await anyio.sleep(POLL)
