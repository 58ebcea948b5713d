"""A press that was meant works at a person's pace, and one that does nothing says why."""

import json
import time

import pytest
from playwright.sync_api import expect

from tests.rig.browser import GLIDE, Finger, centre, in_both
from tests.rig.desk import decision
from tests.rig.scripts import ask_from_script, report, say
from tests.rig.waiting import until
from tests.test_surface.test_browser.test_turns import Script

pytestmark = pytest.mark.browser

# The page's timers run on a clock that only the test moves, so a busy machine changes nothing.
OWN_CLOCK = """() => {
  let now = performance.now(), timers = new Map(), ids = 1e6;
  performance.now = () => now;
  Object.defineProperty(Event.prototype, "timeStamp", { get() { return (this.at ??= now); } });
  const { clearTimeout } = window;
  window.setTimeout = (run, after) => (after > 3000 ? 0 : (timers.set(++ids, [now + after, run]), ids));
  window.clearTimeout = (id) => timers.delete(id) || clearTimeout(id);
  window.pass = (time) => {
    for (const end = now + time; now < end; now += 1)
      for (const [id, [due, run]] of timers) if (due <= now && timers.delete(id)) run();
  };
}"""


@in_both
@pytest.mark.parametrize("chord", ["Control+Enter", "Alt+r"])
def test_a_reason_goes_at_typing_speed_and_the_next_key_is_a_shortcut_again(desk, tab, chord):
    asking = desk.spawn("cuelight", "ask", "Deploy?" + "\nLine" * 17, "--timeout", 600)
    tab.armed("Reject")
    report(desk, "other", "error")
    expect(tab.page.locator(".chip")).to_have_count(2)
    tab.page.keyboard.type("tno", delay=40)
    tab.page.keyboard.press(chord)
    assert asking.communicate()[0] == "no\n"
    expect(tab.outcome).to_have_text("Rejected here.")
    tab.page.keyboard.press("n")
    expect(tab.name).to_have_text("other")


def test_alt_with_a_letter_that_types_something_decides_nothing_in_a_box(desk, tab):
    desk.request("codex", "ls", timeout=600)
    tab.armed("Approve")
    tab.page.keyboard.press("t")
    tab.armed("Approve")
    expect(tab.page.locator(".answers kbd:visible")).to_have_text("Ctrl+Enter")
    for kind in "keydown", "keyup":
        tab.box.dispatch_event(kind, {"key": "å", "code": "KeyA", "altKey": True})
    tab.page.keyboard.type("no")
    tab.page.keyboard.press("Alt+a")
    tab.says_why("Your text goes only with Reject")
    tab.settle()
    assert desk.presses() == 0


def test_a_space_starts_no_sentence_and_a_key_that_is_pressed_again_gets_through(desk, tab):
    for name in "first", "second":
        ask_from_script(desk, name, summary=name)
        desk.row(id=name)
    expect(tab.page.locator(".chip")).to_have_count(2)
    tab.page.keyboard.type(" n")
    expect(tab.name).to_have_text("second")
    tab.page.keyboard.type("xn")
    tab.says_why("no shortcuts")
    until(lambda: tab.name.text_content() == "first" or tab.page.keyboard.press("n"))


def test_a_key_with_nothing_to_act_on_says_so(desk, tab):
    Script(desk).begin()
    tab.open(id="cart")
    tab.page.keyboard.press("n")
    tab.says_why("Nothing else needs you.")
    tab.page.keyboard.press("t")
    tab.says_why("This agent takes no prompt now.")


def test_a_hold_that_is_too_short_too_long_or_unsteady_says_so(desk, phone):
    desk.request("codex", "rm -rf build", timeout=600)
    finger, middle = Finger(phone), centre(phone.armed("Hold to approve"))
    began = time.time()
    finger.touch("Start", middle, timestamp=began)
    finger.touch("End", timestamp=began + 0.05)
    phone.says_why("Hold until it has filled")
    finger.touch("Start", middle)
    phone.says_why("That was too long")
    finger.touch("End")
    finger.touch("Start", middle)
    finger.touch("Move", middle | {"x": middle["x"] + 40})
    phone.says_why("It slid")
    finger.touch("End")
    phone.settle()
    assert desk.presses() == 0


def test_a_form_names_the_answer_that_is_missing(desk, phone):
    form = [{"text": text, "options": [{"label": f"Red {text}"}]} for text in ("Walls?", "Doors?")]
    ask_from_script(desk, summary="Colours", question=True, form=form)
    phone.page.get_by_role("radio", name="Red Walls?").tap()
    expect(phone.page.locator(".hint")).to_contain_text("Question 2 needs an answer: Doors?")
    phone.wait(GLIDE)
    Finger(phone).press(phone.button("Send answers"))
    phone.says_why("Question 2 needs an answer: Doors?")
    phone.page.get_by_role("radio", name="Red Doors?").tap()
    phone.armed("Send answers")
    expect(phone.page.locator(".hint")).to_be_empty()


@in_both
def test_a_double_click_on_stop_stops_once_and_says_that_it_has(desk, tab):
    running = desk.spawn("cuelight", "run", "--", "sleep", "300")
    tab.agent(1).click()
    tab.delay_next_press()
    tab.send("Stop", by=lambda button: tab.page.mouse.dblclick(**centre(button)))
    tab.says_why("It is being stopped already.")
    tab.deliver_press()
    assert running.wait() != 0
    tab.settle()
    expect(tab.page.locator("#ordered")).to_have_text("Stopped here.")


class Queue:
    """One agent's requests, on a page whose time passes only when it is told to."""

    def __init__(self, desk, tab, tap):
        self._tab, self._tap = tab, tap
        self._script = ask_from_script(desk, summary="Step 1?")
        for number in "234":
            say(self._script, type="ask", request={"id": number, "summary": f"Step {number}?"})
        expect(tab.page.locator(".hint")).to_have_text("3 more after this")
        self._point = centre(tab.armed("Approve"))
        tab.page.evaluate(OWN_CLOCK)

    def tap(self):
        self._tap(self._point)
        self._tab.settle()

    def approves(self, number):
        self.tap()
        answer = next(each for each in map(json.loads, self._script) if each["type"] == "answer")
        assert (answer["id"], answer["choice"]) == (str(number), "approve")
        say(self._script, type="receipt", receipt=answer["receipt"])
        expect(self._tab.outcome).to_have_text("Approved here.")

    def wait(self, milliseconds):
        self._tab.page.evaluate("(time) => pass(time)", milliseconds)
        expect(self._tab.paper).not_to_contain_text("Loading")
        self._tab.wait(0.1)


@pytest.fixture(params=["mouse", "touch"])
def queue(request, desk):
    if request.param == "touch":
        tab = request.getfixturevalue("phone")
        return Queue(desk, tab, Finger(tab).tap), tab
    tab = request.getfixturevalue("tab")
    return Queue(desk, tab, lambda point: tab.page.mouse.click(**point)), tab


def test_a_queue_can_be_cleared_at_one_a_second(queue):
    queue, tab = queue
    for number in 1, 2, 3:
        queue.approves(number)
        queue.wait(300)
        expect(tab.paper).to_have_text(f"Step {number + 1}?")
        expect(tab.page.locator(".hint")).to_contain_text("Last one: Approved")
        queue.wait(550)


@pytest.mark.parametrize("gaps", [[100], [300], [350, 650], [300, 0, 400, 400, 600, 600, 700]])
def test_a_double_tap_or_a_run_of_taps_answers_only_one(desk, queue, gaps):
    queue, tab = queue
    queue.approves(1)
    for gap in gaps:
        queue.wait(gap)
        queue.tap()
    assert desk.row()["requests"][0]["summary"] == "Step 2?"
    if sum(gaps) > 250:
        tab.says_why("only just appeared")
    queue.wait(300)
    queue.wait(1500)
    queue.approves(2)


def test_next_after_a_click_lights_another_agents_request_as_soon(desk, tab):
    first = desk.request("codex", "ls first", timeout=600)
    tab.armed("Approve", "first")
    ask_from_script(desk, summary="Ship?")
    expect(tab.page.locator(".chip")).to_have_count(2)
    tab.armed("Approve")
    tab.page.evaluate(OWN_CLOCK)
    tab.answer("Approve")
    assert decision(first) == "allow"
    tab.page.keyboard.press("n")
    tab.dark("Approve")
    expect(tab.paper).to_have_text("Ship?")
    tab.wait(0.1)
    tab.page.evaluate("pass(550)")
    tab.armed("Approve")
