"""What stands between a notice and the desktop or a phone."""

import logging
import sys
from collections.abc import Iterator

from cuelight.daemon.notices.push import UNKNOWN_URL
from cuelight.settings import Notifications
from hooks.install.checks import Check


def check_desktop(notifications: Notifications) -> Iterator[Check]:
    """osascript succeeds whether or not its notice is shown, so this can only be advice."""
    on_macos = sys.platform == "darwin"
    if on_macos and (notifications.desktop or notifications.selection_on_desktop):
        yield Check(
            "desktop",
            "note",
            "macOS drops the notices, without an error, until Script Editor is allowed to send them",
            'if you see none, run `display notification "test"` in Script Editor, '
            "then allow it in System Settings > Notifications",
        )


def check_pushes(notifications: Notifications) -> Iterator[Check]:
    """Nothing is sent. The settings themselves complain of a URL that has no scheme."""
    for url, name in notifications.url_names.items():
        import apprise  # It is slow to load, and most people have no URL.

        logging.getLogger("apprise").disabled = True  # Its messages can quote the URL.
        if "://" in url and not apprise.Apprise().add(url):
            yield Check(
                "push", "broken", f"{name}: {UNKNOWN_URL}", "correct its scheme, or add what it lacks"
            )
