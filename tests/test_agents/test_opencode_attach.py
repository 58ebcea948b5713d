"""What the real OpenCode leaves for a terminal that attaches to its server later."""

from tests.rig.opencode import add_plugin, attach, serve
from tests.rig.users import OpenCodeUser
from tests.rig.waiting import until


def test_a_terminal_that_comes_later_does_not_offer_the_request_of_an_aborted_turn(desk, pad):
    user, restarted = OpenCodeUser(desk), desk.project / "restarted"
    restart = f"""event: async ({{ event }}) => {{
      if (event.type !== "permission.asked") return
      const path = {{ id: event.properties.sessionID }}
      await client.session.abort({{ path }})
      const parts = [{{ type: "text", text: "{user.slow}" }}]
      await client.session.promptAsync({{ path, body: {{ parts }} }})
      await $`echo ${{path.id}} > {restarted}`
    }}"""
    add_plugin(desk, restart)
    serve(desk)
    attach(user).submit(user.running("touch stale"))
    session = until(lambda: restarted.exists() and restarted.read_text().strip())
    user.terminal.close()
    attach(user, "--session", session, before=["cuelight"], ready="touch stale")
    assert user.row(state="waiting_for_approval")["requests"] == []
