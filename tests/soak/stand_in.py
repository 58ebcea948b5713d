"""Plays `codex`, `claude` or a task. It writes down what it asked and what it was told."""

import json
import os
import random
import signal
import subprocess
import sys
import time
import tomllib
from itertools import count, takewhile
from pathlib import Path

from tests.soak.tally import PATIENT, TIMEOUT, write_down

NAME = Path.cwd().name
IS_PATIENT = NAME.startswith(PATIENT)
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
        "statusUpdatedAt": time.time_ns() // 10**6,
    }
    path = Path.home() / f".claude/sessions/{os.getpid()}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_suffix(".draft").write_text(json.dumps(fields))
    path.with_suffix(".draft").replace(path)


def through_hooks(command, has_dialogs=False):
    def hook(event, **fields):
        payload = {"hook_event_name": event, "session_id": NAME, "cwd": os.getcwd()} | fields
        wait = patience() if event == "PermissionRequest" else None
        variables = os.environ | {"CLAUDE_PID": str(os.getpid())}
        if has_dialogs:
            variables |= {"CLAUDE_CODE_ENTRYPOINT": "cli", "CLAUDE_CODE_SESSION_ATTENDED": "1"}
            show_status("waiting" if event == "PermissionRequest" else "busy")
            wait = wait or 2 * TIMEOUT  # a free request has no deadline, so the keyboard must end it
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        process = subprocess.Popen(command, shell=True, env=variables, start_new_session=True, **pipes)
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


def task():
    def stopped(*_):
        write_down("told", NAME, "stop")
        sys.exit(1)

    signal.signal(signal.SIGTERM, stopped)
    write_down("asked", NAME)
    print(json.dumps({"type": "thread.started", "thread_id": NAME}), flush=True)
    time.sleep(TIMEOUT)


def main():
    match sys.argv[1:]:
        case ["--version"]:
            print("codex-cli 0.177.3")
        case ["exec", *_]:
            task()
        case ["app-server", *_, address]:
            from tests.soak.stand_in_server import serve

            serve(Path(address.removeprefix("unix://")))
        case ["--remote", address, *_]:
            while os.path.exists(address.removeprefix("unix://")):
                time.sleep(0.2)
        case ["-c", flag, *_]:
            through_hooks(tomllib.loads(flag)["hooks"]["SessionStart"][0]["hooks"][0]["command"])
        case [flag, _] if flag.startswith("--plugin-dir="):
            hooks = json.loads(Path(flag.partition("=")[2], "hooks/hooks.json").read_text())
            through_hooks(hooks["hooks"]["SessionStart"][0]["hooks"][0]["command"], has_dialogs=True)
        case ["--installed", command]:
            through_hooks(command)
