"""Loaded by Python into a benchmark's daemon: notes the longest turn of its loop in a shared file.

A turn runs from the end of one wait for events to the start of the next, so it is all that a press can
have to wait for.
"""

import mmap
import os
import selectors
import sys
import time

if "daemon" in sys.orig_argv:
    with open(os.environ["LONGEST_TURN"], "r+b") as file:
        longest = memoryview(mmap.mmap(file.fileno(), 16)).cast("d")
    wait, began = selectors.DefaultSelector.select, []

    def timed_wait(self, timeout=None):
        if began:
            longest[0] = max(longest[0], time.perf_counter() - began[0])
            longest[1] = max(longest[1], time.thread_time() - began[1])
        events = wait(self, timeout)
        began[:] = time.perf_counter(), time.thread_time()
        return events

    selectors.DefaultSelector.select = timed_wait
