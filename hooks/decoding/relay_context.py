"""What the relay says of itself and its surroundings, ahead of the agent's payload."""

from typing import NamedTuple
from urllib.parse import unquote

from hooks.decoding.wall_times import steady_time
from hooks.install.definitions import LONGEST_WAIT
from hooks.relay import VARIABLES

_NAMES = VARIABLES.decode().split()
_FEWEST_FIELDS = 10


class RelayContext(NamedTuple):
    pid: int = 0
    started: float = 0.0  # on the steady clock of the agent's machine
    hostname: str = ""
    variables: dict[str, str] = {}  # every one that the relay passes on, empty where it is not set
    is_automatic: bool = False  # the daemon decides how long its request waits
    limit: int | None = None  # what is left of the seconds that it was given
    launched: bool = False  # a launcher's hook, not an installed one
    label: str = ""  # of that launcher
    is_repeat: bool = False  # an earlier connection brought this request, or would have
    links: str = ""  # from another machine, as `links.py` writes them

    def variable(self, name: str) -> str:
        return self.variables.get(name, "")

    @property
    def lease(self) -> str:
        return self.variable("CUELIGHT_LEASE")


def read_context(data: bytes) -> RelayContext:
    """Raises ValueError for what no relay has sent. Earlier relays send fewer fields, and later ones more."""
    fields = data.decode(errors="replace").split("\0")
    if len(fields) < _FEWEST_FIELDS:
        raise ValueError("it has too few fields")
    pid, wall_time, seconds, launched, hostname, *rest = fields
    variables = dict(zip(_NAMES, rest, strict=False))
    timeout, waited, started, links, *_ = [*rest[len(_NAMES) :], "", "", "", ""]
    return RelayContext(
        pid=int(pid),
        started=float(started) if started else steady_time(float(wall_time)),
        hostname=hostname,
        variables=variables,
        is_automatic=timeout.startswith("auto"),
        limit=None if timeout == "auto" else min(max(int(seconds) - int(waited or 0), 1), LONGEST_WAIT),
        launched=bool(launched),
        label=unquote(launched.partition("=")[2]),
        is_repeat=bool(waited),
        links=links,
    )
