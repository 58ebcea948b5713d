"""One episode: a desk that its seed makes up, run until it has had its requests or a promise is broken."""

import random
import traceback
from asyncio import sleep
from collections import Counter
from contextlib import closing
from itertools import count
from typing import NamedTuple
from unittest.mock import patch

from cuelight.settings import Settings
from scenes.rows import Row
from tests.rig.virtual_loop import BOOTED
from tests.simulation.checker import Broken, Checker
from tests.simulation.daemon import Daemon, ModelBoardFile, errors_raised
from tests.simulation.faults import Faults
from tests.simulation.hook_agents import Claude, CodexHooks, Gemini, PlainClaude, PlainCodexHooks
from tests.simulation.lease_agents import CodexServer, Copilot, OpenCode, Script
from tests.simulation.machine import Machine, ModelLoop
from tests.simulation.people import AtTheGrid, AtTheScreen
from tests.simulation.sockets import Client
from tests.simulation.surfaces import Grid, Screen

REQUESTS = 250  # in each episode
AGENTS = {  # and how often each is chosen
    Claude: 3,
    PlainClaude: 2,
    CodexServer: 4,
    CodexHooks: 2,
    PlainCodexHooks: 1,
    Copilot: 4,
    OpenCode: 3,
    Gemini: 1,
    Script: 1,
}
DESKS = [(Grid,), (Screen,), (Grid, Screen), (Grid, Screen), (Grid, Screen, Screen), (Grid, Grid, Screen)]


class Mix(NamedTuple):
    """What an episode is made of. A narrower mix meets one kind of trouble sooner."""

    desks: list = DESKS
    agents: dict = AGENTS
    risky: float = 0.15  # the share of requests that need a hold
    faults: tuple[str, ...] = ()  # the only methods of `Faults` to choose from, if any are named
    habits: tuple[str, ...] = ()  # likewise, the ways in which `AtTheGrid` answers
    is_attended: bool = True  # If not, people only look.
    requests: int = REQUESTS


USUAL = Mix()


class Result(NamedTuple):
    counts: Counter
    failure: str  # empty if all went well
    promise: int | None  # None also for an exception
    trace: list[str]


class World:
    def __init__(self, machine, chance, mix):
        self.machine, self.chance, self.mix = machine, chance, mix
        self._board_file = ModelBoardFile(machine)
        self.checker = Checker(machine.loop.time)
        self.process, self.nowhere = machine.start("world"), machine.start("nowhere")
        self.nowhere.kill()
        self.approval_timeout = chance.choice((3, 8, 45))
        self.requests, self.navigated_at = 0, 0.0
        self.daemon, self.agents, self.surfaces = None, [], []
        self.faults, self._numbers = Faults(self), count(1)

    def begin(self):
        self.start_daemon()
        self.surfaces = [
            kind(self, f"{kind.__name__.lower()}-{number}")
            for number, kind in enumerate(self.chance.choice(self.mix.desks), 1)
        ]
        for surface in self.surfaces:
            surface.connect()
        people = [
            (AtTheGrid if isinstance(each, Grid) else AtTheScreen)(self, each) for each in self.surfaces
        ]
        for _ in range(self.chance.choices((2, 3, 5, 11), (3, 4, 3, 1))[0]):  # the last needs two pages
            self._start_agent()
        self.process.spawn(self.faults.run())
        self.process.spawn(self._keep_looking(people))

    def delay(self):
        """For one message. Most take a few milliseconds."""
        luck = self.chance.random()
        if luck > 0.01:
            return luck * 0.004
        self.checker.counts["faults", "late message"] += 1
        return luck * 15

    def count_fault(self, fault):
        self.checker.note("FAULT:", fault)
        self.checker.counts["faults", fault] += 1

    def connect(self, client, on_data, on_close):
        """None if no daemon listens."""
        return self.daemon and Client(self.daemon.listener, client, self.delay, on_data, on_close)

    def start_daemon(self):
        self.checker.daemon_started()
        settings = Settings(approval_timeout=self.approval_timeout)
        self.daemon = Daemon(self.machine, self._board_file, settings, self.checker)
        for surface in self.surfaces:
            if surface.is_wanted:
                self.process.call_later(self.chance.uniform(0, 0.3), surface.connect)

    def end_daemon(self):
        self.checker.note("the daemon ends")
        daemon, self.daemon = self.daemon, None
        daemon.end()
        for surface_id in daemon.hub.surfaces:
            self.checker.surface_went(surface_id)
        for surface in self.surfaces:
            if surface.id:
                surface.go_dark()

    def replace(self, agent):
        self.agents.remove(agent)
        self._start_agent()

    def _start_agent(self):
        kind = self.chance.choices(list(self.mix.agents), list(self.mix.agents.values()))[0]
        self.agents.append(kind(self, f"{kind.__name__}-{next(self._numbers)}"))

    async def _keep_looking(self, people):
        while True:
            await sleep(self.chance.uniform(0.2, 1))
            self.checker.tick()
            for person in people:
                if person.surface.id:
                    person.look()


def run_episode(seed, number, with_trace=False, mix=USUAL):
    machine, failure, promise = Machine(ModelLoop()), "", None
    world = World(machine, random.Random(f"{seed}/{number}"), mix)
    # The board has sets of rows, which are otherwise in the order of addresses that no seed decides.
    with patch.object(Row, "__hash__", lambda row: row.serial), errors_raised(), closing(machine.loop):
        try:
            world.process.call_soon(world.begin)
            machine.loop.run(is_over=lambda: world.requests >= mix.requests)
        except Broken as broken:
            failure, promise = str(broken), broken.promise
        except Exception:
            failure = traceback.format_exc()
        counts, entries = world.checker.counts.copy(), list(world.checker.trace)
    counts["time", "virtual seconds"] = round(machine.time - BOOTED)
    trace = [_in_words(*entry) for entry in entries] if failure or with_trace else []
    return Result(counts, failure and f"{machine.time - BOOTED:9.3f}  {failure}", promise, trace)


def _in_words(when, words):
    return f"{when - BOOTED:9.3f}  {' '.join(map(str, words))}".rstrip()
