"""How to bring Gemini CLI into each situation."""

import json

from tests.rig.agents import write_json
from tests.rig.steps import files
from tests.rig.waiting import until
from tests.test_agents.situations import UNTIL_GO, cannot_arise, compacting_by, shared

a_conversation_out_of_sight = cannot_arise("It has one conversation at a time, which its subagents share.")
two_terminals_on_one_server = cannot_arise("It has no server.")


def change_settings(user, **settings):
    path = user.desk.home / ".gemini/settings.json"
    write_json(path, json.loads(path.read_text()) | settings)


def add_hook(user, event, command):
    change_settings(user, hooks={event: [{"hooks": [{"type": "command", "command": command}]}]})


def a_dialog_at_the_start(user):
    """It runs the prompt behind its question of trust, but not behind its login."""
    change_settings(user, security={})
    user.is_ready = lambda: "How would you like to authenticate" in user.terminal.screen()
    user.launch(user.plain)
    yield
    user.terminal.insist("Enter", lambda: "Enter Gemini API Key" in user.terminal.screen())


@shared
def a_dialog_of_its_own_in_a_turn(user):
    user.submit(user.running("touch earlier"))
    user.say_yes(lambda: files(user.desk))
    user.row(unread=True)
    user.submit("mock:quota")
    user.terminal.shows("Usage limit reached")
    yield
    user.terminal.insist("2", lambda: "Keep trying" not in user.terminal.screen())
    until(lambda: "daily quota" in user.row(state="error")["message"])


compacting = compacting_by("/compress")


@shared
def a_command_of_the_users_own(user):
    user.terminal.insist("!", lambda: "shell mode enabled" in user.terminal.screen())
    user.terminal.fill_in(UNTIL_GO)
    user.terminal.insist("Enter", lambda: "Shell Command" in user.terminal.screen())
    yield
    user.row(activity=UNTIL_GO)
    (user.desk.project / "go").touch()
    user.row(state="idle")
    user.terminal.insist("Escape", user.is_ready)


def a_prompt_that_a_hook_refuses(user):
    add_hook(user, "BeforeAgent", """echo '{"decision": "block", "reason": "Not that"}'""")
    user.launch().submit(user.plain)
    user.row(state="error", message="Agent execution blocked: Not that")
    yield


def a_turn_that_goes_on_by_itself(user):
    """The hook is slow, as one that runs the tests would be."""
    output = json.dumps({"decision": "block", "reason": "mock:late []"})
    add_hook(user, "AfterAgent", f"if mkdir once 2>/dev/null; then sleep 2; echo '{output}'; fi")
    user.launch().submit(user.plain)
    until(lambda: "late" in user.model.inputs)
    yield
    user.model.gate.set()
    user.row(unread=True)


def a_new_conversation_with_no_launcher(user):
    user.open("gemini").submit(user.plain)
    user.row(unread=True)
    user.start_afresh()
    user.submit(user.failing)
    yield


def a_flag_that_leaves_cuelight_out(user):
    for name in "mine", "other":
        folder = user.desk.home / ".gemini/extensions" / name
        hook = {"type": "command", "command": f"touch {name}"}
        write_json(folder / "gemini-extension.json", {"name": name, "version": "1.0.0"})
        write_json(folder / "hooks/hooks.json", {"hooks": {"BeforeAgent": [{"hooks": [hook]}]}})
    user.launch("-e", "mine").submit(user.running("touch never"))
    yield
    assert files(user.desk) == ["mine"]
