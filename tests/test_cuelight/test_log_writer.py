"""The thread that writes the decision log."""

import json
import tracemalloc
from datetime import UTC, datetime

import pytest

from cuelight import decision_log
from cuelight.daemon.storage.log_writer import LogWriter
from cuelight.decision_log import Entry
from tests.rig.waiting import until


@pytest.fixture
def log(tmp_path, monkeypatch):
    path = tmp_path / "decisions.jsonl"
    path.touch()
    monkeypatch.setattr(decision_log, "_files", lambda: [path])
    return path


def entry(number):
    return lambda: Entry(time=datetime.now(UTC), type="request", summary=str(number))


def test_a_burst_is_written_whole_and_in_order(log):
    writer = LogWriter()
    for number in range(5000):
        writer.add(entry(number), is_a_press=False)
    writer.close()
    assert [int(json.loads(line)["summary"]) for line in log.read_text().splitlines()] == list(range(5000))


def test_entries_that_never_let_up_leave_nothing_behind_in_memory(log):
    writer = LogWriter()
    tracemalloc.start()
    try:
        for number in range(100):
            writer.add(entry(number), is_a_press=False)  # The thread is still resting after the one before.
            until(lambda number=number: log.read_bytes().count(b"\n") > number, poll=0.001)
        held = tracemalloc.take_snapshot().filter_traces([tracemalloc.Filter(True, "*/concurrent/futures/*")])
    finally:
        tracemalloc.stop()
        writer.close()
    assert len(held.traces) < 50


@pytest.mark.parametrize("fate", ["kept", "rotated", "emptied"])
def test_a_confirmation_changes_its_own_line_and_no_other(log, monkeypatch, fate):
    older = log.with_suffix(".1")
    monkeypatch.setattr(decision_log, "_files", lambda: [log, older])
    writer = LogWriter()
    first = writer.add(entry(1), is_a_press=True)
    until(lambda: first.written)
    if fate != "kept":
        log.replace(older) if fate == "rotated" else log.write_bytes(b"")
    writer.add(entry(2), is_a_press=True)
    writer.confirm(first, delivered=False)
    writer.close()
    lines = "".join(path.read_text() for path in (older, log) if path.exists()).splitlines()
    found = [(each["summary"], each["delivered"]) for each in map(json.loads, lines)]
    assert found == [("1", False)] * (fate != "emptied") + [("2", None)]


def test_an_entry_that_cannot_be_made_does_not_hold_up_the_next(log, caplog):
    writer = LogWriter()
    writer.add(entry("\ud800"), is_a_press=True)
    until(lambda: "left out of the decision log" in caplog.text)
    writer.add(entry(2), is_a_press=True)
    writer.close()
    assert [json.loads(line)["summary"] for line in log.read_text().splitlines()] == ["2"]
