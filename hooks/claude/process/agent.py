"""The Claude Code process behind a hook."""

from dataclasses import dataclass
from functools import partial

from hooks.agent_process import AgentProcess
from hooks.claude.payload import ClaudePayload
from hooks.claude.process import transcript
from hooks.claude.process.files import Home
from hooks.claude.process.shells import Commands, RunningCommand, begun, end_shells
from hooks.claude.process.status import Role
from hooks.decoding.transcripts import SEARCHED_TAIL, TAIL
from hooks.launch.command_line import value_of
from hooks.processes import is_stopped
from hooks.sessions.feed import Observed


@dataclass(frozen=True)
class ClaudeProcess(AgentProcess):
    job: str = ""  # set for a background worker

    @property
    def home(self) -> Home | None:
        return Home(self.system, self.folder) if self.folder else None

    @property
    def status_file(self) -> str:
        return self.home.status_file(self.process.pid) if self.process and self.home else ""

    @property
    def is_hosted(self) -> bool:
        """The program that has started it, such as an editor, is sent its prompts and answers them."""
        return value_of(self.arguments(), "--permission-prompt-tool") == "stdio"

    def terminal_is_open(self) -> bool | None:
        """Any terminal that it has under a host is only the one that the host was started from."""
        return None if self.is_hosted else super().terminal_is_open()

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

    def commands_begun(self, commands: dict[str, RunningCommand], others: list[str]) -> set[str]:
        return begun(self.process, commands, others) if self.process and commands else set()

    def has_result(self, session_id: str, subagent: str | None, call_id: str) -> bool:
        return any(transcript.has_result(tail, call_id) for tail in self._tails(session_id, TAIL, subagent))

    def id_of_unfinished(self, request: ClaudePayload) -> str | None:
        """For a request whose call began before this daemon did."""
        tails, wanted = self._tails(request.session_id, TAIL, request.agent_id), request.tool_call()[1:]
        calls = (call for tail in tails for call in transcript.unfinished_calls(tail))
        return next((call.tool_use_id for call in calls if call.tool_call()[1:] == wanted), None)

    def unfinished_calls(self, session_id: str) -> list[ClaudePayload]:
        """For a new daemon, which has missed their hooks."""
        return [call for tail in self._tails(session_id, TAIL) for call in transcript.unfinished_calls(tail)]

    def last_answer(self, session_id: str) -> str:
        """For a new daemon, which has missed the end of a turn."""
        return next(filter(None, map(transcript.last_answer, self._tails(session_id, SEARCHED_TAIL))), "")

    def _tails(self, session_id: str, size: int, subagent: str | None = None) -> list[bytes]:
        paths = self.home.transcripts(session_id, subagent) if self.home else ()
        return [self.read_tail(str(path), size) for path in paths]


def as_claude(agent: AgentProcess) -> ClaudeProcess:
    """Claude Code's router finds no other kind."""
    assert isinstance(agent, ClaudeProcess)
    return agent
