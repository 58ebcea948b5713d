"""What the real Codex cannot be made to do, from a scripted server on the shared socket."""

import os
import time

import pytest

from hooks.codex.server.terminals import Terminal
from hooks.codex.shared_server import SOCKET as SHARED_SOCKET
from scenes.frame import STOP
from tests.rig.app_server import RESULTS, THREAD, scripted_server
from tests.rig.desk import decision
from tests.rig.virtual_desk import virtual_desk
from tests.rig.waiting import PATIENCE, until
from tests.test_hooks.test_codex_rows import Process

desk = virtual_desk


@pytest.fixture
def server(desk, pad):
    with scripted_server(desk) as server:
        yield server


def test_a_huge_request_needs_a_hold_and_one_too_large_to_read_still_shows_as_waiting(desk, pad, server):
    server.ask(1, command="x" * 20_000_000)
    assert desk.row(state="waiting_for_approval")["asking"].startswith("Too long to show whole: xxx")
    pad.approve(1, hold=True)
    assert desk.beside(server.replies.get, timeout=PATIENCE) == {"id": 1, "result": {"decision": "accept"}}
    server.ask(None, "serverRequest/resolved", requestId=1)
    desk.row(state="running")
    server.ask(2, command="ls", additionalPermissions=[0] * 100_000)
    assert desk.row(state="waiting_for_approval")["requests"] == [] and len(server.links) == 1


def test_a_chat_from_before_we_connected_is_not_taken_for_that_of_the_terminal_in_use(desk, pad, mocker):
    terminals = [Terminal(Process(), False), Terminal(Process(), True)]
    mocker.patch("hooks.codex.shared_server.terminals_in", return_value=terminals)
    mocker.patch.dict(THREAD, cwd=str(desk.project))
    with scripted_server(desk) as server:
        ended = {"id": "turn", "status": "interrupted"}
        mocker.patch.dict(RESULTS, {"thread/turns/list": {"data": [ended]}})
        THREAD["status"] = {"type": "idle"}
        server.ask(None, "turn/completed", turn=ended)
        server.ask(None, "thread/status/changed", status={"type": "idle"})
        desk.row(id="t", state="cancelled")
        del terminals[0]
        server.ask(None, "thread/started", thread=THREAD | {"id": "new"})
        assert desk.row(id="new")["scene"] == 2


def test_an_unknown_request_waits_and_is_never_answered(desk, pad, server):
    server.links[-1].send('{"method":"novel/news","params":[1]}')
    server.ask(1, "item/novel/requestApproval")
    assert desk.row(state="waiting_for_approval")["requests"] == []
    server.ask(2, command="ls", novel=True)
    until(lambda: desk.rows()[0]["requests"])
    assert not pad.led((5, 1))  # the terminal shows the first
    server.ask(None, "serverRequest/resolved", requestId=1)
    pad.approve(1)
    assert desk.beside(server.replies.get, timeout=PATIENCE) == {"id": 2, "result": {"decision": "accept"}}


@pytest.mark.parametrize("frame", ["{", "[]", '{"method":"turn/started","params":{"threadId":7}}', b"\xff"])
def test_a_broken_frame_costs_only_that_connection_and_its_request_ids(desk, pad, server, frame):
    other = desk.request("claude", "pwd")
    server.ask(1, command="before")
    reject = 7, desk.row(asking="before")["scene"]
    pad.lit(reject)
    server.links[-1].send(frame)
    until(lambda: len(server.links) == 2)
    assert desk.row(label="chat", state="running")["requests"] == []
    assert "shared server: not connected" in desk.daemon_log()
    pad.dark(reject)
    server.ask(1, command="after")
    pad.reject(desk.row(asking="after")["scene"])
    assert desk.beside(server.replies.get, timeout=PATIENCE) == {"id": 1, "result": {"decision": "decline"}}
    pad.approve(desk.row(kind="claude")["scene"])
    assert decision(other) == "allow"


def test_a_stop_that_the_server_declines_is_logged_as_undelivered_and_lights_again(desk, pad, server):
    server.failing = {"turn/interrupt", "thread/backgroundTerminals/list"}
    pad.stop(1)
    assert desk.decisions(1)[0]["delivered"] is False
    assert "no such luck" in desk.daemon_log()
    desk.row(state="running", stopping=False)
    pad.press(STOP)
    assert len(desk.decisions(2)) == 2


def test_a_servers_own_form_is_shown_and_left_to_the_keyboard(desk, pad, server):
    server.ask(1, "mcpServer/elicitation/request", serverName="db", message="Which \ud83d?", _meta=None)
    assert desk.row(state="waiting_for_reply", asking="db: Which \ufffd?")["requests"] == []


def test_hooks_and_notify_add_no_second_row_or_request(desk, pad, server):
    assert decision(desk.request("codex", "ls", "t")) is None
    desk.run("notify", '{"type":"agent-turn-complete","thread-id":"t"}')
    assert [(row["state"], row["requests"]) for row in desk.rows()] == [("running", [])]


def test_another_users_server_is_not_joined(desk, server):
    if os.getuid():
        pytest.skip("only root can give a file away")
    os.chown(desk.home / ".codex" / SHARED_SOCKET, 12345, -1)
    desk.beside(server.links[-1].close)
    until(lambda: "not a socket of this user" in desk.status()["shared_codex"])
    assert len(server.links) == 1 and desk.only_a_death("its app-server has gone")


def test_a_question_beside_an_approval_leaves_both_to_the_keyboard(desk, pad, server):
    server.ask(1, command="ls")
    pad.lit((7, 1))
    question = {"id": "q", "question": "Which?", "options": [{"label": "A"}, {"label": "B"}]}
    server.ask(2, "item/tool/requestUserInput", questions=[question])
    pad.dark((7, 1))
    until(lambda: [request["offered"] for request in desk.rows()[0]["requests"]] == [False, False])
    server.ask(None, "serverRequest/resolved", requestId=2)
    pad.reject(1)
    assert desk.beside(server.replies.get, timeout=PATIENCE) == {"id": 1, "result": {"decision": "decline"}}


def test_a_subagent_that_outlasts_the_closing_of_its_root_is_still_answered(desk, pad, server):
    server.ask(None, "thread/started", thread=THREAD | {"id": "kid", "parentThreadId": "t"})
    desk.row(subagents=1)
    server.ask(None, "thread/closed")
    desk.no_rows()
    server.ask(None, "thread/started", thread=THREAD | {"status": {"type": "idle"}})
    desk.row(state="running", subagents=1)
    server.ask(1, command="ls", threadId="kid")
    pad.approve(1)
    assert desk.beside(server.replies.get, timeout=PATIENCE) == {"id": 1, "result": {"decision": "accept"}}


@pytest.fixture
def chat(desk, pad, mocker):
    """A chat in a terminal of its own, whose turn has run one command and ended."""
    command = {"type": "commandExecution", "id": "c", "command": "false", "status": "failed"}
    answer = {"type": "agentMessage", "id": "a", "text": "Done."}
    ended = {"id": "turn", "status": "completed", "items": [answer], "completedAt": int(time.time()) + 3600}
    mocker.patch("hooks.codex.shared_server.terminals_in", return_value=[Terminal(Process(), True)])
    mocker.patch.dict(THREAD, cwd=str(desk.project))
    with scripted_server(desk) as server:
        listed = {"thread/turns/list": {"data": [ended]}, "thread/items/list": {"data": [{"item": command}]}}
        mocker.patch.dict(RESULTS, listed | {"thread/queue/add": {"queuedSubmission": {"id": "q"}}})
        THREAD["status"] = {"type": "idle"}
        server.ask(None, "item/completed", item=command)
        server.ask(None, "thread/status/changed", status=THREAD["status"])
        server.ask(None, "turn/completed", turn=ended)
        desk.row(unread=True, cues=["Continue"])
        yield server


def test_a_turn_that_is_found_again_after_a_lost_connection_has_one_record_and_stays_seen(desk, chat):
    desk.run("show", "1")
    desk.beside(chat.links[-1].close)
    until(lambda: len(chat.links) == 2)
    desk.row(cues=["Continue"], unread=False)
    assert [
        line.count("false failed") for line in desk.run("recap").stdout.splitlines() if "done" in line
    ] == [1]


NEXT_TURN = {"thread/turns/list": {"data": [{"id": "next", "status": "inProgress"}]}}
SIDE_CHAT = THREAD | {"id": "side", "forkedFromId": "t", "threadSource": "tui_side_chat"}


@pytest.mark.parametrize(
    ("results", "failing", "reason", "last_call"),
    [
        ({}, "", None, "thread/queue/start"),
        ({"thread/queue/delete": {"deleted": False}}, "thread/queue/start", None, "thread/queue/delete"),
        (
            {"thread/queue/delete": {"deleted": True}},
            "thread/queue/start",
            "another turn has begun",
            "thread/queue/delete",
        ),
        (NEXT_TURN, "", "another turn has begun", None),
        ({}, "thread/queue/add", "Codex has declined it", "thread/queue/add"),
        (
            {
                "thread/loaded/list": {"data": ["t", "side"]},
                "thread/read": {"thread": SIDE_CHAT | {"status": {"type": "idle"}}},
            },
            "",
            "that chat is no longer on screen",
            None,
        ),
    ],
    ids=["started", "started by itself", "left queued", "another turn", "declined", "side chat"],
)
def test_a_cue_starts_a_turn_of_its_own_or_says_why_not(desk, pad, chat, results, failing, reason, last_call):
    RESULTS.update(results)
    chat.failing = {failing}
    pad.select(1)
    until(lambda: pad.tap((4, 1)) or desk.presses())
    assert desk.decisions(1)[0]["delivered"] is (reason is None)
    desk.row(undelivered=reason)
    assert next((each for each in reversed(chat.calls) if "queue" in each), None) == last_call
