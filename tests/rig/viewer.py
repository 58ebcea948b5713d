"""A tmux client, whose whole screen can be read."""

from tests.rig.tmux import Terminal
from tests.rig.waiting import until


def viewer_of(desk, terminal):
    viewer = Terminal(desk, "env", "-u", "TMUX", *terminal.server, "-u", "attach", "-t", terminal.name)
    until(lambda: terminal.tmux("list-clients"))
    return viewer
