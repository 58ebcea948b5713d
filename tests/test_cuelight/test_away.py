"""What an absent user gets: notifications, and the decision log."""

import os

import pytest

from cuelight import decision_log
from cuelight.daemon.notices.deliveries import desktop_command
from cuelight.doctor import examine
from surface.phrases import time_of_day
from tests.rig.desk import decision
from tests.rig.messages import logged, reject, send
from tests.rig.ntfy import Pushes, add_ntfy
from tests.rig.system import NOTIFIER
from tests.rig.virtual_desk import on_a_real_desk, virtual_desk
from tests.rig.waiting import PATIENCE, until
from tests.test_cuelight.test_turns import DONE, LONG_SECRETS, WORK, script

desk = virtual_desk


def test_once_per_cause_and_without_text(desk):
    pushes = Pushes(desk)
    desk.settings(f'[notifications]\nurls = ["{pushes.url}"]')
    desk.daemon()
    pad = desk.pad()
    hook = desk.request("claude", "private command", "api", timeout=600)
    desk.wait(29)
    assert pushes.tried() == []
    desk.wait(10)
    pad.approve(1)
    assert decision(hook) == "allow"
    desk.wait(300)
    desk.hook("claude", "Stop", "api")
    for event in "UserPromptSubmit", "Stop", "StopFailure", "StopFailure":
        desk.hook("claude", event, "short")
    desk.hook("claude", "StopFailure", "last")
    assert pushes.tried() == [
        "api is waiting for you",
        "api has finished",
        "short has failed",
        "last has failed",
    ]


@pytest.mark.parametrize(("timeout", "due"), [(25, 8), (60, 20), (600, 30)])
def test_a_push_leaves_time_to_answer_although_a_surface_is_there(desk, timeout, due):
    pushes = Pushes(desk)
    desk.settings(f'[notifications]\nurls = ["{pushes.url}"]')
    desk.daemon()
    desk.pad()
    script(desk, {"type": "ask", "request": {"id": "1", "summary": "ls", "timeout": timeout}})
    desk.wait(due - 1)
    assert pushes.tried() == []
    desk.wait(2)
    assert pushes.tried() == ["cart is waiting for you"]


@pytest.mark.parametrize("system", ["darwin", "linux"])
def test_a_mac_is_told_that_a_login_service_cannot_reach_the_local_network(desk, mocker, system):
    mocker.patch("cuelight.daemon.notices.deliveries.sys", platform=system)
    pushes = Pushes(desk)
    pushes.fail()
    desk.settings(f'[notifications]\nurls = ["{pushes.url}"]')
    desk.daemon()
    desk.run("report", "error", "--id", "nightly")
    desk.wait(4)
    (trouble,) = desk.status()["daemon"]["troubles"]
    assert ("login service from the local network" in trouble["fix"]) == (system == "darwin")


@pytest.mark.slow
@on_a_real_desk
def test_a_service_that_hangs_holds_up_no_press_and_no_later_push(desk):
    ntfy = add_ntfy(desk, replies=False)
    desk.settings(f'[notifications]\nurls = ["{ntfy.url}"]\nwaiting_after = 0')
    desk.daemon()
    pad = desk.pad()
    hook = desk.request("claude", "private command", "api")
    assert ntfy.heard.get(timeout=PATIENCE)["message"] == "api is waiting for you"
    pad.approve(1)
    assert decision(hook) == "allow"
    ntfy.status = 503
    desk.hook("claude", "StopFailure", "last")
    assert ntfy.heard.get(timeout=PATIENCE)["message"] == "last has failed"
    ntfy.may_reply.set()
    until(lambda: "missed a notification: the service refused it" in desk.daemon_log())


def test_the_desktop_gets_inert_text_and_a_dead_service_gets_a_line(desk):
    desk.script(NOTIFIER, f'printf "%s\\n" "$@" > {desk.home}/draft; mv {desk.home}/draft {desk.home}/sent')
    desk.settings('[notifications]\ndesktop = true\ninclude_text = true\nurls = ["nonsense://secret"]')
    desk.daemon()
    desk.run("report", "error", "--id", "x", "--label=-u", "--message", "<b>$(no)</b>")
    until((desk.home / "sent").exists)
    wanted = desktop_command("Cuelight S1 CYAN", "-u has failed: <b>$(no)</b>")
    assert (desk.home / "sent").read_text().splitlines() == wanted[1:]
    until(lambda: "entry 1 missed a notification" in desk.daemon_log(), explain=desk.daemon_log)
    assert "secret" not in desk.daemon_log()


@pytest.mark.parametrize(
    ("system", "program", "last_words"),
    [
        ("linux", "notify-send", ["--", "Cuelight", '-u &lt;b&gt;" \\\\n']),
        ("darwin", "osascript", ["end run", "Cuelight", '-u <b>" \\n']),
    ],
)
def test_a_notice_is_only_text_to_each_desktop(mocker, system, program, last_words):
    mocker.patch("sys.platform", system)
    command = desktop_command("Cuelight", '-u <b>" \\n')
    assert (command[0], command[-3:]) == (program, last_words)


@pytest.mark.parametrize(
    ("system", "settings", "is_advised"),
    [
        ("darwin", "notifications.desktop = true", True),
        ("darwin", "notifications.selection_on_desktop = true", True),
        ("darwin", "", False),
        ("linux", "notifications.desktop = true", False),
    ],
)
def test_doctor_says_that_a_mac_drops_notices_until_they_are_allowed(
    desk, mocker, system, settings, is_advised
):
    desk.settings(settings)
    mocker.patch.dict(os.environ, desk.env, clear=True)
    mocker.patch("cuelight.doctor.notices.sys", platform=system)
    levels = [check.level for check in examine(desk.socket) if "Script Editor" in check.detail]
    assert levels == (["note"] if is_advised else [])


def test_a_desktop_command_that_fails_at_once_costs_only_a_line(desk):
    desk.script(NOTIFIER, "exec <&-; echo no session bus for $3 >&2; exit 1")
    desk.settings("[notifications]\ndesktop = true")
    desk.daemon()
    for count in range(1, 13):
        desk.hook("claude", "StopFailure", f"s{count}")
        until(lambda count=count: desk.daemon_log().count("missed a notification: no session bus") == count)
    assert len(desk.rows()) == 12


def test_a_failed_push_is_tried_again_and_shows_until_one_gets_through(desk):
    pushes = Pushes(desk)
    pushes.fail()
    desk.settings(f'[notifications]\nurls = ["{pushes.url}"]')
    desk.daemon()
    desk.run("report", "error", "--id", "nightly")
    desk.wait(2)
    assert (len(pushes.tried()), desk.status()["problems"]) == (2, [])
    desk.wait(2)
    assert "notifications.urls entry 1 missed a notification" in desk.run("status").stdout
    doctor = desk.run("doctor").stdout
    assert "broken notifications: notifications.urls entry 1" in doctor and "secret" not in doctor
    pushes.succeed()
    desk.wait(240)
    assert desk.status()["problems"] == []


def test_a_push_about_a_request_is_not_tried_again_once_that_is_answered(desk):
    pushes = Pushes(desk)
    pushes.fail()
    desk.settings(f'[notifications]\nurls = ["{pushes.url}"]\nwaiting_after = 0')
    desk.daemon()
    pad = desk.pad()
    desk.request("codex", "ls")
    until(pushes.tried)
    pad.reject(1)
    desk.wait(10)
    assert len(pushes.tried()) == 1 and "missed a notification" in desk.daemon_log()


def test_the_log_survives_a_torn_line_a_full_disk_and_rotation(desk, pad):
    file, older = desk.state / "decisions.jsonl", desk.state / "decisions.1.jsonl"
    reject(desk, pad, "one")
    (entry,) = desk.decisions(1)
    assert (entry["version"], entry["surface"]) == (1, "midi: Novation Launchpad Mini MK3")
    assert file.stat().st_mode & 0o777 == 0o600

    file.write_bytes(file.read_bytes() + b'{"version":1,"ti')
    reject(desk, pad, "two")
    until(lambda: logged(desk) == ["one", "two"])
    assert desk.run("log").stderr == "cuelight: skipped 1 damaged line\n"

    file.rename(desk.home / "kept")
    file.symlink_to("/dev/full" if os.path.exists("/dev/full") else desk.project)  # neither can be written
    reject(desk, pad, "late")
    until(lambda: "cannot be written" in desk.daemon_log())
    (desk.home / "kept").replace(file)
    until(lambda: logged(desk) == ["one", "two", "late"])

    file.write_bytes(file.read_bytes() + b" " * decision_log.LARGEST_FILE)
    reject(desk, pad, "three")
    until(lambda: older.exists() and logged(desk) == ["one", "two", "late", "three"])


def test_the_log_can_be_turned_off(desk):
    desk.settings("decision_log = false")
    desk.daemon()
    reject(desk, desk.pad(), "ls")
    desk.quit()
    assert desk.run("log").stdout == "No decisions yet.\n"


@pytest.mark.parametrize(
    ("url", "complaint"),
    [
        ("ntfy.example/secret", "has no scheme"),
        ("nfty://ntfy.example/secret", "does not know"),
        ("pover://secret", "does not know"),
        ("ntfys://ntfy.example/secret", None),
    ],
)
def test_doctor_finds_a_url_that_can_take_no_push_and_does_not_quote_it(desk, url, complaint):
    desk.settings(f'[notifications]\nurls = ["{url}"]')
    desk.daemon()
    found = desk.beside(lambda: [check for check in examine(desk.socket) if check.name == "push"])
    assert [(each.level, complaint in each.detail) for each in found] == [("broken", True)] * bool(complaint)
    assert ("has no scheme" in str(desk.status()["problems"])) == (complaint == "has no scheme")
    assert "secret" not in f"{found} {desk.status()} {desk.daemon_log()}"


@pytest.mark.parametrize("has_text", [False, True])
def test_a_push_says_once_what_ran_unasked_and_when_a_usage_limit_ends(desk, has_text):
    pushes, now = Pushes(desk), desk.machine.wall_time()
    desk.settings(f'[notifications]\nurls = ["{pushes.url}"]\ninclude_text = {str(has_text).lower()}')
    desk.daemon()
    limit = {"type": "stalled", "reason": "usage limit", "until": now + 7200}
    risky = {"type": "ran", "command": "API_TOKEN=hunter2hunter2 rm -rf data"}
    for name, news, state in ("a", limit, "error"), ("b", limit, "running"), ("c", risky, "success"):
        link = desk.enter_context(desk.connect(type="lease", kind="script", id=name))
        send(link, {"type": "report", "state": "running"}, news, type="report", state=state)
        desk.wait(1)
    assert len(pushes.tried()) == 2
    desk.wait(100)
    end, (failed, stalled, ran) = time_of_day(now + 7200, now), pushes.tried()
    assert failed == f"a has failed\nIt is at a usage limit until {end}"
    assert stalled == f"b is at a usage limit until {end}"
    assert ran.startswith("c ran something risky without asking")
    assert ("rm -rf data" in ran, "hunter2" in ran) == (has_text, False)


def test_the_demo_calls_nobody(desk):
    pushes = Pushes(desk)
    desk.settings(f'[notifications]\nurls = ["{pushes.url}"]')
    desk.daemon()
    script(desk, *WORK, {"type": "report", "state": "error"}, name="a", demo=True, pid=desk.shell.pid)
    ask = {"type": "ask", "request": {"id": "1", "summary": "ls"}}
    script(desk, ask, name="b", demo=True, pid=desk.shell.pid)
    script(desk, ask)
    desk.wait(60)
    assert pushes.tried() == ["cart is waiting for you"]


@pytest.mark.parametrize("secret", LONG_SECRETS)
def test_a_push_has_no_end_of_a_secret_whose_start_was_cut_off(desk, secret):
    pushes = Pushes(desk)
    desk.settings(f'[notifications]\nurls = ["{pushes.url}"]\ninclude_text = true\nlong_turn = 1')
    desk.daemon()
    link = script(desk, WORK[0])
    desk.wait(2)
    send(link, DONE | {"message": f"Done.\n\nUse {secret}"})
    [push] = until(pushes.tried)
    assert push.startswith("cart has finished: Use ") and "hunter" not in push
