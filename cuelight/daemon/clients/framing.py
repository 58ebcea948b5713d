"""Cuts a stream of bytes into messages. A large one stays in chunks, since copying it would take too long."""

from hooks.decoding.worker import LARGE


class Framer:
    def __init__(self) -> None:
        self._head: list[bytes] = []  # the start of a large message
        self._head_size = self._searched = 0
        self._rest = bytearray()

    def __len__(self) -> int:
        return self._head_size + len(self._rest)

    def add(self, data: bytes) -> None:
        self._rest += data

    def take(self, count: int | None) -> list[bytes] | None:
        """The next `count` bytes, or without a count the next line, once all of it has arrived."""
        end = self._rest.find(b"\n", self._searched) + 1 if count is None else count - self._head_size
        is_whole = end > 0 if count is None else end <= len(self._rest)
        if is_whole:
            self._move_to_head(end)
            message, self._head, self._head_size = self._head, [], 0
            return message
        self._searched = len(self._rest)
        if len(self._rest) > LARGE:
            self._move_to_head(len(self._rest))
        return None

    def _move_to_head(self, size: int) -> None:
        self._head.append(bytes(self._rest[:size]))
        del self._rest[:size]
        self._head_size += size
        self._searched = 0
