"""The whole turn with the real Codex: its record, its plan, and where a cue may go."""

import json

import pytest

from scenes.frame import RETRY
from tests.rig.codex import HOOKS, READY, launched, start
from tests.rig.models import CodexModel
from tests.rig.sharing import sharing
from tests.rig.tmux import Terminal
from tests.rig.users import CodexUser, ScriptingCodexUser
from tests.rig.waiting import until

DIALOG = "Implement this plan?"
TWO_LINES = "one\ntwo"
PLAN = "# Cart\n\n1. Round the VAT.\n"


def finished(desk, prompt):
    def find():
        return next((row for row in desk.rows() if (row["turn"] or {}).get("prompt") == prompt), None)

    return until(lambda: (row := find()) and row["state"] != "running" and row, explain=desk.rows)


def propose(user, terminal, words):
    if "Plan mode (" not in terminal.screen():
        terminal.submit("/plan")
        terminal.shows("Plan mode (")
    terminal.submit(user.saying(f"<proposed_plan>\n{PLAN}</proposed_plan>{words}"))
    terminal.shows(DIALOG)
    row = user.desk.row(state="waiting_for_approval", asking=f"{DIALOG} Cart")
    assert row["cues"] == [] and not any(each["offered"] for each in row["requests"])


def close_dialog(desk, terminal, key):
    terminal.insist(key, lambda: DIALOG not in terminal.screen())
    return desk.row(asking="")


@pytest.mark.parametrize("path", [[], HOOKS], ids=["server", "hooks"])
def test_a_turn_is_recorded_and_a_plan_waits_until_its_dialog_closes(desk, pad, path):
    user = CodexUser(desk)
    terminal = (start if path else launched)(desk, *path, "-s", "danger-full-access")
    (desk.project / "old").write_text("a\n")
    steps = [
        "run exit 3",
        "run git reset --hard || true",
        "patch new",
        f"write {json.dumps(['../outside', TWO_LINES])}",
        "leave until [ -e go ]; do sleep 0.1; done",
    ]
    terminal.submit(prompt := f"steps {json.dumps(steps)}")
    row = finished(desk, prompt)
    counts = {"commands": 3, "failed": ["exit 3"], "files": 2, "added": 3, "removed": 1, "background": 1}
    assert counts.items() <= row["turn"].items()
    outside = "../outside" if path else desk.home / "outside"  # A hook has it as the model wrote it.
    assert sorted(row["turn"]["risky"]) == [f"add {outside}", "git reset --hard || true"]
    (desk.project / "go").touch()
    until(lambda: not desk.row(mode="full access", unsupervised=True)["turn"]["background"])

    terminal.submit("limit")
    row = desk.row(state="error", stalled={"reason": "usage limit", "until": CodexModel.RESETS})
    assert [(each["name"], each["used"]) for each in row["quota"]] == [("5h", 1), ("week", 0.1)]

    # Hooks hear of a closed dialog only if the plan came with some words.
    for key, words in ("Escape", "\nThat is all."), ("3", "\nOr this." if path else ""), ("1", ""), ("2", ""):
        before = desk.row()["id"]
        propose(user, terminal, words)
        assert PLAN.strip() in desk.run("show", "1").stdout
        close_dialog(desk, terminal, key)
        if key in "12":
            until(lambda: desk.row(asking="")["message"] == "Hello from the mock.", explain=desk.rows)
    assert [row["id"] != before for row in desk.rows()] == [True]


@sharing(ScriptingCodexUser)
def test_what_was_asked_about_is_not_risky_and_what_was_rejected_has_not_run(desk, pad, terminal):
    terminal.submit(prompt := f"steps {json.dumps(['shell rm -rf one', 'shell rm -rf two'])}")
    until(lambda: "one" in desk.row()["asking"])
    pad.approve(1, hold=True)
    until(lambda: "two" in desk.row()["asking"])
    pad.reject(1)
    assert {"commands": 1, "risky": [], "failed": []}.items() <= finished(desk, prompt)["turn"].items()


@sharing(ScriptingCodexUser)
def test_a_retry_stalls_the_row_until_the_model_answers(desk, terminal, user):
    terminal.submit("flaky")
    assert "Reconnecting" in until(lambda: desk.row()["stalled"])["reason"]
    user.model.gate.set()
    desk.row(unread=True, stalled=None, mode="read only", unsupervised=False)


@sharing(ScriptingCodexUser, last=True)
def test_a_cue_follows_the_screen_and_keeps_the_draft_and_plan_mode(desk, pad, terminal, user):
    user.start_slow_turn()
    user.interrupt()
    first = desk.row()["id"]
    terminal.submit("/plan")
    desk.row(mode="plan")
    user.start_afresh()
    terminal.submit(f"/resume {first}")
    desk.row(id=first, mode="plan", unread=False)
    terminal.shows("Conversation interrupted")
    terminal.fill_in("half a thought")
    pad.cue(1)
    finished(desk, "Continue")
    terminal.shows("Hello from the mock.")
    assert "half a thought" in terminal.screen() and desk.row()["mode"] == "plan"


def test_a_cue_runs_behind_a_list_and_gets_a_row_of_its_own_if_another_chat_is_picked(desk, pad):
    user = CodexUser(desk)
    steps = ["run git reset --hard", "gated shell touch made", user.saying("And now?")]
    desk.change_settings(f"cues = {json.dumps([f'steps {json.dumps(steps)}'])}")
    terminal = user.launch().terminal
    terminal.submit("first")
    first = finished(desk, "first")["id"]
    user.start_afresh()
    terminal.submit("second")
    second = finished(desk, "second")["id"]

    terminal.submit("/resume")
    terminal.shows("↑/↓ browse")
    until(lambda: terminal.screen().count("A made-up name") == 2, explain=terminal.screen)
    pad.cue(1)
    until(lambda: desk.row()["turn"]["risky"], explain=desk.rows)
    terminal.keys("Down", "Enter")
    desk.row(scene=1, id=first, state="idle")
    desk.row(scene=2, id=second, state="running")
    user.model.gate.set()
    pad.approve(2)
    row = desk.row(scene=2, unread=True, message="And now?", cues=[])
    assert (row["turn"]["commands"], row["turn"]["risky"]) == (2, ["git reset --hard"])

    terminal.shows("first")
    terminal.submit(f"/resume {second}")
    until(lambda: [(row["scene"], row["id"]) for row in desk.rows()] == [(1, second)], explain=desk.rows)


def test_no_cue_reaches_a_chat_that_a_plain_codex_has_left_or_hidden_behind_a_subagent(desk, pad):
    user = CodexUser(desk)
    terminal = Terminal(desk, "codex", *user.flags, user.failing)
    until(lambda: READY in terminal.screen(), patience=90, poll=0.2)  # the first start copies 400 MB
    first = desk.row(state="error")["id"]
    pad.select(1)
    pad.press(RETRY)
    finished(desk, "Continue")

    terminal.submit(user.new)
    until(lambda: [row["id"] != first for row in desk.rows()] == [True])
    terminal.hides("Hello from the mock.")
    terminal.shows(READY)
    terminal.submit(f"/resume {first}")
    desk.row(id=first, scene=1, cues=["Continue"])
    terminal.shows("Hello from the mock.")

    terminal.submit(prompt := user.delegating("run exit 3"))
    row = finished(desk, prompt)
    assert (row["cues"], row["turn"]["failed"]) == (["Continue"], ["exit 3"])
    terminal.submit("/subagents")
    terminal.shows("Select an agent")
    terminal.insist("2", lambda: "Select an agent" not in terminal.screen())
    desk.row(id=first, cues=[])


def test_a_task_and_a_notification_each_leave_a_record(desk, daemon):
    user = CodexUser(desk)
    prompt = user.working("git reset --hard", "new", TWO_LINES, "One.\n\nTwo?")
    assert desk.run("codex-exec", prompt, "--", "--skip-git-repo-check", *user.unsupervised).returncode == 0
    row = finished(desk, prompt)
    risky = ["git reset --hard"]  # It also fails, since there is no repository.
    counts = {"commands": 1, "failed": risky, "risky": risky, "files": 1, "added": 2, "asks": True}
    assert counts.items() <= row["turn"].items() and row["mode"] == "full access"

    notify = ["-c", 'notify=["cuelight","notify"]']
    desk.spawn("codex", "exec", "--skip-git-repo-check", *notify, "hello").communicate("")
    row = finished(desk, "hello")
    assert (row["message"], row["turn"]["commands"], row["cues"]) == ("Hello from the mock.", None, [])
