"""What the items of a turn add to its record.

We subscribe only once a chat has a turn, so we also read what has happened by then. An item can so come
twice, even over two connections, and is told once.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from hooks.codex import turn_news
from hooks.codex.server import dialect
from hooks.codex.server.dialect import BackgroundTerminal, Item
from hooks.codex.server.threads import KnownThread
from scenes.messages import Changed, Prompted, TurnNews

REMEMBERED = 4096


@dataclass
class Told:
    """The ids of the latest things that have been told."""

    _ids: dict[str, None] = field(default_factory=dict)

    def __contains__(self, name: str) -> bool:
        return name in self._ids

    def add(self, name: str) -> bool:
        """Returns whether it is new."""
        is_new, self._ids[name] = name not in self._ids, None
        if len(self._ids) > REMEMBERED:
            del self._ids[next(iter(self._ids))]
        return is_new


def news_of(item: Item, thread: KnownThread, is_cut_short: bool = False) -> Iterator[TurnNews]:
    """For an item that is complete. A command that has been ended with its turn has not failed."""
    asked = thread.asked.get(item.id, False)
    if item.type == "commandExecution" and item.status != dialect.DECLINED:
        failed = item.status == dialect.FAILED and not is_cut_short
        asked = item.source == dialect.USERS_OWN or asked
        yield turn_news.command(str(item.command), item.cwd, thread.project, asked, failed)
    elif item.type == "fileChange" and item.status == dialect.COMPLETED:
        yield Changed(tuple(turn_news.change(each.path, each.kind.type, each.diff) for each in item.changes))
        if asked is False:
            changes = [(each.kind.type, each.path, each.kind.move_path) for each in item.changes]
            yield from turn_news.unasked_patch(changes, thread.project)
    elif item.type == "mcpToolCall" and item.status == dialect.COMPLETED:
        if thread.asked.get(item.tool_name, asked) is False:
            yield from turn_news.unasked_tool(item.tool_name, item.arguments, thread.project)
    elif thread.is_root and is_prompt(item):
        yield Prompted(item.typed, tells_calls=False)  # The start of the turn has said whether it does.


def is_prompt(item: Item) -> bool:
    return bool(turn_news.prompt(item.typed))


def running(terminal: BackgroundTerminal) -> Item:
    return Item("commandExecution", terminal.item_id, command=terminal.command, cwd=terminal.cwd)
