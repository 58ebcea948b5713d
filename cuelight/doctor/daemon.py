"""Checks of the running daemon and its socket."""

import stat
from collections.abc import Iterator
from pathlib import Path

from cuelight import paths
from cuelight.protocol import starting
from cuelight.protocol.replies import Snapshot
from cuelight.settings import Settings
from hooks.install.checks import Check
from scenes.views import doubt
from surface.web.access import Access


def check_daemon(snapshot: Snapshot, settings: Settings) -> Iterator[Check]:
    if mismatch := starting.other_version(snapshot):
        yield Check("daemon", "broken", mismatch.detail, mismatch.fix)
    else:
        yield Check("daemon", "ok", f"agents: {len(snapshot.sessions)}, surfaces: {len(snapshot.surfaces)}")
    for row in snapshot.sessions:
        if row.unheard:
            yield Check(f"{row.place} {row.name}", "note", doubt(row), "look at its terminal")
    if not (daemon := snapshot.daemon):
        return
    for trouble in daemon.troubles:
        if trouble.part not in ("settings", "hold", "push", "profile"):  # we read those files ourselves
            yield Check(trouble.part, "broken", trouble.detail, trouble.fix)
    if daemon.pad_url:
        yield Check("browser pad", "ok", " and ".join(filter(None, (daemon.pad_url, daemon.lan_url))))
    paired = Access(paths.pad_folder()).devices() if daemon.lan_url else []
    phones = [each for each in paired if each.is_a_phone_for(daemon.lan_url)]
    for phone in (absent := [each for each in phones if each.absence]):
        detail = f"{phone.name} has {phone.absence}, and may have forgotten its pairing"
        yield Check("phone", "note", detail, f"open the pad on it, or run `cuelight pad --revoke {phone.id}`")
    if daemon.phone_on_call:
        if absent != phones:
            yield Check("phone", "ok", "paired, and a push calls it")
    elif settings.notifications.urls:
        yield Check("phone", "note", "pushes go out, but no phone can answer", "run `cuelight pad --lan`")
    elif daemon.lan_url:
        yield Check("phone", "note", "nothing calls it when an agent waits", "set notifications.urls")


def check_socket(socket: Path) -> Iterator[Check]:
    if not socket.exists():
        return
    folder = socket.parent.stat().st_mode
    if socket.stat().st_mode & 0o077:
        yield Check("socket", "broken", f"other users can open {socket}", f"chmod 600 {socket}")
    elif folder & 0o022 and not folder & stat.S_ISVTX:
        yield Check("socket", "broken", f"other users can replace {socket}", f"chmod 700 {socket.parent}")
    else:
        yield Check("socket", "ok", f"{socket} is private")
