"""How to bring OpenCode into each situation."""

import json

from tests.rig.agents import write_json
from tests.rig.opencode import add_plugin, attach, serve
from tests.rig.steps import files, offered
from tests.rig.waiting import until
from tests.test_agents.situations import cannot_arise, owns_up, shared

# When a turn fails, it asks the model about that in a session of its own.
HIDDEN_SESSION = """
event: async ({ event }) => {
  if (event.type !== "session.error") return
  const { data } = await client.session.create({ body: { title: "Hidden" } })
  await client.session.prompt({ path: data, body: { parts: [{ type: "text", text: "Why?" }] } })
  await $`touch ended`
}"""
CONTINUATION = """
event: async ({ event }) => {
  if (event.type !== "session.idle" || globalThis.hasContinued) return
  globalThis.hasContinued = true
  const body = { parts: [{ type: "text", text: "mock:late []" }] }
  await client.session.promptAsync({ path: { id: event.properties.sessionID }, body })
}"""
REFUSAL = '"chat.message": async () => { await $`touch refused`; throw new Error("Not that prompt") }'

a_dialog_at_the_start = cannot_arise("It asks for no trust in a folder.")


def a_dialog_of_its_own_in_a_turn(user):
    """Its makers' own provider has one for a limit that is used up."""
    path = user.desk.home / ".config/opencode/opencode.json"
    config = json.loads(path.read_text())
    theirs = {"provider": {"opencode": config["provider"]["mock"]}, "enabled_providers": ["opencode"]}
    write_json(path, config | theirs | {"model": "opencode/mock"})
    user.launch().submit(user.running("touch earlier"))
    user.say_yes(lambda: files(user.desk))
    user.row(unread=True)

    class UsedUp(user.model.RequestHandlerClass):
        def answer(self, request):
            self.send_response(429)
            self.send_header("Retry-After", "600")
            self.end_headers()
            self.wfile.write(b'{"error": {"type": "FreeUsageLimitError", "message": "Used up"}}')

    user.model.RequestHandlerClass = UsedUp
    user.submit(user.plain)
    user.terminal.shows("Free limit reached")
    yield
    user.terminal.insist("Escape", lambda: user.row()["state"] == "running")
    user.interrupt()


@shared
def compacting(user):
    user.submit(user.plain)
    user.row(unread=True)
    usual = user.model.RequestHandlerClass

    class Gated(usual):
        def answer(self, request):
            self.server.gate.wait(60)
            super().answer(request)

    user.model.RequestHandlerClass = Gated
    user.submit("/compact")
    yield
    user.model.RequestHandlerClass = usual
    user.model.gate.set()


@shared
def a_command_of_the_users_own(user):
    user.terminal.keys("!")
    user.terminal.shows("Shell")
    user.submit("until [ -e enough ]; do sleep 0.1; done")
    yield
    (user.desk.project / "enough").touch()


def a_prompt_that_a_hook_refuses(user):
    add_plugin(user.desk, REFUSAL)
    user.launch().submit(user.plain)
    until((user.desk.project / "refused").exists)
    yield


def a_turn_that_goes_on_by_itself(user):
    add_plugin(user.desk, CONTINUATION)
    user.launch().submit(user.plain)
    until(lambda: "late" in user.model.inputs)
    yield
    user.model.gate.set()


def a_conversation_out_of_sight(user):
    add_plugin(user.desk, HIDDEN_SESSION)
    user.launch().submit(user.failing)
    until((user.desk.project / "ended").exists)
    yield


def two_terminals_on_one_server(user):
    user.desk.run("install", "opencode")
    serve(user.desk)
    for name in "first", "second":
        attach(user).submit(user.running(f"touch {name}"))
        offered(user.desk, f"touch {name}")
    yield


def a_new_conversation_with_no_launcher(user):
    user.desk.run("install", "opencode")
    user.open("opencode").submit(user.plain)
    user.row(unread=True)
    user.start_afresh()
    user.submit(user.failing)
    yield


@owns_up
def a_flag_that_leaves_cuelight_out(user):
    user.launch("--pure").submit(user.running("touch made"))
    user.terminal.shows(user.dialog)
    assert "--pure" in user.row()["unheard"]
    yield
