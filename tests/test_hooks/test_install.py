"""Global hooks, in files that belong to someone else."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuelight.doctor.agents import check_agent
from hooks.install.hooks_json import with_hooks, without_hooks
from hooks.registry import adapter_for
from tests.rig.commands import at, run_here

THEIRS = {"matcher": "Bash", "hooks": [{"type": "command", "command": "audit"}]}
SETTINGS = {"model": "é", "hooks": {"Stop": [THEIRS], "Other": [THEIRS]}, "z": [1.50, {}]}


@pytest.fixture
def file(desk):
    (desk.home / ".claude").mkdir()
    return desk.home / ".claude/settings.json"


values = st.recursive(
    st.none() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=5,
)
events = st.dictionaries(st.sampled_from(["Stop", "PreToolUse", "Other"]), st.just([THEIRS]), min_size=1)


@given(
    st.fixed_dictionaries({"a": values}, optional={"hooks": events, "z": values}),
    st.sampled_from([None, 2, 4, "\t"]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_install_appends_once_and_uninstall_restores_every_byte(settings, indent, newline):
    text = (json.dumps(settings, indent=indent, ensure_ascii=False) + "\n").replace("\n", newline)
    wanted = adapter_for("claude").module("install").definitions("/a b/sock", 60)
    installed = with_hooks(text, wanted)
    for event, groups in wanted["hooks"].items():
        assert json.loads(installed)["hooks"][event] == settings.get("hooks", {}).get(event, []) + groups
    assert with_hooks(installed, wanted) == installed
    assert without_hooks(installed) == text


def test_an_older_install_is_updated_in_place_or_removed():
    def stop_hooks(text):
        return json.loads(text)["hooks"]["Stop"]

    old = "'/old venv/python' -I -S '/old venv/hooks/relay.py' codex /s 60 2>/dev/null || true"
    text = json.dumps({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": old}]}, THEIRS]}})
    wanted = adapter_for("codex").module("install").definitions("/s", 60)
    assert stop_hooks(with_hooks(text, wanted)) == [*wanted["hooks"]["Stop"], THEIRS]
    assert stop_hooks(without_hooks(text)) == [THEIRS]


def test_a_symlink_its_mode_and_a_byte_order_mark_survive(desk, file):
    real, content = desk.home / "dotfile.json", json.dumps(SETTINGS, indent=4).encode("utf-8-sig")
    real.write_bytes(content)
    real.chmod(0o640)
    file.symlink_to(real)
    assert (
        '+                        "timeout": 2000005'
        in run_here(desk, "install", "claude", "--dry-run").stdout
    )
    assert real.read_bytes() == content
    assert run_here(desk, "install", "claude").returncode == 0
    assert set(json.loads(real.read_bytes())["hooks"]) == {
        *adapter_for("claude").module("install").EVENTS,
        "Other",
    }
    assert "Nothing to change" in run_here(desk, "install", "claude").stdout
    run_here(desk, "uninstall", "claude")
    assert (file.is_symlink(), real.stat().st_mode & 0o777, real.read_bytes()) == (True, 0o640, content)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b'{"a": 1,}', "trailing commas"),
        (b'{"hooks": []}', "expected an object"),
        (b'{"hooks": {}, "hooks": {}}', "appears twice"),
        (b'{"theme": "dark", "theme": "light"}', "appears twice"),
        (b"[" * 100_000, "not valid JSON"),
        ("{}".encode("utf-16"), "not UTF-8"),
        ("{}".encode("utf-16-le"), "not UTF-8"),
        ('{"note": "café"}'.encode("latin-1"), "not UTF-8"),
    ],
    ids=lambda value: repr(value[:30]),
)
@pytest.mark.parametrize(("kind", "name"), [("codex", "hooks.json"), ("claude", "settings.json")])
def test_a_file_that_does_not_parse_is_left_alone(desk, kind, name, content, reason):
    (desk.home / f".{kind}").mkdir()
    (file := desk.home / f".{kind}" / name).write_bytes(content)
    for command in "install", "uninstall":
        done = run_here(desk, command, kind)
        assert (done.returncode, done.stderr.count("\n"), file.read_bytes()) == (1, 1, content)
        assert str(file) in done.stderr and reason in done.stderr


@pytest.mark.parametrize(
    ("encoding", "verdict"), [("utf-8-sig", "disableAllHooks is set"), ("utf-16", "not UTF-8 text")]
)
def test_doctor_reads_a_projects_settings_as_utf8_or_says_why_not(desk, encoding, verdict):
    desk.script("claude", "echo 1.0.0")
    (desk.project / ".claude").mkdir()
    (desk.project / ".claude/settings.json").write_text('{"disableAllHooks": true}', encoding)
    with at(desk):
        assert verdict in list(check_agent(adapter_for("claude"), desk.socket, None))[-1].detail


def test_hooks_prints_what_install_writes(desk):
    printed = run_here(desk, "hooks", "codex", "--approval-timeout", "30").stdout
    run_here(desk, "install", "codex", "--approval-timeout", "30")
    assert json.loads(printed) == json.loads((desk.home / ".codex/hooks.json").read_text())
    assert json.loads(printed)["hooks"]["PermissionRequest"][0]["hooks"][0]["timeout"] == 35
