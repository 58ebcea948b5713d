"""A hook can give up on a stalled daemon, which then reads it with no process left to look at."""

import psutil
import pytest


@pytest.mark.slow
def test_a_hook_that_has_left_opens_no_row_that_nothing_would_end(desk, daemon):
    kinds = "claude", "codex"
    psutil.Process(daemon.pid).suspend()
    for kind in kinds:
        desk.hook(kind, "UserPromptSubmit", session="departed")
    psutil.Process(daemon.pid).resume()
    for kind in kinds:
        desk.hook(kind, "UserPromptSubmit", session="present")
    assert [(row["kind"], row["id"]) for row in desk.rows()] == [(kind, "present") for kind in kinds]
