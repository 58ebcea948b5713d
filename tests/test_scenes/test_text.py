import unicodedata

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from scenes.model import Request
from scenes.words.presenting import presentable
from scenes.words.text import _invisible, block, one_line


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
    everything = " ".join(map(chr, range(0x110000)))
    invisible = set(regex.findall(r"[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{DI}\u2800\U0001d159]", everything))
    assert set(everything) - set(one_line(everything, 4_000_000)) == invisible


@pytest.mark.parametrize("hidden", ["\u3164", "\u034f", "\u2800", "\ufe0f", "\U000e0100", "\u115f", "\u180b"])
def test_printable_characters_that_have_no_ink_are_spelled_out(hidden):
    assert block(f"rm{hidden} 1{hidden}", 80) == ascii(f"rm{hidden} 1{hidden}")[1:-1]


@pytest.mark.parametrize("text", ["\u26a0\ufe0f", "1\ufe0f\u20e3", "\u845b\U000e0100"])
def test_one_variation_selector_stays_where_it_shows(text):
    assert one_line(text, 80) == text
    assert one_line(f"{text}\ufe0f", 80) == f"{text}\\ufe0f"


def test_a_space_at_which_no_shell_splits_is_spelled_out_in_a_command_and_not_in_prose():
    text = "ls\u00a0#\u3000; touch x"
    command = presentable(Request("1", text, command=text), ())
    assert command.summary == command.detail == r"ls\xa0#\u3000; touch x"
    assert presentable(Request("1", text, question=True), ()).detail == text


def test_no_invisible_character_escapes_the_search():
    invisible = _invisible().findall(" ".join(map(chr, range(0x110000))))
    assert len(invisible) > 4000
    assert [each for each in invisible if each in block(f"é {each}", 80)] == []
