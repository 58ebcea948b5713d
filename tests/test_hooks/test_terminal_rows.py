"""Which row each of a terminal's conversations has."""

from hooks.plugin.terminal_rows import MOST_FINISHED, TerminalRows
from scenes.messages import Answer, Ask, Cue, End, Receipt, Report, Withdraw
from scenes.model import Ending, Request, State


class Row:
    id, is_attached = "", False

    def __init__(self):
        self.conversation, self.state, self.asks, self.receipts = "", None, set(), []

    def note_first_word(self):
        pass

    def cover(self, session):
        self.conversation = session

    def uncover(self, session):
        self.conversation = ""

    def say(self, news, source=None):
        self.obey = source or self.obey
        match news:
            case Report(state):
                self.state = state
            case Ask(request):
                self.asks.add(request.id)
            case Withdraw(request_id):
                self.asks.remove(request_id)
            case Receipt():
                self.receipts.append(news)


class Terminal:
    def __init__(self):
        self.rows, self.orders = [], []
        self.places = TerminalRows(
            lambda *_: self.rows.append(Row()) or self.rows[-1], lambda row, end: self.rows.remove(row)
        )

    def say(self, conversation, *news):
        for each in news:
            self.places.say(conversation, each, self.orders.append)

    def prompt(self, conversation):
        self.places.bring_forward(conversation)
        self.say(conversation, Report(State.RUNNING))

    @property
    def shown(self):
        return [(row.conversation, row.state, row.asks) for row in self.rows]


def test_a_request_moves_with_its_conversation_and_back():
    terminal = Terminal()
    terminal.prompt("old")
    terminal.say("old", Ask(Request("r", "ls")))
    terminal.prompt("new")
    assert terminal.shown == [("new", "running", set()), ("old", "running", {"r"})]
    terminal.say("new", Report(State.SUCCESS))
    terminal.prompt("old")
    assert terminal.shown == [("old", "running", {"r"})]


def test_a_finished_one_stays_until_the_next_prompt():
    terminal = Terminal()
    terminal.prompt("old")
    terminal.prompt("new")
    terminal.say("old", Report(State.ERROR))
    assert terminal.shown[1] == ("old", "error", set())
    terminal.prompt("new")
    assert len(terminal.rows) == 1


def test_turning_to_no_conversation_empties_the_row_and_keeps_a_result_out_of_sight():
    terminal = Terminal()
    terminal.prompt("old")
    terminal.prompt("new")
    terminal.say("old", Report(State.ERROR))
    terminal.say("new", Ask(Request("r", "ls")))
    terminal.places.show("")
    assert [shown[1:] for shown in terminal.shown] == [("idle", set()), ("error", set()), ("running", {"r"})]


def test_a_server_gives_each_conversation_a_row_and_keeps_only_the_latest_that_have_finished():
    server = Terminal()
    server.say("waiting", Ask(Request("r", "ls")))
    for name in map(str, range(20)):
        server.say(name, Report(State.RUNNING), Report(State.ERROR))
    assert [row.conversation for row in server.rows] == ["waiting", *map(str, range(19 - MOST_FINISHED, 20))]


def test_an_attached_terminal_shows_anothers_request_only_once_it_turns_to_that():
    terminal = Terminal()
    terminal.places.terminal_row().is_attached = True
    terminal.prompt("ours")
    terminal.say("theirs", Report(State.RUNNING), Ask(Request("r", "ls")))
    assert terminal.shown == [("ours", "running", set())]
    terminal.places.show("theirs")
    assert terminal.shown == [("theirs", "running", {"r"}), ("ours", "running", set())]


def test_a_receipt_goes_back_through_the_row_that_gave_the_order():
    terminal = Terminal()
    terminal.prompt("old")
    terminal.say("old", Ask(Request("r", "ls")))
    answer, first = Answer("r", Ending.CHOSEN, 7, 1), terminal.rows[0]
    first.obey(answer)
    first.obey(Answer("unknown", Ending.CHOSEN, 8, 0))
    terminal.prompt("new")
    terminal.say("old", Receipt(7, later=True), Receipt(7))
    assert terminal.orders == [answer]
    assert first.receipts == [Receipt(8, False), Receipt(7, later=True), Receipt(7)]


def test_a_second_pipe_for_one_conversation_is_not_heard():
    terminal = Terminal()
    terminal.prompt("one")
    terminal.places.say("one", Ask(Request("r", "ls")), print)
    terminal.places.say("one", End(), print)
    assert terminal.shown == [("one", "running", set())]


def test_a_terminal_that_dies_in_mid_turn_does_not_go_back_to_an_earlier_conversation():
    terminal = Terminal()
    terminal.prompt("earlier")
    terminal.say("earlier", Report(State.SUCCESS))
    terminal.prompt("front")
    for conversation in "front", "earlier":
        terminal.places.lose(conversation, terminal.orders.append, to_hooks=True)
    assert [row.state for row in terminal.rows] == [State.RUNNING]


def test_a_cue_reaches_only_the_conversation_on_screen():
    terminal = Terminal()
    terminal.prompt("hidden")
    terminal.prompt("front")
    for name in "hidden", "front":
        terminal.say(name, Report(State.SUCCESS, cue=name))
    for receipt, name in enumerate(("hidden", "front")):
        terminal.rows[0].obey(Cue(name, receipt, "Continue"))
    assert [cue.turn for cue in terminal.orders] == ["front"]
    assert terminal.rows[0].receipts == [Receipt(0, delivered=False)]
