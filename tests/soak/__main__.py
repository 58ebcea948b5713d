import argparse
import random
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.rig.browser import invitation
from tests.rig.desk import Desk
from tests.rig.pads import jack_server
from tests.rig.waiting import until
from tests.soak.agents import Agents
from tests.soak.faults import SETTINGS, Faults
from tests.soak.people import AtTheBrowser, AtTheDevice
from tests.soak.survivors import NAMES, Survivors
from tests.soak.tally import Tally

SLOWEST_PACE = 2  # requests a second; below that, something is stuck
# How `inside/sitecustomize.py` can damage the daemon, and the findings that would show it.
SABOTAGE = dict.fromkeys(["guard", "routing", "releases"], ("wrong", "unpressed")) | {"waiting": ("lost",)}


def soak(desk, requests, seed, sabotage):
    tally = Tally(desk.home / "journal")
    desk.settings(SETTINGS)
    desk.env |= {"SOAK_JOURNAL": str(tally.journal), "SOAK_SEED": str(seed), "SOAK_BREAK": sabotage}
    desk.env["PYTHONPATH"] = str(Path(__file__).with_name("inside"))
    pad, agents = desk.pad(wait=False), Agents(desk, tally)
    faults = Faults(desk, pad, tally, random.Random(seed))
    browser = AtTheBrowser(desk, invitation(desk), tally, random.Random(seed + 2), faults.reload_wanted)
    people = [AtTheDevice(desk, pad, tally, random.Random(seed + 1), agents.look_for_ghosts), browser]
    survivors = Survivors(desk, tally, browser, random.Random(seed + 3))
    desk.surface("launchpad-mini-mk3")
    until(lambda: any("pad/devices" in file.path for file in desk.running("cuelight daemon")[0].open_files()))
    fresh = _descriptors(desk)

    enough, over = threading.Event(), threading.Event()
    with ThreadPoolExecutor(24) as pool:
        watching = [pool.submit(person.run, over) for person in people]
        working = [pool.submit(agents.keep_seat, seat, enough) for seat in agents.seats]
        patient = [pool.submit(agents.run_patient, name) for name in NAMES]
        working.append(pool.submit(faults.run, enough, survivors))
        try:
            deadline = time.monotonic() + 60 + requests / SLOWEST_PACE
            while (asked := tally.asked()) < requests and not any(job.done() for job in watching + working):
                assert time.monotonic() < deadline, f"only {asked} requests were made in time"
                faults.spare_daemon = asked > requests * 0.7  # a restart would hide a leak
                time.sleep(1)
            enough.set()
            for job in working:
                job.result()
            survivors.dismiss()
            _settles(tally, "ghost", desk.rows)
        finally:
            enough.set()
            over.set()
            survivors.end_those_left(patient)
        for job in watching + patient:
            job.result()

    _settles(tally, "lost", lambda: desk.surfaces() != ["launchpad-mini-mk3"] and (desk.surfaces(),))
    _settles(tally, "leak", lambda: [each.cmdline() for each in desk.processes()][2:])
    _settles(
        tally, "leak", lambda: (now := _descriptors(desk)) > fresh and f"{now} descriptors, from {fresh}"
    )
    tally.look_for_crashes(desk.daemon_log())
    return tally.judge()


def _descriptors(desk):
    return desk.running("cuelight daemon")[0].num_fds()


def _settles(tally, kind, what_is_wrong):
    try:
        until(lambda: not what_is_wrong(), poll=0.2)
    except AssertionError:
        tally.findings.append(f"{kind}: {what_is_wrong()}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="make soak")
    parser.add_argument("--requests", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--break", dest="sabotage", choices=list(SABOTAGE), default="", help="pass only if it is caught"
    )
    options = parser.parse_args()
    with jack_server() as jack, Desk(jack) as desk:
        findings = soak(desk, options.requests, options.seed, options.sabotage)
    caught = any(finding.startswith(SABOTAGE.get(options.sabotage, ())) for finding in findings)
    # Sabotage that only makes the daemon fail has not tried the tally.
    caught = caught and not any(finding.startswith("crash") for finding in findings)
    sys.exit(not caught if options.sabotage else bool(findings))
