"""The browser pad in real Chromium, and by bare HTTP."""

import http.client
import json
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

from tests.rig.waiting import PATIENCE, program

_OFFLINE = ["background-networking", "component-update", "sync", "quic"]

expect.set_options(timeout=PATIENCE * 1000)


@contextmanager
def chromium():
    binary = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=binary, args=[f"--disable-{feature}" for feature in _OFFLINE]
        )


def invitation(desk, *arguments):
    done = desk.run("pad", "--no-browser", *arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()[-1]


class Tab:
    def __init__(self, browser, link, **options):
        self.context = browser.new_context(ignore_https_errors=True, **options)
        self.page = self.context.new_page()
        self.errors = []
        self.page.on("pageerror", self.errors.append)
        self.page.on("console", lambda line: "Policy" in line.text and self.errors.append(line.text))
        self.page.goto(link)

    def link_is(self, state):
        expect(self.page.locator("body")).to_have_attribute("data-link", state)

    def control(self, x, y):
        return self.page.locator(f'[data-at="{x},{y}"]')

    def armed(self, x, y):
        button = self.page.locator(f'[data-at="{x},{y}"][aria-disabled="false"]:not(.settling)')
        expect(button).to_be_visible()
        return button

    def dark(self, x, y):
        expect(self.control(x, y)).to_have_attribute("aria-disabled", "true")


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

    def events(self):
        with self.request("/events") as response:
            assert response.status == 200
            for line in filter(bytes.strip, response):
                event = json.loads(line.removeprefix(b"data: "))
                if event["type"] == "hello":
                    self.stream = event["stream"]
                elif event["type"] == "ping":
                    self.status("/alive", {"stream": self.stream})
                yield event

    def touch(self, x, y, target, touch="tap", at=None, **headers):
        body = {"stream": self.stream, "x": x, "y": y, "touch": touch, "target": target}
        if at is not None:  # a page from before presses had times sends none
            body["at"] = at
        return self.status("/press", body, **headers)


def target_at(event, x, y):
    return next(
        (each["target"] for each in event.get("lights", []) if (each["x"], each["y"]) == (x, y)), None
    )
