"""What the browser pad shows."""

import json
import random
import re

import pytest
from playwright.sync_api import expect

from scenes.model import RequestKind
from tests.rig.browser import PHONE, SIDEWAYS, in_both
from tests.rig.desk import decision
from tests.rig.messages import send
from tests.rig.scripts import ask_from_script, report, say
from tests.rig.system import SYSTEM
from tests.rig.waiting import until

pytestmark = pytest.mark.browser

LEFT_EDGES = """(node, letters) => [...letters].map((letter) => {
  const walker = document.createTreeWalker(node, NodeFilter.SHOW_TEXT), range = document.createRange();
  while (!walker.nextNode().data.includes(letter));
  const text = walker.currentNode, at = text.data.indexOf(letter);
  range.setStart(text, at);
  range.setEnd(text, at + 1);
  return range.getBoundingClientRect().left;
})"""
ALEF, BET, GIMEL, DALET = "\u05d0\u05d1\u05d2\u05d3"


def ask(desk, tool, session="s1", **arguments):
    return desk.hook("claude", "PermissionRequest", session, tool_name=tool, tool_input=arguments)


def test_the_title_icon_queue_and_announcement_follow_every_row(desk, tab):
    icon, announcer = tab.page.locator("#icon"), tab.page.locator("#announcer")
    for number in range(1, 9):
        desk.hook("codex", "UserPromptSubmit", f"s{number}")
    report(desk, "ninth", "error")
    expect(tab.page).to_have_title("(1) 1 failed · Cuelight")
    expect(tab.agent(9)).to_contain_text("2·1")
    for name in "s5", "s2":
        desk.request("codex", f"ls {name}", name)
        expect(announcer).to_have_text(f"{name}: waiting for approval. ls {name}")
    expect(tab.page.locator(".chip .name")).to_have_text(["s5", "s2", "ninth"])
    expect(tab.page).to_have_title("(3) 1 failed · Cuelight")
    assert tab.page.request.get(tab.page.url + icon.get_attribute("href")).ok
    expect(icon).to_have_attribute("href", "icon-waiting-error.svg")
    expect(tab.agent(2).locator(".lit")).to_have_count(4)
    desk.hook("codex", "Stop", "s2")
    expect(announcer).not_to_contain_text("ls s2")


def test_text_stays_text_fits_a_phone_and_is_said_to_be_cut(desk, phone):
    nasty = "<img src=x onerror=alert(1)>\x1b[2J\u202e\u3164"
    report(desk, "x", "error", label=nasty, message=nasty + "m" * 10_000)
    desk.request("codex", f"echo {nasty} " + "x" * (1 << 20))
    shown = r"<img src=x onerror=alert(1)>\x1b[2J\u202e\u3164"
    expect(phone.agent(1).locator(".name")).to_have_text(shown)
    expect(phone.paper.locator("pre")).to_contain_text(shown)
    expect(phone.paper.get_by_text("has been cut")).to_be_in_viewport()
    assert phone.page.locator("main img").count() == 0
    assert phone.paper.evaluate("it => it.scrollWidth") < PHONE["viewport"]["width"]


def test_the_reason_for_a_hold_is_shown(desk, tab):
    ask(desk, "Bash", command="make", dangerouslyDisableSandbox=True)
    tab.armed("Hold to approve", "make")
    expect(tab.paper.locator(".summary")).to_have_text("Leaves the sandbox:")


def test_a_rotation_that_hides_the_last_line_says_so(desk, phone):
    desk.request("codex", "true\n" * 15 + "last")
    phone.armed("Approve")
    expect(phone.page.locator("#more")).to_be_hidden()
    phone.page.set_viewport_size(SIDEWAYS)
    expect(phone.page.locator("#more")).to_be_in_viewport()


def test_diffs_are_coloured_and_plans_are_styled(desk, tab):
    ask(desk, "Edit", file_path="/work/s1/a", old_string="old", new_string="new\nnewer")
    expect(tab.paper.locator(".removed")).to_have_text("-old")
    expect(tab.paper.locator(".added")).to_have_text("+new +newer")
    plan = "# Title\n- **Drop** `a/**/b` and x/**/y/**\n<!-- unseen -->\n[text](http://link)\n```\nrm x\n```"
    ask(desk, "ExitPlanMode", "s2", plan=plan)
    tab.agent(2).click()
    expect(tab.paper.get_by_role("heading")).to_have_text("# Title")
    expect(tab.paper.locator(".item b")).to_have_text("**Drop**")
    assert plan in tab.paper.text_content()


def test_every_kind_of_fence_in_a_plan_is_code(desk, tab):
    fences = {
        "ticks": "   ```diff\n   - old\n   +     `new`\n   ```\n",
        "tildes": "~~~\n- old\n+ new\n```\n~~~\n",
    }
    for name, fence in fences.items():
        ask(desk, "ExitPlanMode", name, plan=f"1. Change it:\n{fence}2. Test it")
        tab.open(id=name, state="waiting_for_approval")
        expect(tab.paper.locator(".item")).to_have_count(2)
        assert tab.paper.locator("pre").text_content() == fence


PIECES = [
    *(
        "\n",
        "\n",
        "\n\n",
        " ",
        "  ",
        "    ",
        "\t",
        "- ",
        "+ ",
        "* ",
        "1. ",
        "# ",
        "> ",
        "`",
        "```",
        "````",
        "~~~",
    ),
    *(
        "**",
        "**bold**",
        "word",
        "diff",
        "@@ ",
        "*** ",
        "'",
        '"',
        "<b>",
        "&amp;",
        "\\",
        "reason: ",
        ALEF + BET,
        "é😀",
    ),
]
# What is drawn has the characters of every text node that takes up room, in order.
DRAWN = """async (cases) => {
  const { detailOf, headingOf } = await import("./text.js"), sheet = document.createElement("div");
  sheet.className = "sheet";
  document.body.append(sheet);
  return cases.map(([kind, text]) => {
    sheet.replaceChildren(kind === "heading" ? headingOf(text) : detailOf({ kind, tool: "" }, text, false));
    const walker = document.createTreeWalker(sheet, NodeFilter.SHOW_TEXT), range = document.createRange();
    let drawn = "";
    while (walker.nextNode()) {
      const { data, parentElement } = walker.currentNode;
      range.selectNode(walker.currentNode);
      const keepsSpaces = /^(pre|break-spaces)/.test(getComputedStyle(parentElement).whiteSpace);
      if (keepsSpaces && (!data.trim() || range.getBoundingClientRect().width > 0)) drawn += data;
    }
    return drawn;
  });
}"""


@in_both
def test_every_character_that_was_sent_is_shown_in_order(tab):
    pick = random.Random(1)
    texts = ["".join(pick.choices(PIECES, k=pick.randint(1, 40))) for _ in range(300)] + ["a\n" * 5000]
    cases = [[kind, text] for kind in (*RequestKind, "heading") for text in texts]
    assert [
        case for case, drawn in zip(cases, tab.page.evaluate(DRAWN, cases), strict=True) if drawn != case[1]
    ] == []


def test_a_scripts_summary_command_and_detail_are_all_shown(desk, tab):
    requests = [
        {"summary": "Clean up", "command": "rm -rf ~/photos"},
        {"summary": "Clean up\nand more", "detail": "Some files", "command": "rm a\nrm b"},
        {"summary": "Deploy: yes", "detail": "They said yes"},
        {"summary": "Release\nit", "question": True, "form": [{"text": "Where?", "typed": True}]},
    ]
    for name, fields in zip("abcd", requests, strict=True):
        ask_from_script(desk, name, **fields)
        tab.open(id=name)
        expect(tab.paper.locator(".summary")).to_be_visible()
        texts = [fields[key] for key in ("summary", "command", "detail") if key in fields]
        assert tab.paper.text_content().startswith("".join(texts))


def test_the_layout_goes_by_the_kind_and_not_by_the_tools_name(desk, tab):
    for kind, tool, detail, part in [
        ("edit", "write", "-old\n+new", ".added"),
        ("plan", "exit_plan_mode", "# Title", "h3"),
    ]:
        ask_from_script(desk, kind, summary="a", kind=kind, tool=tool, detail=detail)
        tab.open(id=kind)
        expect(tab.paper.locator(part)).to_be_visible()


def test_any_agents_command_keeps_its_hebrew_arguments_in_order(desk, tab):
    command = f"cp {ALEF}{BET} {GIMEL}{DALET}"
    ask_from_script(desk, summary=command, command=command, detail=command, tool="bash", kind="shell")
    expect(tab.paper).to_contain_text(ALEF)
    edges = tab.paper.evaluate(LEFT_EDGES, BET + ALEF + DALET + GIMEL)
    assert edges == sorted(edges)


def test_the_choice_of_a_form_has_the_options_as_they_were_sent(desk, tab):
    labels = ["a\x1b", "b\u202e" + "x" * 200]
    form = [{"text": "Which?", "multiple": True, "options": [{"label": each} for each in labels]}]
    link = ask_from_script(desk, summary="Which?", question=True, form=form)
    expect(tab.paper.get_by_role("checkbox")).to_have_count(2)
    for box in tab.paper.get_by_role("checkbox").all():
        box.check()
    tab.answer("Send answer")
    assert next(each for each in map(json.loads, link) if each["type"] == "answer")["choice"] == ", ".join(
        labels
    )


def test_reject_is_dark_with_its_reason_while_it_would_reject_another(desk, tab):
    link = ask_from_script(desk, summary="first", rejected_with="s")
    tab.armed("Reject", "first")
    say(link, type="ask", request={"id": "2", "summary": "b", "rejected_with": "s"})
    expect(tab.page.locator(".hint")).to_contain_text("Reject is dark")
    tab.armed("Approve")
    tab.dark("Reject")
    say(link, type="withdraw", id="2")
    tab.answer("Reject")
    assert next(each for each in map(json.loads, link) if each.get("id") == "1")["choice"] == "reject"


@in_both
def test_hebrew_reads_from_the_right_but_arguments_keep_their_order(desk, tab):
    words = f"{ALEF}{BET} {GIMEL}{DALET}"
    as_prose, as_arguments = DALET + GIMEL + BET + ALEF, BET + ALEF + DALET + GIMEL
    for name, tool, arguments, from_the_left in [
        ("prose", "ExitPlanMode", {"plan": words}, as_prose),
        ("quoted", "Bash", {"command": f"echo '{words}'"}, as_prose),
        ("arguments", "Bash", {"command": f"cp {words}"}, as_arguments),
        ("quoted-arguments", "Bash", {"command": f"sh -c 'cp {words}'"}, as_arguments),
        ("escaped-quote", "Bash", {"command": f'echo "\\""; cp {words} "x"'}, as_arguments),
    ]:
        ask(desk, tool, name, **arguments)
        tab.open(id=name, state="waiting_for_approval")
        expect(tab.paper).to_contain_text(ALEF)
        edges = tab.paper.evaluate(LEFT_EDGES, from_the_left)
        assert edges == sorted(edges), name


@in_both
def test_stop_and_hand_back_and_then_the_recent_decisions_also_after_a_restart(desk, tab):
    hook = desk.request("codex", "ls", timeout=600)
    tab.answer("Hand back")
    assert decision(hook) is None
    expect(tab.outcome).to_have_text("Handed back to the agent here.")
    running = desk.spawn("cuelight", "run", "--label", "build", "--", "sleep", "300")
    tab.agent(2).click()
    tab.answer("Stop")
    assert running.wait() != 0
    expect(tab.page.locator("#ordered")).to_have_text("Stopped here.")
    desk.decisions(2)
    desk.run("restart")
    tab.page.reload()
    tab.link_is("live")
    tab.page.get_by_role("button", name="Recent").click()
    lines = [re.compile(f"build.*Stopped on .* on {SYSTEM}"), re.compile("s1.*ls.*Handed back")]
    expect(tab.page.get_by_role("dialog").get_by_role("listitem")).to_have_text(lines)


def test_a_stop_that_is_lost_is_told_and_the_agent_stays_open_through_a_restart(desk, tab):
    running = desk.spawn("cuelight", "run", "--", "sleep", "300")
    tab.agent(1).click()
    tab.delay_next_press()
    tab.send("Stop")
    tab.lose_press()
    expect(tab.page.locator("#ordered")).to_have_text("Your Stop may not have arrived.")
    desk.run("restart")
    expect(tab.page.locator("#ordered")).to_be_empty()
    tab.answer("Stop")
    assert running.wait() != 0


def test_the_result_follows_an_approval(desk, tab):
    hook = desk.request("codex", "ls")
    tab.answer("Approve")
    assert decision(hook) == "allow"
    desk.hook("codex", "Stop", last_assistant_message="All done.")
    expect(tab.result).to_have_text("All done.")
    tab.settle()
    assert desk.rows()[0]["unread"]  # The page has chosen this row by itself.


def test_a_question_that_only_the_keyboard_can_answer_shows_its_options(desk, tab):
    option = {"label": "Alpha", "description": "The first way", "preview": "x" * 17_000}
    ask(desk, "AskUserQuestion", questions=[{"question": "Which?", "options": [option]}])
    expect(tab.paper).to_contain_text("Alpha: The first way")


def test_an_answer_that_does_not_arrive_is_told(desk, tab):
    ask_from_script(desk, summary="Ship?")
    tab.answer("Approve")
    expect(tab.page.get_by_role("alert")).to_have_text("Approved here, but it did not reach the agent.")


@pytest.mark.slow
def test_the_demo_speaks_of_no_grid_to_a_browser(desk, tab):
    tab.page.evaluate(
        "window.said = new Set(); new MutationObserver(() => said.add(caption.textContent))"
        ".observe(caption, {childList: true})"
    )
    printed = desk.run("demo", "--pause", "0").stdout.splitlines()
    shown = tab.page.evaluate("[...said].filter(Boolean)")
    assert len(shown) > 15 and set(shown) <= set(printed)
    assert not re.search(r"Scene|\bpads?\b|top button", " ".join(printed))


@pytest.mark.parametrize("flags", [[], ["--typed"], ["--option=A", "--option=B"]])
@pytest.mark.parametrize("lines", [40, 600])
def test_a_long_ask_is_shown_once(desk, tab, flags, lines):
    text = "Deploy this?\r\n" + "".join(f"\tline {number} of the change\n" for number in range(lines))
    desk.spawn("cuelight", "ask", text, *flags)
    expect(tab.paper).to_contain_text(f"line {lines - 1} of")
    assert tab.paper.text_content().count("Deploy this?") == 1


def test_the_strip_takes_the_wheel_and_both_lists_show_what_is_opened(desk, tab):
    for number in range(1, 20):
        report(desk, f"agent-{number}", "success")
    chips = tab.page.locator(".chip")
    expect(chips).to_have_count(19)
    expect(chips.last).not_to_be_in_viewport()
    chips.first.hover()
    tab.page.mouse.wheel(0, 5000)
    expect(chips.last).to_be_in_viewport(ratio=0.99)
    expect(tab.agent(19)).not_to_be_in_viewport()
    chips.last.click()
    expect(tab.agent(19)).to_be_in_viewport(ratio=0.99)
    tab.page.keyboard.press("j")
    expect(tab.agent(1)).to_be_in_viewport(ratio=0.99)


def test_going_back_on_a_phone_shows_the_row_that_was_open(desk, phone):
    for number in range(1, 19):
        report(desk, f"agent-{number}", "running")
    ask_from_script(desk, summary="Ship?")
    phone.armed("Approve")
    phone.page.locator("#back").tap()
    expect(phone.agent(19)).to_be_in_viewport(ratio=0.99)


@in_both
def test_text_stays_selected_in_recent(desk, tab):
    script = ask_from_script(desk, summary="Copy me")
    say(script, type="withdraw", id="1")
    tab.page.locator("#open-recent").click()
    tab.page.locator("#decisions").get_by_text("Copy me").select_text()
    say(script, type="ask", request={"id": "2", "summary": "Later"})
    say(script, type="withdraw", id="2")
    expect(tab.page.locator("#decisions .prose")).to_have_text(["Later", "Copy me"])
    assert tab.page.evaluate("getSelection().toString()") == "Copy me"


def test_the_demo_has_captions_here_and_is_not_logged(desk, tab):
    demo = desk.spawn("cuelight", "demo")
    expect(tab.page.locator("#caption")).to_contain_text("turns amber")
    tab.answer("Approve", "npm test")
    expect(tab.page.locator("#caption")).to_contain_text("Another finishes")
    demo.terminate()
    expect(tab.page.locator("#caption")).to_be_hidden()
    hook = desk.request("codex", "ls real")
    tab.answer("Approve", "ls real")
    assert decision(hook) == "allow"
    until(lambda: [entry["summary"] for entry in desk.decisions(1)] == ["ls real"])


def test_the_list_and_the_reader_say_what_runs_and_how_far_it_is(desk, tab):
    todos = [{"content": "Read", "status": "completed"}, {"content": "<b>Fix</b>", "status": "in_progress"}]
    desk.hook("claude", "PostToolUse", tool_name="TodoWrite", tool_input={"todos": todos})
    desk.hook("claude", "PreToolUse", tool_name="Bash", tool_input={"command": "make"}, tool_use_id="1")
    expect(tab.agent(1)).to_contain_text("1/2 <b>Fix</b> · make")
    expect(tab.agent(1).locator(".time")).to_have_text(re.compile(r"0:(0[1-9]|[1-5]\d)"))
    tab.agent(1).click()
    expect(tab.paper.locator("code")).to_have_text("make")
    expect(tab.paper.locator("progress")).to_have_js_property("value", 0.5)
    ask(desk, "Read", file_path="/work/s1/notes.txt")
    expect(tab.agent(1).locator(".lights i").nth(3)).to_have_attribute("data-colour", "cyan")
    expect(tab.paper).to_contain_text("/work/s1/notes.txt")


def test_an_mcp_question_takes_typed_text_and_no_answer_reads_as_a_verdict(desk, tab):
    server = desk.spawn("cuelight", "mcp")

    def send(method, **fields):
        print(json.dumps({"jsonrpc": "2.0", "method": method} | fields), file=server.stdin, flush=True)

    client = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "a", "version": "1"},
    }
    send("initialize", id=1, params=client)
    server.stdout.readline()
    send("notifications/initialized")
    send("tools/call", id=2, params={"name": "ask_user", "arguments": {"question": "What now?"}})
    tab.paper.locator("textarea").fill("approve")
    tab.answer("Send answer")
    assert (
        json.loads(server.stdout.readline())["result"]["content"][0]["text"] == "The user answered: approve"
    )
    expect(tab.outcome).to_have_text("Answered “approve” here.")


def test_a_row_that_is_not_heard_from_says_why(desk, tab):
    link = desk.enter_context(desk.connect(type="lease", kind="script", id="api"))
    send(link, {"type": "describe", "label": "api"}, type="unheard", reason="--bare turns hooks off")
    expect(tab.agent(1)).to_contain_text("not heard from--bare turns hooks off")
    expect(tab.page.locator("#counts")).to_have_text("1 agent · 1 not heard from")
    tab.agent(1).click()
    expect(tab.page.locator(".work")).to_contain_text("Unheard--bare turns hooks off")
    send(link, type="unheard")
    expect(tab.page.locator("#state")).to_have_text("idle")
