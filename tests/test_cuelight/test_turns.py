"""A script's whole turn over the socket: what the status says, what is stored, and what a restart keeps."""

import json
import shutil
from unittest.mock import patch

import pytest

from scenes.model import LONGEST_DETAIL
from scenes.turns.result import CUT_MARK
from tests.rig.app_server import RESULTS, THREAD, scripted_server
from tests.rig.messages import first, send
from tests.rig.virtual_desk import on_a_real_desk, virtual_desk
from tests.rig.waiting import until

desk = virtual_desk

ANSWER = "One test fails.\n\nFixtures or a migration?"
WORK = [
    {"type": "report", "state": "running"},
    {"type": "prompted", "text": "fix VAT rounding"},
    {"type": "changed", "files": [{"path": "cart.py", "added": 40}, {"path": "vat.py", "added": 2}]},
    {"type": "ran", "command": "sh test.sh", "failed": True},
    {"type": "ran", "command": "rm -rf migrations"},
]
DONE = {"type": "report", "state": "success", "message": ANSWER, "turn": "1"}
LONG_SECRETS = [
    pytest.param("eyJ" + "hunter" * 150, id="a token"),
    pytest.param(
        "\n".join(["-----BEGIN PRIVATE KEY-----", *["hunter" * 10] * 50, "-----END PRIVATE KEY-----"]),
        id="a key",
    ),
]


def script(desk, *messages, name="cart", **hello):
    link = desk.enter_context(desk.connect(type="lease", kind="script", id=name, **hello))
    send(link, {"type": "describe", "label": name}, *messages)
    return link


def reply_to(desk, **hello):
    with desk.connect(**hello) as link:
        return json.loads(link.readline())


def result_of(desk, which="cart"):
    return reply_to(desk, type="show", which=which)["result"]


def stored(desk):
    path = desk.state / "turns.jsonl"
    return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []


def stored_ids(desk):
    """Ending the daemon has it write all that it holds."""
    desk.quit()
    return {line["record"]["id"] for line in stored(desk)}


# The socket


def test_the_status_has_all_that_a_script_tells_but_its_result(desk, daemon):
    link = script(desk, *WORK)
    send(link, type="stalled", reason="rate limit", until=1_900_000_000)
    send(link, type="mode", name="auto", unsupervised=True)
    send(link, type="quota", windows=[{"name": "5h", "used": 0.4, "resets": 1_900_000_100}])
    row = desk.row(state="running", mode="auto", unsupervised=True, needs=None)
    assert row["stalled"] == {"reason": "rate limit", "until": 1_900_000_000}
    assert row["quota"] == [{"name": "5h", "used": 0.4, "resets": 1_900_000_100}]
    desk.wait(3)
    send(link, {"type": "stalled"}, DONE)
    row = desk.row(needs="result", stalled=None, message="Fixtures or a migration?")
    assert row["turn"].pop("ended") == pytest.approx(desk.machine.wall_time(), abs=1)
    assert row["turn"] == {
        "prompt": "fix VAT rounding",
        "seconds": 3,
        "files": 2,
        "added": 42,
        "removed": 0,
        "commands": 2,
        "failed": ["sh test.sh"],
        "risky": ["rm -rf migrations"],
        "asks": True,
        "background": None,
    }
    assert "One test" not in json.dumps(desk.status()) and result_of(desk) == ANSWER


def test_a_script_takes_a_cue_and_the_log_and_the_status_say_what_became_of_it(desk, pad):
    link = script(desk, DONE | {"cue": "idle-1"})
    desk.row(cues=["Continue"])
    pad.cue(1)
    cue = first(link, "cue")
    assert (cue["turn"], cue["text"]) == ("idle-1", "Continue")
    desk.row(cues=[])
    send(link, type="receipt", receipt=cue["receipt"], delivered=False, reason="a draft is in the way")
    desk.row(cues=["Continue"], undelivered="a draft is in the way")
    pad.cue(1)
    send(link, type="receipt", receipt=first(link, "cue")["receipt"])
    desk.decisions(2)
    lines = [line.split("  ")[1:4] for line in desk.run("log").stdout.splitlines()]
    assert lines == [["script cart", "cue (not delivered)", "Continue"], ["script cart", "cue", "Continue"]]


def test_no_message_sends_a_cue_and_a_guest_can_offer_none(desk, pad):
    link, cue = script(desk, DONE | {"cue": "1"}), {"type": "cue", "turn": "1", "receipt": 1, "text": "Go"}
    send(link, cue)
    script(desk, cue, name="other")
    assert reply_to(desk, **cue, id="cart")["type"] == "error"
    guest = script(desk, {"type": "report", "state": "idle", "cue": "g"}, *WORK, name="guest", within="other")
    send(guest, type="progress", step="last")
    assert until(lambda: (row := desk.row(id="other"))["progress"] and row)["cues"] == []
    assert (desk.row(id="other")["turn"], desk.row(id="cart")["cues"]) == (None, ["Continue"])
    send(link, type="end")
    assert {json.loads(line)["type"] for line in link} == {"row"} and desk.presses() == 0


# Long results


def long_text(length):
    return "The start.\n" + ('a "line" €\n' * length)[: length - 30] + "\n\nSo which is it?"


def by_a_lease(desk, text):
    script(desk, DONE | {"message": text})


def by_a_first_line(desk, text):
    assert reply_to(desk, type="report", id="cart", state="success", message=text)["type"] == "ok"


def by_the_command(desk, text):
    assert desk.run("report", "success", "--id", "cart", "--message-file", "-", input=text).returncode == 0


def by_a_hook(desk, text):
    desk.hook("claude", "UserPromptSubmit")
    desk.hook("claude", "Stop", last_assistant_message=text)


def by_codexs_server(desk, text):
    server = desk.enter_context(scripted_server(desk))
    item = {"type": "agentMessage", "id": "m", "text": text, "phase": "final_answer"}
    turn = {"id": "turn", "status": "completed", "items": [item]}
    desk.enter_context(patch.dict(RESULTS, {"thread/turns/list": {"data": [turn]}}))
    desk.enter_context(patch.dict(THREAD, status={"type": "idle"}))
    server.ask(None, "item/completed", turnId="turn", item=item)
    server.ask(None, "turn/completed", turn=turn)
    server.ask(None, "thread/status/changed", status={"type": "idle"})


def check_its_end_is_kept(desk, text):
    assert desk.row(message="So which is it?")["turn"]["asks"]
    assert result_of(desk, "1") == CUT_MARK + text[len(CUT_MARK) - LONGEST_DETAIL :].lstrip(" ")


@pytest.mark.parametrize("length", [150_000, 5_000_000])
@pytest.mark.parametrize("tell", [by_a_lease, by_a_first_line, by_the_command, by_a_hook, by_codexs_server])
def test_a_long_result_keeps_its_end_and_says_that_it_was_cut(desk, pad, tell, length):
    tell(desk, text := long_text(length))
    check_its_end_is_kept(desk, text)


@on_a_real_desk
def test_so_does_one_that_is_over_the_relays_limit(desk, daemon):
    by_a_hook(desk, text := long_text(17 << 20))
    check_its_end_is_kept(desk, text)


# What is stored


def test_no_file_has_a_secret_though_the_row_has_its_words(desk, daemon):
    script(
        desk,
        {"type": "report", "state": "running"},
        {"type": "prompted", "text": "log in with API_KEY=hunter1"},
        {"type": "ran", "command": "mysql -phunter2", "failed": True},
        {"type": "ran", "command": "echo 'hunter3 = 1' > app.py; rm -rf old"},
        DONE | {"message": "I have set\n\npassword=hunter4"},
    )
    desk.run("report", "running", "--id", "other", "--message", "using TOKEN=hunter5")
    assert "hunter4" in result_of(desk)
    desk.quit()
    files = "".join(path.read_text() for path in desk.state.iterdir())
    assert "hunter" not in files
    assert all(text in files for text in ("API_KEY=***", "-p***", "rm -rf old", "password=***", "TOKEN=***"))


def test_thousands_of_calls_write_a_few_small_lines(desk, daemon):
    link = script(desk, *WORK)
    for second in range(10):
        send(link, *({"type": "ran", "command": f"make {second} {at}", "failed": True} for at in range(200)))
        desk.wait(1)
    desk.quit()
    assert len(stored(desk)) <= 6 and stored(desk)[-1]["record"]["commands"] == 2002
    assert (desk.state / "turns.jsonl").stat().st_size < 5000


def test_the_demos_turns_are_not_stored(desk, daemon):
    script(desk, *WORK, DONE, name="demo", demo=True, pid=desk.shell.pid)
    script(desk, DONE)
    desk.row(id="demo", needs="result")
    desk.quit()
    assert {line["name"] for line in stored(desk)} == {"cart"}
    assert "demo" not in (desk.state / "board.json").read_text()


def test_turns_that_cannot_be_written_are_a_problem_and_wait(desk, daemon):
    (desk.state / "turns.jsonl").mkdir()
    script(desk, DONE)
    assert "the file of turns cannot be written" in until(lambda: desk.status()["problems"])[0]
    assert len(reply_to(desk, type="recap", seconds=60)["turns"]) == 1
    (desk.state / "turns.jsonl").rmdir()
    until(lambda: not desk.status()["problems"])
    assert [line["result"] for line in stored(desk)] == [ANSWER]


# A restart


def age(desk, row):
    return round(desk.machine.wall_time() - row["needs_since"], -1)


def kept(desk):
    return [(row["label"], row["message"], row["needs"], row["turn"]) for row in desk.rows()]


@pytest.mark.parametrize("state", ["success", "idle"], ids=["told again", "as a launcher tells it"])
def test_a_restart_keeps_results_their_risks_and_their_order_and_makes_no_second_record(desk, pad, state):
    script(desk, *WORK)
    desk.run("report", "success", "--id", "older", "--message", "First\n\nof all")
    desk.wait(60)
    script(desk, *WORK, DONE, name="newer")
    desk.run("report", "running", "--id", "busy", "--message", "Copying")
    desk.wait(60)
    before, ids = kept(desk), stored_ids(desk)
    desk.daemon()
    script(desk, WORK[0])
    script(desk, DONE | {"state": state}, name="newer")
    assert kept(desk) == before
    assert [age(desk, desk.row(id=name)) for name in ("older", "newer")] == [120, 60]
    assert (result_of(desk, "older"), result_of(desk, "newer")) == ("First\n\nof all", ANSWER)
    desk.surface("launchpad-mini-mk3")
    pad.lit((3, 3))
    assert stored_ids(desk) == ids


def test_a_result_that_was_seen_stays_seen_when_it_is_told_again(desk, daemon):
    script(desk, *WORK, DONE)
    reply_to(desk, type="seen", turn=reply_to(desk, type="show", which="cart")["entries"][0]["id"])
    desk.restart()
    script(desk, DONE)
    assert desk.row(message="Fixtures or a migration?")["needs"] is None


def test_a_turn_goes_on_after_a_crash_as_the_same_turn(desk, daemon):
    script(desk, *WORK)
    until(lambda: (path := desk.state / "board.json").exists() and "migrations" in path.read_text())
    until(lambda: any(line["record"]["risky"] for line in stored(desk)))
    left_by_a_crash = shutil.copytree(desk.state, desk.home / "left")
    desk.quit()
    shutil.copytree(left_by_a_crash, desk.state, dirs_exist_ok=True)
    desk.daemon()
    script(desk, WORK[0], {"type": "ran", "command": "ls"}, DONE)
    turn = desk.row(needs="result")["turn"]
    assert (turn["prompt"], turn["commands"], turn["risky"]) == ("fix VAT rounding", 3, ["rm -rf migrations"])
    assert len(stored_ids(desk)) == 1


def test_with_the_store_off_no_text_is_written_and_a_lease_brings_its_result_back(desk):
    desk.settings("store_turns = false")
    desk.daemon()
    script(desk, *WORK, DONE)
    desk.run("report", "running", "--id", "busy", "--message", "Copying")
    desk.wait(60)
    desk.quit()
    files = "".join(path.read_text() for path in desk.state.iterdir())
    assert not any(word in files for word in ("VAT", "migration", "test.sh", "Copying")) and not stored(desk)
    desk.daemon()
    script(desk, DONE | {"state": "idle"})
    row = desk.row(message="Fixtures or a migration?", needs="result")
    assert (age(desk, row), row["turn"]["risky"]) == (60, ["something that was not stored"])
    assert result_of(desk) == ANSWER
