"""What a press does, with the page and the selection that presses move.

A choice comes only from `act`, for a target that the pressed surface showed and that is still live.
"""

from scenes import events
from scenes.board.ledger import Ledger
from scenes.board.requests import Requests
from scenes.frame import ANSWERS, Action, Target
from scenes.model import Ending
from scenes.needs import Round
from scenes.rows import Row
from scenes.touches import Pressed


class Actions:
    def __init__(self, ledger: Ledger, requests: Requests) -> None:
        self.page = 0
        self.selected: Row | None = None
        self.round = Round()
        self._ledger, self._rows, self._requests = ledger, ledger.rows, requests

    def forget(self, row: Row) -> None:
        """It has left the board, and may have taken its page with it."""
        if row is self.selected:
            self.selected = None
        if not self._rows.on_page(self.page):
            self.page = 0

    def act(self, surface: str, target: Target, typed: Pressed | None = None) -> None:
        """`typed` is the press, if it is from a screen."""
        if target.action is Action.MORE:
            pages = sorted({row.page for row in self._rows})
            self.page = next((page for page in pages if page > self.page), pages[0])
            self.selected = None
            return
        if target.action is Action.NEXT:
            self.go_to_next(surface)
            return
        row = next(row for row in self._rows if row.serial == target.row)
        self._ledger.touched.add(row)
        match target.action:
            case Action.STOP | Action.RETRY | Action.CUE:
                is_cue = target.action is Action.CUE
                text = typed.text if typed else self._ledger.rules.cues[target.choice] if is_cue else ""
                source, order = row.offers.take(target.action, text)
                self._ledger.effects.append(
                    events.Outcome(source, order, self._ledger.who(row), surface=surface)
                )
            case Action.SEE | Action.MARK_UNREAD:
                self._ledger.mark(row, seen=target.action is Action.SEE)
            case Action.SELECT:
                self.selected = row
                self._ledger.effects.append(events.Selected(row.conversation))
            case Action.GO_THERE if typed:  # A screen has no selection, and has a button to hand back.
                self._go_there(row)
            case Action.GO_THERE:
                self.selected = row
                self._requests.show_prompts(row, surface)
                self._go_there(row)
            case Action.HAND_BACK:
                self._requests.hand_back(
                    row, [each for each in row.queue if each.serial == target.serial], surface
                )
                self._requests.release_blocked(row)
            case _:
                assert target.action in ANSWERS
                pending = next(each for each in row.queue if each.serial == target.serial)
                reason, replies = (typed.reason, typed.replies) if typed else ("", ())
                answer = pending.filled_in(replies) if replies else pending.chosen(target.choice, reason)
                self._requests.close(row, pending, Ending.CHOSEN, surface, answer)
                self._requests.release_blocked(row)

    def _go_there(self, row: Row, begins_round: bool = False, by_key: bool = False) -> None:
        self._ledger.mark(row, seen=True)
        self._ledger.effects.append(events.Raise(row.conversation, row.terminal, begins_round, by_key))

    def go_to_next(self, surface: str | None) -> None:
        """From a grid, a request stays for the rail to answer. From a key, its prompt must be there."""
        tour, is_away = self.round, self.round.is_under_way(self._ledger.now)
        if self._ledger.needs.by_row:
            if not is_away:
                tour.begin(self.page, self.selected)
            row = tour.visit(self._ledger.needs.by_row, self._ledger.now)
            if not surface:
                self._requests.show_prompts(row, None)
            self._go_there(row, begins_round=not is_away, by_key=not surface)
            if surface:
                self.page, self.selected = row.page, row
                self._ledger.effects.append(events.Selected(row.conversation, by_next=True))
        elif is_away:
            tour.end()
            self._ledger.effects.append(events.GoBack())
            if surface:
                self.selected = next((row for row in self._rows if row.serial == tour.selected), None)
                self.page = tour.page if self._rows.on_page(tour.page) else 0
