"""How Codex gets into each situation."""

import json

from tests.rig.agents import write_json
from tests.rig.codex import READY, trust_hooks
from tests.rig.steps import offered
from tests.rig.tmux import Terminal
from tests.rig.waiting import until
from tests.test_agents.situations import UNTIL_GO, compacting_by, owns_up, shared


def a_dialog_at_the_start(user):
    folder = user.desk.home / "new"
    user.desk.spawn("git", "init", folder).wait()
    terminal = Terminal(user.desk, "cuelight", "codex", "-C", folder, user.plain)
    terminal.shows("Trust this folder?")
    yield
    terminal.insist("Enter", lambda: "Trust this folder?" not in terminal.screen())
    user.row(unread=True)


def a_dialog_of_its_own_in_a_turn(user):
    user.launch("--enable", "request_permissions_tool")
    user.submit(user.running("touch earlier"))
    user.say_yes((user.desk.project / "earlier").exists)
    user.row(unread=True)
    user.submit(f"call request_permissions {json.dumps({'permissions': {'network': {'enabled': True}}})}")
    user.terminal.shows("grant these permissions?")
    yield
    user.terminal.insist("d", lambda: "grant these permissions?" not in user.terminal.screen())


compacting = compacting_by("/compact")


@shared
def a_command_of_the_users_own(user):
    user.submit(f"!{UNTIL_GO}")
    yield
    (user.desk.project / "go").touch()
    user.row(unread=True)


def a_prompt_that_a_hook_refuses(user):
    hook = {"type": "command", "command": "echo Not today. >&2; exit 2"}
    write_json(user.desk.home / ".codex/hooks.json", {"hooks": {"UserPromptSubmit": [{"hooks": [hook]}]}})
    terminal = Terminal(user.desk, "cuelight", "codex")
    user.row(state="waiting_for_reply", message="Codex asks you to review hooks")
    trust_hooks(terminal)
    terminal.submit(user.plain)
    user.row(state="cancelled")
    yield


@shared
def a_turn_that_goes_on_by_itself(user):
    user.submit("/goal count")
    until(lambda: len(user.model.requests) > 5)
    yield
    user.model.is_stalled = True
    until(lambda: user.model.has_held_one)  # Between two turns, Escape would only pause the goal.
    user.interrupt()
    user.model.gate.set()


@shared
def a_conversation_out_of_sight(user):
    """After the first prompt, a hidden one names the chat."""
    user.model.holds_names = True
    user.submit(user.failing)
    user.row(state="error")
    user.model.gate.set()
    user.terminal.shows("A made-up name")
    yield


def two_terminals_on_one_server(user):
    terminals = {}
    for scene, name in enumerate(("first", "second"), 1):
        terminal = terminals[name] = Terminal(user.desk, "codex")
        until(lambda screen=terminal.screen: READY in screen(), patience=90, poll=0.2)
        user.row(scene=scene)
    for name, terminal in terminals.items():
        terminal.submit(f"shell touch {name}")
        offered(user.desk, f"touch {name}")
    yield


def a_new_conversation_with_no_launcher(user):
    assert user.desk.run("install", "codex").returncode == 0
    terminal = Terminal(user.desk, "codex")
    until(lambda: "Trust all" in terminal.screen(), patience=90, poll=0.2)  # the first start copies 400 MB
    trust_hooks(terminal)
    terminal.submit(user.plain)
    user.row(unread=True)
    terminal.submit("/clear")
    terminal.hides("Hello from the mock.")
    terminal.shows(READY)
    terminal.submit(user.failing)
    yield
    terminal.submit(user.quit)
    until(lambda: not user.desk.rows(), patience=20, explain=user.desk.rows)  # The server keeps it for 60 s.


@owns_up
def a_flag_that_leaves_cuelight_out(user):
    socket = user.desk.home / "theirs.sock"
    user.desk.spawn("codex", "app-server", "--listen", f"unix://{socket}")
    until(socket.exists)
    Terminal(user.desk, "cuelight", "codex", "--remote", f"unix://{socket}", "shell ls").shows(user.dialog)
    assert "`--remote`" in user.row()["unheard"]
    yield
