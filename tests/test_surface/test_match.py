"""Port lists, built as each system builds them from what a device calls itself."""

import pytest

from surface.errors import NoSuchPort
from surface.midi.catalog import Catalog
from surface.midi.match import Listing, Port, choose, match, pick, unit_name

PROFILES = Catalog().all()[0]

# Product, short name, its ports' names, and which of them takes programmer messages.
DEVICES = {
    "launchpad-mini-mk3": ("Launchpad Mini MK3", "LPMiniMK3", ["DAW {}", "MIDI {}"], 1),
    "launchpad-x": ("Launchpad X", "LPX", ["DAW {}", "MIDI {}"], 1),
    "launchpad-pro-mk3": ("Launchpad Pro MK3", "LPProMK3", ["MIDI", "DIN", "DAW"], 0),
    "launchpad-pro-mk1": ("Launchpad Pro", "", ["Live Port", "Standalone Port", "MIDI Port"], 1),
    "launchpad-mk2": ("Launchpad MK2", "", [""], 0),
    "launchpad-mini": ("Launchpad Mini", "", [""], 0),
    "launchpad-s": ("Launchpad S", "", [""], 0),
    "launchpad-original": ("Launchpad", "", [""], 0),
    "apc-mini-mk2": ("APC mini mk2", "", ["Control", "Notes"], 0),
}


def words(*parts):
    return " ".join(" ".join(parts).split())


def core_midi(product, short, jacks, reading):
    return [words(product, short, jack.format("Out" if reading else "In")) for jack in jacks]


def old_alsa(product, short, jacks, reading):
    return [f"{product}:{product} MIDI {index + 1} 28:{index}" for index in range(len(jacks))]


def new_alsa(product, short, jacks, reading):
    names = core_midi(product, short, [jack or "MIDI 1" for jack in jacks], reading=False)
    return [f"{product}:{name[:31]} 28:{index}" for index, name in enumerate(names)]


def classic_windows(product, short, jacks, reading):
    base, prefix = f"{short} MIDI" if short else product, "MIDIIN" if reading else "MIDIOUT"
    names = [base] + [f"{prefix}{number} ({base})" for number in range(2, len(jacks) + 1)]
    return [f"{name} {index}" for index, name in enumerate(names, 1 if reading else 2)]


def new_windows(product, short, jacks, reading):
    names = [words(short or product, jack.format("")) for jack in jacks]
    return [f"{name} {index}" for index, name in enumerate(names, 1 if reading else 2)]


def matched(inputs, outputs=None):
    found = match(Listing(inputs, inputs if outputs is None else outputs), PROFILES)
    return [(each.profile.id, each.input.name, each.output.name) for each in found]


@pytest.mark.parametrize("system", [core_midi, old_alsa, new_alsa, classic_windows, new_windows])
@pytest.mark.parametrize("profile", DEVICES)
def test_the_right_port_among_its_siblings(profile, system):
    *device, right = DEVICES[profile]
    inputs, outputs = system(*device, reading=True), system(*device, reading=False)
    found = matched(["Stage Piano 0", *inputs], ["Wavetable Synth 0", "Stage Piano 1", *outputs])
    assert found == [(profile, inputs[right], outputs[right])]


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


@pytest.mark.parametrize(
    ("profile", "client", "short"),
    [
        ("launchpad-x", "X", "LPX"),
        ("launchpad-mini-mk3", "Mini MK3", "LPMiniMK3"),
        ("launchpad-pro-mk3", "Pro MK3", "LPProMK3"),
    ],
)
@pytest.mark.parametrize("suffix", ["", " In"])
def test_pipewire_names(profile, client, short, suffix):
    inputs, outputs = (
        [f"Midi-Bridge:Launchpad {client}: {short} {port}{suffix} ({side})" for port in ("DAW", "MIDI")]
        for side in ("capture", "playback")
    )
    (found,) = match(Listing(inputs, outputs), PROFILES)
    assert (found.profile.id, found.input.name, found.output.name) == (profile, inputs[1], outputs[1])


@pytest.mark.parametrize(
    ("unit", "port"),
    [
        ("LPX MIDI Out", ("LPX MIDI Out", 0)),
        ("lpx midi out #2 ", ("LPX MIDI Out", 1)),
        ("launchpad-mk2", ("Launchpad MK2", 0)),
        ("mk2", ("Launchpad MK2", 0)),
        ("launchpad-x", None),
        ("piano", None),
    ],
)
def test_the_device_setting_picks_one_unit_or_none(unit, port):
    listing = Listing(["LPX MIDI Out"] * 2 + ["Launchpad MK2"], ["LPX MIDI In"] * 2 + ["Launchpad MK2"])
    if port:
        assert [found.input for found in pick(listing, PROFILES, None, None, unit)] == [port]
    else:
        with pytest.raises(NoSuchPort, match="devices fit"):
            pick(listing, PROFILES, None, None, unit)


def test_a_unit_is_named_without_alsas_numbers_if_it_can_be():
    names = [
        f"Launchpad MK2{id}:Launchpad MK2{id} MIDI 1 {card}:0"
        for id, card in (("", 20), ("", 24), (" 3", 28))
    ]
    names.append("Launchpad X:Launchpad X LPX MIDI In 32:1")
    found = match(Listing(names, names), PROFILES)
    assert [unit_name(each, found) for each in found] == [*names[:2], names[2][:-5], "launchpad-x"]
