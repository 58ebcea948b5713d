"""The real Claude Code terminal, against the mock model."""

from subprocess import DEVNULL

import pytest

from tests.rig.agents import add_claude, add_codex
from tests.rig.tmux import Terminal
from tests.rig.waiting import until
from tests.test_agents.test_codex_server import files, launched, sleeping

DIALOG = "Do you want to proceed?"
MANUAL = ["--permission-mode", "manual"]


@pytest.fixture(autouse=True)
def model(desk):
    return add_claude(desk)


def start(desk, *command):
    terminal = Terminal(desk, *command or ("cuelight", "claude", "--label", "docs", "--", *MANUAL))
    until(
        lambda: [row for row in desk.rows() if row["kind"] == "claude" and "-" in row["id"]],
        explain=terminal.screen,
    )
    terminal.shows("❯")  # noqa: RUF001
    return terminal


def answer(terminal, key):
    terminal.shows(DIALOG)
    terminal.insist(key, lambda: DIALOG not in terminal.screen())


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


def test_the_lights_follow_keyboard_yes_no_and_escape(desk, pad):
    terminal = start(desk)
    terminal.submit("mock:bash touch begun; sleep 30")
    terminal.shows(DIALOG)
    pad.lit((5, 1))
    answer(terminal, "1")
    pad.shows(1, "running")
    assert until(lambda: sleeping(desk, 30)) and not pad.led((5, 1))
    terminal.keys("Escape")
    pad.shows(1, "cancelled")

    terminal.submit("mock:bash touch escaped")
    terminal.shows(DIALOG)
    pad.lit((5, 1))
    answer(terminal, "Escape")
    pad.shows(1, "cancelled")
    assert files(desk) == ["begun"]
    until(lambda: not desk.running("relay.py"))


def test_stop_lands_at_once_on_a_request(desk, pad):
    terminal = start(desk)
    terminal.submit("mock:bash touch stopped")
    pad.lit((5, 1))
    pad.stop(1)
    pad.shows(1, "cancelled")
    terminal.hides(DIALOG)
    assert files(desk) == []


def test_a_background_subagent_is_approved_or_handed_back(desk, pad):
    terminal = start(desk)
    terminal.submit("mock:agent mock:bash touch kid")
    desk.row(asking="touch kid")
    terminal.shows("Done.")  # the parent's turn is over
    assert DIALOG not in terminal.screen()
    pad.approve(1)
    until(lambda: files(desk) == ["kid"])
    desk.row(state="idle", asking="")

    terminal.submit("mock:agent mock:bash touch typed")
    pad.lit((5, 1))
    pad.tap((0, 1))
    terminal.shows(DIALOG)
    answer(terminal, "1")
    until(lambda: files(desk) == ["kid", "typed"])
    desk.row(state="idle", asking="")


def test_an_api_error_then_a_kill(desk, pad):
    terminal = start(desk)
    terminal.submit("mock:error")
    pad.shows(1, "error")
    terminal.submit("mock:bash touch never")
    pad.lit((5, 1))
    next(process for process in desk.running("--plugin-dir") if process.name() == "claude").kill()
    desk.no_rows()
    terminal.shows("[exit 137]")
    until(lambda: not desk.running("relay.py"))


def test_installed_hooks_alone_and_beside_the_launcher(desk, pad):
    desk.run("install", "claude")
    with desk.connect(type="lease", kind="script", id="first"):
        plain = start(desk, "claude", *MANUAL)
    before = desk.row(kind="claude", scene=2, leased=False)["id"]
    plain.submit("/clear")
    until(lambda: desk.rows() and desk.rows()[0]["id"] != before)
    plain.submit("mock:bash touch never")
    pad.lit((5, 2))
    next(process for process in desk.running("--permission-mode") if process.name() == "claude").kill()
    desk.no_rows()

    terminal = start(desk)
    terminal.submit("mock:bash touch once")
    terminal.shows(DIALOG)
    pad.approve(1)
    desk.row(unread=True)
    assert (files(desk), len(desk.rows())) == (["once"], 1)
    assert [entry["summary"] for entry in desk.decisions(2)] == ["touch never", "touch once"]


def test_print_mode(desk, pad):
    claude = desk.spawn("cuelight", "claude", "--", *MANUAL, "-p", "mock:bash touch made", stdin=DEVNULL)
    pad.approve(1)
    assert (claude.communicate()[0], claude.returncode, files(desk)) == ("Done.\n", 0, ["made"])


def test_codex_and_claude_wait_together(desk, pad):
    add_codex(desk)
    claude, codex = start(desk), launched(desk)
    claude.submit("mock:bash touch claude")
    codex.submit("shell touch codex")
    pad.lit((5, 1))
    pad.approve(2)
    desk.row(kind="codex", unread=True)
    claude.shows(DIALOG)
    assert files(desk) == ["codex"]
    pad.reject(1)
    desk.row(kind="claude", unread=True)
    assert files(desk) == ["codex"]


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
