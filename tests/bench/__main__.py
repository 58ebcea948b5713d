import argparse
import os
import platform
from pathlib import Path

from tests.bench import (
    beside_peer,
    calls,
    commands,
    desk,
    idle,
    load,
    page,
    proxy,
    recap,
    recovery,
    starts,
    turns,
)
from tests.rig.pads import jack_server

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="make bench")
    parser.add_argument("--peer", type=Path, required=True, help="the folder with pad-lattice's commands")
    parser.add_argument("--samples", type=int, default=100)
    parser.add_argument(
        "--only",
        choices=[
            "peer",
            "scale",
            "throughput",
            "memory",
            "idle",
            "turns",
            "recovery",
            "starts",
            "commands",
            "calls",
            "page",
            "recap",
            "proxy",
            "desk",
        ],
    )
    options = parser.parse_args()
    print(platform.system(), platform.machine(), os.cpu_count(), "cores, Python", platform.python_version())
    with jack_server() as jack:
        parts = {
            "peer": lambda: beside_peer.run(jack, options.peer.absolute(), options.samples),
            "scale": lambda: load.scale(jack, options.samples),
            "throughput": load.throughput,
            "memory": load.memory,
            "idle": idle.run,
            "turns": turns.run,
            "recovery": recovery.run,
            "starts": lambda: starts.run(options.samples),
            "commands": lambda: commands.run(options.samples),
            "calls": lambda: calls.run(max(options.samples // 10, 2)),
            "page": page.run,
            "recap": lambda: recap.run(max(options.samples // 10, 2)),
            "proxy": lambda: proxy.run(options.samples),
            "desk": lambda: desk.run(max(options.samples // 10, 2)),
        }
        for name in [options.only] if options.only else parts:
            print()
            parts[name]()
