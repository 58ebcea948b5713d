"""Gemini's decoder in front of a real board, and its transcript."""

import json
from types import SimpleNamespace

import pytest

from hooks.agent_process import AgentProcess, Origin
from hooks.gemini import transcript
from hooks.gemini.launch import names_extensions
from hooks.gemini.process import has_first_prompt
from hooks.sessions.feed import Observed
from tests.rig.calls import Decoding
from tests.rig.listener import Listener

PROMPT = {"type": "user", "content": [{"text": "Go"}]}
CANCELLED = {"timestamp": "1970-01-01T00:01:00Z", "type": "info", "content": "Request cancelled."}


def process(pid, *words, **variables):
    return SimpleNamespace(pid=pid, ppid=lambda: 1, cmdline=lambda: list(words), environ=lambda: variables)


class Gemini(Listener):
    """It is also its own machine, on which its process is number 1."""

    def __init__(self, *arguments):
        super().__init__("gemini")
        self.children, self.written = {}, 0
        system = SimpleNamespace(
            now=lambda: self.now,
            pids=lambda: set(self.children),
            process=self.children.get,
            tty_of=lambda process: None,
            written_by=lambda pid: self.written,
        )
        self.hooks.agent = AgentProcess(system, Origin(1), process(1, "node", "/bin/gemini", *arguments))
        self.hook("BeforeAgent")

    def goes_on(self, seconds, drawing=True):
        """Returns each look that its row has had."""
        looks = set()
        for _ in range(int(seconds * 2)):
            self.wait(0.5)
            self.written += 2000 if drawing else 8
            self.hooks.look_again()
            looks.add(self.look)
        return looks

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


def test_nor_does_it_end_one_that_a_new_daemon_takes_over():
    gemini = Gemini()
    gemini.read(PROMPT, CANCELLED)
    gemini.wait(100)
    gemini.hook("BeforeAgent", prompt="Again")
    gemini.hooks = Decoding("gemini", gemini._say, gemini.row)
    gemini.read(PROMPT, CANCELLED)
    assert gemini.look == "running"


def test_words_in_a_message_are_no_ending_and_damage_is_none_either():
    quoted = {"type": "user", "content": [{"text": lines(CANCELLED).decode()}]}
    assert "ending" not in read(lines(PROMPT, quoted))
    assert "ending" not in read(lines(PROMPT, CANCELLED)[:-5])
    assert read(b"\xff\0") == {"context": None}


def test_it_waits_with_stop_dark_only_while_nothing_is_drawn():
    gemini = Gemini()
    for _ in range(10):  # For a screen reader it draws once a second.
        assert gemini.goes_on(0.5) | gemini.goes_on(0.5, drawing=False) == {"running"}
    assert gemini.row.offers
    gemini.goes_on(3, drawing=False)
    assert gemini.look == "waiting_for_reply" and not gemini.row.offers
    assert gemini.goes_on(1) == {"running"} and gemini.row.offers


def test_a_headless_run_draws_nothing_and_is_not_waiting():
    assert Gemini("-p", "Go").goes_on(10, drawing=False) == {"running"}


@pytest.mark.parametrize(("tool", "is_answered"), [("web_fetch", True), ("ask_user", False)])
def test_a_spinner_shows_a_yes_but_a_key_or_a_typed_answer_does_not(tool, is_answered):
    gemini = Gemini()
    gemini.hook("BeforeTool", tool_name=tool)
    gemini.hook("Notification", details={"type": tool})
    for seconds, drawing in (3, True), (1, False), (1, True), (1, False):
        gemini.goes_on(seconds, drawing)
    assert gemini.asking == [tool]
    gemini.goes_on(1.5)
    assert gemini.asking == ([] if is_answered else [tool])


@pytest.mark.parametrize("subagents", [1, 2])
def test_a_spinner_shows_a_yes_to_a_subagent_unless_it_may_be_anothers(subagents):
    gemini = Gemini()
    for task in range(subagents):
        gemini.delegate(str(task))
    gemini.hook("BeforeTool", tool_name="web_fetch")
    gemini.hook("Notification", details={"type": "info"})
    gemini.goes_on(1, drawing=False)
    gemini.goes_on(1.5)
    assert gemini.asking == ([] if subagents == 1 else ["web_fetch"])


@pytest.mark.parametrize("seconds", [0, 0.5, 30])
def test_a_result_waits_for_the_users_hook_and_a_moment_more(seconds):
    gemini = Gemini()
    gemini.children[2] = process(2, "an-mcp-server")
    gemini.children[3] = process(3, "make test", GEMINI_SESSION_ID="s")
    gemini.hook("AfterAgent", prompt_response="Done.")
    looks = gemini.goes_on(seconds)
    del gemini.children[3]
    assert looks | gemini.goes_on(0.5) == {"running"}
    assert gemini.goes_on(0.5) == {"success"}


def test_a_held_result_is_told_before_the_conversation_ends():
    gemini = Gemini()
    gemini.hook("AfterAgent", prompt_response="Done.")
    gemini.hooks.decoder.conclude()
    assert gemini.look == "success"


def test_a_hook_that_sets_a_turn_going_again_has_not_refused_it():
    blocked = CANCELLED | {"type": "warning", "content": "Agent execution blocked: No"}
    gemini = Gemini()
    gemini.hook("AfterAgent", prompt_response="Done.")
    gemini.read(PROMPT, blocked)
    assert gemini.goes_on(0.5) == {"running"}
    gemini.wait(100)
    gemini.hook("BeforeAgent")
    gemini.read(PROMPT, blocked)
    assert gemini.look == "running"
    gemini.read(PROMPT, blocked | {"timestamp": "1970-01-01T00:02:00Z"})
    assert gemini.look == "error"


def test_an_old_ending_does_not_come_back_after_other_work():
    gemini = Gemini()
    gemini.read(PROMPT, CANCELLED)
    gemini.children[2] = process(2, "bash", "-c", "{\nmake\n}\n__code=$?; pwd > /tmp/pwd.tmp")
    assert gemini.goes_on(1) == {"running"}
    gemini.children.clear()
    gemini.goes_on(0.5)
    gemini.read(PROMPT, CANCELLED)
    assert gemini.look == "idle"


def test_which_command_lines_name_extensions_or_have_a_prompt():
    for line in "-e mine", "-e=none", "-ye a,b", "-m flash --extensions mine", "--extensions=mine":
        assert names_extensions(line.split()) and not has_first_prompt(["/bin/gemini", *line.split()])
    for line in "hello", "-i hello", "--yolo hello", "--resume 1 hello", "-- hello -e":
        assert not names_extensions(line.split()) and has_first_prompt(["/bin/gemini", *line.split()])


def run(gemini, command, output, **response):
    response = {"llmContent": f"<untrusted_context>\nOutput: {output}\nProcess Group PGID: 5"} | response
    gemini.hook(
        "AfterTool", tool_name="run_shell_command", tool_input={"command": command}, tool_response=response
    )


def test_a_turn_has_what_failed_however_long_its_output_and_what_ran_unasked():
    gemini = Gemini()
    gemini.ask("rm -rf asked")
    gemini.tool("BeforeTool", "rm -rf unasked")
    for command in "rm -rf asked", "rm -rf unasked":
        run(gemini, command, "Exit Code: 4")
    run(gemini, "rm -rf unknown", "line\n" * 50_000 + "Exit Code: 3", returnDisplay=[[{"text": ""}]] * 3000)
    gemini.hook("AfterAgent", prompt_response="word " * 30_000 + "Shall I?")
    gemini.goes_on(1)
    record = gemini.row.turn.record
    assert (record.commands, record.failed, record.risky) == (3, ("rm -rf unknown",), ("rm -rf unasked",))
    assert record.result.startswith("[cut") and record.asks


def test_edits_are_counted_and_only_one_outside_its_own_folders_is_a_risk():
    gemini = Gemini()
    for path in "/work/a", "/etc/a", "/own/s/plans/a":
        call = {"tool_name": "write_file", "cwd": "/work", "transcript_path": "/own/chats/s.jsonl"}
        display = {"filePath": path, "diffStat": {"model_added_lines": 2, "model_removed_lines": 1}}
        gemini.hook("BeforeTool", **call)
        gemini.hook("AfterTool", **call, tool_response={"returnDisplay": display})
    record = gemini.row.open_turn.record
    assert (record.files, record.added, record.removed) == (3, 6, 3)
    assert record.risky == ("Writes outside the project: /etc/a",)


def test_a_background_command_counts_until_its_process_ends():
    gemini = Gemini()
    gemini.children |= {7: process(7), 8: process(8)}
    run(gemini, "serve &", "\nBackground PIDs: 7, 8")
    for left in 2, 1, 0:
        gemini.goes_on(0.5)
        assert gemini.row.working.background == left
        gemini.children.pop(6 + left, None)


def test_a_turn_that_has_ended_unheard_does_not_take_in_the_next():
    gemini = Gemini()
    for prompt in "First", "Second":
        gemini.hook("BeforeAgent", prompt=prompt)
    assert (gemini.row.turn.record.prompt, gemini.row.open_turn.record.prompt) == ("First", "Second")


@pytest.mark.parametrize("ending", [CANCELLED, CANCELLED | {"type": "error", "content": "[API Error: 400]"}])
def test_an_ending_that_is_read_again_at_the_exit_is_no_second_turn(ending):
    """Two readers can differ a little on its time."""
    gemini = Gemini()
    gemini.read(PROMPT, ending)
    first = gemini.row.turn.record
    gemini.read(PROMPT, ending | {"timestamp": "1970-01-01T00:01:00.001Z"})
    assert gemini.row.turn.record == first
