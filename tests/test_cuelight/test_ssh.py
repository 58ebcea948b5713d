"""Agents behind a real sshd on loopback."""

import getpass
import os
import shlex
import shutil
import socket
import subprocess
import sys
from pathlib import Path
from zlib import crc32

import pytest

from cuelight.launch.ssh import far_name
from tests.rig.agents import add_claude
from tests.rig.system import ON_MACOS, SETSID
from tests.rig.tmux import Terminal
from tests.rig.users import CopilotUser, GeminiUser, OpenCodeUser
from tests.rig.waiting import PATIENCE, program, until


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture
def ssh(desk, request):
    """The command up to the remote one. The far side gets the desk's environment, but not its socket."""
    for key in "host", "user":
        subprocess.run([program("ssh-keygen"), "-qt", "ed25519", "-N", "", "-f", desk.home / key], check=True)
    port = free_port()
    if os.getuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)
    far = desk.env | {"XDG_RUNTIME_DIR": str(desk.home / "far")}
    variables = shlex.join(f"{name}={value}" for name, value in far.items())
    desk.script("far", f'cd {desk.project}; exec env -i {variables} sh -c "$SSH_ORIGINAL_COMMAND"')
    (desk.home / "sshd").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {desk.home}/host\nAuthorizedKeysFile {desk.home}/user.pub\n"
        f"StrictModes no\nPidFile none\nPermitUserRC no\nSetEnv HOME={desk.home}\n"
        f"ForceCommand {desk.bin}/far\n{getattr(request, 'param', '')}\n"
    )
    (desk.home / "known").write_text(f"[127.0.0.1]:{port} {(desk.home / 'host.pub').read_text()}")
    (desk.home / "ssh").write_text(
        f"HostName 127.0.0.1\nPort {port}\nUser {getpass.getuser()}\nIdentityFile {desk.home}/user\n"
        f"UserKnownHostsFile {desk.home}/known\nBatchMode yes\n"
    )
    server = desk.spawn(program("sshd"), "-De", "-f", desk.home / "sshd")
    desk.callback(server.kill)
    assert "listening" in server.stderr.readline()
    return ["cuelight", "ssh", "box", "--", "-F", desk.home / "ssh"]


@pytest.mark.slow
@pytest.mark.agent
def test_a_real_agents_approval_and_escape_cross_the_link(desk, pad, request):
    model = add_claude(desk)
    ssh = request.getfixturevalue("ssh")
    terminal = Terminal(
        desk, *ssh, "-t", "cuelight claude -- --permission-mode manual 'mock:bash touch made'"
    )
    desk.row(host="box", kind="claude", asking="touch made")
    pad.approve(1)
    desk.row(unread=True)
    assert (desk.project / "made").exists()
    terminal.submit("mock:slow 30")
    until(lambda: "slow" in model.inputs)  # Before that, Escape only takes the prompt back.
    desk.row(state="running")
    terminal.keys("Escape")
    desk.row(state="cancelled")


@pytest.mark.parametrize("user_class", [OpenCodeUser, CopilotUser, GeminiUser])
@pytest.mark.slow
@pytest.mark.agent
def test_the_other_agents_cross_the_link_too(desk, pad, user_class, request):
    user = user_class(desk)
    user.open(*request.getfixturevalue("ssh"), "-t", f"cuelight {user.kind}")
    user.submit(user.running("touch made"))
    user.row(host="box", asking="touch made")
    user.approve(pad, "touch made")
    user.row(unread=True)
    assert (desk.project / "made").exists() and len(desk.rows()) == 1
    user.start_slow_turn()
    user.interrupt()


@pytest.mark.slow
def test_reject_stop_and_exit_codes(desk, pad, ssh):
    session = desk.spawn(*ssh, "cuelight ask Deploy; echo $?; cuelight run -- sleep 304; exit 5")
    pad.reject(1)
    pad.stop(desk.row(host="box", state="running")["scene"])
    assert (session.communicate()[0], session.returncode) == ("1\n", 5)


@pytest.mark.slow
def test_a_dropped_link_hands_back_and_the_rows_return_with_it(desk, pad, ssh):
    detached = "</dev/null >/dev/null 2>&1 &"
    script = f"{SETSID} cuelight run --label job -- sleep 305 {detached} "
    script += f"{SETSID} sh -c 'cuelight ask Deploy; echo $? > answer' {detached} cat"
    session = desk.spawn(*ssh, script)
    desk.row(label="job")
    desk.row(asking="Deploy")
    control = Path(desk.running("-oControlMaster=yes")[0].cmdline()[2])
    assert control.parent.match("/tmp/cuelight-ssh-*") and control.parent.stat().st_mode & 0o777 == 0o700
    desk.callback(shutil.rmtree, control.parent)  # a killed launcher cannot remove it
    os.killpg(session.pid, 9)
    desk.left_up(label="job", message="may have died in mid-turn: its connection was lost")
    assert len(desk.rows()) == 1
    until((desk.project / "answer").exists)
    assert until((desk.project / "answer").read_text) == "3\n"
    desk.spawn(*on_a_machine_named("cafe-wifi-17.example"), *ssh[1:], "cat")
    desk.row(label="job", host="box", state="running", needs=None)


def on_a_machine_named(hostname):
    """Stands in for `cuelight`, since a test must not rename the machine."""
    rename = f"real = os.uname(); os.uname = lambda: os.uname_result((real[0], {hostname!r}, *real[2:]))"
    return [sys.executable, "-c", f"import os; {rename}; from cuelight.__main__ import main; main()"]


def test_machines_that_share_a_home_keep_far_sockets_of_their_own(tmp_path, mocker):
    mocker.patch("cuelight.paths.state_folder", return_value=tmp_path)
    machine_id = mocker.patch("cuelight.launch.ssh._MACHINE_ID", tmp_path / "machine-id")

    def name(machine, hostname):
        machine_id.write_text(machine)
        mocker.patch("os.uname").return_value.nodename = hostname
        return far_name(Path("/agents.sock"), "box")

    as_released = f"{crc32(b'desk /agents.sock box'):08x}.sock"
    assert name("one", "desk") == as_released != name("two", "laptop")
    assert name("one", "renamed") == as_released


def approve_from_afar(desk, pad, ssh, **options):
    session = desk.spawn(*ssh, "cuelight ask Deploy", **options)
    until(lambda: session.poll() is not None or desk.rows())
    assert session.poll() is None, session.stderr.read()
    pad.approve(desk.row(host="box", asking="Deploy")["scene"])
    assert session.wait() == 0


@pytest.mark.parametrize("letters", [20, 40])
@pytest.mark.slow
def test_a_long_user_name_leaves_room_for_the_control_socket(desk, ssh, letters):
    on_a_mac = f"/Users/{'u' * letters}/Library/Caches/TemporaryItems"
    length = len(on_a_mac) + (0 if ON_MACOS else 4)  # Linux allows a socket's path 4 bytes more
    runtime = Path(f"{desk.home}/".ljust(length, "r"))
    desk.env["XDG_RUNTIME_DIR"], desk.socket = str(runtime), runtime / "cuelight/agents.sock"
    desk.daemon()
    approve_from_afar(desk, desk.pad(), ssh)


@pytest.mark.parametrize(
    "unknown",
    ["ForkAfterAuthentication|StdinNull", "ForkAfterAuthentication|StdinNull|RemoteCommand"],
    ids=["8.6", "7.5"],
)
@pytest.mark.slow
def test_an_older_ssh_gets_only_options_that_it_knows(desk, pad, ssh, unknown):
    """The real ssh behaves as an older one would, once those options have names that it does not know."""
    rename = f"[re.sub('^-o({unknown})=', '-oNotYetKnown=', word) for word in sys.argv[1:]]"
    older = f"import os, re, sys; os.execv({program('ssh')!r}, ['ssh', *{rename}])"
    desk.script("ssh", f'exec {shlex.join([sys.executable, "-c", older])} "$@"')
    approve_from_afar(desk, pad, ssh)


@pytest.mark.slow
def test_the_users_ssh_config_cannot_detach_the_link_and_keeps_its_ignored_options(desk, pad, ssh):
    with (desk.home / "ssh").open("a") as config:
        config.write("IgnoreUnknown UseKeychain,ForkAfterAuthentication,StdinNull\nUseKeychain no\n")
        config.write("ForkAfterAuthentication yes\nStdinNull yes\nRemoteCommand false\nControlPersist yes\n")
    approve_from_afar(desk, pad, ssh)


SHARED = (
    "ControlMaster auto\nControlPath HOME/shared\nLocalForward PORT 127.0.0.1:9\nExitOnForwardFailure yes"
)


def configure(desk, text):
    with (desk.home / "ssh").open("a") as config:
        config.write(text.replace("HOME", str(desk.home)).replace("PORT", str(free_port())) + "\n")


def plain(ssh):
    return ["ssh", "box", *ssh[-2:]]


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ("RemoteCommand echo %h 100%%; cat; exit 4", []),
        ("RemoteCommand test -t 1\nRequestTTY force\nLogLevel quiet", []),
        ("PermitLocalCommand yes\nLocalCommand echo here", ["echo there"]),
        ("StdinNull yes", ["cat"]),
        (SHARED, ["cat"]),
        (f"{SHARED}\nControlPersist 1", ["cat"]),
        ("", ["kill -9 $$"]),
        ("", ["-p1", "true"]),
        ("", ["-oNoSuchOption=1"]),
    ],
)
@pytest.mark.slow
def test_it_prints_and_exits_as_plain_ssh_does(desk, daemon, ssh, config, words):
    def outcome(command):
        process = desk.spawn(*command, *words)
        return process.communicate("" if "TTY" in config else "typed", PATIENCE), process.returncode

    configure(desk, config)
    assert outcome(ssh) == outcome(plain(ssh))


@pytest.mark.slow
def test_an_open_master_carries_the_link_with_no_new_login_also_after_a_kill(desk, pad, ssh):
    configure(desk, SHARED)
    master = desk.spawn(*plain(ssh), "echo up; cat")
    master.stdout.readline()
    (desk.home / "user").unlink()
    approve_from_afar(desk, pad, ssh)
    desk.no_rows()
    killed = desk.spawn(*ssh, "cuelight ask Killed")
    desk.row(asking="Killed")
    [lock] = desk.socket.parent.glob("ssh-*.lock")
    desk.callback(shutil.rmtree, Path(lock.read_text().partition(":")[2]).parent)
    os.killpg(killed.pid, 9)
    desk.no_rows()
    approve_from_afar(desk, pad, ssh)
    assert (master.communicate("still")[0], master.returncode) == ("still", 0)


@pytest.mark.slow
def test_plain_ssh_can_share_a_link_that_has_no_session(desk, daemon, ssh):
    configure(desk, f"{SHARED}\nSessionType none")
    link = desk.spawn(*ssh)
    until(lambda: desk.running("-- box cat"))
    (desk.home / "user").unlink()
    beside = desk.spawn(*plain(ssh), "-oSessionType=default", "echo in")
    assert (beside.communicate(timeout=PATIENCE), link.poll()) == (("in\n", ""), None)
    link.terminate()
    link.wait(PATIENCE)


@pytest.mark.parametrize(
    "ssh", ["AllowTcpForwarding no", "AllowStreamLocalForwarding no", "DisableForwarding yes"], indirect=True
)
@pytest.mark.slow
def test_a_host_that_forwards_nothing_still_runs_the_command_and_its_setting_is_named(desk, daemon, ssh):
    configure(desk, "ExitOnForwardFailure yes")
    session = desk.spawn(*ssh, "exit 4")
    setting = (desk.home / "sshd").read_text().split()[-2]
    assert (setting in session.communicate(timeout=PATIENCE)[1], session.returncode) == (True, 4)


@pytest.mark.slow
def test_with_no_place_for_a_socket_here_or_there_plain_ssh_runs(desk, daemon, ssh):
    def outcome(**variables):
        session = desk.spawn(*ssh, "exit 4", env=variables)
        return "running without the pad" in session.communicate(timeout=PATIENCE)[1], session.returncode

    assert outcome(XDG_STATE_HOME="/dev/null") == (True, 4)
    desk.script("find", "")  # So the far folder does not seem to be private.
    assert outcome() == (True, 4)
