"""Commands for the daemon and what it shows."""

from typing import Annotated

from typer import Option, Typer

from cuelight import paths
from cuelight.cli.options import Input, Json, Output, ProfileName, Socket
from cuelight.errors import AlreadyRunning, NoDaemon, UserError

app = Typer()


@app.command()
def daemon(
    socket: Socket = None,
    profile: ProfileName = None,
    source: Input = None,
    sink: Output = None,
    virtual: Annotated[
        bool, Option("--virtual", help="Draw an emulated Launchpad in this terminal.")
    ] = False,
    web: Annotated[bool, Option("--web", help="Serve the browser pad on loopback.")] = False,
    lan: Annotated[bool, Option("--lan", help="Also serve it to phones, over TLS.")] = False,
    address: Annotated[str | None, Option(help="The one address that --lan binds.")] = None,
    on_demand: Annotated[bool, Option("--on-demand", hidden=True)] = False,
    in_place: Annotated[bool, Option("--in-place-of-another", hidden=True)] = False,
    unless_running: Annotated[bool, Option("--unless-running", hidden=True)] = False,
) -> None:
    """Run the daemon in the foreground."""
    from cuelight.daemon.configuration import Configuration
    from cuelight.daemon.main import Options, run_as_process
    from cuelight.daemon.surfaces.pad_service import PadFlags

    if address and not lan:
        raise UserError("--address goes with --lan")
    if virtual:
        from cuelight.person import refuse_an_agents_keyboard

        refuse_an_agents_keyboard()
    flags = PadFlags(web, lan, address)
    path, configuration = paths.socket_path(socket), Configuration(profile)
    try:
        run_as_process(Options(path, configuration, source, sink, virtual, flags, on_demand), in_place)
    except AlreadyRunning:
        if not unless_running:
            raise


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
def status(
    socket: Socket = None,
    watch: Annotated[bool, Option("--watch", help="Keep it up to date.")] = False,
    as_json: Json = False,
    line: Annotated[bool, Option("--line", help="One line, for a status bar.")] = False,
    tmux: Annotated[bool, Option("--tmux", help="A short line in colour, for tmux's status bar.")] = False,
) -> None:
    """Show every row, and what is being asked."""
    from cuelight.status import bar, display, lines

    form = lines.FORMS["tmux" if tmux else bar.form_of_line()] if tmux or line else None
    form = display.as_json if as_json else form
    (display.watch if watch else display.show)(paths.socket_path(socket), form)


@app.command("next")
def go_to_next(socket: Socket = None) -> None:
    """Go to the next agent that needs you; for a key binding."""
    from cuelight.next_key import fail
    from cuelight.protocol import client, greeting, wire

    try:
        client.send(paths.socket_path(socket), wire.NextHello(**greeting.origin()))
    except UserError as error:
        fail(str(error))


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
def log(
    as_json: Json = False,
    last: Annotated[int | None, Option("--lines", "-n", min=0, metavar="N", help="Only the last N.")] = None,
    follow: Annotated[
        bool, Option("--follow", "-f", help="Print the last 10, and then each new one.")
    ] = False,
    agent: Annotated[
        str, Option(metavar="TEXT", help="Only agents with this in their name, or of this kind, id or host.")
    ] = "",
) -> None:
    """Read the decision log."""
    from cuelight.status.log_display import show_log

    show_log(as_json, 10 if follow and last is None else last, follow, agent)


@app.command()
def demo(
    socket: Socket = None,
    profile: ProfileName = None,
    pause: Annotated[float, Option(min=0, max=60, metavar="SECONDS", help="The time for each step.")] = 3,
) -> None:
    """Take a short tour with scripted agents."""
    from cuelight.demo import run_demo

    run_demo(paths.socket_path(socket), profile, pause)
