"""A user's machine: a scratch home, a cleared environment, and the installed `cuelight` command."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path

import psutil

from hooks.processes import INSISTENT, end_trees, is_alive
from hooks.registry import adapter_for
from tests.rig.pads import Pad, on_jack, on_socket
from tests.rig.system import ON_MACOS
from tests.rig.waiting import PATIENCE, until

ROOT = Path(__file__).parents[2]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}

_numbers = count()


class Desk(ExitStack):
    def __init__(self, jack=None, command=None):
        super().__init__()
        self.home = Path(tempfile.mkdtemp(prefix="desk", dir="/tmp")).resolve()  # short, for socket paths
        self.callback(shutil.rmtree, self.home, ignore_errors=True)
        self.project, self.bin, self.midi, run = (
            self.home / name for name in ("project", "bin", "midi", "run")
        )
        for folder in self.project, self.bin, self.midi, run:
            folder.mkdir(mode=0o700)
        self.socket = run / "cuelight/agents.sock"
        self.config, self.state = self.home / ".config/cuelight", self.home / ".local/state/cuelight"
        (self.bin / "cuelight").symlink_to(command or Path(sys.executable).with_name("cuelight"))
        self.env = {
            "HOME": str(self.home),
            "PATH": f"{self.bin}:/usr/bin:/bin",
            "XDG_RUNTIME_DIR": str(run),
            "XDG_CONFIG_HOME": str(self.config.parent),
            "XDG_STATE_HOME": str(self.state.parent),
            "TERM": "xterm-256color",
            "LANG": "en_US.UTF-8" if ON_MACOS else "C.UTF-8",
            "SHELL": "/bin/sh",
        }
        backend = {"MIDO_BACKEND": "socket_midi", "PYTHONPATH": str(ROOT / "tests/rig/backend")}
        self.env |= jack or backend | {"SOCKET_MIDI": str(self.midi)}
        self._cable = on_jack if jack else partial(on_socket, self.midi)
        self._started = []
        self.callback(self._end_processes)

    def lengthen_socket(self, length):
        """On a Mac, the user's name is a part of that path."""
        run = self.home / ("run" + "n" * (length - len(str(self.socket))))
        run.mkdir(mode=0o700)
        self.socket, self.env["XDG_RUNTIME_DIR"] = run / "cuelight/agents.sock", str(run)

    def use_tcp_cables(self):
        self._cable = partial(on_socket, self.midi, over_tcp=True)

    def hold_port(self, pad):
        """As another Windows program does, until the result is closed."""
        link = socket.create_connection(("127.0.0.1", int((self.midi / pad.device.readable).read_text())))
        link.sendall(b"listen\n")
        assert link.recv(16) == b"open\n"
        return link

    def settings(self, text):
        self.config.mkdir(parents=True, exist_ok=True)
        (self.config / "settings.toml").write_text(text)

    def beside(self, job, *arguments, **options):
        """For a call that blocks until the daemon has done something."""
        return job(*arguments, **options)

    def change_settings(self, text):
        """Returns once the running daemon goes by them."""
        before = self.daemon_log().count("The new settings")
        self.settings(text)
        until(lambda: self.daemon_log().count("The new settings") > before, explain=self.daemon_log)

    def script(self, name, text):
        (self.bin / name).unlink(missing_ok=True)  # it may be a link to a real program
        (self.bin / name).write_text(f"#!/bin/sh\n{text}\n")
        (self.bin / name).chmod(0o755)

    def spawn(self, *command, env=None, **options):
        options = {"cwd": self.project, "start_new_session": True} | PIPES | options
        process = subprocess.Popen(list(map(str, command)), env=self.env | (env or {}), **options)
        self._started.append(process)
        return process

    def run(self, *arguments, input="", **options):
        process = self.spawn("cuelight", *arguments, **options)
        output, errors = process.communicate(input, PATIENCE * 2)
        assert "Traceback" not in errors, errors
        return subprocess.CompletedProcess(arguments, process.returncode, output, errors)

    def type(self, *arguments, env=None):
        """Runs it as a person would: from a terminal, and below no agent that may be running these tests."""
        keyboard, terminal = os.openpty()
        ending = self.home / f"exit-{next(_numbers)}"
        detached = 'while kill -0 $$ 2>/dev/null; do sleep 0.01; done; cuelight "$@" <&3 3<&-; echo $? >"$0"'
        with open(keyboard, "wb"), open(terminal, "rb"):
            script = f"exec 3<&0; ({detached}) &"
            process = self.spawn("sh", "-c", script, ending, *arguments, env=env, stdin=terminal)
            process.wait()
            output, errors = process.communicate(timeout=PATIENCE * 2)
        assert "Traceback" not in errors, errors
        return subprocess.CompletedProcess(arguments, int(ending.read_text()), output, errors)

    def daemon(self, *arguments, **options):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = self.spawn("cuelight", "daemon", *arguments, **quiet | options)
        until(self.status, explain=self.daemon_log)
        return process

    def pad(self, model="launchpad-mini-mk3", wait=True):
        pad = Pad(self, self._cable, model).plug()
        self.callback(pad.unplug)
        if wait:
            self.surface(model)
        return pad

    def surface(self, model):
        until(lambda: model in self.surfaces(), explain=self.daemon_log)

    def surfaces(self):
        return [surface["profile"] for surface in (self.status() or {}).get("surfaces", [])]

    def connect(self, **hello):
        link = socket.socket(socket.AF_UNIX)
        with link:
            link.settimeout(PATIENCE)
            link.connect(str(self.socket))
            if hello:  # even an empty send fails once the daemon has turned the connection away
                link.sendall(json.dumps({"version": 1} | hello).encode() + b"\n")
            return link.makefile("rwb")

    def status(self):
        with suppress(OSError, ValueError), self.connect(type="status") as link:
            return json.loads(link.readline())

    def rows(self):
        return until(self.status)["sessions"]

    def row(self, **wanted):
        def find():
            return next((row for row in self.rows() if wanted.items() <= row.items()), None)

        return until(find, explain=lambda: f"{self.rows()}\n{self.daemon_log()}")

    @contextmanager
    def watching(self, see):
        """Shows `see` the rows again and again, for a state that must not appear even for a moment."""
        is_over = threading.Event()

        def watch():
            while not is_over.wait(0.02):
                see(self.rows())

        with ThreadPoolExecutor(1) as pool:
            watcher = pool.submit(watch)
            try:
                yield
            finally:
                is_over.set()
            watcher.result()

    def no_rows(self):
        until(lambda: not self.rows(), explain=self.rows)

    def left_up(self, **wanted):
        """Waits for a row whose agent has gone, and which has something to see. It must offer nothing."""
        row = self.row(leased=False, cues=[], **wanted)  # Those go within a second of the agent.
        assert row["needs"] in ("failure", "result"), row
        assert (row["requests"], row["asking"], row["unheard"]) == ([], "", None), row
        return row

    def only_a_death(self, cause=""):
        row = self.left_up(state="error", needs="failure")
        assert row["message"].startswith(f"died in mid-turn: {cause}") and len(self.rows()) == 1, self.rows()
        return row

    def see_off(self, **wanted):
        """Reads what such a row has to show, and waits the few seconds until it has gone."""
        row = self.left_up(**wanted)
        assert self.run("show", row["row"]).returncode == 0
        until(lambda: all(each["id"] != row["id"] for each in self.rows()), explain=self.rows)

    def daemon_log(self):
        path = self.state / "daemon.log"
        return path.read_text() if path.exists() else ""

    def presses(self):
        """How many the decision log has. Each is written before its agent hears of it."""
        path = self.state / "decisions.jsonl"
        return path.read_bytes().count(b'"ending":"chosen"') if path.is_file() else 0

    def decisions(self, count):
        """Waits for that many, and for word of each one's delivery."""

        def read():
            path = self.state / "decisions.jsonl"
            lines = path.read_text().split("\n")[:-1] if path.exists() else []
            is_settled = not any('"delivered":null ' in line for line in lines)
            return is_settled and len(lines) >= count and [json.loads(line) for line in lines]

        return until(read)

    def hook_command(self, kind, timeout=None, launched=False):
        definitions = adapter_for(kind).module("install").definitions(self.socket, timeout, launched)
        return definitions["hooks"]["Stop"][0]["hooks"][0]["command"]

    def hook(self, kind, event, session="s1", timeout=None, launched=False, env=None, **fields):
        """Starts the real relay, as an agent would. All but a request are waited for."""
        payload = {"hook_event_name": event, "session_id": session, "cwd": f"/work/{session}"} | fields
        process = self.spawn("sh", "-c", self.hook_command(kind, timeout, launched), env=env)
        process.stdin.write(json.dumps(payload))
        process.stdin.close()
        process.stdin = None
        return process if event == "PermissionRequest" else printed(process)

    def request(self, kind, command, session="s1", **options):
        tool = {"tool_name": "Bash", "tool_input": {"command": command}}
        return self.hook(kind, "PermissionRequest", session, **tool, **options)

    def processes(self):
        """All that were started from this desk."""
        found = []
        for pid in filter(self._may_have_started, psutil.pids()):
            with suppress(psutil.Error):
                if self._has_started(process := psutil.Process(pid)) and is_alive(process):
                    found.append(process)
        return found

    def _may_have_started(self, pid):
        """On Linux this rules out most processes, at a fraction of psutil's cost."""
        with suppress(OSError), open(f"/proc/{pid}/environ", "rb", 0) as environment:
            return bytes(self.home) in environment.readall()
        return ON_MACOS

    def _has_started(self, process):
        if home := process.environ().get("HOME"):
            return home == str(self.home)
        return ON_MACOS and Path(process.cwd()).is_relative_to(self.home)  # it can hide an environment

    def running(self, text, name=""):
        """Any of them may end while we look. A child reads like its parent until it starts its program."""
        found = []
        for process in self.processes():
            with suppress(psutil.Error):
                words = process.cmdline()
                if text in " ".join(words) and process.name().startswith(name):
                    found.append((process, process.ppid(), words))
        words_of = {process.pid: words for process, _, words in found}
        return [process for process, parent, words in found if words_of.get(parent) != words]

    def midi_process(self):
        return until(lambda: self.running("-m surface.midi"))[0]

    def _end_processes(self):
        processes = self.processes()
        for process in processes:
            with suppress(psutil.Error):
                process.resume()
        end_trees(processes, INSISTENT)
        for process in self._started:
            with suppress(OSError), process:
                process.kill()


def printed(hook):
    output, errors = hook.communicate(timeout=PATIENCE)
    assert (hook.returncode, errors) == (0, "")
    return json.loads(output) if output else None


def decision(hook):
    output = printed(hook)
    return output and output["hookSpecificOutput"]["decision"]["behavior"]
