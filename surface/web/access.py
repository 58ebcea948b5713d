"""Who may use the browser pad.

Only hashes are stored, apart from the page that leads a browser to a link, which goes when that is used.
"""

import hashlib
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from scenes.words.text import one_line

INVITATION_LIFETIME = 300
HOME_SCREEN_LIFETIME = 24 * 3600  # An icon may be added long after its page was opened.
LONG_ABSENCE = 7  # days, after which Safari may have erased a pairing

_NEEDS_A_HOLD, _FOR_A_HOME_SCREEN, _PAGE = ".hold", ".home", ".html"
_FORWARDING = """<!doctype html>
<title>Cuelight</title>
<meta http-equiv="refresh" content="0; url={link}">
<a href="{link}">Open the pad</a>
"""


class Invitation(NamedTuple):
    token: str  # It opens nothing until it has been admitted.
    needs_a_hold: bool


class PairedDevice(NamedTuple):
    id: str
    name: str
    paired: datetime
    url: str  # where it paired, which is the only place that its browser keeps the token for
    last_visit: datetime  # or when it paired, if none is recorded

    @property
    def absence(self) -> str:
        """In words, if it is long."""
        days = (datetime.now(UTC) - self.last_visit).days
        return f"no visit recorded for {days} days" if days >= LONG_ABSENCE else ""

    def is_a_phone_for(self, lan_url: str) -> bool:
        # An earlier Cuelight did not record the URL, but the name ends in the device's address.
        return self.url == lan_url if self.url else not is_on_this_machine(self.name)


def is_on_this_machine(device_name: str) -> bool:
    return device_name.endswith(" at 127.0.0.1")


class Access:
    """One file for each invitation and each device, so that processes need no lock."""

    def __init__(self, folder: Path, restore: Callable[[], None] = lambda: None) -> None:
        """`restore` brings back the pairings that a cleaner has removed."""
        self.folder, self._restore = folder, restore
        self._invitations, self._devices = folder / "invitations", folder / "devices"
        self._visits = folder / "visits"  # The date of a pairing's own file is when it paired.
        for each in folder, self._invitations, self._devices, self._visits:
            each.mkdir(mode=0o700, exist_ok=True)

    def invite(self, url: str, needs_a_hold: bool = False) -> str:
        """A link that works once. A browser never sends the fragment in a request line."""
        code = secrets.token_urlsafe(18)
        self._new_invitation(code, _NEEDS_A_HOLD if needs_a_hold else "")
        return f"{url}#{code}"

    def invite_a_home_screen(self, code: str, token: str) -> None:
        """It is good only while the browser with that token is paired, so it is no way round a revocation."""
        self._new_invitation(code, _FOR_A_HOME_SCREEN).write_text(_digest(token), encoding="utf-8")

    def _new_invitation(self, code: str, suffix: str) -> Path:
        for invitation in self._invitations.iterdir():
            with suppress(FileNotFoundError):
                if not self._is_good(invitation):
                    invitation.unlink()
        (invitation := self._invitation(code, suffix)).touch(mode=0o600)
        return invitation

    def _is_good(self, invitation: Path) -> bool:
        age = abs(time.time() - invitation.stat().st_mtime)
        if invitation.suffix != _FOR_A_HOME_SCREEN:
            return age < INVITATION_LIFETIME
        return age < HOME_SCREEN_LIFETIME and (self._devices / invitation.read_text("utf-8")).is_file()

    def page_leading_to(self, link: str) -> Path:
        """For starting a browser, since every user of the machine can read its arguments."""
        import html  # The daemon has no use for this, and is spared its table of entities.

        page = self._invitation(link.partition("#")[2], _PAGE)
        page.touch(mode=0o600)
        page.write_text(_FORWARDING.format(link=html.escape(link)), encoding="utf-8")
        return page

    def redeem(self, code: str) -> Invitation | None:
        self._invitation(code, _PAGE).unlink(missing_ok=True)
        for suffix in "", _NEEDS_A_HOLD, _FOR_A_HOME_SCREEN:
            with suppress(FileNotFoundError):
                is_good = self._is_good(invitation := self._invitation(code, suffix))
                invitation.unlink()
                return Invitation(secrets.token_urlsafe(32), suffix == _NEEDS_A_HOLD) if is_good else None
        return None

    def admit(self, token: str, name: str, url: str) -> None:
        record = self._devices / _digest(token)
        record.touch(mode=0o600)
        record.write_text(f"{one_line(name, 80)}\n{url}", encoding="utf-8")

    def _invitation(self, code: str, suffix: str) -> Path:
        return self._invitations / f"{_digest(code)}{suffix}"

    def device_of(self, token: str) -> PairedDevice | None:
        if not (record := self._devices / _digest(token)).exists():
            self._restore()
        return self._device(record)

    def devices(self) -> list[PairedDevice]:
        found = filter(None, map(self._device, self._devices.iterdir()))
        return sorted(found, key=lambda device: device.paired)

    def note_visit(self, device: PairedDevice) -> None:
        if abs(datetime.now(UTC) - device.last_visit) > timedelta(hours=1):
            with suppress(OSError):  # A full disk must not shut a browser out.
                self._visits.mkdir(mode=0o700, exist_ok=True)
                (self._visits / device.id).touch(mode=0o600)

    def revoke(self, device_id: str) -> None:
        for record in self._devices.iterdir():
            if record.name[:8] == device_id:
                record.write_bytes(b"")  # The daemon has it open, and could otherwise restore it.
                record.unlink(missing_ok=True)
        (self._visits / device_id).unlink(missing_ok=True)

    def _device(self, record: Path) -> PairedDevice | None:
        device_id = record.name[:8]
        try:
            paired = last_visit = _date_of(record)
            name, _, url = record.read_text(encoding="utf-8", errors="replace").partition("\n")
        except FileNotFoundError:
            return None
        with suppress(FileNotFoundError):
            last_visit = _date_of(self._visits / device_id)
        return PairedDevice(device_id, name, paired, url, last_visit) if name else None


def _date_of(file: Path) -> datetime:
    return datetime.fromtimestamp(file.stat().st_mtime, UTC)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
