"""The real Codex, through hooks and its app-server: Approve grants what the summary says, and no more."""

import json
import shutil
from subprocess import DEVNULL

import pytest

from hooks.codex.hooked.patches import read_patch
from tests.rig.codex import UNREVIEWED
from tests.rig.sharing import sharing
from tests.rig.steps import files, hold_is_needed, waiting
from tests.rig.users import ScriptingCodexUser
from tests.rig.waiting import until

ESCALATED = {"sandbox_permissions": "require_escalated", "justification": "May I?"}
NETWORKED = {
    "sandbox_permissions": "with_additional_permissions",
    "additional_permissions": {"network": {"enabled": True}},
    "justification": "May I?",
}


@pytest.fixture(autouse=True)
def model(desk, user):
    shutil.rmtree(desk.home / "other", ignore_errors=True)
    (desk.home / "other").mkdir()
    return (user or ScriptingCodexUser(desk)).model


HOOKS, SERVER = None, ScriptingCodexUser


def each_way(names, cases):
    """The first of each case says how Codex is reached. Through hooks, it is started for that one prompt."""
    ids = {HOOKS: "hooks", SERVER: "server"}.get
    return pytest.mark.parametrize(["user", *names], cases, indirect=["user"], ids=ids)


@pytest.fixture
def start(desk, user):
    def through_hooks(prompt):
        desk.spawn("cuelight", "codex", "--hooks", "--", *UNREVIEWED, prompt, stdin=DEVNULL)

    return user.submit if user else through_hooks


def directly(**arguments):
    return f"call exec_command {json.dumps(arguments)}"


def in_a_script(**arguments):
    return f"js text(await tools.exec_command({json.dumps(arguments)}))"


@pytest.mark.parametrize("call", [directly, in_a_script])
def test_an_everyday_escalation_through_hooks_is_a_tap(desk, pad, start, call):
    start(call(cmd="touch made", workdir=str(desk.project), **ESCALATED))
    assert waiting(desk)["asking"] == "touch made"
    pad.approve(1)
    until(lambda: files(desk) == ["made"])


@each_way(
    ["call", "command"],
    [
        (HOOKS, directly, "touch made"),
        (HOOKS, in_a_script, "touch made"),
        (SERVER, in_a_script, "/bin/bash -lc 'touch made'"),
    ],
)
def test_another_directory(desk, pad, start, call, command):
    start(call(cmd="touch made", workdir="../other", **ESCALATED))
    hold_is_needed(desk, pad, f"In {desk.home}/other: {command}")
    assert desk.rows()[0]["project"] == "project"
    pad.approve(1, hold=True)
    until((desk.home / "other/made").exists)


@each_way(
    ["call", "asking"],
    [
        (HOOKS, directly, "Extra permissions (network): ls"),
        (HOOKS, in_a_script, "May have extra permissions: ls"),
        (SERVER, in_a_script, "Extra permissions (network): /bin/bash -lc ls"),
    ],
)
def test_extra_permissions(desk, pad, start, call, asking):
    start(call(cmd="ls", **NETWORKED))
    hold_is_needed(desk, pad, asking)
    pad.reject(1)


@pytest.mark.usefixtures("last_use")  # It leaves a shell running.
@each_way([], [[HOOKS], [SERVER]])
def test_typing_into_a_running_shell(desk, pad, start):
    (desk.project / "data").mkdir()
    shell = json.dumps({"cmd": "sh", "tty": True, "yield_time_ms": 250} | ESCALATED)
    lines = json.dumps(["touch refused\n", "rm -rf data\n"])
    typing = f"for (const chars of {lines}) await tools.write_stdin({{session_id, chars}}).catch(text)"
    start(f"js const {{session_id}} = await tools.exec_command({shell}); {typing}")
    pad.approve(1)
    assert "touch refused" in waiting(desk)["asking"]
    pad.reject(1)
    asking = waiting(desk)["asking"]
    assert asking.startswith("Types into a running program: ") and "rm -rf data" in asking
    hold_is_needed(desk, pad, asking)
    assert files(desk) == ["data"]
    pad.approve(1, hold=True)
    until(lambda: files(desk) == [])


def test_a_patch_through_hooks_is_a_tap(desk, pad, start):
    start("patch")
    assert waiting(desk)["asking"] == "add hello.txt"
    pad.approve(1)
    until(lambda: files(desk) == ["hello.txt"])


def test_a_patch_that_a_command_applies_elsewhere(desk, pad, start):
    patch = "*** Begin Patch\n*** Add File: made\n+x\n*** End Patch"
    start(directly(cmd=f"cd ../other && apply_patch <<'EOF'\n{patch}\nEOF"))
    hold_is_needed(desk, pad, f"Writes outside the project; In {desk.home}/other: add made")
    pad.approve(1, hold=True)
    until((desk.home / "other/made").exists)


@sharing(SERVER)
def test_a_patch_too_long_to_show_crosses_the_launchers_link(desk, pad, start):
    lines = r'"+123456789\n".repeat(14000)'
    patch = rf'"*** Begin Patch\n*** Add File: big\n" + {lines} + "*** End Patch"'
    start(f"js await tools.apply_patch({patch})")
    hold_is_needed(desk, pad, f"Too long to show whole: add {desk.project}/big")
    pad.reject(1)


@each_way([], [[HOOKS], [SERVER]])
def test_a_subfolder_is_named_and_is_a_tap(desk, pad, start):
    (desk.project / "src").mkdir()
    start(in_a_script(cmd="touch made", workdir="src", **ESCALATED))
    assert waiting(desk)["brief"] == "In src: touch made"
    pad.approve(1)
    until((desk.project / "src/made").exists)


def test_a_line_of_the_file_is_not_taken_for_where_it_moves_to(desk, pad, start):
    (desk.project / "notes.txt").write_text("a\n*** Move to: notes2.txt\n")
    change = "*** Update File: notes.txt\n*** Move to: ../other/t.txt\n@@\n-a\n+b\n *** Move to: notes2.txt"
    patch = json.dumps(f"*** Begin Patch\n{change}\n*** End Patch")
    start(f"js await tools.apply_patch({patch})")
    hold_is_needed(desk, pad, "Writes outside the project: move notes.txt to ../other/t.txt")
    pad.approve(1, hold=True)
    until((desk.home / "other/t.txt").exists)


def test_patches_are_read_as_codex_reads_them(desk):
    for number, body in enumerate(
        [
            "*** Update File: a\n *** Move to: z\n+y",
            "*** Update File: a\n*** End of File\n*** Move to:  m \n@@\n+y\n *** Delete File: b",
            "  *** Update File: a\n*** Move to: m\r\n@@\n+y\n*** Delete File: b",
            "*** Add File: n\x1c\n+y\r*** Delete File: a\n \xa0*** Delete File: b",
        ]
    ):
        folder, patch = desk.project / str(number), f"*** Begin Patch\n{body}\n*** End Patch"
        folder.mkdir()
        for name in "ab":
            (folder / name).write_text("*** Move to: z\n*** Delete File: b\n")
        assert desk.spawn("codex", "--codex-run-as-apply-patch", patch, cwd=folder).wait() == 0
        expected = {"a", "b"}
        for verb, path, moved_to in read_patch(patch).changes:
            expected = expected - {path} | (set() if verb == "Delete" else {moved_to or path})
        assert {each.name for each in folder.iterdir()} == expected
