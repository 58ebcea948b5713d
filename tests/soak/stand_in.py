"""Plays an agent, an MCP client or a task. It writes down what it asked and what it was told."""

import json
import os
import random
import signal
import subprocess
import sys
import time
import tomllib
from contextlib import suppress
from itertools import count, islice, takewhile
from pathlib import Path

from tests.rig.waiting import until
from tests.soak.tally import PATIENT, TIMEOUT, write_down

NAME = Path.cwd().name
IS_PATIENT = NAME.startswith(PATIENT)
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
chance = random.Random(os.environ["SOAK_SEED"] + NAME)


def commands(name=NAME):
    if IS_PATIENT:
        yield from takewhile(
            lambda _: not Path("enough").exists(), (f"echo {name}/{each}" for each in count())
        )
        return
    for number in range(chance.randint(15, 50)):
        yield f"{'rm -rf' if chance.random() < 0.05 else 'echo'} {name}/{number}"


def patience():
    """Sometimes the keyboard is first, just as a finger may be on its way."""
    if IS_PATIENT:
        return 86_400
    return chance.uniform(0.3, 0.9) if chance.random() < 0.2 else None


def show_status(status):
    """As Claude Code does in a terminal. Its hooks outlast a daemon only while this says that it waits."""
    fields = {
        "pid": os.getpid(),
        "sessionId": NAME,
        "status": status,
        "waitingFor": "permission prompt" if status == "waiting" else None,
        "statusUpdatedAt": time.time_ns() // 10**6,
    }
    path = Path.home() / f".claude/sessions/{os.getpid()}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_suffix(".draft").write_text(json.dumps(fields))
    path.with_suffix(".draft").replace(path)


def once_it_is_there(path):
    """A cleaner may just have been."""

    def read():
        with suppress(FileNotFoundError):
            return path.read_text()

    return until(read)


class Helper:
    """Passes events to the mod's child as the mod does, and starts another if that has died."""

    def __init__(self, plugin):
        module = once_it_is_there(plugin / "hooks/commands.js")
        self._command, self._child = json.loads(module.partition("helper = ")[2]), None

    def has_taken(self, payload, variables):
        self._child = self._child or subprocess.Popen(self._command, env=variables, **PIPES)
        with suppress(BrokenPipeError):
            os.write(
                self._child.stdin.fileno(), f"1 {time.time_ns() // 10**6} {json.dumps(payload)}\n".encode()
            )
            if self._child.stdout.readline():
                return True
        self._child.communicate()
        self._child = None
        return False


def through_hooks(command, helper=None):
    def hook(event, **fields):
        payload = {"hook_event_name": event, "session_id": NAME, "cwd": os.getcwd()} | fields
        wait = patience() if event == "PermissionRequest" else None
        variables = os.environ | {"CLAUDE_PID": str(os.getpid())}
        if helper:  # It is Claude Code in a terminal.
            variables |= {"CLAUDE_CODE_ENTRYPOINT": "cli", "CLAUDE_CODE_SESSION_ATTENDED": "1"}
            show_status("waiting" if event == "PermissionRequest" else "busy")
            wait = wait or 2 * TIMEOUT  # a free request has no deadline, so the keyboard must end it
            if event == "PostToolUse" and helper.has_taken(payload, variables):
                return ""
        process = subprocess.Popen(command, shell=True, env=variables, start_new_session=True, **PIPES)
        try:
            return process.communicate(json.dumps(payload), wait)[0]
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            return process.communicate()[0]

    hook("SessionStart")
    for number, text in enumerate(commands()):
        if number % 5 == 0:
            hook("UserPromptSubmit")
        call = {"tool_name": "Bash", "tool_input": {"command": text}}
        write_down("asked", text)
        outputs = hook("PermissionRequest", **call).splitlines()
        for output in outputs:
            write_down("told", text, json.loads(output)["hookSpecificOutput"]["decision"]["behavior"])
        write_down("returned", text)
        hook("PostToolUse", **call)
        time.sleep(0 if outputs else chance.uniform(0, 0.4))
    hook("SessionEnd")


def through_plugin(module, options=None):
    steps = [(text, patience() or TIMEOUT) for text in islice(commands(), 500)]
    script = Path(__file__).with_suffix(".mjs")
    os.execv(os.environ["SOAK_NODE"], ["node", script, json.dumps(steps), module, json.dumps(options)])


def through_mcp():
    """Its options lie under the pads for Approve and Reject. It ends with its server, as the tools would."""

    def call(method, params):
        message = {"jsonrpc": "2.0", "id": next(numbers), "method": method, "params": params}
        os.write(server.stdin.fileno(), f"{json.dumps(message)}\n".encode())
        return next(
            each["result"] for each in map(json.loads, server.stdout) if each.get("id") == message["id"]
        )

    server, numbers = subprocess.Popen(["cuelight", "mcp"], **PIPES), count()
    with suppress(BrokenPipeError, StopIteration):
        client = {"name": "stand-in", "version": "1"}
        call("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
        os.write(server.stdin.fileno(), b'{"jsonrpc": "2.0", "method": "notifications/initialized"}\n')
        for text in (f"choose {NAME}/{number}" for number in range(10)):
            write_down("asked", text)
            question = {"question": text, "options": ["first", "allow", "third", "deny"]}
            said = call("tools/call", {"name": "ask_user", "arguments": question})["content"][0]["text"]
            if said.startswith("The user answered"):
                write_down("told", text, said.split()[-1])
            else:
                time.sleep(chance.uniform(0, 0.8))
            write_down("returned", text)
    server.communicate()


def task():
    def stopped(*_):
        write_down("told", NAME, "stop")
        os._exit(1)  # An exception would print a traceback if the signal came while Python was ending.

    signal.signal(signal.SIGTERM, stopped)
    write_down("asked", NAME)
    with suppress(BrokenPipeError):  # Its launcher may have been killed.
        os.write(1, json.dumps({"type": "thread.started", "thread_id": NAME}).encode() + b"\n")
    time.sleep(TIMEOUT)


def main():
    match sys.argv[1:]:
        case [] if Path(sys.argv[0]).name == "opencode":
            [[folder, options]] = json.loads(os.environ["OPENCODE_CONFIG_CONTENT"])["plugin"]
            through_plugin(f"{folder}/index.js", options)
        case ["--plugin", plugin]:
            Path("plugin.mjs").write_text(once_it_is_there(Path(plugin)))
            through_plugin(Path("plugin.mjs").resolve())
        case ["--mcp"]:
            through_mcp()
        case ["--version"]:
            print("codex-cli 0.177.3")
        case ["exec", *_]:
            task()
        case ["app-server", *_, address]:
            from tests.soak.stand_in_server import serve

            serve(Path(address.removeprefix("unix://")))
            if "--listen" in sys.argv:  # Its launcher would start it again.
                Path("served").touch()
                signal.pause()
        case ["--remote", *_]:
            while not Path("served").exists():
                time.sleep(0.2)
        case ["-c", flag, *_]:
            through_hooks(tomllib.loads(flag)["hooks"]["SessionStart"][0]["hooks"][0]["command"])
        case [flag, _] if flag.startswith("--plugin-dir="):
            plugin = Path(flag.partition("=")[2])
            hooks = json.loads(once_it_is_there(plugin / "hooks/hooks.json"))
            through_hooks(hooks["hooks"]["SessionStart"][0]["hooks"][0]["command"], Helper(plugin))
        case ["--installed", command]:
            through_hooks(command)
