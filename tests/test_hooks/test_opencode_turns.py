"""What OpenCode's decoder tells of a whole turn, and when it offers a cue."""

import pytest

from scenes.messages import Change, Changed, Mode, Prompted, Ran, Receipt, Stalled
from scenes.model import State
from tests.test_hooks.test_opencode import OK, OpenCode

RULES = [("*", "*", "allow"), ("bash", "git push*", "ask")]
AGENTS = [
    {
        "name": name,
        "permission": [dict(zip(("permission", "pattern", "action"), each, strict=True)) for each in rules],
    }
    for name, rules in {
        "build": RULES,
        "plan": [*RULES, ("bash", "*", "ask")],
        "review": [*RULES, ("*", "*", "deny")],
    }.items()
]


class Turns(OpenCode):
    def __init__(self):
        super().__init__()
        self.event("started", directory="/work")
        self.reply(OK | {"data": AGENTS})

    def end(self):
        self.status("idle")
        self.wait()

    def screen(self, shown="s", **choice):
        self.event("screen", shown=shown, dialog=False, **choice)

    def prompt(self, message, text):
        self.event("message.updated", info={"id": message, "role": "user", "agent": "plan"})
        self.text(message, "An attached file", synthetic=True)
        self.text(message, text)
        self.status("busy")

    def text(self, message, text, **part):
        self.event("message.part.updated", part={"type": "text", "messageID": message, "text": text} | part)

    def diffs(self, message, **added):
        diffs = [{"file": path, "additions": lines, "deletions": 0} for path, lines in added.items()]
        self.event("message.updated", info={"id": message, "role": "user", "summary": {"diffs": diffs}})

    def part(self, call, status, tool="bash", session="s", **state):
        state = {"status": status, "input": {"command": f"touch {call}"}} | state
        self.event("message.part.updated", session, part={"callID": call, "tool": tool, "state": state})

    def use(self, tool, arguments, **metadata):
        self.part("c", "pending", tool)
        self.part("c", "completed", tool, input=arguments, metadata=metadata)


@pytest.fixture
def opencode():
    return Turns()


def test_a_turn_has_its_prompt_and_all_the_text_of_its_last_message(opencode):
    opencode.end()
    opencode.prompt("m1", "Fix it")
    for part, (message, text) in enumerate([("m2", "Looking."), ("m3", "One"), ("m3", "Two?")]):
        opencode.text(message, text, id=str(part), time={"end": 1})
    opencode.end()
    assert (opencode.told(Prompted), opencode.report.message) == ([Prompted("Fix it")], "One\n\nTwo?")


def test_only_a_command_that_has_run_is_told_and_only_once(opencode):
    for call in "failed", "denied", "interrupted":
        opencode.part(call, "pending")
    opencode.part("typed", "running")
    opencode.part("failed", "completed", metadata={"exit": 3})
    opencode.part("denied", "error")
    opencode.part("typed", "completed")
    opencode.status("idle")
    opencode.part("interrupted", "error", metadata={"output": ""})
    opencode.part("failed", "completed", metadata={"exit": 3})  # as in a fork
    assert opencode.told(Ran) == [
        Ran("touch failed", failed=True),
        Ran("touch typed", asked=None),
        Ran("touch interrupted"),
    ]


@pytest.mark.parametrize(
    ("choice", "seconds", "asked", "mode"),
    [
        ({}, 1, True, Mode("plan")),
        ({}, 0, False, Mode("plan auto", True)),
        ({"agent": "plan", "auto": False}, 1, True, Mode("plan")),
        ({"agent": "plan", "auto": True}, 1, False, Mode("plan auto", True)),
    ],
)
def test_what_auto_approves_has_run_unasked(opencode, choice, seconds, asked, mode):
    opencode.screen(**choice)
    opencode.prompt("m1", "Go")
    opencode.part("a", "pending")
    opencode.ask("a")
    opencode.wait(seconds)
    opencode.replied("a", "once")
    opencode.part("a", "completed")
    assert (opencode.told(Ran), opencode.told(Mode)[-1]) == ([Ran("touch a", asked=asked)], mode)


@pytest.mark.parametrize("elsewhere", [False, True])
def test_edits_are_counted_and_one_outside_the_project_is_a_risk(opencode, elsewhere):
    opencode.event("started", directory="/work", elsewhere=elsewhere)
    opencode.use("write", {"filePath": "/etc/motd", "content": "a\nb\n"})
    edit = {"filePath": "/work/a", "oldString": "a", "newString": "b"}
    opencode.use("edit", edit, filediff={"file": "/work/a", "additions": 1, "deletions": 2})
    patch = {"patchText": "*** Add File: b\n+b"}
    opencode.use("apply_patch", patch, files=[{"filePath": "/work/b", "additions": 1, "deletions": 0}])
    opencode.use("notes_add", {"prompt": "long " * 500})
    changes = [Change("/etc/motd", 2), Change("/work/a", 1, 2), Change("/work/b", 1)]
    assert opencode.told(Changed) == [Changed((each,)) for each in changes]
    assert opencode.told(Ran) == [Ran(words="Writes outside the project: /etc/motd", hold=True)]


def test_a_repositorys_changes_are_those_of_all_this_turns_prompts_and_of_no_other(opencode):
    opencode.prompt("m1", "Earlier")
    opencode.diffs("m1", old=9)
    opencode.end()
    opencode.prompt("m2", "Go")
    opencode.diffs("m2", a=1)
    opencode.prompt("m3", "Queued")
    opencode.diffs("m3", b=2)
    opencode.diffs("m1", old=10)
    assert opencode.told(Changed)[-1] == Changed((Change("a", 1), Change("b", 2)), is_whole=True)


@pytest.mark.parametrize("session", ["s", "kid"])
def test_a_retry_stalls_the_row_until_its_time(opencode, session):
    opencode.event("session.created", info={"id": "kid", "parentID": "s"})
    opencode.event("session.status", session, status={"type": "retry", "message": "Slow down", "next": 9500})
    assert (opencode.report.state, opencode.told(Stalled)[-1]) == (State.RUNNING, Stalled("Slow down", 9.5))
    opencode.status("busy", session)
    assert opencode.told(Stalled)[-1] == Stalled()


@pytest.mark.parametrize(
    ("agent", "auto", "mode"),
    [
        ("build", False, Mode("build", True)),
        ("plan", False, Mode("plan")),
        ("review", True, Mode("review auto")),
    ],
)
def test_the_mode_is_the_agent_that_the_terminal_has_chosen(opencode, agent, auto, mode):
    opencode.screen(agent=agent, auto=auto)
    assert opencode.told(Mode)[-1] == mode


def test_a_cue_needs_the_conversation_on_screen_its_agent_and_its_server(opencode):
    opencode.end()
    assert opencode.report.cue is None
    for shown, choice in ("s", {}), ("", {"agent": "plan"}):
        opencode.screen(agent="plan")
        assert opencode.report.cue
        opencode.screen(shown, **choice)
        assert opencode.report.cue is None
    opencode.screen(agent="plan")
    opencode.event("server", reached=False)
    assert opencode.report.cue is None


def test_a_conversation_that_is_resumed_takes_a_cue_before_any_turn(opencode):
    opencode.screen("old", agent="build")
    opencode.reply({"status": 200, "data": {"id": "old"}})
    assert opencode.report.state is State.IDLE and opencode.report.cue


@pytest.mark.parametrize(
    ("reply", "receipt"),
    [
        ({"value": {"sent": True}}, Receipt(7)),
        ({"value": {"refused": "busy"}}, Receipt(7, False, reason="busy")),
        ({"error": "broken"}, Receipt(7, False, reason="broken")),
    ],
)
def test_a_cue_is_offered_again_only_if_the_plugin_has_not_sent_it(opencode, reply, receipt):
    opencode.screen(agent="plan")
    opencode.end()
    opencode.cue()
    assert opencode.reply(**reply) == [("cue", {"conversation": "s", "text": "Go on"})]
    assert (opencode.receipts, opencode.report.cue is None) == ([receipt], receipt.delivered)
