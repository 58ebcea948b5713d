"""What users have stored or programmed against. Samples are only ever added to, never edited."""

import json
import shlex
import shutil
import sys
import tomllib

import msgspec

from cuelight.settings import load_settings
from hooks.definitions import RELAY, is_ours
from scenes.frame import STOP, Colour
from surface.midi.catalog import Catalog
from tests.rig.desk import ROOT, decision

SAMPLES = ROOT / "tests/samples"


def holds(found, wanted):
    """Later versions may add fields."""
    if isinstance(wanted, dict):
        return all(key in found and holds(found[key], value) for key, value in wanted.items())
    if isinstance(wanted, list):
        return len(found) == len(wanted) and all(map(holds, found, wanted))
    return found == wanted


def test_settings(mocker):
    mocker.patch("cuelight.paths.settings_file", return_value=SAMPLES / "settings-1.toml")
    assert holds(
        msgspec.to_builtins(load_settings()), tomllib.loads((SAMPLES / "settings-1.toml").read_text())
    )


def test_a_profile():
    profile, saved = Catalog().load(SAMPLES / "profile-1.toml"), (SAMPLES / "profile-1.toml").read_text()
    assert holds(msgspec.to_builtins(profile.spec) | {"extends": "launchpad-mini-mk3"}, tomllib.loads(saved))
    assert (profile.addresses[STOP].number, profile.palette[Colour.AMBER]) == (93, (9, 11))


def test_the_decision_log(desk):
    desk.state.mkdir(parents=True)
    saved = shutil.copy(SAMPLES / "decisions-1.jsonl", desk.state / "decisions.jsonl").read_text()
    read = desk.run("log", "--json").stdout
    assert holds(*([json.loads(line) for line in text.splitlines()] for text in (read, saved)))


def test_an_installed_hook(desk, pad, mocker):
    python, relay, socket = (shlex.quote(str(path)) for path in (sys.executable, RELAY, desk.socket))
    command = f"{python} -I -S {relay} codex {socket} 60 2>/dev/null || true"
    assert is_ours(command)
    mocker.patch.object(desk, "hook_command", return_value=command)
    hook = desk.request("codex", "ls")
    pad.approve(1)
    assert decision(hook) == "allow"


def test_the_socket_protocol(desk, pad):
    with desk.connect() as link:
        for line in (SAMPLES / "protocol-1.txt").read_text().splitlines():
            match line.split(" ", 1):
                case ">", sent:
                    link.write(f"{sent}\n".encode())
                    link.flush()
                case "<", wanted:
                    assert any(holds(json.loads(heard), json.loads(wanted)) for heard in link)
                case "status", wanted:
                    assert holds(json.loads(desk.run("status", "--json").stdout), json.loads(wanted))
                case "press", place:
                    control = tuple(map(int, place.split()))
                    pad.select(control[1]) if control[0] == 8 else pad.press(control)
        desk.no_rows()
