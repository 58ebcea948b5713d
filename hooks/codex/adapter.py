"""Codex CLI."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from hooks.adapter import Adapter
from hooks.install.definitions import COMMON_EVENTS

if TYPE_CHECKING:
    from typer import Typer

    from hooks.decoding.payload import Hearsay, Payload
    from hooks.install.checks import Check, Examination
    from hooks.launch.interface import Launch, Wiring
    from hooks.sessions.feed import ServerFeed
    from hooks.sessions.hook_session import HookSession, Say
    from scenes.rows import Row


def home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


class Codex(Adapter):
    kind, title = "codex", "Codex"
    events = (*COMMON_EVENTS, "Interrupt")
    switches = {"--hooks": "Use hooks, not a private app-server."}
    has_task = True
    other_relay_kinds = ("notify",)
    service_variables = ("CODEX_HOME",)
    shell_variables = ("CODEX_THREAD_ID",)
    after_install = "Codex will ask you to review these hooks when it next starts."
    reinstalling_gains = (
        "a scripted `codex exec` does not wait, and approval_timeout applies when it is saved"
    )

    def launch(self, launch: Launch, arguments: list[str]) -> int:
        from hooks.codex.launch import launch_codex

        return launch_codex(launch, arguments)

    def run_task(self, launch: Launch, prompt: str, arguments: list[str]) -> int:
        from hooks.codex.exec_task import run_exec

        return run_exec(launch, prompt, arguments)

    def add_commands(self, app: Typer, wiring: Wiring) -> None:
        from hooks.codex.commands import add_commands

        add_commands(app, wiring)

    def hooks_file(self) -> Path:
        return home() / "hooks.json"

    def decoder(self, relay_kind: str) -> Callable[[bytes], Payload | Hearsay | None]:
        from hooks.codex.notify import read_notification

        return read_notification if relay_kind == "notify" else super().decoder(relay_kind)

    def open_session(self, say: Say, row: Row | None) -> HookSession:
        from hooks.codex.session import CodexSession

        return CodexSession(say, row.cwd if row else "")

    def shared_feed(self) -> ServerFeed:
        from hooks.codex.server.feed import SHARED_SOCKET, AppServerFeed

        return AppServerFeed(home() / SHARED_SOCKET)

    def check_version(self, version: str) -> Check:
        from hooks.codex.doctor import check_version

        return check_version(version)

    def check(self, examination: Examination) -> Iterator[Check]:
        from hooks.codex.doctor import check

        return check(examination)


ADAPTER = Codex()
