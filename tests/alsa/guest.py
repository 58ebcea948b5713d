"""Runs inside the virtual machine, where the emulator sits at the far end of a USB gadget."""

import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from surface.match import Port
from surface.ports import RtMidi
from tests.rig.desk import ROOT, decision
from tests.rig.pads import Pad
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
        return next((Port(name) for name in names if "f_midi-1" in name), None)

    @contextmanager
    def cable(device):
        (GADGET / "UDC").write_text("dummy_udc.0")
        until(lambda: far_end(midi.listing().inputs) and far_end(midi.listing().outputs))
        device.power_on()
        link = midi.open(*map(far_end, midi.listing()), device.receive)
        device.emit = link.send
        try:
            yield device
        finally:
            link.close()
            (GADGET / "UDC").write_text("\n")

    return cable


@pytest.fixture
def pad(desk, usb):
    del desk.env["MIDO_BACKEND"]
    pad = Pad(usb, desk.status)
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
    print(f"daemon memory: {daemon.memory_info().rss / 1e6:.1f} MB")

    hook = desk.request("codex", "pwd", timeout=600)
    pad.lit((5, 1))
    with timed("unplug to hand-back"):
        pad.unplug()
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


def test_closing_a_busy_port(desk, pad):
    pad.plug().device.receive(bytes.fromhex("F0 00 20 29 02 0D 0E 01 F7"))
    until(lambda: "Launchpad" in desk.run("ports").stdout)
    reopener = desk.spawn(sys.executable, ROOT / "tests/test_surface/reopen.py")
    until(lambda: reopener.poll() is not None or pad.tap((0, 1), 0.002), patience=90, poll=0)
    assert reopener.returncode == 0, reopener.stderr.read()
