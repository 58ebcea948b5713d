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
    version, timeouts = done.stdout.decode(errors="replace").strip(), set()
    yield adapter.check_version(version)
    try:
        timeouts = agent_hooks.installed_timeouts(adapter)
        yield _installed_hooks(adapter, socket, timeouts)
    except (UserError, OSError) as error:
        yield Check(f"{kind} hooks", "broken", str(error), "mend the file")
    yield from adapter.check(
        Examination(
            program,
            version,
            is_installed=bool(timeouts),
            launcher_hooks=adapter.definitions(socket, launched=True),
            shared_feed=getattr(snapshot, f"shared_{kind}", None),
            private_folder=lambda: paths.private(paths.runtime_folder()),
        )
    )


def _installed_hooks(adapter: Adapter, socket: Path, timeouts: set[str]) -> Check:
    name, again = f"{adapter.kind} hooks", f"run `cuelight install {adapter.kind}` again"
    if not timeouts:
        return Check(name, "ok", f"not installed, and `cuelight {adapter.kind}` needs none")
    timeout = min(timeouts)
    if timeout.isdecimal():
        detail = f"installed by an earlier version; they still work, and every request waits {timeout} s"
        return Check(name, "note", detail, f"{again}, so that {adapter.reinstalling_gains}")
    limit = int(timeout.partition(":")[2] or 0)
    if not agent_hooks.is_current(adapter, adapter.definitions(socket, limit)):
        return Check(name, "note", "installed with another path or socket", again)
    return Check(name, "ok", f"installed, with a limit of {limit} s" if limit else "installed")
