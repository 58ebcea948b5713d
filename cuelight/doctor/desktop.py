"""What stands between a notice and the desktop."""

import sys
from collections.abc import Iterator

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
