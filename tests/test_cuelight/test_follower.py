"""The follower that an installed plugin starts, with the test in the plugin's place."""

import json
import re
import select
import socket

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cuelight.protocol import wire
from hooks.copilot.plugin_decoder import Decoder as CopilotDecoder
from hooks.opencode.plugin_decoder import Decoder as OpenCodeDecoder
from hooks.plugin.pipe import Pipe
from hooks.plugin.terminal_rows import TerminalRows
from scenes.model import NO_ROW
from tests.rig.commands import run_here
from tests.rig.desk import ROOT
from tests.rig.waiting import PATIENCE, program, until
from tests.test_hooks.test_terminal_rows import Row

SHELL = {"kind": "shell", "fullCommandText": "make"}


class Extension:
    def __init__(self, desk):
        self.process = desk.spawn("cuelight", "follow", "copilot", desk.socket)
        assert "permission.requested" in self.read()["listen"]
        self.event("started", sessionId="s", directory=str(desk.project))

    def read(self):
        return json.loads(self.process.stdout.readline())

    def write(self, text):
        print(text, file=self.process.stdin, flush=True)

    def event(self, kind, **data):
        self.write(json.dumps({"event": {"type": kind, "data": data, "novel": 1}}))

    def memo(self, field="front"):
        """Once it has that field."""
        memo = {}
        while not memo.get(field):
            memo |= self.read().get("memo", {})
        return {"memo": memo}

    def call(self, method):
        return next(call for call in iter(self.read, None) if call.get("method", "").endswith(method))


class OpenCodePlugin(Extension):
    def __init__(self, desk, served=False, attached=False, memo=None):
        self.process = desk.spawn("cuelight", "follow", "opencode", desk.socket)
        self.read()
        if memo:
            self.write(json.dumps(memo))
        self.event("started", served, directory=str(desk.project), attached=attached)
        self.event("session.created", info={"id": "s"})

    def event(self, kind, served=False, **fields):
        event = {"type": kind, "served": served, "properties": {"sessionID": "s"} | fields}
        self.write(json.dumps({"event": event}))

    def screen(self, shown="s"):
        self.event("screen", shown=shown, dialog=False, agent="build")

    def prompt(self, text):
        self.event("message.updated", info={"id": "m", "role": "user"})
        self.event("message.part.updated", part={"type": "text", "messageID": "m", "text": text})
        self.event("session.status", status={"type": "busy"})

    def answer(self, text):
        self.event("message.part.updated", part={"type": "text", "text": text, "time": {"end": 1}})
        self.event("session.status", status={"type": "idle"})

    def ask(self, command):
        self.event("session.status", status={"type": "busy"})
        self.event("call", callID="c", tool="bash", args={"command": command})
        self.event("permission.asked", id="r", permission="bash", tool={"callID": "c"})


def test_a_terminal_with_a_server_of_its_own_hides_no_request_of_another_server(desk, pad):
    terminal, server = OpenCodePlugin(desk), OpenCodePlugin(desk, served=True)
    terminal.event("screen", shown="s", dialog=False)
    desk.row(id="s")
    server.ask("make")
    assert desk.row(asking="make")["scene"] == 2


def test_a_follower_leaves_the_lease_to_a_holder_that_is_still_alive(desk, daemon):
    def lease_in_memo(plugin):
        plugin.event("screen", shown="s", dialog=False)
        return plugin.memo()

    memo = lease_in_memo(OpenCodePlugin(desk))
    assert lease_in_memo(OpenCodePlugin(desk, memo=memo))["memo"]["lease"] != memo["memo"]["lease"]


def test_a_server_leaves_a_conversation_to_an_attached_terminal_and_to_its_next_follower(desk, pad):
    terminal, server = OpenCodePlugin(desk, attached=True), OpenCodePlugin(desk, served=True)
    terminal.event("screen", shown="s", dialog=False)
    desk.row(id="s")
    memo = terminal.memo()
    terminal.process.kill()
    desk.no_rows()
    server.ask("the server's")
    desk.row(asking="the server's")
    terminal.process = desk.spawn("cuelight", "follow", "opencode", desk.socket)
    terminal.write(json.dumps(memo))
    until(lambda: [row["asking"] for row in desk.rows()] == [""], explain=desk.rows)


def recapped(desk):
    return [
        (each["turn"]["prompt"], each["state"])
        for each in json.loads(desk.run("recap", "--json").stdout)["turns"]
    ]


@pytest.mark.parametrize("is_seen", [False, True])
@pytest.mark.parametrize("state", ["success", "error"])
def test_the_next_follower_has_the_same_result_seen_or_not(desk, daemon, state, is_seen):
    plugin = OpenCodePlugin(desk)
    plugin.screen()
    plugin.prompt("Go")
    if state == "error":
        plugin.event("session.error", error={"data": {"message": "It is so."}})
    plugin.answer("It is so.")
    desk.row(message="It is so.")
    memo = plugin.memo("result")
    if is_seen:
        desk.run("show", "1")
    needs = None if is_seen else {"success": "result", "error": "failure"}[state]
    desk.row(needs=needs)
    plugin.process.kill()
    plugin.process.wait()
    until(lambda: not any(row["leased"] for row in desk.rows()))
    OpenCodePlugin(desk, memo=memo).screen()
    row = desk.row(leased=True, cues=["Continue"])
    assert (row["needs"], row["message"], row["state"] == "error") == (needs, "It is so.", state == "error")
    assert recapped(desk) == [("Go", state)]


def test_a_turn_that_is_left_keeps_one_record_and_its_result_is_not_new_on_return(desk, daemon):
    plugin = OpenCodePlugin(desk)
    plugin.screen()
    plugin.prompt("Go")
    desk.row(state="running")
    plugin.screen("")
    desk.row(scene=2, state="running")
    plugin.answer("It is so.")
    assert desk.row(scene=2, unread=True)["cues"] == []
    desk.run("show", "2")
    plugin.screen()
    assert desk.row(scene=1, cues=["Continue"])["needs"] is None
    assert recapped(desk) == [("Go", "success")]


def test_a_turn_that_begins_before_its_terminal_turns_to_it_has_its_prompt(desk, daemon):
    plugin = OpenCodePlugin(desk, attached=True)
    plugin.prompt("Go")
    plugin.screen()
    plugin.answer("It is so.")
    assert desk.row(unread=True)["turn"]["prompt"] == "Go"


def test_a_memo_has_a_long_result_only_when_that_changes():
    written = []
    pipe = Pipe(OpenCodeDecoder, written.append, None, None)
    for number in range(3):
        pipe.leave_memo({"result": "x" * 100_000, "rows": number})
    assert [len(line) > 100 for line in written] == [True, False, False]


def test_a_server_that_finds_the_board_full_pauses_before_it_asks_again(desk):
    desk.socket.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with socket.create_server(str(desk.socket), family=socket.AF_UNIX) as daemon:
        OpenCodePlugin(desk, served=True).ask("make")
        daemon.settimeout(PATIENCE)
        with daemon.accept()[0] as link:
            link.sendall(wire.line(wire.Error(NO_ROW)))
            link.shutdown(socket.SHUT_WR)
            assert not select.select([daemon], [], [], 1)[0]


def test_bad_lines_and_unknown_events_cost_nothing_and_its_end_frees_the_row(desk, pad):
    extension = Extension(desk)
    for line in "{", "[]", '{"id": 99}', '{"event": 3}', "[" * 100_000:
        extension.write(line)
    extension.event("something.new", requestId="x")
    extension.event("permission.requested", requestId="r", permissionRequest=SHELL | {"novel": "\ud83d"})
    pad.approve(desk.row(asking="make")["scene"])
    call = extension.call("handlePendingPermissionRequest")
    assert call["argument"] == {"requestId": "r", "result": {"kind": "approve-once"}}
    extension.write(json.dumps({"id": call["id"], "result": {"success": True}}))
    assert desk.decisions(1)[0]["delivered"]
    assert extension.process.communicate() == ("", "")
    desk.no_rows()


def test_a_request_of_any_size_still_shows(desk, pad):
    extension = Extension(desk)
    extension.event(
        "exit_plan_mode.requested", requestId="r", summary="x" * 20_000_000, actions=["interactive"]
    )
    assert until(lambda: desk.row(state="waiting_for_approval")["requests"])[0]["hold"]


def test_doctor_is_told_of_a_hook_that_cannot_be_read_until_one_can(desk, daemon):
    [group] = json.loads(run_here(desk, "hooks", "gemini").stdout)["hooks"]["AfterTool"]
    desk.hook_command = lambda *_: group["hooks"][0]["command"]
    desk.hook("gemini", "BeforeAgent", session_id=None)
    assert "broken gemini interface: the latest hook of Gemini CLI" in run_here(desk, "doctor").stdout
    desk.hook("gemini", "BeforeAgent")
    assert "gemini interface" not in run_here(desk, "doctor").stdout


FIELDS = """
sessionID sessionId id requestId requestID info status type part state callID tool args permission
metadata questions todos error tokens permissionRequest promptRequest kind fullCommandText fileName diff
fileEdits requestedSchema properties enum items toolRequests toolCallId result directory content
"""
KEYS = st.sampled_from(FIELDS.split())
VALUES = st.recursive(
    st.sampled_from([None, True, 1, "s", "busy", "idle", "shell", "write", "external_directory", "array"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=5),
    max_leaves=12,
)


@settings(max_examples=300)
@given(st.data(), st.sampled_from([OpenCodeDecoder, CopilotDecoder]))
def test_no_event_of_any_shape_is_answered_without_a_press(data, kind):
    written = []
    pipe = Pipe(kind, written.append, TerminalRows(lambda *_: Row(), lambda *_: None), lambda trouble: None)
    pipe.later = lambda seconds, job: job()
    start = {"sessionId": "s", "directory": "/", "info": {"id": "s"}}
    known = {"sessionID": "s", "id": "r", "requestId": "r"}
    events = [("started", start), ("session.created", start)]
    shapes = st.tuples(st.sampled_from(kind.event_types), st.dictionaries(KEYS, VALUES, max_size=5))
    events += [(kind, known | fields) for kind, fields in data.draw(st.lists(shapes, max_size=6))]
    for kind, fields in events:
        pipe.hear(json.dumps({"event": {"type": kind, "data": fields, "properties": fields}}).encode())
    assert written and not [line for line in written if re.search(rb'post|handlePending|"cue"', line)]


_PLUGIN = """
const [pipe, ...follower] = process.argv.slice(1)
const { openPipe } = await import(pipe)
let now = 0
performance.now = () => now
globalThis.setTimeout = (job, wait) => {
  console.log(now)
  now += wait
  if (now > 150_000) process.exit()
  return setImmediate(job)
}
setInterval(() => {}, 1000)
openPipe(follower, () => {})
"""


@pytest.mark.agent
@pytest.mark.parametrize("follower", ["false", "/no/such/program"])
def test_a_follower_that_cannot_run_is_tried_only_a_few_times_a_minute(desk, follower):
    node = desk.spawn(
        program("node"), "--input-type=module", "-e", _PLUGIN, ROOT / "hooks/plugin/pipe.mjs", follower
    )
    output, errors = node.communicate(timeout=PATIENCE)
    minutes = [int(line) // 60_000 for line in output.split()]
    assert (minutes, errors) == ([0] * 5 + [1] * 5 + [2] * 5, "")


_FLOOD = """
const [pipe, ...follower] = process.argv.slice(1)
const { send, keep } = (await import(pipe)).openPipe(follower, () => {})
setInterval(() => {}, 1000)
for (let count = 0; count < 10_000; count++) send({ type: "noise" })
send({ type: "asked" })
keep("r", { type: "asked" })
send({ type: "last" })
"""
_LISTENER = """echo '{"listen": ["asked", "last"]}'; read -r line; echo "$line" >heard; kill $PPID"""


@pytest.mark.agent
def test_the_event_that_overfills_the_wait_for_a_follower_is_not_lost(desk):
    pipe = ROOT / "hooks/plugin/pipe.mjs"
    node = desk.spawn(program("node"), "--input-type=module", "-e", _FLOOD, pipe, "sh", "-c", _LISTENER)
    node.communicate(timeout=PATIENCE)
    assert json.loads((desk.project / "heard").read_text()) == {"event": {"type": "asked"}}
