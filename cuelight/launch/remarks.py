"""What a launcher tells its user. An agent draws over that, so it is said again when the agent has ended."""

from contextlib import suppress

from cuelight import paths
from cuelight.errors import remark


class Remarks:
    def __init__(self) -> None:
        self.agent_has_screen = False
        self._said: list[str] = []

    def say(self, text: str) -> None:
        if text not in self._said:
            self._said.append(text)
            if not self.agent_has_screen:
                remark(text)

    def say_there_is_no_pad(self, reason: str) -> None:
        for text in self._said:  # The daemon may have failed on the settings that we have complained of.
            reason = reason.removesuffix(f": {text}")
        self.say(f"running without the pad: {reason}")

    def repeat(self) -> None:
        for text in self._said if self.agent_has_screen else ():
            remark(text)


def remark_once(kind: str, text: str, about: str) -> None:
    record = paths.state_folder() / f"{kind}-hooks-explained"
    with suppress(OSError):  # The next launch will say it again.
        if not (record.exists() and record.read_bytes() == about.encode()):
            remark(text)
            paths.private(record.parent)
            record.write_bytes(about.encode())
