"""The login service. No service manager runs here: a test starts the daemon as the written file says to."""

import os
import plistlib
import shlex
import shutil
from typing import NamedTuple

import pytest

from cuelight.errors import UserError
from cuelight.setup import service
from tests.rig.commands import run_here
from tests.rig.system import ON_MACOS
from tests.rig.waiting import PATIENCE, until

FILES = {
    "linux": ".config/systemd/user/cuelight.service",
    "darwin": "Library/LaunchAgents/cuelight.daemon.plist",
}


class Job(NamedTuple):
    command: list[str]
    variables: dict[str, str]
    final_codes: set[int]  # after any other exit, it is started again


def read_unit(path):
    text = (path.parent / "default.target.wants" / path.name).read_text()
    lines = [line.split("=", 1) for line in text.splitlines() if "=" in line]
    unit, variables = dict(lines), [shlex.split(value)[0] for key, value in lines if key == "Environment"]
    assert unit["Restart"] == "on-failure"
    final_codes = {0, int(unit["RestartPreventExitStatus"])}
    return Job(shlex.split(unit["ExecStart"]), dict(each.split("=", 1) for each in variables), final_codes)


def read_plist(path):
    agent = plistlib.loads(path.read_bytes())
    assert agent["KeepAlive"] == {"SuccessfulExit": False} and agent["Label"] == path.stem
    return Job(agent["ProgramArguments"], agent["EnvironmentVariables"], {0})


@pytest.fixture(params=FILES)
def system(request, desk, mocker):
    mocker.patch.dict(os.environ, desk.env, clear=True)
    mocker.patch.object(service, "sys", platform=request.param)
    return request.param


@pytest.fixture
def job(desk, system):
    service.install(None, dry_run=False)
    return (read_plist if system == "darwin" else read_unit)(desk.home / FILES[system])


def start(desk, job):
    """With none of the shell's variables but those that the file names."""
    variables = [f"{name}={value}" for name, value in ({"HOME": desk.home} | job.variables).items()]
    return desk.spawn("env", "-i", *variables, *job.command)


@pytest.mark.parametrize("is_first_at_login", [False, True])
def test_the_service_and_a_shell_use_one_socket(desk, job, is_first_at_login):
    if is_first_at_login:  # no shell has made the runtime folder yet
        shutil.rmtree(desk.env["XDG_RUNTIME_DIR"])
    daemon = start(desk, job)
    until(desk.status)
    assert run_here(desk, "status").returncode == run_here(desk, "quit").returncode == 0
    assert daemon.wait(PATIENCE) in job.final_codes


def test_it_is_started_again_after_a_failure_but_not_beside_another_daemon(desk, job):
    desk.settings("hold = 3")
    assert start(desk, job).wait(PATIENCE) not in job.final_codes
    desk.settings("")
    other = desk.daemon()
    assert start(desk, job).wait(PATIENCE) in job.final_codes and other.poll() is None


@pytest.mark.parametrize("system", ["darwin"], indirect=True)
def test_launchd_is_told_to_forget_the_old_file(system, capsys):
    bootout = f"launchctl bootout gui/{os.getuid()}/cuelight.daemon"
    service.install(None, dry_run=False)
    assert "launchctl bootstrap" in capsys.readouterr().out.partition(bootout)[2]
    service.uninstall(dry_run=False)
    assert bootout in capsys.readouterr().out


def test_it_is_removed_whole_and_anothers_file_is_left_alone(desk, system, job):
    file = desk.home / FILES[system]
    service.uninstall(dry_run=False)
    assert list(file.parent.rglob("cuelight.*")) == []
    file.write_text("mine")
    with pytest.raises(UserError, match="left alone"):
        service.install(None, dry_run=False)
    with pytest.raises(UserError, match="left alone"):
        service.uninstall(dry_run=False)
    assert file.read_text() == "mine"


def test_the_commands_choose_this_systems_manager(desk):
    file = desk.home / FILES["darwin" if ON_MACOS else "linux"]
    for command, exists in (
        ("install service --dry-run", False),
        ("install service", True),
        ("uninstall service", False),
    ):
        assert (run_here(desk, *command.split()).returncode, file.exists()) == (0, exists)
