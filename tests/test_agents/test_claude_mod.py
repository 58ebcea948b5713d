"""The real Claude Code tells of its tool calls through our mod and its child, or else through hooks."""

import json
import shutil
import socketserver
import threading
import time
from contextlib import suppress
from types import SimpleNamespace

import psutil
import pytest

from hooks.claude.plugin import TOOL_EVENTS, plugins
from hooks.claude.stop import REPLIES
from hooks.decoding.relay_context import read_context
from hooks.registry import adapter_for
from tests.rig.agents import CLAUDE, write_json
from tests.rig.tmux import Terminal
from tests.rig.users import ClaudeUser
from tests.rig.waiting import PATIENCE, until

ONE_CALL = ["PreToolUse", "PostToolUse", "PostToolBatch"]


class Hook(socketserver.StreamRequestHandler):
    def handle(self):
        sizes = json.loads(self.rfile.readline())
        context = read_context(self.rfile.read(sizes["context"]))
        event = json.loads(self.rfile.read(sizes["payload"]))
        name = event["hook_event_name"]
        if name in (*TOOL_EVENTS, "PermissionRequest"):
            self.server.heard.append(SimpleNamespace(name=name, event=event, context=context, at=time.time()))
            if self.server.is_frozen:
                self.rfile.read()
                return
        self.wfile.write(f"={self.server.replies.get(name, '')}\n".encode())


class Claude(ClaudeUser):
    """It has a launcher's plugins, and in the daemon's place a server that records each call's events."""

    def __init__(self, desk):
        super().__init__(desk)
        self.socket = desk.home / "recorder.sock"
        self.server = desk.enter_context(socketserver.ThreadingUnixStreamServer(str(self.socket), Hook))
        self.server.daemon_threads, self.server.is_frozen, self.server.replies = True, False, {}
        self.heard = self.server.heard = []
        threading.Thread(target=self.server.serve_forever, args=(0.05,), daemon=True).start()
        desk.callback(self.server.shutdown)
        self.file = desk.project / "file"
        self.file.write_text("text")
        self.read = "Read", {"file_path": str(self.file)}

    def command(self, has_mod=True):
        hooks = adapter_for("claude").module("install").definitions(self.socket, None, True)
        folders = [self.desk.home / name for name in ("main", "fallback")]
        launch = SimpleNamespace(label="", mcp_server=None, hooks=lambda label: hooks)
        for folder, files in zip(folders, plugins(launch), strict=True):
            for name, text in files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_text(text if has_mod else text.replace('"./mod.js"', ""))
        return "claude", *(f"--plugin-dir={folder}" for folder in folders), *self.flags

    def start(self, *flags, has_mod=True):
        self.terminal = Terminal(self.desk, *self.command(has_mod), *flags)
        self.terminal.shows(self.ready)

    def turn(self, *calls):
        """Returns the events of these calls, which are made at once."""
        self.heard.clear()
        asked = len(self.model.inputs)
        self.submit(self.calling(*calls))
        until(lambda: "PostToolBatch" in names(self.heard) and len(self.model.inputs) > asked + 1)
        self.terminal.hides("esc to interrupt")
        return self.heard.copy()

    def child(self):
        (process,) = self.desk.running("claude/mod_helper.py")
        return process


@pytest.fixture
def claude(desk):
    return Claude(desk)


def names(heard):
    return [each.name for each in heard]


def senders(heard):
    return {each.context.pid for each in heard}


def manage(desk):
    """Gives Claude Code an /etc of its own, in which there are managed settings."""
    etc = desk.home / "etc"
    write_json(etc / "claude-code/managed-settings.json", {"cleanupPeriodDays": 30})
    shutil.copy("/etc/passwd", etc)
    private = f"""unshare -m sh -c 'mount --bind {etc} /etc && exec "$0" "$@"' {CLAUDE}"""
    (desk.bin / "claude").write_text((desk.bin / "claude").read_text().replace(str(CLAUDE), private))


@pytest.mark.parametrize("where", ["with the mod", "without the mod", "under managed settings"])
def test_each_event_comes_once_and_in_order(desk, claude, where):
    if where == "under managed settings":
        manage(desk)
    allow = {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}
    claude.server.replies["PermissionRequest"] = json.dumps({"hookSpecificOutput": allow})
    claude.start(has_mod=where != "without the mod")
    heard = claude.turn(claude.shell("touch x; exit 3"), claude.read)
    assert names(heard) == ["PreToolUse", "PermissionRequest", "PostToolUseFailure", *ONE_CALL]
    before, request, failure, read, result, _ = (each.event for each in heard)
    for field in "session_id", "cwd", "tool_name", "tool_input":
        assert before[field] == request[field] == failure[field]
    assert before["tool_use_id"] == failure["tool_use_id"] != read["tool_use_id"] == result["tool_use_id"]
    assert result["tool_response"]["file"]["content"] == "text" and "agent_id" not in before
    assert len(senders(heard)) == (2 if where == "with the mod" else 6)
    assert len({(each.context.launched, each.context.variable("CLAUDE_PID")) for each in heard}) == 1
    assert "hook" not in claude.terminal.screen().replace("PermissionRequest hook", "")


def test_a_subagents_calls_name_it(claude):
    claude.start()
    claude.submit(claude.delegating(claude.calling(claude.read)))
    until(lambda: names(claude.heard).count("PostToolBatch") == 2)
    (started,) = (each.event for each in claude.heard if "agentId" in each.event.get("tool_response", ()))
    agent_id = started["tool_response"]["agentId"]
    assert names(each for each in claude.heard if each.event.get("agent_id") == agent_id) == ONE_CALL


@pytest.mark.parametrize("mode", ["manual", "bypassPermissions"])
def test_a_script_on_another_host_is_heard_and_leaves_no_child(desk, claude, mode):
    command = claude.command()[:3]
    tunnel = claude.socket.rename(desk.home / "tunnel.sock")
    env = {"CUELIGHT_HOST": "far", "CUELIGHT_SOCKET": str(tunnel), "IS_SANDBOX": "1"}
    script = desk.spawn(*command, "--permission-mode", mode, "-p", claude.calling(claude.read), env=env)
    assert script.communicate("", PATIENCE * 2) == ("Done.\n", "")
    assert names(claude.heard) == ONE_CALL and len(senders(claude.heard)) == 1
    assert {each.context.variable("CUELIGHT_HOST") for each in claude.heard} == {"far"}
    until(lambda: not desk.running("claude/mod_helper.py"))


def test_it_goes_on_after_clear_and_a_reload(claude):
    claude.start()
    first = claude.turn(claude.read)
    claude.submit("/clear")
    claude.terminal.hides("Done.")
    second = claude.turn(claude.read)
    assert len({each.event["session_id"] for each in second} - {first[0].event["session_id"]}) == 1
    assert first[0].event["session_id"] != second[0].event["session_id"]
    claude.submit("/reload-plugins")
    claude.terminal.shows("Reloaded")
    third = claude.turn(claude.read)
    assert names(second) == names(third) == ONE_CALL and senders(third) == {claude.child().pid}


@pytest.mark.parametrize("mishap", ["kill", "suspend"])
def test_a_child_that_fails_is_replaced_and_no_event_is_lost(claude, mishap):
    claude.start()
    claude.turn(claude.read)
    getattr(old := claude.child(), mishap)()
    heard = claude.turn(claude.read)
    assert names(heard) == ONE_CALL and heard[-1].context.pid == claude.child().pid != old.pid


def test_a_result_that_a_killed_child_had_taken_is_sent_again(desk, claude):
    claude.start("--allowedTools", "Bash")
    claude.submit(claude.running("until [ -e go ]; do sleep 0.1; done"))
    until(lambda: desk.running("until [ -e go ]") and claude.heard)
    (old := claude.child()).suspend()
    (desk.project / "go").touch()
    claude.terminal.shows("Done.")
    with suppress(psutil.NoSuchProcess):  # The mod may have killed it by now.
        old.kill()
    until(lambda: "PostToolBatch" in names(claude.heard))
    assert names(claude.heard) == ONE_CALL


def test_the_child_ends_with_a_killed_claude(desk, claude):
    claude.start()
    claude.turn(claude.read)
    claude.child().parent().kill()
    until(lambda: not desk.running("claude/mod_helper.py"))


def test_parallel_calls_wait_for_a_frozen_daemon_together(claude):
    claude.start()
    claude.server.is_frozen = True
    heard = claude.turn(*[claude.read] * 8)
    assert len(heard) == 17 and heard[-1].at - heard[0].at < 8  # One after another, they would take 16 s.


def test_without_a_daemon_tools_run_and_the_next_daemon_hears(desk, claude):
    claude.start("--allowedTools", "Bash")
    away = claude.socket.rename(desk.home / "away.sock")
    claude.submit(claude.running("touch x"))
    claude.terminal.shows("Done.")
    assert (desk.project / "x").exists()
    away.rename(claude.socket)
    assert senders(claude.turn(claude.read)) == {claude.child().pid}


def test_an_event_that_is_too_long_for_the_child_keeps_its_place(desk, claude):
    claude.start("--allowedTools", "Write")
    claude.submit(f"mock:write 1100000 {desk.project / 'large'}")
    until(lambda: "PostToolBatch" in names(claude.heard))
    assert (
        names(claude.heard) == ONE_CALL and len(claude.heard[0].event["tool_input"]["content"]) == 1_100_000
    )


@pytest.mark.parametrize("event", ["PreToolUse", "PostToolBatch"])
def test_either_reply_for_stop_ends_the_turn_and_the_first_skips_the_tool(desk, claude, event):
    claude.server.replies = {event: json.dumps(REPLIES[event])}
    claude.start("--allowedTools", "Bash")
    claude.submit(f"mock:steps {json.dumps([claude.shell('touch x')] * 5)}")
    until(lambda: event in names(claude.heard))
    claude.terminal.hides("esc to interrupt")
    assert (desk.project / "x").exists() == (event == "PostToolBatch")
    assert names(claude.heard).count("PreToolUse") <= (2 if event == "PostToolBatch" else 1)


def test_a_background_job_has_a_child_of_its_own(desk, claude):
    job = desk.spawn(*claude.command(), "--bg", claude.calling(claude.read))
    job.communicate("", PATIENCE * 2)
    until(lambda: "PostToolBatch" in names(claude.heard), patience=PATIENCE * 2)
    assert names(claude.heard) == ONE_CALL and senders(claude.heard) == {claude.child().pid}
    assert claude.heard[0].context.variable("CLAUDE_JOB_DIR")
