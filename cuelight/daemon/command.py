"""`cuelight daemon`."""

from cuelight import paths
from cuelight.daemon.configuration import Configuration
from cuelight.daemon.main import Options, run_as_process
from cuelight.daemon.surfaces.pad_service import PadFlags
from cuelight.errors import AlreadyRunning, UserError
from cuelight.person import refuse_an_agents_keyboard


def daemon(
    socket: str | None = None,
    profile: str | None = None,
    source: str | None = None,
    sink: str | None = None,
    virtual: bool = False,
    web: bool = False,
    lan: bool = False,
    address: str | None = None,
    on_demand: bool = False,
    in_place_of_another: bool = False,
    unless_running: bool = False,
) -> None:
    if address and not lan:
        raise UserError("--address goes with --lan")
    if virtual:
        refuse_an_agents_keyboard()
    path, flags = paths.socket_path(socket), PadFlags(web, lan, address)
    options = Options(path, Configuration(profile), source, sink, virtual, flags, on_demand)
    try:
        run_as_process(options, in_place_of_another)
    except AlreadyRunning:
        if not unless_running:
            raise
