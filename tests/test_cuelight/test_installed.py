"""Cuelight as users get it: by the README's commands, away from the checkout, under a path with spaces.

INSTALL_PYTHONS, a list of interpreters like PATH, repeats this for each of them.
"""

import json
import os
import re
import shutil
import sys

import pytest

from hooks.install.definitions import programs_in
from tests.rig.desk import ROOT, Desk, decision
from tests.rig.installs import call, fresh_clone, git_url, install, wheel
from tests.rig.tmux import Terminal
from tests.rig.waiting import program, until
from tests.test_cuelight.test_terminals import answer_by

pytestmark = pytest.mark.timeout(600)

PYTHONS = os.environ.get("INSTALL_PYTHONS", sys.executable).split(os.pathsep)
INSTALLERS = ["uv tool install", "pipx install"]


def test_these_are_the_installers_that_the_readme_names():
    named = re.findall(
        r"\b(?:uv|pip\w*|brew|conda)(?: \w+)? install(?= +(?:\.|git\+|\S+\.whl))",
        (ROOT / "README.md").read_text(),
    )
    assert set(named) == set(INSTALLERS)


@pytest.mark.slow
def test_make_run_in_a_fresh_clone_draws_a_pad_that_answers(tmp_path, desk):
    make = [program("make"), "-C", fresh_clone(tmp_path), f"PYTHON={sys.executable}"]
    call(*make, "run", "ARGS=--help")  # the install needs this machine's settings for pip, which a desk lacks
    terminal = Terminal(desk, *make, "run")
    until(desk.surfaces, explain=terminal.screen)
    hook = desk.request("codex", "ls")
    terminal.shows("needs approval")
    answer_by(desk, lambda: terminal.click(5, 1))
    assert decision(hook) == "allow"


@pytest.mark.slow
@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.parametrize(
    ("installer", "source"), [(INSTALLERS[0], fresh_clone), (INSTALLERS[0], git_url), (INSTALLERS[1], wheel)]
)
def test_the_main_job_runs(tmp_path, installer, source, python):
    tools, work = tmp_path / "my tools", tmp_path / "work"
    work.mkdir()
    cwd, word = (source(work), ".") if source is fresh_clone else (work, source(work))
    command = install([*installer.split(), word], tools, cwd, python)
    shutil.rmtree(work)
    with Desk(command=command) as desk:
        for package in "hooks", "scenes":
            (desk.project / package).mkdir()
            (desk.project / package / "__init__.py").write_text("raise SystemExit('the wrong package')")
        desk.env["PYTHONPATH"] += f":{desk.project}"
        assert len(desk.run("profile", "list").stdout.splitlines()) == 9
        if source is wheel:  # The tour takes real time, and every source is built into the same wheel.
            assert "npm test: approve" in desk.run("demo", "--pause", "0").stdout

        desk.run("install", "claude")
        installed = json.loads((desk.home / ".claude/settings.json").read_text())["hooks"]
        relay = installed["PermissionRequest"][0]["hooks"][0]["command"]
        assert programs_in(relay)[1].resolve().is_relative_to(tools)
        desk.hook_command = lambda *_: relay
        assert desk.run("run", "--", "true").returncode == 0  # which starts the daemon
        pad = desk.pad()
        hook = desk.request("claude", "ls")
        pad.approve(desk.row(asking="ls")["scene"])
        assert decision(hook) == "allow"
