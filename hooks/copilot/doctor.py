"""`doctor`'s checks of Copilot CLI: the settings that keep our hooks or our extension from running."""

from collections.abc import Iterator

from hooks.copilot.adapter import home
from hooks.install.checks import Check, Examination, read_settings


def check(examination: Examination) -> Iterator[Check]:
    settings = read_settings(home() / "config.json") | read_settings(home() / "settings.json")
    if settings.get("disableAllHooks"):
        detail = "disableAllHooks is set, so a row has no lights unless the extension runs"
        yield Check("copilot hooks", "note", detail, f"remove that from {home() / 'settings.json'}")
    if examination.is_installed and not settings.get("experimental"):
        detail = "a plain `copilot` has only lights, since its experimental features are off"
        yield Check(
            "copilot extension", "note", detail, "use `cuelight copilot`, or `/settings experimental on`"
        )
