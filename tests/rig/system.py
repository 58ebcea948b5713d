"""What differs between the systems that the suite runs on, Linux and macOS."""

import shlex
import sys

import pytest

ON_MACOS = sys.platform == "darwin"
SYSTEM = "Mac" if ON_MACOS else "Linux"  # as a browser names it
NOTIFIER = "osascript" if ON_MACOS else "notify-send"

# In a shell, this starts the command that follows in a session of its own. A Mac has no `setsid`.
SETSID = shlex.join(
    [sys.executable, "-c", "import os, sys; os.setsid(); os.execvp(sys.argv[1], sys.argv[1:])"]
)


def needs_linux(part):
    """Unlike a part that is only missing, this is a reason to skip in CI too."""
    assert isinstance(part, str), "call it inside the test; as a decorator it would drop the test"
    if sys.platform != "linux":
        pytest.skip(f"only Linux has {part}")
