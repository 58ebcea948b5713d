"""The board: events and the time go in, effects come out.

It hands each event to one of its parts, and then works out the deadlines and lights of the rows that were
touched. `requests.py` has the life of a request, `seating.py` that of a row, and `actions.py` each press.
"""

from collections.abc import Iterable
from math import inf

from scenes import events, messages, screens, views
from scenes.board.actions import Actions
from scenes.board.attendance import Attendance
from scenes.board.deadlines import Deadlines
from scenes.board.ledger import Ledger
from scenes.board.requests import NO_REQUEST, Requests
from scenes.board.seating import SUCCESS_SHOWN, Seating
from scenes.frame import MORE, NEXT, Action, Frame
from scenes.grid.paint import more_light, next_light, paint
from scenes.grid.peek import step_for
from scenes.grid.presses import Panel
from scenes.model import LONGEST_SUMMARY, MAX_AGENTS, NO_ROW, State
from scenes.needs import Urgency
from scenes.rows import Pending, Row
from scenes.rules import Rules
from scenes.touches import Down, Pressed, Quiet, Unsure, Up
from scenes.views import RowView
from scenes.words.presenting import presentable
from scenes.words.text import one_line

RESERVED_FOR = 15.0
AGED_PER_EVENT = 16  # rows and requests; when all fall due together, the rest wait for the next event

_SIGNS_OF_LIFE = messages.Describe | messages.Report | messages.Ask
_OF_A_CONVERSATION = messages.Doing | messages.TurnNews | messages.Report


class Board:
    def __init__(self, rules: Rules, now: float) -> None:
        self._ledger = ledger = Ledger(rules, now)
        self.rows, self.reports, self.attendance = ledger.rows, ledger.reports, Attendance()
        self._requests = Requests(ledger, self.attendance)
        self._actions = Actions(ledger, self._requests)
        self._seating = Seating(ledger, self._requests, self._actions.forget)
        self.seats = self._seating.seats
        self._changed_at = self._reserved_until = now
        self._panels: dict[str, Panel] = {}
        self._screens: set[str] = set()
        self._deadlines = Deadlines()
        self._lights: Frame = {}
        self._peeked: list[Row | None] = []
        self._repaint_at = inf  # when a grid changes by itself, or now if it is out of date
        self._dimmed = False

    @property
    def page(self) -> int:
        return self._actions.page

    @property
    def selected(self) -> Row | None:
        return self._actions.selected

    @property
    def rules(self) -> Rules:
        return self._ledger.rules

    def apply(self, event: events.Event, now: float) -> list[events.Effect]:
        self._ledger.now = now
        if isinstance(event, events.Slept):  # A sleep must be counted before anything falls due.
            self._postpone(event.seconds)
        if self.rows.reserved and now >= self._reserved_until:
            self._seating.give_up_reserved()
        if self._deadlines.earliest() <= now:
            self._age_some()
            self._repaint()
        # These two change only the rows that they touch.
        if not isinstance(event, (events.Said, events.Tick)):
            self._repaint_at = now
        acted = self._dispatch(event)
        self._repaint(arm_rail_of=acted)
        effects, self._ledger.effects = self._ledger.effects, []
        return effects

    def frame(self, surface: str) -> Frame:
        frame = self._panels[surface].frame
        return {at: light._replace(dim=True) for at, light in frame.items()} if self._dimmed else frame

    def next_deadline(self) -> float | None:
        dims_at = self._changed_at + self.rules.dim_after
        due = min(
            self._deadlines.earliest(), self._repaint_at, dims_at if dims_at > self._ledger.now else inf
        )
        due = min(due, self._reserved_until) if self.rows.reserved else due
        return None if due == inf else due

    def view(self, row: Row, now: float) -> RowView:
        return views.view(row, row is self.selected, now, self.reports.epoch, self.ends_at, self.rules.cues)

    def ends_at(self, pending: Pending) -> float | None:
        return self._requests.ends_at(pending)

    def limits_reached(self) -> list[str]:
        """While there is one, a new agent or request does not get onto the pad."""
        is_full = sum(row.left_at is None for row in self.rows) >= MAX_AGENTS
        limits = {NO_ROW: is_full, NO_REQUEST: self._requests.are_at_their_limit}
        return [limit for limit, is_reached in limits.items() if is_reached]

    def take_changed(self) -> set[Row]:
        """The rows that may read differently since the last call."""
        changed, self._ledger.changed = self._ledger.changed, set()
        return {row for row in changed if row.names}

    def _dispatch(self, event: events.Event) -> str | None:
        """Returns the surface on which a Scene button was pressed, if one was."""
        match event:
            case events.Said():
                self._hear(event)
            case events.Leased():
                self._seating.lease(event)
            case events.Arrived(agent, describe):
                self._seating.row_for(agent, describe)
            case events.Released(lease):
                if row := self.rows.find(lease):
                    self._seating.release(row, lease)
            case events.Joined(agent, into):
                if row := self.rows.find(into) and self._seating.row_for(into):
                    self._seating.join(agent, row)
            case events.Watched(agent):
                if row := self.rows.find(agent) and self._seating.row_for(agent):
                    row.watched = True
                    self._ledger.touched.add(row)
            case events.Hosted(agent, is_hosted):
                if row := self.rows.find(agent):
                    row.is_hosted = is_hosted
                    self._ledger.touched.add(row)
            case events.Restored():
                self._seating.restore(event)
            case events.Remembered(seats):
                self.seats.remember(seats)
            case events.Reserved(place):
                self.rows.reserved[place.index] = place
                self._reserved_until = self._ledger.now + RESERVED_FOR
            case events.Ruled(rules):
                for row in self.rows if rules.cues != self.rules.cues else ():
                    row.offers.renew_cue()
                    self._ledger.touched.add(row)
                self._ledger.rules = rules
                self._reconsider(self.rows)
            case events.Seen(agent):
                if row := self.rows.find(agent):
                    self._ledger.mark(row, seen=True)
            case events.Next():
                self._actions.go_to_next(None)
            case events.Attached(surface, is_screen, messages_per_second):
                if is_screen:
                    self._screens.add(surface)
                else:
                    self._panels[surface] = Panel(self._ledger.now, step_for(messages_per_second))
                self._changed_at = self._ledger.now
                self._attend(surface, True)
            case events.Detached(surface):
                self._panels.pop(surface, None)
                self._screens.discard(surface)
                self._attend(surface, False)
            case events.Reopening(devices, under_way):
                self._attend(devices, under_way)
            case events.Lent(is_lent):
                self.attendance.set_lent(is_lent, self._ledger.now)
                self._reconsider(row for row in self.rows if row.queue)
            case events.PhoneOnCall(on_call):
                self.attendance.set_phone(on_call, self._ledger.now)
                self._reconsider(row for row in self.rows if row.queue)
            case Unsure(surface) if surface in self._panels:
                self._panels[surface].start_afresh(self._ledger.now)
            case Down(surface, control, shown, at) if surface in self._panels:
                self._changed_at = self._ledger.now
                if target := self._panels[surface].press(control, shown, at):
                    self._actions.act(surface, target)
                    return surface if target.action is Action.SELECT else None
            case Up(surface, control, at) if surface in self._panels:
                if target := self._panels[surface].release(control, at):
                    self._actions.act(surface, target)
            case Quiet(surface, at) if surface in self._panels:
                if target := self._panels[surface].settle(at):
                    self._actions.act(surface, target)
            case Pressed(surface) if surface in self._screens and screens.is_live(self.rows, event):
                self._changed_at = self._ledger.now
                self._actions.act(surface, event.target, event)
        return None

    def _hear(self, said: events.Said) -> None:
        row = self.rows.find(said.agent)
        if (row is None or row.left_at is not None) and isinstance(said.news, _SIGNS_OF_LIFE):
            describe = said.news if isinstance(said.news, messages.Describe) else None
            row = self._seating.row_for(said.agent, describe)
        if row is None:
            if isinstance(said.news, messages.Ask):
                self._requests.refuse(None, said.source, presentable(said.news.request, ()), NO_ROW)
            return
        # These two are what we have noticed ourselves, and are no signs of life.
        if not isinstance(said.news, (messages.Checkout, messages.Unheard)):
            row.heard = self._ledger.now
        if isinstance(said.news, messages.Describe) and row.is_described_by(said.news):
            return  # Every hook says this again. The row's expiry is worked out afresh when it falls due.
        self._ledger.touched.add(row)
        match said.news:
            case news if isinstance(news, _OF_A_CONVERSATION) and not row.follows(said.agent):
                pass
            case messages.Describe() | messages.Title() | messages.Checkout():
                before = row.label, row.cwd, row.clues
                row.describe(said.news)
                self._ledger.names_are_stale |= before != (row.label, row.cwd, row.clues)
            case messages.Work():
                row.working.hear_work(said.news, self._ledger.now)
            case messages.Progress():
                row.working.hear_progress(said.news, self._ledger.now)
            case messages.Unheard(reason):
                row.unheard = one_line(reason, LONGEST_SUMMARY)
            case messages.Stalled() | messages.Mode() | messages.Quota():
                row.working.hear_of_limits(said.news)
            case messages.Prompted() | messages.Ran() | messages.Changed():
                self.reports.hear_of_turn(row, said.news, self.rules.hold, self._ledger.now)
            case messages.Report():
                self._ledger.report(row, said.news, said.source)
            case messages.Ask(request):
                self._requests.ask(row, said.agent, said.source, request)
            case messages.Withdraw():
                self._requests.withdraw(row, said.news, said.source)
            case messages.Receipt(delivered=False):
                row.offers.hear_undelivered(said.news, said.source)
            case messages.End():
                self._seating.end(row, said.agent, said.news)
        self._requests.release_blocked(row)

    # Time

    def _attend(self, name: str, present: bool) -> None:
        self.attendance.set_present(name, present, self._ledger.now)
        if not (self._panels or self._screens):
            self._reconsider(row for row in self.rows if row.queue)

    def _reconsider(self, rows: Iterable[Row]) -> None:
        """The rows' deadlines may have come nearer. Ageing a row works them out afresh."""
        for row in rows:
            self._deadlines.set(row, self._ledger.now)
        self._age_some()

    def _postpone(self, seconds: float) -> None:
        self.attendance.postpone(seconds)
        self._reserved_until += seconds
        for row in self.rows:
            if row.left_at is not None and (row.loss or row.is_unseen):  # Nobody could see it meanwhile.
                row.left_at += seconds
            for pending in row.queue:
                if pending.deadline is not None:
                    pending.deadline += seconds

    def _age_some(self) -> None:
        work = 0
        for row in self._deadlines.due(self._ledger.now):
            work += 1 + len(row.queue)
            self._age(row)
            if work >= AGED_PER_EVENT:
                return

    def _age(self, row: Row) -> None:
        now = self._ledger.now
        self._ledger.touched.add(row)
        self._requests.age(row)
        if row.reported is State.SUCCESS and now >= row.since + SUCCESS_SHOWN:
            row.reported = State.IDLE
        self._seating.age(row)

    def _schedule(self, row: Row) -> None:
        times = [self._seating.due_at(row), *map(self._requests.ends_at, row.queue)]
        if row.guarded_until > self._ledger.now:
            times.append(row.guarded_until)
        if row.reported is State.SUCCESS:
            times.append(row.since + SUCCESS_SHOWN)
        due = min([time for time in times if time is not None] or [inf])
        self._deadlines.set(row, max(due, self._ledger.now + 1e-6) if row.names else inf)

    # Lights

    def _repaint(self, arm_rail_of: str | None = None) -> None:
        """With many agents most events are about another page, and those leave the grids alone."""
        now = self._ledger.now
        self._ledger.rename()
        if self._ledger.touched:
            self._follow_touched()
        if now >= self._repaint_at:
            self._paint_grids(arm_rail_of)
        quiet = self.rules.dim_after > 0 and now >= self._changed_at + self.rules.dim_after
        self._dimmed = quiet and self._ledger.needs.most_urgent() not in (Urgency.REQUEST, Urgency.QUESTION)

    def _follow_touched(self) -> None:
        touched, self._ledger.touched = self._ledger.touched, set()
        self._ledger.changed |= touched
        for row in touched:
            self._schedule(row)
            self._ledger.needs.follow(row)
            if row.page != self.page and row.since == self._ledger.now:
                self._changed_at = self._ledger.now
            # A row that has gone may have taken its page with it.
            if row.page == self.page or row in self._peeked or not row.names:
                self._repaint_at = self._ledger.now
        is_away = self._actions.round.is_under_way(self._ledger.now)
        rail = more_light(self.rows, self._ledger.needs, self.page), next_light(self._ledger.needs, is_away)
        if (self._lights.get(MORE), self._lights.get(NEXT)) != rail:
            self._repaint_at = self._ledger.now

    def _paint_grids(self, arm_rail_of: str | None) -> None:
        now = self._ledger.now
        for panel in self._panels.values():
            if read := panel.follow_peek(self.rows, now):
                self._ledger.mark(read, seen=True)
                self._follow_touched()
        is_away = self._actions.round.is_under_way(now)
        lights = paint(self.rows, self._ledger.needs, self.page, self.selected, len(self.rules.cues), is_away)
        if lights != self._lights:
            self._lights, self._changed_at = lights, now
        guarded = {row.serial for row in self.rows.on_page(self.page) if row.guarded_until > now}
        for surface, panel in self._panels.items():
            panel.show(lights, guarded, now, arm_rail=surface == arm_rail_of)
        self._peeked = [panel.peeked for panel in self._panels.values()]
        times = [time for panel in self._panels.values() for time in panel.deadlines(now)]
        times.append(self._actions.round.lapses_at)
        self._repaint_at = min((time for time in times if time > now), default=inf)
