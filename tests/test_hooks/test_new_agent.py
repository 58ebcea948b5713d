"""A new agent is one folder and one line of the registry."""

import shutil
import sys

import pytest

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


def test_it_is_launched_and_approved(desk, pad):
    assert "Run Toy with a row of its own" in desk.run("--help").stdout
    toy = desk.spawn("cuelight", "toy", "--label", "play", "jump")
    desk.row(kind="toy", label="play", leased=True, asking="jump")
    pad.approve(1)
    assert toy.communicate() == ("allow\n", "")
    desk.no_rows()


def test_it_is_installed_rejected_and_uninstalled(desk, pad):
    assert desk.run("install", "toy").returncode == 0
    assert "ok     toy hooks: installed\n" in desk.run("doctor").stdout
    toy = desk.spawn("toy", "jump")
    desk.row(kind="toy", leased=False, asking="jump")
    pad.reject(1)
    assert toy.communicate() == ("deny\n", "")
    assert desk.run("uninstall", "toy").returncode == 0
    assert "relay" not in (desk.home / ".toy/hooks.json").read_text()
