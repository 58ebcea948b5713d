"""Pairing a real browser. A browser that is shut out keeps nothing."""

import re

import pytest
from playwright.sync_api import Locator, expect

from tests.rig.browser import in_both, link_for_an_agent, quick_invitation
from tests.rig.desk import decision
from tests.rig.waiting import until

pytestmark = pytest.mark.browser


@in_both
def test_a_hold_on_the_pad_pairs_the_browser_that_shows_its_number(desk, open_tab):
    desk.daemon()
    pad, tab = desk.pad(), open_tab(link_for_an_agent(desk))
    tab.link_is("pairing")
    tab.page.reload()
    expect(tab.page.locator("#notice")).to_contain_text(desk.row(asking="Pair a browser")["name"][:4])
    pad.approve(1, hold=True)
    tab.link_is("live")
    desk.no_rows()
    [entry] = desk.decisions(1)
    assert (entry["summary"], entry["choice"], entry["delivered"]) == ("Pair a browser", "approve", True)


@in_both
def test_the_browser_is_started_on_a_private_page_and_not_on_the_link(desk, open_tab):
    desk.script("opener", 'echo "$@" > draft; mv draft opened')
    link = desk.type("pad", env={"BROWSER": str(desk.bin / "opener")}).stdout.splitlines()[-1]
    until((desk.project / "opened").exists)
    argument = (desk.project / "opened").read_text().strip()
    [page] = (desk.state / "pad/invitations").glob("*.html")
    assert argument == page.as_uri() and link.partition("#")[2] not in argument
    assert page.stat().st_mode & 0o777 == 0o600
    open_tab(argument).link_is("live")
    assert not page.exists()


@pytest.mark.parametrize("is_away", [False, True])
def test_a_revoked_phone_shows_and_keeps_nothing(desk, phone, open_tab, is_away):
    first = desk.request("codex", "ls private-first", "private-name")
    phone.answer("Approve", by=Locator.tap)
    assert decision(first) == "allow"
    desk.request("codex", "ls private-second", "private-other", timeout=600)
    expect(phone.agent(2)).to_contain_text("private-second")
    phone.page.locator(".chip:enabled").tap()
    phone.armed("Reject", "private-second")
    phone.button("Add a reason").tap()
    phone.page.keyboard.type("private draft")
    phone.page.locator("#back").tap()
    phone.page.locator("#open-recap").tap()
    expect(phone.page.locator("#turns")).to_contain_text("private-second")
    phone.page.get_by_role("button", name="Close").tap()
    phone.page.locator("#open-recent").tap()
    expect(phone.page.locator("#decisions")).to_contain_text("private-first")
    if is_away:
        phone.context.set_offline(True)
        phone.link_is("lost")
    desk.run("pad", "--revoke", "all")
    phone.context.set_offline(False)
    expect(phone.page.locator("body")).to_have_attribute("data-link", re.compile("revoked|unpaired"))
    phone.page.locator("#open-recent").tap()
    assert "private" not in phone.page.content() + phone.page.evaluate("JSON.stringify(sessionStorage)")
    phone.page.get_by_role("button", name="Close").tap()
    phone.page.goto(quick_invitation(desk))
    phone.link_is("live")
