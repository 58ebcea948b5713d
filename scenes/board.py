"""The board: events and the time go in, effects come out. Every transition of a request is here.

Invariants:
- A request has exactly one ending, reported by `_close` to the source that asked.
- A choice comes only from `_act`, for a target that the pressed surface showed and that is still live.
- Nothing that blocks an agent outlives its timeout or its grace period by more than a few events.
"""

from collections.abc import Iterable
from math import inf

from scenes import events, messages, screens, views
from scenes.attendance import Attendance
from scenes.deadlines import Deadlines
from scenes.frame import ANSWERS, MORE, NAVIGATION, Action, Frame, Target
from scenes.grid.paint import more_light, paint
from scenes.grid.peek import step_for
from scenes.grid.presses import GUARD, Panel
from scenes.model import (
    BUSY,
    LONGEST_SUMMARY,
    MAX_AGENTS,
    MAX_PENDING,
    MAX_PENDING_TEXT,
    MAX_REQUESTS,
    NO_ROW,
    WAITING,
    AgentId,
    Ending,
    FormReply,
    Place,
    Prompt,
    Request,
    State,
)
from scenes.names import names_for
from scenes.rows import Offer, Pending, Row, Rows, Sent
from scenes.rules import Rules
from scenes.touches import Down, Pressed, Quiet, Unsure, Up
from scenes.views import RowView, Who
from scenes.words.presenting import presentable
from scenes.words.text import one_line
from scenes.working import Working

SUCCESS_SHOWN = 2.0
RESERVED_FOR = 15.0
MAX_NAMES = 64
AGED_PER_EVENT = 16  # rows and requests; when all fall due together, the rest wait for the next event

_NO_REQUEST = f"{MAX_PENDING:,} requests are pending in all"


class Board:
    def __init__(self, rules: Rules, now: float) -> None:
        self.rows = Rows()
        self.attendance = Attendance()
        self.page = 0
        self.selected: Row | None = None
        self._rules = rules
        self._now = self._changed_at = self._reserved_until = now
        self._last_serial = self._pending_count = self._pending_text = 0
        self._panels: dict[str, Panel] = {}
        self._screens: set[str] = set()
        self._effects: list[events.Effect] = []
        self._deadlines = Deadlines()
        self._waiting: set[Row] = set()
        self._touched: set[Row] = set()
        self._changed: set[Row] = set()
        self._lights: Frame = {}
        self._peeked: list[Row | None] = []
        self._repaint_at = inf  # when a grid changes by itself, or now if it is out of date
        self._dimmed = False
        self._names_are_stale = False

    def apply(self, event: events.Event, now: float) -> list[events.Effect]:
        self._now = now
        if isinstance(event, events.Slept):  # A sleep must be counted before anything falls due.
            self._postpone(event.seconds)
        if now > self._reserved_until:
            self.rows.reserved.clear()
        if self._deadlines.earliest() <= now:
            self._age_some()
            self._repaint()
        # These two change only the rows that they touch.
        if not isinstance(event, (events.Said, events.Tick)):
            self._repaint_at = now
        acted = self._dispatch(event)
        self._repaint(arm_rail_of=acted)
        effects, self._effects = self._effects, []
        return effects

    def frame(self, surface: str) -> Frame:
        frame = self._panels[surface].frame
        return {at: light._replace(dim=True) for at, light in frame.items()} if self._dimmed else frame

    def next_deadline(self) -> float | None:
        dims_at = self._changed_at + self._rules.dim_after
        due = min(self._deadlines.earliest(), self._repaint_at, dims_at if dims_at > self._now else inf)
        return None if due == inf else due

    def view(self, row: Row, now: float) -> RowView:
        return views.view(row, row is self.selected, now, self.ends_at)

    def ends_at(self, pending: Pending) -> float | None:
        """When the request will stop waiting for a press, if nothing changes."""
        if pending.deadline is None:
            return None
        hands_back_at = self.attendance.hands_back_at(pending.request, pending.since)
        return pending.deadline if hands_back_at is None else min(pending.deadline, hands_back_at)

    def limits_reached(self) -> list[str]:
        """While there is one, a new agent or request does not get onto the pad."""
        limits = {NO_ROW: len(self.rows) >= MAX_AGENTS, _NO_REQUEST: self._pending_count >= MAX_PENDING}
        return [limit for limit, is_reached in limits.items() if is_reached]

    def take_changed(self) -> set[Row]:
        """The rows that may read differently since the last call."""
        changed, self._changed = self._changed, set()
        return {row for row in changed if row.names}

    def _new_serial(self) -> int:
        self._last_serial += 1
        return self._last_serial

    def _dispatch(self, event: events.Event) -> str | None:
        """Returns the surface on which a Scene button was pressed, if one was."""
        match event:
            case events.Said():
                self._hear(event)
            case events.Leased():
                self._lease(event)
            case events.Released(lease):
                if row := self.rows.find(lease):
                    row.lease = row.terminal = None
                    self._end(row, lease, linger=False)
            case events.Joined(agent, into):
                if row := self.rows.find(into):
                    self._join(agent, row)
            case events.Watched(agent):
                if row := self.rows.find(agent):
                    row.watched = True
                    self._touched.add(row)
            case events.Restored(place, quiet_for):
                self._restore(place, quiet_for)
            case events.Reserved(place):
                self.rows.reserved[place.index] = place
                self._reserved_until = self._now + RESERVED_FOR
            case events.Ruled(rules):
                self._rules = rules
                self._reconsider(self.rows)
            case events.Attached(surface, is_screen, messages_per_second):
                if is_screen:
                    self._screens.add(surface)
                else:
                    self._panels[surface] = Panel(self._now, step_for(messages_per_second))
                self._changed_at = self._now
                self._attend(surface, True)
            case events.Detached(surface):
                self._panels.pop(surface, None)
                self._screens.discard(surface)
                self._attend(surface, False)
            case events.Reopening(devices, under_way):
                self._attend(devices, under_way)
            case events.Lent(is_lent):
                self.attendance.set_lent(is_lent, self._now)
                self._reconsider(row for row in self.rows if row.queue)
            case events.PhoneOnCall(on_call):
                self.attendance.set_phone(on_call, self._now)
                self._reconsider(row for row in self.rows if row.queue)
            case Unsure(surface) if surface in self._panels:
                self._panels[surface].start_afresh(self._now)
            case Down(surface, control, shown, at) if surface in self._panels:
                self._changed_at = self._now
                if target := self._panels[surface].press(control, shown, at):
                    self._act(surface, target)
                    return surface if target.action is Action.SELECT else None
            case Up(surface, control, at) if surface in self._panels:
                if target := self._panels[surface].release(control, at):
                    self._act(surface, target)
            case Quiet(surface, at) if surface in self._panels:
                if target := self._panels[surface].settle(at):
                    self._act(surface, target)
            case Pressed(surface) if surface in self._screens and screens.is_live(self.rows, event):
                self._changed_at = self._now
                self._act_on_screen(event)
        return None

    # Agents

    def _hear(self, said: events.Said) -> None:
        row = self.rows.find(said.agent)
        if row is None and isinstance(said.news, messages.Describe | messages.Report | messages.Ask):
            row = self._open(said.agent)
        if row is None:
            if isinstance(said.news, messages.Ask):
                self._refuse(None, said.source, presentable(said.news.request, ()), NO_ROW)
            return
        # These two are what we have noticed ourselves, and are no signs of life.
        if not isinstance(said.news, (messages.Checkout, messages.Unheard)):
            row.heard = self._now
        if isinstance(said.news, messages.Describe) and row.is_described_by(said.news):
            return  # Every hook says this again. The row's expiry is worked out afresh when it falls due.
        self._touched.add(row)
        match said.news:
            case messages.Title() | messages.Work() | messages.Progress() | messages.Report() if (
                said.agent not in (row.conversation, row.lease)
            ):
                pass  # the row has gone on to another conversation
            case messages.Describe() | messages.Title() | messages.Checkout():
                before = row.label, row.cwd, row.clues
                row.describe(said.news)
                self._names_are_stale |= before != (row.label, row.cwd, row.clues)
            case messages.Work():
                row.working.hear_work(said.news, self._now)
            case messages.Progress():
                row.working.hear_progress(said.news, self._now)
            case messages.Unheard(reason):
                row.unheard = one_line(reason, LONGEST_SUMMARY)
            case messages.Report():
                self._report(row, said.news, said.source)
            case messages.Ask(request):
                self._ask(row, said.agent, said.source, request)
            case messages.Withdraw(request_id, to_keyboard):
                for pending in [each for each in row.queue if each.request.id == request_id]:
                    if pending.source == said.source:
                        self._close(row, pending, Ending.HANDED_BACK if to_keyboard else Ending.WITHDRAWN)
            case messages.Receipt(serial, delivered=False):
                self._offer_again(row, said.source, serial)
            case messages.End(linger):
                self._end(row, said.agent, linger)
        self._release_blocked(row)

    def _open(self, agent: AgentId, preferred: int | None = None) -> Row | None:
        place = self.rows.reserved_for(agent)
        preferred = self.rows.left_by(agent) if preferred is None else preferred
        index = place.index if place else self.rows.free_index(preferred)
        if index is None:
            self._effects.append(events.Refused(NO_ROW))
            return None
        row = Row(index, self._new_serial(), agent, self._now, self._now, Working(self._now))
        self.rows.add(row)
        self._touched.add(row)
        self._names_are_stale = True
        if place:
            row.take_over(place)
        return row

    def _restore(self, place: Place, quiet_for: float) -> None:
        self.rows.reserved[place.index] = place
        if row := self._open(place.names[-1]):
            for name in place.names:
                self.rows.name(row, name)
            row.heard -= quiet_for

    def _lease(self, event: events.Leased) -> None:
        row = self.rows.find(event.agent)
        if row is None and event.session:  # The agent's hooks may have reached a new daemon first.
            early = self.rows.find(event.session)
            row = early if early and not early.lease else None
        row = row or self._open(event.agent, event.row)
        if row is None:
            return
        self.rows.name(row, event.agent)
        row.lease, row.terminal, row.leaves_at, row.label = event.agent, event.terminal, None, ""
        self._touched.add(row)
        self._names_are_stale = True
        if event.session:
            self._join(event.session, row)

    def _join(self, agent: AgentId, row: Row) -> None:
        other = self.rows.find(agent)
        if other and other is not row:
            self._end(other, agent, linger=False)
        self.rows.name(row, agent)
        row.start_conversation(agent, self._now)
        self._names_are_stale = True
        if len(row.names) > MAX_NAMES:
            self._end(row, next(name for name in row.names if name not in (row.lease, agent)), linger=False)
        self._touched.add(row)

    def _report(self, row: Row, report: messages.Report, source: messages.Source | None) -> None:
        if report.state is State.IDLE and row.reported is State.SUCCESS:
            return
        if report.state is not row.reported:
            row.working.resume(self._now)
            (row.working.begin_turn if report.state in BUSY else row.working.end_turn)()
        if report.state is not row.reported or report.state is State.SUCCESS:
            row.since = self._now
            is_outdated = report.state is not State.IDLE or row.reported in WAITING
            row.message = "" if is_outdated else row.message
        if report.state is not State.IDLE:
            row.unread = report.state is State.SUCCESS
        elif row.may_have_ended:
            row.unread = True
        row.reported, row.may_have_ended = report.state, False
        row.message = one_line(report.message, 500) or row.message
        for order, name in messages.OFFERS.items():
            self._offer(row, Action(name), order, report.turn_for(order), source)

    def _offer(
        self,
        row: Row,
        action: Action,
        order: type[messages.TurnOrder],
        turn: str | None,
        source: messages.Source | None,
    ) -> None:
        old = row.offers.pop(action, None)
        # A script that reports from outside offers nothing, and takes Stop from no turn that is running.
        is_from_outside = (
            source is None and old and old.source and order is messages.Stop and row.reported is State.RUNNING
        )
        if old and (is_from_outside or (old.source, old.turn) == (source, turn)):
            row.offers[action] = old
        elif turn is not None:
            row.offers[action] = Offer(self._new_serial(), source, order, turn)

    def _offer_again(self, row: Row, source: messages.Source | None, serial: int) -> None:
        for offer in row.offers.values():
            if offer.taken and (offer.source, offer.serial) == (source, serial):
                offer.serial, offer.taken = self._new_serial(), False

    def _ask(self, row: Row, agent: AgentId, source: messages.Source | None, asked: Request) -> None:
        sent = Sent.of(asked)
        for earlier in [each for each in row.queue if (each.source, each.request.id) == (source, asked.id)]:
            if earlier.sent.digest == sent.digest:
                return
            # An answer names only the id, so the earlier one's would be taken for this one's.
            self._close(row, earlier, Ending.WITHDRAWN)
        request = presentable(asked, self._rules.hold)
        deadline = None if asked.timeout is None else self._now + asked.timeout
        pending = Pending(self._new_serial(), agent, source, request, self._now, deadline, sent)
        if reason := self._no_room_for(pending, row):
            self._effects.append(events.Refused(reason))
            self._refuse(row, source, request, reason)
            if request.prompt is Prompt.NONE or len(row.queue) >= MAX_REQUESTS:
                return
            # The agent's own prompt is up, so its row waits all the same. It keeps only a few words.
            stub = Request(asked.id, reason, question=asked.question, prompt=Prompt.SHOWN, rank=asked.rank)
            pending.request = presentable(stub, ())
            pending.sent, pending.handed_back, pending.deadline = sent._replace(options=()), True, None
        row.queue.append(pending)
        self._pending_count += 1
        self._pending_text += pending.size
        if pending.request.blocks and not (pending.answerable and self.attendance.attends(request)):
            self._close(row, pending, Ending.HANDED_BACK)

    def _no_room_for(self, pending: Pending, row: Row) -> str:
        if len(row.queue) >= MAX_REQUESTS:
            return f"{row.label or row.conversation.session} has {MAX_REQUESTS} requests pending"
        if self._pending_count >= MAX_PENDING:
            return _NO_REQUEST
        if self._pending_text + pending.size > MAX_PENDING_TEXT:
            return f"the pending requests would hold over {MAX_PENDING_TEXT:,} characters in all"
        return ""

    def _refuse(self, row: Row | None, source: messages.Source | None, request: Request, limit: str) -> None:
        answer = messages.Answer(request.id, Ending.HANDED_BACK, self._new_serial(), limit=limit)
        self._effects.append(events.Outcome(source, answer, self._who(row) if row else None, request))

    def _end(self, row: Row, agent: AgentId, linger: bool) -> None:
        self._touched.add(row)
        last = agent == row.lease or row.names == [agent]
        for pending in [each for each in row.queue if last or each.agent == agent]:
            self._close(row, pending, Ending.WITHDRAWN)
        if last and linger:
            row.lease, row.offers, row.leaves_at = None, {}, self._now + SUCCESS_SHOWN
        elif last:
            self._free(row)
        else:
            self.rows.unname(agent)
            self._effects.append(events.Forgotten(agent))
            if row.conversation == agent:
                row.start_conversation(row.lease or row.names[-1], self._now)
                self._names_are_stale = True
                self._report(row, messages.Report(State.IDLE), None)

    def _free(self, row: Row) -> None:
        self._effects += [events.Forgotten(name) for name in row.names]
        self.rows.remove(row)
        self._names_are_stale = True
        if row is self.selected:
            self.selected = None
        if not self.rows.on_page(self.page):
            self.page = 0

    def _who(self, row: Row) -> Who:
        self._rename()
        return views.who(row)

    def _rename(self) -> None:
        """One row's coming or going can change what the others are called."""
        if self._names_are_stale:
            self._names_are_stale = False
            for row, name in names_for(self.rows).items():
                if row.shown_name != name:
                    row.shown_name = name
                    self._changed.add(row)

    # Requests

    def _close(
        self,
        row: Row,
        pending: Pending,
        ending: Ending,
        surface: str | None = None,
        answer: messages.Answer | None = None,
    ) -> None:
        if not pending.handed_back:
            answer = answer or messages.Answer(pending.request.id, ending, pending.serial)
            self._effects.append(
                events.Outcome(pending.source, answer, self._who(row), pending.request, surface)
            )
        if ending in (Ending.EXPIRED, Ending.HANDED_BACK) and pending.request.prompt is not Prompt.NONE:
            if pending.hides_prompt:  # The agent's prompt opens behind any that are up already.
                row.queue.remove(pending)
                row.queue.append(pending)
            pending.handed_back, pending.deadline = True, None
        else:
            row.queue.remove(pending)
            self._pending_count -= 1
            self._pending_text -= pending.size
        row.guarded_until = self._now + GUARD
        row.working.resume(self._now)
        self._touched.add(row)

    def _hand_back(self, row: Row, requests: list[Pending], surface: str | None = None) -> None:
        for pending in requests:
            self._close(row, pending, Ending.HANDED_BACK, surface=surface)

    def _release_blocked(self, row: Row) -> None:
        """Behind a prompt that only the keyboard can answer, holding a hook would just hide the next one."""
        front = row.front
        if front and not front.answerable:
            self._hand_back(row, [each for each in row.queue if each.hides_prompt])

    # Presses

    def _act(
        self, surface: str, target: Target, reason: str = "", replies: tuple[FormReply, ...] = ()
    ) -> None:
        if target.action is Action.MORE:
            pages = sorted({row.page for row in self.rows})
            self.page = next((page for page in pages if page > self.page), pages[0])
            self.selected = None
            return
        row = next(row for row in self.rows if row.serial == target.row)
        self._touched.add(row)
        if target.action in ANSWERS:
            pending = next(each for each in row.queue if each.serial == target.serial)
            answer = pending.filled_in(replies) if replies else pending.chosen(target.choice, reason)
            self._close(row, pending, Ending.CHOSEN, surface, answer)
            self._release_blocked(row)
        elif offer := row.offers.get(target.action):
            offer.taken = True
            order = offer.order(offer.turn, offer.serial)
            self._effects.append(events.Outcome(offer.source, order, self._who(row), surface=surface))
        else:
            self.selected, row.unread = row, False
            if target.action is Action.GO_THERE:
                self._hand_back(row, [each for each in row.queue if each.hides_prompt], surface)
                self._effects.append(events.Raise(row.conversation, row.terminal))
            else:
                self._effects.append(events.Selected(row.conversation))

    def _act_on_screen(self, press: Pressed) -> None:
        """A screen has no selection, so browsing there leaves the grids as they are."""
        target = press.target
        row = next(row for row in self.rows if row.serial == target.row)
        self._touched.add(row)
        if target.action is Action.HAND_BACK:
            self._hand_back(row, [each for each in row.queue if each.serial == target.serial], press.surface)
            self._release_blocked(row)
        elif target.action in NAVIGATION:
            row.unread = False
            if target.action is Action.GO_THERE:
                self._effects.append(events.Raise(row.conversation, row.terminal))
        else:
            self._act(press.surface, target, press.reason, press.replies)

    # Time

    def _attend(self, name: str, present: bool) -> None:
        self.attendance.set_present(name, present, self._now)
        if not (self._panels or self._screens):
            self._reconsider(row for row in self.rows if row.queue)

    def _reconsider(self, rows: Iterable[Row]) -> None:
        """The rows' deadlines may have come nearer. Ageing a row works them out afresh."""
        for row in rows:
            self._deadlines.set(row, self._now)
        self._age_some()

    def _postpone(self, seconds: float) -> None:
        self.attendance.postpone(seconds)
        self._reserved_until += seconds
        for row in self.rows:
            for pending in row.queue:
                if pending.deadline is not None:
                    pending.deadline += seconds

    def _age_some(self) -> None:
        work = 0
        for row in self._deadlines.due(self._now):
            work += 1 + len(row.queue)
            self._age(row)
            if work >= AGED_PER_EVENT:
                return

    def _age(self, row: Row) -> None:
        now = self._now
        self._touched.add(row)
        for pending in list(row.queue):
            ends_at = self.ends_at(pending)
            if ends_at is not None and ends_at <= now:
                self._close(
                    row, pending, Ending.EXPIRED if ends_at == pending.deadline else Ending.HANDED_BACK
                )
        self._release_blocked(row)
        if row.reported is State.SUCCESS and now >= row.since + SUCCESS_SHOWN:
            row.reported = State.IDLE
        leaves_at = self._leaves_at(row)
        if leaves_at is not None and leaves_at <= now:
            for pending in list(row.queue):
                self._close(row, pending, Ending.WITHDRAWN)
            self._free(row)

    def _leaves_at(self, row: Row) -> float | None:
        if row.leaves_at is not None:
            return row.leaves_at
        if row.lease or row.watched or any(each.answerable for each in row.queue):
            return None
        return row.heard + self._rules.expire_after

    def _schedule(self, row: Row) -> None:
        times = [self._leaves_at(row), *map(self.ends_at, row.queue)]
        if row.guarded_until > self._now:
            times.append(row.guarded_until)
        if row.reported is State.SUCCESS:
            times.append(row.since + SUCCESS_SHOWN)
        due = min([time for time in times if time is not None] or [inf])
        self._deadlines.set(row, max(due, self._now + 1e-6) if row.names else inf)

    # Lights

    def _repaint(self, arm_rail_of: str | None = None) -> None:
        """With many agents most events are about another page, and those leave the grids alone."""
        now = self._now
        self._rename()
        if self._touched:
            self._follow_touched()
        if now >= self._repaint_at:
            self._paint_grids(arm_rail_of)
        quiet = self._rules.dim_after > 0 and now >= self._changed_at + self._rules.dim_after
        self._dimmed = quiet and not self._waiting

    def _follow_touched(self) -> None:
        touched, self._touched = self._touched, set()
        self._changed |= touched
        for row in touched:
            self._schedule(row)
            if row.names and row.waits:
                self._waiting.add(row)
            else:
                self._waiting.discard(row)
            if row.page != self.page and row.since == self._now:
                self._changed_at = self._now
            # A row that has gone may have taken its page with it.
            if row.page == self.page or row in self._peeked or not row.names:
                self._repaint_at = self._now
        if self._lights.get(MORE) != more_light(self.rows, self._waiting, self.page):
            self._repaint_at = self._now

    def _paint_grids(self, arm_rail_of: str | None) -> None:
        now = self._now
        lights = paint(self.rows, self._waiting, self.page, self.selected)
        if lights != self._lights:
            self._lights, self._changed_at = lights, now
        guarded = {row.serial for row in self.rows.on_page(self.page) if row.guarded_until > now}
        for surface, panel in self._panels.items():
            panel.follow_peek(self.rows, now)
            panel.show(lights, guarded, now, arm_rail=surface == arm_rail_of)
        self._peeked = [panel.peeked for panel in self._panels.values()]
        times = (time for panel in self._panels.values() for time in panel.deadlines(now))
        self._repaint_at = min((time for time in times if time > now), default=inf)
