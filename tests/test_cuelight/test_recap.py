"""`cuelight recap` and `cuelight show`."""

import json
import re
import time

import msgspec
import pytest

from cuelight.errors import UsageError
from cuelight.history import turn_files
from cuelight.history.commands import read_seconds
from scenes import recap
from scenes.model import State
from surface.phrases import time_of_day
from tests.rig.messages import send
from tests.rig.stored import stored_turn
from tests.rig.virtual_desk import virtual_desk
from tests.rig.waiting import until
from tests.test_cuelight.test_turns import ANSWER, DONE, WORK, reply_to, script, stored

desk = virtual_desk

CART = 'cart · "fix VAT rounding" · done AGO · 2 files +42 · sh test.sh failed'
RISK = "!! ran unasked: rm -rf migrations"


def ageless(run):
    assert run.returncode == 0, run.stderr
    return re.sub(r"\d+s ago", "AGO", re.sub(r"(?<=[a-z]) \d+s(?! ago)", "", run.stdout)).splitlines()


def store(*turns):
    list(turn_files.append(turns))


def test_what_needs_you_comes_first_in_the_order_of_next_and_then_what_has_departed(desk, pad):
    now = time.time()
    store(
        stored_turn("a", now - 3 * 3600, "too old"),
        stored_turn("b", now - 3700, "gone", prompt="first"),
        stored_turn("c", now - 2500, "gone", prompt="second", state=State.ERROR, result="Overloaded"),
        stored_turn("d", now - 610, "read", seen=True),
    )
    script(desk, *WORK, DONE)
    desk.run("report", "error", "--id", "backup", "--message", "The disk is full")
    desk.run("report", "running", "--id", "build", "--message", "Linking")
    desk.run("report", "idle", "--id", "unused")
    desk.request("codex", "npm test")
    assert ageless(desk.run("recap", "--since", "2h")) == [
        "Needs you",
        "  5  s1 · waiting for approval · npm test",
        "  2  backup · failed AGO · The disk is full",
        f"  1  {CART} · asks: Fixtures or a migration? · {RISK}",
        '  -  gone · "second" · failed 41m ago · Overloaded',
        "",
        "Also",
        "  3  build · running · Linking",
        "  -  read · done 10m ago · Done.",
        '  -  gone · "first" · done 1h ago',
    ]


def test_a_stalled_row_says_so_and_a_usage_limit_says_when_it_ends(desk, daemon):
    ends = desk.machine.wall_time() + 3600
    limit = {"type": "stalled", "reason": "usage limit", "until": ends}
    script(desk, DONE, *WORK[:2], {"type": "stalled", "reason": "429, attempt 5/10"})
    script(desk, WORK[0], limit, {"type": "report", "state": "error"}, name="docs")
    assert ageless(desk.run("recap")) == [
        "Needs you",
        f"  2  docs · failed AGO · usage limit, until {time_of_day(ends, time.time())}",
        "",
        "Also",
        '  1  cart · "fix VAT rounding" · stalled · 429, attempt 5/10',
        "  1  cart · done AGO · asks: Fixtures or a migration?",
    ]


def test_a_departed_row_needs_nobody_once_a_later_turn_has_its_name_or_its_conversation():
    earlier, later = stored_turn("a", 1, state=State.ERROR), stored_turn("b", 2, seen=True)
    assert [entry.needs for entry in recap.merged([], [earlier], 0)] == ["failure"]
    for other in {"name": "renamed"}, {"session": "another"}:
        past = [earlier, msgspec.structs.replace(later, **other)]
        assert [(entry.id, entry.needs) for entry in recap.merged([], past, 0)] == [("b", None), ("a", None)]


def test_a_command_that_has_simply_succeeded_needs_nobody_once_its_row_has_gone(desk, daemon):
    send(script(desk, WORK[0], {"type": "report", "state": "success"}), type="end", linger=True)
    desk.wait(10)
    until(lambda: stored(desk))
    assert ageless(desk.run("recap")) == ["Nothing needs you.", "", "Turns", "  -  cart · done AGO"]


def test_both_work_with_no_daemon_and_an_edited_file_moves_no_cursor(desk, daemon):
    script(desk, *WORK, DONE)
    desk.quit()
    store(stored_turn("x", time.time(), "odd\x1b[2J", "\x1b[2J", seen=True))
    with (desk.state / "turns.jsonl").open("a") as file:
        file.write("damage\n")
    listed = desk.run("recap")
    assert ageless(listed)[:2] == ["Needs you", f"  -  {CART} · asks: Fixtures or a migration? · {RISK}"]
    assert "no daemon is running" in listed.stderr and "skipped 1 damaged line" in listed.stderr
    assert "odd" in listed.stdout and "\x1b" not in listed.stdout + desk.run("show", "odd").stdout
    assert ageless(desk.run("show", "cart")) == [f"{CART} · {RISK}", "", *ANSWER.splitlines()]


def test_what_was_stored_before_the_store_was_turned_off_can_still_be_read(desk):
    desk.settings("store_turns = false")
    desk.daemon()
    store(stored_turn("a", time.time(), "gone", result="Shall I?"))
    assert "gone" in desk.run("recap").stdout
    assert ageless(desk.run("show", "gone"))[-1] == "Shall I?"


def test_another_machine_learns_only_of_its_own_turns_and_sees_no_other(desk, daemon):
    store(stored_turn("here", time.time(), "cart gone"), stored_turn("there", time.time(), "own", host="box"))
    script(desk, *WORK, DONE)
    script(desk, DONE | {"message": "Mine."}, name="far", host="box")
    listed = json.loads(desk.run("recap", "--json", env={"CUELIGHT_HOST": "box"}).stdout)["turns"]
    assert [turn["name"] for turn in listed] == ["far@box", "own"]
    assert reply_to(desk, type="recap", seconds=60, reads_files=True, host="box")["turns"] == listed
    for which in "1", "cart", "cart gone":
        assert reply_to(desk, type="show", which=which, host="box")["message"].startswith("no row matches")
    assert reply_to(desk, type="show", which="far", host="box")["result"] == "Mine."
    before = reply_to(desk, type="recap", seconds=60)["turns"]
    for turn in before:
        reply_to(desk, type="seen", turn=turn["id"], host="box")
    desk.quit()
    assert {line["name"] for line in stored(desk) if line["record"]["seen"]} == {"far@box", "own"}


def test_a_result_is_seen_when_a_person_shows_it_but_not_when_an_agent_does(desk, daemon):
    script(desk, *WORK, DONE)
    shown = [f"{CART} · {RISK}", "", *ANSWER.splitlines()]
    assert ageless(desk.run("show", "1", env={"CUELIGHT_LEASE": "an agent's"})) == shown
    assert desk.row()["needs"] == "result"
    assert ageless(desk.beside(desk.type, "show", "CAR")) == shown
    assert desk.row()["needs"] is None


def test_a_result_that_came_after_the_one_that_was_printed_is_not_seen(desk, daemon):
    link = script(desk, DONE)
    (printed,) = reply_to(desk, type="show", which="cart")["entries"]
    send(link, WORK[0], DONE | {"turn": "2"})
    until(lambda: len(stored(desk)) == 2)
    reply_to(desk, type="seen", turn=printed["id"])
    until(lambda: stored(desk)[-1]["record"]["seen"])
    assert (stored(desk)[-1]["record"]["name"], desk.row()["needs"]) == ("1", "result")


def test_a_waiting_request_is_shown_whole_and_a_running_row_has_its_last_result(desk, pad):
    options = [{"label": "EU"}, {"label": "US", "description": "Costs more"}]
    form = {
        "id": "q",
        "summary": "Release",
        "question": True,
        "form": [{"text": "Where?", "options": options}],
    }
    script(desk, DONE, {"type": "ask", "request": form}, name="asks")
    script(desk, WORK[-1], DONE, *WORK[:2])
    desk.request("codex", command := "ls\n" + "x" * 2000)
    assert ageless(desk.run("show", "asks"))[-4:] == ["Where?", "", "1. EU", "2. US: Costs more"]
    assert ageless(desk.run("show", "cart"))[:4] == [
        *('cart · "fix VAT rounding" · running', f"cart · done AGO · {RISK}"),
        *("", "One test fails."),
    ]
    assert f"\n{command}\n" in desk.run("show", "s1").stdout


@pytest.mark.parametrize(
    ("which", "wanted"),
    [
        ("cart", "cart"),
        ("2", "cart-7"),
        ("-7", "cart-7"),
        ("S2", "cart-7"),
        ("P1 S2", "cart-7"),
        ("old", "old cart"),
        ("car", "several rows match: cart, cart-7; give a number or a whole name"),
        ("7", 'no row matches "7"; `cuelight recap` lists them'),
        ("", 'no row matches ""; `cuelight recap` lists them'),
    ],
)
def test_which_row_is_meant(desk, daemon, which, wanted):
    store(stored_turn("a", time.time(), "old cart"))
    script(desk, DONE)
    script(desk, DONE, name="cart-7")
    reply = reply_to(desk, type="show", which=which)
    assert (reply.get("message") or reply["entries"][0]["name"]) == wanted


def test_a_row_of_another_page_is_found_as_status_and_the_bar_write_it(desk, daemon):
    script(desk, DONE, row=11)
    assert desk.row(label="cart")["page"] == 2
    for which in "11", "P2 S3", "p2s3", "2.3":
        assert reply_to(desk, type="show", which=which)["entries"][0]["name"] == "cart"
    assert "no row matches" in reply_to(desk, type="show", which="S3")["message"]


def test_with_no_row_it_shows_what_next_would_go_to(desk, daemon):
    script(desk, WORK[0], name="busy")
    assert "nothing needs you" in desk.run("show").stderr
    script(desk, DONE)
    script(desk, {"type": "report", "state": "error", "message": "No space left."}, name="nightly")
    desk.row(label="nightly", needs="failure")
    assert "No space left." in desk.run("show").stdout


def test_spans_of_time():
    assert list(map(read_seconds, ["45s", "1h30m", "1.5d", "2w"])) == [45, 5400, 129_600, 1_209_600]
    for span in "", "2", "-1h", "h", "2 hours":
        with pytest.raises(UsageError, match="such as"):
            read_seconds(span)
