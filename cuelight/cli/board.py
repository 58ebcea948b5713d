"""Commands for the daemon and what it shows."""

from typing import Annotated

from typer import Option, Typer

from cuelight import paths
from cuelight.cli.options import ProfileName, Socket
from cuelight.errors import NoDaemon, UserError

app = Typer()


@app.command()
def quit(socket: Socket = None) -> None:
    """End the daemon, handing back every prompt."""
    from cuelight.protocol import client

    try:
        client.quit_daemon(paths.socket_path(socket))
    except NoDaemon:
        print("No daemon is running.")


@app.command()
def restart(socket: Socket = None) -> None:
    """Restart the daemon, keeping its rows and flags."""
    from cuelight.protocol.restart import restart

    print(restart(paths.socket_path(socket)))


@app.command()
def pad(
    socket: Socket = None,
    lan: Annotated[bool, Option("--lan", help="Pair a phone, turning the LAN on if need be.")] = False,
    address: Annotated[str | None, Option(help="With --lan: the address that the phone can reach.")] = None,
    yes: Annotated[bool, Option("--yes", help="With --lan: turn the LAN on without asking.")] = False,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the link.")] = False,
    list_devices: Annotated[bool, Option("--list", help="List the paired devices.")] = False,
    revoke: Annotated[str | None, Option(metavar="ID|all", help="Unpair a device.")] = None,
) -> None:
    """Open the browser pad, or pair a phone."""
    from cuelight.setup.pad import invite_a_browser, invite_a_phone
    from surface.web.access import Access

    if (address or yes) and not lan:
        raise UserError("--address and --yes go with --lan")
    access = Access(paths.pad_folder())
    if revoke:
        doomed = [device for device in access.devices() if revoke in ("all", device.id)]
        if not doomed and revoke != "all":
            raise UserError(f"no paired device is {revoke}; see `cuelight pad --list`")
        for device in doomed:
            access.revoke(device.id)
            print(f"Revoked {device.id}  {device.name}")
    elif list_devices:
        paired = [
            f"{each.id}  {each.paired.astimezone():%Y-%m-%d %H:%M}  {each.name}  {each.absence}".rstrip()
            for each in access.devices()
        ]
        print("\n".join(paired) or "No device is paired.")
    elif lan:
        invite_a_phone(paths.socket_path(socket), address, yes)
    else:
        invite_a_browser(paths.socket_path(socket), opens_it=not no_browser)


@app.command()
def demo(
    socket: Socket = None,
    profile: ProfileName = None,
    pause: Annotated[float, Option(min=0, max=60, metavar="SECONDS", help="The time for each step.")] = 3,
) -> None:
    """Take a short tour with scripted agents."""
    from cuelight.demo import run_demo

    run_demo(paths.socket_path(socket), profile, pause)
