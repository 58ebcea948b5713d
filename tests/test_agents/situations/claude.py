"""How a person gets the real Claude Code into each situation."""

import json

from tests.rig.agents import write_json
from tests.rig.claude import DIALOG, answer
from tests.rig.tmux import Terminal
from tests.rig.waiting import until
from tests.test_agents.situations import UNTIL_GO, cannot_arise, compacting_by, owns_up, shared


def with_hook(user, event, command):
    hooks = {event: [{"hooks": [{"type": "command", "command": command}]}]}
    return user.launch("--settings", json.dumps({"hooks": hooks}))


def a_dialog_at_the_start(user):
    kept = user.desk.home / ".claude/.claude.json"
    write_json(kept, json.loads(kept.read_text()) | {"projects": {}})
    terminal = user.terminal = Terminal(user.desk, "cuelight", "claude", "hello")
    terminal.shows("Trust this folder?")
    yield
    terminal.insist("Down", lambda: f"{user.ready} Yes" in terminal.screen())
    terminal.keys("Enter")
    user.row(unread=True, message="Done.")


def a_dialog_of_its_own_in_a_turn(user):
    """The mock cannot check calls for auto mode. Claude Code says so, and then asks with no hook."""
    command = "rm -rf build; python3 -c pass"
    user.open("cuelight", "claude", "--settings", '{"permissions": {"ask": ["Bash(touch earlier)"]}}')
    user.submit(user.running("touch earlier"))
    user.row(asking="touch earlier")
    answer(user.terminal, "1")
    user.row(unread=True)
    user.submit(user.running(command))
    user.row(
        state="waiting_for_reply",
        message="Auto mode can't check actions in this session and needs your choice",
    )
    user.terminal.insist("Enter", lambda: DIALOG in user.terminal.screen())
    user.row(state="waiting_for_approval", message=command)
    yield
    answer(user.terminal, "Escape")


compacting = compacting_by("/compact")


@shared
def a_command_of_the_users_own(user):
    user.terminal.keys("!")
    user.submit(UNTIL_GO)
    yield
    (user.desk.project / "go").touch()


def a_prompt_that_a_hook_refuses(user):
    with_hook(user, "UserPromptSubmit", "echo Not now >&2; exit 2").submit("hello")
    user.terminal.shows("Not now")
    yield


def a_turn_that_goes_on_by_itself(user):
    block = json.dumps({"decision": "block", "reason": user.slow})
    with_hook(user, "Stop", f"echo '{block}'").submit("hello")
    until(lambda: "slow" in user.model.inputs)
    yield
    user.interrupt()


@shared
def a_conversation_out_of_sight(user):
    """A question on the side is answered by a copy of the conversation."""
    user.submit(user.failing)
    user.row(state="error")
    user.submit("/btw mock:say hello")  # Otherwise the mock would obey the failed prompt again.
    user.terminal.shows("Done.")
    user.terminal.insist("Escape", lambda: "Done." not in user.terminal.screen())
    yield


two_terminals_on_one_server = cannot_arise(
    "each conversation has a process of its own, even in the background"
)


def a_new_conversation_with_no_launcher(user):
    user.desk.run("install", "claude")
    user.open("claude").submit("hello")
    user.row(unread=True)
    user.start_afresh()
    user.submit(user.failing)
    yield


@owns_up
def a_flag_that_leaves_cuelight_out(user):
    """Its status file gives the light. The row still owns up, since it can show no request and no result."""
    user.terminal = Terminal(user.desk, "cuelight", "claude", "--bare", *user.flags, user.running("touch x"))
    user.terminal.shows(DIALOG)
    user.row(state="waiting_for_approval", unheard="--bare turns its hooks off")
    yield
