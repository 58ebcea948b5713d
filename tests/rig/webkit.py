"""The browser pad in WebKitGTK, which has Safari's engine. Playwright drives only a WebKit of its own."""

from subprocess import DEVNULL

from selenium.common import NoSuchElementException, StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys, Proxy, Remote, WebKitGTKOptions
from selenium.webdriver.common.by import By
from selenium.webdriver.common.utils import free_port, is_connectable
from selenium.webdriver.remote.client_config import ClientConfig
from selenium.webdriver.remote.remote_connection import RemoteConnection
from selenium.webdriver.support.wait import WebDriverWait

from tests.rig.system import needs_linux
from tests.rig.waiting import PATIENCE, program, until

DESKTOP = 1280, 800
NARROW = 460, 800  # The browser's toolbar does not let its window be as narrow as a phone.
HOLD = 1.5  # The page takes a hold of 0.8 to 4 seconds.

# The driver has no console log, and can run a script only once the page has loaded. The page turns an error
# in the handling of an event from the daemon into a warning, so warnings count too.
_WATCH = """
const { fetch } = window;
window.rig = { errors: [], presses: 0 };
addEventListener("error", (event) => rig.errors.push(event.message));
addEventListener("unhandledrejection", (event) => rig.errors.push(String(event.reason)));
addEventListener("securitypolicyviolation", (event) => rig.errors.push(event.violatedDirective));
console.warn = console.error = (...words) => rig.errors.push(words.join(" "));
window.fetch = (path, options) => {
  if (path === "act" && !options.body.includes('"target":["see"')) rig.presses += 1;
  return fetch(path, options);
};
"""


def webkit(desk):
    """Opens a window on a display of its own. The desk gives it a scratch home, and ends its processes."""
    needs_linux("WebKitGTK")
    driver_path, xvfb = program("WebKitWebDriver"), program("Xvfb")
    # Xvfb picks a free display, and prints its number once it is ready.
    screen = desk.spawn(xvfb, "-displayfd", 1, "-screen", 0, "1400x1000x24", stderr=DEVNULL)
    display = screen.stdout.readline().strip()
    assert display, "Xvfb did not start"

    # We start the driver ourselves, so Selenium never runs its manager, which downloads drivers and reports
    # their use. Nor do we ask the browser to quit, which it cannot do once a page has frozen.
    port = free_port()
    desk.spawn(driver_path, f"--port={port}", env={"DISPLAY": f":{display}"}, stdout=DEVNULL, stderr=DEVNULL)
    until(lambda: is_connectable(port, "127.0.0.1"))
    address, options = f"http://127.0.0.1:{port}", WebKitGTKOptions()
    options.timeouts = {"pageLoad": PATIENCE * 1000}
    direct = ClientConfig(address, proxy=Proxy({"proxyType": "DIRECT"}), timeout=PATIENCE * 2)
    window = Window(Remote(RemoteConnection(client_config=direct), options=options))
    window.resize(*DESKTOP)
    return window


def click(button):
    button.click()


class Window:
    def __init__(self, driver):
        self.driver = driver

    def open(self, link):
        """The page is loaded before it gets the link's code, so that an error in pairing is seen too."""
        address, _, code = link.partition("#")
        self.driver.get(address)
        self.driver.execute_script(_WATCH)
        if code:
            self.link_is("unpaired")
            self.driver.get(link)
        self.link_is("live")

    def reload(self):
        self.has_no_errors()
        self.driver.refresh()
        self.driver.execute_script(_WATCH)
        self.link_is("live")

    def has_no_errors(self):
        errors = self.driver.execute_script("return rig.errors")
        assert not errors, errors

    def resize(self, width, height):
        self.driver.set_window_size(width, height)
        self.until(lambda: self.driver.execute_script("return innerWidth") == width, "the width is wrong")

    def until(self, condition, complaint):
        """The page makes its buttons afresh, so an element may go while we look at it."""
        passing = NoSuchElementException, StaleElementReferenceException
        return WebDriverWait(self.driver, PATIENCE, 0.05, passing).until(lambda _: condition(), complaint)

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def shows(self, selector, text=""):
        """Waits until that element is on show with that text, and returns it."""

        def look():
            element = self.find(selector)
            return element.is_displayed() and text in element.get_property("textContent") and element

        return self.until(look, f"{selector} does not show {text!r}")

    def link_is(self, state):
        self.shows(f'body[data-link="{state}"]')

    def title_is(self, title):
        self.until(lambda: self.driver.title == title, f"the title is not {title!r}")

    def button(self, name, is_dark=False):
        """Waits until that button is live, or else dark, and returns it."""
        state = f'@aria-disabled="{str(is_dark).lower()}"'
        path = f'//*[@id="reader"]//button[starts-with(., "{name}")][{state}]'
        return self.until(lambda: self.driver.find_element(By.XPATH, path), f"no {name} has {state}")

    def press(self, name, about="", by=click):
        """The page drops a press if its layout has just moved. So we press until it has sent one."""
        before = self.presses()

        def is_sent():
            self.shows("#paper", about)
            by(self.button(name))
            return self.presses() > before

        self.until(is_sent, f"{name} took no press")

    def presses(self):
        """How many the page has sent. The driver returns from an input only once the page has handled it."""
        return self.driver.execute_script("return rig.presses")

    def type(self, text):
        self._input().send_keys(text).perform()

    def control_enter(self, _button):
        self._input().key_down(Keys.CONTROL).send_keys(Keys.ENTER).key_up(Keys.CONTROL).perform()

    def hold(self, button):
        self._input().click_and_hold(button).pause(HOLD).release().perform()

    def _input(self):
        return ActionChains(self.driver, duration=0)
