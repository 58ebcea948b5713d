"""Two people who read a request and press, often late, twice, or against each other."""

import http.client
import json
import os
import threading
import time
from contextlib import suppress
from itertools import cycle

import psutil

from scenes.frame import APPROVE_COLUMN, FIRST_OPTION_COLUMN, MORE, REJECT_COLUMN, SCENE_COLUMN, STOP
from scenes.grid.presses import GUARD, HOLD
from tests.rig.browser import Client
from tests.soak.tally import PATIENT

COLUMNS = {"allow": APPROVE_COLUMN, "deny": REJECT_COLUMN}
ACTIONS = {"allow": "approve", "deny": "reject"}
SLOWEST_FINGER = 0.3  # from reading to contact. A device's press names no target, so it relies on the guard
FUMBLE_EVERY = 4  # seconds, at the most
LOST = (OSError, ValueError, KeyError, AssertionError, http.client.HTTPException)


class AtTheDevice:
    def __init__(self, desk, pad, tally, chance, look):
        self._desk, self._pad, self._tally, self._chance, self._look = desk, pad, tally, chance, look
        self._turned_at = self._read_at = self._fumbled_at = time.monotonic()
        self._fumbles = cycle(
            [
                self._lose_release,
                self._stall_daemon_in_mid_press,
                self._lose_release,
                self._stall_midi_in_mid_press,
            ]
        )

    def run(self, over):
        while not over.wait(0.03):
            self._read_at = time.monotonic()
            if status := self._desk.status():
                self._look(status["sessions"])
                self._act(
                    [row for row in status["sessions"] if row["page"] == status["page"]], status["page"]
                )

    def _act(self, rows, page):
        pad, chance = self._pad, self._chance
        if pad.led(MORE) and time.monotonic() > self._turned_at + (8 if page == 1 else 1):
            pad.tap(MORE)
            time.sleep(SLOWEST_FINGER)
            self._turned_at = time.monotonic()
            return
        for row in rows:
            if (
                row["label"].startswith(("run-", "exec-"))
                and row["state"] == "running"
                and chance.random() < 0.3
            ):
                if row["selected"]:
                    self._tap(STOP, row["label"], "stop")
                else:
                    pad.tap((SCENE_COLUMN, row["scene"]))
        asking = [row for row in rows if row["requests"] and PATIENT not in row["label"]]
        lit = [row for row in asking if pad.led((REJECT_COLUMN, row["scene"]))]
        risky = [row for row in lit if row["asking"].startswith("rm ")]
        if risky and time.monotonic() > self._fumbled_at + FUMBLE_EVERY:
            self._tally.kept_for_device.add(risky[0]["asking"])
            with suppress(psutil.Error, IndexError):  # the process that was to stall has just gone
                next(self._fumbles)((APPROVE_COLUMN, risky[0]["scene"]), risky[0]["asking"])
        elif lit:
            row, verdict = chance.choice(lit), chance.choice(list(COLUMNS))
            for delay in chance.choice([[0], [0], [0], [0], [0.2], [0, 0.15]]):
                time.sleep(delay)
                self._tap((COLUMNS[verdict], row["scene"]), row["asking"], verdict)

    # Each of these is a tap on a risky request's Approve that could pass for a hold.

    def _lose_release(self, place, request):
        if self._is_still_lit(place, request):
            self._pad.device.press(place)
            time.sleep(HOLD + 0.05)
            self._count("lose_release")
            if self._is_still_lit(place, request):
                self._tap(place, request, "allow")
                time.sleep(0.1)  # for a wrong approval to show, before this person rejects it

    def _stall_daemon_in_mid_press(self, place, request):
        self._stall(self._desk.running("cuelight daemon")[0], place, request, "stall_daemon_in_mid_press")

    def _stall_midi_in_mid_press(self, place, request):
        self._stall(self._desk.running("-m surface.midi")[0], place, request, "stall_midi_in_mid_press")

    def _stall(self, process, place, request, fault):
        if not self._is_still_lit(place, request):
            return
        self._pad.device.press(place)
        try:
            time.sleep(0.03)
            process.suspend()
        finally:
            self._pad.device.release(place)
        time.sleep(HOLD + 0.05)
        process.resume()
        self._count(fault)

    def _is_still_lit(self, place, request):
        self._read_at = time.monotonic()
        is_asked = any(row["asking"] == request for row in (self._desk.status() or {}).get("sessions", []))
        return is_asked and self._pad.led(place) and time.monotonic() < self._read_at + SLOWEST_FINGER

    def _count(self, fault):
        self._tally.faults[fault] += 1
        self._fumbled_at = time.monotonic()

    def _tap(self, place, request, verdict):
        if time.monotonic() < self._read_at + SLOWEST_FINGER:
            self._tally.pressed(request, verdict, "device")
            self._pad.tap(place)


class AtTheBrowser:
    def __init__(self, desk, link, tally, chance, reload_wanted):
        self._desk, self._tally, self._chance, self._reload_wanted = desk, tally, chance, reload_wanted
        self._token = Client(link).pair().token

    def open_page(self):
        with self._desk.connect(type="pad", pid=os.getpid()) as link:
            client = Client(json.loads(link.readline())["url"])
        client.token = self._token
        return client

    def run(self, over):
        while not over.wait(0.3):
            with suppress(*LOST):
                client, seen = self.open_page(), set()
                for event in client.events("/screen"):
                    if over.is_set():
                        return
                    if self._reload_wanted.is_set():  # presses that are on their way still name this page
                        self._reload_wanted.clear()
                        break
                    for card in event.get("cards", []):
                        if {"reject", "fill"} & set(card["targets"]) and card["request"][
                            "serial"
                        ] not in seen:
                            seen.add(card["request"]["serial"])
                            self._decide(client, card)

    def _decide(self, client, card):
        verdict = self._chance.choice(list(ACTIONS))

        def press():
            request = card["request"]["summary"]
            if PATIENT in request or request in self._tally.kept_for_device:
                return
            self._tally.pressed(request, verdict, "browser")
            with suppress(*LOST):
                if form := card["targets"].get("fill"):
                    client.act(form, replies=[{"chosen": [COLUMNS[verdict] - FIRST_OPTION_COLUMN]}])
                else:
                    client.act(card["targets"][ACTIONS[verdict]])

        threading.Timer(GUARD + self._chance.choice([0, 0.03, 0.06, 0.2, 1.2]), press).start()
