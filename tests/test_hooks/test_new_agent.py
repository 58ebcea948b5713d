"""A new agent is one folder and one line of the registry."""

import shutil
import sys

import pytest

from scenes.frame import APPROVE_COLUMN, RETRY, STOP
from tests.rig.desk import ROOT


@pytest.fixture
def desk(desk):
    copy = desk.home / "source"
    for folder in "cuelight", "hooks", "scenes", "surface", "hardware-profiles":
        shutil.copytree(ROOT / folder, copy / folder)
    shutil.copytree(ROOT / "tests/toy", copy / "hooks/toy")
    registry = copy / "hooks/registry.py"
    registry.write_text(registry.read_text().replace("KINDS = [\n", 'KINDS = [\n    "toy",\n'))
    desk.env["PYTHONPATH"] += f":{copy}"
    desk.script("toy", f'exec {sys.executable} {copy}/hooks/toy/program.py "$@"')
    return desk


def tell(toy, line):
    toy.stdin.write(f"{line}\n")
    toy.stdin.flush()
    return toy.stdout.readline


def test_it_is_launched_and_gets_every_light_from_a_short_decoder(desk, pad):
    assert len((ROOT / "tests/toy/router.py").read_text().splitlines()) < 100
    assert "Run Toy with a row of its own" in desk.run("--help").stdout
    toy = desk.spawn("cuelight", "toy", "--label", "play")
    for line, wanted in [
        ("hello", {"state": "idle", "label": "play", "leased": True}),
        ("prompt", {"state": "running"}),
        ("tool:jump", {"activity": "jump"}),
        (
            'plan::[{"step": "Land", "status": "pending"}]',
            {"progress": {"done": 0, "total": 1, "step": "Land"}},
        ),
        ("dialog:Log in", {"state": "waiting_for_reply", "message": "Log in"}),
        ("dialog", {"state": "running"}),
        ("helper:kid", {"subagents": 1}),
        ("done:Landed.", {"state": "running", "activity": "kid"}),
        ("finished:kid", {"unread": True, "message": "Landed."}),
        ("prompt", {"state": "running", "unread": False}),
    ]:
        assert tell(toy, line)() == "ok\n"
        desk.row(kind="toy", **wanted)
    for line, state, press, answer in [
        ("ask:jump", "waiting_for_approval", (APPROVE_COLUMN, 1), "approve\n"),
        ('choose:How high?:["1 m", "2 m"]', "waiting_for_reply", (5, 1), "2 m\n"),
        ("listen", "running", STOP, "Stop\n"),
        ("quit", "cancelled", None, "ok\n"),
        ("prompt", "running", None, "ok\n"),
        ("failed:Fell.", "error", None, "ok\n"),
        ("listen", "error", RETRY, "Cue\n"),
    ]:
        heard = tell(toy, line)
        pad.shows(1, state)
        if press:
            pad.select(1)
            pad.press(press)
        assert heard() == answer
    assert toy.communicate() == ("", "")
    desk.left_up(state="error", message="Fell.")  # It had no terminal, in which that could have been seen.


def test_it_is_installed_rejected_and_uninstalled(desk, pad):
    assert desk.run("install", "toy").returncode == 0
    assert "ok     toy hooks: installed\n" in desk.run("doctor").stdout
    toy = desk.spawn("toy")
    tell(toy, "ask:jump")
    desk.row(kind="toy", leased=False, asking="jump")
    pad.reject(1)
    assert toy.communicate() == ("reject\n", "")
    assert desk.run("uninstall", "toy").returncode == 0
    assert "relay" not in (desk.home / ".toy/hooks.json").read_text()
