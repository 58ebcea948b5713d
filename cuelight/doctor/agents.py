"""The checks that every agent gets. Its adapter adds its own."""

import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from cuelight import agent_trouble, paths
from cuelight.errors import UserError
from cuelight.protocol.wire import Snapshot
from cuelight.setup import agent_hooks
from hooks.adapter import Adapter
from hooks.install.checks import Check, Examination
from hooks.install.definitions import timeout_in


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
    version, is_installed = done.stdout.decode(errors="replace").strip(), False
    yield adapter.check_version(version)
    if trouble := agent_trouble.read(kind):
        detail = f"its latest run had only lights, or nothing, because {trouble}"
        yield Check(
            f"{kind} interface", "broken", detail, f"upgrade Cuelight, or use {kind} {adapter.tested_with}"
        )
    try:
        found = agent_hooks.installation(adapter.files(socket))
        is_installed, usual = bool(found.programs or found.commands), _installed_hooks(adapter, socket, found)
    except (UserError, OSError) as error:
        usual = Check(f"{kind} hooks", "broken", str(error), "mend the file")
    examination = Examination(
        program,
        version,
        is_installed=is_installed,
        launcher_hooks=adapter.definitions(socket, launched=True),
        shared_feed=getattr(snapshot, f"shared_{kind}", None),
        private_folder=lambda: paths.private(paths.runtime_folder()),
    )
    own = list(adapter.check(examination))
    if usual.level == "broken" or usual.name not in [check.name for check in own]:
        yield usual
    yield from own


def _installed_hooks(adapter: Adapter, socket: Path, found: agent_hooks.Installation) -> Check:
    name, install = f"{adapter.kind} hooks", f"run `cuelight install {adapter.kind}`"
    again = f"{install} again"
    if not (found.programs or found.commands):
        if not adapter.takes_hooks_for_one_run:
            return Check(
                name, "note", f"not installed, and even `cuelight {adapter.kind}` needs them", install
            )
        return Check(name, "ok", f"not installed, and `cuelight {adapter.kind}` needs none")
    if found.gone:
        return Check(name, "broken", f"installed, but they run {found.gone[0]}, which has gone", again)
    timeout = min(map(timeout_in, found.commands), default="")
    if timeout.isdecimal():
        detail = f"installed by an earlier version; they still work, and every request waits {timeout} s"
        return Check(name, "note", detail, f"{again}, so that {adapter.reinstalling_gains}")
    limit = int(timeout.partition(":")[2] or 0)
    if not agent_hooks.is_current(adapter.files(socket, limit)):
        return Check(name, "note", "installed with another path or socket", again)
    return Check(name, "ok", f"installed, with a limit of {limit} s" if limit else "installed")
