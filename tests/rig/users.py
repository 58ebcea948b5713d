"""A person at each real agent's terminal: what they type, and what they see there."""

import json
import sys

from tests.rig import agents
from tests.rig.desk import ROOT
from tests.rig.tmux import Terminal
from tests.rig.waiting import until


class User:
    kind: str
    ready: str  # on screen once a prompt can be typed
    dialog: str  # on screen while a command awaits approval
    flags = ()
    can_answer = True
    yes, escape, new, quit = "Enter", ("Escape",), "/clear", "/exit"
    slow, failing, plain = "mock:slow 300", "mock:error", "hello"

    def __init__(self, desk, **options):
        self.desk = desk
        self.model = getattr(agents, f"add_{self.kind}")(desk, **options)

    def launch(self, *options, before=()):
        return self.open(*before, "cuelight", self.kind, *options, *self.flags)

    def open(self, *command):
        self.terminal = Terminal(self.desk, *command, size=(160, 50))
        until(self.is_ready, patience=90, explain=self._all_that_is_known, poll=0.2)
        return self

    def _all_that_is_known(self):
        return f"{self.terminal.screen().rstrip()}\n{self.desk.status()}\n{self.desk.daemon_log()}"

    def is_ready(self):
        return self.is_followed() and self.ready in self.terminal.screen()

    def is_followed(self):
        """Whether Cuelight has heard from the agent itself, and not only from its launcher."""
        return any(row["kind"] == self.kind and "-" in row["id"] for row in self.desk.rows())

    def launcher(self):
        [process] = self.desk.running(f"cuelight {self.kind}", "cuelight")
        return process

    def row(self, **wanted):
        return self.desk.row(kind=self.kind, **wanted)

    def submit(self, text):
        self.terminal.submit(text)

    def fill_in(self, text):
        self.terminal.fill_in(text)

    def start_slow_turn(self):
        """Until the model has the prompt, Escape may only take that back, and interrupt no turn."""
        before = len(self.model.inputs)
        self.submit(self.slow)
        until(lambda: any(each in self.slow for each in self.model.inputs[before:] if each))
        self.row(state="running")

    def calling(self, *calls):
        return f"mock:tools {json.dumps(calls)}"

    def running(self, *commands):
        return self.calling(*map(self.shell, commands))

    def shell(self, command):
        return "bash", {"command": command, "description": "Scripted"}

    def say_yes(self, done):
        self.terminal.shows(self.dialog)
        self.terminal.insist(self.yes, done)

    def approve(self, pad, command, hold=False):
        """On the pad if it can, and else at the keyboard."""
        row = until(lambda: self._asking(command), explain=self.desk.rows)
        if self.can_answer:
            pad.approve(row["scene"], hold)
        else:
            self.say_yes(lambda: self.dialog not in self.terminal.screen())

    def start_afresh(self):
        """Between two tests, so that the second takes nothing on the screen for its own."""
        before = self.row()["id"]
        self.submit(self.new)
        self.await_new_conversation(before)

    def await_new_conversation(self, before):
        until(lambda: self.row()["id"] != before and self.is_ready(), explain=self.terminal.screen)

    def interrupt(self):
        def is_cancelled():
            return any(row["state"] == "cancelled" for row in self.desk.rows())

        self.terminal.insist(self.escape, is_cancelled)

    def _asking(self, command):
        rows = (row for row in self.desk.rows() if row["kind"] == self.kind)
        return next((row for row in rows if command in row["asking"]), None)


class CodexUser(User):
    kind, ready, dialog = "codex", " default · ", "Would you like to run"
    flags = ("-m", "mock-model")  # which has subagents
    unsupervised = ("--dangerously-bypass-approvals-and-sandbox",)  # with its usual model, which has patches
    takes_cues = True
    yes, new, quit, slow, failing = "y", "/new", "/quit", "hang", "fail"

    def start_afresh(self):
        """A subagent's dialog stays on the screen after the pad has answered it."""
        self.terminal.insist("Escape", lambda: self.dialog not in self.terminal.screen())
        super().start_afresh()

    def running(self, *commands):
        return f"calls {json.dumps([f'shell {command}' for command in commands])}"

    def saying(self, text):
        return f"says {json.dumps(text)}"

    def working(self, command, path, content, text):
        steps = [f"run {command}", f"write {json.dumps([str(path), content])}", self.saying(text)]
        return f"steps {json.dumps(steps)}"

    def delegating(self, prompt):
        return f"call multi_agent_v1.spawn_agent {json.dumps({'message': prompt})}"


class ClaudeUser(User):
    kind, ready, dialog = "claude", "❯", "Do you want to proceed?"  # noqa: RUF001
    flags = ("--permission-mode", "manual")
    unsupervised = (
        *("--permission-mode", "bypassPermissions"),
        *("--settings", '{"skipDangerousModePermissionPrompt": true}'),
    )
    takes_cues = True

    def __init__(self, desk):
        super().__init__(desk)
        desk.env["IS_SANDBOX"] = "1"  # It is root in its namespace, and root can bypass only in a sandbox.

    def stepping(self, *steps):
        return f"mock:steps {json.dumps(steps)}"

    def saying(self, text):
        return self.stepping(text)

    def working(self, command, path, content, text):
        write = "Write", {"file_path": str(self.desk.project / path), "content": content}
        return self.stepping(self.shell(command), write, text)

    def shell(self, command):
        return "Bash", super().shell(command)[1]

    def delegating(self, prompt):
        task = {"description": "Task", "prompt": prompt, "subagent_type": "general-purpose"}
        return self.calling(("Agent", task | {"run_in_background": False}))


class ScriptedUser(User):
    """Its model is a `CallingModel`."""

    def stepping(self, *steps):
        return f"mock:steps {json.dumps(steps)}"

    def saying(self, text):
        return self.stepping(text)

    def working(self, command, path, content, text):
        return self.stepping([self.shell(command)], [self.create(self.desk.project / path, content)], text)


class OpenCodeUser(ScriptedUser):
    kind, ready, dialog = "opencode", "Ask anything", "Permission required"
    escape, new = ("Escape", "Escape"), "/new"
    unsupervised, takes_cues = ("--auto",), True
    program, next_agent, answered_as_plan = agents.OPENCODE, "Tab", "▣  Plan"

    def create(self, path, content):
        return "write", {"filePath": str(path), "content": content}

    def is_followed(self):
        return True  # it has no conversation until its first prompt, and loads plugins before it draws

    def await_new_conversation(self, before):
        self.terminal.shows(self.ready)

    def delegating(self, prompt):
        return self.calling(("task", {"description": "Task", "prompt": prompt, "subagent_type": "general"}))


class OpenCode2User(OpenCodeUser):
    name, program = "opencode2", agents.OPENCODE_2
    next_agent, answered_as_plan = "BTab", "  Plan · mock · "

    def __init__(self, desk, **options):
        super().__init__(desk, program=self.program, **options)
        agents.write_json(desk.home / ".config/opencode/cli.json", {"animations": False})

    def shell(self, command):
        return "shell", {"command": command}

    def create(self, path, content):
        return "write", {"path": str(path), "content": content}

    def is_followed(self):
        return any(row["kind"] == self.kind and not row["unheard"] for row in self.desk.rows())

    def delegating(self, prompt):
        return self.calling(("subagent", {"description": "Task", "prompt": prompt, "agent": "general"}))


class CopilotUser(ScriptedUser):
    kind, ready, dialog = "copilot", "/ commands", "Do you want to run this command?"
    escape = ("Escape", "Escape")
    unsupervised, takes_cues = ("--allow-all",), True

    def create(self, path, content):
        return "create", {"path": str(path), "file_text": content}

    def start_afresh(self):
        """A new conversation costs it nearly as much as a launch, so its tests go on in the old one."""

    def fill_in(self, text):
        self.terminal.paste_until(text, lambda: self._has_typed(text))

    def submit(self, text):
        """An Enter may only take a suggestion, and it drops one that comes just after an interrupt."""
        self.fill_in(text)
        self.terminal.insist("Enter", lambda: not self._has_typed(text))

    def _has_typed(self, text):
        """Only the box has its mark in the first column, so a dialog never gets a second Enter."""
        box = "".join(self.terminal.screen().partition("\n❯")[2].split())  # noqa: RUF001
        return "".join(text.split()) in box or "[Paste" in box

    def delegating(self, prompt):
        task = {"name": "sub", "description": "Task", "prompt": prompt, "agent_type": "general-purpose"}
        return self.calling(("task", task))


class GeminiUser(ScriptedUser):
    kind, ready, dialog = "gemini", "Type your message", "Allow execution of"
    can_answer, quit = False, "/quit"
    unsupervised, takes_cues = ("--yolo",), False

    def __init__(self, desk, **options):
        super().__init__(desk, **options)
        assert desk.run("install", "gemini").returncode == 0

    def shell(self, command):
        return "run_shell_command", {"command": command}

    def create(self, path, content):
        return "write_file", {"file_path": str(path), "content": content}

    def submit(self, text):
        """It takes an Enter that follows a paste closely for a part of the paste."""
        self.terminal.shows(self.ready)
        self.terminal.fill_in(text)
        if text.startswith("/"):  # Enter takes the first suggestion, and the right one comes late.
            suggested = f"> {text} {text[1:]} "
            until(lambda: suggested in " ".join(self.terminal.screen().split()), explain=self.terminal.screen)
        signs = (self.ready, "● 1.", "Goodbye")  # an empty prompt, any dialog, or its end
        self.terminal.insist("Enter", lambda: any(sign in self.terminal.screen() for sign in signs))

    def delegating(self, prompt):
        return self.calling(("invoke_agent", {"agent_name": "generalist", "prompt": prompt}))


class ScriptingCodexUser(CodexUser):
    """Codex's usual model calls tools from JavaScript, and has one for patches."""

    flags = ()

    def __init__(self, desk):
        super().__init__(desk, extra="features.exec_permission_approvals = true")


class OpenCodeUserWithServers(OpenCodeUser):
    """It has our MCP server and one whose tools ask. Only edits and those tools need approval."""

    flags = ("--mcp",)

    def __init__(self, desk):
        server = {"type": "local", "command": [sys.executable, str(ROOT / "tests/rig/mcp_server.py")]}
        super().__init__(desk, permission={"edit": "ask", "files_*": "ask"}, mcp={"files": server})


class CopilotUserWithServer(CopilotUser):
    """It has our MCP server, and must ask before it leaves the project, even for a temporary folder."""

    flags = ("--mcp", "--disallow-temp-dir")


USERS = [CodexUser, ClaudeUser, OpenCodeUser, CopilotUser, GeminiUser]  # one of each kind
ALL_VERSIONS = [CodexUser, ClaudeUser, OpenCodeUser, OpenCode2User, CopilotUser, GeminiUser]
