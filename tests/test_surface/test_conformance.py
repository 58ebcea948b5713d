"""Every profile, through the real driver, against an emulator that has never seen it."""

import time
from contextlib import asynccontextmanager

import anyio
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scenes.frame import CONTROLS, RAIL, Colour, Control, Light
from scenes.paint import LOOKS
from surface import virtual
from surface.catalog import Catalog
from surface.codec import INQUIRY, Codec, Force
from surface.driver import Driver
from surface.emulator.families import MODELS
from surface.errors import MidiError
from surface.match import match
from surface.ports import MidoBackend
from surface.profile import to_bytes

PROFILES = {profile.id: profile for profile in Catalog().all()[0]}
RED_AND_GREEN = {"launchpad-mini", "launchpad-s", "launchpad-original"}

pytestmark = pytest.mark.anyio
every_profile = pytest.mark.parametrize("model", MODELS)


@pytest.fixture
def anyio_backend():
    return "asyncio"


@asynccontextmanager
async def driven(device, touches=None):
    midi, touches = MidoBackend(virtual.BACKEND), [] if touches is None else touches
    with virtual.plugged_in(device):
        (found,) = match(midi.listing(), list(PROFILES.values()))
        async with Driver.connect(midi, found, lambda *touch: touches.append(touch[:2])) as driver:
            yield driver


async def settled(condition):
    with anyio.fail_after(10):
        while not condition():
            await anyio.sleep(0.005)


def lose_once(device, message):
    """As JACK may, just after ports are connected."""
    to_lose, receive = [message], device.receive
    device.receive = lambda sent: to_lose.pop() if sent in to_lose else receive(sent)


def test_every_profile_has_an_emulator():
    assert set(PROFILES) == set(MODELS)


@every_profile
async def test_the_seven_states_are_distinguishable_and_nothing_flashes(model):
    device = MODELS[model]()
    frame = {
        Control(x, y): light
        for y, (shape, light) in enumerate(LOOKS.values(), 1)
        for x in range(4)
        if shape[x] == "o"
    }
    async with driven(device) as driver:
        assert driver.profile.id == model
        driver.show(frame)
        await settled(lambda: set(device.picture) == set(frame))
        rows = [tuple(bool(device.picture.get((x, y))) for x in range(4)) for y in range(1, 8)]
        assert len(set(rows)) == 7
        for control, light in frame.items():
            led = device.picture[control]
            assert led.motion == ("pulse" if light.pulse and model not in RED_AND_GREEN else "steady")
            if model not in RED_AND_GREEN or light.colour in (Colour.RED, Colour.GREEN, Colour.AMBER):
                assert led.hue == light.colour.replace("grey", "white")


@every_profile
async def test_every_control_round_trips(model):
    device, touches = MODELS[model](), []
    async with driven(device, touches) as driver:
        for control in CONTROLS:
            driver.show({control: Light(Colour.GREEN)})
            await settled(lambda: set(device.picture) == {control})  # noqa: B023
            device.press(control)
            device.release(control)
        await settled(lambda: len(touches) == 2 * len(CONTROLS))
    assert touches == [(control, force) for control in CONTROLS for force in (Force.PRESS, Force.RELEASE)]


@every_profile
@pytest.mark.parametrize("failing", [False, True])
async def test_the_device_is_given_back(model, failing):
    device = MODELS[model]()
    with anyio.CancelScope() as scope:
        async with driven(device) as driver:
            driver.show(dict.fromkeys(CONTROLS, Light(Colour.RED)))
            await settled(lambda: len(device.picture) == len(CONTROLS))
            if failing:
                scope.cancel()
                await anyio.sleep_forever()
    assert (device.picture, device.taken) == ({}, False)


async def test_only_changes_are_sent_and_idle_traffic_is_one_message_for_two_checks():
    device = MODELS["launchpad-mini-mk3"]()
    async with driven(device) as driver:
        driver.show({Control(0, 1): Light(Colour.RED)})
        before = device.received
        driver.show({Control(0, 1): Light(Colour.RED), Control(1, 1): Light(Colour.RED)})
        assert device.received == before + 1
        for _ in range(20):
            driver.check()
        assert device.received == before + 11


async def test_the_original_never_gets_over_400_messages_a_second():
    device, times = MODELS["launchpad-original"](), []
    device.changed = lambda: times.append(time.monotonic())
    async with driven(device) as driver:
        for colour in [Colour.RED, Colour.GREEN] * 3:
            driver.show(dict.fromkeys(CONTROLS, Light(colour)))
            await settled(lambda: [led.hue for led in device.picture.values()] == [colour] * 80)  # noqa: B023
    assert min(later - earlier for earlier, later in zip(times, times[400:], strict=False)) >= 1


@pytest.mark.parametrize(
    ("identity", "reason"), [("00 20 29 13 11 00 00", "bootloader mode"), ("41 10 42", "another model")]
)
@pytest.mark.parametrize("lossy", [False, True])
async def test_a_device_that_is_not_what_its_name_says_gets_only_the_inquiry(identity, reason, lossy):
    device = MODELS["launchpad-mini-mk3"]()
    device.identity = bytes.fromhex(identity)
    if lossy:
        lose_once(device, INQUIRY)
    with pytest.raises(MidiError, match=reason):
        async with driven(device):
            pass
    assert device.received == 1


async def test_a_dead_connection_is_noticed_though_the_first_inquiry_was_lost():
    device = MODELS["launchpad-mk2"]()
    lose_once(device, INQUIRY)
    async with driven(device) as driver:
        device.receive = lambda message: None
        with pytest.raises(MidiError, match="stopped answering"):
            for _ in range(4):
                driver.check()


async def test_a_lost_mode_is_noticed_though_the_first_query_was_lost():
    device = MODELS["launchpad-mini-mk3"]()
    lose_once(device, to_bytes(PROFILES["launchpad-mini-mk3"].spec.mode.query))
    async with driven(device) as driver:
        device.power_on()
        with pytest.raises(MidiError, match="left programmer mode"):
            for _ in range(4):
                driver.check()


@pytest.mark.parametrize(
    ("message", "touch"),
    [
        ("90 56 7F", ((5, 1), Force.PRESS)),
        ("90 56 19", ((5, 1), Force.PRESS)),
        ("90 56 18", ((5, 1), Force.BRUSH)),
        ("90 56 00", ((5, 1), Force.RELEASE)),
        ("80 56 40", ((5, 1), Force.RELEASE)),
        ("B0 62 7F", (RAIL["stop"], Force.PRESS)),
        ("90 62 7F", None),  # Stop's number, as a note
        ("B0 56 7F", None),
        ("91 56 7F", None),
        ("A0 56 7F", None),
        ("D0 7F", None),
        ("F8", None),
        ("90 05 7F", None),
    ],
)
def test_input_as_devices_send_it(message, touch):
    assert Codec(PROFILES["launchpad-pro-mk3"]).decode(bytes.fromhex(message)) == touch


@given(
    st.sampled_from(list(MODELS)),
    st.binary(max_size=5)
    | st.tuples(
        st.sampled_from([0x80, 0x90, 0x91, 0xA0, 0xB0]), st.integers(0, 255), st.integers(0, 255)
    ).map(bytes),
)
def test_only_what_a_finger_sends_is_a_press(model, message):
    touch = Codec(PROFILES[model]).decode(message)
    if touch and touch.force is Force.PRESS:
        assert tuple(message[:2]) == MODELS[model]().address(touch.control) and 0 < message[2] < 128
