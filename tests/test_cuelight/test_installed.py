"""Cuelight as users get it: by `uv tool`, away from the checkout, under a path with spaces.

INSTALL_PYTHONS, a list of interpreters like PATH, repeats this for each of them.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.rig.desk import ROOT, Desk, decision
from tests.rig.waiting import program

UV = Path(sys.executable).with_name("uv")
PYTHONS = os.environ.get("INSTALL_PYTHONS", sys.executable).split(os.pathsep)


def call(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def wheel(folder):
    call(UV, "build", "--wheel", "--python", sys.executable, "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    git, copy = program("git"), folder / "repository"
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*", "__pycache__"))
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for arguments in ["init"], ["add", "."], [*author, "commit", "-m", "Copy"]:
        call(git, *arguments, cwd=copy)
    return f"git+{copy.as_uri()}"


@pytest.mark.timeout(600)
@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.parametrize("source", [wheel, git_url])
def test_the_main_job_runs(tmp_path, source, python):
    tools = tmp_path / "my tools"
    places = {"UV_TOOL_DIR": str(tools), "UV_TOOL_BIN_DIR": str(tools / "bin")}
    call(UV, "tool", "install", "--python", python, source(tmp_path), env=os.environ | places, cwd=tmp_path)
    with Desk(command=tools / "bin/cuelight") as desk:
        for package in "hooks", "scenes":
            (desk.project / package).mkdir()
            (desk.project / package / "__init__.py").write_text("raise SystemExit('the wrong package')")
        desk.env["PYTHONPATH"] += f":{desk.project}"
        assert len(desk.run("profile", "list").stdout.splitlines()) == 9
        assert "npm test: approve" in desk.run("demo", "--pause", "0").stdout

        desk.run("install", "claude")
        installed = json.loads((desk.home / ".claude/settings.json").read_text())["hooks"]
        command = installed["PermissionRequest"][0]["hooks"][0]["command"]
        assert str(tools) in command and str(ROOT / "hooks") not in command
        desk.hook_command = lambda *_: command
        assert desk.run("run", "--", "true").returncode == 0  # which starts the daemon
        pad = desk.pad()
        hook = desk.request("claude", "ls")
        pad.approve(desk.row(asking="ls")["scene"])
        assert decision(hook) == "allow"
