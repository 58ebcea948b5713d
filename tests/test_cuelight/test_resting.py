"""A daemon at rest looks at nothing, and still follows each change within a second."""

import json
import os
import shutil
from contextlib import closing
from datetime import UTC, datetime

import pytest

from cuelight.daemon.changes.lookout import LONGEST_REST, ROUND
from cuelight.daemon.changes.watches import Watches
from cuelight.daemon.checkouts import Checkouts
from hooks.copilot.transcript import path as copilot_transcript
from scenes.frame import STOP
from surface.clock import BEAT
from tests.rig.git import git, repository
from tests.rig.virtual_desk import virtual_desk

desk = virtual_desk


def rest(desk):
    desk.wait(2 * ROUND * BEAT + 1)


def looked_at(desk, mocker):
    """The names of the files that the daemon asks about in the next few seconds."""
    spies = [mocker.spy(os, name) for name in ("stat", "lstat", "open")]
    desk.wait(10)
    return {os.path.basename(str(call.args[0])) for spy in spies for call in spy.call_args_list}


def append(path, **record):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.write("\n" + json.dumps(record, separators=(",", ":")) + "\n")


class Agent:
    """It is in a turn, which `interrupt` ends with no hook."""

    def __init__(self, desk):
        self.desk, self.process = desk, desk.machine.start(self.kind)
        self.variables, self.transcript = {}, desk.home / "transcript"

    def hook(self, event, **fields):
        options = {"agent": self.process, "env": self.variables, "transcript_path": str(self.transcript)}
        return self.desk.hook(self.kind, event, **options, **fields)


class Claude(Agent):
    kind = "claude"

    def begin(self):
        self.variables = {"CLAUDE_PID": str(self.process.pid)}
        self.show("busy")
        self.hook("UserPromptSubmit")

    def show(self, status, **more):
        path = self.desk.home / f".claude/sessions/{self.process.pid}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        fields = {"pid": self.process.pid, "sessionId": "s1", "status": status, **more}
        path.write_text(json.dumps(fields | {"statusUpdatedAt": int(self.desk.machine.wall_time() * 1000)}))

    def interrupt(self):
        self.show("idle")

    def listen_for_cues(self):
        payload = json.dumps({"hook_event_name": "CueListener", "session_id": "s1"}).encode()
        return self.desk.start_hook("claude", payload, env=self.variables, agent=self.process)


class Codex(Agent):
    kind = "codex"

    def begin(self):
        append(self.transcript, type="event_msg", payload={"type": "task_started", "turn_id": "t"})
        self.hook("UserPromptSubmit", turn_id="t")

    def interrupt(self):
        append(self.transcript, type="event_msg", payload={"type": "turn_aborted", "turn_id": "t"})


class Copilot(Agent):
    kind = "copilot"

    def begin(self):
        self.transcript = copilot_transcript(self.desk.home / ".copilot", "s1")
        self.hook("UserPromptSubmit")

    def interrupt(self):
        time = datetime.fromtimestamp(self.desk.machine.wall_time(), UTC).isoformat()
        append(self.transcript, type="abort", timestamp=time)


@pytest.fixture
def agent(request, desk, daemon):
    agent = request.param(desk)
    agent.begin()
    desk.row(state="running")
    rest(desk)
    return agent


EACH_AGENT = pytest.mark.parametrize("agent", [Claude, Codex, Copilot], indirect=True)


@EACH_AGENT
def test_no_file_is_looked_at_until_the_agent_writes_to_one(desk, agent, mocker):
    assert not looked_at(desk, mocker) & {agent.transcript.name, f"{agent.process.pid}.json"}
    agent.interrupt()
    desk.wait(1)
    assert desk.rows()[0]["state"] == "cancelled"


@EACH_AGENT
def test_the_end_of_its_process_is_seen(desk, agent):
    agent.process.kill()
    desk.wait(1)
    assert desk.rows()[0]["state"] == "error"


@pytest.mark.parametrize("agent", [Claude], indirect=True)
def test_cues_are_lit_only_while_they_would_be_heard(desk, agent):
    agent.interrupt()
    with closing(agent.listen_for_cues()) as listener:
        for change, is_lit in (
            (agent.process.freeze, False),
            (agent.process.thaw, True),
            (listener.close, False),
        ):
            rest(desk)
            change()
            desk.wait(1)
            assert bool(desk.rows()[0]["cues"]) == is_lit


def test_settings_that_are_first_saved_during_a_rest_apply(desk, daemon, mocker):
    rest(desk)
    assert not looked_at(desk, mocker) & {"settings.toml", desk.socket.name, "daemon.log"}
    desk.settings("approval_timeout = 77")
    desk.wait(1)
    assert desk.status()["daemon"]["approval_timeout"] == 77


def test_settings_apply_within_a_minute_where_the_kernel_says_nothing(desk, daemon, mocker):
    rest(desk)
    mocker.patch.object(Watches, "collect")
    desk.settings("approval_timeout = 77")
    desk.wait(LONGEST_REST * BEAT)
    assert desk.status()["daemon"]["approval_timeout"] == 77


@EACH_AGENT
def test_a_suspension_is_noticed_after_a_restart(desk, agent, mocker):
    mocker.patch.object(Checkouts, "_tell")  # Its news would draw attention to the row.
    desk.restart()
    rest(desk)
    agent.process.freeze()
    desk.wait(1)
    assert "suspended" in desk.rows()[0]["unheard"]


def test_stop_goes_dark_when_the_mod_stops_listening_at_a_dialog(desk, daemon):
    agent, pad = Claude(desk), desk.pad()
    agent.begin()
    payload = json.dumps({"hook_event_name": "TurnListener", "session_id": "s1", "turn_id": "t"}).encode()
    listener = desk.start_hook("claude", payload, env=agent.variables, agent=agent.process)
    desk.wait(1)
    agent.show("waiting", waitingFor="permission prompt")
    rest(desk)
    pad.select(1)
    pad.lit(STOP)
    listener.close()
    desk.wait(2)
    assert not pad.led(STOP)


def test_the_daemons_own_files_come_back(desk, daemon):
    for file in desk.socket, desk.state / "daemon.log":
        rest(desk)
        shutil.rmtree(file.parent)
        desk.wait(1)
        assert file.exists()


def test_a_repository_that_is_made_later_and_its_branches_are_followed(desk, daemon):
    desk.hook("codex", "UserPromptSubmit", cwd=str(desk.project))
    for change, branch in (
        (lambda: repository(desk.project), "main"),
        (lambda: git(desk.project, "switch", "-c", "other"), "other"),
    ):
        rest(desk)
        change()
        began = desk.loop.now
        desk.row(branch=branch)
        assert desk.loop.now < began + 10  # The look that needs no sign would come later.
