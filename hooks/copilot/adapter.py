"""GitHub Copilot CLI. An extension answers, and hooks give lights where that does not run."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from hooks.adapter import Adapter
from hooks.install.definitions import STATUS_TIMEOUT, Definitions, relay_command

if TYPE_CHECKING:
    import psutil

    from hooks.decoding.payload import Payload
    from hooks.decoding.relay_context import RelayContext
    from hooks.install.checks import Check, Examination
    from hooks.install.files import InstalledFile
    from hooks.launch.interface import Launch
    from hooks.plugin.session import PluginSession
    from hooks.routing.agent_process import AgentProcess
    from hooks.sessions.hook_session import HookSession, Say
    from scenes.rows import Row

CONSENT = (
    "Copilot will ask whether Cuelight's extension may handle permissions; if not, the row only has lights"
)
# Copilot keeps the user's consent under this folder's name, so it must never change.
EXTENSION = "extensions/cuelight/extension.mjs"

_START = """\
const sdk = await import("@github/copilot-sdk/extension")
await import(source).then((plugin) => plugin.attach(follower, sdk))
"""


def home() -> Path:
    return Path(os.environ.get("COPILOT_HOME") or Path.home() / ".copilot")


def extension_text(socket: Path) -> str:
    from hooks.install.stub import stub

    return stub("copilot", socket, _START)


class Copilot(Adapter):
    kind, title = "copilot", "Copilot CLI"
    is_experimental = True
    tested_with = "1.0.102"
    # Spelt like this, they send the payloads that other agents do. None is for a tool: its transcript has
    # those, and each would cost a second if the daemon were frozen, even where the extension runs.
    events = ("UserPromptSubmit", "Notification", "Stop", "ErrorOccurred", "SessionEnd")
    shell_variables = ("COPILOT_CLI",)
    after_install = (
        "A plain `copilot` loads the extension only with its experimental features on, which is your choice: "
        f"`/settings experimental on`.\n{CONSENT}."
    )

    def definitions(
        self, socket: Path, limit: int | None = None, launched: bool = False, label: str = ""
    ) -> Definitions:
        command = relay_command(self.kind, socket, limit, launched, label)
        handler = {"type": "command", "bash": command, "timeoutSec": STATUS_TIMEOUT}
        return {"version": 1, "hooks": {event: [handler] for event in self.events}}

    def launch(self, launch: Launch, arguments: list[str]) -> int:
        from hooks.copilot.launch import launch_copilot

        return launch_copilot(launch, arguments)

    def files(self, socket: Path, limit: int | None = None) -> list[InstalledFile]:
        from hooks.install.files import hooks_file_of_our_own
        from hooks.install.stub import StubFile

        extension = home() / EXTENSION
        return [
            hooks_file_of_our_own(home() / "hooks/cuelight.json", self.definitions(socket, limit)),
            StubFile(extension, extension_text(socket), folder=extension.parent),
        ]

    def decoder(self, relay_kind: str) -> Callable[[bytes], Payload | None]:
        from hooks.copilot.lights import read_hook

        return read_hook

    def find_process(self, context: RelayContext, relay: psutil.Process | None) -> AgentProcess:
        from hooks.routing.agent_process import find_runner

        return find_runner(context, relay)

    def open_session(self, say: Say, row: Row | None) -> HookSession:
        from hooks.copilot.lights import CopilotLights

        return CopilotLights(say, row)

    def plugin_session(self) -> type[PluginSession]:
        from hooks.copilot.session import CopilotSession

        return CopilotSession

    def check(self, examination: Examination) -> Iterator[Check]:
        from hooks.copilot.doctor import check

        return check(examination)


ADAPTER = Copilot()
