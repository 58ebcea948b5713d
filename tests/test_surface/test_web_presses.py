"""What the browser pad's routes send, and which presses they take."""

import json

from tests.rig.browser import Client, invitation
from tests.rig.desk import decision
from tests.rig.scripts import say


def test_a_screen_is_sent_only_what_changes_and_reads_one_request_at_a_time(desk):
    desk.settings("web.port = 0")
    client = Client(invitation(desk)).pair()
    events = client.events()
    next(events)
    hook = desk.request("codex", "ls " + "x" * 50_000, timeout=600)
    card = next(card for event in events for card in event.get("cards", []) if card["request"])
    desk.run("report", "running", "--id", "other")
    change = next(event for event in events if event.get("cards"))
    assert [each["label"] for each in change["cards"]] == ["other"] and len(str(card)) < 3000

    reading = {"stream": client.stream, "request": card["request"]["serial"]}
    with client.request("/read", reading) as response:
        assert len(json.load(response)["detail"]) > 50_000
    reject = card["targets"]["reject"]
    assert client.status("/read", reading, Authorization="") == 401
    assert client.status("/act", {"stream": client.stream, "target": reject}, Authorization="") == 401
    assert client.act(reject, stream="closed") == 409
    assert client.act(reject, reason="x" * 40_000) == 413
    assert [client.act(reject, reason="\0" * 4000), client.act(reject)] == [204, 410]
    assert decision(hook) == "deny" and client.status("/read", reading) == 410


def test_only_a_paired_screen_reads_turns_and_a_cue_is_the_one_that_it_was_shown(desk):
    desk.settings('web.port = 0\ncues = ["Commit"]')
    client = Client(invitation(desk)).pair()
    events, link = client.events(), desk.enter_context(desk.connect(type="lease", kind="script", id="a"))
    say(link, type="report", state="success", message="x" * 50_000, cue="1")
    cards = (card for event in events for card in event.get("cards", []) if "cue" in card["targets"])
    card = next(cards)
    assert len(str(card)) < 3000

    body = {"stream": client.stream, "turn": card["result"]["id"], "seconds": 60}
    assert [client.status(path, body, Authorization="") for path in ("/result", "/seen", "/recap")] == [
        401
    ] * 3
    assert client.status("/result", body | {"turn": "other"}) == 410
    assert client.status("/recap", body | {"seconds": -1}) == 400
    assert desk.rows()[0]["unread"]

    shown = card["targets"]["cue"]
    assert [client.act(shown, **wrong) for wrong in ({"cue": 1}, {"cue": -1}, {"text": " "})] == [410] * 3
    desk.change_settings('web.port = 0\ncues = ["Deploy"]')
    assert client.act(shown, cue=0) == 410
    renewed = next(card["targets"]["cue"] for card in cards if card["targets"]["cue"] != shown)
    assert [client.act(renewed, cue=0), client.act(renewed, cue=0)] == [204, 410]
    assert next(each for each in map(json.loads, link) if each["type"] == "cue")["text"] == "Deploy"
