"""What Codex's private server must not change, and how that server is mended."""

import re
import shlex
import shutil

import pytest

from hooks.codex.private.rows import CUT_SHORT
from tests.rig.agents import add_codex
from tests.rig.codex import READY, launched
from tests.rig.steps import files
from tests.rig.tmux import Terminal
from tests.rig.waiting import until


@pytest.fixture(autouse=True)
def model(desk):
    return add_codex(desk)


def test_both_commands_that_are_printed_on_leaving_resume_the_chat_and_another_folder_asks(desk, daemon):
    def leave(terminal):
        terminal.submit("/quit")
        terminal.shows("[exit 0]")
        desk.no_rows()
        return terminal.screen()

    terminal = Terminal(desk, "cuelight", "codex", "hello")
    chat = desk.row(unread=True)["id"]  # The turn may well end before the launcher has connected.
    screen = leave(terminal)
    assert screen.rstrip().endswith(f"run: cuelight codex resume {chat}\n[exit 0]")

    terminal = launched(desk, *shlex.split(re.search(r"codex (--remote .*)", screen)[1]))
    terminal.shows("Hello from the mock.")
    assert not desk.row(id=chat, leased=True)["unread"]
    leave(terminal)

    (desk.home / "other").mkdir()
    terminal = Terminal(desk, "sh", "-c", f"cd ../other; cuelight codex resume {chat}")
    terminal.shows(f"1. Use the chat's directory ({desk.project})")
    terminal.keys("Enter")
    terminal.shows(f"{READY}{desk.project}")
    desk.row(id=chat, leased=True)


def test_a_removed_folder_a_killed_server_and_a_killed_watchdog_need_nobody(desk, pad):
    terminal = launched(desk)
    terminal.submit("hang")
    desk.row(state="running")
    shutil.rmtree(next(desk.socket.parent.glob("codex-*")))
    [watchdog] = desk.running("watchdog")
    for process in watchdog, *desk.running("app-server"):
        process.kill()
    desk.row(state="error", message=CUT_SHORT)
    until(lambda: not desk.row()["unheard"], explain=terminal.screen)
    terminal.hides("Reconnecting")
    assert desk.row()["state"] == "error"

    terminal.submit("shell touch made")
    pad.approve(1)
    until(lambda: files(desk) == ["made"])
    desk.running("bin/cuelight codex")[0].kill()
    until(lambda: not desk.running("bin/codex") and not desk.running("watchdog"))
    assert list(desk.socket.parent.glob("codex-*")) == []


def test_a_missing_folder_is_refused_as_codex_alone_refuses_it(desk):
    terminal = Terminal(desk, "cuelight", "codex", "-C", "nowhere")
    terminal.shows("No such file or directory (os error 2)\n[exit 1]")
