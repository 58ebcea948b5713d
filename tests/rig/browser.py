"""The browser pad in real Chromium and Firefox, and by bare HTTP."""

import http.client
import json
import os
import re
import time
from contextlib import closing, contextmanager
from functools import partial
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from scenes.frame import APPROVE_COLUMN, REJECT_COLUMN
from surface.web.access import Access
from tests.rig.waiting import PATIENCE, program, until

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
SMALL = {"width": 360, "height": 640}
SIDEWAYS = {"width": 667, "height": 320}

# The page's own times, in seconds.
LONGEST_GUARD = 1.6
GLIDE = 0.25  # A touch this soon after a scroll only stops it.
TYPING_PAUSE = 1.0  # Until then a letter is a part of a sentence, and no shortcut.

PRESS_TIMEOUT = 1.0  # A press that the page has not sent by then has been dropped.

in_both = pytest.mark.parametrize("browser", ["chromium", "firefox"], indirect=True)

_OFFLINE = ["background-networking", "component-update", "sync", "quic"]

# `replies` has the HTTP status of each press: null while it is on its way, and 0 if it was lost.
_WATCH_PRESSES = """{
  const { fetch, setTimeout } = window;
  const wait = (seconds) => new Promise((done) => setTimeout(requestAnimationFrame, seconds * 1000, done));
  const sends = (count, seconds) => new Promise((done) => {
    rig.onSend = () => rig.replies.length >= count && done(true);
    rig.onSend();
    setTimeout(done, seconds * 1000, false);
  });
  window.rig = { replies: [], wait, sends };
  window.fetch = async (path, options) => {
    if (path !== "act" || options.body.includes('"target":["see"')) return fetch(path, options);
    const position = rig.replies.push(null) - 1, { delay } = rig;
    rig.delay = null;
    rig.onSend?.();
    let reply;
    try {
      if (delay) await delay.promise;
      return (reply = await fetch(path, delay ? { ...options, signal: null } : options));
    } finally {
      rig.replies[position] = reply?.status ?? 0;
    }
  };
}"""

expect.set_options(timeout=PATIENCE * 1000)


def _app(name):
    return f"/Applications/{name}.app/Contents/MacOS/{name}"


def launch(playwright, engine):
    if engine == "firefox":  # Playwright drives Mozilla's or Debian's own build through WebDriver BiDi.
        binary = program("firefox-esr", "firefox", "/Applications/Firefox.app/Contents/MacOS/firefox")
        return playwright.firefox.launch(channel="moz-firefox", executable_path=binary)
    binary = program(
        "chromium", "chromium-browser", "google-chrome", *map(_app, ["Chromium", "Google Chrome"])
    )
    return playwright.chromium.launch(
        executable_path=binary, args=[f"--disable-{feature}" for feature in _OFFLINE]
    )


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield launch(playwright, "chromium")


def invitation(desk, *arguments):
    done = desk.type("pad", "--no-browser", *arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()[-1]


def link_for_an_agent(desk):
    return desk.run("pad", "--no-browser").stdout.splitlines()[-1]


def quick_invitation(desk):
    """Does what `cuelight pad` does for a running daemon, without the cost of starting a command."""
    with desk.connect(type="pad", pid=os.getpid()) as link:
        url = json.loads(link.readline())["url"]
    return Access(desk.state / "pad").invite(url)


def click(button):
    button.click()


class Tab:
    def __init__(self, context, link, desk=None):
        self.context, self.page, self.desk, self.errors = context, context.new_page(), desk, []
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.page.on("console", lambda line: "Policy" in line.text and self.errors.append(line.text))
        self.page.add_init_script(_WATCH_PRESSES)
        self.page.goto(link)
        self.name, self.paper, self.outcome = map(self.page.locator, ["#name", "#paper", "#foot .outcome"])
        self.result, self.box = self.paper.locator(".result .prose"), self.page.get_by_role("textbox")

    def link_is(self, state):
        expect(self.page.locator("body")).to_have_attribute("data-link", state)

    def watch_link(self):
        self.page.evaluate(
            "window.states = []; new MutationObserver(() => states.push(document.body.dataset.link))"
            ".observe(document.body, {attributeFilter: ['data-link']})"
        )

    def link_states(self):
        """Each that it has had since `watch_link`."""
        return self.page.evaluate("states")

    def says_why(self, words):
        expect(self.page.locator("#why")).to_contain_text(words)
        expect(self.page.locator("#why")).to_be_in_viewport(ratio=0.99)

    def agent(self, row):
        return self.page.locator(f'.agent[data-row="{row}"]')

    def open(self, **wanted):
        """Opens the row that has those fields in the status."""
        row = self.desk.row(**wanted)
        self.agent(row["row"]).click()
        expect(self.name).to_have_text(row["name"])

    def button(self, name):
        return self.page.locator("#reader").get_by_role("button", name=re.compile(f"^{re.escape(name)}"))

    def armed(self, name, about=""):
        """Waits until that button is live, beside that text."""
        expect(self.paper).to_contain_text(about)
        expect(self.button(name)).to_have_attribute("aria-disabled", "false")
        return self.button(name)

    def dark(self, name):
        expect(self.button(name)).to_have_attribute("aria-disabled", "true")

    def stays_dark(self, name):
        """Checks that more than a guard keeps that button dark."""
        self.wait(LONGEST_GUARD)
        self.dark(name)

    def answer(self, name, about="", by=click):
        """The one way to answer a request, or to stop a turn. It returns once the daemon has acted.

        The request is known by its id, from the status. `by` presses the button that it is given.
        """
        request = self.send(name, about, by)
        assert until(lambda: self._replies()[-1]) == 204
        assert request not in self._offers().values(), "the press went to another request"

    def send(self, name, about="", by=click):
        """Presses until the page sends the press, and returns the ids of the row and the request.

        The page drops a press if its layout has just moved. So we press again, as a person would, but only
        while that same request is on offer.
        """
        self.armed(name, about)
        place, before = self.page.locator("#badge").text_content(), len(self._replies())
        request = self._offers().get(place)

        def press():
            assert self._offers().get(place) == request, f"{request} ended without this press"
            by(self.armed(name, about))
            return self.page.evaluate("(each) => rig.sends(...each)", [before + 1, PRESS_TIMEOUT])

        until(press, explain=lambda: f"{request} took no press")
        return request

    def delay_next_press(self):
        """The network keeps it until `deliver_press` or `lose_press`."""
        self.page.evaluate("() => { rig.delay = rig.delayed = Promise.withResolvers() }")

    def deliver_press(self):
        self.page.evaluate("() => rig.delayed.resolve()")

    def lose_press(self):
        self.page.evaluate("() => rig.delayed.reject(new TypeError('Failed to fetch'))")

    def wait(self, seconds):
        """Uses a timer in the page, so that the page's earlier timers run first even on a busy machine."""
        self.page.evaluate("(seconds) => rig.wait(seconds)", seconds)

    def settle(self):
        """Waits until the page has handled its input, and the daemon has replied to every press."""
        self.wait(0.1)
        until(lambda: None not in self._replies())

    def _replies(self):
        return self.page.evaluate("() => rig.replies")

    def _offers(self):
        """The request that each row offers, by the place that the page shows for the row."""
        return {
            f"{row['page']}·{row['scene']}".removeprefix("1·"): (row["id"], request["id"])
            for row in self.desk.rows()
            for request in row["requests"]
            if request["offered"]
        }


def centre(locator):
    box = locator.bounding_box()
    return {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}


class Finger:
    """Touches that go through Chromium's own recognition of taps, scrolls and flings."""

    def __init__(self, tab):
        self._page, self._session = tab.page, tab.context.new_cdp_session(tab.page)

    def touch(self, kind, *points, **options):
        event = {"type": f"touch{kind}", "touchPoints": list(points)}
        self._session.send("Input.dispatchTouchEvent", event | options)

    def tap(self, point, seconds=0.0):
        self.touch("Start", point)
        time.sleep(seconds)
        self.touch("End")

    def press(self, button, seconds=0.0):
        self.tap(centre(button), seconds)

    def flick(self, start, distance):
        """It carries its own times, so that it is as fast on a busy machine."""
        began = time.time()
        self.touch("Start", start, timestamp=began)
        for step in range(1, 7):
            self.touch("Move", start | {"y": start["y"] - distance * step / 6}, timestamp=began + step / 100)
        self.touch("End", timestamp=began + 0.065)

    def stop_glide(self, point):
        """Taps while the paper is gliding after a flick of 300 pixels. The tap carries the time of that."""
        gliding = "() => document.getElementById('paper').scrollTop > 320 && Date.now() / 1000"
        moment = self._page.wait_for_function(gliding).json_value()
        self.touch("Start", point, timestamp=moment)
        self.touch("End", timestamp=moment + 0.03)

    def pinch(self, point, scale):
        self._session.send("Input.synthesizePinchGesture", point | {"scaleFactor": scale})


class Client:
    """Speaks to the routes as the page does."""

    def __init__(self, link, tls=None):
        parts = urlsplit(link)
        self.address, self.code, self.token = parts.netloc, parts.fragment, ""
        self._scheme = parts.scheme
        self._connect = (
            partial(http.client.HTTPSConnection, context=tls) if tls else http.client.HTTPConnection
        )

    def request(self, path, body=None, **headers):
        connection = self._connect(self.address, timeout=PATIENCE)
        usual = {"Origin": f"{self._scheme}://{self.address}", "Authorization": f"Bearer {self.token}"}
        sent = {name: value for name, value in (usual | {"Connection": "close"} | headers).items() if value}
        connection.request("GET" if body is None else "POST", path, body and json.dumps(body), sent)
        return connection.getresponse()

    def status(self, path, body=None, **headers):
        with self.request(path, body, **headers) as response:
            return response.status

    def pair(self):
        with self.request("/pair", {"code": self.code}) as response:
            self.token = json.load(response)["token"]
        return self

    def events(self, route="/screen"):
        with self.request(route) as response:
            assert response.status == 200
            for line in filter(bytes.strip, response):
                event = json.loads(line.removeprefix(b"data: "))
                if event["type"] == "hello":
                    self.stream = event["stream"]
                elif event["type"] == "ping":
                    self.status("/alive", {"stream": self.stream})
                yield event

    def touch(self, x, y, target):
        return self.act(target)

    def act(self, target, **fields):
        return self.status("/act", {"stream": self.stream, "target": target} | fields)


def target_at(event, x, y):
    """The target of the button that does what a grid's Approve or Reject does at that place."""
    action = {APPROVE_COLUMN: "approve", REJECT_COLUMN: "reject"}[x]
    return next((card["targets"].get(action) for card in event.get("cards", []) if card["scene"] == y), None)


def act_on_screen(desk, action, **fields):
    """Presses that button of whichever request has it, as a browser pad would."""
    client = Client(invitation(desk)).pair()
    with closing(client.events()) as events:
        cards = (card for event in events for card in event.get("cards", []))
        target = next(card["targets"][action] for card in cards if action in card["targets"])
        assert client.act(target, **fields) == 204
