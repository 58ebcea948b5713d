"""The browser pad's main flows in WebKit. The other modules have the details, in Chromium and Firefox."""

import json

import pytest

from tests.rig.browser import quick_invitation
from tests.rig.desk import decision
from tests.rig.scripts import say
from tests.rig.waiting import until
from tests.rig.webkit import NARROW, webkit

pytestmark = pytest.mark.browser


@pytest.fixture
def window(desk):
    """It has been paired by a link."""
    window = webkit(desk)
    desk.settings("web.port = 0\napproval_timeout = 600")
    desk.daemon()
    window.open(quick_invitation(desk))
    yield window
    window.has_no_errors()


def test_a_link_pairs_it_and_a_click_approves(desk, window):
    assert "#" not in window.driver.current_url
    hook = desk.request("codex", "ls docs", timeout=600)
    window.title_is("(1) Cuelight")
    window.press("Approve", "ls docs")
    assert decision(hook) == "allow"
    window.shows("#foot .outcome", "Approved here.")
    assert desk.decisions(1)[0]["surface"] == "web: Safari on Linux at 127.0.0.1"


def test_a_typed_reason_outlasts_a_reload_and_goes_with_reject(desk, window):
    asking = desk.spawn("cuelight", "ask", "Deploy?", "--timeout", 600)
    window.button("Approve")
    window.type("t")
    window.type("not today")
    window.button("Approve", is_dark=True)
    window.reload()
    window.shows("textarea").click()
    window.press("Reject", "Deploy?", by=window.control_enter)
    assert (asking.communicate()[0], asking.returncode) == ("not today\n", 1)


def test_a_risky_command_takes_a_hold_and_no_click(desk, window):
    hook = desk.request("codex", "git push --force", timeout=600)
    window.button("Hold to approve").click()
    assert window.presses() == 0
    window.press("Hold to approve", "git push --force", by=window.hold)
    assert decision(hook) == "allow"


def test_a_result_is_read_and_a_cue_a_prompt_and_stop_reach_its_agent(desk, window):
    agent = desk.enter_context(desk.connect(type="lease", kind="script", id="cart"))

    def order(kind):
        message = next(each for each in map(json.loads, agent) if each["type"] == kind)
        say(agent, type="receipt", receipt=message["receipt"])
        say(agent, type="report", state="running", stop="work")
        return message

    say(agent, type="report", state="success", message="Two tests fail.", turn="1", cue="1")
    desk.row(unread=True)
    window.shows(".agent").click()
    window.shows(".result", "Two tests fail.")
    desk.row(unread=False)
    window.press("Continue")
    assert order("cue")["text"] == "Continue"

    say(agent, type="report", state="success", message="All pass.", turn="2", cue="2")
    window.shows(".result", "All pass.")
    window.button("Continue")
    window.type("tpush it")
    window.press("Send")
    assert order("cue")["text"] == "push it"

    window.press("Stop")
    assert order("stop")["turn"] == "work"


def test_two_tabs_are_one_surface_and_the_first_outlives_the_second(desk, window):
    driver = window.driver
    first, address = driver.current_window_handle, driver.current_url
    driver.switch_to.new_window("tab")
    window.open(address)
    until(lambda: len(desk.surfaces()) == 1)
    second = driver.current_window_handle

    # The second tab has the connection now, and passes each event on to the first.
    driver.switch_to.window(first)
    asking = desk.spawn("cuelight", "ask", "First?", "--timeout", 600)
    window.press("Approve", "First?")
    assert asking.wait() == 0

    driver.switch_to.window(second)
    window.has_no_errors()
    leader = desk.status()["surfaces"]
    driver.close()
    driver.switch_to.window(first)
    until(lambda: desk.status()["surfaces"] not in ([], leader))
    asking = desk.spawn("cuelight", "ask", "Second?", "--timeout", 600)
    window.press("Reject", "Second?")
    assert asking.wait() == 1


def test_a_small_window_goes_from_the_list_to_a_question_and_back(desk, window):
    window.resize(*NARROW)
    window.shows("#welcome").click()  # A list that is in use does not give way to a request.
    asking = desk.spawn("cuelight", "ask", "Which?", "--option=Red", "--option=Green", "--timeout", 600)
    agent = window.shows(".agent", "Which?")
    assert not window.find("#reader").is_displayed()
    agent.click()
    window.shows("#paper", "Which?")
    assert not window.find("#side").is_displayed()
    window.press("Green")
    assert asking.communicate()[0] == "Green\n"
    window.find("#back").click()
    window.shows('body[data-view="list"]')
