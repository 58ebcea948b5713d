"""Global hooks, in each agent's own settings file."""

from collections.abc import Callable
from pathlib import Path

from cuelight import paths
from cuelight.errors import UserError
from cuelight.setup import edit
from hooks.definitions import Definitions, timeout_in
from hooks.install import Unreadable, our_commands, with_hooks, without_hooks


def install(kind: str, wanted: Definitions, dry_run: bool) -> None:
    if edit.change(*_edited(kind, lambda text: with_hooks(text, wanted)), dry_run):
        if kind == "codex":
            print("Codex will ask you to review these hooks when it next starts.")
        print("Hooks do not start the daemon: run `cuelight daemon` or `cuelight install service`.")


def uninstall(kind: str, dry_run: bool) -> None:
    edit.change(*_edited(kind, without_hooks), dry_run)


def installed_timeouts(kind: str) -> set[str]:
    """The TIMEOUT arguments of our hooks, so it is empty if none is installed."""
    _, text, _ = _edited(kind, without_hooks)  # which reports a file that does not parse
    return set(map(timeout_in, our_commands(edit.without_mark(text))))


def is_current(kind: str, wanted: Definitions) -> bool:
    _, before, after = _edited(kind, lambda text: with_hooks(text, wanted))
    return before == after


def _edited(kind: str, rewrite: Callable[[str], str]) -> tuple[Path, str, str]:
    path = paths.codex_home() / "hooks.json" if kind == "codex" else paths.claude_home() / "settings.json"
    before = edit.read_text(path)
    try:
        return path, before, edit.keeping_mark(before, rewrite)
    except Unreadable as error:
        raise UserError(f"{path}: {error}; it was left alone") from None
