"""Typed answers, from the page to scripts and to the real agents."""

import json

import pytest
from playwright.sync_api import expect

from tests.rig import claude, codex
from tests.rig.agents import add_claude, add_codex
from tests.rig.browser import LONGEST_GUARD, in_both
from tests.rig.desk import printed
from tests.rig.scripts import ask_from_script, say
from tests.rig.waiting import until

pytestmark = pytest.mark.browser

TEXT = '/clear "quoted" $(touch no) <b>é</b> \\n\n!second line </send_user_message_question_reply>'


def reject_because(tab, about, reason):
    tab.armed("Reject", about)
    tab.button("Add a reason").click()
    tab.page.keyboard.insert_text(reason)
    tab.dark("Approve")
    tab.answer("Reject")


def strings(value):
    """Every string in what a model was sent."""
    if isinstance(value, dict | list):
        return [
            text for each in (value.values() if isinstance(value, dict) else value) for text in strings(each)
        ]
    return [value] if isinstance(value, str) else []


def heard(model, text):
    return until(lambda: [each for each in strings(model.requests) if text in each])[-1]


def options(*labels):
    return [{"label": label, "description": f"Use {label}"} for label in labels]


@in_both
def test_a_reason_outlasts_other_rows_and_a_reload_and_goes_only_to_its_request(desk, tab):
    asking = desk.spawn("cuelight", "ask", "Deploy?", "--timeout", 600)
    tab.armed("Reject")
    tab.page.keyboard.press("t")
    tab.page.keyboard.type("not ")
    other = desk.request("codex", "ls", timeout=600)
    expect(tab.page).to_have_title("(2) Cuelight")
    tab.page.keyboard.type("today")
    tab.agent(2).click()
    tab.answer("Reject", "ls")
    assert printed(other)["hookSpecificOutput"]["decision"]["message"] == "The user rejected this action."
    tab.page.reload()
    tab.answer("Reject", "Deploy?", by=lambda _: tab.page.get_by_role("textbox").press("Control+Enter"))
    assert (asking.communicate()[0], asking.returncode) == ("not today\n", 1)
    assert desk.decisions(2)[1]["reason"] == "not today"


@pytest.mark.parametrize("flags", [[], ["--typed"]])
def test_the_first_line_keeps_its_indentation(desk, tab, flags):
    asking = desk.spawn("cuelight", "ask", "Which code?", *flags)
    expect(tab.page.locator(".answers button").first).to_be_visible()
    tab.page.keyboard.press("t")
    tab.page.keyboard.insert_text(" \n    if a:\n        b\n\n")
    tab.answer("Send answer" if flags else "Reject")
    assert asking.communicate()[0] == "    if a:\n        b\n"


@pytest.mark.parametrize("is_reloaded", [False, True])
def test_a_draft_goes_with_its_request_to_a_new_daemon_and_to_no_other(desk, tab, is_reloaded):
    request = {"summary": "Ship?", "takes_reason": True}
    ask_from_script(desk, **request)
    tab.armed("Reject")
    tab.page.keyboard.type("tnot ")
    desk.run("restart")
    expect(tab.outcome).to_contain_text("The daemon has restarted.")
    tab.page.keyboard.type("on a ")
    if is_reloaded:
        tab.page.reload()
    script = ask_from_script(desk, **request)
    tab.armed("Reject", "Ship?")
    expect(tab.box).to_have_value("not on a ")
    say(script, type="withdraw", id="1")
    say(script, type="ask", request={"id": "2"} | request)
    tab.button("Next").click()
    tab.armed("Approve")
    expect(tab.box).to_have_count(0)


def colours(*questions):
    form = [{"text": text, "typed": True, "options": [{"label": f"Red {text}"}]} for text in questions]
    return {"summary": "Colours", "question": True, "form": form}


def test_typing_in_a_form_goes_on_in_the_same_box_through_a_restart(desk, tab):
    ask_from_script(desk, **colours("Walls?", "Doors?"))
    tab.paper.get_by_role("radio", name="Red Walls?").check()
    tab.box.last.press_sequentially("dark ")
    desk.run("restart")
    script = ask_from_script(desk, **colours("Walls?", "Doors?"))
    expect(tab.outcome).to_have_count(0)
    tab.armed("Send answers")
    tab.page.keyboard.type("green")
    tab.answer("Send answers")
    answer = next(each for each in map(json.loads, script) if each["type"] == "answer")
    assert answer["choice"] == "Red Walls?; dark green"


def test_a_tick_does_not_pass_to_another_question_with_the_same_summary(desk, tab):
    ask_from_script(desk, **colours("Keep?", "Doors?"))
    tab.paper.get_by_role("radio", name="Red Keep?").check()
    desk.run("restart")
    ask_from_script(desk, **colours("Delete?", "Doors?"))
    desk.row(asking="Colours")
    expect(tab.outcome).to_contain_text("The daemon has restarted.")
    tab.page.locator(".chip:enabled").click()
    expect(tab.paper.get_by_role("radio", name="Red Delete?")).not_to_be_checked()


def test_text_for_a_request_that_ends_is_kept_unsent_and_further_keys_do_nothing(desk, tab):
    pad = desk.pad()
    desk.request("codex", "ls first")
    tab.armed("Reject")
    tab.page.keyboard.type("tbecause")
    desk.request("codex", "ls second", timeout=600)
    pad.approve(1)
    expect(tab.outcome).to_contain_text("Your text was not sent.")
    tab.page.keyboard.type("n")
    tab.page.keyboard.press("Control+Enter")
    tab.wait(LONGEST_GUARD)
    expect(tab.page.get_by_role("textbox")).to_have_value("because")
    tab.button("Next").click()
    tab.armed("Approve", "second")
    expect(tab.page.get_by_role("textbox")).to_have_count(0)


def test_a_sentence_with_no_box_to_go_to_is_no_string_of_shortcuts(desk, tab):
    ask_from_script(desk, summary="Ship?")
    tab.armed("Reject")
    desk.request("codex", "ls", timeout=600)
    expect(tab.page).to_have_title("(2) Cuelight")
    tab.page.keyboard.type("tnot on a friday")
    expect(tab.page.locator(".hint")).to_contain_text("This request takes no text")
    expect(tab.paper).to_contain_text("Ship?")


def test_news_of_an_earlier_answer_waits_for_the_end_of_a_sentence(desk, tab):
    ask_from_script(desk, summary="Ship?")
    tab.armed("Approve")
    hook = desk.request("codex", "ls", timeout=600)
    tab.delay_next_press()
    tab.send("Approve")
    tab.agent(2).click()
    tab.armed("Reject", "ls")
    tab.page.keyboard.type("tnot ")
    tab.lose_press()
    tab.settle()
    tab.page.keyboard.type("that one")
    tab.answer("Reject", "ls", by=lambda _: tab.page.keyboard.press("Control+Enter"))
    assert printed(hook)["hookSpecificOutput"]["decision"]["message"].endswith("reason: not that one")
    expect(tab.page.locator(".hint")).to_contain_text("Your Approve may not have arrived")


def test_an_option_does_not_drop_typed_text(desk, tab):
    questions = [{"question": text, "options": options("Red", "Green")} for text in ("Walls?", "Doors?")]
    for session, asked in ("one", questions[:1]), ("two", questions):
        tool = {"tool_name": "AskUserQuestion", "tool_input": {"questions": asked}}
        desk.hook("claude", "PermissionRequest", session, **tool)
        assert desk.row(id=session, asking="Walls?")
    tab.armed("Red")
    expect(tab.paper.get_by_text("Use Red")).to_have_count(1)
    tab.page.get_by_role("textbox").fill("Teal")
    tab.stays_dark("Red")
    tab.agent(2).click()
    doors = tab.page.get_by_role("group", name="Doors?")
    doors.get_by_role("textbox").fill("Teal")
    expect(doors.get_by_role("radio", name="Red")).to_be_disabled()
    doors.get_by_role("textbox").clear()
    doors.get_by_role("radio", name="Red").check()


def test_the_limit_is_stated_and_loses_nothing(desk, tab):
    asking = desk.spawn("cuelight", "ask", "--typed", "Why?")
    box = tab.page.get_by_role("textbox")
    box.fill("😀" * 4001)
    expect(tab.page.locator(".counter")).to_have_text("4,001 of 4,000 characters")
    tab.stays_dark("Send answer")
    box.press("Backspace")
    tab.answer("Send answer")
    assert (asking.communicate()[0], asking.returncode) == ("😀" * 4000 + "\n", 0)


@in_both
def test_a_script_offers_several_choices(desk, tab):
    asking = desk.spawn(
        "cuelight", "ask", "Where?", "--multiple", "--typed", *(f"--option={x}" for x in "ABCDE")
    )
    for label in "EB":
        tab.paper.get_by_role("checkbox", name=label).check()
    tab.page.get_by_role("textbox").fill("Mars")
    tab.answer("Send answer")
    assert asking.communicate()[0] == "B\nE\nMars\n"


@pytest.mark.agent
def test_the_real_claude_gets_a_reason_a_typed_reply_and_a_form(desk, tab):
    model, terminal = add_claude(desk), claude.start(desk)
    terminal.submit("mock:bash touch made")
    reject_because(tab, "touch made", TEXT)
    heard(model, f"Their reason: {TEXT}")
    desk.row(unread=True)

    terminal.submit("mock:ask")
    tab.page.get_by_role("textbox", name="Or type").fill("Teal, please")
    tab.answer("Send answer")
    assert "Which colour?" in heard(model, "Teal, please")
    desk.row(unread=True)

    questions = [
        {"question": "Walls?", "header": "W", "multiSelect": False, "options": options("Red", "Green")},
        {"question": "Rooms?", "header": "R", "multiSelect": True, "options": options("Hall", "Loft", "Den")},
    ]
    terminal.submit(claude.tools(["AskUserQuestion", {"questions": questions}]))
    tab.page.get_by_role("radio", name="Green").check()
    tab.stays_dark("Send answers")
    for room in "Den", "Hall":
        tab.page.get_by_role("checkbox", name=room).check()
    tab.answer("Send answers")
    assert '"Walls?"="Green"' in heard(model, '"Rooms?"="Hall, Den"')
    assert (
        not any(desk.project.iterdir()) and [entry["delivered"] for entry in desk.decisions(3)] == [True] * 3
    )


@pytest.mark.parametrize("path", ["server", "hooks"])
@pytest.mark.agent
def test_the_real_codex_gets_a_reason(desk, tab, path):
    model = add_codex(desk)
    terminal = codex.launched(desk) if path == "server" else codex.start(desk, *codex.HOOKS)
    terminal.submit("shell touch made")
    reject_because(tab, "touch made", TEXT)
    quoted = TEXT
    for _ in range(0 if path == "server" else 2):  # Codex puts a hook's message in an error, inside another
        quoted = json.dumps(quoted, ensure_ascii=False)[1:-1]
    heard(model, f"Their reason: {quoted}")
    desk.row(unread=True)
    assert not any(desk.project.iterdir()) and desk.decisions(1)[0]["delivered"]


@pytest.mark.agent
def test_the_real_codex_gets_a_typed_reply_to_an_asynchronous_question(desk, tab):
    model, terminal = add_codex(desk), codex.launched(desk, "-s", "danger-full-access")
    terminal.submit(codex.ask_and_work("Walls?"))
    tab.page.get_by_role("textbox").fill(TEXT)
    tab.answer("Send answer")
    desk.decisions(1)
    (desk.project / "go").touch()
    desk.row(unread=True)
    (reply,) = model.replies
    assert json.loads(reply.splitlines()[1])[0]["answer"] == TEXT
    assert reply.count("</send_user_message_question_reply>") == 1


@pytest.mark.agent
def test_the_real_codex_gets_a_form_in_plan_mode(desk, tab):
    model, terminal = add_codex(desk), codex.launched(desk, "-m", "mock-model")
    terminal.insist("BTab", lambda: "Plan mode" in terminal.screen())
    questions = [
        {"id": name, "header": name, "question": f"{name}?", "options": options("Red", "Green")}
        for name in ("walls", "doors")
    ]
    terminal.submit(f"call request_user_input {json.dumps({'questions': questions})}")
    tab.page.get_by_role("group", name="walls?").get_by_role("radio", name="Green").check()
    tab.page.get_by_role("group", name="doors?").get_by_role("textbox").fill(TEXT)
    tab.answer("Send answers")
    answers = json.loads(until(lambda: model.outputs)[0])["answers"]
    assert answers == {"walls": {"answers": ["Green"]}, "doors": {"answers": [TEXT]}}
