"""Commands for devices and their profiles."""

import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from cuelight import paths
from cuelight.cli.options import Input, Json, Output, ProfileName, Socket
from cuelight.errors import UserError, remark
from scenes.words.text import one_line
from surface.errors import FileError

app = Typer()
profiles = Typer(no_args_is_help=True)
app.add_typer(profiles, name="profile", help="List, show, check, match and test profiles.")

Named = Annotated[str, Argument(metavar="ID|FILE")]


@app.command()
def release(socket: Socket = None) -> None:
    """Give every device back, until `reclaim`."""
    from cuelight.protocol.release import release

    print(release(paths.socket_path(socket)))


@app.command()
def reclaim(socket: Socket = None) -> None:
    """Take the devices back, even from another program."""
    from cuelight.protocol.release import reclaim

    print(reclaim(paths.socket_path(socket)))


@app.command()
def ports(as_json: Json = False) -> None:
    """List MIDI ports, and the profiles they match."""
    import anyio

    from cuelight.devices.profiles import usable_profiles
    from cuelight.settings import load_settings
    from surface.midi import match
    from surface.midi.child import survey

    settings = load_settings()
    listing = anyio.run(survey, settings.midi_python).listing
    if as_json:
        print(json.dumps(listing._asdict()))
        return
    found = match.match(listing, usable_profiles(None)[0])
    for heading, names, side in ("Inputs", listing.inputs, "input"), ("Outputs", listing.outputs, "output"):
        print(f"{heading}:" if names else f"{heading}: none")
        owners = {getattr(each, side): f"  ← {each.profile.id}" for each in found}
        for number, port in enumerate(match.ports(names)):
            print(f"  {number}  {one_line(str(port), 200)}{owners.get(port, '')}")
    if len(found) > 1 or (found and settings.device):
        print(f"\nTo use only one of these devices, put its line at the top of {paths.settings_file()}:")
        for each in found:
            is_chosen = settings.device and match.units_called(settings.device, found) == [each]
            about = one_line(each.name, 300) + ", which is chosen now" * bool(is_chosen)
            print(f"  device = {json.dumps(match.unit_name(each, found))}  # {about}")


@app.command()
def monitor(profile: ProfileName = None, source: Input = None) -> None:
    """Print what a device sends."""
    import anyio

    from cuelight.devices.monitor import monitor

    anyio.run(monitor, profile, source)


@app.command()
def emulator(
    profile: Annotated[str, Option(metavar="ID|FILE", help="The device.")] = "launchpad-mini-mk3",
) -> None:
    """Emulate a device on real virtual MIDI ports."""
    import anyio

    from cuelight.devices.emulate import emulate

    anyio.run(emulate, profile)


@profiles.command("list")
def list_profiles() -> None:
    """List the shipped profiles and your own."""
    from cuelight.devices.profiles import usable_profiles
    from surface.midi.catalog import SHIPPED

    usable, problems = usable_profiles(None)
    for each in sorted(usable, key=lambda profile: profile.id):
        own = "" if each.path.parent == SHIPPED else f"  ({each.path})"
        print(one_line(f"{each.id:<20} {each.spec.name}{own}", 500))
    for problem in problems:
        remark(problem)


@profiles.command()
def show(name: Named) -> None:
    """Print a profile's file, and where its controls are."""
    from scenes.frame import RAIL
    from surface.midi.catalog import Catalog

    profile = Catalog(paths.own_profiles()).find(name)
    print(f"# {profile.path}")
    print("#", ", ".join(f"{role}: {profile.addresses.get(at, 'none')}" for role, at in RAIL.items()))
    print(profile.path.read_text(encoding="utf-8-sig"), end="")


@profiles.command()
def check(names: Annotated[list[str] | None, Argument(metavar="[ID|FILE]...")] = None) -> None:
    """Check these profiles, or all of them."""
    from surface.midi.catalog import Catalog

    catalog = Catalog(paths.own_profiles())
    good, errors = ([], []) if names else catalog.all()
    for name in names or []:
        try:
            good.append(catalog.find(name))
        except FileError as error:
            errors.append(error)
    for profile in good:
        print(f"ok  {one_line(profile.id, 200)}")
    for problem in errors:
        remark(str(problem))
    raise Exit(1 if errors else 0)


@profiles.command("match")
def match_ports(
    file: Annotated[Path, Argument(help="What `ports --json` prints, or - for standard input.")],
) -> None:
    """Show which profiles a list of ports would get."""
    from cuelight.devices.profiles import usable_profiles
    from surface.midi.match import match, read_listing

    try:
        listing = read_listing(sys.stdin.buffer.read() if str(file) == "-" else file.read_bytes())
    except (ValueError, RecursionError) as error:
        raise UserError(f"{file}: not what `cuelight ports --json` prints: {error}") from None
    found = match(listing, usable_profiles(None)[0])
    print(
        json.dumps(
            [
                {"profile": each.profile.id, "input": each.input.name, "output": each.output.name}
                for each in found
            ]
        )
    )


@profiles.command()
def test(
    name: Annotated[str | None, Argument(metavar="[ID|FILE]")] = None,
    source: Input = None,
    sink: Output = None,
) -> None:
    """Check a device by eye and finger, and print a report."""
    import anyio

    from cuelight.devices.profile_test import guided_test

    raise Exit(0 if anyio.run(guided_test, name, source, sink) else 1)
