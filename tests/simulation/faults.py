"""Things that break. Each says whether it has found something to break."""

from asyncio import sleep

from tests.simulation.hook_agents import HookAgent, OnlyHooks
from tests.simulation.surfaces import Grid, Screen

LATEST = 0.3  # seconds that a message can be on its way
SAVED_EVERY = 0.2
LONG_GAP = 59  # seconds between daemons, after which a turn that only hooks report may be taken for over


class Faults:
    def __init__(self, world):
        self._world, self._chance, self._checker = world, world.chance, world.checker
        self._is_ending = False

    async def run(self):
        faults = [
            *(self.daemon_stalls, self.daemon_restarts, self.daemon_crashes, self.machine_sleeps),
            *(self.midi_process_stalls, self.midi_process_crashes, self.settings_reload, self.page_reloads),
            *(self.surface_comes_or_goes, self.surface_comes_or_goes, self.every_surface_goes),
            *(self.agent_is_killed, self.lease_is_cut, self.payload_is_bad, self.agent_answers_itself),
            *(self.clock_is_set, self.another_program_paints, self.device_is_lent),
        ]
        faults = [getattr(self, name) for name in self._world.mix.faults] or faults
        while True:
            await sleep(self._chance.uniform(0.05, 7))
            fault = self._chance.choice(faults)
            if fault():
                self._world.count_fault(fault.__name__.replace("_", " "))

    def stall_in_mid_press(self, grid):
        seconds = self._chance.uniform(0.1, 1.2)
        is_daemons = self._chance.random() < 0.5
        if self._stall_daemon(seconds) if is_daemons else self._stall_midi_process(grid, seconds):
            self._world.count_fault("stall in mid-press")

    def paint_before_a_press(self, grid):
        """A stall keeps us from painting it back."""
        if grid.id:
            grid.paint_over()
            if self._chance.random() < 0.5:
                self._stall_midi_process(grid, self._chance.uniform(0.3, 1.5))
            self._world.count_fault("another program paints")

    # The daemon

    def daemon_stalls(self):
        return self._stall_daemon(self._chance.uniform(0.1, self._chance.choice((1, 5))))

    def _stall_daemon(self, seconds):
        if not (daemon := self._running_daemon()):
            return False
        self._checker.note("the daemon stalls for", round(seconds, 3))
        self._checker.trouble(None, seconds, cuts_links=seconds > 0.5)
        daemon.process.freeze()
        self._world.process.call_later(seconds, daemon.process.thaw)
        return True

    def daemon_restarts(self):
        return self._end_daemon(unsaved_for=0, gap=self._chance.uniform(0.2, 0.6))

    def daemon_crashes(self):
        return self._end_daemon(self._chance.uniform(0, SAVED_EVERY), gap=self._chance.uniform(0.3, 4))

    def machine_sleeps(self):
        self._world.machine.loop.slept += self._chance.choice((2, 45, 600, 30_000))
        self._checker.trouble(None, 0.5)
        return True

    def clock_is_set(self):
        self._world.machine.clock_offset += self._chance.choice((-3600, -60, -2, 2, 60, 3600))
        self._checker.note("the clock is set to", self._world.machine.clock_offset)
        return True

    def settings_reload(self):
        if daemon := self._world.daemon:
            daemon.process.call_soon(daemon.reload)
        return bool(daemon)

    def _running_daemon(self):
        daemon = self._world.daemon
        return daemon if daemon and not daemon.process.is_frozen and not self._is_ending else None

    def _end_daemon(self, unsaved_for, gap):
        def end():
            self._is_ending = False
            self._world.end_daemon()
            for agent in self._world.agents:
                agent.lose_news_since(saved_at)
            self._world.process.call_later(gap, start)

        def start():
            # A new daemon has only the wall clock, so setting that makes the gap seem long, as a sleep does.
            seeming_gap = self._world.machine.wall_time() - saved_on
            is_long = self._world.machine.loop.slept > slept or abs(seeming_gap) >= LONG_GAP
            for agent in self._world.agents:
                if is_long and isinstance(agent, OnlyHooks):
                    agent.lose_track()
            self._checker.had_no_daemon_for(seeming_gap)
            self._world.start_daemon()

        if not (daemon := self._running_daemon()):
            return False
        self._is_ending = True
        self._checker.trouble(None, unsaved_for + gap + LATEST, cuts_links=True)
        daemon.save()
        saved_at, slept = self._world.machine.time, self._world.machine.loop.slept
        saved_on = self._world.machine.wall_time()
        self._world.process.call_later(unsaved_for, end)
        return True

    # Surfaces

    def midi_process_stalls(self):
        return self._stall_midi_process(self._connected(Grid), self._chance.uniform(0.1, 2))

    def midi_process_crashes(self):
        if grid := self._connected(Grid):
            grid.reopen(self._chance.uniform(0.5, 2))
        return bool(grid)

    def another_program_paints(self):
        if grid := self._connected(Grid):
            self._checker.note("another program paints", grid.name)
            grid.paint_over()
        return bool(grid)

    def device_is_lent(self):
        if grid := self._connected(Grid):
            grid.lend(self._chance.choice((0.5, 4, 12)))
        return bool(grid)

    def page_reloads(self):
        if screen := self._connected(Screen):
            screen.disconnect()
            self._world.process.call_later(self._chance.uniform(0.05, 1), screen.connect)
        return bool(screen)

    def surface_comes_or_goes(self):
        surface = self._chance.choice(self._world.surfaces)
        if surface.is_wanted:
            self._take_away([surface])
        else:
            surface.connect()
        return True

    def every_surface_goes(self):
        present = [surface for surface in self._world.surfaces if surface.is_wanted]
        self._take_away(present)
        return bool(present)

    def _take_away(self, surfaces):
        seconds = self._chance.choices((0.3, 2, 5, 12, 40), (6, 6, 4, 2, 1))[0]
        for surface in surfaces:
            surface.disconnect()
            self._world.process.call_later(seconds + self._chance.random(), surface.connect)

    def _connected(self, kind):
        found = [each for each in self._world.surfaces if isinstance(each, kind) and each.id]
        return self._chance.choice(found) if found else None

    def _stall_midi_process(self, grid, seconds):
        if not (grid and grid.id) or grid.process.is_frozen:
            return False
        self._checker.note(grid.name, "stalls for", round(seconds, 3))
        self._checker.trouble(grid.name, seconds)
        grid.process.freeze()
        self._world.process.call_later(seconds, grid.process.thaw)
        return True

    # Agents

    def agent_is_killed(self):
        self._chance.choice(self._world.agents).die()
        return True

    def lease_is_cut(self):
        """As a tunnel's is. An agent with hooks loses those too, and is left out."""
        agent, daemon = self._chance.choice(self._world.agents), self._running_daemon()
        if not (daemon and agent.lease) or isinstance(agent, HookAgent):
            return False
        self._checker.trouble(agent.name, 2 * LATEST, cuts_links=True)
        sockets = [each for each in daemon.process.sockets.values() if each.pid == agent.launcher.pid]
        for socket in sockets:
            socket.cut()
        return bool(sockets)

    def payload_is_bad(self):
        agents = [agent for agent in self._world.agents if isinstance(agent, HookAgent)]
        if agents:
            self._chance.choice(agents).send_bad_payload()
        return bool(agents)

    def agent_answers_itself(self):
        return self._chance.choice(self._world.agents).forge_an_answer()
