"""Things that break. Each touches only processes of the soak's own desk."""

import json
import mmap
import resource
import time
from contextlib import suppress
from pathlib import Path

import psutil


class Faults:
    def __init__(self, desk, pad, tally, chance):
        self._desk, self._pad, self._tally, self._chance = desk, pad, tally, chance
        clock = desk.home / "clock"
        clock.write_bytes(bytes(16))
        desk.env["SOAK_CLOCK"] = str(clock)
        with clock.open("r+b") as file:
            self._offsets = memoryview(mmap.mmap(file.fileno(), 16)).cast("d")
        self.spare_daemon = False

    def run(self, over):
        names = [name for name in vars(Faults) if not name.startswith("_") and name != "run"]
        while True:
            for name in self._chance.sample(names, len(names)):
                if "restart" in name and self.spare_daemon:
                    continue
                if over.wait(self._chance.uniform(1, 4)):
                    return
                with suppress(psutil.Error, IndexError):  # the victim has just gone
                    getattr(self, name)()
                    self._tally.faults[name] += 1

    def kill_hook(self):
        self._hook().kill()

    def freeze_hook(self):
        self._freeze(self._hook())

    def kill_launcher(self):
        self._launcher().kill()

    def freeze_launcher(self):
        self._freeze(self._launcher())

    def kill_agent(self):
        self._chance.choice(self._desk.running("--installed")).kill()

    def freeze_daemon(self):
        self._freeze(self._daemon(), self._chance.choice([0.2, 0.7, 2, 4, 8]))

    def kill_midi_process(self):
        self._desk.midi_process().kill()

    def freeze_midi_process(self):
        self._freeze(self._desk.midi_process())

    def kill_daemon_and_race_to_restart(self):
        self._daemon().kill()
        racers = [self._desk.spawn("cuelight", "report", "end", "--id", "racer") for _ in range(3)]
        for racer in racers:
            racer.communicate()

    def restart_daemon(self):
        self._desk.spawn("cuelight", "restart").communicate()

    def unplug(self):
        self._pad.unplug()
        time.sleep(self._chance.choice([0, 0.3, 3]))
        self._pad.plug()

    def never_read(self):
        ask = {"type": "ask", "request": {"id": "x" * 250, "summary": "unread", "keyboard_only": True}}
        lines = f"{json.dumps(ask)}\n{json.dumps({'type': 'withdraw', 'id': 'x' * 250})}\n".encode()
        with suppress(OSError), self._desk.connect(type="lease", kind="script", id="deaf") as link:
            for _ in range(5000):
                link.write(lines)

    def jump_clock(self):
        self._offsets[0] += self._chance.choice([-7200, 7200])
        self._offsets[1] += self._chance.choice([0, 120])  # as after sleep

    def fill_disk(self):
        daemon = self._daemon()
        daemon.rlimit(resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
        time.sleep(3)
        daemon.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)

    def _freeze(self, process, seconds=None):
        seconds = seconds or self._chance.choice([0.3, 2, 5])
        self._tally.frozen[Path(process.cwd()).name] += seconds
        process.suspend()
        time.sleep(seconds)
        process.resume()

    def _hook(self):
        return self._chance.choice(
            [each for each in self._desk.running("relay.py") if "-S" in each.cmdline()]
        )

    def _launcher(self):
        return self._chance.choice(self._desk.running("bin/cuelight c"))

    def _daemon(self):
        return self._desk.running("cuelight daemon")[0]
