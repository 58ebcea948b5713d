"""The checks that every agent gets. Its adapter adds its own."""

import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from cuelight import agent_trouble, paths
from cuelight.protocol.replies import Snapshot
from cuelight.setup import agent_hooks
from hooks.adapter import Adapter
from hooks.errors import AgentError
from hooks.install.checks import Check, Examination, version_in
from hooks.install.definitions import limit_in
from hooks.install.installation import Installation, installation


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
    usual = [of_version := _version(adapter, version)]
    if trouble := agent_trouble.read(kind):
        detail = f"its latest run had only lights, or nothing, because {trouble}"
        usual.append(Check(f"{kind} interface", "broken", detail, _use_a_tested_version(adapter)))
    install = adapter.module("install")
    try:
        found = installation(install.files(socket))
        is_installed = bool(found.programs or found.commands)
        usual.append(_installed_hooks(adapter, socket, found))
    except (AgentError, OSError) as error:
        usual.append(Check(f"{kind} hooks", "broken", str(error), "mend the file"))
    examination = Examination(
        program,
        version,
        is_installed=is_installed,
        launcher_hooks=install.definitions(socket, launched=True) if adapter.has("router") else {},
        shared_feed=getattr(snapshot, f"shared_{kind}", None),
        private_folder=lambda: paths.private(paths.runtime_folder()),
    )
    own = list(adapter.module("doctor").check(examination)) if adapter.has("doctor") else []
    # An agent's own check takes the place of a usual one with the same name, unless that has failed.
    names = [check.name for check in own]
    checks = [check for check in usual if check.level == "broken" or check.name not in names] + own
    if of_version.level == "broken":
        # Each check goes by what a known version does, so it can vouch for nothing of an unknown one.
        checks = [check for check in checks if check.level != "ok"]
    yield from sorted(checks, key=lambda check: check.name != kind)


def _version(adapter: Adapter, printed: str) -> Check:
    kind, found = adapter.kind, version_in(printed)
    if not found:
        detail = f"its version cannot be read, since `{kind} --version` prints {printed[:80]!r}"
        return Check(kind, "broken", detail, f"see that the `{kind}` on your PATH is {adapter.title}")
    line = next(filter(version_in, printed.splitlines()))
    line += " (experimental)" if adapter.is_experimental else ""
    tested = next((each for each in adapter.tested_with if version_in(each)[0] == found[0]), None)
    if not tested:
        detail = f"Cuelight does not know this major version: {line}"
        return Check(kind, "broken", detail, _use_a_tested_version(adapter))
    if found < version_in(tested):
        return Check(kind, "note", line, f"Cuelight is tested with {tested}")
    return Check(kind, "ok", line)


def _use_a_tested_version(adapter: Adapter) -> str:
    return f"upgrade Cuelight, or use {adapter.kind} {' or '.join(adapter.tested_with)}"


def _installed_hooks(adapter: Adapter, socket: Path, found: Installation) -> Check:
    name, install = f"{adapter.kind} hooks", f"run `cuelight install {adapter.kind}`"
    again = f"{install} again"
    if not (found.programs or found.commands):
        return Check(name, "ok", f"not installed, and `cuelight {adapter.kind}` needs none")
    if found.gone:
        return Check(name, "broken", f"installed, but they run {found.gone[0]}, which has gone", again)
    limit = next(filter(None, map(limit_in, found.commands)), None)
    if not agent_hooks.is_current(adapter.module("install").files(socket, limit)):
        return Check(name, "note", "installed by another version, or with another path or socket", again)
    return Check(name, "ok", f"installed, with a limit of {limit} s" if limit else "installed")
