"""What must not reach tmux, a push, a file, or another machine."""

import json
import signal
import sys
from contextlib import suppress
from functools import partial

import pytest

from tests.rig.ntfy import Pushes
from tests.rig.system import needs_linux
from tests.rig.tmux import Terminal
from tests.rig.viewer import viewer_of
from tests.rig.virtual_desk import on_a_real_desk, virtual_desk
from tests.rig.waiting import PATIENCE, program, until
from tests.test_cuelight.test_ssh import ssh  # noqa: F401

desk = virtual_desk

WITH_A_SECRET = "/bin/bash -lc 'PGPASSWORD=hunter2 psql $(ls)'"

# It tries every claim that it can make, and prints all that it was told.
PRYING = """
import json, os, socket, sys

def send(*messages):
    with socket.socket(socket.AF_UNIX) as link:
        link.connect(os.environ["CUELIGHT_SOCKET"])
        link.sendall(b"".join(json.dumps({"version": 1} | each).encode() + b"\\n" for each in messages))
        link.shutdown(socket.SHUT_WR)
        print(link.makefile().read())

send({"type": "report", "id": "its-own", "state": "error"})
for host in "", "other":
    for first in [], [{"type": "via", "host": host}]:
        for pid in os.getpid(), *map(int, sys.argv[1:]):
            claim = {"host": host, "pid": pid}
            send(*first, {"type": "status"} | claim)
            send(*first, {"type": "status", "line": "plain"} | claim)
            send(*first, {"type": "report", "id": "private-row", "state": None} | claim)
            send(*first, {"type": "quit"} | claim)
"""


def kept(desk):
    """A draft can be renamed while we look."""
    texts = []
    for path in desk.state.iterdir():
        with suppress(FileNotFoundError, IsADirectoryError):
            texts.append(path.read_text())
    return "".join(texts)


def test_a_secret_is_masked_in_a_push_and_the_log_but_not_where_it_is_decided(desk):
    pushes = Pushes(desk)
    desk.settings(f'[notifications]\nurls = ["{pushes.url}"]\nwaiting_after = 0\ninclude_text = true')
    desk.daemon()
    pad = desk.pad()
    desk.request("codex", WITH_A_SECRET)
    assert until(pushes.tried) == ["s1 is waiting for you: PGPASSWORD=*** psql $(ls)"]
    assert "PGPASSWORD=hunter2" in desk.run("status").stdout
    pad.reject(1)
    assert desk.decisions(1)[0]["summary"] == "PGPASSWORD=*** psql $(ls)"
    desk.quit()
    assert "hunter2" not in kept(desk)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Write", {"file_path": "a.py", "content": "private text"}),
        ("Edit", {"file_path": "a.py", "old_string": "private text", "new_string": "b"}),
        ("Bash", {"command": "cat > a.py <<'E'\n\nprivate text\n\nE", "description": "Write it"}),
        (
            "Bash",
            {"command": "/bin/bash -lc 'echo '\"'\"'private text'\"'\"' > a.py'", "description": "Write"},
        ),
        ("Bash", {"command": f"touch a.py; printf '%s' '{'private text ' * 400}' > .env"}),
        ("mcp__files__write", {"path": "a.py", "content": "private text\nand more"}),
        ("mcp__files__edit", {"path": "a.py", "edits": [{"oldText": "private text", "newText": "b"}]}),
    ],
)
def test_no_files_content_is_stored(desk, pad, tool, arguments):
    desk.hook("claude", "PermissionRequest", tool_name=tool, tool_input=arguments)
    pad.reject(1)
    assert "a.py" in desk.decisions(1)[0]["summary"] and "private" not in kept(desk)


def test_a_name_has_no_argument_of_a_command(desk, daemon):
    desk.script("login", "sleep 300")
    desk.spawn("cuelight", "run", "--", "sleep", "300")
    desk.spawn("cuelight", "run", "--", "login", "admin", "s3cret")
    desk.row(name="project · login")
    until(lambda: "login" in kept(desk))
    assert "s3cret" not in kept(desk) and "admin" not in kept(desk)


@pytest.mark.slow
@on_a_real_desk
def test_tmux_gets_no_secret_and_no_argument_of_a_running_command(desk, pad):
    desk.script("login", "sleep 300")
    terminal = Terminal(desk, "cuelight", "run", "--", "login", "admin", "s3cret")
    viewer_of(desk, terminal)
    messages = partial(terminal.tmux, "show-messages")  # It keeps them, long after they have left the screen.
    desk.row(activity="login admin s3cret")
    pad.select(1)
    until(lambda: "S1 project: login" in messages(), explain=messages)
    desk.request("codex", WITH_A_SECRET)
    desk.row(id="s1", state="waiting_for_approval")
    pad.select(2)
    until(lambda: "S2 s1: PGPASSWORD=*** psql $(ls)" in messages(), explain=messages)
    assert not any(text in messages() for text in ("S1 project: login admin", "hunter2"))


@on_a_real_desk
def test_a_client_that_has_gone_unseen_changes_nothing_through_a_socket_that_may_be_mounted(desk):
    desk.socket = desk.home / "link/agents.sock"
    desk.env["CUELIGHT_SOCKET"] = str(desk.socket)
    daemon = desk.daemon()
    desk.run("report", "error", "--id", "kept")
    daemon.send_signal(signal.SIGSTOP)
    removal = json.dumps({"version": 1, "type": "report", "id": "kept", "state": None}).encode() + b"\n"
    send = f"import socket; s = socket.socket(socket.AF_UNIX); s.connect('{desk.socket}'); s.send({removal})"
    assert desk.spawn(sys.executable, "-c", send).wait() == 0
    daemon.send_signal(signal.SIGCONT)
    until(lambda: "must wait for its reply" in desk.daemon_log())
    desk.row(id="kept")


def over_ssh(desk, request):
    return request.getfixturevalue("ssh")


def through_a_shared_socket(desk, request):
    path = desk.home / "link/agents.sock"
    desk.spawn("cuelight", "share", "box", path)
    until(path.exists)
    return ["env", f"CUELIGHT_SOCKET={path}", "sh", "-c"]


def in_a_container_with_the_daemons_socket(desk, request):
    needs_linux("namespaces for processes")
    return [program("unshare"), "-rpf", "env", f"CUELIGHT_SOCKET={desk.socket}", "sh", "-c"]


@pytest.mark.parametrize("way", [over_ssh, through_a_shared_socket, in_a_container_with_the_daemons_socket])
@pytest.mark.slow
@on_a_real_desk
def test_another_machine_gets_only_its_own_rows_whatever_it_claims_to_be(desk, pad, way, request):
    desk.run("report", "error", "--id", "private-row")
    desk.run("report", "error", "--id", "private-row", env={"CUELIGHT_HOST": "other"})
    (desk.project / "pry.py").write_text(PRYING)
    start = way(desk, request)
    wait = "while [ ! -s pids ]; do sleep 0.05; done"
    prying = desk.spawn(*start, f"{wait}; {sys.executable} pry.py $(cat pids)")
    until(lambda: desk.running("sleep 0.05"))
    (desk.project / "pids").write_text(" ".join(str(each.pid) for each in desk.running("cuelight")))
    told, errors = prying.communicate(timeout=PATIENCE)
    assert prying.returncode == 0, errors
    assert "its-own" in told and not any(text in told for text in ("private-row", "cuelight/", "Launchpad"))
    rows = {(row["id"], row["host"]) for row in desk.rows()}
    assert rows - {("its-own", "box"), ("its-own", "container")} == {
        ("private-row", ""),
        ("private-row", "other"),
    }


@pytest.mark.slow
@on_a_real_desk
def test_a_containers_request_is_answered_through_a_restart(desk, pad, request):
    start = through_a_shared_socket(desk, request)
    desk.run("restart")
    desk.surface("launchpad-mini-mk3")
    asking = desk.spawn(*start, "CUELIGHT_HOST=box cuelight ask Deploy && cuelight status --json")
    pad.approve(desk.row(host="box", asking="Deploy")["scene"])
    assert json.loads(asking.communicate()[0])["surfaces"][0]["kind"] == "midi"


def test_a_socket_is_not_shared_from_the_daemons_own_folder(desk):
    done = desk.run("share", "box", desk.socket.with_name("other.sock"))
    assert done.returncode == 1 and "a folder of its own" in done.stderr


def test_a_sandboxed_command_still_reports_to_its_launchers_row(desk, daemon):
    needs_linux("namespaces for processes")
    script = f"{program('unshare')} -rpf cuelight report --progress 1/2; sleep 300"
    desk.spawn("cuelight", "run", "--", "sh", "-c", script)
    desk.row(host="", progress={"done": 1, "total": 2, "step": None})
