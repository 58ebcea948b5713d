"""A row's turns through a restart. The saved board has their outlines, and the stored turns have the rest.

An outline has no text, and stays the same while its turn runs. With no stored turn, it still lets a result
keep its age, and lets a lease tell that result again.
"""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from cuelight.history.turn_files import StoredTurn
from scenes.model import BUSY, LONGEST_SUMMARY, MAX_AGENTS, Place, Record
from scenes.rows import Row
from scenes.turns import result
from scenes.words.masking import masked_for_storing
from scenes.words.text import one_line

UNKNOWN_RISK = "something that was not stored"

_OUTLINE = ("id", "name", "state", "began", "ended", "asks", "seen")
_masked = lru_cache(4 * MAX_AGENTS)(masked_for_storing)


def outlined(place: Place, row: Row, keeps_text: bool, is_told_again: bool) -> Place:
    """Only a script's message is saved, if it is not that of its turn. Nothing would say it again."""
    last, current = (turn and Record(**_outline(turn.record)) for turn in (row.turn, row.open_turn))
    is_its_own = not (is_told_again or (row.turn and row.message == result.line_of(row.turn.record)))
    message = row.message if keeps_text and is_its_own else ""
    risks = row.unseen_risks if keeps_text else (UNKNOWN_RISK,) * bool(row.unseen_risks)
    return replace(place, message=message, unseen_risks=risks, turn=last, open_turn=current)


def for_storing(place: Place) -> Place:
    return replace(
        place, message=_masked(place.message), unseen_risks=tuple(map(_masked, place.unseen_risks))
    )


def wanted(places: Iterable[Place]) -> tuple[list[str], float]:
    """The ids of their turns, and the time before which none of those can have been stored."""
    records = [record for place in places for record in (place.turn, place.open_turn) if record]
    return [each.id for each in records], min((each.ended or each.began or 0 for each in records), default=0)


def filled_in(place: Place, stored: Mapping[str, StoredTurn]) -> Place:
    last, current = (each and _whole(each, stored.get(each.id)) for each in (place.turn, place.open_turn))
    line = result.line_of(last) if last and place.state not in BUSY else ""
    message, risks = _safe(place.message) or line, tuple(map(_safe, place.unseen_risks))
    return replace(place, message=message, unseen_risks=risks, turn=last, open_turn=current)


def _outline(record: Record) -> dict[str, Any]:
    return {name: getattr(record, name) for name in _OUTLINE}


def _whole(outline: Record, stored: StoredTurn | None) -> Record:
    """A file may have been edited, so its text is made safe again."""
    record = replace(stored.record, result=stored.result, **_outline(outline)) if stored else outline
    return replace(
        record,
        prompt=record.prompt and _safe(record.prompt),
        result=result.whole(record.result),
        failed=record.failed and tuple(map(_safe, record.failed)),
        risky=record.risky and tuple(map(_safe, record.risky)),
    )


def _safe(text: str) -> str:
    return one_line(text, LONGEST_SUMMARY)
