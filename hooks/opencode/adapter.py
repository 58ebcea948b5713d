"""OpenCode."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from hooks.adapter import Adapter

if TYPE_CHECKING:
    from hooks.install.checks import Check, Examination
    from hooks.install.files import InstalledFile
    from hooks.launch.interface import Launch
    from hooks.plugin.session import PluginSession

ASKS_FOR_LITTLE = (
    'OpenCode runs commands and edits without asking, unless its "permission" setting says "ask"'
)

_EXPORT = """\
export const Cuelight = (input) =>
  import(source)
    .then((plugin) => plugin.attach(follower, input))
    .catch(() => ({}))
"""


def plugin_text(socket: Path) -> str:
    from hooks.install.stub import stub

    return stub("opencode", socket, _EXPORT)


class OpenCode(Adapter):
    kind, title = "opencode", "OpenCode"
    tested_with = "1.19.5"
    shell_variables = ("OPENCODE",)
    after_install = f"{ASKS_FOR_LITTLE}. With any plugin, its first start waits for an npm install."

    def launch(self, launch: Launch, arguments: list[str]) -> int:
        from hooks.opencode.launch import launch_opencode

        return launch_opencode(launch, arguments)

    def files(self, socket: Path, limit: int | None = None) -> list[InstalledFile]:
        from hooks.install.stub import StubFile

        config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        return [StubFile(config / "opencode/plugins/cuelight.js", plugin_text(socket))]

    def plugin_session(self) -> type[PluginSession]:
        from hooks.opencode.session import OpenCodeSession

        return OpenCodeSession

    def check(self, examination: Examination) -> Iterator[Check]:
        from hooks.install.checks import Check
        from hooks.opencode.launch import switch_against_plugins

        if switch := switch_against_plugins([]):
            yield Check("opencode hooks", "broken", f"no plugin can load: {switch} is set", "unset it")


ADAPTER = OpenCode()
