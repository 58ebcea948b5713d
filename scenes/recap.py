"""What has happened, turn by turn, with what needs the user first."""

from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from scenes import views
from scenes.model import BUSY, HOST_MARK, ROWS_PER_PAGE, Record, State
from scenes.needs import Urgency, need_of
from scenes.rows import Row
from scenes.turns.result import last_paragraph, line_of
from scenes.views import TurnView
from scenes.words.masking import masked, masked_prose
from scenes.words.text import LONGEST_LABEL, one_line
from scenes.working import Stall

MOST_NAMED = 8  # in an error
LONGEST_SECRET = 10_000  # A private key can take many lines.

_ORDER = {urgency.name.lower(): urgency for urgency in Urgency}


class PastTurn(Struct, frozen=True, kw_only=True, gc=False):
    """A turn as it is stored, with the agent that had it."""

    host: str  # as in `AgentId`, so it says which machine may read it
    kind: str
    session: str
    name: str
    cwd: str
    message: str  # one line of its result
    record: Record


class Entry(Struct, frozen=True, kw_only=True, gc=False):
    """One line of a recap. It is a turn, or a row that has none."""

    id: str | None  # the turn's, by which its result can be had
    name: str
    kind: str
    host: str
    session: str
    cwd: str
    row: int | None  # None if it has departed
    state: State  # how the turn ended, or what its row is doing if it has not
    time: float  # when it ended or else began, in seconds since the epoch
    needs: str | None  # request, question, failure or result
    message: str  # what it asks, or one line of its result
    turn: TurnView | None
    stalled: Stall | None = None  # what holds its row up now


def entries_of(row: Row, epoch: float) -> list[Entry]:
    """What it is doing, if it is busy, and then its last turn. `epoch` makes its times those of the day."""
    who, need, is_busy = views.who(row), need_of(row), row.state in BUSY
    turn = row.open_turn if is_busy else row.turn
    risks = () if is_busy else row.unseen_risks  # Those of earlier turns are seen with the last one.
    first = Entry(
        id=turn.record.id if turn else None,
        name=who.name,
        kind=who.kind,
        host=who.host,
        session=who.id,
        cwd=who.cwd,
        row=row.index + 1,
        state=row.state,
        time=round(epoch + (need.since if need else row.since), 3),
        needs=need.name if need else None,
        message=views.brief(row) or row.message,
        turn=views.turn_view(turn.record, row.working.background, risks) if turn else None,
        stalled=row.working.stall,
    )
    if not row.turn:
        return [first]
    record = row.turn.record
    last = replace(first, id=record.id, state=record.state, time=record.ended, message=line_of(record))
    if not is_busy:
        return [last]
    return [first, replace(last, needs=None, turn=views.turn_view(record), stalled=None)]


def masked_line(row: Row, line: str) -> str:
    """A secret is known by its start, which the line of an answer may lack. So we mask before we cut."""
    answer = row.turn.record.result if row.turn else ""
    is_of_answer = line == last_paragraph(answer)
    return last_paragraph(masked_prose(answer[-LONGEST_SECRET:])) if is_of_answer else masked(line)


def of_rows(rows: Iterable[Row], epoch: float) -> list[Entry]:
    """Those that need the user are in the order of Next."""
    in_order = sorted(rows, key=lambda row: (not (need := need_of(row)), need))
    return [entry for row in in_order for entry in entries_of(row, epoch)]


def merged(live: Sequence[Entry], past: Iterable[PastTurn], since: float) -> list[Entry]:
    """First come the rows that need the user, then departed ones that do, and then the newest turns.

    A departed row needs its user for its last turn only, and not once another row has its name.
    """
    known = {entry.id for entry in live}
    by_session = {(entry.host, entry.kind, entry.session): entry.row for entry in live}
    by_name = {entry.name: entry.row for entry in live}
    needing = [entry for entry in live if entry.needs]
    rest = [entry for entry in live if not entry.needs and _is_news(entry, since)]
    left_behind: list[Entry] = []
    for turn in sorted(past, key=_time_of, reverse=True):
        if _time_of(turn) < since:
            break
        if turn.record.id not in known:
            agent = turn.host.partition(HOST_MARK)[0], turn.kind, turn.session
            is_last = agent not in by_session and turn.name not in by_name
            by_name.setdefault(turn.name, None)
            entry = entry_of(turn, by_session.setdefault(agent, None), is_last)
            (left_behind if entry.needs else rest).append(entry)
    left_behind.sort(key=lambda entry: (_ORDER[entry.needs or ""], entry.time))
    rest.sort(key=lambda entry: entry.time, reverse=True)
    return needing + left_behind + rest


def entry_of(turn: PastTurn, row: int | None, is_last: bool) -> Entry:
    record, needs = turn.record, None
    if is_last and not record.seen and record.state not in BUSY:
        is_a_result = (record.state is State.SUCCESS and turn.message) or record.risky
        needs = "failure" if record.state is State.ERROR else "result" if is_a_result else None
    return Entry(
        id=record.id,
        name=turn.name,
        kind=turn.kind,
        host=turn.host.partition(HOST_MARK)[0],
        session=turn.session,
        cwd=turn.cwd,
        row=row,
        state=record.state,
        time=_time_of(turn),
        needs=needs,
        message=turn.message,
        turn=views.turn_view(record),
    )


def _is_news(entry: Entry, since: float) -> bool:
    return entry.state in BUSY or (entry.id is not None and entry.time >= since)


def _time_of(turn: PastTurn) -> float:
    return turn.record.ended or turn.record.began or 0.0


def called_exactly(entries: Sequence[Entry], which: str) -> list[Entry]:
    """By the number of its row, or else by its name or its conversation's id."""
    by_number = [entry for entry in entries if entry.row and str(entry.row) == which]
    wanted = which.casefold()
    return by_number or [
        entry for entry in entries if wanted == entry.name.casefold() or which == entry.session
    ]


def _places_of(entry: Entry) -> list[str]:
    """Its row as `status` and the bar write it."""
    if not entry.row:
        return []
    page, scene = (number + 1 for number in divmod(entry.row - 1, ROWS_PER_PAGE))
    return [f"p{page} s{scene}", f"p{page}s{scene}", f"s{scene}" if page == 1 else f"{page}.{scene}"]


def chosen(entries: Sequence[Entry], which: str | None) -> Entry:
    """The first entry of the one agent that is meant. Raises LookupError, with the reason."""
    if which is None:
        if not (needing := [entry for entry in entries if entry.needs]):
            raise LookupError("nothing needs you; name a row, or see `cuelight recap`")
        return needing[0]
    wanted = which.casefold()
    # A number that names no row must not find a part of some other name.
    in_name = [
        entry for entry in entries if wanted and not wanted.isdigit() and wanted in entry.name.casefold()
    ]
    found = called_exactly(entries, which) or [entry for entry in in_name if entry.row] or in_name
    found = found or [entry for entry in entries if wanted in _places_of(entry)]
    names = list(dict.fromkeys(entry.name for entry in found))
    if not found:
        raise LookupError(f'no row matches "{one_line(which, LONGEST_LABEL)}"; `cuelight recap` lists them')
    if len(names) > 1 and not (exact := [entry for entry in found if entry.name == which]):
        raise LookupError(
            f"several rows match: {', '.join(names[:MOST_NAMED])}; give a number or a whole name"
        )
    return exact[0] if len(names) > 1 else found[0]
