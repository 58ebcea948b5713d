"""Port lists as each system names them. `right` holds the positions of the input and output to use."""

import json
from pathlib import Path

import pytest

from surface.catalog import Catalog
from surface.errors import NoSuchPort
from surface.match import Listing, Port, choose, match

PROFILES = Catalog().all()[0]
LISTS = [json.loads(line) for line in Path(__file__).with_name("port-lists.jsonl").read_text().splitlines()]


def matched(inputs, outputs=None):
    found = match(Listing(inputs, inputs if outputs is None else outputs), PROFILES)
    return [(each.profile.id, each.input.name, each.output.name) for each in found]


@pytest.mark.parametrize("case", LISTS, ids=lambda case: f"{case['os']}-{case['profile']}")
def test_the_right_port_among_its_siblings(case):
    right = case["right"]
    wanted = [(case["profile"], case["inputs"][right[0]], case["outputs"][right[1]])] if right else []
    assert matched(case["inputs"], case["outputs"]) == wanted


def test_jack_names():
    ports = "Launchpad Mini MK3 out:LPMiniMK3 MIDI Out", "Launchpad Mini MK3 in:LPMiniMK3 MIDI In"
    assert matched([ports[0]], [ports[1]]) == [("launchpad-mini-mk3", *ports)]


def test_two_units_on_alsa_are_not_crossed():
    names = [f"Launchpad X:Launchpad X MIDI 2 {client}:1" for client in (20, 24)]
    assert matched(names, names[::-1]) == [("launchpad-x", name, name) for name in names]


def test_two_units_of_one_name_stay_apart():
    found = match(Listing(["Launchpad MK2"] * 2, ["Launchpad MK2"] * 2), PROFILES)
    assert [(each.input.twin, each.output.twin) for each in found] == [(0, 0), (1, 1)]


@pytest.mark.parametrize(
    "name",
    ["Launchkey Mini MK3 MIDI", "Launchpad Mini MK4", "APC MINI", "Midi Through Port-0", "My Launchpad"],
)
def test_other_instruments_are_left_alone(name):
    assert matched([name]) == matched([f"{name}:{name} 20:0"]) == []


def test_ports_named_by_the_user():
    listing = Listing(["Synth", "Launchpad S"], ["Launchpad S", "Synth"])
    assert choose(listing, PROFILES, "1", None).output == Port("Launchpad S")
    assert choose(listing, PROFILES[:1], "synth", None)[1:] == (Port("Synth"), Port("Synth"))
    with pytest.raises(NoSuchPort, match="add --profile"):
        choose(listing, PROFILES, "synth", None)
    with pytest.raises(NoSuchPort, match="0 MIDI ports"):
        choose(listing, PROFILES, "7", None)
