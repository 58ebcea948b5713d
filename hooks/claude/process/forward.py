"""A launcher reads its own agent's status file, because the daemon may be new, or on another machine."""

from collections.abc import Callable

import msgspec

from hooks.claude.adapter import home
from hooks.claude.process.files import Home
from hooks.claude.process.start import Start
from hooks.claude.process.status import BeforeHooks, Location, status_in
from hooks.launch.interface import RowHolder
from hooks.sessions.feed import Observed
from hooks.signs import Signs
from hooks.system import System
from scenes.messages import Report, Unheard
from scenes.model import State

_AT_THE_START = Report(State.WAITING_FOR_REPLY, "Needs an answer before it starts")


async def forward_status(
    lease: RowHolder, started_pid: int, silence: str, has_dialogs: bool, why_off: Callable[[], str]
) -> None:
    """Until a hook has run, the file alone lights the row, which is unheard for the reason in `silence`.

    A setting can also turn hooks off later, so we ask `why_off` whenever the status changes.
    """
    files, location, told, told_silence = Home(System(), home()), None, None, None
    start, is_heard, off = Start(files, started_pid), False, why_off()
    looks = lease.looks()
    while True:
        found = files.locate(started_pid, location)
        observed = _read(files, found) if found else Observed({})
        if not (is_heard := is_heard or bool(lease.conversation)):
            status = status_in(observed)
            is_at_a_dialog = has_dialogs and not status and start.is_at_a_dialog()
            if report := _AT_THE_START if is_at_a_dialog else status and status.report():
                observed.status.update(msgspec.to_builtins(BeforeHooks(report)))
            if (unheard := Unheard("" if is_at_a_dialog else silence)) != told_silence:
                lease.say(told_silence := unheard)
        elif observed.status and observed != told and (reason := why_off()) != off:
            lease.say(Unheard(off := reason))
        if has_changed := observed.status and observed != told:
            lease.say(told := observed)
        if found and found != location:
            is_parked = found.terminal.parked_job_id is not None
            lease.show_row(not found.worker.unwatched if found.worker else not is_parked)
            location = found
        # A status goes on changing by itself for a while, as `Home.status` says.
        await looks.wait(
            _signs_of(files, found) if found and status_in(observed) and not has_changed else None
        )


def _signs_of(files: Home, location: Location) -> Signs | None:
    if location.terminal.parked_job_id and not location.worker:  # Any file may turn out to be the worker's.
        return None
    pids = frozenset(role.pid for role in (location.terminal, location.worker) if role)
    return Signs(frozenset(map(files.status_file, pids)), pids)


def _read(files: Home, location: Location) -> Observed:
    status = files.status((location.worker or location.terminal).pid) or Observed({})
    return Observed(status.status | msgspec.to_builtins(location), status.session)
