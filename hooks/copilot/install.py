"""Our hooks and our extension in Copilot's home."""

from pathlib import Path

from hooks.copilot.adapter import home
from hooks.install.definitions import STATUS_TIMEOUT, Definitions, relay_command
from hooks.install.files import InstalledFile, hooks_file_of_our_own
from hooks.install.stub import StubFile, stub

# None is for a tool. The transcript has those, and each would cost a second if the daemon were frozen.
EVENTS = ("UserPromptSubmit", "Notification", "Stop", "ErrorOccurred", "SessionEnd")
CONSENT = (
    "Copilot will ask whether Cuelight's extension may handle permissions; if not, the row only has lights"
)
ADVICE = (
    "A plain `copilot` loads the extension only with its experimental features on, which is your choice: "
    f"`/settings experimental on`.\n{CONSENT}."
)
# Copilot keeps the user's consent under this folder's name, so it must never change.
EXTENSION = "extensions/cuelight/extension.mjs"

_START = """\
const sdk = await import("@github/copilot-sdk/extension")
await import(source).then((plugin) => plugin.attach(follower, sdk))
"""


def extension_text(socket: Path) -> str:
    return stub("copilot", socket, _START)


def definitions(
    socket: Path, limit: int | None = None, launched: bool = False, label: str = ""
) -> Definitions:
    command = relay_command("copilot", socket, limit, launched, label)
    handler = {"type": "command", "bash": command, "timeoutSec": STATUS_TIMEOUT}
    return {"version": 1, "hooks": {event: [handler] for event in EVENTS}}


def files(socket: Path, limit: int | None = None) -> list[InstalledFile]:
    extension = home() / EXTENSION
    return [
        hooks_file_of_our_own(home() / "hooks/cuelight.json", definitions(socket, limit)),
        StubFile(extension, extension_text(socket), folder=extension.parent),
    ]
