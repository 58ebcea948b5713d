"""Things that break. Each touches only processes of the soak's own desk."""

import json
import mmap
import resource
import shutil
import threading
import time
from contextlib import contextmanager, suppress
from itertools import chain, count
from pathlib import Path

import psutil

from tests.rig.waiting import PATIENCE, until, within
from tests.soak.agents import EXPIRY
from tests.soak.survivors import is_patient
from tests.soak.tally import TIMEOUT

SETTINGS = f"approval_timeout = {TIMEOUT}\nexpire_after = {EXPIRY}\nweb.port = 0\n"
# Even a short run has these. Restarts come early, since the end of a run has none.
OPENING = [
    *("remove_runtime_folder", "kill_daemon_for_launchers_to_restart"),
    *("kill_daemon_and_race_to_restart", "restart_daemon", "remove_state_folder", "clean_runtime_folder"),
    *("kill_follower", "kill_mod_helper", "kill_mcp_server", "kill_launcher", "kill_watchdog"),
    *("kill_shared_mcp_server", "freeze_shared_mcp_server"),
    "kill_midi_process",
]


class Faults:
    def __init__(self, desk, pad, tally, chance):
        self._desk, self._pad, self._tally, self._chance = desk, pad, tally, chance
        clock = desk.home / "clock"
        clock.write_bytes(bytes(16))
        desk.env["SOAK_CLOCK"] = str(clock)
        with clock.open("r+b") as file:
            self._offsets = memoryview(mmap.mmap(file.fileno(), 16)).cast("d")
        self.spare_daemon = False
        self.reload_wanted = threading.Event()  # the browser's page clears it when it has reloaded
        self._settings = {"dim_after": 900, "profile": ""}

    def run(self, over, survivors):
        names = [name for name in vars(Faults) if not name.startswith("_") and name != "run"]
        rounds = (self._chance.sample(names, len(names)) for _ in count())
        for name in chain(OPENING, chain.from_iterable(rounds)):
            if "restart" in name and self.spare_daemon:
                continue
            survivors.await_offers("being asked")
            if over.wait(self._chance.uniform(1, 3)):
                return
            with suppress(psutil.Error, IndexError):  # the victim has just gone
                getattr(self, name)()
                self._tally.faults[name] += 1
                survivors.check(name)

    def kill_hook(self):
        self._kill_unless_patient(self._hooks())

    def freeze_hook(self):
        self._freeze(self._chance.choice(self._hooks()))

    def kill_launcher(self):
        """Codex's private server goes with its launcher, and so does a request that waits there."""
        spared = self._desk.running("bin/cuelight codex")
        victims = [each for each in self._launchers() if not (each in spared and is_patient(each))]
        self._chance.choice(victims).kill()

    def freeze_launcher(self):
        self._freeze(self._chance.choice(self._launchers()))

    def kill_agent(self):
        self._chance.choice(self._desk.running("--installed")).kill()

    def kill_follower(self):
        self._chance.choice(self._desk.running("cuelight follow")).kill()

    def kill_mod_helper(self):
        self._chance.choice(self._desk.running("mod_helper.py")).kill()

    def kill_mcp_server(self):
        self._desk.running("cuelight mcp")[0].kill()

    def kill_shared_mcp_server(self):
        self._desk.running("cuelight.mcp.shared")[0].kill()

    def freeze_shared_mcp_server(self):
        self._freeze(self._desk.running("cuelight.mcp.shared")[0])

    def kill_watchdog(self):
        self._chance.choice(self._desk.running(".watchdog")).kill()

    def remove_runtime_folder(self):
        with self._mended():
            shutil.rmtree(self._desk.socket.parent, ignore_errors=True)

    def clean_runtime_folder(self):
        """A cleaner that goes by age takes some files, and leaves the folders."""
        with self._mended():
            for path in list(self._desk.socket.parent.glob("**/*")):
                if not path.is_dir() and self._chance.random() < 0.5:
                    path.unlink(missing_ok=True)

    def remove_state_folder(self):
        self._tally.look_for_crashes(self._desk.daemon_log())
        with self._mended():
            shutil.rmtree(self._desk.state, ignore_errors=True)

    def freeze_daemon(self):
        self._freeze(self._daemon(), self._chance.choice([0.2, 0.7, 2, 4, 8]))

    def kill_midi_process(self):
        self._desk.midi_process().kill()

    def freeze_midi_process(self):
        self._freeze(self._desk.midi_process())

    def kill_daemon_for_launchers_to_restart(self):
        self._daemon().kill()

    def kill_daemon_and_race_to_restart(self):
        self._daemon().kill()
        racers = [self._desk.spawn("cuelight", "report", "end", "--id", "racer") for _ in range(3)]
        for racer in racers:
            racer.communicate()

    def restart_daemon(self):
        self._desk.spawn("cuelight", "restart").communicate()

    def reload_settings(self):
        self._change_settings(dim_after=self._settings["dim_after"] + 1)

    def reload_profiles(self):
        """Another choice of profiles makes the daemon reopen its device."""
        self._change_settings(profile="" if self._settings["profile"] else "launchpad-mini-mk3")

    def reload_page(self):
        self.reload_wanted.set()
        until(lambda: not self.reload_wanted.is_set())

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

    @contextmanager
    def _mended(self):
        """The same daemon must go on, and each file that is still needed must come back."""
        desk = self._desk
        daemon = until(lambda: desk.status() and len(found := desk.running("cuelight daemon")) == 1 and found)
        plugins = desk.socket.parent.glob("claude-plugin-*/*/*")
        needed = [desk.socket, Path(f"{desk.socket}.lock"), *plugins, *desk.state.glob("pad/devices/*")]
        needed += [desk.state / "board.json", desk.state / "daemon.log"]
        yield
        if not within(PATIENCE, lambda: all(map(Path.exists, needed))):
            self._tally.findings.append(f"unmended: {[path for path in needed if not path.exists()]}")
        if not within(PATIENCE, lambda: desk.running("cuelight daemon") == daemon):
            self._tally.findings.append(f"unmended: the daemons are {desk.running('cuelight daemon')}")

    def _freeze(self, process, seconds=None):
        seconds = seconds or self._chance.choice([0.3, 2, 5])
        self._tally.frozen[Path(process.cwd()).name] += seconds
        process.suspend()
        time.sleep(seconds)
        process.resume()

    def _change_settings(self, **changes):
        self._settings |= changes
        lines = (f"{key} = {json.dumps(value)}\n" for key, value in self._settings.items())
        before = self._last_reload()
        self._desk.settings(SETTINGS + "".join(lines))
        until(lambda: self._last_reload() not in ([], before))

    def _last_reload(self):
        """A count of such lines would not do, since a long run rotates the log."""
        return [line for line in self._desk.daemon_log().splitlines() if "The new settings" in line][-1:]

    def _kill_unless_patient(self, processes):
        """No request can outlast the hook that holds it."""
        self._chance.choice([each for each in processes if not is_patient(each)]).kill()

    def _hooks(self):
        return self._desk.running("relay.py", "python")

    def _launchers(self):
        return self._desk.running("bin/cuelight c") + self._desk.running("bin/cuelight opencode")

    def _daemon(self):
        return self._desk.running("cuelight daemon")[0]
