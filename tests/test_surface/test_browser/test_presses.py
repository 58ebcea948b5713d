"""Ways in which a screen could give a wrong approval, with a real mouse, keyboard and touches."""

import time
from functools import partial
from subprocess import DEVNULL

import pytest
from playwright.sync_api import expect

from tests.rig.agents import add_claude
from tests.rig.browser import GLIDE, LONGEST_GUARD, SIDEWAYS, TYPING_PAUSE, Finger, centre, click, in_both
from tests.rig.desk import decision
from tests.rig.scripts import report
from tests.rig.system import SYSTEM
from tests.rig.waiting import until

pytestmark = pytest.mark.browser

LONG_PLAN = "\n".join(f"{number}. Step {number}" for number in range(1, 61))


def is_unanswered(desk, tab, summary):
    tab.settle()
    return any(each["summary"] == summary for row in desk.rows() for each in row["requests"])


def keys(tab, chord, **options):
    """A way to press that leaves the focus where it is."""
    return lambda button: tab.page.keyboard.press(chord, **options)


@pytest.mark.agent
def test_a_real_agents_command_runs_only_once_it_is_approved(desk, tab):
    add_claude(desk)
    arguments = ["--permission-mode", "manual", "-p", "mock:bash touch made"]
    agent = desk.spawn("cuelight", "claude", "--label", "docs", "--", *arguments, stdin=DEVNULL)
    tab.armed("Approve", "touch made")
    expect(tab.name).to_have_text("docs")
    expect(tab.page).to_have_title("(1) Cuelight")
    assert not (desk.project / "made").exists()
    tab.answer("Approve", "touch made")
    assert agent.wait() == 0 and (desk.project / "made").exists()
    assert desk.decisions(1)[0]["surface"] == f"web: Chrome on {SYSTEM} at 127.0.0.1"


def test_the_keyboard_alone_answers_a_question(desk, tab):
    question = {"question": "Which colour?", "options": [{"label": "Red"}, {"label": "Green"}]}
    hook = desk.hook(
        "claude", "PermissionRequest", tool_name="AskUserQuestion", tool_input={"questions": [question]}
    )
    green = tab.armed("Green")
    until(lambda: green.evaluate("it => it.matches(':focus')") or tab.page.keyboard.press("Tab"))
    tab.answer("Green", by=keys(tab, "Enter"))
    assert '"answers":{"Which colour?":"Green"}' in hook.stdout.read()


@in_both
@pytest.mark.parametrize("how", ["click", "keyboard"])
def test_space_after_an_approval_scrolls_the_next_request(desk, tab, how):
    first = desk.request("codex", "ls first")
    tab.answer("Approve", "first", by=click if how == "click" else lambda button: button.press("Enter"))
    assert decision(first) == "allow"
    desk.hook("codex", "SessionEnd")
    desk.request("codex", "ls second" + "\n" * 100, "s2")
    tab.armed("Approve", "second")
    for key in "Space", "Enter":
        tab.page.keyboard.press(key)
    until(lambda: tab.paper.evaluate("it => it.scrollTop"))
    tab.settle()
    assert desk.row(id="s2")["requests"]


def test_a_touch_that_stops_a_glide_presses_nothing(desk, phone):
    options = [f"--option={f'Option {number}. ' * 30}" for number in range(32)]
    asking = desk.spawn("cuelight", "ask", "Which?", "--timeout", 600, *options)
    phone.armed("Option 0.")
    finger, middle = Finger(phone), centre(phone.paper)
    for _ in range(3):
        phone.paper.evaluate("it => it.scrollTo(0, 0)")
        finger.flick(middle | {"y": middle["y"] + 150}, 300)
        finger.stop_glide(middle)
    assert is_unanswered(desk, phone, "Which?")
    phone.button("Option 31.").scroll_into_view_if_needed()
    phone.wait(GLIDE)
    phone.answer("Option 31.", by=finger.press)
    assert asking.communicate()[0].startswith("Option 31.")


def test_nor_does_one_that_lands_on_approve_or_drags_from_it(desk, phone):
    hook = desk.request("codex", "echo '" + "\n." * 1000 + "'", timeout=600)
    finger, approve, middle = Finger(phone), centre(phone.armed("Approve")), centre(phone.paper)
    finger.flick(middle | {"y": middle["y"] + 150}, 300)
    finger.stop_glide(approve)
    phone.settle()
    finger.flick(approve, 200)
    finger.touch("Start", approve | {"id": 0}, middle | {"id": 1})
    finger.touch("End")
    phone.wait(GLIDE)
    phone.answer("Reject", by=finger.press)
    assert decision(hook) == "deny"


@pytest.mark.parametrize("size", [SIDEWAYS, {"width": 390, "height": 844}, {"width": 1920, "height": 600}])
def test_the_only_approve_under_a_long_plan_is_its_own_and_beside_its_name(desk, phone, size):
    phone.page.set_viewport_size(size)
    plan = {"tool_name": "ExitPlanMode", "tool_input": {"plan": LONG_PLAN}}
    planner = desk.hook("claude", "PermissionRequest", "planner", **plan)
    phone.armed("Approve", "Step 60")
    desk.request("codex", "terraform destroy", "infra", timeout=600)
    expect(phone.page).to_have_title("(2) Cuelight")
    expect(phone.page.locator("#more")).to_be_visible()
    phone.paper.evaluate("it => it.scrollTo(0, it.scrollHeight)")
    expect(phone.page.locator("#more")).to_be_hidden()
    expect(phone.page.get_by_role("button", name="approve")).to_have_count(1)
    expect(phone.name).to_have_text("planner")
    for part in phone.name, phone.paper.get_by_text("Step 60"), *phone.page.locator("#foot button").all():
        expect(part).to_be_in_viewport(ratio=0.99)
    boxes = [button.bounding_box() for button in phone.page.locator("button:visible").all()]
    assert min(min(box["width"], box["height"]) for box in boxes) >= 44
    phone.wait(GLIDE)
    phone.answer("Approve", by=Finger(phone).press)
    assert decision(planner) == "allow" and is_unanswered(desk, phone, "terraform destroy")


def test_zoomed_in_on_the_buttons_they_are_inert(desk, phone):
    desk.request("codex", "ls", timeout=600)
    finger, approve = Finger(phone), centre(phone.armed("Approve"))
    finger.pinch(approve, 3)
    assert phone.page.evaluate("visualViewport.scale") > 2
    phone.stays_dark("Approve")
    phone.page.keyboard.press("Alt+a")
    phone.says_why("Zoom out")


@in_both
def test_further_clicks_after_an_answer_land_on_nothing_and_the_device_keeps_its_page(desk, tab):
    for number in range(2, 9):
        report(desk, f"filler-{number}", "running")
    desk.request("codex", "ls eighth", "eighth", timeout=600)
    desk.row(id="eighth")
    ninth = desk.request("codex", "ls ninth", "ninth")
    tab.agent(9).click()
    point = centre(tab.armed("Approve", "ninth"))
    assert desk.status()["page"] == 1 and not any(row["selected"] for row in desk.rows())
    tab.answer("Approve", "ninth")
    assert decision(ninth) == "allow"
    desk.hook("codex", "SessionEnd", "ninth")
    for _ in range(5):
        tab.page.mouse.click(**point, delay=700)
    expect(tab.outcome).to_have_text("Approved here.")
    tab.armed("Approve", "eighth")  # once its user is at rest
    assert is_unanswered(desk, tab, "ls eighth")


def test_a_reject_that_arrives_too_late_is_told_and_answers_nothing_else(desk, tab):
    pad = desk.pad()
    first = desk.request("codex", "ls first")
    tab.delay_next_press()
    tab.send("Reject")
    desk.request("codex", "ls second")
    pad.approve(1)
    assert decision(first) == "allow"
    expect(tab.agent(1)).to_contain_text("ls second")
    tab.page.keyboard.press("n")
    expect(tab.paper).to_contain_text("ls second")
    tab.deliver_press()
    told = "Your Reject came too late. Approved on Novation Launchpad Mini MK3."
    expect(tab.page.get_by_role("alert")).to_have_text(told)
    expect(tab.paper).to_contain_text("ls first")
    tab.settle()
    assert is_unanswered(desk, tab, "ls second")
    expect(tab.outcome).to_have_text(told)  # it stays until its user moves on


def test_a_finger_that_came_down_on_one_request_does_not_answer_the_next(desk, tab):
    pad, first = desk.pad(), desk.request("codex", "ls first")
    desk.row(asking="ls first")
    desk.request("codex", "ls second")
    pad.lit((7, 1))
    expect(tab.page.locator(".hint")).to_contain_text("1 more after this")
    tab.wait(LONGEST_GUARD)  # The hint may have moved the buttons.
    tab.armed("Approve").hover()
    tab.page.mouse.down()
    pad.reject(1)
    assert decision(first) == "deny"
    expect(tab.outcome).to_contain_text("Your Approve came too late. Rejected on")
    expect(tab.agent(1)).to_contain_text("ls second")
    tab.page.keyboard.press("n")
    tab.armed("Approve", "second")
    tab.page.mouse.up()
    assert is_unanswered(desk, tab, "ls second")


@in_both
def test_a_risky_command_needs_a_hold_which_escape_cancels(desk, tab):
    tapped = desk.request("codex", "bash -lc 'make && rm -fr build'")
    tab.armed("Hold to approve").click(delay=200)
    tab.page.keyboard.press("Space", delay=1000)
    tab.page.mouse.down()
    tab.page.keyboard.press("Escape", delay=1000)
    tab.page.mouse.up()
    tab.wait(TYPING_PAUSE)
    tab.answer("Reject")
    assert decision(tapped) == "deny"
    holds = [
        lambda button: button.click(delay=1200),
        lambda button: button.press("Space", delay=1200),
        keys(tab, "Alt+a", delay=1200),
    ]
    for number, hold in enumerate(holds):
        held = desk.request("codex", f"git push origin branch{number} --force")
        expect(tab.agent(1)).to_contain_text(f"branch{number}")
        tab.page.keyboard.press("n")
        tab.answer("Hold to approve", f"branch{number}", by=hold)
        assert decision(held) == "allow"


def test_a_finger_holds(desk, phone):
    hook = desk.request("codex", "rm -rf build")
    phone.answer("Hold to approve", by=partial(Finger(phone).press, seconds=1.2))
    assert decision(hook) == "allow"


@pytest.mark.parametrize(
    "path", [[(-50, 0), (0, 0), (50, 0)], [(0, 0), (0, -150), (0, 0)]], ids=["across", "off"]
)
def test_a_finger_that_slides_does_not_hold(desk, phone, path):
    desk.request("codex", "rm -rf build")
    middle, finger = centre(phone.armed("Hold to approve")), Finger(phone)
    for kind, (x, y) in zip(["Start", "Move", "Move"], path, strict=True):
        finger.touch(kind, {"x": middle["x"] + x, "y": middle["y"] + y})
        time.sleep(0.4)
    finger.touch("End")
    assert is_unanswered(desk, phone, "rm -rf build")


@in_both
def test_words_meant_for_a_terminal_decide_nothing_and_the_shortcuts_do(desk, tab):
    first = desk.request("codex", "ls first")
    tab.armed("Approve")
    tab.page.keyboard.type("ls -la\nrm a\ny\n1\n")
    assert is_unanswered(desk, tab, "ls first")
    second = desk.request("codex", "ls second", "s2")
    tab.wait(TYPING_PAUSE)
    tab.answer("Reject", by=keys(tab, "Alt+r"))
    assert decision(first) == "deny"
    expect(tab.agent(2)).to_contain_text("ls second")
    tab.page.keyboard.press("n")
    tab.answer("Approve", "second", by=keys(tab, "Alt+a"))
    assert decision(second) == "allow"


def test_the_list_does_not_move_under_a_finger(desk, phone):
    for name in "first", "second":
        report(desk, name, "running")
    finger, point = Finger(phone), centre(phone.agent(2))
    finger.touch("Start", point)
    report(desk, "first", None)
    expect(phone.agent(1)).to_be_disabled()
    assert centre(phone.agent(2)) == point
    finger.touch("Cancel")
    expect(phone.agent(1)).to_have_count(0)


# Times are taken in the page, where a busy machine can only make a guard look longer.
GUARD_TIMES = """() => {
  window.times = {};
  addEventListener("pointerup", (event) => (times.tapped ??= event.timeStamp), true);
  new MutationObserver(() => {
    if (document.body.dataset.view === "reader") times.shown ??= performance.now();
    if (document.querySelector('.approve[aria-disabled="false"]')) times.armed ??= performance.now();
  }).observe(document.body, { subtree: true, attributes: true });
}"""


def test_an_approve_that_appears_under_the_last_tap_outwaits_a_second_one(desk, phone):
    for number in range(1, 12):
        desk.hook("codex", "UserPromptSubmit", f"s{number}")
    phone.page.locator("#counts").tap()
    desk.request("codex", "ls", "s11", timeout=600)
    expect(phone.agent(11)).to_contain_text("needs approval")
    phone.page.evaluate(GUARD_TIMES)
    point = {"x": 300, "y": 780}
    Finger(phone).tap(point)
    box = phone.armed("Approve").bounding_box()
    assert box["y"] < point["y"] < box["y"] + box["height"]
    assert phone.page.evaluate("times.armed - times.tapped") > 1400


def test_a_list_that_is_in_use_stays_and_one_that_is_not_gives_way_slowly(desk, phone):
    report(desk, "first", "running")
    phone.agent(1).tap()
    phone.page.reload()
    phone.link_is("live")
    finger = Finger(phone)
    finger.touch("Start", centre(phone.page.locator("#counts")))
    hook = desk.request("codex", "ls", timeout=600)
    expect(phone.agent(2)).to_contain_text("needs approval")
    phone.wait(0.5)  # The page thinks of moving on four times a second.
    expect(phone.agent(2)).to_be_visible()
    finger.touch("Cancel")
    desk.hook("codex", "SessionEnd")
    assert decision(hook) is None

    phone.page.reload()
    phone.link_is("live")
    phone.page.evaluate(GUARD_TIMES)
    desk.request("codex", "ls", "s2", timeout=600)
    phone.armed("Approve")
    assert phone.page.evaluate("times.armed - times.shown") > 1400


@pytest.mark.parametrize("ended", ["here", "elsewhere"])
def test_the_next_request_does_not_come_under_a_mouse_that_is_taking_aim(desk, tab, ended):
    pad, first = desk.pad(), desk.request("codex", "ls first")
    point = centre(tab.armed("Approve"))
    desk.request("codex", "ls second", "s2", timeout=600)
    tab.page.mouse.move(**point)
    tab.answer("Reject") if ended == "here" else pad.reject(1)
    assert decision(first) == "deny"
    for step in range(30):
        tab.page.mouse.move(point["x"] + step * (ended == "here"), point["y"])
        tab.page.wait_for_timeout(100)  # the pace of a hand
    expect(tab.paper).to_contain_text("ls first")


@pytest.mark.parametrize("how", ["mouse", "keyboard"])
def test_a_reject_just_after_an_approval_elsewhere_is_told(desk, tab, how):
    pad = desk.pad()
    desk.request("codex", "ls")
    point = centre(tab.armed("Reject"))
    tab.page.evaluate("() => { window.setTimeout = () => 0 }")  # "just after" holds on a busy machine too
    pad.approve(1)
    expect(tab.outcome).to_contain_text("Approved on")
    tab.page.mouse.click(**point) if how == "mouse" else tab.page.keyboard.press("Alt+r")
    expect(tab.page.get_by_role("alert")).to_contain_text("Your Reject came too late. Approved on")
