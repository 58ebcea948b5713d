"""Devices that come, go, fall silent or are taken by another program, on virtual time."""

import anyio
import pytest

from scenes.grid.presses import HOLD
from scenes.touches import FORGOTTEN
from tests.rig.driven import every_profile
from tests.rig.other_program import OtherProgram

pytestmark = pytest.mark.anyio

MINI, YES, NO = "launchpad-mini-mk3", (5, 1), (7, 1)


@every_profile
async def test_a_device_is_found_approves_and_is_lost(wired, model):
    await wired.settle()
    pad = wired.pad(model)
    wired.ask("ls")
    await wired.settle()
    assert wired.surfaces == [model]
    await pad.tap(YES)
    assert wired.choices == ["approve"]
    pad.unplug()
    await wired.settle()
    assert wired.surfaces == []


@pytest.mark.parametrize(
    ("model", "leaves_a_trace"), [(MINI, False), ("launchpad-mk2", False), ("launchpad-original", True)]
)
async def test_a_replug_that_the_port_list_never_showed(wired, monkeypatch, model, leaves_a_trace):
    if not leaves_a_trace:
        monkeypatch.setattr("surface.midi.virtual.VirtualMidi.plug_stamp", lambda *_: None)
    pad = wired.pad(model)
    wired.run()
    await wired.settle()
    pad.unplug()
    pad.plug()
    assert not pad.device.picture
    await wired.settle()
    assert pad.shows(1, "running")


async def test_a_device_that_is_deaf_at_first_is_set_up_when_it_answers(wired):
    pad = wired.pad()
    pad.device.receive = lambda message: None
    wired.run()
    await wired.settle()
    assert "does not answer" in str(wired.devices.problems)
    del pad.device.receive
    await wired.settle()
    assert pad.shows(1, "running")


@pytest.mark.parametrize("model", [MINI, "launchpad-mk2"])
async def test_a_device_that_has_stopped_answering_is_no_surface_until_it_answers(wired, model):
    pad = wired.pad(model)
    await wired.settle()
    pad.device.receive = lambda message: None
    await wired.settle()
    assert "does not answer" in str(wired.devices.problems) and wired.surfaces == []
    del pad.device.receive
    await wired.settle()
    assert wired.surfaces == [model]
    wired.devices.want(False)
    await wired.settle()
    assert not pad.device.taken


async def test_a_tap_after_a_lost_release_is_no_hold(wired):
    pad = wired.pad()
    wired.ask("rm -rf build")
    await wired.settle()
    pad.device.press(YES)
    await anyio.sleep(3)
    await pad.tap(YES)
    assert wired.choices == []
    await pad.tap(YES, HOLD + 0.1)
    assert wired.choices == ["approve"]


async def test_a_lost_release_darkens_approve_and_is_then_forgotten(wired):
    pad = wired.pad()
    wired.ask("ls")
    await wired.settle()
    pad.device.press((4, 6))
    await anyio.sleep(1)
    assert YES not in pad.device.picture and NO in pad.device.picture
    await anyio.sleep(FORGOTTEN)
    await pad.tap(YES)
    assert wired.choices == ["approve"]


async def test_note_76_in_the_pros_note_layout_approves_nothing(wired):
    pad = wired.pad("launchpad-pro-mk1")
    wired.run("first")
    wired.ask("ls", "second")
    await wired.settle()
    assert (5, 2) in pad.device.picture
    pad.device.choose_layout(0)
    for velocity in 127, 0:
        pad.device.emit(bytes([0x90, 76, velocity]))
    await wired.settle()
    assert wired.yielded
    wired.devices.reclaim()
    await wired.settle()
    await pad.tap((7, 2))
    assert wired.choices == ["reject"]


async def test_a_deleted_claim_is_made_again(wired, tmp_path):
    pad = wired.pad()
    await wired.settle()
    (claim,) = tmp_path.iterdir()
    claim.rmdir()
    wired.run()
    await wired.settle()
    assert claim.exists() and pad.shows(1, "running") and wired.surfaces == [MINI]


@pytest.mark.parametrize("model", [MINI, "launchpad-pro-mk3", "launchpad-pro-mk1", "apc-mini-mk2"])
async def test_a_yielded_device_hears_nothing_until_it_is_reclaimed(wired, model):
    pad = wired.pad(model)
    wired.ask("ls")
    await wired.settle()
    OtherProgram(pad.device).take()
    await wired.settle()
    assert wired.yielded and wired.surfaces == []
    received = pad.device.received
    for is_wanted in False, True:  # This starts another finder.
        wired.devices.want(is_wanted)
        await wired.settle()
    assert pad.device.received == received
    wired.devices.reclaim()
    await wired.settle()
    await pad.tap(YES)
    assert wired.choices == ["approve"] and wired.devices.problems == []


async def test_a_replug_ends_a_yield_and_the_other_device_goes_on(wired):
    pad, other = wired.pad(), wired.pad("launchpad-x")
    wired.ask("ls")
    await wired.settle()
    OtherProgram(other.device).take()
    await wired.settle()
    await pad.tap(YES)
    assert wired.choices == ["approve"] and wired.surfaces == [MINI]
    other.unplug()
    await wired.settle()
    assert wired.yielded == []
    other.plug()
    await wired.settle()
    assert wired.surfaces == [MINI, "launchpad-x"]


async def test_a_device_that_shows_a_daw_is_taken_only_on_request_and_then_put_back(wired):
    device = wired.pad("launchpad-x").device
    OtherProgram(device).take()
    await wired.settle()
    assert wired.yielded and wired.surfaces == [] and device.layout == device.SESSION
    wired.devices.reclaim()
    await wired.settle()
    assert wired.surfaces == ["launchpad-x"]
    wired.devices.want(False)
    await wired.settle()
    assert (device.layout, device.daw_mode) == (device.SESSION, True)


async def test_a_reclaim_covers_only_the_devices_that_were_there_and_outlasts_anothers_yield(wired):
    wired.pad()
    OtherProgram(wired.pad("launchpad-x").device).take()
    await wired.settle()
    assert wired.surfaces == [MINI]
    wired.devices.reclaim()
    await wired.settle()
    later = wired.pad("launchpad-pro-mk3")
    OtherProgram(later.device).take()
    await wired.settle()
    assert wired.surfaces == [MINI, "launchpad-x"]
    assert (len(wired.yielded), later.device.daw_mode) == (1, True)
