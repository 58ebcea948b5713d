"""A press from a browser goes by the page's times, however late each of its requests arrives."""

import time

import pytest

from scenes.presses import HOLD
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
