"""An agent that outlives its launcher keeps its row, its place and its request, until it ends."""

import signal

import pytest

from hooks.processes import end_trees
from scenes.frame import APPROVE_COLUMN
from tests.rig.steps import WAITING, asked, files
from tests.rig.users import ClaudeUser, CodexUser, CopilotUser, GeminiUser, OpenCodeUser
from tests.rig.waiting import PATIENCE, until


class CodexUserWithHooks(CodexUser):
    flags = ("--hooks", "--dangerously-bypass-hook-trust", *CodexUser.flags)

    def is_followed(self):
        return True  # Its first hook comes with its first prompt.


class CopilotUserWithHooks(CopilotUser):
    """It is refused our extension."""

    can_answer = False

    def __init__(self, desk):
        super().__init__(desk, consents=False)

    def is_ready(self):
        return "wants" in self.terminal.screen()

    def launch(self, *options):
        super().launch(*options)
        self.terminal.insist("Escape", lambda: "wants" not in self.terminal.screen())
        self.terminal.shows(self.ready)
        return self


WITH_HOOKS = [ClaudeUser, CodexUserWithHooks, GeminiUser, CopilotUserWithHooks]
WITH_PLUGINS = [OpenCodeUser, CopilotUser]


@pytest.mark.parametrize("user_class", WITH_HOOKS + WITH_PLUGINS)
def test_the_row_and_the_request_outlast_the_launcher_and_end_with_the_agent(desk, pad, user_class):
    with desk.connect(type="lease", kind="script", id="first"):  # A new row would take this one's place.
        user = user_class(desk).launch("--label", "docs")
    user.submit(user.running("touch kept"))
    asked(user, "touch kept")
    launcher = user.launcher()
    agent = launcher.children()
    launcher.kill()

    if has_follower := user_class in WITH_PLUGINS:
        until(lambda: desk.running("cuelight follow"))
    row = user.row(leased=has_follower, state=WAITING)
    assert (row["scene"], row["name"]) == (2, "docs") and "touch kept" in row["asking"]
    user.terminal.tmux("resize-window", "-t", user.terminal.name, "-x", "150")  # The shell has written on it.
    user.approve(pad, "touch kept")
    user.row(unread=True, scene=2, unheard=None)
    assert files(desk) == ["kept"]

    user.submit(user.running("touch never"))
    asked(user, "touch never")
    assert [(row["scene"], row["name"]) for row in desk.rows()] == [(2, "docs")]
    end_trees(agent, [(signal.SIGKILL, PATIENCE)])
    assert desk.only_a_death()["scene"] == 2
    pad.dark((APPROVE_COLUMN, 2))
    until(lambda: not desk.running("relay.py"))
    assert files(desk) == ["kept"]


def test_an_idle_agent_outlasts_a_new_daemon_and_then_its_launcher(desk, daemon):
    user = ClaudeUser(desk).launch("--label", "docs")
    assert desk.run("restart").returncode == 0
    user.row(leased=True)
    launcher = user.launcher()
    [agent] = launcher.children()
    with desk.connect(type="lease", kind="script", id="other"):  # The daemon looks before it saves this.
        until(lambda: '"other"' in (desk.state / "board.json").read_text())
    launcher.kill()
    user.row(leased=False, name="docs", state="idle")
    agent.kill()
    desk.no_rows()


def test_a_launcher_and_the_daemon_can_be_killed_together(desk):
    daemon = desk.daemon()
    with desk.connect(type="lease", kind="script", id="first"):
        user = ClaudeUser(desk).launch("--label", "docs")
    user.submit(user.running("touch kept"))
    asked(user, "touch kept")
    until(lambda: any(WAITING in path.read_text() for path in desk.state.glob("board*.json")))
    launcher = user.launcher()
    agent = launcher.children()
    launcher.suspend()  # It would start another daemon.
    daemon.kill()
    daemon.wait()
    launcher.kill()

    desk.daemon()
    user.row(scene=2, name="docs", leased=False, asking="touch kept")
    desk.pad().approve(2)
    user.row(unread=True)
    end_trees(agent, [(signal.SIGKILL, PATIENCE)])
    desk.see_off(unread=True)
