"""Where the browser pad listens: loopback in the clear, or one LAN address over TLS."""

import logging
import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from ipaddress import ip_address
from pathlib import Path
from typing import NamedTuple

import anyio
import psutil
import uvicorn

from surface.web.app import WebPad

log = logging.getLogger("cuelight")

MOST_CONNECTIONS = 128
LARGEST_HEADERS = 16 << 10


class CannotListen(Exception):
    pass


class Site(NamedTuple):
    listener: socket.socket
    origins: list[str]
    certificate: Path | None = None
    key: Path | None = None

    @property
    def url(self) -> str:
        return f"{self.origins[0]}/"


def on_loopback(port: int) -> Site:
    listener = _bind("127.0.0.1", port)
    return Site(listener, [_origin("http", name, listener) for name in ("127.0.0.1", "localhost")])


def on_lan(name: str, port: int, certificate: str, key: str, folder: Path) -> Site:
    from surface.web.certificate import fingerprint, self_signed

    name = name or _only_lan_address()
    try:
        address = str(socket.getaddrinfo(name, None)[0][4][0])
    except (OSError, UnicodeError):
        raise CannotListen(f"web.address: {name} is no address of this machine") from None
    if ip_address(address).is_unspecified:
        raise CannotListen(f"web.address: {name} means every address; choose one")
    try:
        certificate_path = Path(certificate).expanduser() if certificate else self_signed(folder, address)
        key_path = Path(key).expanduser() if key else None
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate_path, key_path, password="")
    except (OSError, ValueError) as error:
        raise CannotListen(
            f"web.certificate and web.key must be PEM files with no passphrase: {error}"
        ) from None
    log.info("The LAN certificate's SHA-256 fingerprint is %s", fingerprint(certificate_path))
    listener = _bind(address, port and port + 1)  # beside loopback's, even on the same address
    return Site(listener, [_origin("https", name.lower(), listener)], certificate_path, key_path)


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
        limit_concurrency=MOST_CONNECTIONS,
        h11_max_incomplete_event_size=LARGEST_HEADERS,
        ssl_certfile=site.certificate,
        ssl_keyfile=site.key,
    )
    server = _Embedded(config)
    try:
        await server.serve([site.listener])
    finally:
        for listening in getattr(server, "servers", []):
            listening.close()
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


def _bind(address: str, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET
        )
    except (OSError, OverflowError) as error:
        raise CannotListen(f"cannot serve the pad: {error}; change web.port or web.address") from None


def _origin(scheme: str, name: str, listener: socket.socket) -> str:
    port = listener.getsockname()[1]
    shown_port = "" if (scheme, port) in (("http", 80), ("https", 443)) else f":{port}"
    return f"{scheme}://{f'[{name}]' if ':' in name else name}{shown_port}"


def _only_lan_address() -> str:
    addresses = [
        entry.address
        for entries in psutil.net_if_addrs().values()
        for entry in entries
        if entry.family == socket.AF_INET and not ip_address(entry.address).is_loopback
    ]
    if len(addresses) != 1 or ip_address(addresses[0]).is_global:
        raise CannotListen(
            f"choose the address with --address; this machine has {', '.join(addresses) or 'none'}"
        )
    return addresses[0]
