"""`cuelight pad --lan`: from wherever the user is to a link that pairs a phone."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import tomlkit
import typer

from cuelight import paths
from cuelight.errors import UserError
from cuelight.protocol import client, starting, wire
from cuelight.settings import load_settings
from cuelight.setup import edit
from surface.errors import FileError
from surface.web.addresses import lan_addresses, obvious_address

_LINE_END = re.compile(r"\r\n|\r|\n")


def lan_pad(socket: Path, address: str | None, agreed: bool) -> wire.Ok:
    """Turns the LAN on first if need be. That goes through the settings, since the socket must not do it."""
    if not address:
        with suppress(UserError):
            return client.open_pad(socket, lan=True)
    web, changes = load_settings().web, dict[str, object]()
    if not web.lan:
        _get_consent(agreed)
        changes["lan"] = True
    if address or not (web.address or obvious_address()):
        changes["address"] = address or _choose_address()
    with _web_settings(changes):
        starting.ensure_daemon(socket)
        pad = client.open_pad(socket, lan=True)
        if address and urlsplit(pad.url).hostname != address.lower():
            raise UserError(f"the daemon's own --address keeps it at {pad.url}; run `cuelight quit` first")
        return pad


def explain(pad: wire.Ok) -> None:
    pushes_are_set = True
    with suppress(FileError):
        pushes_are_set = bool(load_settings().notifications.urls)
    steps = ["Put the phone on this machine's network, and scan the code below."]
    warning = "If it warns about the certificate, go on only if the SHA-256 fingerprint is"
    steps.append(f"{warning}\n   {pad.fingerprint}")
    steps.append(
        f"Add the page to your home screen. If it does not load, let {pad.url} through the firewall."
    )
    if not pushes_are_set:
        steps.append(
            f"To be called when an agent waits, add a service such as ntfy to {paths.settings_file()}:\n"
            '   [notifications]\n   urls = ["ntfys://YOUR-SERVER/YOUR-TOPIC"]'
        )
    for number, step in enumerate(steps, 1):
        print(f"{number}. {step}", file=sys.stderr)


def _get_consent(agreed: bool) -> None:
    if agreed:
        return
    if not sys.stdin.isatty():
        raise UserError(
            "the pad is not on the LAN; `cuelight pad --lan --yes` turns that on for every daemon"
        )
    question = "Serve the pad to paired phones on this network, over TLS, whenever the daemon runs?"
    if not typer.confirm(question, default=True, err=True):
        raise UserError("nothing was changed")


def _choose_address() -> str:
    addresses = lan_addresses()
    names = [f"{address} ({interface})" for address, interface in addresses.items()]
    if not addresses:
        raise UserError("this machine is on no network; connect it, or name an address with --address")
    if not sys.stdin.isatty():
        raise UserError(f"add --address, with the one that the phone can reach: {', '.join(names)}")
    choices = {str(number): address for number, address in enumerate(addresses, 1)}
    for number, name in zip(choices, names, strict=True):
        print(f"{number}. {name}", file=sys.stderr)
    while (typed := typer.prompt("Which is on the phone's network?", err=True).strip()) not in choices:
        if typed in addresses:
            return str(typed)
    return choices[typed]


@contextmanager
def _web_settings(changes: dict[str, object]) -> Iterator[None]:
    """Sets these keys under [web], and takes that back if they turn out not to work."""
    if not changes:
        yield
        return
    path = paths.settings_file()
    before, after = edit.rewritten(path, lambda text: _with_web(text, changes))
    edit.write(path, after)
    try:
        yield
    except UserError as error:
        edit.write(path, before)
        raise UserError(f"{error} (the settings are as they were)") from None
    keys = " and ".join(f"web.{key}" for key in changes)
    print(f"Set {keys} in {path}; `lan = false` there turns it off.", file=sys.stderr)


def _with_web(text: str, changes: dict[str, object]) -> str:
    line_end = next(iter(_LINE_END.findall(text)), "\n")
    settings = tomlkit.parse(_LINE_END.sub("\n", text))
    if "web" not in settings:
        settings["web"] = tomlkit.table()
    for key, value in changes.items():
        settings["web"][key] = value
    return tomlkit.dumps(settings).replace("\n", line_end)
