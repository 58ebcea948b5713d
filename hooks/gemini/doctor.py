"""`doctor`'s checks of Gemini CLI: whether it would run the hooks that are installed."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hooks.gemini.adapter import home
from hooks.install.checks import Check, Examination, read_settings

_NAME = "gemini hooks"


def check(examination: Examination) -> Iterator[Check]:
    if not examination.is_installed:
        yield Check(
            _NAME,
            "note",
            "not installed, and even `cuelight gemini` needs them",
            "run `cuelight install gemini`",
        )
        return
    for path in home() / "settings.json", Path.cwd() / ".gemini/settings.json":
        match read_settings(path).get("hooksConfig"):
            case {"enabled": False}:
                yield Check(_NAME, "broken", f"hooksConfig.enabled is false in {path}", "remove that setting")
                return
            case {"disabled": list(names)} if "cuelight" in names:
                yield Check(
                    _NAME, "broken", f"they are disabled in {path}", "in Gemini: /hooks enable cuelight"
                )
                return
    match _our_extension(examination.program):
        case {"isActive": False}:
            yield Check(
                _NAME, "broken", "the extension is disabled", "run `gemini extensions enable cuelight`"
            )
        case {"hooks": {"BeforeAgent": _, "Notification": _}}:
            pass
        case _:
            yield Check(
                _NAME, "broken", "installed, but Gemini does not load them", "see `gemini extensions list`"
            )


def _our_extension(program: str) -> object:
    command = [program, "extensions", "list", "--output-format", "json"]
    with suppress(OSError, subprocess.SubprocessError, ValueError, TypeError, KeyError):
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=30)
        text = (done.stdout + done.stderr).decode(errors="replace")  # The list is among warnings.
        listed, _ = json.JSONDecoder().raw_decode(text, text.index("[\n"))
        return next((extension for extension in listed if extension["name"] == "cuelight"), None)
    return None
