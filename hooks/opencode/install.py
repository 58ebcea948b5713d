"""Our plugin in OpenCode's folder of plugins."""

import os
from pathlib import Path

from hooks.install.files import InstalledFile
from hooks.install.stub import StubFile, stub

ASKS_FOR_LITTLE = (
    'OpenCode runs commands and edits without asking, unless its "permission" setting says "ask"'
)
ADVICE = f"{ASKS_FOR_LITTLE}. With any plugin, its first start waits for an npm install."

_EXPORT = """\
export const Cuelight = (input) =>
  import(source)
    .then((plugin) => plugin.attach(follower, input))
    .catch(() => ({}))
"""


def plugin_text(socket: Path) -> str:
    return stub("opencode", socket, _EXPORT)


def files(socket: Path, limit: int | None = None) -> list[InstalledFile]:
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    return [StubFile(config / "opencode/plugins/cuelight.js", plugin_text(socket))]
