"""The rig itself, where a fault in it would make other tests fail by chance."""

from tests.rig.pads import Pad
from tests.rig.tmux import Terminal


def test_text_is_not_gone_while_a_program_draws_it_again(desk):
    desk.script("redraw", r"while :; do printf '\033[H\033[2J'; sleep 0.1; echo hello; sleep 0.4; done")
    terminal = Terminal(desk, "redraw")
    terminal.shows("hello")
    assert {terminal.screen().strip() for _ in range(100)} == {"hello"}


def test_a_light_has_gone_out_even_if_it_is_lit_again_before_the_test_looks():
    pad = Pad(desk=None, socket_for=None)
    pad.device.receive(bytes.fromhex("f0 00 20 29 02 0d 0e 01 f7"))  # Programmer mode
    red, off = (bytes([*pad.device.address((7, 1)), colour]) for colour in (5, 0))
    pad.device.receive(red)
    with pad.going_out((7, 1)):
        pad.device.receive(off)
        pad.device.receive(red)
    assert pad.led((7, 1)).hue == "red"
