"""Which row a hook's event belongs to, with a real board and no processes."""

from dataclasses import dataclass, field

import pytest

from hooks.decoding.payload import Payload
from hooks.decoding.relay_context import RelayContext
from hooks.routing.agent_process import AgentProcess
from hooks.routing.identity import Caller, HookEvent, Identities
from hooks.routing.origin import Launcher, Origin, Role
from hooks.sessions.hook_session import HookSession
from scenes.events import Forgotten, Joined, Leased
from scenes.model import AgentId
from tests.test_scenes.table import Table

LAUNCHER_PID = 10


def named(session):
    return AgentId("", "claude", session)


@dataclass(frozen=True)
class Process(AgentProcess):
    """A number stands for the process, and `roles` for the status files."""

    has_one_conversation = True
    roles: dict = field(default_factory=dict)
    dead: set = field(default_factory=set)

    def has_died(self):
        return self.process in self.dead

    def sees_process(self, pid):
        return pid not in self.dead

    def role_of(self, pid):
        return self.roles.get(pid)


class Machine(Table):
    def __init__(self):
        self.roles, self.dead = {}, set()
        super().__init__()
        self.identities = Identities(self.board.rows, self.apply, lambda name: HookSession(print))

    def apply(self, event):
        for effect in self.board.apply(event, self.now):
            if isinstance(effect, Forgotten):
                self.identities.forget(effect.agent)

    def launch(self, lease):
        self.apply(Leased(named(lease)))
        launcher = self.identities.launchers[named(lease)] = Launcher(named(lease), LAUNCHER_PID)
        return launcher

    def hook(self, session, pid, event="UserPromptSubmit", lease="", launched=None, job="", **fields):
        """Returns the name that hears it. A process with a lease is a child of the launcher."""
        origin = Origin(pid, lease, job, (pid, LAUNCHER_PID) if lease and not job else (pid,))
        process = Process(origin, None if pid in self.dead else pid, roles=self.roles, dead=self.dead)
        context = RelayContext(launched=bool(lease) if launched is None else launched)
        caller, payload = Caller(named(session), pid, lease), Payload(event, session, cwd="/shop", **fields)
        name = self.identities.route(HookEvent(caller, payload, context, lambda: process))
        return name and name.session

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
    machine.identities.cover(named("s"))
    assert machine.hook("s", 11) is None
    machine.identities.end(named("s"))
    assert machine.hook("s", 11) == "s"


def test_the_next_conversation_of_a_process_inherits_its_row(machine):
    machine.hook("first", 20)
    machine.hook("old", 11)
    machine.identities.end(named("first"))
    assert machine.hook("old", 11, "SessionEnd", reason="clear") is None
    machine.hook("new", 11, "SessionStart")
    assert machine.rows == {2: "new"}
    assert machine.hook("new", 11, "SessionEnd", reason="other") == "new"


def test_a_status_brings_a_row_up_to_date_until_a_hook_has_been_heard(machine):
    machine.launch("a")
    machine.apply(Joined(named("old"), named("a")))
    assert machine.identities.catch_up(named("old"), "new") == named("new")
    assert machine.rows == {1: "new"}
    assert machine.hook("newer", 11, lease="a") == "newer"
    assert machine.identities.catch_up(named("newer"), "new") == named("newer")
    assert machine.rows == {1: "newer"}


def test_a_status_takes_no_session_from_another_row(machine):
    machine.hook("s", 20)
    machine.launch("a")
    machine.apply(Joined(named("old"), named("a")))
    assert machine.identities.catch_up(named("old"), "s") == named("old")
    assert machine.rows == {1: "s", 2: "old"}


def test_one_session_in_two_processes_has_two_rows_unless_the_first_has_died(machine):
    machine.hook("s", 11)
    assert machine.hook("s", 12) == "s/12"
    machine.dead.add(11)
    assert machine.hook("s", 13) == "s"
    assert machine.rows == {1: "s", 2: "s/12"}


def test_one_session_under_two_launchers_has_a_name_for_each(machine):
    machine.launch("a")
    machine.launch("b")
    assert [machine.hook("s", 11, lease="a"), machine.hook("s", 12, lease="b")] == ["s", "s/b"]
    assert machine.rows == {1: "s", 2: "s/b"}


def test_the_last_hook_of_an_agent_that_has_gone_opens_no_row(machine):
    machine.dead.add(11)
    assert (machine.hook("s", 11, "Stop"), machine.rows) == (None, {})


def test_a_wrapper_that_starts_its_agent_again_keeps_the_row(machine):
    machine.launch("a")
    machine.hook("first", 11, lease="a")
    machine.dead.add(11)
    machine.hook("second", 12, "SessionStart", lease="a")
    assert machine.rows == {1: "second"}


def test_a_worker_takes_the_row_of_the_terminal_that_is_parked_on_its_job(machine):
    machine.launch("b")
    launcher = machine.launch("a")
    machine.hook("s", 11, lease="a")
    machine.roles |= {11: Role(11, "s", parked_job_id="job"), 30: Role(30, "moved", job_id="job")}
    machine.hook("moved", 30, lease="b", job="job")  # it has inherited another terminal's variable
    assert machine.rows == {1: "b", 2: "moved"}
    assert machine.hook("s", 11, "Notification", lease="a") is None
    assert machine.identities.outlives(launcher)


def test_a_spare_worker_gets_a_row_only_with_its_first_prompt(machine):
    machine.roles[30] = Role(30, "s", job_id="job", spare=True)
    assert machine.hook("s", 30, "SessionStart", job="job") is None
    machine.hook("s", 30, job="job")
    assert [row.label for row in machine.board.rows] == ["shop · job"]
