"""The paths of ours that stay the same through an upgrade. `test_upgrade.py` has real upgrades."""

import shutil
import sys

import pytest

from hooks.install import links
from hooks.install.definitions import RELAY, programs_in, relay_command
from tests.rig.commands import at, run_here
from tests.rig.waiting import until


@pytest.fixture
def folder(desk):
    with at(desk):
        yield desk.home / ".local/share/cuelight"


def relay(desk):
    return programs_in(relay_command("toy", desk.socket, None, launched=False))[1]


def lead_elsewhere(folder, place):
    (folder / "source").unlink()
    (folder / "source").symlink_to(place)


def test_a_command_mends_links_that_lead_nowhere_but_leaves_those_of_another_cuelight(desk, folder):
    links.point()
    other = desk.home / "other"
    (other / "hooks").mkdir(parents=True)
    shutil.copy(RELAY, other / "hooks")
    lead_elsewhere(folder, other)
    run_here(desk, "--version")
    assert ((folder / "source").readlink(), relay(desk)) == (other, RELAY)
    shutil.rmtree(other)
    run_here(desk, "--version")
    assert relay(desk).is_relative_to(folder) and relay(desk).samefile(RELAY)


def test_the_daemon_makes_them_again(desk, folder, daemon):
    until((folder / "cuelight").exists)
    shutil.rmtree(folder)
    until(lambda: relay(desk).is_relative_to(folder))


@pytest.mark.parametrize("open_to_others", ["", ".local", ".local/share", ".local/share/cuelight"])
def test_no_hook_runs_from_where_another_user_can_write(desk, folder, open_to_others):
    links.point()
    (desk.home / open_to_others).chmod(0o777)
    assert relay(desk) == RELAY


def test_the_script_finds_the_next_cuelight_on_path(desk, folder):
    links.point()
    script = folder / "cuelight"
    script.write_text(script.read_text().replace(sys.executable, "/gone/python"))
    assert desk.spawn(script, "--version").communicate()[0].startswith("cuelight ")
