"""What an agent sends to a hook, read into a form of bounded size."""

from contextlib import suppress
from enum import Enum, auto
from typing import Annotated, ClassVar, NamedTuple, Self

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from hooks.decoding.abridge import MOST_VALUES, abridged
from hooks.decoding.cutter import short_values, text_at_cut, was_cut
from hooks.decoding.json_data import TooLarge, convert_or_none, decode

Id = Annotated[str, Meta(max_length=256)]
FilePath = Annotated[str, Meta(max_length=4096)]


class Moment(Enum):
    """What a hook means for the row of its conversation."""

    START = auto()
    PROMPT = auto()
    REQUEST = auto()  # The hook waits for a person's answer.
    SWITCH = auto()  # The conversation ends, and its process goes on with another.
    END = auto()
    OTHER = auto()


class Hook(NamedTuple):
    session: str
    moment: Moment
    cwd: str | None = None
    is_quit: bool | None = None  # at the end, whether its user has quit it, if the agent says


class Payload(Struct, kw_only=True):
    """Each agent's folder adds the fields that its hooks send. One of type `Raw` is left undecoded."""

    essentials: ClassVar[tuple[str, ...]]  # the fields that are picked out of a payload that is too large
    arguments: ClassVar[str] = ""  # the field with a tool's arguments, which is the one that is often large
    # These two say what became of that field.
    input_is_cut: bool = False
    input_is_lost: bool = False

    def hook(self) -> Hook | None:
        """None for an event that we do not follow."""
        raise NotImplementedError

    @classmethod
    def read(cls, data: bytes) -> Self:
        """One that is too large or too deep still says who waits, though not for what. Raises ValueError."""
        if not was_cut(data):
            with suppress(TooLarge):
                return decode(data, cls)._abridged(len(data))
        found = short_values(data, cls.essentials)
        essentials = decode(msgspec.json.encode(found), cls)
        text = text_at_cut(data)  # It may be a result, whose end we keep.
        if text and text[0] not in (*cls.essentials, cls.arguments):
            essentials = convert_or_none(found | dict([abridged(text)]), cls) or essentials
        return replace(essentials, input_is_cut=True, input_is_lost=True)

    def _abridged(self, size: int) -> Self:
        whole, payload = getattr(self, self.arguments, None), self
        if size >= MOST_VALUES:  # Below that, no other field can be too large.
            payload = abridged(replace(self, **{self.arguments: None}) if whole else self)
        try:
            kept = abridged(whole)
        except TooLarge:
            return replace(payload, input_is_cut=True, input_is_lost=True, **{self.arguments: None})
        arguments = {self.arguments: kept} if whole else {}
        return replace(payload, input_is_cut=kept != whole, input_is_lost=False, **arguments)
