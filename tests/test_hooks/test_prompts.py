"""What each kind of app-server request shows and needs, from hand-made parameters."""

import posixpath

import msgspec
import pytest

from hooks.codex.server.dialect import Change, ChangeKind, CommandApproval, FileApproval
from hooks.codex.server.prompts import prepare
from hooks.requests.project import Project
from tests.test_hooks.test_grants import HOLD, KEYBOARD, PROJECT, TAP, looks

SHOP = Project(PROJECT, posixpath.normpath)


@pytest.mark.parametrize(
    ("fields", "needs", "summary"),
    [
        ({"additionalPermissions": {"network": {"enabled": False}, "fileSystem": None}}, TAP, "ls"),
        ({"cwd": "/srv"}, HOLD, "In /srv: ls"),
        ({"cwd": f"{PROJECT}/src"}, TAP, "In src: ls"),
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
    assert looks(prepare("1", "requestApproval", params, [], SHOP).request) == (needs, summary)


@pytest.mark.parametrize(
    ("path", "root", "needs"), [(f"{PROJECT}/a", None, TAP), ("/srv/a", None, HOLD), ("a", "/", KEYBOARD)]
)
def test_file_changes(path, root, needs):
    params, changes = FileApproval("t", "item", "turn", grant_root=root), [Change(path, ChangeKind("add"))]
    assert looks(prepare("1", "requestApproval", params, changes, SHOP).request)[0] == needs


def test_a_long_patch_cannot_push_a_deletion_out_of_its_summary():
    changes = [Change(f"{PROJECT}/src/components/checkout/{n}.tsx", ChangeKind("add")) for n in range(20)]
    changes.append(Change(f"{PROJECT}/users.db", ChangeKind("delete")))
    request = prepare("1", "requestApproval", FileApproval("t", "item", "turn"), changes, SHOP).request
    needs, summary = looks(request)
    assert needs == HOLD and "1 to delete, 20 to add: delete users.db, add " in summary


def test_a_patch_whose_files_all_fit_once_they_are_named_from_the_project_is_a_tap():
    changes = [Change(f"{PROJECT}/src/components/checkout/{n}.tsx", ChangeKind("add")) for n in range(12)]
    needs, summary = looks(
        prepare("1", "requestApproval", FileApproval("t", "i", "t"), changes, SHOP).request
    )
    assert needs == TAP and summary.endswith(", add src/components/checkout/11.tsx")
