"""The real Codex terminal, with Cuelight as the second client of its app-server."""

import json

import pytest

from hooks.processes import INSISTENT, end_trees
from scenes.frame import RETRY, STOP
from tests.rig.agents import add_codex
from tests.rig.codex import PROMPT, READY, ask_and_work, launched
from tests.rig.sharing import sharing
from tests.rig.steps import files, offered, sleeping
from tests.rig.tmux import Terminal
from tests.rig.users import ScriptingCodexUser
from tests.rig.viewer import viewer_of
from tests.rig.waiting import until


@pytest.fixture
def model(desk, user):
    return user.model if user else add_codex(desk)


@sharing(ScriptingCodexUser)
def test_pad_first_then_keyboard_first(desk, pad, terminal):
    terminal.titled("[S1 CYAN] docs")
    terminal.submit("shell touch by-pad")
    terminal.shows(PROMPT)
    pad.approve(1)
    terminal.hides(PROMPT)
    desk.row(unread=True, message="Done.")

    terminal.submit("shell touch refused")
    pad.reject(1)
    desk.row(unread=True)

    terminal.submit("shell touch by-key")
    offered(desk, "by-key")
    pad.lit((5, 1))
    terminal.shows(PROMPT)
    terminal.insist("y", lambda: PROMPT not in terminal.screen())
    desk.row(unread=True)
    pad.dark((5, 1))
    assert files(desk) == ["by-key", "by-pad"]
    assert [(entry["ending"], entry["choice"], entry["delivered"]) for entry in desk.decisions(3)] == [
        ("chosen", "approve", True),
        ("chosen", "reject", True),
        ("withdrawn", None, None),
    ]
    assert len(desk.rows()) == 1


@sharing(ScriptingCodexUser)
def test_two_pending_are_offered_as_the_screen_shows_them(desk, pad, terminal):
    terminal.submit("two")
    until(lambda: len(desk.rows()[0]["requests"]) == 2)
    front = desk.rows()[0]["asking"].split()[-1].strip("'")
    until(lambda: f"$ touch {front}" in terminal.screen().partition(PROMPT)[2], explain=terminal.screen)
    pad.approve(1)
    pad.reject(1)
    desk.row(unread=True)
    assert files(desk) == [front]


@sharing(ScriptingCodexUser)
def test_a_file_change_names_its_files(desk, pad, terminal):
    terminal.submit("patch")
    desk.row(asking=f"add {desk.project}/hello.txt")
    pad.approve(1)
    until(lambda: files(desk) == ["hello.txt"])


@sharing(ScriptingCodexUser)
def test_a_move_names_its_destination(desk, pad, terminal):
    (desk.project / "old").write_text("a\n")
    terminal.submit("patch ../outside")
    assert desk.row(asking=f"Writes outside the project: move {desk.project}/old to {desk.home}/outside")
    pad.reject(1)


def nothing_offered(desk, pad, waiting):
    until(lambda: len(desk.rows()[0]["requests"]) == waiting, explain=desk.rows)
    row = desk.row(asking="Codex is showing a prompt that the pad cannot follow")
    pad.dark((5, 1))
    return not any(request["offered"] for request in row["requests"])


def test_a_side_chats_prompt_keeps_the_answers_dark_and_the_row_stays_with_the_main_chat(desk, model, pad):
    terminal = launched(desk)
    terminal.submit("hello friend")
    main = desk.row(unread=True)["id"]
    terminal.submit("gated shell touch main")
    desk.row(state="running")
    terminal.submit("/side")
    terminal.shows("Ask a follow-up question")
    terminal.submit("shell touch side")
    terminal.shows("$ touch side")
    model.gate.set()
    assert nothing_offered(desk, pad, waiting=1)
    terminal.insist("y", lambda: "side" in files(desk))
    pad.reject(1)
    assert desk.row(unread=True)["id"] == main and files(desk) == ["side"]


def test_nothing_is_offered_behind_a_subagents_leftover_prompt(desk, model, pad):
    terminal = launched(desk, "--", "-m", "mock-model")
    spawn = 'call multi_agent_v1.spawn_agent {{"message":"{}"}}'.format
    terminal.submit(f"calls {json.dumps([spawn('shell touch one'), spawn('gated shell touch two')])}")
    terminal.shows("$ touch one")
    pad.approve(1)
    until(lambda: files(desk) == ["one"])
    model.gate.set()
    assert nothing_offered(desk, pad, waiting=1)
    assert "$ touch one" in terminal.screen()


@sharing(ScriptingCodexUser, last=True)
def test_a_question_is_answered_on_the_option_pads(desk, pad, terminal, model):
    terminal.submit("/plan")  # Codex ignores Shift-Tab for a moment after it is ready
    terminal.shows("Plan mode")
    options = [{"label": name, "description": name} for name in ("Red", "Green")]
    question = {"id": "colour", "header": "Colour", "question": "Which colour?", "options": options}
    terminal.submit(f"call message_user.request_user_input {json.dumps({'questions': [question]})}")
    desk.row(state="waiting_for_reply", asking="Which colour?")
    pad.select(1)
    pad.press((5, 1))
    assert json.loads(until(lambda: model.outputs)[0]) == {"answers": {"colour": {"answers": ["Green"]}}}


def test_stop_ends_one_chats_turn_and_only_that_turns_command(desk, model, pad):
    unconfined = ["--", "-s", "danger-full-access"]
    first, second = launched(desk, *unconfined), launched(desk, *unconfined)
    first.submit("leave sleep 300")
    desk.row(scene=1, unread=True)
    first.submit("run sleep 301")
    second.submit("run sleep 302")
    until(lambda: sleeping(desk, 301) and sleeping(desk, 302))
    pad.stop(1)
    pad.shows(1, "cancelled")
    until(lambda: not sleeping(desk, 301))
    assert desk.decisions(1)[0]["delivered"]
    assert sleeping(desk, 300) and sleeping(desk, 302)
    desk.row(scene=2, state="running")


@sharing(ScriptingCodexUser)
def test_retry_reruns_a_failed_turn(desk, pad, terminal):
    terminal.submit("fail once")
    pad.shows(1, "error")
    pad.select(1)
    pad.press(RETRY)
    terminal.shows("Hello from the mock.")
    desk.row(unread=True)
    pad.dark(RETRY)
    pad.dark(STOP)


def test_new_and_a_daemon_restart_keep_the_row_and_the_request(desk, model, daemon, pad):
    with desk.connect(type="lease", kind="script", id="first"):
        terminal = launched(desk)
        terminal.submit("hello")
        before = desk.row(scene=2, unread=True)["id"]
    terminal.submit("/new")
    until(lambda: desk.row(scene=2)["id"] != before)
    terminal.hides("Hello from the mock.")
    terminal.shows(READY)
    terminal.submit("shell touch made")
    offered(desk, "touch made")
    daemon.kill()
    daemon.wait()
    desk.daemon()
    assert desk.row(scene=2, state="waiting_for_approval")["id"] != before
    desk.surface("launchpad-mini-mk3")
    pad.select(2)
    pad.approve(2)
    until(lambda: files(desk) == ["made"])


@pytest.mark.parametrize("how", ["closed", "killed", "quit"])
def test_nothing_is_left_running(desk, model, pad, how):
    terminal = launched(desk, "--", "-s", "danger-full-access")
    terminal.submit("leave sleep 300")
    desk.row(unread=True)
    assert sleeping(desk, 300)
    if how == "quit":
        terminal.submit("/quit")
        terminal.shows("[exit 0]")
        assert "CYAN" not in terminal.ask("pane_title")
        desk.no_rows()
    else:
        terminal.submit("hang")
        desk.row(state="running")
        terminal.close() if how == "closed" else desk.running("bin/cuelight codex")[0].kill()
        desk.only_a_death("its terminal was closed" if how == "closed" else "its connection was lost")
    until(
        lambda: not [each for text in ("bin/codex", "sleep 300", "watchdog") for each in desk.running(text)]
    )
    assert list(desk.socket.parent.glob("codex-*")) == []


def test_arguments_that_rule_out_a_server_fall_back_in_one_line(desk, model, daemon):
    done = desk.run("codex", "--", "exec", "--skip-git-repo-check", "hi")
    assert done.returncode == 0
    assert "cuelight: using hooks, because a private server cannot take `exec`\n" in done.stderr
    assert "review" in done.stderr


def test_plain_codex_with_late_attach_and_a_server_restart(desk, model):
    terminal = Terminal(desk, "codex", "shell touch late")
    until(lambda: PROMPT in terminal.screen(), patience=90, poll=0.2)  # the first start copies 400 MB
    desk.daemon()
    pad = desk.pad()
    pad.approve(1)
    assert not desk.row(unread=True)["leased"]
    assert (files(desk), len(desk.rows())) == (["late"], 1)
    viewer = viewer_of(desk, terminal)
    until(lambda: viewer.keys("End") or not desk.rows()[0]["unread"], poll=0.3)  # It is seen in its pane.

    terminal.submit("shell touch lost")
    offered(desk, "touch lost")
    end_trees(desk.running("app-server --listen"), INSISTENT)
    desk.only_a_death("its app-server has gone")
    assert desk.spawn("codex", "app-server", "daemon", "restart", stdout=None, stderr=None).wait() == 0
    Terminal(desk, "codex", "shell touch after")
    pad.approve(desk.row(asking="/bin/bash -lc 'touch after'")["scene"])
    until(lambda: files(desk) == ["after", "late"])


def test_a_daemon_that_joins_late_finds_a_file_change_a_question_and_a_command_to_stop(desk, model):
    patching = Terminal(desk, "codex", "patch")
    until(lambda: "Would you like to make" in patching.screen(), patience=90, poll=0.2)
    risky = "git reset --hard; sleep 301"
    Terminal(desk, "codex", "-s", "danger-full-access", f"run {risky}")
    until(lambda: sleeping(desk, 301), poll=0.2)
    asking = Terminal(desk, "codex", "-s", "danger-full-access", ask_and_work("Walls?"))
    until(lambda: "Green\n" in asking.screen().replace(" ", ""), explain=asking.screen, poll=0.2)
    until(lambda: desk.running("until [ -e go ]; do sleep 0.1; done"))
    desk.daemon()
    desk.row(asking=f"add {desk.project}/hello.txt")

    question = desk.row(state="waiting_for_reply", asking="Walls?")
    command = desk.row(state="running")
    desk.pad().stop(command["scene"])
    until(lambda: not sleeping(desk, 301), patience=15)
    until(
        lambda: desk.row(id=command["id"], state="cancelled")["turn"]["risky"] == [risky], explain=desk.rows
    )

    (desk.project / "go").touch()
    desk.row(id=question["id"], unread=True, asking="")


def test_a_setting_keeps_the_daemon_off_the_shared_server(desk):
    desk.settings("shared_codex = false")
    desk.daemon()
    assert desk.status()["shared_codex"] == "off"
