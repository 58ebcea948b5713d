"""The browser pad's link to the daemon: pairing, tabs, and losing it."""

import re

import pytest
from playwright.sync_api import Locator, expect

from tests.rig.browser import in_both, quick_invitation
from tests.rig.desk import decision
from tests.rig.system import SYSTEM
from tests.rig.waiting import until

pytestmark = pytest.mark.browser


@pytest.mark.parametrize("fault", ["kill", "suspend"])
def test_it_says_when_it_is_disconnected_and_comes_back(desk, tab, fault):
    desk.request("codex", "ls")
    tab.armed("Approve")
    (daemon,) = desk.running("cuelight daemon")
    getattr(daemon, fault)()
    expect(tab.page.locator("#notice")).to_contain_text("nothing here is live")
    expect(tab.page.locator('[aria-disabled="false"]')).to_have_count(0)
    until(lambda: fault != "kill" or not desk.status())
    desk.run("run", "--", "true") if fault == "kill" else daemon.resume()
    tab.link_is("live")
    hook = desk.request("claude", "pwd", "s2")
    tab.answer("Approve", "pwd")
    assert decision(hook) == "allow"


def test_an_ask_counts_down_and_outlasts_a_reload_a_lost_network_and_a_second_link(desk, tab):
    asking = desk.spawn("cuelight", "ask", "Deploy?", "--timeout", 600)
    expect(tab.page.locator(".hint")).to_have_text(re.compile(r"9:5\d left"))
    tab.page.reload()
    tab.armed("Approve")
    tab.context.set_offline(True)
    until(lambda: not desk.surfaces())
    tab.context.set_offline(False)
    tab.link_is("live")
    tab.page.goto("about:blank")
    tab.page.goto(quick_invitation(desk))
    tab.answer("Approve")
    assert asking.wait() == 0


@in_both
def test_eight_tabs_share_one_connection_and_outlive_the_one_that_holds_it(desk, tab, open_tab):
    """A script asks, since a hook's request is handed back if a busy browser is away for three seconds."""
    tabs = [tab]
    for _ in range(7):
        tabs.append(open_tab(tab.page.url, beside=tab))
        tabs[-1].link_is("live")
    until(lambda: len(desk.surfaces()) == 1)
    tab.page.bring_to_front()

    def ask_and_approve(question):
        asking = desk.spawn("cuelight", "ask", question, "--timeout", 600)
        for each in tabs:
            expect(each.page).to_have_title("(1) Cuelight")
        tab.answer("Approve", question)
        assert asking.wait() == 0
        for each in tabs:
            expect(each.page).to_have_title("Cuelight")

    ask_and_approve("First?")
    leader = desk.status()["surfaces"]
    tabs.pop().page.close()
    until(lambda: desk.status()["surfaces"] not in ([], leader))
    ask_and_approve("Second?")


def test_a_fresh_link_in_a_live_tab_pairs_it_anew(desk, tab):
    before = desk.run("pad", "--list").stdout
    tab.page.goto(quick_invitation(desk))
    expect(tab.page).not_to_have_url(re.compile("#"))
    (device,) = desk.run("pad", "--list").stdout.splitlines()
    assert device[:8] != before[:8]
    until(lambda: desk.daemon_log().count("is connected") >= 2 and len(desk.surfaces()) == 1)
    hook = desk.request("codex", "ls")
    tab.answer("Approve")
    assert decision(hook) == "allow"


def test_the_command_opens_no_second_tab(desk, tab):
    desk.script("opener", "touch opened")
    environment = {"BROWSER": str(desk.bin / "opener")}
    assert f"open already, in Chrome on {SYSTEM}" in desk.run("pad", env=environment).stderr
    assert not (desk.project / "opened").exists()
    tab.page.close()
    until(lambda: not desk.surfaces())
    desk.type("pad", env=environment)
    until((desk.project / "opened").exists)


def test_a_tab_that_wakes_does_not_put_out_the_live_one(desk, tab, open_tab):
    """The debugger stands in for a phone, which freezes a tab even while that holds the stream."""
    asking = desk.spawn("cuelight", "ask", "Deploy?", "--timeout", 600)
    tab.armed("Approve")
    live = open_tab("about:blank", beside=tab)
    frozen = tab.context.new_cdp_session(tab.page)
    frozen.send("Debugger.enable")
    frozen.send("Debugger.pause")
    live.page.goto(tab.page.url)
    live.armed("Approve")
    live.watch_link()
    until(lambda: len(desk.surfaces()) == 1)  # The daemon has given up on the frozen one.
    frozen.send("Debugger.disable")
    tab.wait(1)
    for each in tab, live:
        each.armed("Approve")
    assert set(live.link_states()) <= {"live"}
    live.answer("Approve")
    assert asking.wait() == 0


def test_closing_the_last_pad_hands_back(desk, tab):
    hook = desk.request("codex", "ls", timeout=600)
    tab.armed("Approve")
    tab.page.close()
    assert decision(hook) is None


def test_a_phone_pairs_once_over_tls_and_is_revoked(desk, open_tab):
    desk.daemon("--lan", "--address", "127.0.0.1")
    shown = desk.type("pad", "--lan").stdout
    link = shown.splitlines()[-1]
    assert link.startswith("https://127.0.0.1:") and "█" in shown
    phone = open_tab(link, is_phone=True)
    phone.link_is("live")
    assert "#" not in phone.page.url
    open_tab(link).link_is("unpaired")

    hook = desk.request("codex", "ls")
    phone.answer("Approve", by=Locator.tap)
    assert decision(hook) == "allow"

    waiting = desk.request("codex", "pwd", timeout=600)
    phone.armed("Approve", "pwd")
    phone.watch_link()
    (device,) = desk.run("pad", "--list").stdout.splitlines()
    desk.run("pad", "--revoke", device.split()[0])
    expect(phone.page.locator("#notice")).to_contain_text("has been revoked")
    assert "lost" not in phone.link_states()
    assert decision(waiting) is None
