"""Gets one notification to each place that should have it. Each try is a process, so none can hold us up."""

import logging
import sys
from collections.abc import Callable
from subprocess import DEVNULL, CalledProcessError
from typing import NamedTuple

import anyio
import msgspec
from anyio.abc import TaskGroup

from cuelight import paths
from cuelight.daemon.hub import start_contained
from cuelight.daemon.notices.push import NO_RETRY
from cuelight.protocol.wire import Trouble
from cuelight.settings import Notifications

log = logging.getLogger("cuelight")

TIMEOUT = 20.0
MOST_AT_ONCE, MOST_UNDER_WAY = 16, 256
RETRY_DELAYS = (1, 2, 4, 15, 60, 240)  # seconds before each further try
QUIET_TRIES = 2  # A network that is just waking up is no trouble yet.

_DESKTOP = ""  # in place of a URL
_APPLESCRIPT = ["on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run"]
_LOCAL_NETWORK = (
    "macOS 15 and later keep a login service from the local network, so for a server there, "
    "run `cuelight daemon` in Terminal, or reach it by a public or Tailscale name"
)


class Notice(NamedTuple):
    title: str
    body: str
    link: str = ""
    link_words: str = ""


# Gives the notice as it should read now, or None once there is nothing to tell.
Cause = Callable[[], Notice | None]


class Deliveries:
    def __init__(self, settings: Callable[[], Notifications], tasks: TaskGroup) -> None:
        self._settings, self._tasks = settings, tasks
        self._failures: dict[str, str] = {}  # by URL, until something gets through
        self._under_way, self._processes = 0, anyio.CapacityLimiter(MOST_AT_ONCE)

    def send(self, cause: Cause) -> None:
        for url in self._places():
            if self._under_way >= MOST_UNDER_WAY:
                self._missed(url, "too many are under way")
            else:
                self._under_way += 1
                start_contained(self._tasks, self._deliver, url, cause)

    def troubles(self) -> list[Trouble]:
        return [
            Trouble("notifications", f"{name} missed a notification: {self._failures[url]}", _fix(url))
            for url, name in self._places().items()
            if url in self._failures
        ]

    def _places(self) -> dict[str, str]:
        settings = self._settings()
        return ({_DESKTOP: "The desktop"} if settings.desktop else {}) | settings.url_names

    async def _deliver(self, url: str, cause: Cause) -> None:
        try:
            notice, failure = cause(), ""
            for tries, pause in enumerate((*RETRY_DELAYS, None), 1):
                if not notice or url not in self._places():
                    break
                async with self._processes:
                    failure, is_final = await _try(url, notice)
                if not failure:
                    self._failures.pop(url, None)
                    return
                if is_final or pause is None:
                    break
                if tries > QUIET_TRIES:
                    self._failures[url] = f"{failure}, {tries} times"
                await anyio.sleep(pause)
                notice = cause()
            if failure:
                self._missed(url, failure)
        finally:
            self._under_way -= 1

    def _missed(self, url: str, failure: str) -> None:
        if name := self._places().get(url):
            self._failures[url] = failure
            log.warning("%s missed a notification: %s", name, failure)


async def _try(url: str, notice: Notice) -> tuple[str, bool]:
    """Returns what went wrong, if anything, and whether it would go wrong again."""
    try:
        with anyio.fail_after(TIMEOUT):
            if url == _DESKTOP:
                await anyio.run_process(desktop_command(notice.title, notice.body), stdin=DEVNULL)
            else:
                body = f"{notice.body}\n{notice.link_words} {notice.link}" if notice.link else notice.body
                # On standard input, because a URL holds a secret and arguments are public.
                order = msgspec.json.encode([url, notice.title, body, notice.link])
                await anyio.run_process([*paths.PYTHON, "cuelight.daemon.notices.push"], input=order)
    except CalledProcessError as error:
        last_words = error.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        return last_words or f"exit code {error.returncode}", url == _DESKTOP or error.returncode == NO_RETRY
    except OSError as error:
        return str(error) or "no answer", url == _DESKTOP
    return "", False


def _fix(url: str) -> str:
    if url == _DESKTOP:
        return "check that notify-send or osascript works, or turn notifications.desktop off"
    advice = "check that URL in the settings, and the network"
    return f"{advice}; {_LOCAL_NETWORK}" if sys.platform == "darwin" else advice


def desktop_command(title: str, body: str) -> list[str]:
    if sys.platform == "darwin":
        return ["osascript", *(word for line in _APPLESCRIPT for word in ("-e", line)), title, body]
    import html  # A daemon with no notices on the desktop is spared its table of entities.

    # notify-send reads backslash escapes, and the server reads markup.
    return ["notify-send", "--app-name=Cuelight", "--", title, html.escape(body, False).replace("\\", "\\\\")]
