"""Many agents and many events. These speak the relay's protocol, since processes could not keep the pace."""

import json
import multiprocessing
import time
from collections import deque
from concurrent.futures import ProcessPoolExecutor
from itertools import count, islice, pairwise

import psutil

from scenes.frame import REJECT
from scenes.grid.presses import GUARD
from scenes.model import MAX_AGENTS
from tests.bench.figures import note, show, target
from tests.bench.probe import payload, round_trip, select_first_row
from tests.rig.desk import Desk
from tests.rig.relay import send_as_relay, start_as_relay
from tests.rig.waiting import until

RATE = 500
UNDER_WAY = 16


def events(path, agents, lifetime=0):
    """Each step sends one event and waits for its acknowledgement. A turn's Stop withdraws its request."""

    def send(event, session, **fields):
        return send_as_relay(path, "claude", payload(event, session, **fields).encode())

    for turn in count():
        generation, age = divmod(turn // agents, lifetime or 1 << 60)
        session = f"{turn % agents}-{generation}"
        tool = {"tool_name": "Bash", "tool_input": {"command": str(turn)}}
        yield send("UserPromptSubmit", session).close()
        yield send("PreToolUse", session, tool_use_id=str(turn), **tool).close()
        with send("PermissionRequest", session, **tool):
            yield
            yield send("Stop", session, last_assistant_message=str(turn)).close()
        if age + 1 == lifetime:
            yield send("SessionEnd", session).close()


def _paced(path, agents, turns):
    began, stream = time.monotonic(), events(path, agents)
    for number in range(turns * 4):
        time.sleep(max(0, began + number / RATE - time.monotonic()))
        next(stream)
    return turns * 4 / (time.monotonic() - began)


def scale(jack, samples):
    medians = {}
    for agents in 8, 80, 256:
        with Desk(jack) as desk, ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            desk.daemon()
            pad, hook, others = desk.pad(), ["sh", "-c", desk.hook_command("codex")], agents - 1
            select_first_row(desk, pad, hook)
            turns = int(samples * (GUARD + 0.2) * RATE / 4) + others
            sender = pool.submit(_paced, desk.socket, others, turns)
            until(lambda agents=agents: len(desk.rows()) == agents)
            presses = [round_trip(desk, pad, hook, REJECT).read for _ in range(samples)]
            assert not sender.done()
            medians[agents] = show(f"Reject among {agents} agents", presses)
            target("events a second kept up", round(sender.result()), at_least=RATE)
            target("times the figure for 8", medians[agents] / medians[8], at_most=2)
            target(f"events lost of {turns * 4}", _lost(desk, turns, others), at_most=0)


def _lost(desk, turns, agents):
    """A turn's request and its Stop each leave a trace; the other events were acknowledged."""
    shown = {row["message"] for row in desk.rows()}
    desk.run("quit")
    entries = map(json.loads, desk.run("log", "--json").stdout.splitlines())
    logged = {entry["summary"] for entry in entries if entry["ending"] == "withdrawn"}
    numbers = list(map(str, range(turns)))
    return len(set(numbers) - logged) + len(set(numbers[-agents:]) - shown)


def throughput(seconds=10):
    """The sender keeps several hooks under way, so that the daemon sets the pace and never waits for it."""
    with Desk() as desk, ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        daemon = psutil.Process(desk.daemon().pid)
        desk.pad()
        pool.submit(_flat_out, desk.socket, 2).result()
        assert len(desk.rows()) == MAX_AGENTS
        before = sum(daemon.cpu_times()[:2])
        sent, took = pool.submit(_flat_out, desk.socket, seconds).result()
        spent = sum(daemon.cpu_times()[:2]) - before
        note(f"Hook events among {MAX_AGENTS} agents, flat out", sent / took, "a second")
        note("  the daemon's processor time for each", spent / sent * 1e6, "us")
        desk.run("quit")
        logged = desk.run("log", "--json").stdout.count('"withdrawn"')
        assert logged >= sent // 4, "some requests never reached the board"


def _flat_out(path, seconds):
    """Sends the next event whenever the oldest is acknowledged. A request stays open until its Stop."""
    turns, under_way, asking = _turns_in_groups(), deque(), {}

    def await_oldest():
        event, session, link = under_way.popleft()
        assert link.recv(1)
        if event == "PermissionRequest":
            asking[session] = link
            return
        link.close()
        if event == "Stop":
            asking.pop(session).close()

    began, sent = time.monotonic(), 0
    while time.monotonic() < began + seconds:
        for event, session, fields in islice(turns, 4 * MAX_AGENTS):
            if len(under_way) == UNDER_WAY:
                await_oldest()
            link = start_as_relay(path, "claude", payload(event, session, **fields).encode())
            under_way.append((event, session, link))
            sent += 1
    while under_way:
        await_oldest()
    return sent, time.monotonic() - began


def _turns_in_groups():
    """The turns of `events`, spaced so that no agent has two hooks under way."""
    for turn in count():
        first, number = turn * UNDER_WAY % MAX_AGENTS, str(turn)
        tool = {"tool_name": "Bash", "tool_input": {"command": number}}
        for event, fields in (
            ("UserPromptSubmit", {}),
            ("PreToolUse", {"tool_use_id": number, **tool}),
            ("PermissionRequest", tool),
            ("Stop", {"last_assistant_message": number}),
        ):
            yield from ((event, f"agent-{agent}", fields) for agent in range(first, first + UNDER_WAY))


def memory():
    with Desk() as desk:
        daemon = psutil.Process(desk.daemon().pid)
        desk.pad()
        midi = desk.midi_process()

        def megabytes(*processes):
            return sum(process.memory_info().rss for process in processes) / 1e6

        note("Memory with one device and no JACK: the MIDI process", megabytes(midi), "MB")
        note("  and the daemon together", megabytes(daemon, midi), "MB")
        stream, sizes = events(desk.socket, 10, lifetime=20), []
        for done, total in pairwise([0, 10_000, 100_000, 200_000, 300_000]):
            list(islice(stream, total - done))
            sizes.append(megabytes(daemon, midi))
            note(f"  after {total:,} events", sizes[-1], "MB")
        target("MB", max(sizes), at_most=70)
        # Python now and then rebuilds its 1 MB table of interned strings, so a flat line can show a step.
        target("MB of growth after the first 10,000", max(sizes) - sizes[0], at_most=2)
