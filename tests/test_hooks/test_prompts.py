"""What each kind of app-server request shows and needs, from hand-made parameters."""

import msgspec
import pytest

from hooks.codex.dialect import Change, ChangeKind, CommandApproval, FileApproval
from hooks.codex.prompts import prepare
from tests.test_hooks.test_grants import HOLD, KEYBOARD, PROJECT, TAP, looks


@pytest.mark.parametrize(
    ("fields", "needs", "summary"),
    [
        ({"additionalPermissions": {"network": {"enabled": False}, "fileSystem": None}}, TAP, "ls"),
        ({"cwd": "/srv"}, HOLD, "In /srv: ls"),
        ({"environmentId": "box"}, HOLD, "On box: ls"),
        ({"kind": "writeStdin"}, HOLD, "Types into a running program: ls"),
        ({"networkApprovalContext": {"host": "a.test"}}, HOLD, "Opens the network to a.test: ls"),
        (
            {"networkApprovalContext": {"host": "a.test"}, "command": None},
            HOLD,
            "Opens the network to a.test: one connection",
        ),
        (
            {"additionalPermissions": {"fileSystem": {"write": ["/srv"]}}, "cwd": "/srv"},
            HOLD,
            "Extra permissions (write /srv); In /srv: ls",
        ),
        ({"kind": "humanCommand"}, KEYBOARD, "Why"),
    ],
)
def test_commands(fields, needs, summary):
    everyday = {"threadId": "t", "command": "ls", "cwd": PROJECT, "environmentId": "local", "reason": "Why"}
    params = msgspec.convert(everyday | fields, CommandApproval)
    assert looks(prepare("1", "requestApproval", params, [], PROJECT).request) == (needs, summary)


@pytest.mark.parametrize(
    ("path", "root", "needs"), [(f"{PROJECT}/a", None, TAP), ("/srv/a", None, HOLD), ("a", "/", KEYBOARD)]
)
def test_file_changes(path, root, needs):
    params, changes = FileApproval("t", "item", "turn", grant_root=root), [Change(path, ChangeKind("add"))]
    assert looks(prepare("1", "requestApproval", params, changes, PROJECT).request)[0] == needs


def test_a_long_patch_cannot_push_a_deletion_out_of_its_summary():
    changes = [Change(f"{PROJECT}/src/components/checkout/{n}.tsx", ChangeKind("add")) for n in range(20)]
    changes.append(Change(f"{PROJECT}/users.db", ChangeKind("delete")))
    request = prepare("1", "requestApproval", FileApproval("t", "item", "turn"), changes, PROJECT).request
    assert looks(request)[1].startswith(f"1 to delete, 20 to add: delete {PROJECT}/users.db, add ")
