"""The settings file. Every key is optional."""

from collections.abc import Iterator
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from cuelight import paths
from hooks.install.definitions import DEFAULT_TIMEOUT
from hooks.options import LONGEST_WAIT
from scenes.hold import DEFAULT_PATTERNS
from scenes.hold.patterns import warning_for
from scenes.model import LONGEST_TYPED, MAX_OPTIONS
from scenes.rules import DEFAULT_CUES
from surface.toml_file import Table, convert, read_table, refuse_broken_link

FORMAT = 1

Seconds = Annotated[float, Meta(ge=0, le=365 * 86_400)]
CueText = Annotated[str, Meta(pattern=r"\S", max_length=LONGEST_TYPED)]


class Web(Table, frozen=True):
    port: Annotated[int, Meta(ge=0, le=65535)] = 7898
    lan: bool = False
    address: str = ""
    certificate: str = ""
    key: str = ""


class Notifications(Table, frozen=True):
    desktop: bool = False
    urls: tuple[str, ...] = ()
    waiting_after: Seconds = 30
    long_turn: Seconds = 300
    include_text: bool = False
    selection_in_tmux: bool = True
    selection_on_desktop: bool = False

    @property
    def url_names(self) -> dict[str, str]:
        """What to call each URL, since it holds a secret."""
        return {url: f"notifications.urls entry {at}" for at, url in enumerate(self.urls, 1) if url}


class Settings(Table, frozen=True):
    format: int = FORMAT
    approval_timeout: Annotated[int, Meta(ge=1, le=LONGEST_WAIT)] = DEFAULT_TIMEOUT
    headless_waits: bool = False
    hold: tuple[str, ...] = DEFAULT_PATTERNS
    hold_also: tuple[str, ...] = ()  # load_settings adds these to `hold`
    profile: str = ""
    device: str = ""
    midi_python: tuple[str, ...] = ()
    dim_after: Seconds = 900
    expire_after: Annotated[float, Meta(ge=1, le=365 * 86_400)] = 3600
    cues: Annotated[tuple[CueText, ...], Meta(max_length=MAX_OPTIONS)] = DEFAULT_CUES
    go_there: tuple[str, ...] = ()
    shared_codex: bool = True
    decision_log: bool = True
    store_turns: bool = True
    progress: bool = False
    mcp: bool = False
    web: Web = Web()
    notifications: Notifications = Notifications()


def load_settings() -> Settings:
    path = paths.settings_file()
    refuse_broken_link(path)
    settings = convert(read_table(path, FORMAT), Settings, path) if path.exists() else Settings()
    return replace(settings, hold=settings.hold + settings.hold_also)


def doubts_about(settings: Settings) -> Iterator[tuple[str, str, str]]:
    """For what loads, but may not do what its user means: the part, what is wrong with it, and the fix."""
    for pattern in settings.hold:
        if pattern not in DEFAULT_PATTERNS and (text := warning_for(pattern)):
            yield "hold", f"the hold pattern `{pattern}` {text}", "write one plain command in each pattern"
    for url, name in settings.notifications.url_names.items():
        if "://" not in url:
            yield "push", f"{name} has no scheme", "start it with one, as in ntfys://SERVER/TOPIC"
