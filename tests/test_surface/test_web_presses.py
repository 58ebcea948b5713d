"""A press from a browser goes by the page's times, however late each of its requests arrives."""

import json
import time

import pytest

from scenes.grid.presses import HOLD
from tests.rig.browser import Client, invitation, target_at
from tests.rig.desk import decision


@pytest.mark.parametrize(("milliseconds_down", "expected"), [(60, "deny"), (900, "allow")])
def test_a_release_that_arrives_late_counts_from_when_it_happened(desk, milliseconds_down, expected):
    desk.settings("web.port = 0")
    client = Client(invitation(desk)).pair()
    events = client.events()
    next(events)
    hook = desk.request("codex", "rm -rf build")
    picture = next(event for event in events if target_at(event, 5, 1))

    client.touch(5, 1, target_at(picture, 5, 1), "down", at=5000)
    time.sleep(HOLD + 0.2)  # the network keeps the release back for longer than a hold takes
    client.touch(5, 1, None, "up", at=5000 + milliseconds_down)
    client.touch(7, 1, target_at(picture, 7, 1))
    assert decision(hook) == expected


def test_a_screen_is_sent_only_what_changes_and_reads_one_request_at_a_time(desk):
    desk.settings("web.port = 0")
    client = Client(invitation(desk)).pair()
    events = client.events("/screen")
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
    assert client.touch(7, 1, reject) == 409
    assert client.act(reject, reason="x" * 40_000) == 413
    assert [client.act(reject, reason="\0" * 4000), client.act(reject)] == [204, 410]
    assert decision(hook) == "deny" and client.status("/read", reading) == 410
