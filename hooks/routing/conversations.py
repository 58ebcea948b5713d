"""The conversations that we follow through their hooks, with their names and their rows.

A conversation is one session in one process. Its name on the board is its session id, with a suffix if
another process has the same session open. Several paths can report one conversation, and only the best is
heard: a server or a plugin *covers* its hooks.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from hooks.agent_process import AgentProcess
from hooks.routing.launchers import Launcher, first_lease
from hooks.sessions.hook_decoder import HookDecoder
from hooks.sessions.session import Session
from scenes.events import Arrived, Event, Joined, Said
from scenes.messages import Describe, End, News, Receipt
from scenes.model import AgentId
from scenes.rows import Rows


class Board(NamedTuple):
    rows: Rows
    apply: Callable[[Event], None]


class Caller(NamedTuple):
    """What all the hooks of one conversation have in common. It spares us looking at processes each time."""

    session: AgentId
    pid: int | None  # the one that the agent names, if it does
    lease: str


@dataclass
class Conversation:
    decoder: HookDecoder[Any]
    pid: int | None
    agent: AgentProcess | None = None  # None while only its launcher has spoken of it
    caller: Caller | None = None
    launched: bool = False  # We have heard a launcher's hooks, so installed ones only repeat them.
    is_heard: bool = False  # A hook of it has reached this daemon, and not only an earlier one.

    @property
    def is_watched(self) -> bool:
        """Then we see the end of its process for ourselves."""
        return bool(self.agent and self.agent.process)


class Conversations:
    def __init__(self, board: Board, decoder_type: type[HookDecoder[Any]]) -> None:
        self.known: dict[AgentId, Conversation] = {}
        self.covered: set[AgentId] = set()
        (self._rows, self._apply), self._decoder_type = board, decoder_type

    def follow(self, name: AgentId, pid: int | None) -> Conversation:
        if name not in self.known:
            self.known[name] = Conversation(self._new_decoder(name), pid)
        return self.known[name]

    def end(self, name: AgentId) -> None:
        self._apply(Said(name, End()))

    def lose(self, name: AgentId, reason: str) -> None:
        """Leaves up what has not been seen. With a reason, it has died, though a launcher knows better."""
        row = self._rows.find(name)
        self._apply(Said(name, End(stay=True, reason=reason, is_unconfirmed=bool(row and row.lease))))

    def forget(self, name: AgentId) -> None:
        """For each name that the board has let go."""
        self.covered.discard(name)
        if conversation := self.known.pop(name, None):
            conversation.decoder.release()

    def cover(self, name: AgentId) -> None:
        """A better path reports this conversation, until its row forgets it."""
        self.covered.add(name)
        if conversation := self.known.get(name):
            conversation.decoder.release()
            self.known.pop(name, None)

    # Names

    def name_of(self, caller: Caller) -> AgentId | None:
        """It is nearly always named after its session, and then there is no need to search."""
        usual = self.known.get(caller.session)
        if usual and usual.caller == caller:
            return caller.session
        return next((name for name, each in self.known.items() if each.caller == caller), None)

    def name_for(self, session: AgentId, holder: str) -> AgentId:
        """A session that another launcher has open gets a second name, since each has its own prompts."""
        second, row = _second_name(session, holder), self._rows.find(session)
        lease = row.lease if row and row.conversation == session else None
        is_taken = holder and lease and first_lease(lease.session) != first_lease(holder)
        return second if is_taken or self._rows.find(second) else session

    def new_name(self, session: AgentId, holder: str) -> AgentId:
        """For a conversation whose hooks we have not heard before."""
        name = self.name_for(session, holder)
        other, row = self.known.get(name), self._rows.find(name)
        if not (other and other.agent and row):
            return name
        if row.conversation == name and not row.lease and not other.agent.has_died():
            return _second_name(session, holder)
        self.end(name)
        return name

    def catch_up(self, name: AgentId, session_id: str) -> AgentId:
        """Returns the name that news of this session is about, if the row of `name` is its process's.

        If the process has changed conversations while there was no daemon, the row still has the one from
        before. Once a hook has been heard, the hooks are believed, since a file can lag behind them.
        """
        row, before = self._rows.find(name), self.known.get(name)
        if is_name_of(name, session_id) or (before and before.is_heard):
            return name
        if not row or row.conversation != name or row.lease == name:
            return name
        session = name._replace(session=session_id)
        successor = self.name_for(session, row.lease.session if row.lease else "")
        if self._rows.find(successor):
            return name
        self.succeed(name, successor)
        if before:
            caller = before.caller and before.caller._replace(session=session)
            self.known[successor] = replace(before, decoder=self._new_decoder(successor), caller=caller)
        return successor

    # Rows

    def on_row_of(self, launcher: Launcher) -> list[AgentId]:
        row = self._rows.find(launcher.lease)
        if not row:
            return []
        return [
            name for name in row.names if name not in (launcher.lease, row.has_ended and row.conversation)
        ]

    def show_on_row_of(self, launcher: Launcher, name: AgentId, pid: int | None) -> None:
        # Those of another process go first, so that their last state does not stay on the row.
        for other in self.on_row_of(launcher):
            if other != name and other in self.known and self.known[other].pid != pid:
                self.end(other)
        before, row = self.known.get(name), self._rows.find(launcher.lease)
        was_shown = row and row.conversation == name
        self._apply(Joined(name, launcher.lease))
        if name in self.known:
            if not was_shown:
                self.known[name].decoder.session.publish_all_again()
        elif before and before.pid == pid:  # It has left a row of its own, which forgot it.
            self.known[name] = replace(before, decoder=self._new_decoder(name))
        else:
            self.follow(name, pid)

    def open_row(
        self, name: AgentId, agent: AgentProcess, describe: Describe, is_left: Callable[[Conversation], bool]
    ) -> None:
        """It inherits the row of an earlier conversation that its process has left."""
        for earlier, each in self.known.items():
            if agent.process and each.agent and each.agent.process == agent.process and is_left(each):
                self.succeed(earlier, name)
                return
        self._apply(Arrived(name, describe))

    def succeed(self, earlier: AgentId, name: AgentId) -> None:
        self._apply(Joined(name, earlier))
        self.end(earlier)

    def _new_decoder(self, name: AgentId) -> HookDecoder[Any]:
        def say(news: News) -> None:
            is_followed = name in self.known and self.known[name].decoder is decoder
            if is_followed or isinstance(news, Receipt):  # Late news must not revive a row.
                self._apply(Said(name, news, decoder.obey))

        decoder = self._decoder_type(Session(say), self._rows.find(name))
        return decoder


def is_name_of(name: AgentId, session_id: str) -> bool:
    return session_id in (name.session, name.session.rpartition("/")[0])


def _second_name(session: AgentId, holder: str) -> AgentId:
    return session._replace(session=f"{session.session}/{holder[-6:]}")
