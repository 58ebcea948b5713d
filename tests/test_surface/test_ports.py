"""A device that leaves or floods in the middle of an RtMidi call. No real system does that on demand."""

import queue
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from surface.errors import MidiError
from surface.match import Port
from surface.ports import RtMidi
from tests.rig.waiting import until


@pytest.fixture
def client(mocker):
    client = mocker.patch.object(RtMidi, "_client").return_value
    opened = client.open_port.call_args_list
    client.get_ports.side_effect = lambda: ["Pad", *(f"cuelight:{call.args[1]} 130:0" for call in opened[:1])]
    client.get_message.return_value = None
    return client


def report(client, text):
    client.set_error_callback.call_args.args[0]("kind", text, None)


def test_a_listing_cut_short_is_taken_again(client):
    client.get_ports.side_effect = [RuntimeError("error looking for port name"), ["Pad"], ["Pad"]]
    assert RtMidi("LINUX_ALSA").listing() == (["Pad"], ["Pad"])


def test_a_position_that_has_passed_to_another_instrument_is_not_used(client):
    client.get_ports.side_effect = [["Pad", "Piano"]] * 3 + [["Piano"]]
    with pytest.raises(MidiError, match="changed"):
        RtMidi("LINUX_ALSA").open(Port("Pad"), Port("Pad"), print)


def test_an_overrun_while_opening_is_kept_off_the_midi_thread(client):
    with ThreadPoolExecutor(1) as midi_thread:
        client.open_port.side_effect = lambda *_: midi_thread.submit(report, client, "overrun").result()
        link = RtMidi("LINUX_ALSA").open(Port("Pad"), None, print)
    client.set_error_callback.assert_called_once()  # replacing it frees what that thread is about to call
    with pytest.raises(MidiError, match="overrun"):
        link.send(b"\x90\x0b\x00")


def test_a_port_that_refuses_to_open_says_why(client):
    client.open_port.side_effect = lambda *_: report(client, "error making port connection")
    with pytest.raises(MidiError, match="ALSA: error making port connection"):
        RtMidi("LINUX_ALSA").open(Port("Pad"), None, print)


def test_a_quiet_port_is_cancelled_by_its_own_midi_thread(client):
    heard, cancellers, queued = [], [], queue.SimpleQueue()

    def arrive(message):
        (queued.put if cancellers else client.set_callback.call_args.args[0])((message, 0.0))

    with ThreadPoolExecutor(1, "midi") as midi_thread:
        client.send_message.side_effect = lambda message: midi_thread.submit(arrive, message)
        client.cancel_callback.side_effect = lambda: cancellers.append(threading.current_thread().name)
        client.get_message.side_effect = lambda: None if queued.empty() else queued.get()
        RtMidi("LINUX_ALSA").open(Port("Pad"), None, heard.append).close()
        until(lambda: not any("_close" in thread.name for thread in threading.enumerate()))
    assert (cancellers, heard) == (["midi_0"], [])
    assert client.open_port.call_args.args[0] == 1  # the nudge went to our own port, and not to the device
