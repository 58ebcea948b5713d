"""Stop on the real Claude Code: through a launcher, which has the mod, and through installed hooks alone."""

import pytest

from scenes.frame import APPROVE_COLUMN, STOP
from tests.rig.agents import add_claude
from tests.rig.claude import DIALOG, MANUAL, answer, relays, rewriting, start, tools
from tests.rig.steps import files, sleeping
from tests.rig.waiting import until

TWO_QUESTIONS = [
    {
        "question": text,
        "header": "H",
        "multiSelect": False,
        "options": [{"label": x, "description": x} for x in "AB"],
    }
    for text in ("First?", "Second?")
]


@pytest.fixture(autouse=True)
def model(desk, user):
    return user.model if user else add_claude(desk)


@pytest.fixture(params=["launched", "installed"])
def command(desk, request):
    if request.param == "launched":
        return "cuelight", "claude", *MANUAL
    desk.run("install", "claude")
    return "claude", *MANUAL


def stop(desk, pad):
    pad.stop(1)
    pad.shows(1, "cancelled")
    until(lambda: [entry["delivered"] for entry in desk.decisions(1) if entry["type"] == "stop"] == [True])


def test_it_ends_the_foreground_command_and_nothing_else(desk, pad, command):
    terminal = start(desk, *command, "--allowedTools", "Bash")
    terminal.submit(tools(["Bash", {"command": "sleep 300", "run_in_background": True}]))
    desk.row(unread=True)
    terminal.submit(
        tools(["Bash", {"command": "sleep 301 | cat; touch 'x'"}], ["Bash", {"command": "touch y"}])
    )
    until(lambda: sleeping(desk, 301))
    stop(desk, pad)
    assert not desk.running("sleep 301") and sleeping(desk, 300)
    terminal.submit("mock:bash touch next")
    desk.row(unread=True)
    assert files(desk) == ["next"]


def test_it_spares_background_work_that_looks_alike(desk, pad, command):
    terminal = start(desk, *command, "--allowedTools", "Bash")
    terminal.submit(
        tools(
            ["Agent", {"description": "Task", "prompt": "mock:bash true; sleep 301 && touch x"}],
            ["Bash", {"command": "true; sleep 301"}],
            ["Bash", {"command": "true; sleep 301", "run_in_background": True}],
        )
    )
    until(lambda: len(sleeping(desk, 301)) == 3)
    terminal.shows("ctrl+b")
    pad.stop(1)
    assert desk.decisions(1)[0]["delivered"] and len(sleeping(desk, 301)) == 2
    assert desk.running("touch x")


@pytest.mark.parametrize("meanwhile", ["a prompt is queued", "a hook rewrites it"])
def test_it_ends_the_command_even_if(desk, pad, command, meanwhile):
    flags = rewriting(desk, command="nice sleep 301; touch x") if meanwhile == "a hook rewrites it" else []
    terminal = start(desk, *command, *flags, "--allowedTools", "Bash")
    terminal.submit("mock:bash sleep 301; touch x")
    until(lambda: sleeping(desk, 301))
    if meanwhile == "a prompt is queued":
        terminal.submit("and then this")
        terminal.shows("queued")
    pad.stop(1)
    assert desk.decisions(1)[0]["delivered"]
    assert not (sleeping(desk, 301) or desk.running("&& eval")) and files(desk) == []


def test_it_ends_a_foreground_subagent_and_its_command(desk, pad, command):
    desk.env["CLAUDE_CODE_DISABLE_BACKGROUND_TASKS"] = "1"
    terminal = start(desk, *command, "--allowedTools", "Bash")
    terminal.submit("mock:agent mock:bash sleep 301; touch x")
    until(lambda: sleeping(desk, 301))
    stop(desk, pad)
    assert not desk.running("sleep 301") and files(desk) == []


def test_it_closes_a_dialog_that_the_grid_cannot_answer_and_ends_a_command_after_a_restart(
    desk, pad, command
):
    terminal = start(desk, *command, "--allowedTools", "Bash")
    terminal.submit(tools(["AskUserQuestion", {"questions": TWO_QUESTIONS}]))
    assert desk.row(asking="First?")["requests"][0]["options"] == []
    terminal.shows("to select")
    stop(desk, pad)
    terminal.hides("to select")

    terminal.submit(f"mock:bash {(risky := 'rm -rf old; sleep 301; touch x')}")
    until(lambda: sleeping(desk, 301))
    desk.run("restart")
    desk.surface("launchpad-mini-mk3")
    pad.stop(1)
    assert [entry["delivered"] for entry in desk.decisions(2) if entry["type"] == "stop"] == [True, True]
    assert not (sleeping(desk, 301) or desk.running("&& eval")) and files(desk) == []
    turn = desk.row(state="cancelled")["turn"]
    # Only the mod can say that an allow rule has let it run.
    assert (turn["failed"], turn["risky"]) == ([], [risky] if "cuelight" in command else [])


def test_the_mod_ends_a_streaming_reply_also_under_a_new_daemon(desk, model, pad):
    terminal = start(desk)
    terminal.submit("mock:slow 100")
    until(lambda: "slow" in model.inputs)
    desk.run("restart")
    desk.surface("launchpad-mini-mk3")
    stop(desk, pad)
    assert "Done." not in terminal.screen()


def test_after_an_explicit_timeout_the_mod_closes_the_dialog_or_the_keyboard_answers_it(desk, pad):
    terminal = start(desk, "cuelight", "claude", "--approval-timeout", "1", *MANUAL)
    terminal.submit("mock:bash touch never")
    assert desk.decisions(1)[0]["ending"] == "expired"
    terminal.shows(DIALOG)
    stop(desk, pad)
    terminal.hides(DIALOG)
    assert files(desk) == []

    terminal.submit("mock:bash touch typed")
    assert desk.decisions(3)[2]["ending"] == "expired"
    pad.dark((APPROVE_COLUMN, 1))
    answer(terminal, "1")
    until(lambda: files(desk) == ["typed"])


def test_without_the_mod_it_is_dark_at_such_a_dialog(desk, pad):
    desk.run("install", "claude", "--approval-timeout", "2")
    terminal = start(desk, "claude", *MANUAL)
    pad.select(1)
    terminal.submit("mock:bash touch begun; sleep 301")
    assert desk.decisions(1)[0]["ending"] == "expired"
    pad.dark(STOP)
    answer(terminal, "1")
    pad.lit(STOP)


def test_escape_is_seen_while_a_subagent_keeps_the_status_busy(desk, model, pad):
    terminal = start(desk)
    terminal.submit("mock:agent mock:slow 100")
    terminal.shows("Done.")
    terminal.submit("mock:slow 99")
    until(lambda: model.inputs.count("slow") == 2)
    pad.select(1)
    pad.lit(STOP)
    terminal.keys("Escape")
    pad.dark(STOP)


def test_the_mod_listens_through_its_one_child_and_goes_on_if_that_is_killed(desk, model, pad):
    terminal = start(desk)
    terminal.submit("mock:slow 100")
    until(lambda: "slow" in model.inputs)
    desk.row(state="running")
    until(lambda: not relays(desk))
    [child] = desk.running("mod_helper.py")
    until(lambda: child.num_threads() == 3)  # Beside its own, it has one for cues and one for Stop.
    child.kill()
    until(lambda: [each.num_threads() for each in desk.running("mod_helper.py") if each != child] == [3])
    stop(desk, pad)
    assert "Done." not in terminal.screen()
