"""A login service: a systemd user unit, or a launchd agent."""

import html
import json
import os
import plistlib
import re
import sys
from contextlib import suppress
from pathlib import Path

from platformdirs import user_config_path

from cuelight.errors import AlreadyRunning, UserError
from cuelight.setup import edit
from hooks.errors import AgentError
from hooks.install import links
from hooks.install.installation import read_text
from hooks.registry import adapters

LAUNCHD_LABEL = "cuelight.daemon"
_MARK = "Written by `cuelight install service`."
_PROGRAM = re.compile(r'^ExecStart=("(?:[^"\\]|\\.)*")|<array>\s*<string>(.*?)</string>', re.MULTILINE)
_INHERITED = ("PATH", "MIDO_BACKEND", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR")


def install(socket: Path | None, dry_run: bool) -> None:
    path = _file()
    command = [*links.ways().command, "daemon", *(["--socket", str(socket)] if socket else [])]
    inherited = [*_INHERITED, *(name for adapter in adapters() for name in adapter.service_variables)]
    variables = {name: os.environ[name] for name in inherited if name in os.environ}
    on_macos = sys.platform == "darwin"
    edit.change(path, _ours(path), (_plist if on_macos else _unit)(command, variables), dry_run)
    if dry_run:
        return
    print("It starts at your next login. To start it now:")
    if on_macos:
        # launchd reads the file only as it loads it, and refuses to load a label that it already has.
        print(f"  cuelight quit; {_bootout()} 2>/dev/null")
        print(f"  launchctl bootstrap gui/{os.getuid()} ~/Library/LaunchAgents/{path.name}")
        print("If that reports an input/output error, the old one is still ending; repeat the last line.")
    else:
        print("  cuelight quit; systemctl --user daemon-reload && systemctl --user restart cuelight")
        if not _enabling_link().is_symlink():
            _enabling_link().parent.mkdir(exist_ok=True)
            _enabling_link().symlink_to(path)


def uninstall(dry_run: bool) -> None:
    if edit.change(_file(), _ours(_file()), "", dry_run):
        _enabling_link().unlink(missing_ok=True)
        end = _bootout() if sys.platform == "darwin" else "cuelight quit"
        print(f"If it is running now, end it with `{end}`.")


def gone_program() -> str | None:
    """Returns the program that an installed service runs, if that is no longer there."""
    with suppress(OSError, AgentError, UserError):
        if found := _PROGRAM.search(_ours(_file())):
            program = json.loads(found[1]).replace("%%", "%") if found[1] else html.unescape(found[2])
            return None if os.path.exists(program) else program
    return None


def _bootout() -> str:
    return f"launchctl bootout gui/{os.getuid()}/{LAUNCHD_LABEL}"


def _file() -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Library/LaunchAgents" / f"{LAUNCHD_LABEL}.plist"
    return user_config_path() / "systemd/user/cuelight.service"


def _enabling_link() -> Path:
    return _file().parent / "default.target.wants" / _file().name


def _ours(path: Path) -> str:
    text = read_text(path)
    if text and _MARK not in text:
        raise UserError(f"{path} was not written by Cuelight, so it was left alone")
    return text


def _unit(command: list[str], variables: dict[str, str]) -> str:
    def quoted(word: str) -> str:
        return json.dumps(word, ensure_ascii=False).replace("%", "%%")

    program, *arguments = map(quoted, command)
    lines = [
        f"# {_MARK}",
        "[Unit]",
        "Description=Cuelight: coding agents on a Launchpad",
        "",
        "[Service]",
        f"ExecStart={program} {' '.join(arguments).replace('$', '$$')}",
        *(f"Environment={quoted(f'{name}={value}')}" for name, value in variables.items()),
        "Restart=on-failure",
        "RestartSec=2",
        f"RestartPreventExitStatus={AlreadyRunning.exit_code}",
        "",
        "[Install]",
        "WantedBy=default.target",
    ]
    return "\n".join(lines) + "\n"


def _plist(command: list[str], variables: dict[str, str]) -> str:
    agent = {
        "Label": LAUNCHD_LABEL,
        # launchd cannot be told to accept one exit code, and would try every 10 s beside another daemon.
        "ProgramArguments": [*command, "--unless-running"],
        "EnvironmentVariables": variables,
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},  # Crashed would cover only signals such as SIGSEGV
        "ProcessType": "Interactive",
    }
    return f"{plistlib.dumps(agent).decode()}<!-- {_MARK} -->\n"
