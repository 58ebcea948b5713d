"""Text that a strict decoder would refuse."""

import json

import msgspec
from hypothesis import given
from hypothesis import strategies as st

from hooks.decoding.json_data import with_valid_text


@given(st.lists(st.sampled_from(["\ud83d", "\ude00", "\\", "ud83d", '"', "é"]), max_size=8).map("".join))
def test_only_half_characters_change(text):
    wanted = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    assert msgspec.json.decode(with_valid_text(json.dumps(text).encode())) == wanted


def test_bytes_that_are_no_text():
    assert msgspec.json.decode(with_valid_text(b'"caf\xe9 \\uD83D"')) == "caf\ufffd \ufffd"
