"""You come back to two asking, one crashed and three ready, and deal with all six on the grid alone."""

import signal
from copy import copy

import pytest

from hooks.processes import end_trees
from scenes.frame import APPROVE, NEXT, REJECT
from tests.rig.steps import asked
from tests.rig.tmux import Terminal
from tests.rig.users import USERS
from tests.rig.viewer import viewer_of
from tests.rig.waiting import PATIENCE, until, within

RISKY = "rm -rf migrations"
QUESTION = "The tests fail.\n\nFixtures or a migration?"


def start(user, label, is_unsupervised=False):
    user.flags = user.unsupervised if is_unsupervised else type(user).flags
    user.launch("--label", label)
    until(lambda: not user.desk.row(name=label)["unheard"], explain=user.desk.rows)
    return user


@pytest.mark.timeout(600)
def test_six_taps_of_next_land_at_each_in_order_and_the_last_goes_back(desk):
    desk.daemon()
    pad = desk.pad()
    codex, claude, opencode, copilot, gemini = (user(desk) for user in USERS)
    rows = {
        "docs": start(gemini, "docs", is_unsupervised=True),
        "cart": start(copy(claude), "cart", is_unsupervised=True),
        "perf": start(opencode, "perf", is_unsupervised=True),
        "deps": start(copilot, "deps"),
        "api": start(codex, "api"),
        "web": start(claude, "web"),
    }
    editor = Terminal(desk, "cat")
    viewer_of(desk, editor)

    def hues(name):
        line = desk.row(name=name)["scene"]
        return [led and (led.hue, led.level) for led in (pad.led((x, line)) for x in range(4))]

    def tap_next(lands_in):
        def is_there():
            return editor.tmux("list-clients", "-F", "#{client_session}").split() == [lands_in.name]

        def tap():  # A daemon that has stalled drops a tap.
            before = [row["selected"] for row in desk.rows()]
            pad.lit(NEXT)
            pad.tap(NEXT)
            return within(3, lambda: [row["selected"] for row in desk.rows()] != before)

        until(tap, explain=desk.rows)
        until(is_there, explain=lambda: editor.tmux("list-clients"))

    # Lunch. Things happen in another order than that of their rows, or of their urgency.
    for name, command, text in (
        ("perf", "true", "Faster."),
        ("docs", RISKY, "Done."),
        ("cart", "false", QUESTION),
    ):
        rows[name].submit(rows[name].working(command, f"{name}.txt", "one\ntwo\n", text))
        desk.row(name=name, unread=True, message=text.splitlines()[-1])
    copilot.start_slow_turn()
    end_trees(copilot.launcher().children(), [(signal.SIGKILL, PATIENCE)])
    desk.row(name="deps", state="error")
    claude.submit(claude.running("touch web"))
    until(lambda: desk.row(name="web")["requests"], explain=desk.rows)
    codex.submit(codex.running("touch api"))
    asked(codex, "touch api")

    green, white, red = (("green", "bright"), ("white", "bright"), ("red", "bright"))
    ready = {
        "perf": [green, None, None, None],
        "docs": [green, None, None, red],
        "cart": [green, None, white, None],
    }
    until(lambda: {name: hues(name) for name in ready} == ready, explain=lambda: pad.device.picture)
    assert hues("deps") == [red, None, None, red]
    turns = [desk.row(name=name)["turn"] for name in ready]
    assert [(turn["files"], turn["added"], turn["failed"], turn["risky"]) for turn in turns] == [
        (1, 2, [], []),
        (1, 2, [], [RISKY]),
        (1, 2, ["false"], []),
    ]

    for name in "web", "api", "deps", "perf", "docs", "cart":
        tap_next(rows[name].terminal)
        assert desk.row(selected=True)["name"] == name
    until(lambda: not any(led.hue == "green" for (x, y), led in pad.device.picture.items() if x == 0 and y))
    assert not desk.presses()

    # The last one has asked whether to go on, and the two requests are still open.
    pad.cue(desk.row(name="cart")["scene"])
    until(lambda: desk.row(name="cart", unread=True)["turn"]["prompt"] == "Continue", explain=desk.rows)
    for name, answer in ("web", APPROVE), ("api", REJECT):
        pad.select(desk.row(name=name)["scene"])
        pad.press(answer)
        desk.row(name=name, unread=True)
    for name in "cart", "web", "api":
        tap_next(rows[name].terminal)
    tap_next(editor)
    pad.dark(NEXT)
    assert [(desk.project / name).exists() for name in ("web", "api")] == [True, False]
