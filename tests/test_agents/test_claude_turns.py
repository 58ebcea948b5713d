"""The whole turn of the real Claude Code: what it did, what holds it up, and when it takes a cue."""

import time

from tests.rig.sharing import sharing
from tests.rig.steps import sleeping
from tests.rig.users import ClaudeUser
from tests.rig.waiting import until, within

RISKY = "rm -rf migrations && git reset --hard"
UNTIL_GO = "until [ -e go ]; do sleep 0.1; done; exit 2"


def turn(user, **wanted):
    """Waits until the row is at rest, with such a turn."""

    def find():
        row = user.row()
        return row["state"] != "running" and wanted.items() <= (row["turn"] or {}).items() and row

    return until(find, explain=user.desk.rows)


@sharing(ClaudeUser)
def test_cues_are_dark_after_escape_and_behind_a_menu_and_leave_a_draft(desk, pad, user, terminal):
    user.start_slow_turn()
    user.interrupt()
    user.row(cues=[])
    assert not within(0.5, lambda: user.row()["cues"])
    terminal.keys("C-u")
    user.submit("/model")  # Anything that the user enters ends the effect of Escape.
    terminal.shows("Select model")
    user.row(cues=[])
    assert not within(0.5, lambda: user.row()["cues"])
    terminal.insist("Escape", lambda: "Select model" not in terminal.screen())
    terminal.fill_in("my draft")
    pad.cue(1)
    turn(user, prompt="Continue")
    assert desk.decisions(1)[0]["delivered"] and "my draft" in terminal.screen()
    terminal.insist("C-u", lambda: "my draft" not in terminal.screen())


def test_installed_hooks_alone_record_what_ran_unasked_and_what_runs_on(desk, daemon):
    user = ClaudeUser(desk)
    desk.run("install", "claude")
    user.open("claude", "--permission-mode", "acceptEdits", "--allowedTools", "Bash")
    (desk.project / "old").write_text("a\nb\n")
    old = {"file_path": str(desk.project / "old")}
    edit = "Edit", old | {"old_string": "b", "new_string": "c\nd"}
    leave = "Bash", {"command": UNTIL_GO, "run_in_background": True}
    user.submit(user.stepping(user.shell(RISKY), ("Read", old), edit, leave, "Left.\n\nWait for it?"))
    counts = {"commands": 2, "files": 1, "added": 2, "removed": 1, "background": 1}
    row = turn(user, risky=[RISKY], failed=[RISKY], asks=True, **counts)
    assert (row["message"], row["mode"], row["cues"]) == ("Wait for it?", "accept-edits", [])
    (desk.project / "go").touch()
    turn(user, prompt=None, background=0, failed=[UNTIL_GO])

    user.submit(user.running("rm -rf build; sleep 307"))
    until(lambda: sleeping(desk, 307))
    user.interrupt()
    turn(user, commands=1, failed=[], risky=[RISKY, "rm -rf build; sleep 307"])


def test_the_mod_tells_of_the_mode_retries_and_quota_and_takes_a_slash_as_text(desk, pad):
    desk.change_settings('cues = ["/clear"]')
    user = ClaudeUser(desk)
    del desk.env["ANTHROPIC_API_KEY"]  # Only a subscription has a quota.
    desk.env |= {"CLAUDE_CODE_OAUTH_TOKEN": "dummy", "CLAUDE_CODE_MAX_RETRIES": "10"}
    terminal = user.open("cuelight", "claude").terminal
    user.row(mode="auto", unsupervised=True)
    for mode in "manual", "accept-edits", "plan":
        terminal.keys("BTab")
        user.row(mode=mode, unsupervised=False)
    user.submit("mock:plan")
    user.row(asking="Then auto mode: Leave plan mode")
    pad.approve(1)
    user.row(mode="auto", unread=True)

    desk.run("quit")
    desk.daemon()
    desk.surface("launchpad-mini-mk3")
    before = user.row(mode="auto", cues=["/clear"])["id"]
    pad.cue(1)
    assert turn(user, prompt="`/clear`")["id"] == before

    user.submit("mock:busy")
    assert until(lambda: user.row(state="running")["stalled"])["reason"].startswith("API error, retry")
    user.model.gate.set()
    user.row(unread=True, stalled=None)

    resets = int(time.time()) + 3600
    user.submit(f"mock:quota [1, {resets}]")
    row = user.row(state="error", stalled={"reason": "usage limit", "until": resets})
    assert [(each["name"], each["used"]) for each in row["quota"]] == [("5h", 1), ("week", 0.25)]
