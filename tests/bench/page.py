"""What the browser pad costs: bytes on the network, and time in the page."""

import json
import statistics

from playwright.sync_api import expect

from scenes.model import LONGEST_DETAIL, MAX_AGENTS
from tests.rig.browser import Client, Tab, chromium, invitation
from tests.rig.desk import Desk

EVENTS = 50

# It runs after the page's own handler, forces the layout, and so times all that a change costs but painting.
_TIMER = """() => {
  window.times = [];
  const parse = JSON.parse;
  JSON.parse = (text) => {
    const began = performance.now(), event = parse(text);
    if (event?.type === "changes") {
      queueMicrotask(() => times.push(document.body.offsetHeight && performance.now() - began));
    }
    return event;
  };
}"""


def _agent(desk, name, *messages):
    link = desk.enter_context(desk.connect(type="lease", kind="script", id=name))
    _say(link, *messages)
    return link


def _say(link, *messages):
    link.write(b"".join(json.dumps(message).encode() + b"\n" for message in messages))
    link.flush()


def _ask(summary, detail):
    return {"type": "ask", "request": {"id": "1", "summary": summary, "detail": detail}}


def _report(number):
    return {"type": "report", "state": "running", "message": f"step {number}."}


def traffic(route):
    with Desk() as desk:
        desk.settings("web.port = 0")
        events = Client(invitation(desk)).pair().events(route)
        for number in range(7):
            _agent(desk, str(number), _ask("Big", "x" * LONGEST_DETAIL))
        busy, size = _agent(desk, "busy"), 0
        for number in range(EVENTS + 1):
            _say(busy, _report(number))
            text = next(text for text in map(json.dumps, events) if f"step {number}." in text)
            size += len(text) if number else 0
        print(f"{route}: {size / 1000:,.0f} kB for {EVENTS} events beside seven of the longest requests")


def drawing():
    with Desk() as desk, chromium() as browser:
        desk.settings("web.port = 0")
        tab = Tab(browser.new_context(viewport={"width": 1920, "height": 1080}), invitation(desk))
        busy = _agent(desk, "busy")
        for number in range(MAX_AGENTS - 1):
            _agent(desk, str(number), {"type": "describe", "label": "n" * 80}, _ask("s" * 500, "x " * 25_000))
        expect(tab.page).to_have_title(f"({MAX_AGENTS - 1}) Cuelight")
        tab.armed("Approve")
        tab.page.evaluate(_TIMER)
        for number in range(EVENTS):
            _say(busy, _report(number))
            expect(tab.agent(1)).to_contain_text(f"step {number}.")
        times = tab.page.evaluate("times")
        middle, longest = statistics.median(times), max(times)
        print(f"A change with {MAX_AGENTS} full rows: {middle:.1f} ms, at most {longest:.1f}")


def run():
    traffic("/screen")
    drawing()
