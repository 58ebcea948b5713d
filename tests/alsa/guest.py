"""Runs inside the virtual machine, where the emulator sits at the far end of a USB gadget."""

import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from hooks.processes import is_alive
from surface.midi.ports import RtMidi
from tests.rig.desk import decision
from tests.rig.pads import Pad, on_ports
from tests.rig.waiting import until

GADGET = Path("/sys/kernel/config/usb_gadget/pad")
DESCRIPTION = {
    "idVendor": "0x1235",
    "idProduct": "0x0113",
    "strings/0x409/product": "Launchpad Mini MK3",
    "functions/midi.0/in_ports": "2",
    "functions/midi.0/out_ports": "2",
}


@pytest.fixture(scope="module")
def usb():
    for name, value in DESCRIPTION.items():
        (GADGET / name).parent.mkdir(parents=True, exist_ok=True)
        (GADGET / name).write_text(value)
    (GADGET / "configs/c.1").mkdir()
    (GADGET / "configs/c.1/midi.0").symlink_to(GADGET / "functions/midi.0")
    midi = RtMidi("LINUX_ALSA")

    def far_end(names):
        return next((position for position, name in enumerate(names) if "f_midi-1" in name), None)

    def connect(*clients):
        for client in clients:
            client.open_port(far_end(client.get_ports()))

    @contextmanager
    def cable(device):
        (GADGET / "UDC").write_text("dummy_udc.0")
        until(lambda: None not in map(far_end, midi.listing()))
        try:
            with on_ports(device, "LINUX_ALSA", connect, poll=0.01):
                yield device
        finally:
            (GADGET / "UDC").write_text("\n")

    return cable


@pytest.fixture
def pad(desk, usb):
    del desk.env["MIDO_BACKEND"]
    pad = Pad(desk, usb)
    yield pad
    pad.unplug()


@contextmanager
def timed(what):
    began = time.monotonic()
    yield
    print(f"\n{what}: {time.monotonic() - began:.1f} s")


def test_a_press_an_unplug_and_a_replug(desk, pad):
    daemon = psutil.Process(desk.daemon().pid)
    pad.plug()
    desk.surface("launchpad-mini-mk3")
    print(desk.run("ports").stdout)
    hook = desk.request("codex", "ls")
    pad.approve(1)
    assert decision(hook) == "allow"
    descriptors = daemon.num_fds()
    sizes = [process.memory_info().rss / 1e6 for process in (daemon, desk.midi_process())]
    print(f"memory: daemon {sizes[0]:.1f} MB, MIDI process {sizes[1]:.1f} MB")
    assert sum(sizes) < 70

    hook = desk.request("codex", "pwd", timeout=600)
    pad.lit((5, 1))
    with timed("unplug to the surface going"):
        pad.unplug()
        until(lambda: not desk.surfaces())
    assert decision(hook) is None
    with timed("replug to repaint"):
        pad.plug().shows(1, "waiting_for_approval")

    for _ in range(3):
        pad.unplug()
        with timed("quick replug to repaint"):
            pad.plug().shows(1, "waiting_for_approval")
    until(lambda: daemon.num_fds() <= descriptors)
    hook = desk.request("claude", "ls", "s2")
    pad.reject(2)
    assert decision(hook) == "deny"

    desk.run("quit")
    until(lambda: not pad.device.taken)


def test_a_busy_port_outlives_a_killed_midi_process_and_goes_dark_with_the_daemon(desk, pad):
    daemon = desk.daemon()
    pad.plug()
    desk.hook("codex", "UserPromptSubmit")
    pad.shows(1, "running")
    for end in psutil.Process.kill, psutil.Process.terminate:
        midi = desk.midi_process()
        with timed(f"{end.__name__} of the MIDI process to repaint"):
            end(midi)
            until(lambda midi=midi: pad.tap((4, 4)) or not is_alive(midi), poll=0.002)
            pad.device.power_on()
            pad.shows(1, "running")
    with timed("killed daemon to dark"):
        daemon.kill()
        until(lambda: not (pad.device.picture or pad.device.taken))
