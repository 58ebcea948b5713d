"""Names, with real repositories and real launchers."""

import os

import pytest

from cuelight.checkout import read_checkout
from scenes.messages import Checkout
from tests.rig.git import git, repository
from tests.rig.virtual_desk import virtual_desk
from tests.rig.waiting import until

desk = virtual_desk


@pytest.fixture
def shop(desk):
    return repository(desk.home / "shop")


def named(desk, *names):
    until(lambda: [row["name"] for row in desk.rows()] == list(names), explain=desk.rows)


def test_two_programs_in_one_folder_and_in_the_log(desk, pad, shop):
    desk.spawn("cuelight", "run", "--", "sleep", "100", cwd=shop)
    named(desk, "shop")
    desk.spawn("cuelight", "run", "--", "cat", cwd=shop)
    named(desk, "shop · sleep", "shop · cat")
    for activity in "sleep 100", "cat":
        desk.row(activity=activity, label="shop", branch="main")
    pad.stop(2)
    assert desk.decisions(1)[0]["name"] == "shop · cat" and "script shop · cat" in desk.run("log").stdout


def test_worktrees_a_switch_of_branch_a_cd_and_a_restart(desk, daemon, shop):
    git(shop, "worktree", "add", "../shop-cart", "-b", "cart")
    for session, folder in ("a", shop), ("b", desk.home / "shop-cart"):
        desk.hook("claude", "UserPromptSubmit", session, cwd=str(folder))
    named(desk, "shop · main", "shop · cart")
    desk.hook("claude", "PreToolUse", "a", cwd=str(repository(desk.home / "library", "other")))
    git(shop, "switch", "-c", "fix/login")
    named(desk, "shop · fix/login", "shop · cart")
    desk.restart()
    assert [row["name"] for row in desk.rows()] == ["shop · fix/login", "shop · cart"]


def test_a_launcher_on_another_machine_reads_its_own_repository(desk, daemon, shop):
    desk.spawn("cuelight", "run", "--", "cat", cwd=shop, env={"CUELIGHT_HOST": "box"})
    desk.row(name="shop@box", branch="main")


def test_nothing_of_the_repository_is_run(desk, daemon, shop):
    git(shop, "config", "core.fsmonitor", f"touch {desk.home}/ran")
    desk.script("git", f"touch {desk.home}/ran")
    desk.hook("claude", "UserPromptSubmit", cwd=str(shop))
    desk.row(branch="main")
    assert not (desk.home / "ran").exists()


def test_a_subfolder_a_detached_head_a_bare_repository_and_none(tmp_path):
    shop = repository(tmp_path / "shop")
    assert read_checkout(f"{shop}/gone/deep", str(shop)) == Checkout("shop", "main")
    git(tmp_path, "clone", "--bare", "shop", "store.git")
    git(tmp_path / "store.git", "worktree", "add", "--detach", "../try")
    assert read_checkout(f"{tmp_path}/try", "") == Checkout("store", "", "try")
    assert read_checkout("relative", "") == read_checkout("/\0", "") == Checkout()


@pytest.mark.parametrize(
    "damage",
    [
        lambda head: None,
        os.mkfifo,
        lambda head: head.symlink_to("/dev/zero"),
        lambda head: head.write_bytes(b"\xff\0" * 100_000),
        lambda head: head.write_text("ref: refs/heads/.invalid\n"),
    ],
)
def test_a_damaged_head_costs_only_the_branch(tmp_path, damage):
    shop = repository(tmp_path / "shop")
    (shop / ".git/HEAD").unlink()
    damage(shop / ".git/HEAD")
    assert read_checkout(str(shop), str(shop)) == Checkout("shop")
