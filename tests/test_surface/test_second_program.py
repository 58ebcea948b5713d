"""The real driver on each emulator, beside a second program, on a clock that the test moves."""

import pytest

from scenes.frame import RAIL, Action, Colour, Control, Light, Target
from scenes.touches import SETTLE, Down, Quiet, Unsure, Up
from surface.emulator.families import MODELS, Mk3
from surface.errors import MidiError
from surface.midi.catalog import Catalog
from surface.midi.driver.board_clock import BoardClock
from surface.midi.driver.driver import FRESH, RESEND
from surface.midi.driver.fingers import Fingers
from surface.midi.driver.taking import Verdict
from surface.midi.pipe import Found
from tests.rig.desk import ROOT
from tests.rig.driven import driven, every_profile
from tests.rig.other_program import OtherProgram

pytestmark = pytest.mark.usefixtures("moving_clock")

YES = Control(5, 1)
APPROVE = Light(Colour.GREEN, target=Target(Action.APPROVE, 1, 1))
ASKABLE = ["launchpad-mini-mk3", "launchpad-x", "launchpad-pro-mk3"]
with_switches = pytest.mark.parametrize("model", ASKABLE[:2])


def pressed(driver, device, control=YES):
    """The target that a tap carries to the board."""
    before = len(driver.said(Down))
    device.press(control)
    device.release(control)
    return next((down.target for down in driver.said(Down)[before:]), None)


def state_of(device):
    names = "layout", "daw_mode", "awake", "feedback", "taken", "pad_mode", "may_flash", "picture"
    return {name: getattr(device, name, None) for name in names}


@every_profile
@pytest.mark.parametrize("action", ["approve", "hold", "option", "reject", "retry"])
def test_a_control_that_decides_is_painted_back_within_half_a_second(model, action):
    device, light = MODELS[model](), Light(Colour.GREEN, target=Target(Action(action), 1, 1))
    with driven(device) as driver:
        driver.paint({YES: light})
        ours = device.picture[YES]
        assert OtherProgram(device).paint()[YES] != ours
        driver.wait(FRESH - 0.1)
        assert device.picture[YES] == ours and pressed(driver, device) == light.target


@every_profile
def test_a_pad_that_could_not_be_painted_back_decides_nothing(model, moving_clock):
    device = MODELS[model]()
    with driven(device) as driver:
        driver.paint({YES: APPROVE})
        OtherProgram(device).paint()
        moving_clock.time += FRESH + 0.01
        assert pressed(driver, device) is None
        driver.told.clear()
        driver.step()
        assert driver.said(Unsure)  # A contact may still have been on its way.


@pytest.mark.parametrize("model", sorted(set(MODELS) - {"launchpad-original"}))
def test_a_device_that_no_longer_hears_us_decides_nothing(model):
    device = MODELS[model]()
    with driven(device) as driver:
        driver.paint({YES: APPROVE})
        device.receive = lambda message: None
        OtherProgram(device).paint()
        driver.wait(FRESH + 0.01)
        assert pressed(driver, device) is None


@every_profile
def test_a_lone_finger_is_said_to_be_alone(model):
    device = MODELS[model]()
    with driven(device) as driver:
        device.press(YES)
        driver.wait(2 * SETTLE)
        assert len(driver.said(Quiet)) == 1


@pytest.mark.parametrize("model", sorted(set(MODELS) - {"launchpad-original"}))
def test_a_finger_is_not_said_to_be_alone_while_a_second_one_is_held_up_on_its_way(model):
    device, held_up = MODELS[model](), []
    with driven(device) as driver:
        device.press(YES)
        deliver, device.emit = device.emit, held_up.append
        device.press(Control(4, 1))
        driver.wait(2 * SETTLE)
        for message in held_up:
            deliver(message)
        assert len(driver.said(Down)) == 2 and not driver.said(Quiet)


@with_switches
def test_a_pad_that_has_gone_dark_in_a_quick_change_of_mode_is_lit_again(model):
    device = MODELS[model]()
    with driven(device) as driver:
        driver.paint({YES: APPROVE})
        for is_on in 0, 1:
            OtherProgram(device).command(0x0E, is_on)
        assert not device.picture
        driver.wait(RESEND + 0.01)
        assert YES in device.picture


@every_profile
def test_at_rest_only_one_question_a_second_is_sent(model):
    device, sent = MODELS[model](), []
    with driven(device) as driver:
        driver.paint({YES: APPROVE})
        driver.paint(
            {Control(0, 1): Light(Colour.BLUE), RAIL["stop"]: Light(Colour.RED, target=Target(Action.STOP))}
        )
        before = state_of(device)
        device.receive = lambda message: sent.append(message) or device.obey(message)
        driver.beats(24)
        assert len(sent) == 12 * (model != "launchpad-original") and state_of(device) == before
        assert driver.step() == []


def test_an_mk2_is_left_in_the_layout_that_another_program_has_chosen():
    device = MODELS["launchpad-mk2"]()
    with driven(device) as driver:
        driver.paint({YES: APPROVE})
        OtherProgram(device).take()
        driver.beats(20)
        assert device.layout == 1


@pytest.mark.parametrize("model", [*ASKABLE, "launchpad-pro-mk1", "apc-mini-mk2"])
@pytest.mark.parametrize("frame", [{}, {YES: APPROVE}], ids=["at rest", "asking"])
def test_a_device_that_leaves_our_mode_is_yielded_and_hears_nothing_more(model, frame):
    device = MODELS[model]()
    with driven(device) as driver:
        driver.paint(frame)
        OtherProgram(device).take()
        driver.wait(RESEND + 0.01) if frame else driver.beats(4)
        assert driver.verdict is Verdict.IN_USE
        received, as_taken = device.received, state_of(device)
        driver.paint({Control(5, 2): APPROVE})
        driver.beats(8)
        device.emit(bytes([*device.address(YES), 127]))
    assert (device.received, state_of(device), driver.said(Down)) == (received, as_taken, [])


@pytest.mark.parametrize("model", ASKABLE)
def test_a_device_that_fell_silent_and_came_back_reset_is_not_yielded(model):
    device = MODELS[model]()
    with driven(device) as driver:
        device.receive = lambda message: None
        driver.beats(2)
        device.power_on()
        del device.receive
        with pytest.raises(MidiError, match="was reset"):
            driver.beats(2)


@pytest.mark.parametrize("model", ASKABLE)
@pytest.mark.parametrize("program", ["a DAW's layout", "our own mode"])
def test_a_device_in_use_is_only_asked_and_if_insisted_on_is_put_back(model, program):
    device = MODELS[model]()

    def in_use():
        other = OtherProgram(device)
        other.take() if program == "a DAW's layout" else other.command(0x0E, 1)
        found.append(state_of(device))

    found = []
    with driven(device, in_use) as driver:
        assert driver.verdict is Verdict.IN_USE and not driver.said(Found)
    assert state_of(device) == found[0]
    with driven(device, in_use, insist=True) as driver:
        driver.paint({YES: APPROVE})
        assert pressed(driver, device) == APPROVE.target
    assert state_of(device) == found[0]


@pytest.mark.parametrize("model", ASKABLE)
def test_a_device_that_we_left_in_our_mode_is_taken_and_given_back(model):
    device = MODELS[model]()
    with driven(device, lambda: OtherProgram(device).command(0x0E, 1), is_owed=True) as driver:
        assert driver.said(Found) and driver.claim.is_owed
    assert not (device.taken or driver.claim.is_owed)


def test_a_device_that_may_not_have_heard_its_release_is_still_owed():
    device = MODELS["launchpad-x"]()
    with driven(device) as driver:
        device.receive = lambda message: None
    assert driver.claim.is_owed


@pytest.mark.parametrize("model", ASKABLE)
def test_daw_mode_is_never_turned_off_unasked(model):
    device, modes = MODELS[model](), set()

    def live_is_in_its_note_layout():
        OtherProgram(device).command(0x10, 1)
        device.changed = lambda: modes.add(device.daw_mode)

    with driven(device, live_is_in_its_note_layout) as driver:
        assert bool(driver.said(Found)) == (model != "launchpad-pro-mk3")
    assert modes == {True} and device.layout == device.NOTES


@every_profile
def test_a_release_leaves_a_device_as_it_was_found(model):
    device, found = MODELS[model](), []

    def as_its_owner_likes_it():
        if isinstance(device, Mk3):
            OtherProgram(device).command(0x00, 0x06)
        if model in ASKABLE[:2]:
            OtherProgram(device).command(0x09, 0)
            OtherProgram(device).command(0x0A, 0, 0)
        if model == "launchpad-mk2":
            device.layout = 0  # It cannot be asked, so only its own first layout is restored.
        found.append(state_of(device))

    with driven(device, as_its_owner_likes_it) as driver:
        driver.paint({YES: APPROVE})
        assert YES in device.picture and pressed(driver, device) == APPROVE.target
    assert state_of(device) == found[0]


@with_switches
@pytest.mark.parametrize("switch", [(0x09, 0), (0x0A, 1, 0)], ids=["asleep", "deaf"])
@pytest.mark.parametrize("is_stuck", [False, True])
def test_lights_that_are_switched_off_are_switched_on_or_else_decide_nothing(model, switch, is_stuck):
    device = MODELS[model]()
    with driven(device) as driver:
        driver.paint({YES: APPROVE})
        OtherProgram(device).command(*switch)
        if is_stuck:
            device.changed = lambda: None if is_off() else OtherProgram(device).command(*switch)

        def is_off():
            return not (device.awake and device.feedback[1])

        driver.beats(2)
        assert driver.said(Unsure) and is_off() == is_stuck == ("asleep" in driver.problem)
        assert pressed(driver, device) == (None if is_stuck else APPROVE.target)


@with_switches
def test_lights_that_fall_asleep_at_rest_are_woken_and_repainted(model):
    device = MODELS[model]()
    with driven(device) as driver:
        driver.paint({Control(0, 1): Light(Colour.BLUE)})
        OtherProgram(device).command(0x09, 0)
        driver.beats(12)
        assert set(device.picture) == {(0, 1)}


def test_a_profile_of_the_first_release_still_takes_yields_and_gives_back():
    profile = Catalog().load(ROOT / "tests/samples/profile-1.toml")
    device = MODELS["launchpad-mini-mk3"]()
    with driven(device, profile=profile) as driver:
        assert device.taken
    assert not device.taken
    with driven(device, profile=profile) as driver:
        OtherProgram(device).command(0x0E, 0)
        driver.beats(2)
        assert driver.verdict is Verdict.IN_USE


@pytest.mark.parametrize("ahead", [-1e6, 0, 1e9])
def test_the_board_clock_is_never_ahead_and_knows_a_late_message(moving_clock, ahead):
    def arrives(delay, is_beat=True):
        moving_clock.time += 0.5
        return clock.hear(moving_clock.time + ahead - delay, is_beat)

    clock = BoardClock(moving_clock.time + ahead - 3)
    arrives(0.002)
    assert clock.ahead == pytest.approx(ahead - 0.002, abs=1e-5)
    for delay in 1.9, 1.4, 0.9, 0.4:
        assert arrives(delay) == pytest.approx(delay, abs=0.01)
    assert all(arrives(0.3, is_beat=False) > 0.25 for _ in range(50))
    ahead -= 60  # The two clocks have drifted apart.
    assert [arrives(0.002) > 0.25 for _ in range(5)] == [True] * 4 + [False]


def test_a_better_estimate_of_the_clock_does_not_turn_a_tap_into_a_hold(moving_clock):
    clock, told = BoardClock(moving_clock.time - 1), []
    fingers = Fingers("pad", told.append, clock, ask=lambda: None)
    fingers.down(YES, None)
    moving_clock.time += 0.02
    clock.hear(moving_clock.time, True)
    fingers.up(YES)
    down, up = told
    assert isinstance(up, Up) and up.at - down.at == pytest.approx(0.02)
