"""The checks that every agent gets. Its adapter adds its own."""

import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from cuelight import paths
from cuelight.errors import UserError
from cuelight.setup import agent_hooks
from cuelight.wire import Snapshot
from hooks.adapter import Adapter
from hooks.checks import Check, Examination
from hooks.definitions import programs_in, timeout_in


def check_agent(adapter: Adapter, socket: Path, snapshot: Snapshot | None) -> Iterator[Check]:
    kind, program = adapter.kind, shutil.which(adapter.kind)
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
    version, commands = done.stdout.decode(errors="replace").strip(), []
    yield adapter.check_version(version)
    try:
        commands = agent_hooks.installed_commands(adapter)
        usual = _installed_hooks(adapter, socket, commands)
    except (UserError, OSError) as error:
        usual = Check(f"{kind} hooks", "broken", str(error), "mend the file")
    examination = Examination(
        program,
        version,
        is_installed=bool(commands),
        launcher_hooks=adapter.definitions(socket, launched=True),
        shared_feed=getattr(snapshot, f"shared_{kind}", None),
        private_folder=lambda: paths.private(paths.runtime_folder()),
    )
    own = list(adapter.check(examination))
    if usual.level == "broken" or usual.name not in [check.name for check in own]:
        yield usual
    yield from own


def _installed_hooks(adapter: Adapter, socket: Path, commands: list[str]) -> Check:
    name, again = f"{adapter.kind} hooks", f"run `cuelight install {adapter.kind}` again"
    if not commands:
        return Check(name, "ok", f"not installed, and `cuelight {adapter.kind}` needs none")
    if gone := [path for command in commands for path in programs_in(command) if not path.exists()]:
        return Check(name, "broken", f"installed, but they run {gone[0]}, which has gone", again)
    timeout = min(map(timeout_in, commands))
    if timeout.isdecimal():
        detail = f"installed by an earlier version; they still work, and every request waits {timeout} s"
        return Check(name, "note", detail, f"{again}, so that {adapter.reinstalling_gains}")
    limit = int(timeout.partition(":")[2] or 0)
    if not agent_hooks.is_current(adapter, adapter.definitions(socket, limit)):
        return Check(name, "note", "installed with another path or socket", again)
    return Check(name, "ok", f"installed, with a limit of {limit} s" if limit else "installed")
