"""`cuelight pad`: a link that pairs a browser. That takes a person, at this terminal or on a surface."""

import os
import sys
import webbrowser
from pathlib import Path

from cuelight import paths
from cuelight.devices.wsl import is_wsl, open_in_windows
from cuelight.errors import UserError, remark
from cuelight.person import why_not_a_person
from cuelight.protocol import client, starting
from surface.web.access import Access, is_on_this_machine
from surface.web.invitation import show_invitation


def invite_a_browser(socket: Path, opens_it: bool) -> None:
    needs_a_hold = _needs_a_hold(socket)
    starting.ensure_daemon(socket)
    access = Access(paths.pad_folder())
    link = access.invite(client.open_pad(socket, lan=False).url, needs_a_hold)
    show_invitation(link, as_qr_code=False)
    has_screen = sys.platform == "darwin" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & set(os.environ)
    surfaces = client.status(socket).surfaces
    if open_in := [each.name for each in surfaces if each.kind == "web" and is_on_this_machine(each.name)]:
        remark(f"the pad is open already, in {open_in[0]}; the link opens another")
    elif opens_it and is_wsl() and "BROWSER" not in os.environ:
        open_in_windows(access.page_leading_to(link))
    elif opens_it and has_screen:  # With no screen, a text browser would use the link up.
        webbrowser.open(access.page_leading_to(link).as_uri())


def invite_a_phone(socket: Path, address: str | None, agreed: bool) -> None:
    from cuelight.setup import phone

    needs_a_hold = _needs_a_hold(socket)
    served = phone.lan_pad(socket, address, agreed)
    phone.explain(served)
    show_invitation(Access(paths.pad_folder()).invite(served.url, needs_a_hold), as_qr_code=True)


def _needs_a_hold(socket: Path) -> bool:
    if not (reason := why_not_a_person()):
        return False
    client.ensure_daemon_with_devices(socket)
    if not client.status(socket).surfaces:
        raise UserError(
            f"pairing takes a person, but {reason}, and there is no surface to ask on; "
            "run `cuelight pad` in a terminal of your own"
        )
    remark(f'{reason}, so opening the link only asks to "Pair a browser"; hold Approve on your pad for that')
    return True
