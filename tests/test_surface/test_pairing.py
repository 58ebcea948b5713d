"""Pairing takes a person."""

import pytest

from tests.rig.browser import Client, link_for_an_agent
from tests.rig.tmux import Terminal


@pytest.mark.parametrize("arguments", [["--no-browser"], ["--lan", "--yes", "--address", "127.0.0.1"]])
def test_with_no_person_and_no_surface_there_is_no_link(desk, arguments):
    for done in desk.run("pad", *arguments), desk.type("pad", *arguments, env={"CLAUDECODE": "1"}):
        assert (done.returncode, done.stdout) == (1, "") and "pairing takes a person" in done.stderr
    assert not desk.config.exists()


@pytest.mark.slow
def test_an_agents_link_opens_nothing_until_a_hold_and_nothing_after_a_reject(desk):
    desk.settings("web.port = 0")
    desk.daemon()
    pad, client = desk.pad(), Client(link_for_an_agent(desk)).pair()
    assert desk.row(asking="Pair a browser")["requests"][0]["hold"]
    assert client.status("/screen") == 403
    assert client.status("/act", {"stream": "", "target": ["hold", 1, 2, 0]}) == 401
    pad.reject(1)
    desk.no_rows()
    assert client.status("/screen") == 401 and client.status("/pair", {"code": client.code}) == 401
    assert desk.run("pad", "--list").stdout == "No device is paired.\n"


@pytest.mark.parametrize("command", [["daemon", "--virtual"], ["emulator"]])
def test_an_agent_gets_no_pad_to_type_into(desk, command):
    terminal = Terminal(desk, "cuelight", "run", "--", "cuelight", *command)
    terminal.shows("[exit 1]")
    assert "its keys approve requests" in terminal.screen()
