"""The one device of `cuelight profile test`, driven by the MIDI process as it is for the daemon."""

from functools import partial
from math import inf

import anyio
from msgspec.structs import replace

from cuelight.devices.notes import yielded_in
from cuelight.errors import UserError
from scenes.frame import CONTROLS, DARK, Action, Control, Frame, Target
from scenes.touches import Down
from surface.clock import BEAT, now
from surface.midi.child import ChildFinder
from surface.midi.driver.codec import INQUIRY
from surface.midi.pipe import Found, Lost, Notes, Problems, RawMessage, Show, Start, Upward

MOST_SAID = 30


class DeviceUnderTest:
    def __init__(self, start: Start) -> None:
        self.found: Found | None = None
        self.is_taken = False
        self.yielded = anyio.Event()
        self.said: list[str] = []  # Each SysEx is here once, with whether it was a reply.
        self._start = start
        self._frame: Frame = {}
        # A firm press carries its control's target, and a brush does not. Each picture has a new one.
        self._target = Target(Action.SELECT)
        self._questions: set[bytes] = set()
        self._post, self._heard = anyio.create_memory_object_stream[Upward](inf)

    async def run(self) -> None:
        while True:  # the process ends after an unplug, and while Ctrl-Z keeps us silent
            self._finder = ChildFinder(self._start, self._hear)
            await self._finder.run(partial(anyio.sleep, BEAT))
            self.is_taken = False

    async def wait_until_taken(self) -> Found:
        while not isinstance(message := await self._heard.receive(), Found):
            if self.yielded.is_set():
                raise UserError("another program is using the device; close it, and replug the device")
            if isinstance(message, Problems) and message.lines:
                raise UserError(message.lines[0])
        return message

    def show(self, frame: Frame) -> None:
        self._frame, self._target = frame, Target(Action.SELECT, self._target.row + 1)
        if self.found and self.is_taken:
            lights = [(at, frame.get(at, DARK)) for at in CONTROLS]
            lights = [(at, light._replace(target=light.target or self._target)) for at, light in lights]
            self._finder.send(Show(self.found.surface, lights, now()))

    async def next_press(self) -> Control:
        while True:
            match await self._heard.receive():
                case Down(_, control, self._target):
                    return control

    def _hear(self, message: Upward) -> None:
        match message:
            case Found():
                self.found, self.is_taken = message, True
                self.show(self._frame)
            case Lost():
                self.is_taken = False
            case Notes(notes):
                self._start = replace(self._start, notes=notes)
                if yielded_in(notes):
                    self.yielded.set()
            case RawMessage(_, data, is_sent):
                self._record(data, is_sent)
                return
        self._post.send_nowait(message)

    def _record(self, message: bytes, is_sent: bool) -> None:
        # The reply to a Device Inquiry may hold a serial number, and the report is for publishing.
        if message[:1] != INQUIRY[:1] or message[:2] == INQUIRY[:2]:
            return
        if is_sent:
            self._questions.add(message[:-1])
            return
        asked = {start for start in self._questions if message.startswith(start)}
        self._questions -= asked
        line = f"{'reply' if asked else 'unasked'} {message[:16].hex(' ').upper()}"
        if line not in self.said and len(self.said) < MOST_SAID:
            self.said.append(line)
