"""`cuelight mcp`."""

from cuelight import paths
from cuelight.mcp.start import start


def mcp(
    socket: str | None = None, label: str | None = None, timeout: int | None = None, launched: bool = False
) -> None:
    start(paths.socket_path(socket), label, timeout, launched)
