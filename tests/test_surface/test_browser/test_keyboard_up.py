"""With a phone's keyboard up, the text box, a line of the request and the button all fit."""

import os

import pytest
from playwright.sync_api import expect

from tests.rig.browser import GLIDE, PHONE, Finger
from tests.rig.desk import decision
from tests.rig.scripts import say
from tests.test_surface.test_browser.test_turns import Script

pytestmark = [pytest.mark.browser, pytest.mark.parametrize("keyboard", ["shrinks the page", "covers it"])]

NAME = "payments-service-refactor-of-the-vat-rounding-for-european-shop"
VISIBLE = [(390, 332), (360, 320), (375, 276), (800, 180), (390, 360)]

# Safari keeps the page's size, and only says how much of it can be seen.
COVER = """(height) => {
  Object.defineProperty(visualViewport, "height", { value: height, configurable: true });
  visualViewport.dispatchEvent(new Event("resize"));
}"""
# Whether the first line of that text is drawn where it can be seen.
LINE_IS_SEEN = """(node) => {
  const range = document.createRange();
  range.selectNodeContents(node);
  const line = range.getClientRects()[0];
  const at = (y) => document.elementFromPoint(line.left + 5, y);
  return [line.top + 2, line.bottom - 2].every((y) => node.contains(at(y)));
}"""


def everything_fits(phone, keyboard, text, button):
    for width, height in VISIBLE:
        if keyboard == "covers it":
            phone.page.set_viewport_size({"width": width, "height": 844 if width < 560 else 390})
            phone.page.evaluate(COVER, height)
        else:
            phone.page.set_viewport_size({"width": width, "height": height})
        phone.wait(0.1)
        for part in phone.armed(button), phone.name, phone.box.first:
            expect(part).to_be_in_viewport(ratio=0.95)
            box = part.bounding_box()
            assert box["y"] + box["height"] <= height, (width, height)
        assert phone.paper.get_by_text(text).evaluate(LINE_IS_SEEN), (width, height)
    phone.wait(GLIDE)
    phone.answer(button, by=Finger(phone).press)
    phone.page.evaluate(COVER, PHONE["viewport"]["height"])


def test_a_reason(desk, phone, keyboard):
    hook = desk.request("codex", "npm run migrate" + "\nmore" * 20, NAME, timeout=600)
    phone.button("Add a reason").tap()
    phone.page.keyboard.type("not today")
    everything_fits(phone, keyboard, "npm run migrate", "Reject")
    assert decision(hook) == "deny"


def test_a_typed_answer_under_its_options(desk, phone, keyboard):
    options = [f"--option=Option {number}" for number in range(4)]
    asking = desk.spawn(
        "cuelight", "ask", "Where to?", "--typed", "--label", NAME, "--timeout", 600, *options
    )
    phone.box.tap()
    phone.page.keyboard.type("Mars")
    everything_fits(phone, keyboard, "Where to?", "Send answer")
    assert asking.communicate()[0] == "Mars\n"


def test_a_prompt(desk, phone, keyboard):
    script = Script(desk, NAME).begin().end()
    phone.agent(1).tap()
    phone.box.tap()
    phone.page.keyboard.insert_text("  use fixtures\n" * 9)
    everything_fits(phone, keyboard, "fix VAT rounding", "Send")
    assert script.order()["text"] == ("  use fixtures\n" * 9).rstrip()


def test_a_banner_leaves_the_request_in_sight(desk, phone, keyboard):
    demo = desk.enter_context(desk.connect(type="lease", kind="script", id=NAME, demo=True, pid=os.getpid()))
    say(demo, type="caption", text="A long caption. " * 10)
    say(demo, type="ask", request={"id": "1", "summary": "npm run migrate", "takes_reason": True})
    phone.button("Add a reason").tap()
    phone.page.keyboard.type("not today")
    phone.page.set_viewport_size({"width": 375, "height": 276})
    phone.context.set_offline(True)
    expect(phone.page.locator("#notice")).to_be_in_viewport()
    assert phone.paper.get_by_text("npm run migrate").evaluate(LINE_IS_SEEN)
    phone.context.set_offline(False)
    everything_fits(phone, keyboard, "npm run migrate", "Reject")
