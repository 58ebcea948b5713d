"""`cuelight doctor`: each part in turn, and for each problem its fix."""

from collections.abc import Iterator
from pathlib import Path

from cuelight import paths
from cuelight.doctor.agents import check_agent
from cuelight.doctor.daemon import check_daemon, check_socket
from cuelight.doctor.devices import check_devices
from cuelight.doctor.notices import check_desktop, check_pushes
from cuelight.errors import NoDaemon, UserError
from cuelight.protocol import client
from cuelight.settings import Settings, doubts_about, load_settings
from cuelight.setup import service
from hooks.install.checks import Check
from hooks.registry import adapters
from scenes.words.text import one_line
from surface.errors import FileError


def in_words(check: Check) -> str:
    line = f"{check.level:<7}{check.name}: {one_line(check.detail, 600)}"
    return f"{line}\n       → {check.fix}" if check.fix else line


def examine(socket: Path) -> Iterator[Check]:
    settings, snapshot = Settings(), None
    try:
        settings = load_settings()
        path = paths.settings_file()
        yield Check("settings", "ok", f"{path}" if path.exists() else f"the defaults; there is no {path}")
        yield from (Check(part, "broken", *doubt) for part, *doubt in doubts_about(settings))
    except FileError as error:
        yield Check(
            "settings",
            "broken",
            str(error),
            "mend the file; until then a running daemon keeps its last good settings, and no new one starts",
        )
    try:
        snapshot = client.status(socket)
        yield from check_daemon(snapshot, settings)
    except NoDaemon:
        yield Check("daemon", "note", "not running", "launchers start it, or run `cuelight daemon`")
    except UserError as error:
        yield Check("daemon", "broken", str(error), "run `cuelight restart`, which kills it first")
    yield from check_socket(socket)
    if gone := service.gone_program():
        yield Check(
            "service", "broken", f"it runs {gone}, which has gone", "run `cuelight install service` again"
        )
    yield from check_desktop(settings.notifications)
    yield from check_pushes(settings.notifications)
    yield from check_devices(settings, snapshot)
    for adapter in adapters():
        yield from check_agent(adapter, socket, snapshot)
