"""As a daemon's `sitecustomize`: its loop is busy for 0.85 s right after it has heard the first contact."""

import sys
import time

if "daemon" in sys.orig_argv:
    import asyncio

    from cuelight.daemon import hub

    apply, contacts = hub.Hub.apply, []

    def apply_and_be_busy(self, event):
        apply(self, event)
        if type(event).__name__ == "Down" and not contacts:
            contacts.append(event)
            asyncio.get_running_loop().call_soon(time.sleep, 0.85)

    hub.Hub.apply = apply_and_be_busy
    hub.STALL = 60  # whether so short a stall is noticed depends on where it falls between two beats
