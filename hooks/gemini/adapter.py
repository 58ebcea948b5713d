"""Gemini CLI. No hook can answer its dialogs, so it gets lights and Stop."""

from __future__ import annotations

import json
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
    from hooks.routing.agent_process import AgentProcess
    from hooks.sessions.hook_session import HookSession, Say
    from scenes.rows import Row

_PURPOSE = "Shows Gemini CLI on Cuelight's pad."


def home() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()) / ".gemini"


class Gemini(Adapter):
    kind, title = "gemini", "Gemini CLI"
    tested_with = "0.72.0"
    events = (
        *("SessionStart", "BeforeAgent", "BeforeTool", "Notification"),
        *("AfterTool", "AfterAgent", "SessionEnd"),
    )
    own_events = ("UserPromptSubmit",)  # what the decoder calls BeforeAgent
    takes_hooks_for_one_run = False
    shell_variables = ("GEMINI_CLI",)
    after_install = "Its rows show what is being asked, but only its keyboard can answer."

    def definitions(
        self, socket: Path, limit: int | None = None, launched: bool = False, label: str = ""
    ) -> Definitions:
        command = relay_command(self.kind, socket, limit, launched, label)
        handler = {
            "type": "command",
            "name": "cuelight",
            "command": command,
            "timeout": STATUS_TIMEOUT * 1000,
        }
        return {"hooks": {event: [{"hooks": [handler]}] for event in self.events}}

    def launch(self, launch: Launch, arguments: list[str]) -> int:
        from hooks.gemini.launch import launch_gemini

        return launch_gemini(launch, arguments)

    def files(self, socket: Path, limit: int | None = None) -> list[InstalledFile]:
        from hooks.install.files import OwnFile, hooks_file_of_our_own

        folder = home() / "extensions/cuelight"
        manifest = json.dumps({"name": "cuelight", "version": "1.0.0", "description": _PURPOSE}, indent=2)
        return [
            OwnFile(folder / "gemini-extension.json", manifest + "\n", _PURPOSE),
            hooks_file_of_our_own(folder / "hooks/hooks.json", self.definitions(socket, limit), folder),
        ]

    def decoder(self, relay_kind: str) -> Callable[[bytes], Payload]:
        from hooks.gemini.session import read_hook

        return read_hook

    def find_process(self, context: RelayContext, relay: psutil.Process | None) -> AgentProcess:
        from hooks.routing.agent_process import find_runner

        return find_runner(context, relay, self.process_class())

    def process_class(self) -> type[AgentProcess]:
        from hooks.gemini.process import GeminiProcess

        return GeminiProcess

    def open_session(self, say: Say, row: Row | None) -> HookSession:
        from hooks.gemini.session import GeminiSession

        return GeminiSession(say, row)

    def check(self, examination: Examination) -> Iterator[Check]:
        from hooks.gemini.doctor import check

        return check(examination)


ADAPTER = Gemini()
