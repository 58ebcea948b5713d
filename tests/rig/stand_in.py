"""Stands in for an agent: it writes down how it was started, and then ends as `ENDING` says. Linux only."""

import json
import os
import resource
import signal
import sys
from pathlib import Path

if sys.argv[1:2] in (["app-server"], ["--version"]):  # So the launcher of Codex falls back to hooks.
    sys.exit(1)
descriptors = {}
for number in range(32):
    if os.path.lexists(f"/proc/self/fd/{number}"):
        descriptors[number] = os.readlink(f"/proc/self/fd/{number}")
entries = Path("/proc/self/environ").read_bytes().split(b"\0")[:-1]  # Python adds to `os.environ`.
status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
facts = {
    "arguments": sys.argv[1:],
    "environment": dict(os.fsdecode(entry).split("=", 1) for entry in entries),
    "folder": os.readlink("/proc/self/cwd"),
    "descriptors": descriptors,
    "limits": Path("/proc/self/limits").read_text(),
    "is in its caller's group": os.getpgrp() == os.getsid(0),
} | {name: status[name] for name in ("SigIgn", "SigBlk", "Umask")}
Path(os.environ["HOME"], "facts").write_text(json.dumps(facts))

if (ending := int(os.environ["ENDING"])) < 0:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if -ending != signal.SIGKILL:
        signal.signal(-ending, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    signal.raise_signal(-ending)
sys.exit(ending)
