"""Tells screens and the decision log of each outcome at once, and later whether it was delivered."""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from cuelight import decision_log
from cuelight.daemon.clients.leases import Leases
from cuelight.daemon.hub import Hub
from cuelight.daemon.storage.log_writer import Line, LogWriter
from cuelight.decision_log import Entry
from cuelight.protocol.wire import Trouble
from hooks.options import LONGEST_WAIT
from scenes.events import Effect, Outcome, Said
from scenes.messages import OFFERS, Answer, Cue, Order, Receipt, Source, Stop
from scenes.model import LONGEST_SUMMARY, Ending, Request, RequestKind
from scenes.screens import PastDecision
from scenes.words.commands import own_words
from scenes.words.masking import MASK, lists_a_files_content, masked_for_storing, names_a_secret
from scenes.words.text import LONGEST_LABEL, block, cut, one_line
from surface.clock import now

ANSWER_TIMEOUT = 5.0
STOP_TIMEOUT = 3600.0  # An agent may be able to stop only at its next tool call.
LONGEST_DETAIL = 4000


class _Unconfirmed(NamedTuple):
    entry: Entry
    source: Source | None
    until: float
    line: Line[Entry] | None  # None if it is not logged


class Recorder:
    def __init__(self, hub: Hub, leases: Leases, is_on: Callable[[], bool]) -> None:
        self._hub, self._leases, self._is_on = hub, leases, is_on
        self._unconfirmed: dict[int, _Unconfirmed] = {}
        self._writer = LogWriter()
        with suppress(OSError):
            hub.recent.extend(map(_past, decision_log.read_latest() if is_on() else []))
        hub.on_effect.append(self._record)
        hub.on_receipt.append(self._confirm)

    @property
    def trouble(self) -> Trouble | None:
        return self._writer.trouble

    async def run(self) -> None:
        while True:
            await self._hub.beat()
            self._writer.write()
            for receipt, waiting in list(self._unconfirmed.items()):
                if self._leases.is_suspended(waiting.source):
                    # The launcher will carry the order out after `fg`.
                    until = max(waiting.until, now() + ANSWER_TIMEOUT)
                    self._unconfirmed[receipt] = waiting._replace(until=until)
                elif waiting.until < now():
                    self._settle(receipt, delivered=False)

    def close(self) -> None:
        self._hub.on_effect.remove(self._record)
        for receipt in list(self._unconfirmed):
            self._settle(receipt, delivered=False)
        self._writer.close()

    def _record(self, outcome: Effect) -> None:
        if not isinstance(outcome, Outcome):
            return
        order, request = outcome.order, outcome.request
        entry = Entry(
            time=datetime.now(UTC), type="request" if isinstance(order, Answer) else OFFERS[type(order)]
        )
        if outcome.agent:
            entry.host, entry.kind, entry.id, entry.label, entry.cwd, entry.name = outcome.agent
        if surface := self._hub.surfaces.get(outcome.surface or ""):
            entry.surface = f"{surface.kind}: {surface.name}"
        if isinstance(order, Answer) and request:
            entry.ending = order.ending
            entry.choice = order.choice and one_line(order.choice, 120)
            entry.tool, entry.summary, entry.question = request.tool, request.summary, request.question
            entry.reason = order.reason and block(order.reason, LONGEST_DETAIL)
        if isinstance(order, Cue):
            entry.summary = one_line(order.text, LONGEST_SUMMARY)
        self._hub.recent.append(_past(entry, order.receipt))
        is_a_press, line = entry.ending is Ending.CHOSEN, None
        if self._is_on() and outcome.source not in self._leases.demos:
            # The writer's thread does the masking, so that many endings at once do not keep the loop busy.
            line = self._writer.add(partial(_for_storing, entry, request, order), is_a_press)
        if is_a_press:
            until = now() + (STOP_TIMEOUT if isinstance(order, Stop) else ANSWER_TIMEOUT)
            self._unconfirmed[order.receipt] = _Unconfirmed(entry, outcome.source, until, line)

    def _confirm(self, said: Said) -> None:
        assert isinstance(said.news, Receipt)
        waiting = self._unconfirmed.get(said.news.receipt)
        if waiting and waiting.source == said.source and said.news.later:
            self._unconfirmed[said.news.receipt] = waiting._replace(until=now() + LONGEST_WAIT)
        elif waiting and waiting.source == said.source:
            self._settle(said.news.receipt, said.news.delivered, one_line(said.news.reason, LONGEST_SUMMARY))

    def _settle(self, receipt: int, delivered: bool, reason: str | None = None) -> None:
        waiting, recent = self._unconfirmed.pop(receipt), self._hub.recent
        for position in [at for at, each in enumerate(recent) if each.serial == receipt]:
            recent[position] = replace(recent[position], delivered=delivered, why=reason)
            self._hub.announce_change()
        if waiting.line:
            self._writer.confirm(waiting.line, delivered)


def _for_storing(entry: Entry, request: Request | None, order: Order) -> Entry:
    if isinstance(order, Cue):
        text = masked_for_storing(block(order.text, LONGEST_DETAIL))
        return replace(entry, summary=one_line(text, LONGEST_SUMMARY), detail=text)
    if not (request and isinstance(order, Answer)):
        return entry
    # Inside the quotes of a shell that wraps a command, its own quotes are too mangled to find a file by.
    has_secret = (brief := masked_for_storing(request.brief)) != request.brief
    is_typed_secret = any(reply.text for reply in order.replies or ()) and any(
        map(names_a_secret, [request.summary, *(question.text for question in request.form)])
    )
    return replace(
        entry,
        summary=brief if has_secret else masked_for_storing(request.summary),
        detail=_stored_detail(request),
        choice=MASK if is_typed_secret else entry.choice and masked_for_storing(entry.choice),
        reason=entry.reason and masked_for_storing(entry.reason),
    )


def _stored_detail(request: Request) -> str:
    if request.kind in (RequestKind.EDIT, RequestKind.TOOL) or lists_a_files_content(request.detail):
        return ""
    text = "\n\n".join(filter(None, (request.command, request.detail)))
    # A wrapped command can span lines, and what follows it is a blank line and the tool's other arguments.
    first, gap, rest = text.rpartition("\n\n") if own_words(text) == text else (text, "", "")
    return masked_for_storing(cut(own_words(first) + gap + rest, LONGEST_DETAIL))


def _past(entry: Entry, serial: int = 0) -> PastDecision:
    """An entry may come from a file that has been edited, so its text is made safe again."""
    return PastDecision(
        serial=serial,
        time=entry.time.timestamp(),
        type=entry.type,
        label=one_line(entry.label, LONGEST_LABEL),
        summary=one_line(entry.summary, LONGEST_SUMMARY),
        ending=entry.ending,
        choice=entry.choice and one_line(entry.choice, LONGEST_SUMMARY),
        reason=entry.reason and one_line(entry.reason, LONGEST_SUMMARY),
        surface=entry.surface and one_line(entry.surface.partition(": ")[2], LONGEST_LABEL),
        delivered=entry.delivered,
        name=one_line(entry.name or entry.label, 4 * LONGEST_LABEL),
        is_question=entry.question,
    )
