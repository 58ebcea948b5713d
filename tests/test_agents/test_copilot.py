"""What only the real Copilot CLI does."""

import json
from contextlib import contextmanager

from scenes.frame import STOP
from tests.rig.agents import write_json
from tests.rig.browser import act_on_screen
from tests.rig.sharing import sharing
from tests.rig.steps import checks, choose_green, files, request_of, sleeping, was_told
from tests.rig.users import CopilotUser, CopilotUserWithServer
from tests.rig.waiting import until
from tests.test_agents.situations import copilot

CONSENT = "Allow Cuelight's extension?"
COLOUR_FIELD = {"type": "string", "enum": ["Red", "Green"]}


def asking(**fields):
    return "ask_user", {"message": "Which colour?", "requestedSchema": {"properties": fields}}


def at_the_consent_dialog(desk):
    user = CopilotUser(desk, consents=False)
    user.is_ready = lambda: "wants" in user.terminal.screen()
    user.launch()
    assert user.row(asking=CONSENT)["requests"] == []
    return user


def has_only_lights(desk, pad, user):
    user.submit(user.running("touch made; sleep 315"))
    assert user.row(asking="touch made; sleep 315")["requests"] == []
    assert desk.run("restart").returncode == 0
    desk.surface("launchpad-mini-mk3")
    user.row(asking="touch made; sleep 315")
    user.say_yes(lambda: files(desk))
    user.row(state="running")
    pad.select(1)
    assert not pad.led(STOP)
    user.interrupt()
    user.submit(user.failing)
    user.row(state="error", message="400 mock failure")
    user.submit(user.calling(asking(colour=COLOUR_FIELD)))
    user.row(state="waiting_for_reply", asking="Which colour?")
    user.terminal.insist("Enter", lambda: user.row()["state"] != "waiting_for_reply")
    user.row(unread=True)
    assert len(desk.rows()) == 1


def test_consent_is_the_users_and_we_write_none_of_its_settings(desk, pad):
    user = at_the_consent_dialog(desk)
    user.terminal.insist("Enter", lambda: user.row()["asking"] != CONSENT)
    until(user.is_followed)
    user.submit(user.running("touch made"))
    user.approve(pad, "touch made")
    user.row(unread=True)
    kept = "".join(path.read_text() for path in (desk.home / ".copilot").glob("*.json"))
    assert "cuelight" not in kept and "experimental" not in kept
    user.submit(user.quit)
    user.terminal.shows("Copilot will ask whether")


def test_without_consent_the_row_still_has_its_lights(desk, pad):
    user = at_the_consent_dialog(desk)
    user.terminal.insist("Escape", lambda: user.row()["asking"] != CONSENT)
    has_only_lights(desk, pad, user)
    user.terminal.hides("waiting on extensions")
    assert "copilot interface" not in checks(desk, "copilot")


def test_a_plain_launch_with_no_experimental_features_has_lights(desk, pad):
    user = CopilotUser(desk)
    assert "/settings experimental on" in desk.run("install", "copilot").stdout
    assert checks(desk, "copilot")["copilot extension"][0] == "note"
    user.is_followed = lambda: True
    has_only_lights(desk, pad, user.open("copilot"))


@sharing(CopilotUserWithServer, last=True)
def test_the_lights_go_on_when_its_extension_dies(desk, pad, user):
    user.submit(user.running("touch made"))
    until(lambda: user.row()["requests"])
    [extension] = desk.running("extension_bootstrap")
    extension.kill()
    user.row(asking="touch made", requests=[])
    user.say_yes(lambda: files(desk))
    user.row(unread=True)


def test_with_no_launcher_the_row_comes_back_when_its_extension_dies(desk, pad):
    user = CopilotUser(desk)
    assert desk.run("install", "copilot").returncode == 0
    write_json(desk.home / ".copilot/settings.json", {"experimental": True})
    copilot.add_hooks(user, Notification="touch ~/notified")
    user.open("copilot").submit(user.running("touch made"))
    until(lambda: user.row()["requests"])
    # A hook that came later would open a row anyway.
    until(lambda: (desk.home / "notified").exists() and not desk.running("relay.py"))
    [extension] = desk.running("extension_bootstrap")
    extension.kill()
    user.row(asking="touch made", requests=[], leased=False)
    user.say_yes(lambda: files(desk))
    user.row(unread=True)


def test_hooks_alone_follow_a_refusal_a_continuation_and_work_that_is_no_turn(desk, pad):
    user = CopilotUser(desk)
    block = json.dumps({"decision": "block", "reason": "mock:late []"})
    once = f"if mkdir once 2>/dev/null; then sleep 2; echo '{block}'; fi"
    copilot.add_hooks(user, UserPromptSubmit=f"! grep -q forbidden || echo '{block}'", Stop=once)
    copilot.open_with_hooks_alone(user).submit("forbidden")
    user.row(state="error")
    states = set()
    with desk.watching(lambda rows: states.add(rows[0]["state"])):
        user.submit(user.plain)
        until(lambda: "late" in user.model.inputs)
    assert "success" not in states
    user.model.gate.set()
    user.row(unread=True)
    user.model.forget()
    for situation in copilot.compacting, copilot.a_command_of_the_users_own:
        with contextmanager(situation)(user):
            user.row(state="running")
        user.row(state="idle")


@sharing(CopilotUser)
def test_questions_are_answered_on_the_pads_or_typed(desk, pad, user):
    user.submit(user.calling(asking(colour=COLOUR_FIELD)))
    choose_green(desk, pad)
    was_told(user.model, "User responded: Green")
    user.row(unread=True)
    rooms = {"type": "array", "items": {"type": "string", "enum": ["Hall", "Attic"]}}
    user.submit(user.calling(asking(colour=COLOUR_FIELD, rooms=rooms, today={"type": "boolean"})))
    act_on_screen(desk, "fill", replies=[{"text": "Mauve"}, {"chosen": [0, 1]}, {"chosen": [1]}])
    user.row(unread=True)
    told = user.model.requests[-1]["messages"][-1]["content"]
    assert all(text in told for text in ("Mauve", "Hall", "Attic", "false"))


def test_stop_closes_a_plan_or_a_question_and_a_plan_is_rejected_and_approved_as_interactive(desk, pad):
    user = CopilotUser(desk).launch("--plan")
    for call, dialog in [
        (("exit_plan_mode", {"summary": "First."}), "Plan Ready"),
        (asking(colour=COLOUR_FIELD), "Copilot needs information"),
    ]:
        user.submit(user.calling(call))
        user.terminal.shows(dialog)
        pad.stop(1)
        user.row(state="cancelled", asking="")
        user.terminal.hides(dialog)

    plan = user.calling(("exit_plan_mode", {"summary": "Do the thing."}))
    user.submit(plan)
    assert request_of(user, "Plan: Do the thing.") == ("plan", False)
    pad.reject(1)
    was_told(user.model, "The user rejected this action.")
    user.row(unread=True)
    user.submit(plan)
    pad.approve(1)
    user.row(unread=True)
    user.submit(user.calling(("create", {"path": str(desk.project / "new"), "file_text": "x"})))
    assert request_of(user, str(desk.project / "new")) == ("edit", False)  # so edits still ask
    assert "autopilot" not in user.terminal.screen().lower()


@sharing(CopilotUserWithServer)
def test_a_path_and_a_url_are_held_and_show_their_command(desk, pad, user):
    outside = desk.home / "outside"
    user.submit(user.running(f"touch {outside}"))
    assert request_of(user, f"Reaches outside the project: touch {outside}") == ("shell", True)
    pad.approve(1, hold=True)
    assert request_of(user, f"touch {outside}") == ("shell", False)
    pad.reject(1)
    user.row(unread=True)
    user.submit(user.running("curl http://example.invalid"))
    summary = "Opens the network to http://example.invalid: curl http://example.invalid"
    assert request_of(user, summary) == ("network", True) and not outside.exists()
    pad.reject(1)


def test_it_shows_its_plan_and_its_title_and_stops_beside_a_background_command(desk, pad):
    user = CopilotUser(desk).launch("--name", "Checkout flow", "--allow-all-tools")
    user.row(name="Checkout flow")
    query = "INSERT INTO todos (id, title, status) VALUES ('a', 'Read', 'done'), ('b', 'Fix', 'in_progress')"
    background = "bash", user.shell("sleep 316")[1] | {"mode": "async"}
    user.submit(user.calling(("sql", {"description": "Plan", "query": query}), background))
    row = user.row(unread=True, progress={"done": 1, "total": 2, "step": "Fix"})
    assert 0 < row["context"] < 1 and sleeping(desk, 316)
    user.submit(user.slow)
    pad.stop(1)
    user.row(state="cancelled")


@sharing(CopilotUser)
def test_a_queued_prompt_starts_after_stop_and_a_subagents_request_goes_with_the_turn(desk, pad, user):
    user.start_slow_turn()
    user.fill_in(user.delegating(user.running("touch never")))
    user.terminal.keys("C-q")
    user.terminal.shows("Queued")
    pad.stop(1)
    user.row(asking="touch never", subagents=1)
    pad.press(STOP)
    user.row(state="cancelled", asking="", subagents=0)
    user.terminal.hides(user.dialog)
