"""`cuelight doctor`: each part in turn, and for each problem its fix. It sends nothing to a device."""

import os
import shutil
import stat
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

import anyio

from cuelight import __version__, client, paths
from cuelight.devices import usable_profiles
from cuelight.errors import NoDaemon, UserError
from cuelight.launch.private_server import private_server
from cuelight.settings import Settings, load_settings
from cuelight.setup import agent_hooks
from cuelight.wire import Snapshot
from hooks.codex import dialect
from hooks.codex.arguments import OLDEST_SERVER, version_in
from hooks.codex.rpc import Broken, connect
from hooks.definitions import codex_flags, definitions, is_ours
from scenes.text import one_line
from surface.errors import FileError, MidiError
from surface.midi.child import survey
from surface.midi.match import match

_CLOSE_THE_OTHER = (
    "close the other program that uses it, such as a DAW or Novation Components, then replug it"
)
_REINSTALLING_GAINS = {
    "claude": "a request waits for as long as its dialog, also through a replug or a restart, "
    "and a scripted `claude -p` does not wait",
    "codex": "a scripted `codex exec` does not wait, and approval_timeout applies when it is saved",
}


class Check(NamedTuple):
    name: str
    level: Literal["ok", "note", "broken"]
    detail: str
    fix: str = ""

    def in_words(self) -> str:
        line = f"{self.level:<7}{self.name}: {one_line(self.detail, 600)}"
        return f"{line}\n       → {self.fix}" if self.fix else line


def examine(socket: Path) -> Iterator[Check]:
    settings, snapshot = Settings(), None
    try:
        settings = load_settings()
        path = paths.settings_file()
        yield Check("settings", "ok", f"{path}" if path.exists() else f"the defaults; there is no {path}")
    except FileError as error:
        yield Check(
            "settings",
            "broken",
            str(error),
            "mend the file; until then a running daemon keeps its last good settings, and no new one starts",
        )
    try:
        snapshot = client.status(socket)
        yield from _daemon(snapshot, settings)
    except NoDaemon:
        yield Check("daemon", "note", "not running", "launchers start it, or run `cuelight daemon`")
    except UserError as error:
        yield Check("daemon", "broken", str(error), "run `cuelight restart`, which kills it first")
    yield from _socket(socket)
    yield from _midi(settings, snapshot)
    for kind in "codex", "claude":
        yield from _agent(kind, socket, snapshot)


def _daemon(snapshot: Snapshot, settings: Settings) -> Iterator[Check]:
    if mismatch := client.other_version(snapshot):
        yield Check("daemon", "broken", mismatch.detail, mismatch.fix)
    else:
        yield Check("daemon", "ok", f"agents: {len(snapshot.sessions)}, surfaces: {len(snapshot.surfaces)}")
    if not (daemon := snapshot.daemon):
        return
    for trouble in daemon.troubles:
        if trouble.part not in ("settings", "profile"):  # we read those files ourselves
            yield Check(trouble.part, "broken", trouble.detail, trouble.fix)
    if daemon.pad_url:
        yield Check("browser pad", "ok", " and ".join(filter(None, (daemon.pad_url, daemon.lan_url))))
    if daemon.phone_on_call:
        yield Check("phone", "ok", "paired, and a push calls it")
    elif settings.notifications.urls:
        yield Check("phone", "note", "pushes go out, but no phone can answer", "run `cuelight pad --lan`")
    elif daemon.lan_url:
        yield Check("phone", "note", "nothing calls it when an agent waits", "set notifications.urls")


def _socket(socket: Path) -> Iterator[Check]:
    if not socket.exists():
        return
    folder = socket.parent.stat().st_mode
    if socket.stat().st_mode & 0o077:
        yield Check("socket", "broken", f"other users can open {socket}", f"chmod 600 {socket}")
    elif folder & 0o022 and not folder & stat.S_ISVTX:
        yield Check("socket", "broken", f"other users can replace {socket}", f"chmod 700 {socket.parent}")
    else:
        yield Check("socket", "ok", f"{socket} is private")


def _midi(settings: Settings, snapshot: Snapshot | None) -> Iterator[Check]:
    try:
        profiles, errors = usable_profiles(settings.profile)
    except FileError as error:
        profiles, errors = [], [str(error)]
    for problem in errors:
        yield Check("profile", "broken", problem, "mend or remove it")
    try:
        midi = survey()
        found = match(midi.listing, profiles)
        refusals = survey([(each.input, each.output) for each in found]).refusals if found else []
    except MidiError as error:
        yield Check(
            "midi", "broken", str(error), "until then, use `cuelight pad` or `cuelight daemon --virtual`"
        )
        return
    yield Check("midi", "ok", midi.system)
    if not found:
        yield Check("device", "note", "none found", "plug one in; if it is, see `cuelight ports`")
    for device, refusal in zip(found, refusals, strict=True):
        name = device.profile.spec.name
        trouble = [
            problem for problem in (snapshot.problems if snapshot else []) if problem.startswith(f"{name}:")
        ]
        if refusal:
            trouble.append(f"{name}: its port cannot be opened ({refusal})")
        if trouble:
            yield Check("device", "broken", trouble[0], _CLOSE_THE_OTHER)
        else:
            yield Check("device", "ok", f"{name} on {device.input.name}")


def _agent(kind: str, socket: Path, snapshot: Snapshot | None) -> Iterator[Check]:
    program = shutil.which(kind)
    if not program:
        yield Check(kind, "note", "not on PATH", "install it, if you want to use it")
        return
    try:
        done = subprocess.run(
            [program, "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=20, check=True
        )
    except (OSError, subprocess.SubprocessError) as error:
        yield Check(kind, "broken", str(error), "install it again")
        return
    version = done.stdout.decode(errors="replace").strip()
    too_old = kind == "codex" and version_in(version) < OLDEST_SERVER
    yield (
        Check(kind, "note", version, "upgrade it for Stop and Retry")
        if too_old
        else Check(kind, "ok", version)
    )
    try:
        yield _installed_hooks(kind, socket)
    except (UserError, OSError) as error:
        yield Check(f"{kind} hooks", "broken", str(error), "mend the file")
    if kind == "codex" and snapshot:
        lost = snapshot.shared_codex.startswith("not connected")
        fix = "if it should be running: `codex app-server daemon restart`" * lost
        yield Check("codex shared server", "note" if lost else "ok", snapshot.shared_codex, fix)
    if kind == "codex" and not too_old and paths.codex_home().is_dir():
        yield from anyio.run(_trust, program, codex_flags(definitions(kind, socket, launched=True)))


def _installed_hooks(kind: str, socket: Path) -> Check:
    name, again = f"{kind} hooks", f"run `cuelight install {kind}` again"
    timeouts = agent_hooks.installed_timeouts(kind)
    if not timeouts:
        return Check(name, "ok", f"not installed, and `cuelight {kind}` needs none")
    timeout = min(timeouts)
    if timeout.isdecimal():
        detail = f"installed by an earlier version; they still work, and every request waits {timeout} s"
        return Check(name, "note", detail, f"{again}, so that {_REINSTALLING_GAINS[kind]}")
    limit = int(timeout.partition(":")[2] or 0)
    if not agent_hooks.is_current(kind, definitions(kind, socket, limit)):
        return Check(name, "note", "installed with another path or socket", again)
    return Check(name, "ok", f"installed, with a limit of {limit} s" if limit else "installed")


async def _trust(program: str, launcher_flags: list[str]) -> list[Check]:
    try:
        async with (
            private_server(program, launcher_flags, dict(os.environ)) as server,
            connect(server.socket, __version__) as rpc,
        ):
            folders = (await rpc.call(dialect.ListHooks([str(Path.cwd())]))).data
    except (UserError, Broken) as error:
        return [Check("codex hook trust", "note", f"unknown: {error}", "see /hooks in Codex")]
    ours = [hook for folder in folders for hook in folder.hooks if is_ours(hook.command)]
    checks = []
    for launched, which, start in (
        (False, "installed hooks", "codex"),
        (True, "launcher's hooks", "cuelight codex --hooks"),
    ):
        trust = {hook.trust_status for hook in ours if (" launched 2>" in (hook.command or "")) == launched}
        if trust - set(dialect.TRUSTED):
            level: Literal["note", "broken"] = "note" if launched else "broken"
            checks.append(
                Check(
                    "codex hook trust", level, f"the {which} are not trusted", f"run `{start}` and trust them"
                )
            )
        elif trust:
            checks.append(Check("codex hook trust", "ok", f"the {which} are trusted"))
    return checks
