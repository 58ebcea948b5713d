"""Where the browser pad listens: loopback in the clear, or one LAN address over TLS."""

import errno
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from ipaddress import ip_address
from pathlib import Path
from typing import NamedTuple

import anyio
import uvicorn

from surface.errors import CannotListen
from surface.web.addresses import lan_addresses, obvious_address
from surface.web.app import WebPad

MAX_CONNECTIONS = 128
MAX_HEADERS = 16 << 10

_CHOOSE_AN_ADDRESS = "choose one with `cuelight pad --lan --address ADDRESS`, or `daemon --lan --address`"


class Site(NamedTuple):
    listener: socket.socket
    address: str
    origins: list[str]
    certificate: Path | None = None
    key: Path | None = None
    fingerprint: str = ""

    @property
    def url(self) -> str:
        return f"{self.origins[0]}/"


def on_loopback(port: int, folder: Path) -> Site:
    listener = _bind("127.0.0.1", port, folder / "last-port")
    return Site(
        listener, "127.0.0.1", [_origin("http", name, listener) for name in ("127.0.0.1", "localhost")]
    )


def on_lan(name: str, port: int, certificate: str, key: str, folder: Path) -> Site:
    from surface.web.certificate import check, fingerprint, self_signed

    if not (name := name or obvious_address() or ""):
        having = ", ".join(lan_addresses()) or "none"
        raise CannotListen(f"the LAN needs one address, and this machine has {having}", _CHOOSE_AN_ADDRESS)
    try:
        address = str(socket.getaddrinfo(name, None)[0][4][0])
    except (OSError, UnicodeError):
        raise CannotListen(f"web.address: {name} is no address of this machine", _CHOOSE_AN_ADDRESS) from None
    if ip_address(address).is_unspecified:
        raise CannotListen(f"web.address: {name} means every address", _CHOOSE_AN_ADDRESS)
    try:
        certificate_path = Path(certificate).expanduser() if certificate else self_signed(folder, address)
        key_path = Path(key).expanduser() if key else None
        check(certificate_path, key_path)
        digest = fingerprint(certificate_path)
    except (OSError, ValueError) as error:
        fix = "web.certificate and web.key must be PEM files with no passphrase"
        fix = fix if certificate or key else f"mend {folder}"
        raise CannotListen(f"the LAN's certificate cannot be used: {error}", fix) from None
    # Its port is beside loopback's, even on the same address.
    listener = _bind(address, port and port + 1, folder / "last-lan-port")
    return Site(
        listener, address, [_origin("https", name.lower(), listener)], certificate_path, key_path, digest
    )


async def serve(pad: WebPad, site: Site) -> None:
    config = uvicorn.Config(
        pad.app(site.origins),
        http="h11",
        ws="none",
        lifespan="off",
        log_config=None,
        log_level="error",
        access_log=False,
        proxy_headers=False,
        limit_concurrency=MAX_CONNECTIONS,
        h11_max_incomplete_event_size=MAX_HEADERS,
        ssl_certfile=site.certificate,
        ssl_keyfile=site.key,
    )
    server = _Embedded(config)
    try:
        await server.serve([site.listener])
    finally:
        for listening in getattr(server, "servers", []):
            listening.close()
        site.listener.close()
        for connection in list(server.server_state.connections):
            connection.transport.abort()
        with anyio.move_on_after(1, shield=True):
            while server.server_state.tasks:
                await anyio.sleep(0.01)


class _Embedded(uvicorn.Server):
    """The daemon owns the signals, and wants no tick ten times a second."""

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield

    async def main_loop(self) -> None:
        await anyio.sleep_forever()


def _bind(address: str, port: int, last_port: Path) -> socket.socket:
    """Any free port will do for 0. The last one is tried first, since a pairing is good for only one."""
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    if port == 0:
        with suppress(OSError, ValueError, OverflowError):
            return socket.create_server((address, int(last_port.read_text())), family=family)
    try:
        listener = socket.create_server((address, port), family=family)
    except (OSError, OverflowError) as error:
        is_elsewhere = isinstance(error, OSError) and error.errno == errno.EADDRNOTAVAIL
        fix = _CHOOSE_AN_ADDRESS if is_elsewhere else "change web.port, or end what uses that port"
        raise CannotListen(f"cannot serve the pad: {error}", fix) from None
    if port == 0:
        with suppress(OSError):
            last_port.write_text(str(listener.getsockname()[1]))
    return listener


def _origin(scheme: str, name: str, listener: socket.socket) -> str:
    port = listener.getsockname()[1]
    shown_port = "" if (scheme, port) in (("http", 80), ("https", 443)) else f":{port}"
    return f"{scheme}://{f'[{name}]' if ':' in name else name}{shown_port}"
