"""Cuts a large JSON message down as it arrives, so that decoding it never holds up the daemon's loop.

A long string loses its end, beyond what could be shown. If the message is too large even so, only its two
ends are kept, with `CUT` between them, as the relay does for a payload that is over its limit.
"""

import re
from collections.abc import Iterable
from typing import Any

from hooks.decoding.json_data import decode_or_none, with_valid_text
from hooks.relay import CUT, KEPT
from scenes.model import LONGEST_DETAIL

PIECE = 64 << 10  # This many bytes take under a millisecond, and a message of one piece is left alone.
LONGEST_STRING = 6 * LONGEST_DETAIL  # bytes, since an escape takes six
MOST_BYTES, MOST_PARTS = 4 << 20, 64_000  # Either takes a few milliseconds to decode.

# However its characters were written, a string that has been cut must still be too long to show whole.
_FILLER = b" " * LONGEST_DETAIL + b"..."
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
        is_too_long = (self._string or 0) > LONGEST_STRING
        if len(parts) == 1:
            kept = b"" if is_too_long else with_valid_text(piece)
            self._string = None if self._string is None else self._string + len(piece)
        else:
            kept = (
                _FILLER + with_valid_text(piece[len(parts[0]) :]) if is_too_long else with_valid_text(piece)
            )
            self._string = len(parts[-1]) if is_in_string == (len(parts) % 2 == 1) else None
        self._kept.append(kept)
        self.size += len(kept)
        if self.size - len(self._waiting) > self._most_bytes or self._parts_left < 0:
            self._kept = [self._kept[0][:KEPT], CUT, b"".join(self._kept[-2:])[-KEPT:]]
            self._is_cut, self.size = True, 2 * KEPT + len(self._waiting)


def short_values(data: bytes, keys: Iterable[str]) -> dict[str, Any]:
    """The first short string or whole number under each key, at either end of what cannot be decoded."""
    pattern = rb'"(%s)"\s*:\s*("(?>[^"\\]|\\.){0,4096}+"|\d{1,18})' % "|".join(keys).encode()
    found = re.findall(pattern, data[:KEPT] + data[-KEPT:])
    return {key.decode(): decode_or_none(value, object) for key, value in reversed(found)}


def _without_escaped_quotes(piece: bytes) -> bytes:
    """It keeps its length, and every quote that is left opens or closes a string."""
    return piece.replace(b"\\\\", b"__").replace(b'\\"', b"__")
