"""Gemini's decoder in front of a real board, and its transcript."""

import json
from types import SimpleNamespace

from hooks.gemini import transcript
from hooks.sessions.feed import Observed
from tests.rig.listener import Listener

PROMPT = {"type": "user", "content": [{"text": "Go"}]}
CANCELLED = {"timestamp": "1970-01-01T00:01:00Z", "type": "info", "content": "Request cancelled."}


class Gemini(Listener):
    def __init__(self):
        super().__init__("gemini")
        self.hook("BeforeAgent")

    def hook(self, event, **fields):
        return self.hear({"hook_event_name": event, "session_id": "s"} | fields)

    def tool(self, event, command):
        return self.hook(event, tool_name="run_shell_command", tool_input={"command": command})

    def ask(self, command):
        self.tool("BeforeTool", command)
        self.hook(
            "Notification", notification_type="ToolPermission", details={"type": "exec", "command": command}
        )

    def delegate(self, task):
        self.hook("BeforeTool", tool_name="invoke_agent", tool_input={"prompt": task})

    def read(self, *records):
        self.hooks.observe(Observed(read(lines(*records))))

    @property
    def asking(self):
        return [pending.request.summary for pending in self.row.queue]


def read(tail):
    return transcript.read(tail, SimpleNamespace(steady_time=float))  # The test's clock stands for both.


def lines(*records):
    return "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records).encode()


def test_one_subagents_tool_does_not_hide_anothers_dialog():
    gemini = Gemini()
    gemini.delegate("one")
    gemini.delegate("two")
    gemini.ask("make a")
    gemini.ask("make b")
    gemini.tool("AfterTool", "make b")
    assert gemini.asking == ["make a"] and gemini.row.offered is None


def test_a_dialog_that_was_refused_goes_with_the_next_batch():
    gemini = Gemini()
    gemini.delegate("one")
    gemini.ask("make a")
    gemini.wait(5)
    gemini.ask("make b")
    assert gemini.asking == ["make b"]


def test_an_earlier_turns_cancelling_does_not_end_this_one():
    gemini = Gemini()
    gemini.read(PROMPT, CANCELLED)
    assert gemini.look == "cancelled"
    gemini.tool("AfterTool", "sleep 9")
    assert gemini.look == "cancelled"
    gemini.wait(100)
    gemini.hook("BeforeAgent")
    gemini.read(PROMPT, CANCELLED)
    assert gemini.look == "running"


def test_words_in_a_message_are_no_ending_and_damage_is_none_either():
    quoted = {"type": "user", "content": [{"text": lines(CANCELLED).decode()}]}
    assert "ending" not in read(lines(PROMPT, quoted))
    assert "ending" not in read(lines(PROMPT, CANCELLED)[:-5])
    assert read(b"\xff\0") == {"context": None}
