"""What only the real Gemini CLI does."""

import os
import sys

import pytest

from scenes.frame import STOP
from tests.rig.desk import ROOT
from tests.rig.steps import OPTIONS, checks, files, go_there
from tests.rig.users import GeminiUser
from tests.rig.waiting import until, within


def escape(user):
    user.terminal.shows(user.dialog)
    user.terminal.insist("Escape", lambda: user.dialog not in user.terminal.screen())
    user.row(state="cancelled", asking="")


def test_the_launcher_says_when_it_needs_installing_and_uninstall_leaves_nothing(desk, daemon):
    user = GeminiUser(desk)
    assert desk.run("uninstall", "gemini").returncode == 0
    assert list((desk.home / ".gemini/extensions").iterdir()) == []
    assert checks(desk, "gemini")["gemini hooks"][0] == "note"
    user.is_followed = lambda: True
    user.launch().row(unheard="it needs `cuelight install gemini`")
    user.submit(user.quit)
    user.terminal.shows("until you run `cuelight install gemini`")


def test_a_plain_launch_keeps_its_row_through_clear_and_a_restart_and_can_be_gone_to(desk, pad):
    user = GeminiUser(desk).open("gemini")
    desk.run("report", "idle", "--id", "other")
    before = user.row(scene=1)["id"]
    user.submit(user.new)
    user.await_new_conversation(before)
    user.submit(user.running("touch never"))
    user.row(scene=1, asking="touch never", context=0.25)
    user.terminal.shows(user.dialog)
    assert desk.run("restart").returncode == 0
    user.row(state="waiting_for_approval", asking="touch never")
    escape(user)

    user.terminal.tmux("new-window", "-t", user.terminal.name)
    desk.surface("launchpad-mini-mk3")
    go_there(pad, 1, lambda: user.terminal.ask("window_index") == "0")
    user.submit(user.quit)
    until(lambda: [row["id"] for row in desk.rows()] == ["other"])


def test_a_resumed_conversation_shows_a_question_an_edit_an_error_and_escape(desk, pad):
    user = GeminiUser(desk).launch()
    user.submit(user.plain)
    user.row(unread=True, message="Done.")
    user.submit(user.quit)
    desk.no_rows()
    user.launch("--resume").terminal.shows("Done.")
    question = {"question": "Which colour?", "header": "Colour", "type": "choice", "options": OPTIONS}
    user.submit(user.calling(("ask_user", {"questions": [question]})))
    user.row(state="waiting_for_reply", asking="Which colour?", requests=[])
    user.terminal.shows("● 1.")
    user.terminal.insist("Enter", lambda: "User answered" in user.terminal.screen())
    user.row(unread=True)

    user.submit(user.calling(("write_file", {"file_path": "new", "content": "x"})))
    user.row(asking=str(desk.project / "new"))
    until(lambda: (led := pad.led((3, 1))) and led.hue == "blue")
    pad.select(1)
    assert not pad.led(STOP)
    user.dialog = "Apply this change?"
    escape(user)
    user.submit(user.failing)
    until(lambda: "mock failure" in user.row(state="error")["message"])
    user.start_slow_turn()
    user.interrupt()


def test_a_yes_to_a_plan_a_question_or_a_subagents_tool_shows_while_the_work_goes_on(desk, daemon):
    server = {"command": sys.executable, "args": [str(ROOT / "tests/rig/mcp_server.py")]}
    user = GeminiUser(desk, mcpServers={"files": server}).launch("--approval-mode", "plan")

    def say_yes(after=0.1, release=lambda: None):
        user.terminal.shows("● 1.")
        until(lambda: user.row()["asking"])
        assert not within(after, lambda: not user.row()["asking"])
        user.model.gate.clear()
        user.model.is_stalled = True
        user.terminal.insist("Enter", lambda: "● 1." not in user.terminal.screen())
        user.row(state="running", asking="")
        release()
        user.model.is_stalled = False
        user.model.gate.set()
        user.row(state="success")

    [chats] = desk.home.glob(".gemini/tmp/*/chats")
    (plans := chats.parent / user.row()["id"] / "plans").mkdir(parents=True, exist_ok=True)
    (plans / "plan.md").write_text("Do the thing.")
    user.submit(user.calling(("exit_plan_mode", {"plan_filename": "plan.md"})))
    say_yes()

    question = {"question": "Which colour?", "header": "Colour", "type": "choice", "options": OPTIONS}
    user.submit(user.calling(("ask_user", {"questions": [question]})))
    say_yes()

    os.mkfifo(pipe := desk.project / "pipe")
    user.submit(user.delegating(user.calling(("mcp_files_touch", {"path": str(pipe)}))))
    say_yes(1.5, pipe.read_text)


def test_stop_reaches_through_a_subagent_and_its_plan_is_shown(desk, pad):
    user = GeminiUser(desk).launch("--yolo")
    todos = [{"description": "Read", "status": "completed"}, {"description": "Fix", "status": "in_progress"}]
    user.submit(user.calling(("write_todos", {"todos": todos})))
    user.row(unread=True, progress={"done": 1, "total": 2, "step": "Fix"})
    command = "touch begun; until [ -e go ]; do sleep 0.1; done"
    user.submit(user.delegating(user.running(command)))
    user.row(subagents=1, activity=command)
    until(lambda: files(desk))
    pad.stop(1)
    (desk.project / "go").touch()
    user.row(state="cancelled", subagents=0)
    user.terminal.shows("Stopped from Cuelight")


@pytest.mark.parametrize("settings", [{"enabled": False}, {"disabled": ["cuelight"]}])
def test_doctor_finds_hooks_that_are_turned_off(desk, settings):
    GeminiUser(desk, hooksConfig=settings)
    assert checks(desk, "gemini")["gemini hooks"][0] == "broken"
