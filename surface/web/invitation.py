"""An invitation, shown in a terminal."""

import segno

from surface.web.access import INVITATION_LIFETIME


def show_invitation(link: str, as_qr_code: bool) -> None:
    if as_qr_code:
        segno.make(link, error="l").terminal(compact=True, border=2)
    print(f"This link opens the pad once, within {INVITATION_LIFETIME // 60} minutes:\n{link}", flush=True)
