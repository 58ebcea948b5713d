"""Peek: a row's name and request, scrolling across a grid while its Scene button is kept down."""

from scenes import views
from scenes.frame import SCENE_COLUMN, Colour, Control, Frame, Light
from scenes.grid.font import UNKNOWN, Column, letters
from scenes.model import State
from scenes.rows import Pending, Row

PEEK_AFTER = 0.5
LONGEST_NAME, LONGEST_TEXT = 40, 100  # characters; a lost release keeps a grid busy until they have gone by
QUICKEST_STEP = 0.08
MESSAGES_PER_STEP = 50  # a step of ordinary text changes about half as many pads

LONGEST_GAP = 1.0  # If a step is later than this, as after a sleep, part of the text was never shown.

WIDTH = SCENE_COLUMN


def step_for(messages_per_second: float) -> float:
    """The seconds for which a device shows each position of the text."""
    return max(QUICKEST_STEP, MESSAGES_PER_STEP / messages_per_second)


class Peek:
    def __init__(self, row: Row, step: float, now: float) -> None:
        self.row, self._step, self._began = row, step, now
        self._drawn_at = now
        self._front: Pending | None = row.front
        self._result = row.turn, row.unseen_risks, row.is_unseen
        self._stripes = [
            *_stripes(row.shown_name + " ", LONGEST_NAME, row.accent),
            *_text_of(row),
        ]

    def is_over(self, now: float) -> bool:
        """It also ends when the request does, or its reader would go on to approve another."""
        has_changed = not self.row.names or self.row.front is not self._front
        return has_changed or self._has_gone_by(now) or self._has_skipped(now)

    def was_read(self, now: float) -> bool:
        """Whether it has shown the row's latest result, to the end."""
        row = self.row
        is_latest = self._result == (row.turn, row.unseen_risks, True)
        is_whole = self._has_gone_by(now) and not self._has_skipped(now)
        return is_latest and is_whole and bool(row.names) and not self._front

    def frame(self, now: float) -> Frame:
        """The text comes in from the right. Nothing has a target."""
        first, self._drawn_at = self._steps(now) + 1 - WIDTH, now
        lights = {Control(SCENE_COLUMN, self.row.scene): Light(self.row.accent)}
        for position in range(max(0, first), min(first + WIDTH, len(self._stripes))):
            lit, colour = self._stripes[position]
            lights |= {Control(position - first, y): Light(colour) for y in lit}
        return lights

    def next_step(self, now: float) -> float:
        return self._began + (self._steps(now) + 1) * self._step

    def _has_gone_by(self, now: float) -> bool:
        return self._steps(now) >= len(self._stripes) + WIDTH - 1

    def _has_skipped(self, now: float) -> bool:
        return now > self._drawn_at + self._step + LONGEST_GAP

    def _steps(self, now: float) -> int:
        return int((now - self._began) / self._step + 1e-6)  # rounding must not repeat a step


def _text_of(row: Row) -> list[tuple[Column, Colour]]:
    """What ran unasked comes first, in red. A result loses its start, since it says most at its end."""
    risks, text = views.risks_in_words(views.risks_to_see(row)), views.headline(row)
    stripes = _stripes(f"{risks} ", LONGEST_TEXT, Colour.RED) if risks else []
    if row.turn and row.turn.record.state is State.SUCCESS and text == row.message and text[LONGEST_TEXT:]:
        stripes, text = stripes + _stripes("…", 1, Colour.RED), text[-LONGEST_TEXT:]
    return stripes + _stripes(text, LONGEST_TEXT, Colour.WHITE)


def _stripes(text: str, limit: int, colour: Colour) -> list[tuple[Column, Colour]]:
    """What is missing is marked in red: a character that we cannot draw, or the rest of a long text."""
    drawn = [(each, colour) if each in letters() else (UNKNOWN, Colour.RED) for each in text[:limit]]
    if len(text) > limit:
        drawn.append(("…", Colour.RED))
    return [(column, ink) for character, ink in drawn for column in (*letters()[character], ())]
