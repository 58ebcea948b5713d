"""No client can take the loop, the descriptors or the memory from the others."""

import json
import resource
import socket
import threading
from contextlib import ExitStack, suppress

import psutil

from tests.rig.desk import decision
from tests.rig.system import needs_linux
from tests.rig.waiting import until
from tests.test_cuelight.test_socket import asking, first, send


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


def test_a_huge_payload_is_read_elsewhere_and_its_row_waits(desk, pad):
    hook = desk.request("codex", "ls")
    pad.lit((5, 1))
    huge = desk.hook(
        "claude", "PermissionRequest", "s2", tool_name="mcp__db__put", tool_input=[[]] * 4_000_000
    )
    (worker,) = until(lambda: desk.running("hooks.decoding.worker"), poll=0.005)
    worker.suspend()
    pad.approve(1)
    assert decision(hook) == "allow"
    worker.resume()
    assert desk.row(id="s2", state="waiting_for_approval")["asking"] == "Too large to read: mcp__db__put"
    assert decision(huge) is None


def test_a_worker_that_dies_decides_nothing(desk, pad):
    huge = desk.hook("claude", "PermissionRequest", tool_name="mcp__db__put", tool_input=[[]] * 4_000_000)
    until(lambda: desk.running("hooks.decoding.worker"), poll=0.005)[0].kill()
    assert decision(huge) is None and "reads large messages failed" in desk.daemon_log()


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
        assert json.loads(link.makefile().read())["sessions"] == []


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
    pad.reject(1)
    hook = desk.request("codex", "ls")
    desk.row(asking="ls")
    assert hook.poll() is None


def test_requests_hold_16_million_characters_in_all(desk, pad):
    assert fill(desk, 161, detail="x" * 100_000) == "160"
    assert "over 16,000,000 characters" in desk.daemon_log()


def test_unfinished_messages_hold_64_mib_in_all_and_small_ones_still_pass(desk, pad):
    for number in range(5):
        link = desk.connect(type="lease", kind="script", id=str(number))
        desk.callback(_close_quietly, link)
        with suppress(OSError):
            link.write(b"x" * (15 << 20))
    until(lambda: len(desk.rows()) == 4 and "over 64 MiB" in desk.daemon_log())
    hook = desk.request("codex", "ls")
    pad.approve(5)
    assert decision(hook) == "allow"


def _close_quietly(link):
    with suppress(OSError):
        link.close()
