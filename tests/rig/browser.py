"""The browser pad in real Chromium and Firefox, and by bare HTTP."""

import http.client
import json
import re
import time
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from scenes.frame import APPROVE_COLUMN, REJECT_COLUMN
from tests.rig.waiting import PATIENCE, program

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
SIDEWAYS = {"width": 667, "height": 320}

in_both = pytest.mark.parametrize("browser", ["chromium", "firefox"], indirect=True)

_OFFLINE = ["background-networking", "component-update", "sync", "quic"]

expect.set_options(timeout=PATIENCE * 1000)


def _app(name):
    return f"/Applications/{name}.app/Contents/MacOS/{name}"


@contextmanager
def chromium():
    binary = program(
        "chromium", "chromium-browser", "google-chrome", *map(_app, ["Chromium", "Google Chrome"])
    )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=binary, args=[f"--disable-{feature}" for feature in _OFFLINE]
        )


@contextmanager
def firefox():
    """Mozilla's or Debian's own build, which Playwright drives through WebDriver BiDi."""
    binary = program("firefox-esr", "firefox", "/Applications/Firefox.app/Contents/MacOS/firefox")
    with sync_playwright() as playwright:
        yield playwright.firefox.launch(channel="moz-firefox", executable_path=binary)


def invitation(desk, *arguments):
    done = desk.type("pad", "--no-browser", *arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()[-1]


class Tab:
    def __init__(self, context, link):
        self.context, self.page, self.errors = context, context.new_page(), []
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.page.on("console", lambda line: "Policy" in line.text and self.errors.append(line.text))
        self.page.goto(link)
        self.name, self.paper, self.outcome = map(self.page.locator, ["#name", "#paper", "#foot .outcome"])

    def link_is(self, state):
        expect(self.page.locator("body")).to_have_attribute("data-link", state)

    def agent(self, row):
        return self.page.locator(f'.agent[data-row="{row}"]')

    def button(self, name):
        return self.page.locator("#reader").get_by_role("button", name=re.compile(f"^{re.escape(name)}"))

    def armed(self, name, about=""):
        """Waits until that button is live, beside that text."""
        expect(self.paper).to_contain_text(about)
        expect(self.button(name)).to_have_attribute("aria-disabled", "false")
        return self.button(name)

    def dark(self, name):
        expect(self.button(name)).to_have_attribute("aria-disabled", "true")

    def settle(self):
        """Waits for a round trip, so that any press which the page has sent has arrived."""
        self.page.wait_for_event("response", lambda response: response.url.endswith("/alive"))


def centre(locator):
    box = locator.bounding_box()
    return {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}


class Finger:
    """Touches that go through Chromium's own recognition of taps, scrolls and flings."""

    def __init__(self, tab):
        self._session = tab.context.new_cdp_session(tab.page)

    def touch(self, kind, *points, **options):
        event = {"type": f"touch{kind}", "touchPoints": list(points)}
        self._session.send("Input.dispatchTouchEvent", event | options)

    def tap(self, point, seconds=0.0):
        self.touch("Start", point)
        time.sleep(seconds)
        self.touch("End")

    def flick(self, start, distance):
        """It carries its own times, so that it is as fast on a busy machine."""
        began = time.time()
        self.touch("Start", start, timestamp=began)
        for step in range(1, 7):
            self.touch("Move", start | {"y": start["y"] - distance * step / 6}, timestamp=began + step / 100)
        self.touch("End", timestamp=began + 0.065)

    def pinch(self, point, scale):
        self._session.send("Input.synthesizePinchGesture", point | {"scaleFactor": scale})


class Client:
    """Speaks to the routes as the page does."""

    def __init__(self, link):
        parts = urlsplit(link)
        self.address, self.code, self.token = parts.netloc, parts.fragment, ""

    def request(self, path, body=None, **headers):
        connection = http.client.HTTPConnection(self.address, timeout=PATIENCE)
        usual = {"Origin": f"http://{self.address}", "Authorization": f"Bearer {self.token}"}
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
