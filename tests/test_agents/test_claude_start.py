"""The real Claude Code before its first hook: at its dialogs, with hooks off, and beside other flags."""

import json

import pytest

from tests.rig.agents import add_claude, write_json
from tests.rig.claude import DIALOG, MANUAL, answer, start, tools
from tests.rig.steps import files
from tests.rig.tmux import Terminal
from tests.rig.waiting import until
from tests.test_agents.test_claude_mod import manage

OFF = {"disableAllHooks": True}


@pytest.fixture(autouse=True)
def model(desk, daemon):
    return add_claude(desk)


def test_it_waits_at_the_list_to_resume_from_and_is_plainly_idle_after_it(desk):
    first = start(desk, "cuelight", "claude")
    first.submit("typed words")
    desk.row(unread=True)
    first.submit("/exit")
    desk.no_rows()
    terminal = Terminal(desk, "cuelight", "claude", "--resume")
    desk.row(state="waiting_for_reply", unheard=None)
    terminal.shows("typed words")
    terminal.insist("Enter", lambda: desk.rows()[0]["state"] == "idle")
    desk.row(state="idle", message="", unheard=None, unread=False)


@pytest.mark.parametrize("way", ["--safe-mode", "--settings", "a file"])
def test_with_hooks_off_the_row_says_why_and_follows_the_status_file(desk, way):
    flags = {"--safe-mode": [way], "--settings": [way, json.dumps(OFF)]}.get(way, [])
    if not flags:
        write_json(desk.home / ".claude/settings.json", OFF)
    terminal = Terminal(desk, "cuelight", "claude", *flags, *MANUAL, "mock:bash touch begun; sleep 321")
    reason = desk.row(state="waiting_for_approval")["unheard"]
    assert (way if flags else f"disableAllHooks is set in {desk.home}/.claude/settings.json") in reason
    answer(terminal, "1")
    until(lambda: files(desk))
    desk.row(state="running", unheard=reason)
    terminal.insist("Escape", lambda: desk.rows()[0]["state"] == "idle")


def test_the_row_says_so_for_as_long_as_a_setting_turns_hooks_off_in_mid_session(desk):
    settings = desk.home / ".claude/settings.json"
    before = json.loads(settings.read_text()) if settings.exists() else {}
    terminal = start(desk, "cuelight", "claude", *MANUAL)
    terminal.submit("mock:bash touch made")
    desk.row(asking="touch made", unheard=None)
    write_json(settings, before | OFF)
    answer(terminal, "1")
    desk.row(unheard=f"its hooks are off, because disableAllHooks is set in {settings}")
    write_json(settings, before)
    terminal.submit("typed words")
    desk.row(unheard=None)


def test_it_starts_where_a_policy_forbids_plugin_flags_and_installed_hooks_follow_it(desk, pad):
    policy = {"disableSideloadFlags": True}
    manage(desk)
    write_json(desk.home / "etc/claude-code/managed-settings.json", policy)
    write_json(desk.home / ".claude/remote-settings.json", policy)  # The launcher does not see that /etc.
    terminal = Terminal(desk, "cuelight", "claude")
    terminal.shows("❯")  # noqa: RUF001
    assert "cuelight install claude" in desk.row(kind="claude")["unheard"]
    terminal.close()
    desk.no_rows()
    desk.run("install", "claude")
    write_json(desk.home / ".claude/remote-settings.json", policy)
    start(desk).submit("mock:bash touch made")
    pad.approve(1)
    desk.row(unread=True, unheard=None)
    assert (files(desk), len(desk.rows())) == (["made"], 1)


def test_our_flags_take_nothing_from_the_users_own(desk):
    """With these two options the launcher has a --settings and an --allowedTools of its own."""
    theirs = ["--allowedTools", "Bash", "--settings", json.dumps({"env": {"WORD": "theirs"}}), *MANUAL]
    prompt = tools(
        ["mcp__plugin_cuelight_pad__report_progress", {"step": "One"}], ["Bash", {"command": 'touch "$WORD"'}]
    )
    terminal = Terminal(desk, "cuelight", "claude", "--mcp", "--progress", prompt, *theirs)
    desk.row(unread=True)
    assert files(desk) == ["theirs"] and DIALOG not in terminal.screen()
