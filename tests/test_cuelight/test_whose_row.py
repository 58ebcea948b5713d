"""Processes that carry a launcher's variable, and a lease that says only what it must."""

import json
import os

import pytest

from cuelight.files import write_atomically
from tests.rig.desk import decision
from tests.rig.system import needs_linux
from tests.rig.virtual_desk import on_a_real_desk, virtual_desk
from tests.rig.waiting import until

desk = virtual_desk


class Agent:
    def __init__(self, desk, session, host="", job="", lease="L"):
        self.desk, self.session, self.process = desk, session, desk.machine.start("claude", desk.shell)
        variables = {"CUELIGHT_LEASE": lease, "CUELIGHT_HOST": host, "CLAUDE_JOB_DIR": job and f"/jobs/{job}"}
        self.variables = variables | {"CLAUDE_PID": self.process.pid}
        self.file(**{"jobId": job} if job else {})

    def file(self, **fields):
        role = {"pid": self.process.pid, "sessionId": self.session} | fields
        write_atomically(
            self.desk.home / f".claude/sessions/{self.process.pid}.json", json.dumps(role).encode()
        )

    def hook(self, event, **fields):
        options = {"launched": True, "env": self.variables, "agent": self.process, "cwd": "/work/shop"}
        self.latest = self.desk.hook("claude", event, self.session, **options, **fields)
        assert event == "PermissionRequest" or self.latest is None

    def ask(self, command):
        self.hook("PermissionRequest", tool_name="Bash", tool_input={"command": command})
        return self.desk.row(asking=command)

    def is_allowed(self):
        return decision(self.latest) == "allow"


def lease(desk, kind="claude", **hello):
    link = desk.enter_context(
        desk.connect(**{"type": "lease", "kind": kind, "id": "L", "pid": desk.shell.pid} | hello)
    )
    link.readline()  # its row
    return link


def board(desk):
    return [(row["id"], row["leased"], row["state"]) for row in desk.rows()]


@pytest.mark.parametrize("host", ["", "far"])
def test_a_second_process_with_the_same_hooks_has_its_own_row(desk, pad, host):
    lease(desk, host=host)
    first, second = Agent(desk, "first", host), Agent(desk, "second", host)
    first.hook("SessionStart")
    second.hook("SessionStart")
    assert [second.ask("two")["scene"], first.ask("one")["scene"]] == [2, 1]
    pad.approve(1)
    assert first.is_allowed()
    desk.row(id="second", asking="two", leased=False)


@pytest.mark.parametrize("kind", ["claude", "codex"])
@on_a_real_desk
def test_the_variable_is_not_enough_outside_the_launchers_processes(desk, daemon, kind):
    """As in a tmux server that was started from a launcher's environment."""
    if kind == "codex":  # which is found by its name
        needs_linux("processes that are named after their script")
    desk.script(kind, 'if [ "$1" = hook ]; then CLAUDE_PID=$$ sh -c "$2"; fi; sleep 600')
    desk.spawn("cuelight", kind, "--label", "a", *(["--hooks"] if kind == "codex" else []))
    inherited = {"CUELIGHT_LEASE": desk.row(label="a")["id"]}
    for session, launched in ("installed", False), ("copied", True):
        stranger = desk.spawn(kind, "hook", desk.hook_command(kind, launched=launched), env=inherited)
        stranger.stdin.write(json.dumps({"hook_event_name": "SessionStart", "session_id": session}))
        stranger.stdin.close()
        desk.row(id=session, leased=False)
        os.killpg(stranger.pid, 9)
        until(lambda: len(desk.rows()) == 1)


def test_a_worker_is_found_before_its_launcher_reports_it(desk, pad):
    lease(desk)
    terminal = Agent(desk, "first")
    terminal.hook("UserPromptSubmit")
    terminal.file(parkedJobId="job")
    worker = Agent(desk, "job-1", job="job", lease="another")
    worker.hook("SessionStart", source="fork")
    terminal.hook("Notification", notification_type="agent_needs_input")  # about some other job
    assert board(desk) == [("job-1", True, "idle")]


def test_a_worker_does_not_get_a_row_by_being_the_first_to_speak(desk, pad):
    lease(desk)
    spare = Agent(desk, "job-1", job="job")
    spare.file(jobId="job", spare=True)
    spare.hook("SessionStart", source="startup")
    assert board(desk) == [("L", True, "idle")]
    spare.file(jobId="job")
    spare.hook("UserPromptSubmit")
    assert board(desk) == [("L", True, "idle"), ("job-1", False, "running")]

    spare.hook("SessionEnd", reason="clear")
    spare.session = "next"
    spare.hook("SessionStart", source="clear")
    desk.row(id="next", scene=2, label="shop · job")
    spare.process.kill()
    until(lambda: len(desk.rows()) == 1)


def test_one_session_in_two_processes_with_no_launcher_has_two_rows(desk, pad):
    first, second = Agent(desk, "same", lease=""), Agent(desk, "same", lease="")
    assert [first.ask("one")["scene"], second.ask("two")["scene"]] == [1, 2]
    pad.approve(2)
    assert second.is_allowed()
    desk.row(id="same", asking="one")


def test_an_agent_that_a_wrapper_starts_again_has_the_launchers_row(desk, daemon):
    lease(desk)
    first = Agent(desk, "first")
    first.hook("UserPromptSubmit")
    first.process.kill()
    Agent(desk, "second").hook("SessionStart")
    assert board(desk) == [("second", True, "idle")]


def test_a_hook_that_reaches_a_new_daemon_before_its_launcher_keeps_its_request(desk, pad):
    agent = Agent(desk, "first")
    agent.ask("one")
    lease(desk, session="first")
    pad.approve(1)
    assert agent.is_allowed()
    agent.hook("UserPromptSubmit")
    assert board(desk) == [("first", True, "running")]


def test_a_relay_of_another_version_is_refused_and_the_log_says_what_to_do(desk, pad):
    context = "\0".join(["1", "0", "60", "", "box", "box", "", "7", "", "/home/me"]).encode()
    payload = b'{"hook_event_name":"UserPromptSubmit","session_id":"old"}'
    with desk.connect(type="hook", kind="claude", context=len(context), payload=len(payload)) as link:
        link.write(context + payload)
        link.flush()
        assert b"upgrade it on every machine" in link.readline()
    assert desk.rows() == [] and "another version of Cuelight" in desk.daemon_log()
