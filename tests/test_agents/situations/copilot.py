"""How to bring Copilot CLI into each situation."""

import json
import sys

from tests.rig.agents import write_json
from tests.rig.desk import ROOT
from tests.rig.steps import files
from tests.rig.waiting import until
from tests.test_agents.situations import UNTIL_GO, cannot_arise, shared

two_terminals_on_one_server = cannot_arise("Each terminal is a process of its own, which has no server.")


def add_hooks(user, **commands):
    hooks = {event: [{"type": "command", "bash": command}] for event, command in commands.items()}
    write_json(user.desk.home / ".copilot/hooks/mine.json", {"version": 1, "hooks": hooks})


def open_with_hooks_alone(user, *flags):
    assert user.desk.run("install", "copilot").returncode == 0
    user.is_followed = lambda: True
    return user.open("copilot", *flags)


def a_dialog_at_the_start(user):
    write_json(user.desk.home / ".copilot/config.json", {})
    user.is_ready = lambda: "Do you trust" in user.terminal.screen()
    user.launch("--mode", "autopilot", "--max-autopilot-continues=0", "-i", user.plain)
    yield
    user.row(asking="Trust this folder?")
    user.terminal.insist("Enter", lambda: not user.is_ready())
    user.terminal.shows("Enable autopilot mode")
    until(user.is_followed)
    user.row(asking="Allow everything for autopilot?")
    user.terminal.insist("Enter", lambda: "Enable autopilot mode" not in user.terminal.screen())


def a_dialog_of_its_own_in_a_turn(user):
    """An MCP server asks to use the model."""
    server = {"command": sys.executable, "args": [str(ROOT / "tests/rig/sampling_server.py")], "tools": ["*"]}
    write_json(user.desk.home / ".copilot/mcp-config.json", {"mcpServers": {"sampler": server}})
    user.launch("--allow-tool=sampler").submit(user.running("touch earlier"))
    user.say_yes(lambda: files(user.desk))
    user.row(unread=True)
    user.submit(user.calling(("sampler-think", {})))
    user.terminal.shows("approve this request")
    yield
    user.terminal.insist("Escape", lambda: "approve this request" not in user.terminal.screen())


@shared
def compacting(user):
    user.submit(user.plain)
    until(lambda: user.model.requests)
    user.row(state="idle", unread=True)
    user.model.is_stalled = True
    user.submit("/compact")
    yield
    user.model.gate.set()


@shared
def a_command_of_the_users_own(user):
    user.terminal.keys("!")
    user.terminal.fill_in(UNTIL_GO)
    user.terminal.insist("Enter", lambda: "Executing" in user.terminal.screen())
    yield
    user.row(activity=UNTIL_GO)
    (user.desk.project / "go").touch()


def a_prompt_that_a_hook_refuses(user):
    add_hooks(user, UserPromptSubmit=f"echo '{json.dumps({'decision': 'block', 'reason': 'Not that'})}'")
    user.launch().submit(user.plain)
    user.row(state="error", message="Not that")
    yield


def a_turn_that_goes_on_by_itself(user):
    """The first continuation passes, and the model keeps the second waiting."""
    add_hooks(user, Stop="echo >> turns; [ $(wc -l < turns) != 2 ] || until [ -e go ]; do sleep 0.1; done")
    user.launch("--autopilot", "--max-autopilot-continues=2", "--allow-all").submit(user.plain)
    turns = user.desk.project / "turns"
    until(lambda: turns.exists() and turns.read_text() == "\n\n")
    user.model.is_stalled = True
    (user.desk.project / "go").touch()
    yield
    user.model.gate.set()
    user.row(unread=True)


def a_conversation_out_of_sight(user):
    """After `/new`, the old conversation works on."""
    user.launch().submit("mock:late []")
    until(lambda: "late" in user.model.inputs)
    before = user.row()["id"]
    user.submit("/new")
    until(lambda: user.row(scene=1)["id"] != before, explain=user.terminal.screen)
    user.submit(user.failing)
    user.row(scene=1, state="error")
    user.model.gate.set()
    user.row(id=before, unread=True)
    yield


def a_new_conversation_with_no_launcher(user):
    open_with_hooks_alone(user).submit(user.plain)
    user.row(unread=True)
    user.submit(user.new)
    user.terminal.hides("Done.")
    user.submit(user.failing)
    yield


def a_flag_that_leaves_cuelight_out(user):
    user.launch("--no-experimental").submit(user.running("touch never"))
    yield
