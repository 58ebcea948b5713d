"""Tidies up after a launcher, however it ends: watchdog FOLDER, with pids on standard input."""

import shutil
import sys
from contextlib import suppress

import psutil

from hooks.processes import INSISTENT, end_trees

if __name__ == "__main__":
    processes = []
    for line in sys.stdin:
        with suppress(psutil.Error):
            process = psutil.Process(int(line))
            processes += [process, *process.children()]  # Codex's wrapper may be killed before it.
    end_trees(list(set(processes)), INSISTENT)
    shutil.rmtree(sys.argv[1], ignore_errors=True)
