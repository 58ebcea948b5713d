"""What an agent's reports do to its row: when a turn begins and ends, and when a result is news."""

from collections.abc import Callable, Sequence

from scenes.messages import Changed, Prompted, Ran, Report
from scenes.model import BUSY, MAX_AGENTS, RESULTS, WAITING, AgentId, Place, Record, State
from scenes.rows import Row
from scenes.turns import result
from scenes.turns.record import MOST_LISTED, Turn

MOST_DEPARTED = 16  # results whose rows have gone


class Reports:
    def __init__(self, new_serial: Callable[[], int], recorded: Callable[[Row, Turn], None]) -> None:
        """`recorded` is told of each turn whose record has changed."""
        self.epoch = 0.0  # With this added, the board's time is the time of day.
        self._new_serial, self._recorded = new_serial, recorded
        self._set_aside: dict[AgentId, Turn] = {}  # A conversation can change rows in mid-turn.
        self._departed: dict[tuple[AgentId, str | None], Turn] = {}  # by conversation and name

    def hear(self, row: Row, report: Report, now: float) -> None:
        if report.turn and not (row.turn or row.reported in BUSY):
            self._bring_back(row, report, now)
        state, before, last = report.state, row.reported, row.turn
        # A lease tells a new daemon of an answer as idle, if an earlier daemon has shown it.
        ending = State.SUCCESS if state is State.IDLE else state
        if state is before is State.IDLE and last and not (last.record.name or last.record.result):
            last.note(name=report.turn)  # The answer of a turn that ended with no daemon may come late.
        is_told_again = bool(
            report.turn and last and (last.record.name, last.record.state) == (report.turn, ending)
        )
        if (state is State.IDLE and before is State.SUCCESS) or (is_told_again and before not in BUSY):
            if is_told_again:
                self._amend(row, report)
            return
        is_new = state in RESULTS and not is_told_again and self._is_new(row, report)
        if state is not before:
            row.working.resume(now)
            (row.working.begin_turn if state in BUSY else row.working.end_turn)()
        if state in (State.SUCCESS, State.CANCELLED):  # Only a failure can be waiting for a limit to end.
            row.working.stall = None
        if state is not before or is_new:
            row.since = now
            row.message = "" if state is not State.IDLE or before in WAITING else row.message
        row.reported = state
        if state in BUSY:
            row.unread = False
            self._open(row, now)
        elif is_told_again and last:  # The agent has only seemed to go on.
            row.open_turn, row.unread = None, ending is State.SUCCESS and not last.record.seen
        elif is_new or (state is State.IDLE and before in BUSY):
            self._close(row, report, now)
        row.may_have_ended = False
        row.message = _line_of(report, row) or row.message

    def hear_of_turn(self, row: Row, news: Prompted | Ran | Changed, hold: Sequence[str], now: float) -> None:
        """A call can be reported a moment after the end of its turn."""
        is_late = not (isinstance(news, Prompted) or row.open_turn)
        turn = row.turn if is_late and row.turn else self._open(row, now)
        before = turn.record
        turn.hear(news, hold)
        if turn.record.risky and turn.record.risky != before.risky:
            row.unseen_risks = (*row.unseen_risks, turn.record.risky[-1])[:MOST_LISTED]
        if turn.record != before:
            self._recorded(row, turn)

    def mark(self, row: Row, seen: bool) -> None:
        """What a turn that is still running has done cannot be seen yet."""
        if row.reported in BUSY:
            return
        turn = row.turn
        row.failure_is_seen, row.unread = seen, not seen and row.reported is not State.ERROR
        row.unseen_risks = () if seen or not turn else turn.record.risky or ()
        if turn and turn.record.seen != seen:
            turn.note(seen=seen)
            self._recorded(row, turn)

    def take_over(self, row: Row, place: Place, now: float) -> None:
        """It goes on from what the last daemon knew of its turns."""
        row.message, row.unseen_risks = place.message, place.unseen_risks
        row.since = row.ended_at = min(now, place.since - self.epoch) if place.since else now
        if place.turn:
            row.turn = Turn(self._new_serial(), place.turn)
            row.ended_at = min(now, place.turn.ended - self.epoch) if place.turn.ended else now
        if place.open_turn and place.state in BUSY:
            row.open_turn = Turn(self._new_serial(), place.open_turn)

    def reopen(self, row: Row, earlier: Turn | None, now: float) -> None:
        """Its last turn has not failed after all."""
        assert row.turn
        row.open_turn, row.turn = row.turn, earlier
        row.open_turn.note(state=State.RUNNING, ended=None, result="", seen=False)
        row.reported, row.since, row.message = State.RUNNING, now, ""
        self._recorded(row, row.open_turn)

    def set_aside(self, row: Row) -> None:
        """Its conversation is about to leave it."""
        if row.open_turn and not row.open_turn.is_empty:
            self._set_aside[row.conversation] = row.open_turn
            if len(self._set_aside) > MAX_AGENTS:
                del self._set_aside[next(iter(self._set_aside))]
        row.open_turn = None
        if row.turn and row.turn.record.name:
            self._departed[row.conversation, row.turn.record.name] = row.turn
            if len(self._departed) > MOST_DEPARTED:
                del self._departed[next(iter(self._departed))]

    def drop_answer(self, row: Row) -> None:
        """Its user has left that conversation, and a reply would go to the next. The recap still has it."""
        if row.turn and row.turn.record.state is State.SUCCESS and not row.unseen_risks:
            row.turn, row.unread = None, False
            if row.reported not in BUSY:
                row.reported, row.message = State.IDLE, ""

    def take_up(self, row: Row) -> None:
        """Its conversation has just come to it."""
        row.open_turn = self._set_aside.pop(row.conversation, row.open_turn)

    def _bring_back(self, row: Row, report: Report, now: float) -> None:
        """A row that has gone with its launcher comes back with a follower, which tells its result again."""
        if turn := self._departed.pop((row.conversation, report.turn), None):
            record = turn.record
            row.turn, row.reported = turn, State.IDLE if record.state is State.SUCCESS else record.state
            row.since = row.ended_at = min(now, record.ended - self.epoch) if record.ended else now
            row.message = _line_of(report, row)
            if report.state in (State.SUCCESS, State.ERROR):  # A resumed chat tells its old answer as idle.
                self.mark(row, record.seen)

    @staticmethod
    def _is_new(row: Row, report: Report) -> bool:
        """A source that names no turns may repeat a failure, if only to change its offers."""
        if report.state is not row.reported or report.state is State.SUCCESS:
            return True
        if report.turn:
            return row.turn is not None
        if row.turn and row.turn.record.result:  # Two logs can differ only in their middle.
            return result.whole(report.message) not in ("", row.turn.record.result)
        return result.both_ends(report.message) not in ("", row.message)

    def _open(self, row: Row, now: float) -> Turn:
        """A turn that is told only once it is over has no known start."""
        row.open_turn = row.open_turn or self._new_turn(now)
        if row.reported in BUSY and row.open_turn.record.began is None:
            row.open_turn.note(began=round(self.epoch + now, 3))
        return row.open_turn

    def _new_turn(self, now: float) -> Turn:
        serial = self._new_serial()
        return Turn(serial, Record(id=f"{self.epoch + now:.3f}-{serial}"))

    def _close(self, row: Row, report: Report, now: float) -> None:
        state, turn, row.open_turn = report.state, row.open_turn or self._new_turn(now), None
        if report.turn and row.turn and row.turn.record.name == report.turn:  # It has ended in another way.
            turn = row.turn
            turn.note(seen=False)
        if state is State.IDLE and row.may_have_ended:  # It has ended while there was no daemon.
            state = State.SUCCESS
        if state is State.IDLE and turn.is_empty:  # It was busy with something that is no turn.
            return
        turn.end(state, report.turn, report.message, round(self.epoch + now, 3))
        row.turn, row.ended_at, row.unread, row.failure_is_seen = turn, now, state is State.SUCCESS, False
        self._recorded(row, turn)

    def _amend(self, row: Row, report: Report) -> None:
        assert row.turn
        before = row.turn.record
        row.turn.amend(report.message)
        if row.turn.record != before:
            row.message = _line_of(report, row)
            self._recorded(row, row.turn)


def _line_of(report: Report, row: Row) -> str:
    if report.state is State.SUCCESS and row.turn:
        return result.line_of(row.turn.record)
    if report.state is State.IDLE and report.turn:  # It is an answer that an earlier daemon was given.
        return result.last_paragraph(result.whole(report.message))
    return result.both_ends(report.message)
