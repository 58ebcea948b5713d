"""The real Claude Code terminal, against the mock model."""

from subprocess import DEVNULL

import pytest

from tests.rig.agents import add_claude
from tests.rig.claude import DIALOG, MANUAL, answer, relays, start
from tests.rig.sharing import sharing
from tests.rig.steps import files, go_there, offered, sleeping
from tests.rig.tmux import Terminal
from tests.rig.users import ClaudeUser
from tests.rig.waiting import until


@pytest.fixture(autouse=True)
def model(desk, user):
    return user.model if user else add_claude(desk)


def test_approve_reject_and_clear(desk, pad):
    terminal = start(desk)
    terminal.submit("mock:bash touch yes")
    terminal.shows(DIALOG)
    terminal.titled("[S1 CYAN] docs — touch yes")
    pad.approve(1)
    before = desk.row(unread=True, message="Done.")["id"]

    terminal.submit("/clear")
    until(lambda: desk.rows()[0]["id"] != before and "-" in desk.rows()[0]["id"])
    terminal.submit("mock:bash touch no")
    pad.reject(1)
    desk.row(unread=True, scene=1, label="docs")
    assert (files(desk), len(desk.rows())) == (["yes"], 1)
    assert not (desk.home / ".claude/settings.json").exists()

    terminal.submit("/exit")
    terminal.shows("[exit 0]")
    desk.no_rows()


def test_a_question_and_a_plan(desk, pad):
    terminal = start(desk, "cuelight", "claude", "--", "--permission-mode", "plan")
    terminal.submit("mock:ask")
    desk.row(state="waiting_for_reply", asking="Which colour?")
    pad.select(1)
    pad.press((5, 1))
    terminal.shows("→ Green")
    desk.row(unread=True)

    terminal.submit("mock:plan")
    desk.row(state="waiting_for_approval", asking="Leave plan mode")
    pad.approve(1)
    desk.row(unread=True)
    terminal.hides("plan mode on")


@sharing(ClaudeUser)
def test_the_lights_follow_keyboard_yes_no_and_escape(desk, pad, terminal):
    terminal.submit("mock:bash touch begun; sleep 310")
    terminal.shows(DIALOG)
    pad.lit((5, 1))
    answer(terminal, "1")
    pad.shows(1, "running")
    until(lambda: sleeping(desk, 310))
    assert desk.row(state="running")["requests"] == []
    pad.dark((5, 1))
    terminal.keys("Escape")
    pad.shows(1, "cancelled")

    terminal.submit("mock:bash touch escaped")
    terminal.shows(DIALOG)
    pad.lit((5, 1))
    answer(terminal, "Escape")
    pad.shows(1, "cancelled")
    assert files(desk) == ["begun"]
    until(lambda: not relays(desk))


@sharing(ClaudeUser)
def test_a_background_subagent_is_approved_or_handed_back(desk, pad, terminal):
    terminal.submit("mock:agent mock:bash touch kid")
    desk.row(asking="touch kid")
    terminal.shows("Done.")  # the parent's turn is over
    assert DIALOG not in terminal.screen()
    pad.approve(1)
    until(lambda: files(desk) == ["kid"])
    desk.row(state="idle", asking="")

    terminal.submit("mock:agent mock:bash touch typed")
    offered(desk, "touch typed")
    go_there(pad, 1, lambda: DIALOG in terminal.screen())
    answer(terminal, "1")
    until(lambda: files(desk) == ["kid", "typed"])
    desk.row(state="idle", asking="")


def test_installed_hooks_alone_and_beside_the_launcher_and_a_kill_of_each(desk, pad):
    desk.run("install", "claude")
    with desk.connect(type="lease", kind="script", id="first"):
        plain = start(desk, "claude", *MANUAL)
    before = desk.row(kind="claude", scene=2, leased=False)["id"]
    plain.submit("/clear")
    until(lambda: desk.rows() and desk.rows()[0]["id"] != before)
    plain.submit("mock:bash touch never")
    assert offered(desk, "touch never")["scene"] == 2
    desk.running("--permission-mode", "claude")[0].kill()
    desk.see_off(scene=2, message="died in mid-turn: its process has gone")

    terminal = start(desk)
    terminal.submit("mock:bash touch once")
    terminal.shows(DIALOG)
    pad.approve(2)  # The folder has its row back.
    desk.row(unread=True)
    assert (files(desk), len(desk.rows())) == (["once"], 1)
    assert [entry["summary"] for entry in desk.decisions(2)] == ["touch never", "touch once"]

    terminal.submit("mock:bash touch never")
    offered(desk, "touch never")
    desk.running("--plugin-dir", "claude")[0].kill()
    desk.only_a_death("killed by SIGKILL")
    terminal.shows("[exit 137]")
    until(lambda: not desk.running("relay.py"))


def test_a_plain_script_leaves_its_answer_up_and_ctrl_c_is_no_death(desk, daemon):
    desk.run("install", "claude")
    Terminal(desk, "claude", "-p", "hello")
    answer = desk.left_up(state="idle", message="Done.")
    interrupted = Terminal(desk, "claude", "-p", "mock:slow 300")
    desk.row(state="running")
    interrupted.keys("C-c")
    until(lambda: [row["id"] for row in desk.rows()] == [answer["id"]], explain=desk.rows)


def test_print_mode(desk, pad):
    claude = desk.spawn("cuelight", "claude", "--", *MANUAL, "-p", "mock:bash touch made", stdin=DEVNULL)
    pad.approve(1)
    assert (claude.communicate()[0], claude.returncode, files(desk)) == ("Done.\n", 0, ["made"])


def test_one_conversation_in_two_terminals_has_two_rows(desk, pad):
    first = start(desk)
    first.submit("mock:bash touch first")
    first.shows(DIALOG)
    second = Terminal(desk, "cuelight", "claude", "--label", "again", "--", *MANUAL, "--continue")
    until(lambda: desk.row(label="again")["id"].startswith(desk.row(label="docs")["id"]), explain=desk.rows)
    second.shows("❯")  # noqa: RUF001
    second.submit("mock:bash touch second")
    pad.reject(2)
    pad.approve(1)
    desk.row(label="docs", unread=True)
    desk.row(label="again", unread=True)
    assert files(desk) == ["first"]
