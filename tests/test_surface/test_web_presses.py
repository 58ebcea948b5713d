"""What the browser pad's routes send, and which presses they take."""

import json

from tests.rig.browser import Client, invitation
from tests.rig.desk import decision


def test_a_screen_is_sent_only_what_changes_and_reads_one_request_at_a_time(desk):
    desk.settings("web.port = 0")
    client = Client(invitation(desk)).pair()
    events = client.events()
    next(events)
    hook = desk.request("codex", "ls " + "x" * 50_000, timeout=600)
    card = next(card for event in events for card in event.get("cards", []) if card["request"])
    desk.run("report", "running", "--id", "other")
    change = next(event for event in events if event.get("cards"))
    assert [each["label"] for each in change["cards"]] == ["other"] and len(str(card)) < 2000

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
