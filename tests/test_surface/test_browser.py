"""The browser pad in real Chromium."""

import re
from subprocess import DEVNULL

import pytest
from playwright.sync_api import expect

from tests.rig.agents import add_claude
from tests.rig.browser import Tab, chromium, invitation
from tests.rig.desk import decision
from tests.rig.ntfy import add_ntfy
from tests.rig.waiting import PATIENCE, until

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def open_tab(desk, browser):
    desk.settings("web.port = 0")
    tabs = []

    def open_tab(link, **options):
        tabs.append(Tab(browser, link, **options))
        return tabs[-1]

    yield open_tab
    for tab in tabs:
        tab.context.close()
        assert tab.errors == []


@pytest.fixture
def tab(desk, open_tab):
    tab = open_tab(invitation(desk))
    tab.link_is("live")
    return tab


def test_a_real_agents_request_is_read_and_approved(desk, tab):
    add_claude(desk)
    arguments = ["--permission-mode", "manual", "-p", "mock:bash touch made"]
    agent = desk.spawn("cuelight", "claude", "--label", "docs", "--", *arguments, stdin=DEVNULL)
    row = tab.page.get_by_role("region", name="Row 1: docs")
    expect(row.locator("pre")).to_contain_text("touch made")
    expect(row).to_contain_text("waiting for approval")
    expect(tab.page).to_have_title("(1) Cuelight")
    tab.armed(5, 1)
    assert not (desk.project / "made").exists()
    row.get_by_role("button", name="Approve for docs: touch made").click()
    assert agent.wait() == 0 and (desk.project / "made").exists()
    assert desk.decisions(1)[0]["surface"] == "web: Chrome on Linux at 127.0.0.1"


def test_a_press_that_arrives_after_its_request_has_gone_is_dropped(desk, tab):
    pad, delayed = desk.pad(), []
    first = desk.request("codex", "ls first")
    tab.page.route("**/press", lambda route: delayed.append(route), times=1)
    tab.armed(5, 1).click()
    second = desk.request("codex", "ls second")
    pad.reject(1)
    assert decision(first) == "deny"
    tab.armed(5, 1)
    expect(tab.page.locator("pre").first).to_have_text("ls second in: /work/s1")
    with tab.page.expect_response("**/press"):
        delayed[0].continue_()
    tab.page.wait_for_event("response", lambda response: response.url.endswith("/alive"))
    tab.armed(7, 1).click()
    assert decision(second) == "deny"


def test_a_finger_that_came_down_on_one_request_does_not_answer_the_next(desk, tab):
    first = desk.request("codex", "ls first")
    tab.armed(5, 1).hover()
    tab.page.mouse.down()
    second = desk.request("codex", "ls second")
    desk.pad().reject(1)
    assert decision(first) == "deny"
    expect(tab.page.locator("pre").first).to_have_text("ls second in: /work/s1")
    tab.armed(5, 1)
    tab.page.mouse.up()
    tab.page.wait_for_event("response", lambda response: response.url.endswith("/alive"))
    tab.armed(7, 1).click()
    assert decision(second) == "deny"


def test_a_risky_command_needs_a_hold_by_mouse_or_keyboard(desk, tab):
    tapped = desk.request("codex", "bash -lc 'make && rm -fr build'")
    expect(tab.armed(5, 1)).to_have_text("Hold")
    tab.armed(5, 1).click(delay=200)
    tab.page.wait_for_event("response", lambda response: response.url.endswith("/alive"))
    tab.armed(7, 1).click()
    assert decision(tapped) == "deny"
    for hold in (lambda button: button.click(delay=1200)), (lambda button: button.press("Space", delay=1200)):
        tab.dark(5, 1)
        held = desk.request("codex", "git push origin main --force")
        hold(tab.armed(5, 1))
        assert decision(held) == "allow"


def test_the_keyboard_alone_answers_a_question(desk, tab):
    question = {"question": "Which colour?", "options": [{"label": "Red"}, {"label": "Green"}]}
    hook = desk.hook(
        "claude", "PermissionRequest", tool_name="AskUserQuestion", tool_input={"questions": [question]}
    )
    tab.armed(8, 1)

    def tab_to_and_press(name):
        wanted = tab.page.get_by_role("button", name=name)
        expect(wanted).to_be_enabled()
        until(lambda: wanted.evaluate("it => it.matches(':focus')") or tab.page.keyboard.press("Tab"))
        expect(tab.page.locator(".settling:focus")).to_have_count(0)
        tab.page.keyboard.press("Enter")

    tab_to_and_press("Select s1")
    tab_to_and_press("Answer s1: Green")
    assert '"answers":{"Which colour?":"Green"}' in hook.stdout.read()


@pytest.mark.parametrize("fault", ["kill", "suspend"])
def test_it_says_when_it_is_disconnected_and_comes_back(desk, tab, fault):
    desk.request("codex", "ls")
    tab.armed(5, 1)
    (daemon,) = desk.running("cuelight daemon")
    getattr(daemon, fault)()
    expect(tab.page.get_by_role("alert")).to_contain_text("nothing here is live")
    expect(tab.page.locator('button:not([data-colour="off"])')).to_have_count(0)
    until(lambda: fault != "kill" or not desk.status())
    desk.run("run", "--", "true") if fault == "kill" else daemon.resume()
    tab.link_is("live")
    hook = desk.request("claude", "pwd", "s2")
    tab.armed(5, desk.row(id="s2")["scene"]).click()
    assert decision(hook) == "allow"


def test_an_ask_counts_down_and_outlasts_a_reload_a_lost_network_and_a_second_link(desk, tab):
    asking = desk.spawn("cuelight", "ask", "Deploy?", "--timeout", 600)
    left = tab.page.locator(".waited").first
    expect(left).to_have_text(re.compile(r"9:5\d left"))
    tab.page.reload()
    tab.armed(5, 1)
    tab.context.set_offline(True)
    until(lambda: not desk.surfaces())
    tab.context.set_offline(False)
    tab.link_is("live")
    tab.page.goto("about:blank")
    tab.page.goto(invitation(desk))
    tab.armed(5, 1).click()
    assert asking.wait() == 0


def test_a_closed_phone_gets_a_push_is_opened_and_answers(desk, open_tab):
    ntfy = add_ntfy(desk, replies=True)
    desk.settings(f'web.port = 0\n[notifications]\nurls = ["{ntfy.url}"]\nwaiting_after = 600')
    link = invitation(desk, "--lan", "--yes", "--address", "127.0.0.2")
    phone = open_tab(link, **PHONE)
    phone.link_is("live")
    token = phone.page.evaluate("localStorage.token")
    phone.page.goto("about:blank")
    desk.run("quit")  # the daemon that `ask` starts must serve the phone too

    asking = desk.spawn("cuelight", "ask", "Deploy?", "--timeout", 120)
    push = ntfy.heard.get(timeout=PATIENCE)
    words, _, pad_url = push["message"].rpartition(" ")
    assert re.fullmatch(r"project is waiting for you\nAnswer within \d+ s:", words)
    assert pad_url == push["click"] == link.partition("#")[0] and token not in str(push)
    phone.page.goto(pad_url)
    phone.armed(5, 1).tap()
    assert asking.wait() == 0


def test_closing_the_last_pad_hands_back(desk, tab):
    hook = desk.request("codex", "ls", timeout=600)
    tab.armed(5, 1)
    tab.page.close()
    assert decision(hook) is None


def test_a_phone_pairs_once_over_tls_and_is_revoked(desk, open_tab):
    desk.daemon("--lan", "--address", "127.0.0.2")
    shown = desk.run("pad", "--lan").stdout
    link = shown.splitlines()[-1]
    assert link.startswith("https://127.0.0.2:") and "█" in shown
    phone = open_tab(link, **PHONE)
    phone.link_is("live")
    assert "#" not in phone.page.url
    open_tab(link).link_is("unpaired")

    hook = desk.request("codex", "ls")
    phone.armed(5, 1).tap()
    assert decision(hook) == "allow"

    waiting = desk.request("codex", "pwd", timeout=600)
    phone.armed(5, 1)
    (device,) = desk.run("pad", "--list").stdout.splitlines()
    desk.run("pad", "--revoke", device.split()[0])
    phone.link_is("unpaired")
    assert decision(waiting) is None


def test_text_stays_text_and_fits_a_phone(desk, open_tab):
    phone = open_tab(invitation(desk), **PHONE)
    phone.link_is("live")
    nasty = "<img src=x onerror=alert(1)>\x1b[2J\u202e"
    desk.run("report", "error", "--id", "x", "--label", nasty, "--message", nasty + "m" * 10_000)
    desk.request("codex", f"echo {nasty} " + "x" * (1 << 20))
    shown = r"<img src=x onerror=alert(1)>\x1b[2J\u202e"
    expect(phone.page.locator("h2").first).to_have_text(shown)
    request = phone.page.locator("pre").nth(1)
    expect(request).to_contain_text(shown)
    assert request.text_content().endswith("[cut at 100,000 characters]")
    assert phone.page.locator("main img").count() == 0
    assert phone.page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
