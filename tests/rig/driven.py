"""The real driver on an emulator, with the test for its loop and its clock."""

from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from scenes.frame import CONTROLS, DARK
from surface.clock import BEAT, now
from surface.emulator.families import MODELS
from surface.midi.catalog import Catalog
from surface.midi.driver.board_clock import BoardClock
from surface.midi.driver.driver import Driver, Owner
from surface.midi.match import Listing, match

PROFILES = {profile.id: profile for profile in Catalog().all()[0]}

every_profile = pytest.mark.parametrize("model", MODELS)
clock = SimpleNamespace(time=1000.0)  # The `moving_clock` fixture makes this the time.


class Driven(Driver):
    def __init__(self, device, profile=None, is_owed=False, **options):
        def connect(receive):
            device.emit = receive
            return lambda message: device.receive(message)

        listing = Listing([device.readable], [device.writable])
        (self.found,) = match(listing, list(PROFILES.values()))
        self.found = self.found._replace(profile=profile or self.found.profile)
        self.told, self.claim = [], SimpleNamespace(is_owed=is_owed, stands=lambda: True)
        owner = Owner(self.told.append, lambda: None, BoardClock(now()))
        super().__init__("pad", self.found, connect, self.claim, owner, **options)

    def paint(self, frame, is_late=False):
        self.show([(at, frame.get(at, DARK)) for at in CONTROLS], is_late)
        self.settle()

    def settle(self):
        """Waits for the set-up to end, and for a slow device to have been painted."""
        self.step()
        while self.verdict is None or (self._live and self._painter._stale):
            self.wait(0.02)

    def wait(self, seconds):
        end = now() + seconds
        while (due := min(self.step(), default=end)) < end:
            clock.time = due + 1e-9
        clock.time = end
        self.step()

    def beats(self, count):
        for _ in range(count):
            self.check()
            self.wait(BEAT)

    def said(self, *kinds):
        return [message for message in self.told if isinstance(message, kinds)]


@contextmanager
def driven(device, before=lambda: None, **options):
    """`before` prepares the device once it has been plugged in."""
    device.power_on()
    device.emit = lambda message: None
    before()
    driver = Driven(device, **options)
    driver.settle()
    yield driver
    driver.give_back()
