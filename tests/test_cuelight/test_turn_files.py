"""The files of stored turns."""

import os

import pytest

from cuelight.history import turn_files
from cuelight.history.turn_files import Reader, StoredTurn
from tests.rig.stored import a_month, stored_turn


@pytest.fixture(autouse=True)
def folder(tmp_path, mocker):
    mocker.patch("cuelight.paths.state_folder", return_value=tmp_path / "state")
    return tmp_path / "state"


def store(*turns):
    for turn in turns:
        list(turn_files.append([turn]))


def results():
    return {turn.record.id: turn.result for turn in Reader(StoredTurn).since(0)}


def test_a_later_line_replaces_an_earlier_one_and_a_mention_of_its_id_does_not():
    store(
        stored_turn("a", 1, result="one"), stored_turn("a", 1, result="two"), stored_turn("b", 2, result="a")
    )
    assert results() == {"a": "two", "b": "a"}
    assert {key: each.result for key, each in turn_files.find(["a", "none"]).items()} == {"a": "two"}


@pytest.mark.parametrize(
    "damage",
    [b'{"host":"","ki', b"\0" * 4096, b"\xff\xfe\n", b"[]\n", b'{"a":' * 9000, b'{"version":2,"id":"a"}\n'],
    ids=["half a line", "zeros", "no text", "another shape", "too deep", "a later version"],
)
def test_only_a_damaged_line_is_lost(folder, damage):
    store(stored_turn("a", 1))
    with (folder / "turns.jsonl").open("ab") as file:
        file.write(damage)
    store(stored_turn("b", 2))
    reader = Reader(StoredTurn)
    assert ([turn.record.id for turn in reader.since(0)], reader.damaged) == (["a", "b"], 1)
    assert turn_files.find(["a", "b"]).keys() == {"a", "b"}


def test_the_files_are_private_and_bounded_and_the_oldest_turns_go_first(folder, mocker):
    mocker.patch.multiple(turn_files, LARGEST_NEWEST=2000, LARGEST_FILE=4000, OLDER_FILES=2)
    for number in range(200):
        store(
            stored_turn(str(number), number, result="first"), stored_turn(str(number), number, result="last")
        )
    kept = results()
    assert kept == {str(number): "last" for number in range(200 - len(kept), 200)} and len(kept) > 10
    assert {path.name: path.stat().st_mode & 0o777 for path in folder.iterdir()} == {
        f"turns{age}.jsonl": 0o600 for age in ("", ".1", ".2")
    }
    assert sum(path.stat().st_size for path in folder.iterdir()) < 16_000


def test_the_bound_holds_a_month_of_eight_agents(mocker):
    """Both are a thirtieth of their real size."""
    mocker.patch.object(turn_files, "LARGEST_NEWEST", turn_files.LARGEST_NEWEST // 30)
    mocker.patch.object(turn_files, "LARGEST_FILE", turn_files.LARGEST_FILE // 30)
    store(*a_month(1.8e9, each_day=2))
    turns = Reader(StoredTurn).since(0)
    assert len(turns) == 8 * 60 and all(turn.record.seen and len(turn.result) > 2000 for turn in turns)


def test_files_from_long_before_the_time_that_is_wanted_are_not_read(folder):
    for age in 2, 1, 0:
        store(stored_turn(f"age {age}", 1000 - 100 * age))
        os.utime(folder / "turns.jsonl", (1000 - 100 * age,) * 2)
        (folder / "turns.jsonl").rename(folder / f"turns.{age + 1}.jsonl")
    assert [turn.record.id for turn in Reader(StoredTurn).since(950)] == ["age 1", "age 0"]
    assert turn_files.find(["age 2"], since=950) == {}
