"""The Claude Code process behind a hook."""

from dataclasses import dataclass
from functools import partial

from hooks.agent_process import AgentProcess
from hooks.claude.payload import ClaudePayload
from hooks.claude.process import transcript
from hooks.claude.process.files import Home
from hooks.claude.process.shells import Commands, end_shells
from hooks.claude.process.status import Role
from hooks.decoding.transcripts import SEARCHED_TAIL, TAIL
from hooks.processes import is_stopped
from hooks.sessions.feed import Observed


@dataclass(frozen=True)
class ClaudeProcess(AgentProcess):
    job: str = ""  # set for a background worker

    @property
    def home(self) -> Home | None:
        return Home(self.system, self.folder) if self.folder else None

    def role_of(self, pid: int | None) -> Role | None:
        return self.home.role(pid) if self.process and self.home else None

    def status(self) -> Observed | None:
        return self.home.status(self.process.pid) if self.process and self.home else None

    def is_suspended(self) -> bool:
        return bool(self.process and is_stopped(self.process))

    def end_commands(self, commands: Commands) -> None:
        """Ends those in the foreground. It returns at once."""
        if self.process and commands.foreground:
            self.system.start_thread(partial(end_shells, self.process, commands))

    def unfinished_calls(self, session_id: str) -> list[ClaudePayload]:
        """For a new daemon, which has missed their hooks."""
        return [call for tail in self._tails(session_id, TAIL) for call in transcript.unfinished_calls(tail)]

    def last_answer(self, session_id: str) -> str:
        """For a new daemon, which has missed the end of a turn."""
        return next(filter(None, map(transcript.last_answer, self._tails(session_id, SEARCHED_TAIL))), "")

    def _tails(self, session_id: str, size: int) -> list[bytes]:
        paths = self.home.transcripts(session_id) if self.home else ()
        return [self.read_tail(str(path), size) for path in paths]


def as_claude(agent: AgentProcess) -> ClaudeProcess:
    """Claude Code's router finds no other kind."""
    assert isinstance(agent, ClaudeProcess)
    return agent
