"""The longest turn of the daemon's loop, under the largest and most awkward inputs that it allows."""

import json
import mmap
import resource
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from hooks.requests.wording import MOST_FILES
from scenes.board.attendance import GRACE
from scenes.model import LONGEST_DETAIL, MAX_AGENTS, MAX_PENDING, MAX_PENDING_TEXT, MAX_REQUESTS
from tests.bench.figures import target
from tests.bench.probe import payload
from tests.rig.app_server import scripted_server
from tests.rig.browser import Client, invitation
from tests.rig.desk import ROOT, Desk
from tests.rig.relay import send_as_relay
from tests.rig.tmux import Terminal
from tests.rig.waiting import until

LARGEST = (16 << 20) - 4096
EVERYDAY_LARGE = (128 << 10) - 1024
AWKWARD_TEXT = "".join(map(chr, [*range(1, 32), *range(0x7F, 0xA0), *range(0xF0000, 0xF7000)]))
AWKWARD_COMMANDS = [
    "cat > Dockerfile <<E\n" + "RUN make all\n" * 2300 + "E",
    "echo " + "$(" * 4000 + "x" + ")" * 4000,
    "a;" * 16_000,
    "\t" * 31_900,
    "*a *" + '"$a" \x00--a ' * 3190 + "python docker é",
    'rm "$a" ' * 3679 + "delete 'a b' ",
    "--a 2>&1 ~," + " $a)" * 246 + "(" + ";;" * 246 + "tee >",
    ")" * 32_000,
    f"echo '{'Some text. ' * 20}'\n" * 40,
]


def run():
    resource.setrlimit(resource.RLIMIT_NOFILE, (8192, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    print("The longest turn of the loop, in ms (and in ms of the processor)")
    for case in CASES:
        with Desk() as desk:
            shared = desk.home / "longest"
            shared.write_bytes(bytes(16))
            inside = f"{Path(__file__).with_name('inside')}:{desk.env['PYTHONPATH']}"
            desk.settings("web.port = 0")
            desk.env |= {"LONGEST_TURN": str(shared), "PYTHONPATH": inside}
            if case is terminal:
                Terminal(desk, "cuelight", "daemon", "--virtual", size=(200, 60), quiet=True).shows(
                    "(emulated)"
                )
            else:
                desk.daemon("--web")
            pad = desk.pad("launchpad-x")
            with shared.open("r+b") as file:
                longest = memoryview(mmap.mmap(file.fileno(), 16)).cast("d")
            longest[0] = longest[1] = 0.0
            case(desk, pad)
            time.sleep(1.5)  # for heartbeats and the last repaint
            target(f"{case.__doc__} ({longest[1] * 1000:.1f})", longest[0] * 1000, at_most=20)
            assert "Traceback" not in desk.daemon_log(), desk.daemon_log()


def _lines(*messages):
    return b"".join(json.dumps(message, ensure_ascii=False).encode() + b"\n" for message in messages)


def _lease(desk, name, *messages):
    link = desk.enter_context(desk.connect(type="lease", kind="script", id=name))
    link.write(_lines(*messages))
    link.flush()
    return link


def _ask(number, **fields):
    return {"type": "ask", "request": {"id": str(number), "summary": "ok?"} | fields}


def _tool_inputs(size):
    """Each is close to `size` bytes of JSON."""
    files = "".join(f"*** Add File: {number:06}\n" for number in range(min(size // 23, MOST_FILES)))
    yield "Write", {"file_path": "a", "content": "x\n" * (size // 3)}
    yield "Write", {"file_path": "a", "content": (AWKWARD_TEXT * 200)[: size // 13]}
    yield "Bash", {"command": "x" * size}
    yield "apply_patch", {"command": files.ljust(size - 600)}
    yield "mcp__db__put", {"rows": [[]] * (size // 4)}
    yield "mcp__db__put", {"rows": ["x" * (size // 1990 - 4)] * 1990}
    yield "mcp__db__put", {f"host{number}": "x" * (size // 990 - 20) for number in range(990)}
    yield "mcp__db__put", {str(number): "\n" * (size // 7) for number in range(3)}


def _hooks(desk, inputs):
    for number, (tool, arguments) in enumerate(inputs):
        for kind in "claude", "codex":
            session, call = f"{kind}{number}", {"tool_name": tool, "tool_input": arguments}
            with send_as_relay(desk.socket, kind, payload("PreToolUse", session, **call).encode()) as link:
                while link.recv(64):
                    pass
            with send_as_relay(desk.socket, kind, payload("PermissionRequest", session, **call).encode()):
                desk.row(id=session, state="waiting_for_approval")


def reports(desk, pad):
    """20,000 reports on one lease"""
    _lease(desk, "x", *({"type": "report", "state": "running", "message": str(n)} for n in range(20_000)))
    desk.row(message="19999")


def largest_payloads(desk, pad):
    """16 MiB payloads of eight shapes"""
    _hooks(desk, _tool_inputs(LARGEST))


def largest_on_the_loop(desk, pad):
    """The same at 128 KiB"""
    _hooks(desk, _tool_inputs(EVERYDAY_LARGE))


def commands(desk, pad):
    """The slowest commands to check for a hold"""
    _hooks(desk, [("Bash", {"command": command}) for command in AWKWARD_COMMANDS])


def largest_lines(desk, pad):
    """16 MiB on a lease, and a first line of 1 MiB"""
    text = (AWKWARD_TEXT * 200)[: LARGEST // 13]
    _lease(desk, "x", _ask(1, summary=text, detail=text, command=text))
    with desk.connect(type="report", id="y", state="running", message="x" * 1_000_000) as link:
        link.readline()
    desk.row(id="x", state="waiting_for_approval")


def results(desk, pad):
    """The longest results, which are masked and stored"""
    for number, path in enumerate([*ROOT.glob("docs/*.md"), *ROOT.glob("scenes/*.py")]):
        text = path.read_text() * (LONGEST_DETAIL // path.stat().st_size + 1)
        _lease(desk, str(number), {"type": "report", "state": "success", "message": text})
        desk.row(id=str(number), state="success")


def _fill(desk, agents):
    detail = "é" * (MAX_PENDING_TEXT // MAX_PENDING)
    links = []
    for agent in range(agents):
        asks = [_ask(n, summary="é" * 500, detail=detail, timeout=600) for n in range(MAX_PENDING // agents)]
        links.append(_lease(desk, str(agent), *asks))
    until(lambda: sum(len(row["requests"]) for row in desk.rows()) == MAX_PENDING, poll=0.3)
    return links


def full_board_unplugged(desk, pad):
    """1,024 requests of 256 agents: status, unplug"""
    _fill(desk, MAX_AGENTS)
    pad.unplug()
    until(lambda: not any(row["requests"] for row in desk.rows()), patience=2 * GRACE, poll=0.3)


def full_queues_leave(desk, pad):
    """1,024 requests of 16 agents, who all leave"""
    for link in _fill(desk, MAX_PENDING // MAX_REQUESTS):
        link.close()
    desk.no_rows()


def parallel_hooks(desk, pad):
    """64 hooks of one agent, whose turn then ends"""
    for kind in "claude", "codex":
        for number in range(MAX_REQUESTS):
            call = {"tool_name": "Bash", "tool_input": {"command": str(number)}, "tool_use_id": str(number)}
            send_as_relay(desk.socket, kind, payload("PreToolUse", **call).encode()).close()
            desk.enter_context(
                send_as_relay(desk.socket, kind, payload("PermissionRequest", **call).encode())
            )
        send_as_relay(desk.socket, kind, payload("Stop").encode()).close()


def codex_server_leaves(desk, pad):
    """Codex's shared server leaves with 256 chats"""
    server = desk.enter_context(scripted_server(desk))
    for number in range(MAX_AGENTS - 1):
        server.ask(None, "thread/started", thread={"id": str(number), "status": {"type": "idle"}})
    until(lambda: len(desk.rows()) == MAX_AGENTS, poll=0.3)
    server.links[-1].close()
    until(lambda: len(desk.rows()) <= 1, poll=0.3)


def terminal(desk, pad):
    """`--virtual`, drawing 1,024 requests of 256 agents"""
    _fill(desk, MAX_AGENTS)


def connections(desk, pad):
    """3,000 connections that come and go together"""
    with ExitStack() as links:
        for _ in range(3000):
            links.enter_context(desk.connect())
        until(lambda: "too many connections" in desk.daemon_log())


def _sixteen_pads(desk, route):
    first = Client(invitation(desk)).pair()

    def watch():
        client = Client(f"http://{first.address}")
        client.token = first.token
        with suppress(Exception):  # the daemon is ended under it
            for _ in client.events(route):
                pass

    for _ in range(16):
        threading.Thread(target=watch, daemon=True).start()
    until(lambda: len(desk.surfaces()) == 17)


def browser_pads(desk, pad):
    """16 browser pads beside 256 agents with long requests"""
    _sixteen_pads(desk, "/screen")
    for agent in range(256):
        _lease(desk, str(agent), _ask(1, detail="\U0001f600" * (LONGEST_DETAIL // 2)))
    until(lambda: sum(len(row["requests"]) for row in desk.rows()) == 256, patience=120, poll=0.3)


def codex_frames(desk, pad):
    """64 MiB frames from Codex's shared server"""
    server = desk.enter_context(scripted_server(desk))
    size = (64 << 20) - 4096
    item = {"type": "fileChange", "id": "i"}
    for count in MOST_FILES, 3:
        change = {"path": "a", "kind": {"type": "add"}, "diff": "x\n" * (size // count // 3 - 30)}
        server.ask(None, "item/started", item=item | {"changes": [change] * count})
    server.ask(1, "item/fileChange/requestApproval", itemId="i", turnId="turn")
    server.ask(2, command="x" * size)
    until(lambda: len(desk.rows()[0]["requests"]) == 2)


CASES = [
    reports,
    largest_payloads,
    largest_on_the_loop,
    commands,
    largest_lines,
    results,
    full_board_unplugged,
    full_queues_leave,
    parallel_hooks,
    connections,
    browser_pads,
    codex_frames,
    codex_server_leaves,
    terminal,
]
