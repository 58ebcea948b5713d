"""The kernel tells of real files and processes, and the daemon looks only when it has."""

import os
import shutil
import socket
import subprocess
from contextlib import chdir, closing

import pytest

from cuelight.daemon.changes.lookout import LONGEST_REST, ROUND, SHORT_ROUND, Lookout
from cuelight.daemon.changes.watches import Watches
from hooks.signs import Signs
from tests.rig.waiting import until


@pytest.fixture
def watches():
    with closing(Watches()) as watches:
        yield watches


@pytest.fixture
def tree(tmp_path):
    (tmp_path / "a/b").mkdir(parents=True)
    for name in "a/b/file", "a/b/other":
        (tmp_path / name).write_text(name)
    (tmp_path / "links").mkdir()
    (tmp_path / "links/link").symlink_to("../a/b/file")
    (tmp_path / "links/loop").symlink_to("loop")
    with chdir(tmp_path), socket.socket(socket.AF_UNIX) as listener:
        listener.bind("a/socket")
        yield tmp_path


def has_fired(watches, watch):
    watches.collect()
    return watch.has_fired


def append(path):
    with open(path, "a") as file:
        file.write("more")


CHANGES = {
    "written": ("a/b/file", lambda: append("a/b/file")),
    "replaced": ("a/b/file", lambda: os.replace("a/b/other", "a/b/file")),
    "removed": ("a/b/file", lambda: os.unlink("a/b/file")),
    "moved": ("a/b/file", lambda: os.rename("a/b/file", "elsewhere")),
    "a folder above is moved": ("a/b/file", lambda: os.rename("a", "z")),
    "made": ("a/b/new", lambda: append("a/b/new")),
    "its folder is made": ("a/c/d/new", lambda: os.mkdir("a/c")),
    "its folder is removed": ("a/b/new", lambda: shutil.rmtree("a")),
    "a folder gains a file": ("a/b", lambda: append("a/b/new")),
    "written behind a link": ("links/link", lambda: append("a/b/file")),
    "its link is removed": ("links/link", lambda: os.unlink("links/link")),
    "a loop of links is undone": ("links/loop", lambda: os.unlink("links/loop")),
    "a socket is removed": ("a/socket", lambda: os.unlink("a/socket")),
}


@pytest.mark.parametrize(("path", "change"), CHANGES.values(), ids=CHANGES)
def test_a_watch_fires_when_its_path_leads_to_anything_new(watches, tree, path, change):
    watch = watches.watch(Signs.in_files(tree / path))
    with open("a/b/file") as held:  # A file that is open outlives its name.
        held.read()
        assert not has_fired(watches, watch) and not watches.has_news()
        change()
        assert watches.has_news() and has_fired(watches, watch)


def test_watches_that_share_a_folder_fire_apart(watches, tree):
    file, other = (watches.watch(Signs.in_files(tree / "a/b" / name)) for name in ("file", "other"))
    append("a/b/other")
    append("a/b/new")
    assert has_fired(watches, other) and not file.has_fired
    os.rename("a", "z")
    assert has_fired(watches, file)


def test_a_change_is_not_lost_in_a_flood_of_others(watches, tree):
    file, _ = (watches.watch(Signs.in_files(tree / path)) for path in ("a/b/file", "links"))
    for number in range(2000):
        append(f"links/{number}")
    append("a/b/file")
    assert has_fired(watches, file)


def test_a_process_that_nobody_has_reaped_has_ended(watches):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        watch = watches.watch(Signs(pids=frozenset([process.pid])))
        assert not has_fired(watches, watch)
        process.kill()
        until(lambda: has_fired(watches, watch))
    assert watches.watch(watch.signs).has_fired


def test_a_watch_that_has_fired_holds_no_descriptor(watches, tree):
    before = os.listdir("/dev/fd")
    watches.fire(watches.watch(Signs(frozenset([str(tree / "a/b/file")]), frozenset([os.getpid()]))))
    assert os.listdir("/dev/fd") == before


def looks(watches, lookout, beats):
    return [watches.collect() or lookout.is_due() for _ in range(beats)]


def test_looks_rest_after_a_quiet_round_and_begin_again_on_the_beat_after_a_change(watches, tree):
    lookout = Lookout(watches, lambda: Signs.in_files(tree / "a/b/file"))
    one_round = [True] * ROUND + [False] * 5
    assert looks(watches, lookout, ROUND + 5) == one_round
    for change in lambda: append("a/b/file"), lookout.stir:
        change()
        assert looks(watches, lookout, ROUND + 5) == one_round
    assert sum(looks(watches, lookout, LONGEST_REST)) == SHORT_ROUND


def test_a_change_at_the_end_of_a_round_is_followed_by_a_whole_one(watches, tree):
    lookout = Lookout(watches, lambda: Signs.in_files(tree / "a/b/file"))
    looks(watches, lookout, ROUND - 1)
    append("a/b/file")
    assert sum(looks(watches, lookout, 3 * ROUND)) == 1 + ROUND


def test_a_file_that_a_look_has_named_is_watched_before_any_rest(watches, tree):
    files = [tree / "a/b/file"]
    lookout = Lookout(watches, lambda: Signs.in_files(*files))
    looks(watches, lookout, 1)
    files.append(tree / "a/b/other")
    assert not looks(watches, lookout, 3 * ROUND)[-1]
    append("a/b/other")
    assert looks(watches, lookout, 1) == [True]


@pytest.mark.parametrize("signs", [None, Signs.in_files("/a\0b")], ids=["no sign", "refused"])
def test_what_the_kernel_cannot_report_is_looked_at_on_every_beat(watches, signs):
    assert all(looks(watches, Lookout(watches, lambda: signs), 3 * ROUND))
