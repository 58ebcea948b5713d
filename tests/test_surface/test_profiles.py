import pytest
from hypothesis import given
from hypothesis import strategies as st

from scenes.frame import APPROVE, NEXT, STOP, Colour, Control, Light
from scenes.grid import paint
from surface.emulator.families import MODELS
from surface.errors import FileError
from surface.midi.catalog import SHIPPED, Catalog
from surface.midi.driver.codec import Codec
from tests.rig.driven import PROFILES, driven, every_profile

MINI = (SHIPPED / "launchpad-mini-mk3.toml").read_text()
EXTENDS = 'format = 1\nextends = "launchpad-mini-mk3"\n'


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[pads]\ntype", "[pads]\ntpye", "pads.tpye: unknown key; did you mean type?"),
        ("[89, 79,", "[91, 79,", "CC 91 is already used by side.numbers[0]"),
        ("[91, 92,", "[191, 92,", "top.numbers[0]: expected a whole number <= 127"),
        ("[81, 71,", "[125, 71,", "pads.numbers[0]: this row would run on to 128"),
        ("amber = [96, 83]\n", "", "colours.amber: missing"),
        ("amber = [96, 83]", "amber = 300", "colours.amber: expected a number from 0 to 127"),
        ("format = 1", "format = 2", "format: 2 is newer than this Cuelight reads"),
        ("format = 1", "", "format: missing"),
        ("0D 0E 00 F7", "0D 0E 80 F7", "mode.leave[0]: not one whole MIDI message"),
        ("0D 0E 00 F7", "0D 0E 0 F7", "mode.leave[0]: write bytes as pairs of hex digits"),
        ("02 0D 0E 00 F7", "00 71 00 F7", "mode.leave[0]: this message would drop the device into"),
        ("[mode]", '[mode]\nannounces = ["B0 01 02"]', "mode.announces[0]: must be a SysEx message"),
        ("daw = ", "daws = ", "mode.readings[0].daws: unknown key; did you mean daw?"),
        ("0D 00 7F", "0D 01 7F", "mode.readings[0]: each reply must start as the query does"),
        ('"Novation', "“Novation", "retype the left double quotation mark there"),
        ("format = 1", "format =\xa01", "retype the no-break space there"),
        ('"note"', '"NOTE"', "pads.type: unknown value 'NOTE'; use 'cc' or 'note'"),
    ],
)
def test_a_mistake_names_file_key_and_reason_and_spares_the_others(tmp_path, old, new, message):
    (tmp_path / "mine.toml").write_text(MINI.replace(old, new))
    profiles, (error,) = Catalog(tmp_path).all()
    assert str(error).startswith(f"{tmp_path}/mine.toml: ") and message in str(error)
    assert len(profiles) == 9


@pytest.mark.parametrize("path", sorted(SHIPPED.glob("*.toml")), ids=lambda path: path.stem)
def test_a_shipped_profile_passes_every_check_of_a_users_own(tmp_path, path):
    (tmp_path / "copy.toml").write_bytes(path.read_bytes())
    assert Catalog().load(tmp_path / "copy.toml").spec == Catalog().load(path).spec


def test_lower_case_hex_and_a_file_saved_on_windows(tmp_path):
    path = tmp_path / "mine.TOML"
    path.write_bytes(MINI.replace("F7", "f7").replace("B0", "b0").replace("\n", "\r\n").encode("utf-8-sig"))
    mine, shipped = Catalog(tmp_path).find("mine"), Catalog().find("launchpad-mini-mk3")
    assert (mine.addresses, mine.palette) == (shipped.addresses, shipped.palette)
    path.write_bytes(MINI.encode("utf-16"))
    with pytest.raises(FileError, match="save it with the encoding UTF-8"):
        Catalog(tmp_path).find("mine")


def test_colours_and_controls_change_without_a_copy(tmp_path):
    own = EXTENDS + "[colours]\nblue = 41\n[controls]\nstop = 91\napprove = 98"
    (tmp_path / "launchpad-mini-mk3.toml").write_text(own)
    profile = Catalog(tmp_path).all()[0][0]
    assert (profile.palette[Colour.BLUE], profile.palette[Colour.RED]) == ((41, 41, 41), (5, 7, 5))
    assert [Codec(profile).decode(bytes([0xB0, cc, 127])).control for cc in (91, 98)] == [STOP, APPROVE]
    assert Catalog(tmp_path).find("launchpad-x").palette[Colour.BLUE] == (45, 47, 45)


@pytest.mark.usefixtures("moving_clock")
@pytest.mark.parametrize(("controls", "column"), [("", 2), ("stop = 93", None), ("stop = 93\nnext = 94", 3)])
def test_next_gives_way_to_a_moved_control_and_can_be_placed(tmp_path, controls, column):
    (tmp_path / "mine.toml").write_text(f"{EXTENDS}[controls]\n{controls}")
    profile, device = Catalog(tmp_path).find("mine"), MODELS["launchpad-mini-mk3"]()
    with driven(device, profile=profile) as driver:
        driver.paint({NEXT: Light(Colour.GREEN)})
        assert list(device.picture) == ([] if column is None else [(column, 0)])
        assert profile.rail.get("next") == next(iter(device.picture), None)


@pytest.mark.usefixtures("moving_clock")
@every_profile
def test_next_cues_and_the_marks_can_be_seen(model):
    marks = paint.UNREAD, paint.IN_BACKGROUND, paint.ASKS, paint.RISKY, Light(Colour.TEAL), paint.STALLED
    row = {Control(x, 1): light for x, light in enumerate(marks)}
    with driven(device := MODELS[model](), profile=PROFILES[model]) as driver:
        for button in paint.WAY_BACK, *map(Light, paint.URGENCY_COLOURS.values()):
            driver.paint(row | {NEXT: button})
            assert set(device.picture) == {*row, (2, 0)}
        assert len({device.picture[at] for at in row}) == len(marks)


def test_extending_in_a_circle(tmp_path):
    for name, other in "ab", "ba":
        (tmp_path / f"{name}.toml").write_text(f'format = 1\nextends = "{other}"')
    with pytest.raises(FileError, match="leads back"):
        Catalog(tmp_path).find("a")


KEYS = [line.partition(" = ")[0] for line in MINI.splitlines() if " = " in line]
VALUES = [
    "-1",
    "128",
    "1.5",
    "true",
    '""',
    '"F0"',
    '"{number}"',
    "[]",
    "[[]]",
    '["x"]',
    "{a=1}",
    "1979-05-27",
]


@given(st.data())
def test_any_edit_gives_a_working_profile_or_one_line(tmp_path, data):
    lines = MINI.splitlines()
    entry = st.tuples(st.sampled_from([*KEYS, "extends", "controls"]), st.sampled_from(VALUES)).map(
        " = ".join
    )
    at = data.draw(st.integers(0, len(lines) - 1))
    same_key = st.sampled_from(VALUES).map(lambda value: f"{lines[at].partition(' = ')[0]} = {value}")
    lines[at] = data.draw(same_key | entry | st.text(max_size=20))
    (tmp_path / "mine.toml").write_text("\n".join(lines))
    profiles, errors = Catalog(tmp_path).all()
    assert len(profiles) + len(errors) == 10
    assert all("\n" not in str(error) for error in errors)
    assert all(len(profile.addresses) == 80 for profile in profiles)
