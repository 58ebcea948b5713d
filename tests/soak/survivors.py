"""Free requests that nobody presses. Each must outlast every fault, and then still reach its agent."""

from concurrent.futures import wait
from contextlib import closing, suppress
from pathlib import Path

import psutil

from hooks.processes import INSISTENT, end_trees
from tests.rig.waiting import until
from tests.soak.people import LOST
from tests.soak.tally import PATIENT

NAMES = (f"{PATIENT}-claude-1", f"{PATIENT}-codex-private-1", f"{PATIENT}-opencode-installed-1")


def is_patient(process):
    with suppress(psutil.Error):
        return Path(process.cwd()).name in NAMES
    return False


class Survivors:
    def __init__(self, desk, tally, browser, chance):
        self._desk, self._tally, self._browser, self._chance = desk, tally, browser, chance

    def await_offers(self, after):
        """Returns the requests that are on offer."""
        found = []
        for name in NAMES:
            request = until(lambda name=name: self._tally.open_request(name))
            if self._comes_true(self._is_offered, request, f"is not on offer after {after}"):
                found.append(request)
        return found

    def check(self, fault):
        for request in self.await_offers(fault):
            self._tally.survived[fault] += 1
            if self._chance.random() < 0.3:
                self._approve(request)

    def dismiss(self):
        for name in NAMES:
            (self._desk.project / name / "enough").touch()
        for request in self.await_offers("the last fault"):
            self._approve(request)

    def end_those_left(self, jobs):
        """One whose request is lost would wait for ever."""
        if wait(jobs, timeout=5).not_done:
            end_trees([each for each in self._desk.processes() if is_patient(each)], INSISTENT)

    def _approve(self, request):
        self._comes_true(self._is_answered_by_a_press, request, "cannot be answered")

    def _comes_true(self, condition, request, complaint):
        try:
            return until(lambda: condition(request), poll=0.1)
        except AssertionError:
            self._tally.findings.append(f"lost: {request} {complaint}")
            return False

    def _is_offered(self, request):
        rows = (self._desk.status() or {}).get("sessions", [])
        return any(each["offered"] and each["summary"] == request for row in rows for each in row["requests"])

    def _is_answered_by_a_press(self, request):
        if self._tally.was_told(request):
            return True
        with suppress(*LOST), closing((client := self._browser.open_page()).events("/screen")) as events:
            for card in next((event["cards"] for event in events if "cards" in event), []):
                if "approve" in card["targets"] and card["request"]["summary"] == request:
                    self._tally.pressed(request, "allow", "browser")
                    client.act(card["targets"]["approve"])
        return False
