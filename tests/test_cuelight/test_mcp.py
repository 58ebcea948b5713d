"""`cuelight mcp`, with the official client."""

import json
import shutil
import signal
from contextlib import asynccontextmanager, contextmanager

import anyio
import psutil
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from cuelight.mcp import stand_in, start
from cuelight.mcp.row import ServerRow
from cuelight.mcp.server import server_for
from cuelight.protocol import greeting, transport
from hooks.processes import INSISTENT, end_trees
from tests.rig.waiting import PATIENCE, until

HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "plain", "version": "1"}}
INITIALIZE = {"id": 0, "method": "initialize", "params": HELLO}
COLOUR = {"question": "Which colour?", "options": ["Red", "Green"]}


class Tools:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def start(self, tool, **arguments):
        return self.portal.start_task_soon(self.client.call_tool, tool, arguments)

    def call(self, tool, **arguments):
        return said(self.start(tool, **arguments))


def said(call):
    result = call.result(PATIENCE)
    return "Error: " * result.is_error + result.content[0].text


@contextmanager
def serving(desk, *options, below=(), mode="auto", env=None):
    arguments = [*below, "mcp", *options]
    server = StdioServerParameters(
        command=str(desk.bin / "cuelight"), args=arguments, env=desk.env | (env or {}), cwd=desk.project
    )
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server, mode=mode)) as client,
    ):
        yield Tools(portal, client)


@contextmanager
def serving_here(desk, timeout=600):
    """The server runs in this process, since it is slow to start."""

    place = greeting.own_description(None, ""), greeting.own_terminal(())
    served = start.Client(timeout, True, "", greeting.origin(), *place)

    @asynccontextmanager
    async def connected():
        async with anyio.create_task_group() as tasks:
            async with Client(
                server_for(ServerRow(desk.socket, served, transport.connect, None, tasks), timeout)
            ) as client:
                yield client
            tasks.cancel_scope.cancel()

    with start_blocking_portal() as portal, portal.wrap_async_context_manager(connected()) as client:
        yield Tools(portal, client)


def shared_servers(desk):
    return desk.running("cuelight.mcp.shared")


def exchange(server, *messages):
    """Sends them as a client without the SDK would, and returns the next line that it gets."""
    for message in messages:
        print(json.dumps({"jsonrpc": "2.0"} | message), file=server.stdin, flush=True)
    return json.loads(server.stdout.readline())


def test_the_schemas_have_only_what_a_local_models_server_takes(desk):
    def keywords(schema):
        parts = [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]
        return set(schema).union(*map(keywords, parts))

    with serving_here(desk) as tools:
        used = set().union(
            *(keywords(each.input_schema) for each in tools.portal.call(tools.client.list_tools).tools)
        )
    assert used == {"type", "description", "default", "properties", "required", "items"}


def test_with_no_launcher_it_has_a_row_of_its_own_and_leaving_withdraws_its_question(desk, pad):
    with serving(desk) as tools:
        listed = tools.portal.call(tools.client.list_tools).tools
        assert [tool.name for tool in listed] == ["report_progress", "ask_user"]
        tools.call("report_progress", done=0, total=0, step="Look")
        assert desk.row(progress={"done": None, "total": None, "step": "Look"})["state"] == "running"
        tools.call("report_progress", done=2, total=4, step="Fix")
        desk.row(kind="mcp", name="project", state="running", progress={"done": 2, "total": 4, "step": "Fix"})
        pad.lit((5, 1))

        asked = tools.start("ask_user", **COLOUR)
        desk.row(state="waiting_for_reply", asking="Which colour?")
        pad.shows(1, "waiting_for_reply")
        pad.dark((5, 1))
        pad.select(1)
        assert pad.lit((5, 1)).hue == "lilac" and not pad.led((0, 0)) and not pad.led((7, 1))
        pad.press((5, 1))
        assert said(asked) == "The user answered: Green"
        assert (desk.decisions(1)[0]["choice"], desk.decisions(1)[0]["delivered"]) == ("Green", True)
        tools.start("ask_user", question="And now?")
        desk.row(asking="And now?")
    desk.no_rows()
    assert desk.decisions(2)[1]["ending"] == "withdrawn"
    until(lambda: not (desk.running("cuelight mcp") or shared_servers(desk)))
    assert not list(desk.socket.parent.glob("*.mcp"))


def test_clients_share_a_server_and_each_keeps_its_own_row_and_answer(desk, pad):
    def below(label):  # Without the launcher's variable, only the processes say whose row it is.
        return "run", "--label", label, "--", "env", "-u", "CUELIGHT_LEASE", "cuelight"

    with (
        serving(desk, below=below("first")) as first,
        serving(desk, below=below("second")) as second,
        serving(desk, "--label", "third") as third,
    ):
        assert len(shared_servers(desk)) == 1
        clients = {"first": first, "second": second, "third": third}
        asked = {
            name: each.start("ask_user", question=name, options=[name]) for name, each in clients.items()
        }
        for name in reversed(clients):
            if not (row := desk.row(name=name, asking=name))["selected"]:
                pad.select(row["scene"])
            pad.press((4, row["scene"]))
            assert said(asked.pop(name)) == f"The user answered: {name}"
            assert not any(each.done() for each in asked.values())
        assert len(desk.rows()) == 3


def test_a_client_on_another_host_shares_nothing_with_one_here(desk, daemon):
    with serving(desk) as here, serving(desk, "--label", "there", env={"CUELIGHT_HOST": "far"}) as there:
        for done, tools in enumerate((here, there)):
            tools.call("report_progress", done=done, total=2)
        assert (desk.row(label="project")["host"], desk.row(label="there")["host"]) == ("", "far")
        assert len(shared_servers(desk)) == 2


def test_a_client_that_is_stopped_or_ended_with_all_below_it_costs_the_others_nothing(desk, daemon):
    first = desk.spawn("cuelight", "mcp")
    assert "result" in exchange(first, INITIALIZE)
    servers, stand_in = shared_servers(desk), psutil.Process(first.pid)
    stand_in.suspend()
    with serving(desk) as tools:
        assert tools.call("report_progress", done=1, total=3) == "Noted."
        stand_in.resume()
        end_trees([stand_in], INSISTENT)
        assert tools.call("report_progress", done=2, total=3) == "Noted."
        assert shared_servers(desk) == servers


@pytest.mark.parametrize(
    ("mishap", "mode"),
    [("kill", "auto"), ("kill", "legacy"), pytest.param("suspend", "legacy", marks=pytest.mark.slow)],
)
def test_a_question_and_the_tools_outlast_the_shared_server(desk, pad, mishap, mode):
    with serving(desk, below=("run", "--label", "agent", "--", "cuelight"), mode=mode) as tools:
        asked = tools.start("ask_user", **COLOUR)
        desk.row(asking="Which colour?")
        [old] = shared_servers(desk)
        getattr(old, mishap)()
        assert desk.decisions(1)[0]["ending"] == "withdrawn"
        until(lambda: set(shared_servers(desk)) - {old})
        assert len(desk.row(name="agent", asking="Which colour?")["requests"]) == 1
        pad.select(1)
        pad.press((4, 1))
        assert said(asked) == "The user answered: Red"
        if mishap == "suspend":
            old.resume()
            until(lambda: old not in shared_servers(desk))
        assert tools.call("report_progress", done=1, total=2) == "Noted."
        desk.row(name="agent", asking="", progress={"done": 1, "total": 2, "step": None})


def test_a_new_server_repeats_no_reply_and_no_call_that_was_cancelled(desk, pad):
    server = desk.spawn("cuelight", "mcp")
    assert exchange(server, INITIALIZE, {"method": "notifications/initialized"})["id"] == 0
    question = {"id": 1, "method": "tools/call", "params": {"name": "ask_user", "arguments": COLOUR}}
    assert exchange(server, question, {"id": 2, "method": "ping"})["id"] == 2
    desk.row(asking="Which colour?")
    cancel = {"method": "notifications/cancelled", "params": {"requestId": 1}}
    assert exchange(server, cancel, {"id": 3, "method": "ping"})["id"] == 3
    desk.row(asking="")
    shared_servers(desk)[0].kill()
    progress = {"name": "report_progress", "arguments": {"done": 1, "total": 2}}
    assert exchange(server, {"id": 4, "method": "tools/call", "params": progress})["id"] == 4
    desk.row(state="running", requests=[])
    assert server.communicate(timeout=PATIENCE) == ("", "") and server.returncode == 0


def test_the_daemon_has_the_variables_of_the_client_that_needed_it(desk):
    with serving(desk, "--launched", env={"FIRST": "1"}), serving(desk, env={"SECOND": "1"}) as second:
        assert len(shared_servers(desk)) == 1
        assert second.call("report_progress", done=1, total=2) == "Noted."
        desk.row(state="running")
        [daemon] = desk.running("--on-demand")
        assert daemon.environ().keys() & {"FIRST", "SECOND", stand_in.WANTS_DAEMON} == {"SECOND"}


def test_a_burst_of_large_calls_is_answered(desk, daemon):
    progress = {"name": "report_progress", "arguments": {"done": 1, "total": 2, "step": "x" * 100_000}}
    calls = [{"id": number, "method": "tools/call", "params": progress} for number in range(1, 11)]
    server = desk.spawn("cuelight", "mcp")
    exchange(server, INITIALIZE, {"method": "notifications/initialized"})
    replies = [exchange(server, *calls), *(exchange(server) for _ in calls[1:])]
    assert sorted(reply["id"] for reply in replies) == list(range(1, 11))


def test_ctrl_c_stays_ignored_if_its_client_has_asked_for_that(desk):
    server = desk.spawn("sh", "-c", "trap '' INT; exec cuelight mcp")
    exchange(server, INITIALIZE)
    server.send_signal(signal.SIGINT)
    assert exchange(server, {"id": 1, "method": "ping"})["id"] == 1


def test_it_gives_up_if_no_other_server_can_be_had(desk, daemon):
    server = desk.spawn("cuelight", "mcp")
    exchange(server, INITIALIZE)
    [old] = shared_servers(desk)
    desk.script("broken", "exit 1")
    shutil.copy(desk.bin / "broken", desk.home / ".local/share/cuelight/cuelight")
    old.kill()
    print('{"jsonrpc": "2.0", "id": 1, "method": "ping"}', file=server.stdin, flush=True)
    assert (server.wait(PATIENCE), server.stderr.read()) == (1, "cuelight: the MCP server keeps failing\n")


def test_with_no_room_for_a_socket_it_still_serves_and_takes_a_last_line_with_no_end(desk):
    (desk.home / "run/cuelight").write_text("a file in the folder's place")
    done = desk.run("mcp", input=json.dumps({"jsonrpc": "2.0"} | INITIALIZE))
    assert (done.returncode, json.loads(done.stdout)["result"]["serverInfo"]["name"]) == (0, "cuelight")


def test_below_a_launcher_it_speaks_in_that_row_also_after_a_restart(desk, pad):
    with serving(desk, below=("run", "--label", "agent", "--", "cuelight")) as tools:
        tools.call("report_progress", done=4, total=4)
        pad.lit((7, 1))
        assert [(row["name"], row["state"]) for row in desk.rows()] == [("agent", "running")]
        desk.run("restart")
        desk.surface("launchpad-mini-mk3")
        desk.row(name="agent")
        asked = tools.start("ask_user", **COLOUR)
        desk.row(name="agent", asking="Which colour?")
        pad.select(1)
        pad.press((4, 1))
        assert (said(asked), len(desk.rows())) == ("The user answered: Red", 1)


def test_cancelling_withdraws_the_question(desk, pad):
    with serving_here(desk) as tools:
        asked = tools.start("ask_user", **COLOUR)
        desk.row(asking="Which colour?")
        asked.cancel()
        desk.row(asking="", requests=[])
    assert desk.decisions(1)[0]["ending"] == "withdrawn"


def test_with_no_answer_it_says_so(desk, daemon):
    with serving_here(desk, timeout=1) as tools:
        assert tools.call("ask_user", **COLOUR).startswith("No answer: no pad")
        desk.pad()
        assert tools.call("ask_user", **COLOUR).startswith("No answer: nobody answered in time.")
        assert "1 to 4 options" in tools.call("ask_user", question="Why?")


def test_a_dead_daemon_is_no_answer(desk, daemon, pad):
    with serving_here(desk) as tools:
        asked = tools.start("ask_user", **COLOUR)
        desk.row(asking="Which colour?")
        daemon.kill()
        assert said(asked).startswith("No answer: Cuelight's daemon is not there")


def test_bad_arguments_are_refused_with_the_reason_and_change_nothing(desk, daemon):
    with serving_here(desk) as tools:
        tools.call("report_progress", done=1, total=2)
        for done, reason in (-1, "negative"), (3, "more than total"), (10**30, "at most"), ("two", "integer"):
            answer = tools.call("report_progress", done=done, total=2)
            assert answer.startswith("Error") and reason in answer
        assert tools.call("ask_user", question=" ").startswith("Error")
        desk.row(progress={"done": 1, "total": 2, "step": None}, asking="")


def test_an_answer_is_not_logged_as_a_verdict(desk, pad):
    with serving_here(desk) as tools:
        for option in "approve", "reject":
            asked = tools.start("ask_user", question=f"{option}?", options=[option])
            if not desk.row(asking=f"{option}?")["selected"]:
                pad.select(1)
            pad.press((4, 1))
            said(asked)
    assert [entry["question"] for entry in desk.decisions(2)] == [True, True]
    log = desk.run("log").stdout
    assert "answered approve" in log and "answered reject" in log
