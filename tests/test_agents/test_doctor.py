"""`doctor` and `install` beside the real agents. Each agent is also run, to see whether our hooks do."""

import json
import select
import socket
from subprocess import DEVNULL

import pytest

from hooks.claude.doctor import switch_against_hooks
from tests.rig.agents import add_claude, add_codex
from tests.rig.codex import UNREVIEWED
from tests.rig.waiting import program

NO_GROUP = [{"type": "command", "command": "true"}]
CLAUDE, CODEX = ["claude", "--init-only"], ["codex", *UNREVIEWED, "hello"]


def hook_checks(desk, kind):
    checks = json.loads(desk.run("doctor", "--json").stdout)["checks"]
    return [(each["level"], each["detail"]) for each in checks if each["name"].startswith(f"{kind} hook")]


def hooks_run(desk, command):
    """We listen in the daemon's place, to see whether a relay calls."""
    desk.socket.parent.mkdir(mode=0o700, exist_ok=True)
    with socket.create_server(str(desk.socket), family=socket.AF_UNIX) as listener:
        desk.spawn(*command, stdin=DEVNULL).communicate()
        desk.socket.unlink()
        return bool(select.select([listener], [], [], 0)[0])


def write(path, settings):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(settings))


@pytest.mark.parametrize(
    ("personal", "project", "fault"),
    [
        ({}, {}, None),
        ({"disableAllHooks": True}, {}, "disableAllHooks is set in"),
        ({}, {"disableAllHooks": True}, "project/.claude/settings.json"),
        ({"disableAllHooks": True}, {"disableAllHooks": False}, "disableAllHooks is set in"),
        ({"env": {"CLAUDE_CODE_SIMPLE": "1"}}, {}, "CLAUDE_CODE_SIMPLE is set"),
        ({"allowManagedHooksOnly": True}, {}, None),  # it counts only in a managed policy
        ({"hooks": {"PreToolUse": NO_GROUP}}, {}, "hooks.PreToolUse.0"),
        ({"hooks": {"Stop": NO_GROUP}}, {}, None),
        ({"model": 3}, {}, "model: Expected string"),
    ],
)
def test_doctor_agrees_with_claude(desk, personal, project, fault):
    add_claude(desk)
    write(desk.home / ".claude/settings.json", personal)
    write(desk.project / ".claude/settings.json", project)
    assert desk.run("install", "claude").returncode == 0
    ((level, detail),) = hook_checks(desk, "claude")
    assert (level, hooks_run(desk, CLAUDE)) == (("broken", False) if fault else ("ok", True))
    assert (fault or "installed") in detail


def test_local_settings_turn_hooks_on_again(desk):
    add_claude(desk)
    write(desk.home / ".claude/settings.json", {"disableAllHooks": True})
    write(desk.project / ".claude/settings.local.json", {"disableAllHooks": False})
    desk.run("install", "claude")
    assert hook_checks(desk, "claude")[0][0] == "ok" and hooks_run(desk, CLAUDE)


@pytest.mark.parametrize("name", ["settings.json", "settings.local.json"])
@pytest.mark.parametrize("folder", ["", "src"])
def test_doctor_agrees_with_claude_inside_a_repository(desk, name, folder):
    add_claude(desk)
    desk.run("install", "claude")
    assert desk.spawn(program("git"), "init").wait() == 0
    (desk.project / ".claude").mkdir()
    (desk.project / ".claude" / name).write_bytes(b'{"note": "caf\xe9", "disableAllHooks": true}')
    desk.project /= folder
    desk.project.mkdir(exist_ok=True)
    assert (hook_checks(desk, "claude")[0][0] == "ok") == hooks_run(desk, CLAUDE)


def test_a_managed_policy(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    assert switch_against_hooks(tmp_path, tmp_path, set()) is None
    write(policy := tmp_path / "managed-settings.d/10.json", {"allowManagedHooksOnly": True})
    assert switch_against_hooks(tmp_path, tmp_path, set()) == f"allowManagedHooksOnly is set in {policy}"


def test_install_takes_a_remark_as_claude_does_and_uninstall_restores_it(desk):
    content = b'{"hooks": {"//": "a remark", "Stop": [{"hooks": []}]}}'
    add_claude(desk)
    (file := desk.home / ".claude/settings.json").write_bytes(content)
    assert (
        desk.run("install", "claude", "--dry-run").returncode == desk.run("install", "claude").returncode == 0
    )
    assert hooks_run(desk, CLAUDE)
    desk.run("uninstall", "claude")
    assert file.read_bytes() == content


@pytest.mark.parametrize("settings", [{"hooks": None}, {"hooks": {"SessionStart": None}}])
def test_install_fills_a_null(desk, settings):
    add_claude(desk)
    write(desk.home / ".claude/settings.json", settings)
    desk.run("install", "claude")
    assert hooks_run(desk, CLAUDE)


def disable_each(desk):
    events = "session_start user_prompt_submit stop session_end"
    keys = [f"{desk.home}/.codex/hooks.json:{event}:0:0" for event in events.split()]
    return "".join(f'hooks.state."{key}".enabled = false\n' for key in keys)


@pytest.mark.parametrize(
    ("config", "theirs", "fault"),
    [
        (lambda desk: "features.hooks = false", {}, "has hooks turned off"),
        (disable_each, {}, "some are disabled"),
        (lambda desk: "", {"version": 1}, "unknown field `version`"),
    ],
)
def test_doctor_agrees_with_codex(desk, config, theirs, fault):
    add_codex(desk, config(desk))
    write(desk.home / ".codex/hooks.json", theirs)
    desk.run("install", "codex")
    ((level, detail),) = hook_checks(desk, "codex")
    assert (level, fault in detail, hooks_run(desk, CODEX)) == ("broken", True, False), detail


def test_a_new_user_of_codex_has_nothing_to_trust_and_a_moved_cuelight_is_noticed(desk):
    add_codex(desk)
    assert hook_checks(desk, "codex") == [("ok", "not installed, and `cuelight codex` needs none")]
    desk.run("install", "codex")
    assert hooks_run(desk, CODEX)
    file = desk.home / ".codex/hooks.json"
    file.write_text(file.read_text().replace("/hooks/relay.py", "/moved/hooks/relay.py"))
    level, detail = hook_checks(desk, "codex")[0]
    assert (level, detail.endswith("moved/hooks/relay.py, which has gone")) == ("broken", True)
