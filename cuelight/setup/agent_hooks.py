"""Global hooks, in each agent's own settings file."""

from collections.abc import Callable
from pathlib import Path

from cuelight.errors import UserError
from cuelight.setup import edit
from hooks.adapter import Adapter
from hooks.definitions import Definitions
from hooks.errors import AgentError


def install(adapter: Adapter, wanted: Definitions, dry_run: bool) -> None:
    if edit.change(*_edited(adapter, lambda text: adapter.with_hooks(text, wanted)), dry_run):
        if adapter.after_install:
            print(adapter.after_install)
        print("Hooks do not start the daemon: run `cuelight daemon` or `cuelight install service`.")


def uninstall(adapter: Adapter, dry_run: bool) -> None:
    edit.change(*_edited(adapter, adapter.without_hooks), dry_run)


def installed_commands(adapter: Adapter) -> list[str]:
    _, text, _ = _edited(adapter, adapter.without_hooks)  # which reports a file that does not parse
    return adapter.installed_commands(edit.without_mark(text))


def is_current(adapter: Adapter, wanted: Definitions) -> bool:
    _, before, after = _edited(adapter, lambda text: adapter.with_hooks(text, wanted))
    return before == after


def _edited(adapter: Adapter, rewrite: Callable[[str], str]) -> tuple[Path, str, str]:
    path = adapter.hooks_file()
    before = edit.read_text(path, adapter.is_lenient)
    try:
        return path, before, edit.keeping_mark(before, rewrite)
    except AgentError as error:
        raise UserError(f"{path}: {error}; it was left alone") from None
