"""The browser pad's link to the daemon: pairing, tabs, and losing it."""

import re

import pytest
from playwright.sync_api import Locator, expect

from tests.rig.browser import in_both, invitation, quick_invitation
from tests.rig.desk import decision
from tests.rig.ntfy import add_ntfy
from tests.rig.system import SYSTEM
from tests.rig.waiting import PATIENCE, until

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


def test_a_closed_phone_gets_a_push_is_opened_and_answers(desk, open_tab):
    ntfy = add_ntfy(desk, replies=True)
    desk.settings(f'web.port = 0\n[notifications]\nurls = ["{ntfy.url}"]\nwaiting_after = 600')
    link = invitation(desk, "--lan", "--yes", "--address", "127.0.0.1")
    phone = open_tab(link, is_phone=True)
    phone.link_is("live")
    token = phone.page.evaluate("localStorage.token")
    phone.page.goto("about:blank")
    desk.run("quit")  # the daemon that `ask` starts must serve the phone too

    asking = desk.spawn("cuelight", "ask", "Deploy?", "--timeout", 120)
    push = ntfy.heard.get(timeout=PATIENCE)
    words, _, pad_url = push["message"].rpartition(" ")
    assert re.fullmatch(r"project is waiting for you\nAnswer within \d+ s:", words)
    assert pad_url == push["click"] == link.partition("#")[0] and token not in str(push)
    phone.page.goto(pad_url)
    phone.answer("Approve", "Deploy?", by=Locator.tap)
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
    phone.page.evaluate(
        "window.states = []; new MutationObserver(() => states.push(document.body.dataset.link))"
        ".observe(document.body, {attributeFilter: ['data-link']})"
    )
    (device,) = desk.run("pad", "--list").stdout.splitlines()
    desk.run("pad", "--revoke", device.split()[0])
    expect(phone.page.locator("#notice")).to_contain_text("has been revoked")
    assert "lost" not in phone.page.evaluate("states")
    assert decision(waiting) is None
