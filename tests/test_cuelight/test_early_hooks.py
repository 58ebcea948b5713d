"""A hook can reach a new daemon before its launcher does, from a conversation that began with no daemon."""

import pytest

from tests.rig.desk import decision
from tests.rig.virtual_desk import virtual_desk

desk = virtual_desk


@pytest.mark.parametrize("known_session", [None, "before"])
def test_its_request_outlasts_the_launchers_return(desk, pad, known_session):
    launched = {
        "session": "after",
        "launched": True,
        "env": {"CUELIGHT_LEASE": "lease", "CUELIGHT_HOST": "far"},
    }
    request = desk.request("codex", "make", **launched)
    desk.row(state="waiting_for_approval")
    with desk.connect(type="lease", kind="codex", id="lease", session=known_session, host="far"):
        desk.row(leased=True)
        desk.hook("codex", "PreToolUse", **launched)
        assert [(row["id"], row["state"]) for row in desk.rows()] == [("after", "waiting_for_approval")]
        pad.reject(1)
        assert decision(request) == "deny"
