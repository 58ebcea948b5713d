"""Cuts a stream of bytes into messages. A large one is cut down as it arrives."""

from hooks.decoding.cutter import Cutter


class Framer:
    def __init__(self) -> None:
        self._message, self.unread = Cutter(), bytearray()

    def __len__(self) -> int:
        """The bytes that it holds."""
        return self._message.size + len(self.unread)

    def add(self, data: bytes) -> None:
        self.unread += data

    def take(self, count: int | None) -> tuple[int, bytes | None]:
        """The next `count` bytes, or without a count the next line, once all of it has arrived.

        It also returns how many bytes of that message have arrived.
        """
        message, unread = self._message, self.unread
        end = unread.find(b"\n") + 1 if count is None else count - message.received
        is_whole = end > 0 if count is None else end <= len(unread)
        end = end if is_whole else len(unread)
        message.add(bytes(unread[:end]))
        del unread[:end]
        if not is_whole:
            return message.received, None
        self._message = Cutter()
        return message.received, message.finish()
