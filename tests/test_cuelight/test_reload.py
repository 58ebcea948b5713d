"""Settings and profiles that are saved while the daemon runs."""

from tests.rig.desk import decision
from tests.rig.messages import logged, reject
from tests.rig.ntfy import Pushes
from tests.rig.virtual_desk import virtual_desk
from tests.rig.waiting import until

desk = virtual_desk


def request_for(desk, command, session):
    desk.request("codex", command, session)
    return until(lambda: desk.row(id=session)["requests"])[0]


def test_saved_settings_apply_and_a_broken_file_keeps_the_last_good_ones(desk, pad):
    assert not request_for(desk, "make deploy", "before")["hold"]
    desk.change_settings('hold_also = ["make deploy"]\napproval_timeout = 900')
    desk.settings("hold_also = [")
    until(lambda: desk.status()["problems"])
    assert "not valid TOML" in desk.run("status").stdout
    after = request_for(desk, "make deploy", "after")
    assert after["hold"] and after["seconds_left"] > 800

    asking = desk.spawn("cuelight", "ask", "Deploy?")
    assert desk.row(asking="Deploy?")["requests"][0]["seconds_left"] > 800
    pad.approve(3)
    assert asking.wait() == 0

    (desk.config / "settings.toml").unlink()
    until(lambda: not desk.status()["problems"])
    assert not request_for(desk, "make deploy", "removed")["hold"]


def test_parts_are_switched_on_and_off(desk, pad):
    pushes = Pushes(desk)
    desk.change_settings(f'decision_log = false\nshared_codex = false\nnotifications.urls = ["{pushes.url}"]')
    assert desk.status()["shared_codex"] == "off"
    reject(desk, pad, "unlogged", logged=False)
    desk.run("report", "error", "--id", "nightly")
    assert pushes.tried() == ["nightly has failed"]

    desk.change_settings("dim_after = 1")
    assert desk.status()["shared_codex"] == "no server"
    reject(desk, pad, "logged")
    until(lambda: logged(desk) == ["logged"])
    until(lambda: pad.lit((0, 1)).level == "dim")


def test_a_profile_applies_without_losing_a_request_and_a_broken_one_keeps_its_device(desk, pad):
    def name():
        return [surface["name"] for surface in desk.status()["surfaces"]]

    hook = desk.request("codex", "ls")
    pad.lit((5, 1))
    mine = desk.config / "profiles/launchpad-mini-mk3.toml"
    mine.parent.mkdir(parents=True)
    mine.write_text('format = 1\nextends = "launchpad-mini-mk3"\nname = "Mine"')
    until(lambda: name() == ["Mine"])
    mine.write_text("format = 1\nname = ")
    until(lambda: "not valid TOML" in str(desk.status()["problems"]))
    pad.approve(1)
    assert (decision(hook), name()) == ("allow", ["Mine"])

    mine.unlink()
    until(lambda: name() == ["Novation Launchpad Mini MK3"] and not desk.status()["problems"])
    desk.change_settings('profile = "launchpad-x"')
    until(lambda: not name())
