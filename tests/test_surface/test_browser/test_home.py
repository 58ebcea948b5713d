"""The pad on a home screen, on a desk, and in a browser that is too old."""

import os

import pytest
from playwright.sync_api import expect

from tests.rig.browser import PHONE, Tab, invitation, quick_invitation
from tests.rig.scripts import ask_from_script
from tests.rig.waiting import until

pytestmark = pytest.mark.browser


@pytest.fixture
def open_with(desk, browser):
    """Opens a link with a storage of its own, in a browser that the script has made to look different."""

    def open_with(script, link):
        context = desk.enter_context(browser.new_context(**PHONE))
        context.add_init_script(script)
        return Tab(context, link, desk)

    desk.settings("web.port = 0")
    desk.daemon()
    return open_with


def manifest_of(tab):
    """As Chromium has read it."""
    read = tab.context.new_cdp_session(tab.page).send("Page.getAppManifest")
    assert read["errors"] == []
    return read["manifest"]


def test_it_can_be_installed_and_shows_no_code_to_a_browser_that_shares_its_storage(phone):
    manifest = manifest_of(phone)
    assert (manifest["startUrl"], manifest["display"]) == (phone.page.url, "kStandalone")
    session = phone.context.new_cdp_session(phone.page)
    obstacles = session.send("Page.getInstallabilityErrors")["installabilityErrors"]
    assert {each["errorId"] for each in obstacles} <= {"in-incognito"}
    icons = [each["url"] for each in manifest["icons"]]
    icons.append(phone.page.locator("[rel=apple-touch-icon]").evaluate("it => it.href"))
    assert [phone.page.request.get(url).body()[1:4] for url in icons] == [b"PNG"] * 3


def test_an_app_with_a_storage_of_its_own_starts_paired_and_can_be_paired_again(desk, open_with):
    safari = open_with("navigator.standalone = false", quick_invitation(desk))
    safari.link_is("live")
    start = manifest_of(safari)["startUrl"]
    assert safari.page.evaluate("localStorage.token") not in start
    until(lambda: list((desk.state / "pad/invitations").iterdir()))
    app = open_with("navigator.standalone = true", start)
    app.link_is("live")
    app.page.goto(start)  # Every launch begins there.
    ask_from_script(desk, summary="Ship?")
    app.answer("Approve")
    safari.page.reload()  # A push's link still opens Safari.
    safari.link_is("live")
    _, installed = desk.run("pad", "--list").stdout.splitlines()
    assert "Home screen on" in installed

    desk.run("pad", "--revoke", installed.split()[0])
    app.page.goto(start)
    app.link_is("unpaired")
    app.page.get_by_label("A link that pairs it").fill(quick_invitation(desk))
    app.link_is("live")
    expect(app.page.get_by_label("A link that pairs it")).to_be_hidden()


def test_a_phone_that_has_long_been_away_is_shown_until_it_visits(desk, open_tab):
    desk.settings('web.port = 0\n[notifications]\nurls = ["ntfy://127.0.0.1:9/topic"]')
    phone = open_tab(invitation(desk, "--lan", "--yes", "--address", "127.0.0.1"), is_phone=True)
    phone.link_is("live")
    url = phone.page.url
    phone.page.goto("about:blank")
    (record,) = (desk.state / "pad/devices").iterdir()
    os.utime(record, (0, record.stat().st_mtime - 9 * 86_400))
    listed, doctor = desk.run("pad", "--list").stdout, desk.run("doctor").stdout
    assert listed.endswith("  no visit recorded for 9 days\n")
    assert "no visit recorded for 9 days" in doctor and "a push calls it" not in doctor
    phone.page.goto(url)
    phone.link_is("live")
    assert desk.run("pad", "--list").stdout == listed.replace("  no visit recorded for 9 days", "")
    assert "a push calls it" in desk.run("doctor").stdout


COUNT_LOCKS = """window.locks = 0;
navigator.wakeLock.request = async () => (locks++, { release: () => locks-- })"""


def test_the_screen_is_kept_on_for_as_long_as_the_box_is_ticked(desk, open_with):
    tablet = open_with(COUNT_LOCKS, quick_invitation(desk))
    tablet.page.set_viewport_size({"width": 1024, "height": 768})
    box = tablet.page.get_by_label("Keep the screen on")
    assert tablet.page.evaluate("locks") == 0
    box.tap()
    tablet.page.reload()
    expect(box).to_be_checked()
    tablet.page.evaluate("document.dispatchEvent(new Event('visibilitychange', { bubbles: true }))")
    until(lambda: tablet.page.evaluate("locks") == 1)
    box.tap()
    until(lambda: tablet.page.evaluate("locks") == 0)


@pytest.mark.parametrize(
    "lack",
    [
        "delete String.prototype.toWellFormed",
        "CSS.supports = () => false",
        "window.RegExp = new Proxy(RegExp, { construct() { throw new SyntaxError() } })",
    ],
)
def test_an_old_browser_is_told_so_and_is_no_surface(desk, open_with, lack):
    old = open_with(lack, link := quick_invitation(desk))
    old.page.wait_for_load_state("networkidle")
    assert "needs Safari or iOS 16.4" in old.page.evaluate("document.body.innerText")
    assert not desk.surfaces()
    open_with("", link).link_is("live")  # It has not used the link up.
