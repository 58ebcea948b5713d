"""What the shared session offers and records for every agent, from neutral events."""

import msgspec
import pytest

from cuelight.protocol import wire
from hooks.sessions.events import Asked, Busy, Offered, TurnEnded, TurnStarted, Waiting, WorkStarted
from hooks.sessions.session import RETRY_TEXT, USAGE_LIMIT, Session
from scenes.messages import (
    Change,
    Changed,
    Cue,
    Prompted,
    Quota,
    Ran,
    Receipt,
    Report,
    Retry,
    Stalled,
    Window,
)
from scenes.model import Request, State


class Agent:
    def __init__(self, ending=State.ERROR):
        self.news, self.cues = [], []
        self.session = Session(self.news.append)
        self.tell(Offered(Cue, self.cues.append), TurnStarted())
        self.tell(TurnEnded(ending))

    def tell(self, *events):
        self.session.hear(*events)
        self.session.publish()

    def last(self, kind):
        return [each for each in self.news if isinstance(each, kind)][-1]


@pytest.mark.parametrize("ending", [State.IDLE, State.SUCCESS, State.CANCELLED, State.ERROR])
def test_an_idle_agent_takes_a_cue_and_a_failed_one_retry(ending):
    report = Agent(ending).last(Report)
    assert report.cue and bool(report.retry) == (ending is State.ERROR)


def test_one_moment_takes_one_order_and_another_only_if_that_was_not_delivered():
    agent = Agent()
    offer = agent.last(Report)
    agent.session.obey(Retry(offer.retry, 1))
    agent.session.obey(Cue(offer.cue, 2, "again"))
    agent.tell()
    assert [cue.text for cue in agent.cues] == [RETRY_TEXT]
    assert (agent.last(Receipt).receipt, agent.last(Receipt).delivered, agent.last(Report).cue) == (
        2,
        False,
        None,
    )
    agent.session.confirm(1, False)
    agent.tell()
    assert agent.last(Report) == offer


@pytest.mark.parametrize(
    "meanwhile",
    [
        [TurnStarted()],
        [TurnStarted(), TurnEnded(State.SUCCESS)],
        [TurnEnded(State.SUCCESS)],
        [Busy(True)],
        [WorkStarted("kid", is_subagent=True)],
        [Waiting(State.WAITING_FOR_REPLY)],
        [Asked(Request("plan", "Implement it?"))],
        [Offered(Cue, None)],
    ],
    ids=repr,
)
def test_a_cue_for_a_moment_that_has_passed_is_refused(meanwhile):
    agent = Agent()
    late = Cue(agent.last(Report).cue, 1, "go")
    agent.session.hear(*meanwhile)
    agent.session.obey(late)
    assert (agent.cues, agent.last(Receipt).delivered) == ([], False)


def test_the_row_hears_of_a_turn_after_its_start_and_before_its_result():
    agent = Agent()
    agent.news.clear()
    agent.tell(TurnStarted(), Prompted("go"))
    agent.tell(Ran("make"), TurnEnded(State.SUCCESS))
    assert list(map(type, agent.news)) == [Report, Prompted, Ran, Report]


def test_a_failure_at_a_full_window_says_when_that_ends_until_the_next_turn():
    agent = Agent()
    agent.tell(
        TurnStarted(), Quota((Window("5h", 1, 900.0), Window("week", 0.4, 5000.0))), Stalled("retrying")
    )
    agent.tell(TurnEnded(State.ERROR))
    assert agent.news[-2] == Stalled(USAGE_LIMIT, 900.0)
    agent.tell(TurnStarted())
    assert agent.last(Stalled) == Stalled()


def test_a_huge_turn_fits_through_the_socket():
    agent, long = Agent(), "x" * 1_000_000
    files = tuple(Change(f"{long}{number}" if number < 5 else str(number), 1) for number in range(3000))
    agent.tell(TurnStarted(), Prompted(long), Ran(long, long), Changed(files, is_whole=True))
    agent.tell(TurnEnded(State.SUCCESS, f"{long} Well?"))
    heard = [wire.read_upward(msgspec.json.encode(each)) for each in agent.news]
    changes = [each for each in heard if isinstance(each, Changed)]
    assert len({file.path for each in changes for file in each.files}) == 3000
    assert [each for each in changes if each.is_whole] == changes[:1]
    assert heard[-1].message.endswith("Well?")


@pytest.mark.parametrize(("ending", "after"), [(State.ERROR, State.ERROR), (State.SUCCESS, State.IDLE)])
def test_only_a_failure_outlasts_work_that_is_no_turn(ending, after):
    agent = Agent(ending)
    agent.tell(Busy(True))
    assert agent.last(Report).state is State.RUNNING
    agent.tell(Busy(False))
    assert (agent.last(Report).state, bool(agent.last(Report).retry)) == (after, ending is State.ERROR)
