"""Every profile, through the real driver, against an emulator that has never seen it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scenes.frame import ACCENTS, CONTROLS, RAIL, Action, Colour, Control, Light, Target
from scenes.grid.paint import LOOKS
from scenes.touches import Down, Unsure, Up
from surface.clock import now
from surface.emulator.families import MODELS
from surface.errors import MidiError
from surface.midi.driver.codec import INQUIRY, Codec, Force
from surface.midi.driver.taking import Verdict
from surface.midi.pipe import Found
from surface.midi.profile import to_bytes
from tests.rig.driven import PROFILES, driven, every_profile
from tests.rig.other_program import OtherProgram

RED_AND_GREEN = {"launchpad-mini", "launchpad-s", "launchpad-original"}

pytestmark = pytest.mark.usefixtures("moving_clock")


def lose_once(device, message):
    """As JACK may, just after ports are connected."""
    to_lose, receive = [message], device.receive
    device.receive = lambda sent: to_lose.pop() if sent in to_lose else receive(sent)


def test_every_profile_has_an_emulator():
    assert set(PROFILES) == set(MODELS)


@every_profile
def test_the_seven_states_are_distinguishable(model):
    device = MODELS[model]()
    frame = {
        Control(x, y): light
        for y, (shape, light) in enumerate(LOOKS.values(), 1)
        for x in range(4)
        if shape[x] == "o"
    }
    with driven(device) as driver:
        assert driver.found.profile.id == model
        driver.paint(frame)
        assert set(device.picture) == set(frame)
        rows = [tuple(bool(device.picture.get((x, y))) for x in range(4)) for y in range(1, 8)]
        assert len(set(rows)) == 7
        for control, light in frame.items():
            led = device.picture[control]
            assert led.motion == (
                ("flash" if model in RED_AND_GREEN else "pulse") if light.pulse else "steady"
            )
            if model not in RED_AND_GREEN or light.colour in (Colour.RED, Colour.GREEN, Colour.AMBER):
                assert led.hue == light.colour.replace("grey", "white")


@every_profile
def test_a_hold_does_not_look_like_a_plain_approve_even_after_a_reset(model):
    device, hold = MODELS[model](), Light(Colour.GREEN, pulse=True, target=Target(Action.HOLD_TO_APPROVE))
    tap = Light(Colour.GREEN, target=Target(Action.APPROVE))
    with driven(device) as driver:
        driver.paint({Control(5, 1): tap, Control(5, 2): hold, RAIL["approve"]: hold})
        if model in RED_AND_GREEN:
            OtherProgram(device).take()
        driver.beats(1)
        moving = {at for at, led in device.picture.items() if led.motion != "steady"}
        assert moving == {(5, 2), RAIL["approve"]} and device.picture[5, 1].hue == "green"


def test_every_dim_accent_is_a_light_of_its_own_and_purple_is_no_shade_of_blue():
    palette = PROFILES["launchpad-mini-mk3"].palette
    assert len({shade for accent in ACCENTS for shade in palette[accent][:2]}) == 2 * len(ACCENTS)
    assert palette[Colour.PURPLE].dim not in range(40, 52)


@every_profile
def test_every_control_round_trips(model):
    device = MODELS[model]()
    with driven(device) as driver:
        for serial, control in enumerate(CONTROLS):
            driver.paint({control: Light(Colour.GREEN, target=Target(Action.STOP, serial))})
            assert set(device.picture) == {control}
            began = now()
            device.press(control)
            device.release(control)
            down, up = driver.said(Down, Up)[-2:]
            assert (down.control, down.target.row, up.control) == (control, serial, control)
            assert began == pytest.approx(down.at) == up.at
            driver.wait(0.1)


@every_profile
def test_the_device_is_given_back(model):
    device = MODELS[model]()
    with driven(device) as driver:
        driver.paint(dict.fromkeys(CONTROLS, Light(Colour.RED)))
        assert len(device.picture) == len(CONTROLS)
    assert (device.picture, device.taken) == ({}, False)


@every_profile
def test_sending_a_light_again_neither_makes_it_blink_nor_ends_a_hold(model):
    device, pictures = MODELS[model](), []
    with driven(device) as driver:
        driver.paint({Control(5, 1): Light(Colour.GREEN, target=Target(Action.HOLD_TO_APPROVE))})
        device.changed = lambda: pictures.append(set(device.picture))
        device.press((5, 1))
        driver.beats(6)
        assert pictures and all(picture == {(5, 1)} for picture in pictures) and not driver.said(Unsure)


@pytest.mark.parametrize(
    ("model", "announcement", "note"),
    [
        ("launchpad-pro-mk1", "F0 00 20 29 02 10 2F 00 F7", 76),
        ("launchpad-pro-mk1", "F0 00 20 29 02 10 2D 00 F7", 76),
        ("apc-mini-mk2", "F0 47 7F 4F 62 00 01 01 F7", 53),
        ("launchpad-x", "F0 00 20 29 02 0C 0E 00 F7", 76),
    ],
)
def test_notes_played_in_another_layout_are_no_presses(model, announcement, note):
    device = MODELS[model]()
    with driven(device) as driver:
        device.emit(bytes.fromhex(announcement))
        device.emit(bytes([0x90, note, 127]))
        assert not driver.said(Down) and driver.verdict is Verdict.IN_USE


def test_a_change_of_layout_in_mid_hold_ends_the_hold():
    device = MODELS["launchpad-pro-mk1"]()
    with driven(device) as driver:
        device.press((5, 1))
        device.choose_layout(0)
        driver.wait(1)
        device.emit(bytes([*device.address((5, 1)), 0]))
        assert not driver.said(Up)


def test_a_picture_that_was_held_up_restarts_the_guard():
    with driven(MODELS["launchpad-x"]()) as driver:
        driver.paint({Control(5, 1): Light(Colour.GREEN)}, is_late=True)
        assert driver.said(Unsure)


def test_only_changes_are_sent_and_idle_traffic_is_one_message_for_two_checks():
    device = MODELS["launchpad-mini-mk3"]()
    with driven(device) as driver:
        driver.paint({Control(0, 1): Light(Colour.RED)})
        before = device.received
        driver.paint({Control(0, 1): Light(Colour.RED), Control(1, 1): Light(Colour.RED)})
        assert device.received == before + 1
        for _ in range(20):
            driver.check()
        assert device.received == before + 11


def test_the_original_never_gets_over_400_messages_a_second():
    device, times = MODELS["launchpad-original"](), []
    device.changed = lambda: times.append(now())
    with driven(device) as driver:
        for colour in [Colour.RED, Colour.GREEN] * 3:
            driver.paint(dict.fromkeys(CONTROLS, Light(colour)))
            assert [led.hue for led in device.picture.values()] == [colour] * 80
    assert min(later - earlier for earlier, later in zip(times, times[400:], strict=False)) >= 1


@pytest.mark.parametrize(
    ("identity", "reason"), [("00 20 29 13 11 00 00", "bootloader mode"), ("41 10 42", "another model")]
)
@pytest.mark.parametrize("lossy", [False, True])
def test_a_device_that_is_not_what_its_name_says_gets_only_the_inquiry(identity, reason, lossy):
    device = MODELS["launchpad-mini-mk3"]()
    device.identity = bytes.fromhex(identity)
    if lossy:
        lose_once(device, INQUIRY)
    with driven(device) as driver:
        assert reason in driver.problem and not driver.said(Found)
    assert device.received == 1


def test_a_dead_connection_is_noticed_though_the_first_inquiry_was_lost():
    device = MODELS["launchpad-mk2"]()
    lose_once(device, INQUIRY)
    with driven(device) as driver:
        device.receive = lambda message: None
        with pytest.raises(MidiError, match="stopped answering"):
            for _ in range(4):
                driver.check()


def test_a_lost_mode_is_noticed_though_the_first_query_was_lost():
    device = MODELS["launchpad-mini-mk3"]()
    lose_once(device, to_bytes(PROFILES["launchpad-mini-mk3"].spec.mode.query))
    with driven(device) as driver:
        OtherProgram(device).command(0x0E, 0)
        driver.beats(4)
        assert driver.verdict is Verdict.IN_USE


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
