import unicodedata

from hypothesis import given
from hypothesis import strategies as st

from scenes.text import block, one_line


def test_controls_are_spelled_out_and_cuts_are_marked():
    assert one_line("a\x1b[2J\u202eb\nc é", 80) == "a\\x1b[2J\\u202eb ⏎ c é"
    assert one_line("x" * 21, 20) == "x" * 13 + "… [cut]"
    assert block("x" * 2000, 100).endswith("[cut at 100 characters]")


@given(st.text(st.characters(), max_size=60))
def test_one_line_is_short_and_has_nothing_invisible(text):
    shown = one_line(text, 40)
    assert len(shown) <= 40
    assert not {unicodedata.category(character) for character in shown} & {"Cc", "Cf", "Cs", "Zl", "Zp"}


def test_every_invisible_character_in_unicode_is_spelled_out_and_no_other():
    everything = "".join(map(chr, range(0x110000)))
    invisible = {each for each in everything if unicodedata.category(each) in {"Cc", "Cf", "Cs", "Zl", "Zp"}}
    assert set(everything) - set(one_line(everything, 2_000_000)) == invisible
