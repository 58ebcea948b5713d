"""The dialogs that Copilot opens with. It tells nobody of them, so its launcher works out that they are due.

The extension's decoder withdraws each at the first sign of what follows it.
"""

import os
import re
from contextlib import suppress
from pathlib import Path

from hooks.copilot.adapter import home
from hooks.install.checks import read_settings
from hooks.launch.command_line import has_option
from hooks.launch.interface import RowHolder
from hooks.signs import Signs
from scenes.messages import Ask, Withdraw
from scenes.model import Prompt, Request

TRUST = Request("trust", "Trust this folder?", keyboard_only=True, prompt=Prompt.SHOWN)
AUTOPILOT = Request("autopilot", "Allow everything for autopilot?", keyboard_only=True, prompt=Prompt.SHOWN)


async def show(arguments: list[str], lease: RowHolder) -> None:
    if dialogs := due(arguments):
        lease.note_first_word()
        for dialog in dialogs:
            lease.say(Ask(dialog))
        looks = lease.looks()
        while not lease.conversation:  # Where the extension does not run, the first hook is that sign.
            await looks.wait(Signs())
        for dialog in dialogs:
            lease.say(Withdraw(dialog.id))


def due(arguments: list[str]) -> list[Request]:
    if os.environ.get("COPILOT_ALLOW_ALL") == "true":
        return []
    is_trusted = has_option(arguments, "--trust-folder", "-C") or _is_trusted()  # -C names another folder.
    is_autopilot = re.search(r" --(autopilot|mode[ =]autopilot) ", f" {' '.join(arguments)} ")
    holds_prompt = is_autopilot is not None and has_option(arguments, "-i", "--interactive")
    is_allowed = has_option(arguments, "--allow-all", "--yolo")
    return [TRUST] * (not is_trusted) + [AUTOPILOT] * (holds_prompt and not is_allowed)


def _is_trusted() -> bool:
    settings = read_settings(home() / "config.json") | read_settings(home() / "settings.json")
    with suppress(OSError, TypeError):
        return any(map(Path.cwd().is_relative_to, settings.get("trustedFolders", [])))
    return False
