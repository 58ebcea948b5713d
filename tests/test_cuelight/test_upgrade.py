"""A released Cuelight sets up a home, and then a daemon of this version takes over.

Each `release-N.tar.xz` is a `git archive` of a release without its tests and docs, so no history is needed.
With UPGRADE_PYTHON, another interpreter, an environment is rebuilt on that one, and not in another place.
"""

import json
import os
import shutil
import signal
import socket
import ssl
import sys
import tarfile
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from cuelight.build import build
from scenes.frame import REJECT_COLUMN, STOP
from tests.rig.agents import add_claude, add_codex, write_json
from tests.rig.browser import Client, invitation, target_at
from tests.rig.claude import start
from tests.rig.desk import ROOT, Desk, decision
from tests.rig.installs import fresh_clone, install
from tests.rig.pads import TAP_TIMEOUT
from tests.rig.tmux import Terminal
from tests.rig.users import ClaudeUser, CopilotUser, GeminiUser, OpenCodeUser
from tests.rig.waiting import PATIENCE, until, within
from tests.test_cuelight.test_compatibility import holds

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

RELEASES = {1: "1c6c9e8a9bcc8a2f75330048858ac5211085f998", 2: "4417e87a2fe03d84f666ded883b2dcb99b9c2407"}
HOOK_FILES = {"claude": ".claude/settings.json", "codex": ".codex/hooks.json"}
SETTINGS = 'format = 1\nhold = ["deploy"]\nprofile = "mine"\n[web]\nport = {port}\n'
PROFILE = 'format = 1\nextends = "launchpad-mini-mk3"\nname = "My pad"\n'


def install_the_release(folder, release=1):
    with tarfile.open(ROOT / f"tests/samples/release-{release}.tar.xz") as archive:
        assert archive.pax_headers["comment"] == RELEASES[release]  # git has written that
        archive.extractall(folder / "release")
    return install(["uv", "tool", "install", "."], folder / "tools", folder / "release")


def install_over_it(folder):
    install(["uv", "tool", "install", "--reinstall", "."], folder / "tools", fresh_clone(folder))


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """An install that stays as it is, as one on another machine would."""
    return install_the_release(tmp_path_factory.mktemp("released"))


def use_installed_hooks(desk):
    def hook_command(kind, *_):
        hooks = json.loads((desk.home / HOOK_FILES[kind]).read_text())["hooks"]
        return hooks["PermissionRequest"][0]["hooks"][0]["command"]

    desk.hook_command = hook_command


def approve_a_request(desk, pad, kind, command, hold=False):
    hook = desk.request(kind, command, kind)
    pad.approve(until(lambda: [row for row in desk.rows() if row["id"] == kind])[0]["scene"], hold)
    assert decision(hook) == "allow"


def new_daemons_log(desk):
    """The old one may have tried to start its MIDI process from the new files."""
    return desk.daemon_log().rpartition("Listening at")[2]


def logged(desk):
    return [json.loads(line) for line in desk.run("log", "--json").stdout.splitlines()]


def test_an_upgrade_keeps_hooks_launchers_settings_profiles_the_log_and_pairings(tmp_path):
    with Desk(command=install_the_release(tmp_path)) as desk:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            desk.settings(SETTINGS.format(port=probe.getsockname()[1]))
        (desk.config / "profiles").mkdir()
        (desk.config / "profiles/mine.toml").write_text(PROFILE)
        for kind in HOOK_FILES:
            assert desk.run("install", kind).returncode == 0
        use_installed_hooks(desk)
        launcher = desk.spawn("cuelight", "run", "--label", "build", "--", "cat")
        desk.row(label="build", state="running")
        pad = desk.pad(wait=False)
        desk.surface("mine")
        approve_a_request(desk, pad, "codex", "make before")
        browser = Client(invitation(desk)).pair()
        [entry], paired = until(lambda: logged(desk)), desk.run("pad", "--list").stdout
        assert "daemon" not in desk.status()  # the released daemon does not describe itself

        install_over_it(tmp_path)
        assert "run `cuelight restart`" in desk.run("status").stdout
        assert decision(desk.request("codex", "make too soon", "codex")) is None  # The agent asks by itself.
        assert "has been replaced" in desk.run("restart").stdout
        assert desk.status()["daemon"]["build"] == build()
        desk.surface("mine")
        scene = desk.row(label="build", state="running")["scene"]
        for kind in HOOK_FILES:
            approve_a_request(desk, pad, kind, "make after")

        hook = desk.request("codex", "deploy", "codex")
        row = desk.row(asking="deploy")
        assert row["requests"][0]["hold"]
        events = browser.events()
        reject = until(lambda: target_at(next(events), 7, row["scene"]))
        assert browser.touch(7, row["scene"], reject) == 204 and decision(hook) == "deny"
        assert desk.run("pad", "--list").stdout == paired

        pad.stop(scene)
        assert launcher.wait(PATIENCE) == -signal.SIGTERM
        until(lambda: len(logged(desk)) >= 4)
        assert entry.items() <= logged(desk)[0].items()
        assert desk.status()["problems"] == [] and "Traceback" not in new_daemons_log(desk)


def use_a_phone(desk):
    """It trusts only the certificate that it saw when it paired."""
    url = urlsplit(link := invitation(desk, "--lan"))
    certificate = ssl.get_server_certificate((url.hostname, url.port))
    return Client(link, ssl.create_default_context(cadata=certificate)).pair()


def tap_until(pad, place, has_acted):
    """`pad.press` would wait for the log, which a release writes only once it has a receipt."""

    def tap():
        pad.lit(place)
        pad.tap(place)
        return within(TAP_TIMEOUT, has_acted)

    until(tap)


def fill_the_log(desk, pad):
    """With an entry of each ending, and with an older file beside the newest."""
    approve_a_request(desk, pad, "codex", "echo 'größe → 大' && make")
    desk.decisions(1)
    (desk.state / "decisions.jsonl").rename(desk.state / "decisions.1.jsonl")
    with desk.connect(type="lease", kind="script", id="deploy", host="box") as link:

        def send(**message):
            link.write(json.dumps(message).encode() + b"\n")
            link.flush()

        def confirm(kind, delivered=True):
            heard = next(each for each in map(json.loads, link) if each["type"] == kind)
            send(type="receipt", receipt=heard["receipt"], delivered=delivered)

        send(type="ask", request={"id": "1", "summary": "Ship?", "tool": "deploy", "detail": "a\n\tb"})
        line = desk.row(asking="Ship?")["scene"]
        tap_until(pad, (REJECT_COLUMN, line), lambda: not desk.row(id="deploy")["requests"])
        confirm("answer", delivered=False)
        send(type="ask", request={"id": "2", "summary": "Soon?", "timeout": 0.1})
        confirm("answer")
        send(type="ask", request={"id": "3", "summary": "Where?", "question": True, "options": ["EU", "US"]})
        send(type="withdraw", id="3")
        confirm("answer")
        send(type="report", state="running", stop="1")
        pad.select(line)
        tap_until(pad, STOP, lambda: desk.row(id="deploy")["stopping"])
        confirm("stop")
        desk.decisions(4)


def stored_files(desk):
    """All that the user or the release has written, apart from what a daemon keeps rewriting."""
    folders = ".config", ".claude", ".codex", ".copilot", ".gemini", ".local/state/cuelight/pad"
    files = (path for folder in folders for path in (desk.home / folder).rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in (*files, *desk.state.glob("decisions*"))}


@pytest.mark.parametrize("release", RELEASES)
def test_all_that_a_release_has_stored_opens_whole(tmp_path, release):
    with Desk(command=install_the_release(tmp_path, release)) as desk:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            desk.settings(SETTINGS.format(port=probe.getsockname()[1]) + 'address = "127.0.0.1"\n')
        (profiles := desk.config / "profiles").mkdir()
        (profiles / "mine.toml").write_text(desk.run("profile", "show", "launchpad-mini-mk3").stdout)
        for shipped in (tmp_path / "release/hardware-profiles").glob("*.toml"):
            (profiles / f"my-{shipped.name}").write_text(desk.run("profile", "show", shipped.stem).stdout)
        installed = [*HOOK_FILES, "service", *(["opencode", "copilot", "gemini"] if release > 1 else [])]
        for what in installed:
            assert desk.run("install", what).returncode == 0
        use_installed_hooks(desk)
        desk.daemon("--lan")
        pad = desk.pad(wait=False)
        desk.surface("mine")
        fill_the_log(desk, pad)
        browsers = Client(invitation(desk)).pair(), use_a_phone(desk)
        entries, paired = logged(desk), desk.run("pad", "--list").stdout
        assert (len(entries), len(paired.splitlines())) == (5, 2)
        assert desk.run("quit").returncode == 0
        before = stored_files(desk)

        install_over_it(tmp_path)
        desk.daemon("--lan")
        desk.surface("mine")
        assert desk.status()["daemon"]["build"] == build()
        assert holds(logged(desk), entries) and desk.run("pad", "--list").stdout == paired
        until(lambda: desk.status()["daemon"]["lan_url"])
        assert [browser.status("/screen") for browser in browsers] == [200, 200]
        listed = desk.run("profile", "list").stdout
        assert [path.stem for path in profiles.iterdir() if path.stem not in listed] == []
        assert before.items() <= stored_files(desk).items()
        for kind in HOOK_FILES:
            approve_a_request(desk, pad, kind, "deploy", hold=True)
        assert desk.status()["problems"] == [] and "Traceback" not in new_daemons_log(desk)

        for what in installed:
            assert desk.run("uninstall", what).returncode == 0
        hooks = [path for path in before if bytes(tmp_path) in before[path] and path.parent != profiles]
        assert len(hooks) >= len(installed)
        assert [path for path in hooks if path.exists() and bytes(tmp_path) in path.read_bytes()] == []


def test_the_board_that_a_release_has_saved_opens_whole(tmp_path):
    def board():
        fields = "row", "kind", "id", "host", "label", "name", "cwd", "state", "unread", "leased"
        return [{field: row[field] for field in fields} for row in desk.rows()]

    with Desk(command=install_the_release(tmp_path, 2)) as desk:
        desk.run("report", "running", "--id", "gap")
        desk.run("report", "error", "--id", "nightly", "--label", "größe")
        desk.run("report", "success", "--id", "backup")
        desk.spawn("cuelight", "run", "--label", "build", "--", "cat")
        desk.row(label="build", state="running")
        desk.run("report", "waiting_for_reply", "--id", "far", env={"CUELIGHT_HOST": "box"})
        for number in range(4):  # The last is on the second page.
            desk.run("report", "running", "--id", f"job-{number}")
        desk.run("report", "end", "--id", "gap")
        desk.row(id="backup", state="idle", unread=True)
        before = board()
        assert [row["row"] for row in before] == list(range(2, 10))

        install_over_it(tmp_path)
        desk.settings("store_turns = false\n")  # The old daemon does not know this one.
        assert desk.run("restart").returncode == 0
        assert desk.status()["daemon"]["build"] == build()
        until(lambda: board() == before, explain=lambda: f"{before}\n{board()}")
        assert "Traceback" not in new_daemons_log(desk)


@pytest.mark.agent
@pytest.mark.parametrize("user_class", [ClaudeUser, OpenCodeUser, CopilotUser, GeminiUser])
def test_what_a_release_has_installed_in_a_real_agent_opens_whole(tmp_path, user_class):
    """One agent runs through the upgrade, and another starts after it."""

    def approve(name):
        user.submit(user.running(f"touch {name}"))
        user.approve(pad, f"touch {name}")
        until((desk.project / name).exists)
        return user.row(unread=True, state="idle")["row"]

    with Desk(command=install_the_release(tmp_path, 2)) as desk:
        user = user_class(desk)
        assert desk.run("install", user.kind).returncode == 0
        write_json(desk.home / ".copilot/settings.json", {"experimental": True})
        desk.daemon()
        pad = desk.pad()
        user.open(user.kind, *user.flags)
        row = approve("before")

        install_over_it(tmp_path)
        assert desk.run("restart").returncode == 0
        assert user.row(unread=True)["row"] == row
        assert approve("during") == row
        user.submit(user.quit)
        user.terminal.shows("[exit 0]")
        desk.no_rows()
        user.open(user.kind, *user.flags)
        approve("after")
        assert "Traceback" not in new_daemons_log(desk)


def test_the_releases_own_commands_reach_this_daemon_and_its_relay_hands_back(desk, pad, released):
    def run(*arguments):
        process = desk.spawn(released, *arguments)
        output, errors = process.communicate(timeout=PATIENCE)
        assert process.returncode == 0, errors
        return output

    use_installed_hooks(desk)
    for kind in HOOK_FILES:
        run("install", kind)
        assert str(released.parents[1]) in desk.hook_command(kind)
        assert decision(desk.request(kind, "make", kind)) is None
    assert desk.rows() == []
    asking = desk.spawn(released, "ask", "Deploy?")
    pad.reject(desk.row(asking="Deploy?")["scene"])
    assert asking.wait(PATIENCE) == 1
    run("report", "error", "--id", "nightly")
    assert "nightly" in run("status")
    run("quit")
    assert desk.status() is None


@pytest.mark.agent
def test_the_releases_launcher_runs_codex_on_this_daemon_since_it_needs_no_hooks(desk, pad, released):
    add_codex(desk)
    Terminal(desk, released, "codex", "--", "shell touch made")
    pad.approve(desk.row(leased=True, state="waiting_for_approval")["scene"])
    until((desk.project / "made").exists)
    assert len(desk.rows()) == 1


def rebuild(desk, folder):
    """Site-packages moves, as with `pipx reinstall`, or with Homebrew, which also moves the Python."""
    python, clone = os.environ.get("UPGRADE_PYTHON"), fresh_clone(folder)
    tools = folder / ("tools" if python else "new tools")
    new = install(["uv", "tool", "install", "--reinstall", "."], tools, clone, python or sys.executable)
    (desk.bin / "cuelight").unlink()
    (desk.bin / "cuelight").symlink_to(new)
    if not python:
        shutil.rmtree(folder / "tools")


def broken_parts(desk):
    checks = json.loads(desk.run("doctor", "--json").stdout)["checks"]
    return {check["name"] for check in checks if "which has gone" in check["detail"]}


@pytest.mark.agent
def test_running_agents_and_installed_hooks_follow_an_upgrade_that_moves_cuelight(tmp_path):
    def wait_for_new_daemon():
        until(lambda: ((desk.status() or {}).get("daemon") or old)["installed_at"] != old["installed_at"])
        desk.surface("launchpad-mini-mk3")

    (tmp_path / "first").mkdir()
    command = install(["uv", "tool", "install", "."], tmp_path / "tools", fresh_clone(tmp_path / "first"))
    with Desk(command=command) as desk:
        add_claude(desk)
        opencode = OpenCodeUser(desk)
        for what in "codex", "opencode", "service":
            desk.run("install", what)
        use_installed_hooks(desk)
        reviewed = desk.hook_command("codex")
        claude = start(desk, "cuelight", "claude", "--permission-mode", "manual")
        pad, old = desk.pad(), desk.status()["daemon"]

        rebuild(desk, tmp_path)
        wait_for_new_daemon()
        claude.submit("mock:bash touch made")
        pad.approve(desk.row(asking="touch made", leased=True)["scene"])
        desk.row(unread=True, leased=True)  # The launcher has shown that request without its old files.
        until((desk.project / "made").exists)
        approve_a_request(desk, pad, "codex", "make after")
        claude.submit("/exit")
        claude.shows("[exit 0]")
        opencode.open("opencode").submit(opencode.running("touch also"))
        pad.approve(desk.row(asking="touch also")["scene"])
        until((desk.project / "also").exists)
        assert broken_parts(desk) == set() and "Traceback" not in desk.daemon_log()
        assert "Nothing to change" in desk.run("install", "codex").stdout
        assert desk.hook_command("codex") == reviewed


def test_doctor_names_what_the_release_installed_once_that_has_moved(tmp_path):
    with Desk(command=install_the_release(tmp_path)) as desk:
        desk.script("claude", "echo 2.1.358")
        for what in "claude", "service":
            desk.run("install", what)
        shutil.rmtree(tmp_path / "tools")
        (desk.bin / "cuelight").unlink()
        (desk.bin / "cuelight").symlink_to(Path(sys.executable).with_name("cuelight"))
        assert broken_parts(desk) == {"claude hooks", "service"}
        for what in "claude", "service":
            desk.run("install", what)
        assert broken_parts(desk) == set()
