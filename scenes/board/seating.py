"""The life of a row: how an agent gets one, which conversations share it, and when it leaves.

A row can outlast its agent, to show what has not been seen. It then has `left_at`, offers nothing, and
everyone else has been told to forget its names. It keeps them itself, in case one of them comes back.
"""

from collections.abc import Callable
from math import inf

from scenes import events
from scenes.board.ledger import Ledger
from scenes.board.requests import Requests
from scenes.board.seats import Seats
from scenes.messages import Describe, End, Report, Work
from scenes.model import LONGEST_PATH, NO_ROW, AgentId, Ending, PastSeat, Seat, State
from scenes.rows import Loss, Row
from scenes.turns.offers import Offers
from scenes.words.text import LONGEST_LABEL, one_line
from scenes.working import Working

SUCCESS_SHOWN = 2.0
STAYS_ONCE_SEEN = 5.0
CONFIRMED_WITHIN = 5.0  # Time enough for a lease to reconnect, or for a launcher to say how its agent ended.
DIES_WITHIN = 2.0
MAX_NAMES = 64


class Seating:
    def __init__(self, ledger: Ledger, requests: Requests, on_freed: Callable[[Row], None]) -> None:
        self._ledger, self._rows, self._requests, self._on_freed = ledger, ledger.rows, requests, on_freed
        self.seats = Seats(ledger.rows)

    # Arriving

    def row_for(self, agent: AgentId, describe: Describe | None = None) -> Row | None:
        """For an agent that shows a sign of life. None if the board is full."""
        row = self._rows.find(agent)
        if row and row.left_at is not None:
            self._revive(row, [agent])
        return row or self._open(agent, None, _seat_of(agent, describe))

    def restore(self, event: events.Restored) -> None:
        place = self._rows.reserved[event.place.index] = event.place
        if row := self._open(place.names[-1], None, None):
            for name in place.names:
                self._rows.name(row, name)
            row.heard -= event.quiet_for
            if event.has_left:
                row.left_at, row.has_ended = row.heard, True
                if not row.is_unseen:
                    self._free(row)

    def give_up_reserved(self) -> None:
        """Their agents have not come back, but may have left something to see."""
        for place in list(self._rows.reserved.values()):
            if not any(map(self._rows.find, place.names)):
                self.restore(events.Restored(place, has_left=True))
        self._rows.reserved.clear()

    def lease(self, event: events.Leased) -> None:
        row = self._rows.find(event.agent)
        if row and row.loss and row.loss.has_failed:
            self._ledger.reports.reopen(row, row.loss.earlier, self._ledger.now)
        if row is None and event.session:  # The agent's hooks may have reached a new daemon first.
            early = self._rows.find(event.session)
            row = early if early and not early.lease else None
        row = row or self._open(event.agent, event.row, _seat_of(event.agent, event.describe))
        if row is None:
            return
        self._rows.name(row, event.agent)
        if row.left_at is not None:
            self._revive(row, [event.agent, event.session])
        row.lease, row.terminal, row.label = event.agent, event.terminal, ""
        if event.describe:  # Its name must not change in the moment until the lease describes itself.
            row.describe(event.describe)
        self._touch(row)
        if event.session:
            self.join(event.session, row)

    def join(self, agent: AgentId, row: Row) -> None:
        other, before = self._rows.find(agent), row.conversation
        if other and other.left_at is not None:
            self._free(other)
        elif other and other is not row:
            self.end(other, agent, End())
        if row.has_ended and agent != before:
            self._fail(row)
            self._rows.unname(before)
        _drop_loss(row)
        self._rows.name(row, agent)
        self._turn_to(row, agent)
        if len(row.names) > MAX_NAMES:
            self.end(row, next(name for name in row.names if name not in (row.lease, agent)), End())
        self._ledger.touched.add(row)

    def _open(self, agent: AgentId, asked: int | None, seat: Seat | None) -> Row | None:
        ledger, place = self._ledger, self._rows.reserved_for(agent)
        index = place.index if place else self._make_room(agent, asked, seat)
        if index is None:
            ledger.effects.append(events.Refused(NO_ROW))
            return None
        now = ledger.now
        row = Row(index, ledger.new_serial(), agent, now, now, Working(now), Offers(ledger.new_serial))
        row.seat = seat or (place.seat if place else None)
        self._rows.add(row)
        ledger.reports.take_up(row)
        self._remember(row)
        self._touch(row)
        if place:
            row.take_over(place)
            ledger.reports.take_over(row, place, now)
        return row

    def _make_room(self, agent: AgentId, asked: int | None, seat: Seat | None) -> int | None:
        preferred = self._rows.left_by(agent) if asked is None else asked
        if seat and (own := self.seats.left_by(seat)) and preferred in (None, own.index):
            self._free(own)
            preferred = own.index
        departed = [row for row in self._rows if row.left_at is not None]
        if departed and not self._rows.free_indexes():
            self._free(min(departed, key=lambda row: (row.is_unseen, row.left_at)))
        return self.seats.choose(preferred, seat, self._ledger.reports.epoch + self._ledger.now)

    def _revive(self, row: Row, names: list[AgentId | None]) -> None:
        """Any other name would keep the row after its agent has ended."""
        row.left_at = None
        _drop_loss(row)
        for name in [name for name in row.names if name not in names]:
            self._rows.unname(name)
        if row.conversation not in names:
            self._turn_to(row, row.names[-1])
        self._touch(row)

    def _turn_to(self, row: Row, conversation: AgentId) -> None:
        if row.conversation not in (conversation, row.lease):
            self._ledger.reports.set_aside(row)
            self._ledger.reports.drop_answer(row)
            row.offers.clear()
        row.start_conversation(conversation, self._ledger.now)
        self._ledger.reports.take_up(row)
        self._ledger.names_are_stale = True

    # Leaving

    def release(self, row: Row, lease: AgentId) -> None:
        if row.has_ended:
            self.end(row, row.conversation, End())
        row.lease = row.terminal = None
        self.end(row, lease, End())

    def end(self, row: Row, agent: AgentId, end: End) -> None:
        ledger = self._ledger
        is_last = agent == row.lease or row.names == [agent] or row.left_at is not None
        is_kept = end.stay and (is_last or (agent == row.conversation and row.lease is not None))
        if is_last and self._has_cancelled_as_it_died(row, end):
            ledger.reports.reopen(row, None, ledger.now)
        was_in_a_turn = row.is_in_a_turn
        ledger.touched.add(row)
        if row.left_at is None:  # These go first, so that what the withdrawals cause is no longer heard.
            ledger.effects += [events.Forgotten(name) for name in (row.names if is_last else [agent])]
        for pending in [each for each in row.queue if is_last or each.agent == agent]:
            self._requests.close(row, pending, Ending.WITHDRAWN)
        if is_kept or is_last:
            row.offers.clear()
            row.working.hear_work(Work(context=row.working.context), ledger.now)
        if is_kept:
            row.has_ended = True
            self._settle_turn(row, end, was_in_a_turn)
        if is_last:
            row.stays = end.stay
            if end.linger or (end.stay and (row.loss or row.is_unseen)):
                row.left_at, row.lease, row.watched = ledger.now, None, False
            else:
                self._free(row)
        elif not is_kept:
            self._rows.unname(agent)
            if row.conversation == agent:
                _drop_loss(row)
                self._turn_to(row, row.lease or row.names[-1])
                ledger.report(row, Report(State.IDLE), None)

    def _has_cancelled_as_it_died(self, row: Row, end: End) -> bool:
        """An agent may abort its turn when its terminal closes. A task also exits when it is stopped."""
        is_cancelled = row.turn and row.turn.record.state is State.CANCELLED and not row.is_in_a_turn
        has_died = end.reason and not end.is_unconfirmed and row.lease and not (row.seat and row.seat.task)
        return bool(is_cancelled and has_died) and self._ledger.now < row.ended_at + DIES_WITHIN

    def _settle_turn(self, row: Row, end: End, is_under_way: bool) -> None:
        row.unheard = ""
        if not (is_under_way and end.reason):
            row.loss = None
            if is_under_way or row.waits:
                self._ledger.report(row, Report(State.IDLE), None)
            return
        self._ledger.report(row, Report(State.RUNNING), None)  # It no longer waits for anyone.
        row.unheard = one_line(end.reason, LONGEST_LABEL)
        row.loss = Loss(row.unheard, self._ledger.now + CONFIRMED_WITHIN, row.turn)
        if not end.is_unconfirmed:
            self._fail(row)
            row.loss = None

    def _fail(self, row: Row) -> None:
        if row.loss and not row.loss.has_failed:
            row.loss.due, row.unheard, row.working.stall = inf, "", None
            # On another machine, an agent can run on without its link.
            what = "may have died" if row.conversation.host and row.left_at is not None else "died"
            self._ledger.report(row, Report(State.ERROR, f"{what} in mid-turn: {row.loss.reason}"), None)

    def age(self, row: Row) -> None:
        if row.loss and row.loss.due <= self._ledger.now:
            self._fail(row)
        if self.due_at(row) <= self._ledger.now:
            if row.left_at is None:
                self._ledger.effects += [events.Forgotten(name) for name in row.names]
            for pending in list(row.queue):
                self._requests.close(row, pending, Ending.WITHDRAWN)
            self._free(row)

    def due_at(self, row: Row) -> float:
        """When its turn is to fail, or else when it is to leave."""
        expire_after = self._ledger.rules.expire_after
        if row.loss and not row.loss.has_failed:
            return row.loss.due
        if row.left_at is None:
            is_held = row.lease or row.watched or any(each.answerable for each in row.queue)
            return inf if is_held else row.heard + expire_after
        if not row.stays:
            return row.left_at + SUCCESS_SHOWN
        return row.left_at + expire_after if row.is_unseen else row.seen_at + STAYS_ONCE_SEEN

    def _free(self, row: Row) -> None:
        self._ledger.reports.set_aside(row)
        self._remember(row)
        self._rows.remove(row)
        self._touch(row)
        self._on_freed(row)

    def _remember(self, row: Row) -> None:
        if row.seat:
            time = round(self._ledger.reports.epoch + self._ledger.now)
            self.seats.remember([PastSeat(row.seat, row.index, time)])

    def _touch(self, row: Row) -> None:
        self._ledger.touched.add(row)
        self._ledger.names_are_stale = True


def _drop_loss(row: Row) -> None:
    if row.loss:
        row.unheard = ""
    row.loss, row.has_ended = None, False


def _seat_of(agent: AgentId, describe: Describe | None) -> Seat | None:
    if not (describe and (folder := describe.home or describe.cwd)):
        return None
    label = "" if describe.is_automatic else one_line(describe.label, LONGEST_LABEL)
    program = one_line(describe.command, LONGEST_LABEL).partition(" ")[0]  # Any argument may be a password.
    return Seat(agent.host, one_line(folder, LONGEST_PATH), agent.kind, program, label, describe.task[:64])
