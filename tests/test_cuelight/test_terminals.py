"""The virtual pad, the demo and Go there, in real terminals."""

import json
import re

import pytest

from cuelight.protocol.transport import LONGEST_PATH
from tests.rig.desk import decision
from tests.rig.messages import send
from tests.rig.pads import TAP_TIMEOUT
from tests.rig.tmux import Terminal
from tests.rig.waiting import until, within


def insist(act, has_acted):
    """A daemon that has stalled drops a key or a tap, so we repeat it as a person would."""
    until(lambda: has_acted() or act() or within(TAP_TIMEOUT, has_acted))


def answer_by(desk, act):
    """For the terminal's own keys and clicks, while only one request could take them."""
    before = desk.presses()
    insist(act, lambda: desk.presses() > before)


@pytest.mark.parametrize("model", ["launchpad-mini-mk3", "launchpad-s"])
def test_keys_and_clicks_work_beside_a_device(desk, model):
    terminal = Terminal(desk, "cuelight", "daemon", "--virtual", "--profile", model)
    pad = desk.pad(model, wait=False)
    until(lambda: desk.surfaces() == [model] * 2, explain=terminal.screen)

    def ask(command):
        hook = desk.request("codex", command)
        terminal.shows(command)
        pad.lit((5, 1))
        until(lambda: len(terminal.screen().splitlines()[4][16:32].replace("·", "").split()) == 2)
        return hook

    hook = ask("make one")
    answer_by(desk, lambda: terminal.click(5, 1))
    assert decision(hook) == "allow"
    insist(lambda: terminal.keys("1"), lambda: desk.rows()[0]["selected"])
    hook = ask("make two")
    terminal.paste("a")
    answer_by(desk, lambda: terminal.keys("r"))
    assert decision(hook) == "deny"
    hook = ask("sudo make three")
    answer_by(desk, lambda: terminal.keys("A"))
    assert decision(hook) == "allow"
    hook = ask("make four")
    terminal.keys("q")
    assert decision(hook) is None
    terminal.shows("[exit 0]")
    until(lambda: not pad.device.picture)


def test_option_keys_answer_only_the_selected_rows_question(desk):
    terminal, pad = Terminal(desk, "cuelight", "daemon", "--virtual"), desk.pad(wait=False)
    until(lambda: len(desk.surfaces()) == 2, explain=terminal.screen)
    approval = desk.request("codex", "make deploy")
    pad.lit((5, 1))
    questions = [{"question": "Which?", "options": [{"label": "Red"}, {"label": "Green"}]}]
    asked = desk.hook(
        "claude", "PermissionRequest", "s2", tool_name="AskUserQuestion", tool_input={"questions": questions}
    )
    pad.select(2)
    until(lambda: len(terminal.screen().splitlines()[6][16:32].replace("·", "").split()) == 2)
    answer_by(desk, lambda: terminal.keys("j"))
    assert '"Which?":"Green"' in asked.stdout.read()
    pad.reject(1)
    assert decision(approval) == "deny"


def test_keys_reach_a_cue_and_follow_a_profile_that_has_given_next_away(desk):
    (profile := desk.home / "launchpad-mini-mk3.toml").write_text(
        'format = 1\nextends = "launchpad-mini-mk3"\n[controls]\nretry = 93'
    )
    terminal = Terminal(desk, "cuelight", "daemon", "--virtual", "--profile", profile)
    until(desk.surfaces, explain=terminal.screen)
    link = desk.enter_context(desk.connect(type="lease", kind="script", id="api"))
    send(link, type="report", state="error", cue="1", retry="1")
    insist(lambda: terminal.keys("1"), lambda: any(row["selected"] for row in desk.rows()))
    terminal.shows("pad 5: Continue")
    assert terminal.screen().splitlines()[1].split() == ["yes", "no", "try", "pg", "stop"]
    insist(lambda: terminal.keys("n") or terminal.keys("h"), lambda: not desk.rows()[0]["cues"])
    order = next(each for each in map(json.loads, link) if each["type"] != "row")
    assert (order["type"], order["text"]) == ("cue", "Continue")


@pytest.mark.slow
def test_the_demo_plays_on_a_device_too(desk):
    desk.lengthen_socket(LONGEST_PATH)  # the demo's own socket must fit wherever the daemon's does
    pad, seen = desk.pad(wait=False), set()
    pad.device.changed = lambda: seen.update(pad.device.picture.items())
    terminal = Terminal(desk, "cuelight", "demo", "--pause", "0")
    terminal.shows("shop · make")
    # Only the letters of a peek reach the fifth row, since there are three agents.
    until(lambda: "█" in terminal.screen().splitlines()[12][:32], explain=terminal.screen)
    terminal.shows("[exit 0]")
    outcomes = [
        "npm test: approve",
        "docs: Continue",
        "src/cart.py: approve",
        "git push --force: reject",
        "rm -rf dist: approve",
    ]
    outcomes += ["build: stopped", "Which tone?: Friendly"]
    assert "\n".join(outcomes) in terminal.screen()
    progress, an_edit = ((5, 1), ("blue", "dim", "steady")), ((3, 1), ("blue", "bright", "steady"))
    assert {progress, an_edit, ((3, 2), ("red", "bright", "steady"))} <= seen
    assert not pad.device.taken and not (desk.state / "decisions.jsonl").exists()


def test_go_there_switches_client_window_and_pane(desk, pad):
    agent, elsewhere = Terminal(desk, "cuelight", "run", "--", "cat"), Terminal(desk, "cat")
    pane = agent.ask("pane_id")
    agent.tmux("split-window", "-t", agent.name, "cat", ";", "new-window", "-t", f"{agent.name}:", "cat")
    Terminal(desk, "env", "-u", "TMUX", *agent.server, "attach", "-t", elsewhere.name)

    def viewed():
        return agent.tmux("list-clients", "-F", "#{pane_id}").strip()

    assert until(viewed) != pane
    pad.lit((8, 1))
    insist(lambda: pad.tap((0, 1)), lambda: viewed() == pane)


def test_go_there_runs_the_users_command_only_for_a_known_terminal(desk):
    desk.settings('go_there = ["raise", "id:{WINDOW}"]')
    desk.script("raise", f'echo "$1" >> {desk.home}/raised')
    desk.daemon()
    pad = desk.pad()
    for line, variables in enumerate([{}, {"WINDOW": "1; reboot"}, {"WINDOW": "42"}], 1):
        desk.spawn("cuelight", "run", "--", "cat", env=variables)
        pad.lit((8, line))
        pad.tap((0, line))
    insist(lambda: pad.tap((0, 3)), (desk.home / "raised").exists)
    assert set(until((desk.home / "raised").read_text).split()) == {"id:42"}


def test_go_there_runs_on_the_agents_display_and_with_none_of_its_other_variables(desk):
    desk.settings('go_there = ["raise", "{WINDOW}"]')
    desk.script(
        "raise", f'echo "$DISPLAY $XAUTHORITY [$OTHER$DBUS_SESSION_BUS_ADDRESS]" > {desk.home}/raised'
    )
    desk.daemon(env={"DISPLAY": ":0"})
    pad = desk.pad()
    variables = {"WINDOW": "42", "DISPLAY": ":7", "XAUTHORITY": "/a b", "OTHER": "1"}
    desk.spawn(
        "cuelight", "run", "--", "cat", env=variables | {"DBUS_SESSION_BUS_ADDRESS": "unixexec:path=x"}
    )
    pad.lit((8, 1))
    insist(lambda: pad.tap((0, 1)), (desk.home / "raised").exists)
    assert until((desk.home / "raised").read_text) == ":7 /a b []\n"


def test_ctrl_z_does_not_stop_the_virtual_pad(desk):
    terminal = Terminal(desk, "sh", "-i")  # only a shell with job control lets Ctrl-Z stop a program
    terminal.keys("cuelight daemon --virtual", "Enter")
    terminal.shows("(emulated)")
    terminal.keys("C-z")
    desk.request("codex", "make one")
    terminal.shows("make one")


def test_the_virtual_pad_follows_its_size_and_answers_nothing_that_it_cannot_show(desk):
    terminal = Terminal(desk, "cuelight", "daemon", "--virtual", size=(30, 8))
    terminal.shows("The pad needs")
    pad = desk.pad(wait=False)
    until(lambda: len(desk.surfaces()) == 2)
    hook = desk.request("codex", "make one")
    pad.lit((5, 1))
    pad.select(1)
    terminal.keys("r")
    terminal.tmux("resize-window", "-t", terminal.name, "-x", "60", "-y", "14")
    until(lambda: re.search(r"█ · █ █ 1>s1 make one", terminal.screen()), explain=terminal.screen)
    answer_by(desk, lambda: terminal.click(5, 1))
    assert decision(hook) == "allow"
