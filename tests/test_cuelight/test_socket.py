"""The agent socket under bad input, and at each limit with the daemon's memory capped."""

import json
import resource
from contextlib import ExitStack, suppress

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.rig.desk import decision
from tests.rig.messages import asking, first, send
from tests.rig.system import ON_MACOS
from tests.rig.virtual_desk import on_a_real_desk, virtual_desk
from tests.rig.waiting import until

desk = virtual_desk


def refuse_the_257th_agent(desk, pad):
    with ExitStack() as leases:
        for number in range(256):
            first(leases.enter_context(desk.connect(type="lease", kind="script", id=str(number))), "row")
        with desk.connect(type="lease", kind="script", id="over") as link:
            assert first(link, "error")["message"] == "no row for another agent: the limit is 256"
        assert decision(desk.request("codex", "ls", timeout=600)) is None
        assert desk.run("ask", "ok?", "--timeout", "600").returncode == 3
        assert len(desk.rows()) == 256 and "the limit is 256" in desk.daemon_log()
    desk.no_rows()


def hand_back_the_65th_request(desk, pad):
    with desk.connect(type="lease", kind="script", id="x") as link:
        send(link, *map(asking, range(65)))
        answer = first(link, "answer")
        assert (answer["id"], answer["ending"], answer["choice"]) == ("64", "handed_back", None)
        assert len(desk.rows()[0]["requests"]) == 64 and "64 requests pending" in desk.daemon_log()
    desk.no_rows()


def cut_off_an_endless_line(desk, pad):
    for refusals, hello in enumerate([{}, {"type": "lease", "kind": "script", "id": "x"}], 1):
        with pytest.raises(OSError), desk.connect(**hello) as link:
            for _ in range(1000):
                link.write(b"x" * (1 << 20))
        assert desk.daemon_log().count("a line is over the limit") == refusals
        desk.no_rows()


def drop_a_client_that_never_reads(desk, pad):
    """Each answer repeats the request's id, so a long one fills the buffers sooner."""
    with suppress(OSError), desk.connect(type="lease", kind="script", id="x") as link:
        for number in range(100_000):
            send(link, asking(f"{number:0200}"), {"type": "withdraw", "id": f"{number:0200}"})
    until(lambda: "does not read" in desk.daemon_log())
    desk.no_rows()


def serve_payloads_just_under_the_limit(desk, pad):
    """Together they are more than a capped daemon could keep."""
    hooks = []
    for number in range(1, 9):
        tool = {"tool_name": "Write", "tool_input": {"file_path": "big", "content": "x" * (15 << 20)}}
        hooks.append(desk.hook("claude", "PermissionRequest", str(number), **tool))
        pad.lit((5, number))
    pad.approve(8, hold=True)
    assert decision(hooks[-1]) == "allow"


QUICK_LIMITS = [refuse_the_257th_agent, hand_back_the_65th_request, cut_off_an_endless_line]


@pytest.mark.parametrize("check", QUICK_LIMITS)
def test_at_a_limit(desk, pad, check):
    check(desk, pad)


@pytest.mark.slow
@on_a_real_desk
def test_at_every_limit_with_memory_capped(desk, daemon, pad):
    if not ON_MACOS:  # It cannot cap another process, so there this holds only the limits themselves.
        process = psutil.Process(daemon.pid)
        process.rlimit(resource.RLIMIT_DATA, (process.memory_info().data + (128 << 20),) * 2)
    for check in *QUICK_LIMITS, drop_a_client_that_never_reads, serve_payloads_just_under_the_limit:
        check(desk, pad)


def test_a_later_protocol_is_refused_and_a_remote_client_cannot_quit(desk, daemon):
    with desk.connect(type="status", version=2) as link:
        assert "speaks version 1" in first(link, "error")["message"]
    assert "own machine" in desk.run("quit", env={"CUELIGHT_HOST": "box"}).stderr
    assert desk.status()


def test_no_message_answers_or_disturbs_anothers_request(desk, pad):
    hook = desk.request("codex", "ls")
    (request,) = desk.row(asking="ls")["requests"]
    kinds = "hook lease report status answer stop retry withdraw receipt session ask describe end approve"
    values = st.sampled_from(
        [request["id"], "s1", "codex", "approve", "chosen", 0, 1, -1, True, None, [], {}]
    )
    keys = st.sampled_from(
        ["id", "kind", "index", "choice", "ending", "receipt", "payload", "context", "state"]
    )
    message = st.builds(
        lambda kind, fields: json.dumps({"version": 1, "type": kind} | fields).encode(),
        st.sampled_from(kinds.split()),
        st.dictionaries(keys, values),
    )

    @settings(max_examples=300)
    @given(st.booleans(), st.lists(message | st.binary(max_size=30), max_size=4))
    def talk(leased, lines):
        hello = {"type": "lease", "kind": "script", "id": "x"} if leased else {}
        with suppress(ConnectionError), desk.connect(**hello) as link:
            link.write(b"\n".join([*lines, b""]))

    talk()
    (after,) = desk.row(kind="codex", id="s1")["requests"]
    assert 0 < after.pop("seconds_left") <= request.pop("seconds_left")
    assert after == request
    pad.reject(1)
    assert decision(hook) == "deny"
