"""A device that leaves in the middle of an RtMidi call. No real system does that on demand."""

import pytest

from surface.errors import MidiError
from surface.match import Port
from surface.ports import RtMidi


@pytest.fixture
def client(mocker):
    return mocker.patch.object(RtMidi, "_client").return_value


def test_a_listing_cut_short_is_taken_again(client):
    client.get_ports.side_effect = [RuntimeError("error looking for port name"), ["Pad"], ["Pad"]]
    assert RtMidi("LINUX_ALSA").listing() == (["Pad"], ["Pad"])


def test_a_position_that_has_passed_to_another_instrument_is_not_used(client):
    client.get_ports.side_effect = [["Pad", "Piano"]] * 3 + [["Piano"]]
    with pytest.raises(MidiError, match="changed"):
        RtMidi("LINUX_ALSA").open(Port("Pad"), Port("Pad"), print)
