"""The life of a request. Every transition of one is here.

Invariants:
- A request has exactly one ending, reported by `close` to the source that asked.
- Nothing that blocks an agent outlives its timeout or its grace period by more than a few events.
"""

from scenes import events, messages
from scenes.board.attendance import Attendance
from scenes.board.ledger import Ledger
from scenes.grid import presses
from scenes.model import MAX_PENDING, MAX_PENDING_TEXT, MAX_REQUESTS, AgentId, Ending, Prompt, Request
from scenes.rows import Pending, Row, Sent
from scenes.words.presenting import presentable

NO_REQUEST = f"{MAX_PENDING:,} requests are pending in all"


class Requests:
    def __init__(self, ledger: Ledger, attendance: Attendance) -> None:
        self._ledger, self._attendance = ledger, attendance
        self._pending_count = self._pending_text = 0

    @property
    def are_at_their_limit(self) -> bool:
        return self._pending_count >= MAX_PENDING

    def ends_at(self, pending: Pending) -> float | None:
        """When the request will stop waiting for a press, if nothing changes."""
        if pending.deadline is None:
            return None
        hands_back_at = self._attendance.hands_back_at(pending.request, pending.since)
        return pending.deadline if hands_back_at is None else min(pending.deadline, hands_back_at)

    def ask(self, row: Row, agent: AgentId, source: messages.Source | None, asked: Request) -> None:
        sent = Sent.of(asked)
        for earlier in [each for each in row.queue if (each.source, each.request.id) == (source, asked.id)]:
            if earlier.sent.digest == sent.digest:
                return
            # An answer names only the id, so the earlier one's would be taken for this one's.
            self.close(row, earlier, Ending.WITHDRAWN)
        request = presentable(asked, self._ledger.rules.hold)
        deadline = None if asked.timeout is None else self._ledger.now + asked.timeout
        pending = Pending(self._ledger.new_serial(), agent, source, request, self._ledger.now, deadline, sent)
        if reason := self._no_room_for(pending, row):
            self._ledger.effects.append(events.Refused(reason))
            self.refuse(row, source, request, reason)
            if request.prompt is Prompt.NONE or len(row.queue) >= MAX_REQUESTS:
                return
            # The agent's own prompt is up, so its row waits all the same. It keeps only a few words.
            stub = Request(asked.id, reason, question=asked.question, prompt=Prompt.SHOWN, rank=asked.rank)
            pending.request = presentable(stub, ())
            pending.sent, pending.handed_back, pending.deadline = sent._replace(options=()), True, None
        row.queue.append(pending)
        self._pending_count += 1
        self._pending_text += pending.size
        if pending.request.blocks and not (pending.answerable and self._attendance.attends(request)):
            self.close(row, pending, Ending.HANDED_BACK)

    def _no_room_for(self, pending: Pending, row: Row) -> str:
        if len(row.queue) >= MAX_REQUESTS:
            return f"{row.label or row.conversation.session} has {MAX_REQUESTS} requests pending"
        if self.are_at_their_limit:
            return NO_REQUEST
        if self._pending_text + pending.size > MAX_PENDING_TEXT:
            return f"the pending requests would hold over {MAX_PENDING_TEXT:,} characters in all"
        return ""

    def refuse(self, row: Row | None, source: messages.Source | None, request: Request, limit: str) -> None:
        answer = messages.Answer(request.id, Ending.HANDED_BACK, self._ledger.new_serial(), limit=limit)
        self._ledger.effects.append(
            events.Outcome(source, answer, self._ledger.who(row) if row else None, request)
        )

    def close(
        self,
        row: Row,
        pending: Pending,
        ending: Ending,
        surface: str | None = None,
        answer: messages.Answer | None = None,
    ) -> None:
        if not pending.handed_back:
            answer = answer or messages.Answer(pending.request.id, ending, pending.serial)
            self._ledger.effects.append(
                events.Outcome(pending.source, answer, self._ledger.who(row), pending.request, surface)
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
        row.guarded_until = self._ledger.now + presses.GUARD
        row.working.resume(self._ledger.now)
        self._ledger.touched.add(row)

    def hand_back(self, row: Row, requests: list[Pending], surface: str | None = None) -> None:
        for pending in requests:
            self.close(row, pending, Ending.HANDED_BACK, surface=surface)

    def show_prompts(self, row: Row, surface: str | None) -> None:
        self.hand_back(row, [each for each in row.queue if each.hides_prompt], surface)

    def release_blocked(self, row: Row) -> None:
        """Behind a prompt that only the keyboard can answer, holding a hook would just hide the next one."""
        front = row.front
        if front and not front.answerable:
            self.hand_back(row, [each for each in row.queue if each.hides_prompt])

    def withdraw(self, row: Row, news: messages.Withdraw, source: messages.Source | None) -> None:
        for pending in [each for each in row.queue if (each.source, each.request.id) == (source, news.id)]:
            self.close(row, pending, Ending.HANDED_BACK if news.to_keyboard else Ending.WITHDRAWN)

    def age(self, row: Row) -> None:
        for pending in list(row.queue):
            ends_at = self.ends_at(pending)
            if ends_at is not None and ends_at <= self._ledger.now:
                self.close(
                    row, pending, Ending.EXPIRED if ends_at == pending.deadline else Ending.HANDED_BACK
                )
        self.release_blocked(row)
