"""How long the request of a hook may wait for a press."""

from enum import Enum, auto
from math import inf
from typing import NamedTuple

from msgspec.structs import replace

from scenes.model import Prompt, Request


class Audience(Enum):
    """Who sees the agent's own prompts."""

    A_PERSON = auto()
    NOBODY = auto()  # a headless run, which has none
    UNKNOWN = auto()


class Timeouts(NamedTuple):
    limit: float | None  # the one that the hook was installed or launched with
    usual: float  # for a blocking request, where there is no such limit
    audience: Audience = Audience.UNKNOWN

    def timed(self, request: Request, prompt: Prompt, at_most: float = inf) -> Request:
        """`prompt` is where the agent would show it, and `at_most` how long it may stay hidden."""
        seconds = self.limit or self.usual
        if self.audience is Audience.NOBODY:
            return replace(request, prompt=Prompt.NONE, timeout=seconds)
        # Only a prompt that is certain to be live can do without a deadline.
        if self.audience is Audience.A_PERSON and prompt is Prompt.SHOWN:
            return replace(request, prompt=prompt, timeout=self.limit, free=True)
        return replace(request, prompt=prompt, timeout=min(seconds, at_most))
