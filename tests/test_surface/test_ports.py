"""A device that leaves or floods in the middle of an RtMidi call. No real system does that on demand."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from surface.errors import MidiError
from surface.midi.match import Port
from surface.midi.ports import RtMidi, _names


@pytest.fixture
def client(mocker):
    client = mocker.patch.object(RtMidi, "_client").return_value
    client.get_ports.return_value = ["Pad"]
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
        send = RtMidi("LINUX_ALSA").open(Port("Pad"), None, print)
    client.set_error_callback.assert_called_once()  # replacing it frees what that thread is about to call
    with pytest.raises(MidiError, match="overrun"):
        send(b"\x90\x0b\x00")


def test_a_port_that_refuses_to_open_says_why(client):
    client.open_port.side_effect = lambda *_: report(client, "error making port connection")
    with pytest.raises(MidiError, match="ALSA: error making port connection"):
        RtMidi("LINUX_ALSA").open(Port("Pad"), None, print)


def test_a_windows_port_keeps_its_name_as_its_position_changes(client, monkeypatch):
    monkeypatch.setattr("sys.platform", "win32")
    client.get_ports.side_effect = [["Synth 0", "Launchpad Mini 2 1"], ["Launchpad Mini 2 0"]]
    assert _names(client)[1:] == _names(client) == ["Launchpad Mini 2"]
