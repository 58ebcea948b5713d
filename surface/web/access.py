"""Who may use the browser pad.

Only hashes are stored, apart from the page that leads a browser to a link, which goes when that is used.
"""

import hashlib
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from scenes.words.text import one_line

INVITATION_LIFETIME = 300

_NEEDS_A_HOLD, _PAGE = ".hold", ".html"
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
        for each in folder, self._invitations, self._devices:
            each.mkdir(mode=0o700, exist_ok=True)

    def invite(self, url: str, needs_a_hold: bool = False) -> str:
        """A link that works once. A browser never sends the fragment in a request line."""
        for invitation in self._invitations.iterdir():
            with suppress(FileNotFoundError):
                if not _is_fresh(invitation):
                    invitation.unlink()
        code = secrets.token_urlsafe(18)
        self._invitation(code, _NEEDS_A_HOLD if needs_a_hold else "").touch(mode=0o600)
        return f"{url}#{code}"

    def page_leading_to(self, link: str) -> Path:
        """For starting a browser, since every user of the machine can read its arguments."""
        import html  # The daemon has no use for this, and is spared its table of entities.

        page = self._invitation(link.partition("#")[2], _PAGE)
        page.touch(mode=0o600)
        page.write_text(_FORWARDING.format(link=html.escape(link)), encoding="utf-8")
        return page

    def redeem(self, code: str) -> Invitation | None:
        self._invitation(code, _PAGE).unlink(missing_ok=True)
        for suffix in "", _NEEDS_A_HOLD:
            with suppress(FileNotFoundError):
                is_fresh = _is_fresh(invitation := self._invitation(code, suffix))
                invitation.unlink()
                return Invitation(secrets.token_urlsafe(32), needs_a_hold=bool(suffix)) if is_fresh else None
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
        return _device(record)

    def devices(self) -> list[PairedDevice]:
        return sorted(filter(None, map(_device, self._devices.iterdir())), key=lambda device: device.paired)

    def revoke(self, device_id: str) -> None:
        for record in self._devices.iterdir():
            if record.name[:8] == device_id:
                record.write_bytes(b"")  # The daemon has it open, and could otherwise restore it.
                record.unlink(missing_ok=True)


def _device(record: Path) -> PairedDevice | None:
    try:
        paired = datetime.fromtimestamp(record.stat().st_mtime, UTC)
        name, _, url = record.read_text(encoding="utf-8", errors="replace").partition("\n")
        return PairedDevice(record.name[:8], name, paired, url) if name else None
    except FileNotFoundError:
        return None


def _is_fresh(invitation: Path) -> bool:
    return abs(time.time() - invitation.stat().st_mtime) < INVITATION_LIFETIME


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
