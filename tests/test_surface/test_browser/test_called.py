"""Where the link in a push leads."""

import re

import pytest
from playwright.sync_api import Locator, expect

from tests.rig.browser import Finger, in_both, invitation, quick_invitation
from tests.rig.ntfy import add_ntfy
from tests.rig.scripts import ask_from_script, report, say
from tests.rig.waiting import PATIENCE
from tests.test_surface.test_browser.test_turns import Script

pytestmark = pytest.mark.browser


@pytest.fixture
def link_about(desk, open_tab):
    """It waits for a push that has those words."""
    ntfy, heard = add_ntfy(desk, replies=True), []
    desk.settings(f'web.port = 0\n[notifications]\nurls = ["{ntfy.url}"]\nwaiting_after = 0\nlong_turn = 0')
    desk.daemon()

    def link_about(words):
        while not (found := [push["click"] for push in heard if words in push["message"]]):
            heard.append(ntfy.heard.get(timeout=PATIENCE))
        return found[0]

    return link_about


@pytest.fixture
def phone(desk, open_tab, link_about):
    phone = open_tab(quick_invitation(desk), is_phone=True)
    phone.link_is("live")
    return phone


def is_told(tab, *words):
    for each in words:
        expect(tab.page.get_by_role("dialog")).to_contain_text(each)
    tab.wait(0.6)  # The page thinks of moving on four times a second.
    expect(tab.page.locator(".approve")).to_have_count(0)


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
    assert pad_url == push["click"] and token not in str(push)
    assert re.fullmatch(r"\?run=\w+&agent=\d+&request=\d+", pad_url.removeprefix(link.partition("#")[0]))
    phone.page.goto(pad_url)
    phone.answer("Approve", "Deploy?", by=Locator.tap)
    assert asking.wait() == 0


def test_the_link_opens_the_request_that_was_named_and_later_says_how_it_ended(desk, phone, link_about):
    ask_from_script(desk, "old-cleanup", summary="Delete the cache?")
    desk.row(id="old-cleanup")
    asking = desk.spawn("cuelight", "ask", "Deploy?", "--label", "new-deploy", "--timeout", 600)
    link = link_about("new-deploy is waiting")
    phone.page.goto(link)
    phone.armed("Approve", "Deploy?")
    phone.page.reload()
    phone.answer("Approve", "Deploy?", by=Finger(phone).press)
    assert asking.wait() == 0
    phone.page.goto(link)
    is_told(phone, "That request has ended", "new-deploy", "Deploy?", "Approved on Chrome")
    phone.page.get_by_role("button", name="Close").tap()
    phone.page.locator(".chip").tap()
    phone.armed("Approve", "Delete the cache?")
    assert "?" not in phone.page.url


@in_both
def test_it_never_opens_another_request_of_the_same_agent(desk, open_tab, link_about):
    tab = open_tab(quick_invitation(desk))
    tab.link_is("live")
    script = ask_from_script(desk, summary="First?")
    link = link_about("deploy is waiting")
    say(script, type="ask", request={"id": "2", "summary": "Second?"})
    say(script, type="withdraw", id="1")
    desk.row(asking="Second?")
    tab.page.goto(link)
    is_told(tab, "First?", "withdrawn")

    desk.run("restart")
    ask_from_script(desk, summary="Third?")  # A new daemon gives out the same numbers again.
    desk.row(asking="Third?")
    tab.page.goto(link)
    is_told(tab, "The daemon has restarted since")


def test_the_link_opens_the_result_that_was_named_even_if_its_agent_has_moved_on(desk, phone, link_about):
    ask_from_script(desk, summary="Ship?")
    script = Script(desk).begin().end("Out of memory", "error")
    link = link_about("cart has failed")
    phone.page.goto(link)
    expect(phone.result).to_have_text("Out of memory")
    desk.row(id="cart", needs=None)
    script.begin("again").end("It works").begin("and again")
    script.say("ask", request={"id": "1", "summary": "Push?"})
    desk.row(asking="Push?")
    phone.page.goto(link)
    expect(phone.page.locator("#turns .result")).to_have_text("Out of memory")
    is_told(phone, "Recap")


def test_the_link_opens_an_agent_that_waits_in_its_terminal(desk, phone, link_about):
    ask_from_script(desk, summary="Ship?")
    report(desk, "build", "waiting_for_reply")
    link = link_about("build is waiting")
    phone.page.goto(link)
    expect(phone.paper).to_contain_text("It is waiting in its terminal.")
    report(desk, "build", None)
    phone.page.goto(link)
    is_told(phone, "That agent has gone")


def test_a_link_that_named_no_request_opens_none(desk, open_tab, link_about):
    tab, script = open_tab(quick_invitation(desk)), Script(desk)
    tab.link_is("live")
    script.say("report", state="waiting_for_reply")
    link = link_about("cart is waiting")
    script.begin().say("ask", request={"id": "1", "summary": "Other thing?"})
    desk.row(asking="Other thing?")
    tab.page.goto(link)
    is_told(tab, "That agent has moved on")
    tab.page.get_by_role("button", name="Close").click()
    tab.wait(0.6)
    expect(tab.page.locator("#reader")).to_be_hidden()
