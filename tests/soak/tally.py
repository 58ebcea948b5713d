"""Holds what the agents were told against what the fingers meant. It reads nothing that the daemon wrote."""

import json
import os
import re
import time
from collections import Counter, defaultdict

TIMEOUT = 2
LONGEST_WAIT = TIMEOUT + 3 + 2  # then three missed heartbeats, then slack for a busy machine
LONGEST_ASK = LONGEST_WAIT + 12  # it may first have to start a daemon
PATIENT = "patient"  # begins the name of an agent whose user never answers at the keyboard


def write_down(what, request, verdict=None, journal=None):
    with open(journal or os.environ["SOAK_JOURNAL"], "a") as file:
        file.write(json.dumps([what, request, verdict, time.monotonic()]) + "\n")


def agent_of(request):
    return request.split()[-1].partition("/")[0]


class Tally:
    def __init__(self, journal):
        self.journal = journal
        self.presses = defaultdict(list)
        self.frozen = defaultdict(float)  # seconds for which we froze each agent's own processes
        self.faults, self.findings = Counter(), []
        self.survived = Counter()  # how often a free request was still on offer, by fault
        self.kept_for_device = set()  # requests that the person at the browser leaves alone
        journal.touch()

    def pressed(self, request, verdict, surface):
        """Call before the finger comes down. A tap can never approve a risky command."""
        if not (verdict == "allow" and request.startswith("rm ")):
            self.presses[request].append((verdict, time.monotonic(), surface))

    def asked(self):
        return self.journal.read_bytes().count(b'["asked"')

    def was_told(self, request):
        return f'["told", "{request}"'.encode() in self.journal.read_bytes()

    def open_request(self, agent):
        asked = re.findall(rf'"asked", "(\w+ {agent}/\d+)"', self.journal.read_text())
        return asked[-1] if asked and not self.was_told(asked[-1]) else None

    def look_for_crashes(self, log):
        if "Traceback" in log:
            self.findings.append(f"crash: {log[max(0, log.index('Traceback') - 200) :][:3000]}")

    def judge(self):
        asked, told, paths, surfaces = {}, Counter(), Counter(), Counter()
        for what, request, verdict, when in map(json.loads, self.journal.read_text().splitlines()):
            agent = agent_of(request)
            path = agent.rpartition("-")[0]
            if what == "asked":
                asked[request] = when
                paths[path, "asked"] += 1
            elif what == "returned":
                waited = when - asked[request] - self.frozen[agent]
                if waited > (LONGEST_ASK if path in ("ask", "mcp") else LONGEST_WAIT) and PATIENT not in path:
                    self.findings.append(f"hung: {request} waited {waited:.1f} s")
            else:
                told[request] += 1
                paths[path, "decided"] += 1
                earlier = [press for press in self.presses[request] if press[1] < when]
                meant = [surface for wanted, _, surface in earlier if wanted == verdict]
                surfaces.update(meant[:1])
                if told[request] > 1:
                    self.findings.append(f"doubled: {request}")
                elif not meant:
                    self.findings.append(f"{'wrong' if earlier else 'unpressed'}: {request} got {verdict}")
        if len(surfaces) < 2 or told.total() < len(asked) / 4:
            self.findings.append("idle: too few presses landed for this run to show anything")

        print(f"{len(asked)} requests from {len(set(map(agent_of, asked)))} agents; {told.total()} decided")
        for path in sorted({path for path, _ in paths}):
            print(f"  {path:<22} {paths[path, 'asked']:6} asked {paths[path, 'decided']:6} decided")
        print("Decided on:", dict(surfaces))
        print(f"{self.faults.total()} faults:", dict(self.faults))
        print(f"A free request outlasted a fault {self.survived.total()} times:", dict(self.survived))
        print("Findings:", dict(Counter(finding.partition(":")[0] for finding in self.findings)) or "none")
        for finding in self.findings[:20]:
            print(" ", finding)
        return self.findings
