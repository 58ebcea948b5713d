"""Cuts a large JSON message down as it arrives, so that decoding it never holds up the daemon's loop.

A long string loses its middle, which could not be shown. If the message is too large even so, only its two
ends are kept, with `CUT` between them, as the relay does for a payload that is over its limit.
"""

import re
from collections import deque
from collections.abc import Iterable
from typing import Any

from hooks.decoding.json_data import decode_or_none, with_valid_text
from hooks.relaying import CUT, KEPT, KEPT_END
from scenes.model import LONGEST_DETAIL

PIECE = 64 << 10  # This many bytes take under a millisecond, and a message of one piece is left alone.
KEPT_START = 4 * LONGEST_DETAIL  # bytes of a string, which also keeps `KEPT_END`
MOST_BYTES, MOST_PARTS = 5 << 20, 64_000  # Either takes a few milliseconds to decode.

# However its characters were written, a string that has been cut must still be too long for `abridged`.
_FILLER = b"..." + b" " * 2 * LONGEST_DETAIL
_BETWEEN_ESCAPES = re.compile(rb"[^\\](?=\\)|[^\\]{6}")
_UNFINISHED = re.compile(rb"(\\u[dD][89abAB]..)?(\\(u.{0,3})?)?\Z|[\xc0-\xff][\x80-\xbf]{0,2}\Z", re.DOTALL)
_ALL_BUT_PARTS = bytes(set(range(256)) - set(b",[{"))


class Cutter:
    def __init__(self, allowance: int = 1) -> None:
        """`allowance` multiplies the limits."""
        self.received = self.size = 0  # the bytes that it has been given, and those that it keeps
        self._most_bytes, self._parts_left = MOST_BYTES * allowance, MOST_PARTS * allowance
        self._kept: list[bytes] = []
        self._waiting = b""
        self._string: int | None = None  # the length so far of the string that is open
        self._end: deque[bytes] = deque()  # the last pieces of that string, once it is past its start
        self._has_gap = False
        self._is_cut = False

    def add(self, data: bytes) -> None:
        self.received += len(data)
        self.size += len(data)
        self._waiting += data
        while len(self._waiting) > PIECE:
            piece = self._waiting[:PIECE]
            plain = _without_escaped_quotes(piece)
            unfinished = _UNFINISHED.search(plain, PIECE - 12)
            end = unfinished.start() if unfinished else PIECE
            self._take(piece[:end], plain[:end])

    def finish(self) -> bytes:
        if self.received <= PIECE:
            return self._waiting
        self._take(self._waiting, _without_escaped_quotes(self._waiting))
        return b"".join(self._kept)

    def _take(self, piece: bytes, plain: bytes) -> None:
        self._waiting = self._waiting[len(piece) :]
        self.size -= len(piece)
        if self._is_cut:
            self._kept[-1] = (self._kept[-1] + piece)[-KEPT:]
            return
        parts, is_in_string = plain.split(b'"'), self._string is not None
        self._parts_left -= len(b"".join(parts[is_in_string::2]).translate(None, _ALL_BUT_PARTS))
        piece, is_past_start = with_valid_text(piece), (self._string or 0) > KEPT_START
        self.size += len(piece)
        if len(parts) == 1:
            self._string = None if self._string is None else self._string + len(piece)
            (self._add_to_end if is_past_start else self._kept.append)(piece)
        else:
            self._string = len(parts[-1]) if is_in_string == (len(parts) % 2 == 1) else None
            self._kept += [*[_FILLER] * self._has_gap, *self._end, piece]
            self.size += len(_FILLER) * self._has_gap
            self._end, self._has_gap = deque(), False
        if self.size - len(self._waiting) > self._most_bytes or self._parts_left < 0:
            self._kept = [self._kept[0][:KEPT], CUT, b"".join([*self._kept[-2:], *self._end][-2:])[-KEPT:]]
            self._end.clear()
            self._is_cut, self.size = True, 2 * KEPT + len(self._waiting)

    def _add_to_end(self, piece: bytes) -> None:
        self._end.append(piece)
        if len(self._end) > KEPT_END // PIECE + 1:
            self.size -= len(self._end.popleft())
            self._has_gap = True


def was_cut(data: bytes) -> bool:
    return CUT[0] in data and CUT in data  # A search for one byte is many times quicker.


def short_values(data: bytes, keys: Iterable[str]) -> dict[str, Any]:
    """The first short string or whole number under each key, at either end of what cannot be decoded."""
    pattern = rb'"(%s)"\s*:\s*("(?>[^"\\]|\\.){0,4096}+"|\d{1,18})' % "|".join(keys).encode()
    found = re.findall(pattern, data[:KEPT] + data[-KEPT:])
    return {key.decode(): decode_or_none(value, object) for key, value in reversed(found)}


def text_at_cut(data: bytes) -> tuple[str, str] | None:
    """The key and the two ends of the string in which the relay has cut a payload, if it was in one.

    We cannot know that both ends are of one string, so this is never to be shown as a request.
    """
    start, _, end = data.partition(CUT)
    parts, opening = _without_escaped_quotes(start).split(b'"'), _BETWEEN_ESCAPES.search(end, 0, KEPT)
    if len(parts) % 2 or len(parts) < 4 or parts[-2].strip() != b":" or not opening or len(end) < KEPT_END:
        return None
    start, end = start[len(start) - len(parts[-1]) :], end[opening.end() :]
    if unfinished := _UNFINISHED.search(parts[-1], max(0, len(start) - 12)):
        start = start[: unfinished.start()]
    end = end[: _without_escaped_quotes(end).find(b'"')]
    text = decode_or_none(b'"%s"' % with_valid_text(start + _FILLER + end), str)
    return (parts[-3].decode(errors="replace"), text) if text else None


def _without_escaped_quotes(piece: bytes) -> bytes:
    """It keeps its length, and every quote that is left opens or closes a string."""
    return piece.replace(b"\\\\", b"__").replace(b'\\"', b"__")
