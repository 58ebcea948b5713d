"""What a device says about itself, when it is asked or of its own accord."""

from collections.abc import Iterable
from math import inf
from typing import NamedTuple

from surface.clock import now
from surface.midi.driver.codec import INQUIRY, identity_in
from surface.midi.profile import Mode, to_bytes


class Topic(NamedTuple):
    """One thing that a device can tell us, such as its layout."""

    question: bytes  # This is empty if the device only announces it.
    start: bytes  # Every message on the topic starts with this.
    ours: tuple[bytes, ...]
    daw: tuple[bytes, ...] = ()
    mend: bytes = b""  # Without this it is about the mode, and another reply says that the device has left.
    restore: bool = False


IDENTITY = Topic(INQUIRY, INQUIRY[:2], ours=(b"",))


def topics_of(mode: Mode) -> list[Topic]:
    topics = [
        Topic(
            to_bytes(each.query),
            to_bytes(each.query)[:-1],
            tuple(map(to_bytes, each.ours)),
            tuple(map(to_bytes, each.daw)),
            to_bytes(each.mend),
            each.restore,
        )
        for each in mode.readings
    ]
    if query := to_bytes(mode.query):
        topics.append(Topic(query, query[:-1], (to_bytes(mode.entered),)))
    return topics + [Topic(b"", sign[:-2], (sign,)) for sign in map(to_bytes, mode.announces)]


class Readings:
    """The latest message on each topic. The MIDI system's thread calls `hear`."""

    def __init__(self, mode: Mode) -> None:
        topics = topics_of(mode)
        self.askable = [topic for topic in topics if topic.question]
        self.of_the_mode = [topic for topic in topics if not topic.mend]
        self.said = dict.fromkeys([IDENTITY, *topics], b"")
        self._ours_at = dict.fromkeys(self.said, -inf)

    def hear(self, message: bytes) -> list[Topic]:
        """Returns the topics that it was on. An echo of our own question is on none."""
        topics = [topic for topic in self.said if message.startswith(topic.start)]
        if any(message == topic.question for topic in topics):
            return []
        if IDENTITY in topics and identity_in(message) is None:
            topics.remove(IDENTITY)
        for topic in topics:
            self.said[topic] = message
            self._ours_at[topic] = now() if message.startswith(topic.ours) else -inf
        return topics

    def forget(self, topics: Iterable[Topic]) -> None:
        self.said.update(dict.fromkeys(topics, b""))

    def answered(self, topics: Iterable[Topic]) -> list[Topic]:
        return [topic for topic in topics if self.said[topic]]

    def wrong(self, topics: Iterable[Topic]) -> list[Topic]:
        return [topic for topic in self.answered(topics) if not self.said[topic].startswith(topic.ours)]

    def confirmed_since(self, topics: Iterable[Topic], moment: float) -> bool:
        return all(self._ours_at[topic] >= moment for topic in topics)

    @property
    def show_a_daw(self) -> bool:
        return any(message.startswith(topic.daw) for topic, message in self.said.items())

    @property
    def show_our_mode(self) -> bool:
        return bool(self.answered(self.of_the_mode)) and not self.wrong(self.of_the_mode)

    def to_restore(self) -> list[bytes]:
        """The replies that, sent back, would undo what taking the device is about to change."""
        return [self.said[topic] for topic in self.wrong(self.askable) if topic.restore]
