"""What the relay says of itself and its surroundings, ahead of the agent's payload."""

from typing import NamedTuple
from urllib.parse import unquote

from hooks.options import LONGEST_WAIT


class RelayContext(NamedTuple):
    pid: int = 0
    started: float = 0.0  # on the steady clock of the agent's machine
    hostname: str = ""
    variables: dict[str, str] = {}  # those that the relay passes on
    limit: int | None = None  # what is left of the seconds that it was given
    launched: bool = False  # It is a launcher's hook, and not an installed one.
    label: str = ""  # of that launcher
    evidence: str | None = None  # For a request that is made again, it shows that its dialog is still open.
    links: str = ""  # from another machine, as `links.py` writes them

    def variable(self, name: str) -> str:
        return self.variables.get(name, "")

    @property
    def lease(self) -> str:
        return self.variable("CUELIGHT_LEASE")


def read_context(data: bytes) -> RelayContext:
    """Raises ValueError for what this version's relay has not sent."""
    pid, started, hostname, limit, waited, launched, links, *rest = data.decode(errors="replace").split("\0")
    waited, _, evidence = waited.partition(" ")
    return RelayContext(
        pid=int(pid),
        started=float(started),
        hostname=hostname,
        variables=dict(variable.split("=", 1) for variable in rest),
        limit=min(max(int(limit) - int(waited or 0), 1), LONGEST_WAIT) if limit else None,
        launched=bool(launched),
        label=unquote(launched.partition("=")[2]),
        evidence=evidence if waited else None,
        links=links,
    )
