"""`cuelight mcp`, with the official client."""

from contextlib import asynccontextmanager, contextmanager

import anyio
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from cuelight.mcp.row import ServerRow
from cuelight.mcp.server import server_for
from tests.rig.waiting import PATIENCE, until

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
def serving(desk, *options, below=()):
    arguments = [*below, "mcp", *options]
    server = StdioServerParameters(
        command=str(desk.bin / "cuelight"), args=arguments, env=desk.env, cwd=desk.project
    )
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as client:
        yield Tools(portal, client)


@contextmanager
def serving_here(desk, timeout=600):
    """The server runs in this process, since it is slow to start."""

    @asynccontextmanager
    async def connected():
        async with anyio.create_task_group() as tasks:
            async with Client(server_for(ServerRow(desk.socket, None, True, tasks), timeout)) as client:
                yield client
            tasks.cancel_scope.cancel()

    with start_blocking_portal() as portal, portal.wrap_async_context_manager(connected()) as client:
        yield Tools(portal, client)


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
    until(lambda: not desk.running("cuelight mcp"))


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
