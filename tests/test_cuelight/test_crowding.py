"""No client can take the loop, the descriptors or the memory from the others."""

import json
import os
import resource
import socket
import subprocess
import threading
from contextlib import ExitStack, suppress

import psutil
import pytest

from tests.rig.desk import decision, printed
from tests.rig.messages import asking, first, send
from tests.rig.relay import message_of_relay
from tests.rig.system import needs_linux
from tests.rig.virtual_desk import on_a_real_desk, virtual_desk
from tests.rig.waiting import until

desk = virtual_desk


@pytest.mark.slow
@on_a_real_desk
def test_a_flood_on_one_lease_takes_turns_with_other_clients(desk, pad):
    hook = desk.request("codex", "ls")
    pad.lit((5, 1))
    link = desk.enter_context(desk.connect(type="lease", kind="script", id="flood"))
    reports = [{"type": "report", "state": "running", "message": str(number)} for number in range(20_000)]
    flood = threading.Thread(target=send, args=(link, *reports))
    flood.start()
    seen = set()
    until(lambda: seen.add(desk.row(id="flood")["message"]) or "19999" in seen, poll=0)
    flood.join()
    assert len(seen) > 50  # the flood fills only a few of the socket's buffers
    pad.approve(1)
    assert decision(hook) == "allow"


def test_a_huge_payload_holds_up_no_press_and_its_row_waits(desk, pad):
    hook = desk.request("codex", "ls")
    call = {"hook_event_name": "PermissionRequest", "session_id": "s2", "tool_name": "mcp__db__put"}
    payload = json.dumps(call | {"tool_input": [[]] * 1_000_000}).encode()
    message = message_of_relay("claude", payload, os.getpid(), desk.loop.since_boot())
    with desk.connect() as huge:
        huge.write(message[:3_000_000])
        pad.approve(1)
        assert decision(hook) == "allow"
        huge.write(message[3_000_000:])
        assert desk.row(id="s2", state="waiting_for_approval")["asking"] == "Too large to read: mcp__db__put"
        assert huge.read().lstrip(b".\n") == b"=\n"


@pytest.mark.parametrize("kind", ["claude", "codex"])
def test_a_payload_of_140_kib_starts_no_process_and_is_heard_like_one_of_120(desk, pad, mocker, kind):
    def heard(kib):
        call = {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_use_id": str(kib)}
        desk.hook(kind, "UserPromptSubmit")
        hook = desk.hook(kind, "PermissionRequest", **call, padding="x" * (kib << 10))
        asking = desk.rows()[0]
        pad.approve(1)
        output = printed(hook)
        desk.hook(kind, "Stop", last_assistant_message="Done.", padding="x" * (kib << 10))
        return asking["asking"], asking["requests"][0]["hold"], output, desk.rows()[0]["message"]

    starts = mocker.spy(subprocess.Popen, "__init__")
    smaller = heard(120)
    assert heard(140) == smaller and (smaller[0], smaller[-1]) == ("make", "Done.")
    assert starts.call_count == 0


def test_messages_after_a_large_one_keep_their_order(desk, pad):
    with desk.connect(type="lease", kind="script", id="x") as link:
        large = {"type": "ask", "request": {"id": "1", "summary": "ok?", "detail": "x" * 1_000_000}}
        send(link, large, {"type": "withdraw", "id": "1"})
        assert first(link, "answer")["ending"] == "withdrawn"


def test_a_client_that_has_stopped_sending_still_gets_its_reply(desk, daemon):
    with socket.socket(socket.AF_UNIX) as link:
        link.connect(str(desk.socket))
        link.sendall(b'{"version":1,"type":"status"}\n')
        link.shutdown(socket.SHUT_WR)
        assert json.loads(desk.beside(link.makefile().read))["sessions"] == []


@pytest.mark.slow
@on_a_real_desk
def test_running_out_of_descriptors_costs_a_few_lines(desk, daemon, pad):
    needs_linux("a way to change the limits of a running process")
    hook, process = desk.request("codex", "ls"), psutil.Process(daemon.pid)
    pad.lit((5, 1))
    usual = process.rlimit(resource.RLIMIT_NOFILE)
    for limit, complaint in (128, "too many connections"), (4, "A connection must wait"):
        process.rlimit(resource.RLIMIT_NOFILE, (limit, usual[1]))
        with ExitStack() as links:
            for _ in range(300):
                links.enter_context(desk.connect())
            until(lambda complaint=complaint: complaint in desk.daemon_log())
    process.rlimit(resource.RLIMIT_NOFILE, usual)
    pad.approve(1)
    assert decision(hook) == "allow" and desk.rows()
    assert len(desk.daemon_log().splitlines()) < 30


def fill(desk, requests, **fields):
    """Returns the id of the first request that is handed back."""
    for agent in range(0, requests, 64):
        link = desk.enter_context(desk.connect(type="lease", kind="script", id=str(agent)))
        for number in range(agent, min(agent + 64, requests)):
            send(link, {"type": "ask", "request": asking(number)["request"] | fields})
        if agent + 64 < requests:
            until(lambda agent=agent: len(desk.row(id=str(agent))["requests"]) == 64)
    return first(link, "answer")["id"]


def test_the_1025th_request_in_all_is_handed_back(desk, pad):
    assert fill(desk, 1025) == "1024" and "1,024 requests are pending" in desk.daemon_log()
    refused = desk.run("ask", "Ship?")
    assert (refused.returncode, refused.stderr) == (
        3,
        "cuelight: no answer: 1,024 requests are pending in all\n",
    )
    assert desk.status()["problems"] == ["1,024 requests are pending in all; end or answer some"]
    assert decision(desk.request("codex", "make", "late")) is None
    assert desk.row(id="late", state="waiting_for_approval")["asking"] == "1,024 requests are pending in all"
    desk.hook("codex", "Stop", "late")
    desk.row(id="late", asking="")
    pad.reject(1)
    hook = desk.request("codex", "ls")
    desk.row(asking="ls")
    assert hook.poll() is None


def test_requests_hold_16_million_characters_in_all(desk, pad):
    assert fill(desk, 161, detail="x" * 100_000) == "160"
    assert "over 16,000,000 characters" in desk.daemon_log()


def test_unfinished_messages_hold_64_mib_in_all_and_small_ones_still_pass(desk, pad):
    desk.hook("codex", "UserPromptSubmit")
    for number in range(18):
        link = desk.connect(type="lease", kind="script", id=str(number))
        desk.callback(_close_quietly, link)
        with suppress(OSError):
            link.write(b"x" * 3_900_000)  # Any more would be cut down as it arrives.
    assert len(desk.rows()) == 1 + 17 and "over 64 MiB" in desk.daemon_log()
    hook = desk.request("codex", "ls")
    pad.approve(1)
    assert decision(hook) == "allow"


def _close_quietly(link):
    with suppress(OSError):
        link.close()
