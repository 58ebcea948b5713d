"""Pairing takes a person, and a browser that is shut out keeps nothing."""

import re

import pytest
from playwright.sync_api import expect

from tests.rig.browser import Client, in_both, invitation
from tests.rig.desk import decision
from tests.rig.tmux import Terminal
from tests.rig.waiting import until


def link_for_an_agent(desk):
    return desk.run("pad", "--no-browser").stdout.splitlines()[-1]


@pytest.mark.parametrize("arguments", [["--no-browser"], ["--lan", "--yes", "--address", "127.0.0.1"]])
def test_with_no_person_and_no_surface_there_is_no_link(desk, arguments):
    for done in desk.run("pad", *arguments), desk.type("pad", *arguments, env={"CLAUDECODE": "1"}):
        assert (done.returncode, done.stdout) == (1, "") and "pairing takes a person" in done.stderr
    assert not desk.config.exists()


def test_an_agents_link_opens_nothing_until_a_hold_and_nothing_after_a_reject(desk):
    desk.settings("web.port = 0")
    desk.daemon()
    pad, client = desk.pad(), Client(link_for_an_agent(desk)).pair()
    assert desk.row(asking="Pair a browser")["requests"][0]["hold"]
    assert client.status("/screen") == 403
    assert client.status("/act", {"stream": "", "target": ["hold", 1, 2, 0]}) == 401
    pad.reject(1)
    desk.no_rows()
    assert client.status("/screen") == 401 and client.status("/pair", {"code": client.code}) == 401
    assert desk.run("pad", "--list").stdout == "No device is paired.\n"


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


@pytest.mark.parametrize("command", [["daemon", "--virtual"], ["emulator"]])
def test_an_agent_gets_no_pad_to_type_into(desk, command):
    terminal = Terminal(desk, "cuelight", "run", "--", "cuelight", *command)
    terminal.shows("[exit 1]")
    assert "its keys approve requests" in terminal.screen()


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
    phone.armed("Approve").tap()
    assert decision(first) == "allow"
    desk.request("codex", "ls private-second", "private-name", timeout=600)
    phone.button("Next").tap()
    phone.armed("Reject", "private-second")
    phone.button("Add a reason").tap()
    phone.page.keyboard.type("private draft")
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
    phone.page.locator("#close-recent").tap()
    phone.page.goto(invitation(desk))
    phone.link_is("live")
