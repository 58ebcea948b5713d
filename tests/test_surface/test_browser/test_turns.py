"""The whole turn in the browser pad: its queue, reading a result, and starting the next turn."""

import json
import re
import time

import pytest
from playwright.sync_api import expect

from scenes.model import LONGEST_DETAIL
from tests.rig.browser import GLIDE, SMALL, Finger, centre, in_both
from tests.rig.scripts import ask_from_script, report, say
from tests.rig.users import OpenCodeUser
from tests.rig.waiting import until

pytestmark = pytest.mark.browser

ANSWER = "The tests fail:\n\n  1 <b>failed</b>\n  2 passed\n\nFixtures or a migration?"
RISKY = "rm -rf migrations && git reset --hard"
HIDE = """(isHidden) => {
  Object.defineProperty(document, "hidden", { value: isHidden, configurable: true });
  document.dispatchEvent(new Event("visibilitychange", { bubbles: true }));
}"""


class Script:
    """An agent on the socket, which takes cues."""

    def __init__(self, desk, name="cart"):
        self.link, self.turns = desk.enter_context(desk.connect(type="lease", kind="script", id=name)), 0
        self.say("describe", label=name)

    def say(self, kind, **fields):
        say(self.link, type=kind, **fields)

    def begin(self, prompt="fix VAT rounding"):
        self.say("report", state="running")
        self.say("prompted", text=prompt)
        return self

    def end(self, message=ANSWER, state="success", **offers):
        self.turns += 1
        name = str(self.turns)
        self.say("report", state=state, message=message, turn=name, **{"cue": name} | offers)
        return self

    def order(self):
        return next(each for each in map(json.loads, self.link) if each["type"] in ("cue", "retry"))

    def take(self, **receipt):
        order = self.order()
        self.say("receipt", receipt=order["receipt"], **receipt)
        return order


def stays_unread(desk, tab):
    tab.wait(0.6)  # The page looks four times a second.
    return desk.rows()[0]["unread"]


def test_the_queue_has_all_that_needs_the_user_in_order_and_next_visits_each(desk, tab):
    for name in "old", "new":
        report(desk, name, "success", message=f"{name} result")
    expect(tab.page).to_have_title("(2) Cuelight")
    expect(tab.page.locator("#icon")).to_have_attribute("href", "icon-unread.svg")
    assert tab.page.request.get(f"{tab.page.url}icon-unread.svg").ok
    expect(tab.page.locator("#welcome")).to_have_text("2 agents need you.")
    expect(tab.name).to_have_text("old")
    report(desk, "crash", "error", message="Out of memory")
    ask_from_script(desk, "question", summary="Which?", question=True, options=["A", "B"])
    expect(tab.name).to_have_text("question")
    ask_from_script(desk, "request", summary="Ship?")
    order = ["request", "question", "crash", "old", "new"]
    expect(tab.page.locator(".chip .name")).to_have_text(order)
    expect(tab.page).to_have_title("(5) 1 failed · Cuelight")
    expect(tab.page.locator("#counts")).to_have_text("5 agents · 2 waiting · 1 failed · 2 unread")
    for name in "request", "crash", "old", "new":
        tab.page.keyboard.press("n")
        expect(tab.name).to_have_text(name)
        desk.row(id=name, needs="request" if name == "request" else None)
    expect(tab.page).to_have_title("(2) Cuelight")
    expect(tab.agent(3).locator(".lit.dim")).to_have_count(2)


def test_a_result_is_whole_under_its_line_and_stays_once_it_is_seen(desk, tab):
    script = Script(desk).begin("clean up")
    script.say("ran", command=RISKY)
    script.end("Done.").begin()
    script.say("ran", command="sh test.sh", failed=True)
    script.say("changed", files=[{"path": "a", "added": 40}, {"path": "b", "added": 2}])
    script.say("work", background=1)
    script.end()
    expect(tab.agent(1)).to_contain_text(f"ran unasked: {RISKY}")
    lights = "pads => pads.map((each) => each.dataset.colour).join()"
    until(lambda: tab.agent(1).locator("i").evaluate_all(lights) == "green,blue,white,red")
    tab.agent(1).click()
    desk.row(unread=False, selected=False)
    expect(tab.page).to_have_title("Cuelight")
    line = r'^"fix VAT rounding" · done \d+s ago · 2 files \+42 · sh test.sh failed · 1 still running$'
    expect(tab.paper.locator(".turn")).to_have_text(re.compile(line))
    expect(tab.paper.locator(".risky pre")).to_have_text(RISKY)
    assert tab.result.inner_text() == ANSWER

    ask_from_script(desk, summary="Ship?")
    expect(tab.page).to_have_title("(1) Cuelight")
    tab.page.evaluate("() => { const now = performance.now(); performance.now = () => now + 60_000 }")
    tab.wait(0.6)
    script.say("end")
    expect(tab.page.locator("#state")).to_have_text("gone")
    assert tab.result.inner_text() == ANSWER


def test_a_failure_stays_in_the_reader_after_its_row_has_left_for_being_seen(desk, phone):
    desk.run("run", "--label", "build", "--", "sh", "-c", "exit 3")
    message = desk.row(needs="failure")["message"]
    phone.page.locator(".chip").tap()
    desk.no_rows()
    expect(phone.page.locator("#state")).to_have_text("gone")
    expect(phone.result).to_have_text(message)


def test_the_longest_result_is_fetched_only_to_be_read_and_keeps_its_end(desk, phone):
    fetched = []
    phone.page.on("request", lambda request: request.url.endswith("/result") and fetched.append(request))
    script = Script(desk).end("first\n" + "x" * (LONGEST_DETAIL // 2) + "\n\nx" * 20_000 + "\nThe end?")
    expect(phone.agent(1)).to_contain_text("unread")
    assert not fetched
    phone.agent(1).tap()
    expect(phone.paper.get_by_text("only its end is kept")).to_be_in_viewport()
    text = phone.result.text_content()
    assert len(text) > LONGEST_DETAIL - 100 and text.endswith("x\nThe end?") and "first" not in text
    assert phone.paper.evaluate("it => it.scrollWidth <= it.clientWidth") and len(fetched) == 1
    script.say("report", state="success", message="Amended.", turn="1")
    expect(phone.result).to_have_text("Amended.")


def test_a_result_is_seen_only_where_its_user_can_read_it(desk, phone):
    script = Script(desk).begin()
    phone.agent(1).tap()
    script.end("One")
    expect(phone.result).to_have_text("One")
    desk.row(unread=False, message="One")

    for hide, show in [
        (lambda: phone.page.evaluate(HIDE, True), lambda: phone.page.evaluate(HIDE, False)),
        (phone.page.locator("#back").tap, phone.agent(1).tap),
    ]:
        hide()
        phone.settle()
        script.begin().end("Another")
        expect(phone.page).to_have_title("(1) Cuelight")
        assert stays_unread(desk, phone)
        show()
        expect(phone.page).to_have_title("Cuelight")


def test_one_that_the_page_has_opened_is_seen_at_a_touch_and_one_marked_unread_stays_so(desk, tab, open_tab):
    script = Script(desk).end()
    expect(tab.result).to_be_visible()
    assert stays_unread(desk, tab)
    tab.result.click()
    desk.row(unread=False)
    other = open_tab(tab.page.url, beside=tab)
    other.open(id="cart")
    expect(other.result).to_be_visible()
    tab.button("Mark unread").click()
    desk.row(unread=True)
    tab.result.click()
    assert stays_unread(desk, tab) and stays_unread(desk, other)
    tab.button("Mark read").click()
    desk.row(unread=False)
    tab.button("Mark unread").click()
    desk.row(unread=True)
    script.begin().end("The next")
    desk.row(unread=False, message="The next")


def test_a_stall_the_mode_and_the_quota_are_shown(desk, tab):
    script, later, at = Script(desk).begin(), time.time() + 3600, r"\d+:\d\d"
    script.say("stalled", reason="429, attempt 5/10", until=later)
    script.say("mode", name="bypass", unsupervised=True)
    script.say(
        "quota", windows=[{"name": "5h", "used": 0.42, "resets": later}, {"name": "week", "used": 0.1}]
    )
    expect(tab.agent(1)).to_contain_text(re.compile(f"unsupervised.*stalled429, attempt 5/10, until {at}"))
    expect(tab.agent(1).locator(".pulse")).to_have_attribute("data-colour", "yellow")
    tab.agent(1).click()
    expect(tab.paper.locator(".callout")).to_contain_text(re.compile(f"429, attempt 5/10, until {at}"))
    expect(tab.paper.locator(".work")).to_contain_text(re.compile(rf"5h 42%, resets {at}.*\sweek 10%"))
    expect(tab.page.locator("#mode")).to_have_text("unsupervised")
    script.end()
    expect(tab.page.locator("#foot .mode")).to_have_text("unsupervised (bypass)")


@in_both
def test_a_cue_a_typed_prompt_and_retry_are_sent_as_they_are_and_listed(desk, tab):
    desk.change_settings('web.port = 0\ncues = ["Continue", "Test it,\\nand commit"]')
    script = Script(desk).end()
    tab.answer("Test it, ⏎ and commit", "Fixtures")
    assert script.take()["text"] == "Test it,\nand commit"
    script.begin().end("Committed.")
    tab.armed("Continue", "Committed.")
    tab.page.keyboard.type("tpush it")
    tab.dark("Continue")
    tab.answer("Send", by=lambda _: tab.page.keyboard.press("Control+Enter"))
    assert script.take()["text"] == "push it"
    script.begin().end("It broke.", "error", retry="3")
    expect(tab.box).to_have_value("")
    tab.answer("Retry", "It broke.")
    assert script.take()["type"] == "retry"
    tab.page.get_by_role("button", name="Recent").click()
    lines = [re.compile(each) for each in ("Retried on", "push itPrompted on", "and commitPrompted on")]
    expect(tab.page.get_by_role("dialog").get_by_role("listitem")).to_have_text(lines)


def test_a_draft_outlasts_other_rows_its_offer_a_request_and_a_reload(desk, tab):
    script, _ = Script(desk).end(), Script(desk, "docs").end("Other")
    tab.open(id="cart")
    tab.armed("Continue")
    tab.page.keyboard.type("tuse ")
    script.begin()
    expect(tab.outcome).to_have_text("It takes no prompt now. Your text is kept.")
    script.say("ask", request={"id": "1", "summary": "Ship?"})
    expect(tab.page.locator("#state")).to_have_text("needs approval")
    tab.page.keyboard.type("fixtures")
    tab.page.keyboard.press("Control+Enter")
    script.say("withdraw", id="1")
    script.end("Again?")
    tab.open(id="docs")
    expect(tab.box).to_have_value("")
    tab.page.reload()
    tab.open(id="cart")
    tab.answer("Send", "Again?")
    assert script.order().items() >= {"turn": "2", "text": "use fixtures"}.items()


def test_a_restart_keeps_a_draft_and_a_result_that_was_marked_unread(desk, tab):
    Script(desk).end()
    tab.open(id="cart")
    tab.button("Mark unread").click()
    tab.box.fill("use fixtures")
    tab.answer("Send")
    desk.run("restart")
    expect(tab.outcome).to_contain_text("may not have arrived. Your text is kept.")
    Script(desk).say("report", state="idle", cue="2")
    tab.armed("Send", "Fixtures or a migration?")
    expect(tab.box).to_have_value("use fixtures")
    assert stays_unread(desk, tab)


def test_a_prompt_that_does_not_arrive_is_told_with_why_and_kept(desk, tab):
    script, _ = Script(desk).end(), Script(desk, "docs").begin()
    tab.open(id="cart")
    tab.box.fill("use fixtures")
    tab.delay_next_press()
    tab.send("Send")
    tab.lose_press()
    expect(tab.outcome).to_have_text("Your prompt may not have arrived. Your text is kept.")

    tab.delay_next_press()
    tab.send("Send")
    script.begin().end("Again?")
    expect(tab.result).to_have_text("Again?")
    tab.deliver_press()
    expect(tab.outcome).to_have_text("Your prompt came too late. Your text is kept.")

    tab.answer("Send")
    tab.open(id="docs")
    script.say("ask", request={"id": "1", "summary": "Ship?", "keyboard_only": True})
    script.take(delivered=False, reason="a dialog is open")
    expect(tab.outcome).to_have_text("Your prompt was not delivered: a dialog is open. Your text is kept.")
    expect(tab.name).to_have_text("cart")
    script.say("withdraw", id="1")

    tab.answer("Send")
    expect(tab.page.get_by_role("alert")).to_contain_text("has not confirmed your prompt")
    expect(tab.box).to_have_value("use fixtures")


@pytest.mark.parametrize("name", ["Continue", "Retry"])
def test_a_cue_or_retry_takes_one_finger_that_came_down_on_this_offer(desk, phone, name):
    script = Script(desk).end("One", "error", retry="1")
    phone.agent(1).tap()
    finger = Finger(phone)
    finger.touch("Start", centre(phone.armed(name)) | {"id": 0}, centre(phone.paper) | {"id": 1})
    finger.touch("End")
    phone.wait(GLIDE)
    finger.touch("Start", centre(phone.armed(name)))
    script.begin().end("Two", "error", retry="2")
    phone.armed(name, "Two")
    finger.touch("End")
    phone.settle()
    assert desk.presses() == 0
    point = centre(phone.button(name))
    phone.answer(name, by=finger.press)
    assert script.take()["turn"] == "2"
    expect(phone.outcome).to_be_hidden()
    finger.tap(point)
    phone.wait(0.6)  # The page looks four times a second.
    expect(phone.outcome).to_be_hidden()


def test_four_long_cues_and_a_keyboard_leave_a_small_phone_room(desk, phone):
    phone.page.set_viewport_size(SMALL)
    desk.change_settings(f"web.port = 0\ncues = {json.dumps([f'{each} ' * 100 for each in 'abcd'])}")
    script = Script(desk).end(ANSWER * 20, "error", retry="1")
    phone.agent(1).tap()
    phone.armed("d d")
    for part in phone.name, phone.box, *phone.page.locator("#foot button:visible").all():
        expect(part).to_be_in_viewport(ratio=0.99)
    assert phone.paper.bounding_box()["height"] > SMALL["height"] / 3
    phone.box.fill("A long prompt. " * 100)
    phone.page.set_viewport_size(SMALL | {"height": 300})  # as with its keyboard up
    phone.answer("Send")
    script.take(delivered=False, reason="a dialog is open " * 10)
    expect(phone.page.get_by_role("alert")).to_be_in_viewport()
    expect(phone.armed("Send")).to_be_in_viewport(ratio=0.99)


def test_the_recap_has_what_needs_the_user_first_and_the_results_of_departed_rows(desk, phone):
    departed = Script(desk, "departed").begin()
    departed.say("ran", command=RISKY)
    departed.end()
    desk.row(unread=True)
    report(desk, "stopped", "cancelled", message="Never mind")
    departed.say("end")
    until(lambda: len(desk.rows()) == 1)
    phone.page.locator("#counts").tap()  # A list that is in use stays.
    ask_from_script(desk, "asking", summary="Ship?")
    expect(phone.page).to_have_title("(1) Cuelight")
    phone.page.get_by_role("button", name="Recap").tap()
    items = phone.page.get_by_role("dialog").get_by_role("listitem")
    lines = "asking needs approval.*Ship", f'departed unread.*gone.*{RISKY}"fix VAT.*Fixtures', "stopped"
    expect(items).to_have_text([re.compile(each) for each in lines])
    items.nth(1).get_by_role("button", name="Read").tap()
    until(lambda: items.nth(1).locator(".result").inner_text() == ANSWER)
    expect(items.nth(1)).not_to_contain_text("unread")
    phone.page.get_by_label("How far back").select_option("2 hours")
    expect(items.locator(".name")).to_have_text(["asking", "stopped", "departed"])
    items.first.get_by_role("button", name="Open").tap()
    phone.armed("Approve", "Ship?")


def test_the_recap_says_what_holds_a_row_up(desk, phone):
    Script(desk, "cart").begin().say("stalled", reason="429, attempt 5/10")
    until(lambda: desk.row()["stalled"])
    phone.page.get_by_role("button", name="Recap").tap()
    item = phone.page.get_by_role("dialog").get_by_role("listitem")
    expect(item).to_have_text(re.compile("cart stalled.*429, attempt 5/10"))


@pytest.mark.agent
def test_a_phone_reads_a_real_agents_result_and_types_its_next_prompt(desk, phone):
    phone.page.set_viewport_size(SMALL)
    user, answer = OpenCodeUser(desk).launch(), "A long story.\n" * 60 + ANSWER
    user.submit(user.saying(answer))
    user.row(unread=True)
    phone.page.locator(".chip").tap()
    until(lambda: phone.result.inner_text() == answer)
    user.row(unread=False)
    phone.box.tap()
    phone.page.keyboard.insert_text(user.saying("Fixtures it is."))
    phone.answer("Send", by=Finger(phone).press)
    expect(phone.result).to_have_text("Fixtures it is.")
    expect(phone.box).to_have_value("")
    user.row(unread=False, message="Fixtures it is.")
    assert [(each["type"], each["delivered"]) for each in desk.decisions(1)] == [("cue", True)]


def test_a_long_prompt_leaves_the_risks_and_the_result_in_sight_until_it_is_tapped(desk, phone):
    phone.page.set_viewport_size(SMALL)
    script = Script(desk).begin("Round the VAT once. " * 30)
    script.say("ran", command=RISKY)
    script.end("Done.")
    phone.open(unread=True)
    for part in phone.paper.locator(".risky"), phone.result:
        expect(part).to_be_in_viewport(ratio=1)
    phone.paper.locator(".asked").click()
    expect(phone.result).not_to_be_in_viewport()
