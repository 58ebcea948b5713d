"""The profile format, and the checks that turn a file's table into a usable profile."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from msgspec import Meta

from scenes.frame import RAIL, SCENE_COLUMN, Colour, Control
from surface.errors import FileError
from surface.toml_file import Table, convert, suggest

FORMAT = 1

Byte = Annotated[int, Meta(ge=0, le=127)]


class Ports(Table, frozen=True):
    names: list[str]
    beside: dict[str, str] = {}  # a name that counts only when its sibling is listed too


class Identity(Table, frozen=True):
    reply: str = ""
    bootloader: str = ""


class Reading(Table, frozen=True):
    """Something that a device can be asked. Each reply starts as its question does."""

    query: str
    ours: Annotated[list[str], Meta(min_length=1)]
    daw: list[str] = []
    mend: str = ""
    restore: bool = False


class Mode(Table, frozen=True):
    enter: list[str] = []
    leave: list[str] = []
    query: str = ""
    entered: str = ""
    announces: list[str] = []  # With another last data byte, each says that our mode has ended.
    readings: list[Reading] = []
    unlock: list[str] = []
    relock: list[str] = []
    repeat: list[str] = []


class Bank(Table, frozen=True):
    """Controls that are addressed and lit alike."""

    type: Literal["note", "cc"]
    numbers: Annotated[list[Byte], Meta(min_length=8, max_length=8)]
    steady: str
    dim: str = ""
    pulse: str = ""
    off: str = ""
    channel: Annotated[int, Meta(ge=1, le=16)] = 1


class Spec(Table, frozen=True):
    format: int
    name: str
    ports: Ports
    pads: Bank
    top: Bank
    side: Bank
    colours: dict[str, Any]
    controls: dict[str, Any] = {}
    identity: Identity = Identity()
    mode: Mode = Mode()
    min_velocity: Annotated[int, Meta(ge=1, le=127)] = 1
    messages_per_second: Annotated[int, Meta(ge=50, le=1_000_000)] = 1_000_000


class Address(NamedTuple):
    type: str
    channel: int
    number: int

    def __str__(self) -> str:
        return f"{'CC' if self.type == 'cc' else 'note'} {self.number}"


class Shades(NamedTuple):
    bright: int
    dim: int
    pulsing: int  # This differs from `bright` where the colour makes a light flash.


@dataclass(frozen=True)
class Profile:
    id: str
    path: Path
    spec: Spec
    addresses: dict[Control, Address]
    palette: dict[Colour, Shades]

    @property
    def rail(self) -> dict[str, Control]:
        """Which of the device's own top buttons has each job."""
        buttons = {number: Control(x, 0) for x, number in enumerate(self.spec.top.numbers)}
        numbers = {name: self.addresses[at].number for name, at in RAIL.items() if at in self.addresses}
        return {name: buttons[number] for name, number in numbers.items() if number in buttons}

    def bank(self, control: Control) -> Bank:
        if control.y == 0:
            return self.spec.top
        return self.spec.side if control.x == SCENE_COLUMN else self.spec.pads


def to_bytes(template: str, number: int = 0, colour: int = 0) -> bytes:
    return bytes.fromhex(template.replace("{number}", f"{number:02x}").replace("{colour}", f"{colour:02x}"))


def build(path: Path, table: dict[str, Any], is_shipped: bool) -> Profile:
    spec = convert(table, Spec, path)
    _check_bytes(path, spec, is_shipped)
    return assemble(path, spec)


def assemble(path: Path, spec: Spec) -> Profile:
    return Profile(path.stem, path, spec, _addresses(path, spec), _palette(path, spec))


def _check_bytes(path: Path, spec: Spec, is_shipped: bool) -> None:
    fragments = {
        "identity.reply": spec.identity.reply,
        "identity.bootloader": spec.identity.bootloader,
        "mode.entered": spec.mode.entered,
    }
    messages: dict[str, str] = {}
    for name in "enter", "leave", "announces", "unlock", "relock", "repeat":
        messages |= _listed(f"mode.{name}", getattr(spec.mode, name))
    for index, reading in enumerate(spec.mode.readings):
        key = f"mode.readings[{index}]"
        messages |= {f"{key}.query": reading.query} | ({f"{key}.mend": reading.mend} if reading.mend else {})
        fragments |= _listed(f"{key}.ours", reading.ours) | _listed(f"{key}.daw", reading.daw)
    if spec.mode.query or spec.mode.entered:
        if not (spec.mode.query and spec.mode.entered):
            raise FileError(path, "mode.query", "give both query and entered, or neither")
        messages["mode.query"] = spec.mode.query
    for name in ("pads", "top", "side"):
        for look in ("steady", "dim", "pulse", "off"):
            template = getattr(getattr(spec, name), look)
            if template or look == "steady":
                if "{number}" not in template:
                    raise FileError(path, f"{name}.{look}", "must contain {number}")
                messages[f"{name}.{look}"] = template

    for key, text in (fragments | messages).items():
        try:
            data = to_bytes(text)
        except ValueError:
            raise FileError(path, key, 'write bytes as pairs of hex digits, like "F0 00 20"') from None
        if data.startswith(b"\xf0\x00\x20\x29\x00\x71"):
            raise FileError(path, key, "this message would drop the device into its bootloader")
        if key.startswith("mode.announces") and not (data.startswith(b"\xf0") and len(data) > 3):
            raise FileError(path, key, "must be a SysEx message whose last data byte is the mode")
        if key in messages and not is_shipped:  # A test parses those, which spares the daemon 2 MB.
            import mido

            try:
                mido.Message.from_bytes(data)
            except (ValueError, IndexError) as error:
                raise FileError(path, key, f"not one whole MIDI message: {error}") from None
    for index, reading in enumerate(spec.mode.readings):
        start = to_bytes(reading.query)[:-1]
        if not all(to_bytes(reply).startswith(start) for reply in reading.ours + reading.daw):
            raise FileError(path, f"mode.readings[{index}]", "each reply must start as the query does")


def _listed(key: str, texts: list[str]) -> dict[str, str]:
    return {f"{key}[{index}]": text for index, text in enumerate(texts)}


def _addresses(path: Path, spec: Spec) -> dict[Control, Address]:
    owners: dict[Address, str] = {}
    addresses = {}
    for key, control, bank, number in _places(path, spec):
        address = Address(bank.type, bank.channel, number)
        if number > 127:
            raise FileError(path, key, f"this row would run on to {number}; the highest number is 127")
        if address in owners:
            raise FileError(path, key, f"{address} is already used by {owners[address]}")
        owners[address], addresses[control] = key, address
    return addresses


def _places(path: Path, spec: Spec) -> Iterator[tuple[str, Control, Bank, int]]:
    for line in range(8):
        for x in range(8):
            yield f"pads.numbers[{line}]", Control(x, line + 1), spec.pads, spec.pads.numbers[line] + x
        yield f"side.numbers[{line}]", Control(SCENE_COLUMN, line + 1), spec.side, spec.side.numbers[line]

    for name, number in spec.controls.items():
        if name not in RAIL:
            raise FileError(path, f"controls.{name}", f"unknown control; {suggest(name, list(RAIL))}")
        if not _is_byte(number):
            raise FileError(path, f"controls.{name}", "expected a number from 0 to 127")
    spare = dict(enumerate(spec.top.numbers))
    for name, control in RAIL.items():
        # A profile may give Next's button another job, and do without Next.
        is_given_away = name == "next" and spec.top.numbers[control.x] in spec.controls.values()
        if name not in spec.controls and not is_given_away:
            yield f"top.numbers[{control.x}] ({name})", control, spec.top, spare.pop(control.x)
    for name, number in spec.controls.items():
        yield f"controls.{name}", RAIL[name], spec.top, number
    # A button with no job is still kept dark, and still counts as a second finger.
    for x, number in spare.items():
        if number not in spec.controls.values():
            vacated = Control(x, 0) in RAIL.values()
            yield f"top.numbers[{x}]", Control(x + 9 if vacated else x, 0), spec.top, number


def _palette(path: Path, spec: Spec) -> dict[Colour, Shades]:
    known = [colour.value for colour in Colour]
    palette = {}
    for name, value in spec.colours.items():
        key = f"colours.{name}"
        if name not in known:
            raise FileError(path, key, f"unknown colour; {suggest(name, known)}")
        shades = value if isinstance(value, list) else [value, value]
        if len(shades) not in (2, 3) or not all(map(_is_byte, shades)):
            forms = "or two as [bright, dim], or three as [bright, dim, pulsing]"
            raise FileError(path, key, f"expected a number from 0 to 127, {forms}")
        palette[Colour(name)] = Shades(*[*shades, shades[0]][:3])
    for colour in Colour:
        if colour not in palette:
            raise FileError(path, f"colours.{colour}", "missing; add it, or use extends")
    return palette


def _is_byte(value: object) -> bool:
    return type(value) is int and 0 <= value <= 127
