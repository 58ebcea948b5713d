"""Which row a hook's event belongs to, with a real board and no processes."""

import json
from itertools import count
from pathlib import Path

import pytest

from hooks.claude.payload import ClaudePayload
from hooks.claude.router import AgentRouter
from hooks.routing.conversations import Board
from hooks.routing.launchers import Launcher
from hooks.sessions.feed import Observed
from hooks.system import System
from scenes.events import Forgotten, Joined, Leased
from scenes.model import AgentId
from tests.rig.calls import Call
from tests.simulation.machine import Process
from tests.test_scenes.table import Table

LAUNCHER_PID = 10

_marks = count()


def named(session):
    return AgentId("", "claude", session)


class Processes(System):
    """`roles` stands for the status files."""

    def __init__(self):
        super().__init__()
        self.roles, self.processes = {}, {}

    def start(self, pid, parent=None):
        return self.processes.setdefault(pid, Process(self, pid, "claude", parent))

    def process(self, pid):
        return self.processes.get(pid)

    def read_tail(self, path, size):
        role = self.roles.get(pid := int(Path(path).stem))
        return json.dumps({"pid": pid} | role).encode() if role else b""


class Machine(Table):
    def __init__(self):
        self.system, self.dead = Processes(), set()
        super().__init__()
        self.router = AgentRouter("claude", Board(self.board.rows, self.apply), self.system)
        self.conversations, self.roles = self.router.conversations, self.system.roles

    def apply(self, event):
        for effect in self.board.apply(event, self.now):
            if isinstance(effect, Forgotten):
                self.router.forget(effect.agent)

    def kill(self, pid):
        self.system.start(pid).kill()
        self.dead.add(pid)

    def launch(self, lease):
        self.apply(Leased(named(lease)))
        self.router.add_launcher(launcher := Launcher(named(lease), LAUNCHER_PID))
        return launcher

    def hook(self, session, pid, event="UserPromptSubmit", lease="", launched=None, job="", **fields):
        """Returns the name that hears it, if any does. A process with a lease is a child of the launcher."""
        parent = self.system.start(LAUNCHER_PID) if lease and not job else None
        variables = {
            "CLAUDE_PID": str(pid),
            "CUELIGHT_LEASE": lease,
            "CLAUDE_JOB_DIR": job,
            "HOME": "/nowhere",
        }
        call = Call(launched=bool(lease) if launched is None else launched, variables=variables)
        call.process = Process(
            self.system, 99, "relay", None if pid in self.dead else self.system.start(pid, parent)
        )
        payload = ClaudePayload(
            event, session, cwd="/shop", session_title=(mark := str(next(_marks))), **fields
        )
        self.router.hear(payload, call)
        return next((row.conversation.session for row in self.board.rows if row.clues.title == mark), None)

    @property
    def rows(self):
        return {row.scene: row.conversation.session for row in self.board.rows}


@pytest.fixture
def machine():
    return Machine()


def test_a_launchers_agent_takes_its_row_and_an_agent_below_that_gets_another(machine):
    machine.launch("a")
    machine.hook("outer", 11, lease="a")
    machine.hook("inner", 12, lease="a", launched=False)
    assert machine.rows == {1: "outer", 2: "inner"}


def test_installed_hooks_are_not_heard_beside_a_launchers(machine):
    machine.launch("a")
    assert machine.hook("s", 11, "SessionStart", lease="a", launched=False) is None
    assert machine.hook("s", 11, "SessionStart", lease="a") == "s"
    assert machine.hook("s", 11, lease="a", launched=False) is None
    assert machine.rows == {1: "s"}


def test_a_covered_conversation_is_not_heard_until_its_row_has_gone(machine):
    machine.hook("s", 11)
    machine.conversations.cover(named("s"))
    assert machine.hook("s", 11) is None
    machine.conversations.end(named("s"))
    assert machine.hook("s", 11) == "s"


def test_the_next_conversation_of_a_process_inherits_its_row(machine):
    machine.hook("first", 20)
    machine.hook("old", 11)
    machine.conversations.end(named("first"))
    machine.hook("old", 11, "SessionEnd", reason="clear")
    machine.hook("new", 11, "SessionStart")
    assert machine.rows == {2: "new"}
    machine.hook("new", 11, "SessionEnd", reason="other")
    assert machine.rows == {}


@pytest.mark.parametrize("lease", ["", "a"])
def test_a_late_hook_of_a_cleared_conversation_takes_no_row_until_that_is_resumed(machine, lease):
    if lease:
        machine.launch(lease)
    machine.hook("old", 11, lease=lease)
    machine.hook("old", 11, "SessionEnd", lease=lease, reason="clear")
    machine.hook("new", 11, "SessionStart", lease=lease)
    assert machine.hook("old", 11, "PostToolUse", lease=lease) is None
    assert machine.rows == {1: "new"}
    machine.hook("new", 11, "SessionEnd", lease=lease, reason="resume")
    machine.hook("old", 11, "SessionStart", lease=lease)
    assert machine.hook("old", 11, "PostToolUse", lease=lease) == "old"


def test_a_status_brings_a_row_up_to_date_until_a_hook_has_been_heard(machine):
    machine.launch("a")
    machine.apply(Joined(named("old"), named("a")))
    assert machine.conversations.catch_up(named("old"), "new") == named("new")
    assert machine.rows == {1: "new"}
    assert machine.hook("newer", 11, lease="a") == "newer"
    assert machine.conversations.catch_up(named("newer"), "new") == named("newer")
    assert machine.rows == {1: "newer"}


def test_what_a_launcher_read_earlier_does_not_displace_a_covered_conversation(machine):
    launcher = machine.launch("a")
    machine.router.show_session(launcher, "new", covers=True)
    machine.router.observe(launcher, Observed({}, "old"))
    assert machine.rows == {1: "new"}


def test_a_status_takes_no_session_from_another_row(machine):
    machine.hook("s", 20)
    machine.launch("a")
    machine.apply(Joined(named("old"), named("a")))
    assert machine.conversations.catch_up(named("old"), "s") == named("old")
    assert machine.rows == {1: "s", 2: "old"}


def test_one_session_in_two_processes_has_two_rows_unless_the_first_has_died(machine):
    machine.hook("s", 11)
    assert machine.hook("s", 12) == "s/12"
    machine.kill(11)
    assert machine.hook("s", 13) == "s"
    assert machine.rows == {1: "s", 2: "s/12"}


def test_one_session_under_two_launchers_has_a_name_for_each(machine):
    machine.launch("a")
    machine.launch("b")
    assert [machine.hook("s", 11, lease="a"), machine.hook("s", 12, lease="b")] == ["s", "s/b"]
    assert machine.rows == {1: "s", 2: "s/b"}


def test_the_last_hook_of_an_agent_that_has_gone_opens_no_row(machine):
    machine.kill(11)
    assert (machine.hook("s", 11, "Stop"), machine.rows) == (None, {})


def test_a_wrapper_that_starts_its_agent_again_keeps_the_row(machine):
    machine.launch("a")
    machine.hook("first", 11, lease="a")
    machine.kill(11)
    machine.hook("second", 12, "SessionStart", lease="a")
    assert machine.rows == {1: "second"}


def test_a_worker_takes_the_row_of_the_terminal_that_is_parked_on_its_job(machine):
    machine.launch("b")
    launcher = machine.launch("a")
    machine.hook("s", 11, lease="a")
    machine.roles |= {
        11: {"sessionId": "s", "parkedJobId": "job"},
        30: {"sessionId": "moved", "jobId": "job"},
    }
    machine.hook("moved", 30, lease="b", job="job")  # it has inherited another terminal's variable
    assert machine.rows == {1: "b", 2: "moved"}
    assert machine.hook("s", 11, "Notification", lease="a") is None
    assert machine.router.remove_launcher(launcher)


def test_a_spare_worker_gets_a_row_only_with_its_first_prompt(machine):
    machine.roles[30] = {"sessionId": "s", "jobId": "job", "spare": True}
    assert machine.hook("s", 30, "SessionStart", job="job") is None
    machine.hook("s", 30, job="job")
    assert [row.label for row in machine.board.rows] == ["shop · job"]


@pytest.mark.parametrize(
    ("pid", "job", "scene"),
    [
        pytest.param(11, "inherited", 1, id="a's agent, started from a worker's shell"),
        pytest.param(40, "of-b", 2, id="b's worker in a's environment"),
        pytest.param(41, "of-b", 3, id="an agent below that worker"),
        pytest.param(40, "other", 3, id="another job"),
    ],
)
def test_whose_row_a_worker_gets_once_launchers_know_their_processes(machine, pid, job, scene):
    a, b = machine.launch("a"), machine.launch("b")
    machine.router.observe(a, Observed({"terminal": {"pid": 11, "sessionId": "a1"}}))
    parked, worker = {"pid": 21, "sessionId": "b1", "parkedJobId": "of-b"}, {"pid": 40, "sessionId": "b2"}
    machine.router.observe(b, Observed({"terminal": parked, "worker": worker}))
    machine.hook("s", pid, lease="a", job=job)
    assert machine.rows[scene] == "s"


def test_a_worker_is_not_taken_for_the_agent_of_a_launcher_that_has_yet_to_find_its_own(machine):
    machine.launch("a")
    machine.system.start(12, machine.system.start(LAUNCHER_PID))
    machine.hook("s", 12, lease="a", job="job")
    assert machine.rows == {1: "a", 2: "s"}
