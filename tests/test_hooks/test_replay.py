"""What the real agents were recorded saying, replayed through their decoders.

Each case lists what the row showed, in order. A request that the pad offers is given by its summary.
"""

import json
from itertools import groupby
from pathlib import Path

import pytest

from hooks.requests.timeouts import Audience
from hooks.sessions.feed import Observed
from tests.rig.listener import Listener

CAPTURES = Path(__file__).with_name("captures")
WAITING = "waiting_for_approval"


def recorded(agent, name):
    return map(json.loads, (CAPTURES / agent / f"{name}.jsonl").read_text().splitlines())


def changes(looks):
    return [look for look, _ in groupby(looks) if look != "gone"]


def replay_claude(name):
    listener, requests = Listener("claude"), {}
    observed = Observed({})
    began = listener.now
    for line in recorded("claude", name):
        listener.wait(began + line["t"] - listener.now)
        match line:
            case {"hook": payload}:
                call = listener.hear(payload, audience=Audience.A_PERSON)
                if "request" in line:
                    requests[line["request"]] = call, listener.row.queue[-1].request.id
            case {"status": status}:
                since = {
                    "sessionId": "s",
                    "statusUpdatedAt": round(listener.now * 1000),
                    "since": listener.now,
                }
                observed = Observed(status | since)
            case {"hook_signal": _, "request": number}:
                requests[number][0].on_gone()
            case {"hook_output": output, "request": number}:
                listener.settle(requests[number][1], output)
            case _:
                assert line.keys() & {"typed", "key"}, line
        listener.hooks.observe(observed)  # the daemon looks at the file again and again
        yield listener.look


@pytest.mark.parametrize(
    ("name", "looks"),
    [
        ("hook_allow", ["running", "touch approved.txt", "running", "success"]),
        ("hook_deny", ["running", "touch f0", "running", "success"]),
        ("hook_timeout", ["running", WAITING, "touch f9", WAITING, "cancelled"]),
        ("esc_during_tool", ["running", 'python3 -c "import time;time.sleep(20)"', "running", "cancelled"]),
        ("keyboard_esc", ["running", "touch d", WAITING, "cancelled"]),
        ("keyboard_no", ["running", "touch c", WAITING, "cancelled"]),
        ("keyboard_no_with_comment", ["running", WAITING, "touch e", "running", "success"]),
        (
            "keyboard_yes_30s",
            [
                "running",
                WAITING,
                'touch a; python3 -c "import time;time.sleep(30)"',
                "running",
                "success",
                "idle",
            ],
        ),
        (
            "parallel_bash",
            ["running", WAITING, "touch one.txt", "running", WAITING, "touch two.txt", "running", "success"],
        ),
        ("parallel_read", ["running", WAITING, "/home/user/other/b", WAITING, "running", "success"]),
        (
            "question_answered_by_hook",
            ["running", "waiting_for_reply", "Which colour?", "running", "success"],
        ),
        ("background_subagents", ["running", "touch s1", WAITING, "running", "success"]),
    ],
)
def test_claude(name, looks):
    assert changes(replay_claude(name)) == looks


def replay_codex(name):
    listener = Listener("codex")
    for payload in recorded("codex", name):
        listener.hear(payload)
        yield listener.look
        if payload["hook_event_name"] == "PermissionRequest" and name != "two_pending":
            verdict = {"behavior": "deny" if name == "hook_denied" else "allow"}
            output = "" if name.startswith("keyboard") else {"hookSpecificOutput": {"decision": verdict}}
            listener.settle(listener.row.queue[-1].request.id, output)
            yield listener.look


@pytest.mark.parametrize(
    ("name", "looks"),
    [
        ("code_mode", ["running", "touch js.txt", "running", "success"]),
        ("failed", ["running"]),
        ("hook_denied", ["running", "touch denybare.txt", "running", "success"]),
        ("keyboard_approved", ["running", "touch kbd.txt", WAITING, "running", "success"]),
        ("keyboard_refused", ["running", "touch empty.txt", WAITING, "cancelled"]),
        ("long_command", ["running", "sleep 14", "running", "success"]),
        ("two_pending", ["running", "touch first.txt", "success"]),
        ("subagent", ["running", "touch kid.txt", "running", "success"]),
    ],
)
def test_codex(name, looks):
    assert changes(replay_codex(name)) == looks
