"""How Codex's transcripts settle what its hooks leave open."""

import json

from hooks.codex.adapter import REFUSED
from hooks.decoding.transcripts import TAIL
from hooks.system import System
from scenes.messages import Report
from scenes.model import State
from tests.rig.calls import Decoding

RUNNING = Report(State.RUNNING)


class Codex(System):
    """Each agent's transcript and turn are named after it."""

    def __init__(self):
        self.news, self.files = [], {"main": b"", "kid": b""}
        self.hooks = Decoding("codex", self.news.append, system=self)

    def read_tail(self, path, size):
        return self.files[path][-size:]

    def stamp_of(self, path):
        return len(self.files[path])

    def hook(self, event, who="main", **fields):
        fields = {"turn_id": who, "transcript_path": who, "agent_id": None if who == "main" else who} | fields
        self.hooks.hear(json.dumps({"hook_event_name": event, "session_id": "s"} | fields).encode())
        return self.look()

    def write(self, kind, who="main", **fields):
        line = {"type": "event_msg", "payload": {"type": kind, "turn_id": who} | fields}
        self.files[who] += json.dumps(line, separators=(",", ":")).encode() + b"\n"

    def record(self, kind, who="main", **fields):
        self.write(kind, who, **fields)
        return self.look()

    def begin(self, who="main", **fields):
        self.record("task_started", who, **fields)
        return self.hook("UserPromptSubmit", who, **fields)

    def look(self):
        self.hooks.look_again()
        return next((each for each in reversed(self.news) if isinstance(each, Report)), None)


def test_a_turn_is_over_when_its_transcript_says_so():
    codex = Codex()
    assert codex.begin() == codex.hook("Stop", last_assistant_message="First.") == RUNNING
    assert codex.record("task_complete", turn_id="another") == RUNNING
    assert codex.record("task_complete", last_agent_message="Second.") == Report(State.SUCCESS, "Second.")
    codex.news.clear()
    assert codex.look() is None


def test_the_stop_hook_ends_a_turn_whose_transcript_we_do_not_understand():
    codex = Codex()
    codex.record("some_new_name")
    assert codex.hook("UserPromptSubmit") == RUNNING
    assert codex.hook("Stop") == Report(State.SUCCESS)


def test_a_last_record_that_is_too_long_to_read_does_not_leave_it_running():
    codex = Codex()
    codex.begin()
    codex.hook("Stop", last_assistant_message="Long.")
    assert codex.record("task_complete", last_agent_message="x" * TAIL) == Report(State.SUCCESS, "Long.")


def test_a_silent_subagent_outlasts_two_turns_of_its_parent():
    codex = Codex()
    codex.begin()
    codex.begin("kid")
    assert codex.record("task_complete") == RUNNING
    codex.begin(turn_id="second")
    assert codex.record("task_complete", turn_id="second", last_agent_message="Done.") == RUNNING
    assert codex.record("task_complete", "kid", error={"message": "No."}) == Report(State.SUCCESS, "Done.")


def test_a_turn_in_which_nothing_happened_was_refused():
    codex = Codex()
    codex.begin()
    assert codex.record("task_complete") == Report(State.CANCELLED, REFUSED)
    codex.begin(turn_id="command")
    codex.record("item_completed", turn_id="command")
    assert codex.record("task_complete", turn_id="command") == Report(State.SUCCESS)


def test_the_end_of_a_turn_is_no_result_once_the_next_has_started():
    codex = Codex()
    codex.begin()
    codex.write("task_complete", last_agent_message="First.")
    assert codex.record("task_started", turn_id="next") == RUNNING
    assert Report(State.SUCCESS, "First.") not in codex.news
    assert codex.record("task_complete", turn_id="next", last_agent_message="Last.").message == "Last."


def test_a_chat_that_begins_with_a_goal_runs_although_it_has_had_no_prompt():
    codex = Codex()
    codex.write("task_started")
    assert codex.hook("SessionStart", source="startup") == codex.hook("Stop") == RUNNING
