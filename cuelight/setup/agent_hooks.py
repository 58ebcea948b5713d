"""Global hooks, in each agent's own settings file."""

from collections.abc import Callable
from pathlib import Path

from cuelight import paths
from cuelight.errors import UserError
from cuelight.settings import load_settings
from cuelight.setup import edit
from hooks.definitions import Definitions, definitions
from hooks.install import Unreadable, with_hooks, without_hooks

_BYTE_ORDER_MARK = "\ufeff"


def global_hooks(kind: str, socket: Path, timeout: int | None) -> Definitions:
    return definitions(kind, socket, timeout or load_settings().approval_timeout)


def install(kind: str, wanted: Definitions, dry_run: bool) -> None:
    if edit.change(*_edited(kind, lambda text: with_hooks(text, wanted)), dry_run):
        if kind == "codex":
            print("Codex will ask you to review these hooks when it next starts.")
        print("Hooks do not start the daemon: run `cuelight daemon` or `cuelight install service`.")


def uninstall(kind: str, dry_run: bool) -> None:
    edit.change(*_edited(kind, without_hooks), dry_run)


def is_installed(kind: str) -> bool:
    _, before, after = _edited(kind, without_hooks)
    return before != after


def is_current(kind: str, wanted: Definitions) -> bool:
    _, before, after = _edited(kind, lambda text: with_hooks(text, wanted))
    return before == after


def _edited(kind: str, rewrite: Callable[[str], str]) -> tuple[Path, str, str]:
    path = paths.codex_home() / "hooks.json" if kind == "codex" else paths.claude_home() / "settings.json"
    before = edit.read_text(path)
    mark = _BYTE_ORDER_MARK * before.startswith(_BYTE_ORDER_MARK)
    try:
        return path, before, mark + rewrite(before.removeprefix(mark))
    except Unreadable as error:
        raise UserError(f"{path}: {error}; it was left alone") from None
