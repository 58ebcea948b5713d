"""Commands that set Cuelight up, and check the result."""

import json
from contextlib import nullcontext
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option, Typer

from cuelight import paths
from cuelight.cli.options import Json, Socket, Timeout
from cuelight.errors import UserError
from hooks.install import links
from hooks.registry import KINDS, adapter_for

app = Typer()

DryRun = Annotated[bool, Option("--dry-run", help="Show the change, and write nothing.")]

SERVICE = "service"

if TYPE_CHECKING:
    Agent = str
    Installable = str
else:  # typer takes its choices from an enum
    Agent, Installable = StrEnum("Agent", KINDS), StrEnum("Installable", [*KINDS, SERVICE])


@app.command()
def hooks(agent: Agent, timeout: Timeout = None, socket: Socket = None) -> None:
    """Print an agent's hook definitions."""
    if not (adapter := adapter_for(agent)).has("router"):
        raise UserError(
            f"{adapter.title} has no hooks; `cuelight install {agent} --dry-run` shows its plugin"
        )
    links.point()
    print(json.dumps(adapter.module("install").definitions(paths.socket_path(socket), timeout), indent=2))


@app.command()
def install(
    what: Installable, dry_run: DryRun = False, timeout: Timeout = None, socket: Socket = None
) -> None:
    """Add an agent's hooks or plugin, or a login service."""
    from cuelight.setup import agent_hooks, service

    if not dry_run:
        links.point()
    with links.as_if_pointed() if dry_run else nullcontext():
        if what == SERVICE:
            service.install(socket and paths.socket_path(socket), dry_run)
        else:
            own = adapter_for(what).module("install")
            agent_hooks.install(own.files(paths.socket_path(socket), timeout), own.ADVICE, dry_run)


@app.command()
def uninstall(what: Installable, dry_run: DryRun = False, socket: Socket = None) -> None:
    """Remove what install added, and nothing else."""
    from cuelight.setup import agent_hooks, service

    if what == SERVICE:
        service.uninstall(dry_run)
    else:
        agent_hooks.uninstall(adapter_for(what).module("install").files(paths.socket_path(socket)), dry_run)


@app.command()
def doctor(as_json: Json = False, socket: Socket = None) -> None:
    """Check MIDI, devices, the daemon and agents."""
    from cuelight.doctor import examine, in_words

    checks = list(examine(paths.socket_path(socket)))
    healthy = all(check.level != "broken" for check in checks)
    if as_json:
        print(json.dumps({"version": 1, "ok": healthy, "checks": [check._asdict() for check in checks]}))
    else:
        print("\n".join(map(in_words, checks)))
    raise Exit(0 if healthy else 1)
