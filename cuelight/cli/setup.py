"""Commands that set Cuelight up, and check the result."""

import json
from enum import StrEnum
from typing import Annotated

from typer import Exit, Option, Typer

from cuelight import paths
from cuelight.cli.options import Agent, Json, Socket, Timeout

app = Typer()

DryRun = Annotated[bool, Option("--dry-run", help="Show the change, and write nothing.")]


class Installable(StrEnum):
    CODEX = "codex"
    CLAUDE = "claude"
    SERVICE = "service"


@app.command()
def hooks(agent: Agent, timeout: Timeout = None, socket: Socket = None) -> None:
    """Print an agent's hook definitions."""
    from hooks.definitions import definitions

    print(json.dumps(definitions(agent, paths.socket_path(socket), timeout), indent=2))


@app.command()
def install(
    what: Installable, dry_run: DryRun = False, timeout: Timeout = None, socket: Socket = None
) -> None:
    """Add global hooks, or a login service."""
    from cuelight.setup import agent_hooks, service
    from hooks.definitions import definitions

    if what is Installable.SERVICE:
        service.install(socket and paths.socket_path(socket), dry_run)
    else:
        agent_hooks.install(what, definitions(what, paths.socket_path(socket), timeout), dry_run)


@app.command()
def uninstall(what: Installable, dry_run: DryRun = False, socket: Socket = None) -> None:
    """Remove what install added, and nothing else."""
    from cuelight.setup import agent_hooks, service

    if what is Installable.SERVICE:
        service.uninstall(dry_run)
    else:
        agent_hooks.uninstall(what, dry_run)


@app.command()
def doctor(as_json: Json = False, socket: Socket = None) -> None:
    """Check MIDI, devices, the daemon and agents."""
    from cuelight.setup.doctor import examine

    checks = list(examine(paths.socket_path(socket)))
    healthy = all(check.level != "broken" for check in checks)
    if as_json:
        print(json.dumps({"version": 1, "ok": healthy, "checks": [check._asdict() for check in checks]}))
    else:
        print("\n".join(check.in_words() for check in checks))
    raise Exit(0 if healthy else 1)
