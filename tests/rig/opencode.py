"""OpenCode's own plugins, and its server."""

from subprocess import DEVNULL

from tests.rig.waiting import until

PORT = 4567  # in the agent's own network


def add_plugin(desk, hooks):
    """`hooks` are the members of a JavaScript object. They can use `client` and `$`."""
    folder = desk.home / ".config/opencode/plugins"
    folder.mkdir(exist_ok=True)
    (folder / "theirs.js").write_text(f"export const Theirs = async ({{ client, $ }}) => ({{ {hooks} }})")


def serve(desk, **variables):
    log = desk.home / "server.log"
    with log.open("w") as output:
        server = desk.spawn("opencode", "serve", "--port", PORT, env=variables, stdin=DEVNULL, stdout=output)
    until(lambda: "listening" in log.read_text(), patience=90, explain=log.read_text, poll=0.2)
    return server


def attach(user, *options, before=(), ready=None):
    user.ready = ready or user.ready
    return user.open(*before, "opencode", "attach", f"http://127.0.0.1:{PORT}", *options)
