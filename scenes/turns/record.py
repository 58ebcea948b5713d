"""The record of one turn. It stays small however many calls the turn makes."""

from collections.abc import Sequence

from msgspec.structs import replace

from scenes.hold import Risk, risk_of
from scenes.messages import Changed, Prompted, Ran
from scenes.model import LONGEST_SUMMARY, Record, State
from scenes.turns import result
from scenes.words.commands import own_words
from scenes.words.presenting import names_own_files
from scenes.words.text import one_line

MOST_LISTED = 10  # commands that have failed, and things that were risky
MOST_FILES = 10_000  # Any beyond these are not counted.


class Turn:
    """A record that is still being added to."""

    def __init__(self, serial: int, record: Record) -> None:
        self.serial, self.record = serial, record
        self._files: set[int] = set()  # by hash

    def hear(self, news: Prompted | Ran | Changed, hold: Sequence[str]) -> None:
        match news:
            case Prompted():
                self._prompted(news)
            case Ran():
                self._ran(news, hold)
            case Changed():
                self._changed(news)

    def end(self, state: State, name: str | None, text: str, at: float) -> None:
        self.note(state=state, name=name, ended=at)
        self.amend(text)

    def amend(self, text: str) -> None:
        if text and (shown := result.whole(text)) != self.record.result:
            self.note(
                result=shown, asks=self.record.state is State.SUCCESS and result.ends_on_a_question(shown)
            )

    def note(self, **fields: object) -> None:
        self.record = replace(self.record, **fields)

    @property
    def is_empty(self) -> bool:
        record = self.record
        return not (record.prompt or record.commands or record.files or record.failed or record.risky)

    def _prompted(self, news: Prompted) -> None:
        """A prompt that joins a turn adds to that turn."""
        if news.text.strip() and self.record.prompt is None:
            self.note(prompt=one_line(news.text.strip(), LONGEST_SUMMARY))
        if news.tells_calls and self.record.commands is None and self.record.failed is None:
            self.note(commands=0, failed=(), risky=self.record.risky or ())
            self._changed(Changed(is_whole=self.record.files is None))

    def _ran(self, ran: Ran, hold: Sequence[str]) -> None:
        """In a turn that we have not followed from its start, nothing can be counted."""
        record, words = self.record, one_line(ran.words or own_words(ran.command), LONGEST_SUMMARY)
        if ran.command and record.commands is not None:
            self.note(commands=record.commands + 1)
        if ran.failed or (ran.command and words in (record.failed or ())):
            others = [each for each in record.failed or () if each != words]
            self.note(failed=(*others, *[words] * ran.failed)[-MOST_LISTED:])
        risky = record.risky or ()
        if ran.asked is False and words not in risky and _needs_a_hold(ran, hold):
            is_listed = len(risky) < MOST_LISTED
            self.note(risky=(*risky, *[words] * is_listed), more_risky=record.more_risky + (not is_listed))

    def _changed(self, changed: Changed) -> None:
        if changed.is_whole:
            self._files = set()
            self.note(files=0, added=0, removed=0)
        record, before = self.record, len(self._files)
        if record.files is None:
            return
        self._files.update(hash(each.path) for each in changed.files[: MOST_FILES - before])
        self.note(
            files=record.files + len(self._files) - before,
            added=(record.added or 0) + sum(each.added for each in changed.files),
            removed=(record.removed or 0) + sum(each.removed for each in changed.files),
        )


def _needs_a_hold(ran: Ran, hold: Sequence[str]) -> bool:
    return ran.hold or risk_of(ran.command, hold) is not Risk.NONE or names_own_files(ran.command)
