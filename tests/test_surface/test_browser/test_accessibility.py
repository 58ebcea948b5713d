"""Every state of the browser pad, under axe-core's default rules: WCAG A and AA, and best practices."""

from collections import defaultdict

import pytest
from playwright.sync_api import expect

from tests.rig.browser import PHONE, Tab, quick_invitation
from tests.rig.desk import ROOT
from tests.rig.scripts import ask_from_script, report, say
from tests.rig.waiting import missing

pytestmark = pytest.mark.browser

AXE = ROOT / ".cache/axe/node_modules/axe-core/axe.min.js"
SCREENS = {"desktop": {"viewport": {"width": 1280, "height": 800}}, "phone": PHONE}
OPTIONS = [{"label": "SQLite", "description": "One file"}, {"label": "PostgreSQL"}]


class Audit:
    """It gathers the violations of a whole walk, so that one of them does not hide the others."""

    def __init__(self, page):
        if not AXE.exists():
            missing("axe-core is not installed; run `make axe`")
        self.page, self.violations = page, defaultdict(list)

    def check(self, state):
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(AXE.read_text())  # The page's policy would refuse a script tag.
        for scheme in "light", "dark":
            self.page.emulate_media(color_scheme=scheme)
            run = "async () => (await axe.run({ resultTypes: ['violations'] })).violations"
            for rule in self.page.evaluate(run):
                for node in rule["nodes"]:
                    fault = rule["id"], node["target"][0], node["failureSummary"]
                    self.violations[fault].append(f"{state} ({scheme})")

    def report(self):
        return "\n\n".join(
            f"{rule} at {target}, in {', '.join(states)}\n{advice}"
            for (rule, target, advice), states in self.violations.items()
        )


@pytest.fixture
def unpaired(desk, browser, screen):
    """It has a window of its own, because the other tests would inherit its size and its colours."""
    desk.settings("web.port = 0\napproval_timeout = 600")
    desk.daemon()
    with browser.new_context(reduced_motion="reduce", **SCREENS[screen]) as context:
        tab = Tab(context, quick_invitation(desk).partition("#")[0], desk)
        tab.link_is("unpaired")
        yield tab
        assert tab.errors == []


def add_agents(desk):
    """There is one in each state, and one with each kind of request."""

    def lease(name):
        return desk.enter_context(desk.connect(type="lease", kind="script", id=name))

    def ask(name, tool, **arguments):
        desk.hook("claude", "PermissionRequest", name, timeout=600, tool_name=tool, tool_input=arguments)

    question = {"question": "Which database?", "options": OPTIONS}
    ask("request", "Edit", file_path="/work/request/retry.py", old_string="a\nb", new_string="a\nc")
    ask("hold", "Bash", command="git push --force")
    ask(
        "plan",
        "ExitPlanMode",
        plan="# Move\n\n## Steps\n1. Add a `table`, and **fill** it.\n" + "- Check.\n" * 40,
    )
    ask("question", "AskUserQuestion", questions=[question])
    ask("form", "AskUserQuestion", questions=[question, question | {"question": "And?", "multiSelect": True}])
    result = lease("result")
    say(result, type="mode", name="auto", unsupervised=True)
    say(result, type="report", state="running")
    say(result, type="prompted", text="fix VAT rounding")
    say(result, type="changed", files=[{"path": "vat.py", "added": 12}])
    say(result, type="ran", command="rm -rf migrations && git reset --hard")
    say(result, type="ran", command="sh test.sh", failed=True)
    say(result, type="report", state="success", message="Two tests still fail.", cue="1")
    say(lease("failure"), type="report", state="error", message="Out of memory", retry="1", cue="1")
    running = lease("running")
    say(running, type="report", state="running", stop="1")
    say(running, type="progress", done=1, total=3, step="Add an index")
    say(running, type="quota", windows=[{"name": "5h", "used": 0.42}])
    stalled = lease("stalled")
    say(stalled, type="report", state="running")
    say(stalled, type="stalled", reason="429, attempt 5/10")
    ask_from_script(desk, "terminal", summary="Ship?", keyboard_only=True)
    report(desk, "cancelled", "cancelled")
    report(desk, "idle", "idle")


def show_list(tab):
    if tab.page.locator("#back").is_visible():
        tab.page.locator("#back").click()
    expect(tab.page.locator("#side")).to_be_visible()


def read(tab, name, button):
    """A dark button is exempt from the rule on contrast, so this waits for a live one."""
    show_list(tab)
    tab.open(id=name)
    tab.armed(button)


@pytest.mark.parametrize("screen", SCREENS)
def test_no_state_of_the_page_breaks_a_rule(desk, unpaired):
    tab, page = unpaired, unpaired.page
    audit = Audit(page)
    audit.check("unpaired")
    page.goto(quick_invitation(desk))
    tab.link_is("live")
    audit.check("empty")

    page.locator("#welcome").click()  # A phone keeps a list that is in use.
    add_agents(desk)
    expect(page.locator(".agent")).to_have_count(12)
    expect(page).to_have_title("(8) 1 failed · Cuelight")
    audit.check("list")
    for name, button in [
        ("hold", "Hold to approve"),
        ("plan", "Reject"),
        ("question", "SQLite"),
        ("result", "Continue"),
        ("failure", "Retry"),
        ("running", "Stop"),
        ("request", "Approve"),
    ]:
        read(tab, name, button)
        audit.check(name)

    tab.button("Add a reason").click()
    tab.box.fill("Not today")
    tab.armed("Reject")
    audit.check("reason")
    page.keyboard.press("Alt+a")
    tab.says_why("Clear it to approve")
    audit.check("refusal")
    size = page.viewport_size
    page.set_viewport_size({"width": size["width"], "height": 276})
    tab.armed("Reject")
    audit.check("keyboard up")
    page.set_viewport_size(size)
    tab.answer("Reject")
    expect(tab.outcome).to_contain_text("Rejected here")
    audit.check("outcome")

    show_list(tab)
    tab.open(id="form")
    page.get_by_role("radio", name="SQLite").check()
    page.get_by_role("checkbox", name="SQLite").check()
    tab.armed("Send answers")
    audit.check("form")

    show_list(tab)
    for name, text in ("Recap", "fix VAT rounding"), ("Recent", "Not today"):
        page.get_by_role("button", name=name).click()
        expect(page.get_by_role("dialog")).to_contain_text(text)
        audit.check(name)
        page.get_by_role("button", name="Close").click()

    tab.context.set_offline(True)
    tab.link_is("lost")
    audit.check("disconnected")
    tab.context.set_offline(False)
    page.goto(f"{page.url}?run=earlier&agent=1")
    expect(page.get_by_role("dialog")).to_contain_text("restarted")
    audit.check("called")
    assert not audit.violations, audit.report()


@pytest.mark.parametrize("screen", ["desktop"])
def test_the_audit_finds_a_button_without_a_name_and_text_that_is_faint_in_the_dark(unpaired):
    audit = Audit(unpaired.page)
    unpaired.page.locator("#open-recap").evaluate("it => it.replaceChildren()")
    unpaired.page.locator("#open-recent").evaluate("it => it.style.color = '#333'")
    audit.check("spoilt")
    found = {(rule, target): states for (rule, target, _), states in audit.violations.items()}
    assert found["button-name", "#open-recap"] == ["spoilt (light)", "spoilt (dark)"]
    assert found["color-contrast", "#open-recent"] == ["spoilt (dark)"]
