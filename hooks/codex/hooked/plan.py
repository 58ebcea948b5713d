"""A plan that a turn has proposed. No hook tells of the dialog that then asks whether to implement it."""

from hooks.agent_process import AgentProcess
from hooks.codex import turn_news
from hooks.codex.hooked import transcript
from hooks.sessions.events import Asked, Settled
from hooks.sessions.session import Session

# The terminal marks the turn as read once that dialog has closed, and Codex keeps this in a database.
DATABASE = "state_5.sqlite"
_IS_READ = "SELECT 1 FROM thread_read_receipts WHERE last_published_turn = ? AND first_unread_turn IS NULL"


class Plan:
    def __init__(self, session: Session) -> None:
        self.request_id: str | None = None  # while it waits
        self._session, self._turn, self._database = session, "", ""

    def propose(self, turn: str, text: str, transcript_path: str) -> None:
        if text and turn != self._turn:
            request = turn_news.plan_request(turn, text)
            self.request_id, self._turn = request.id, turn
            self._database = transcript.in_home(transcript_path, DATABASE)
            self._session.hear(Asked(request))

    def look_again(self, agent: AgentProcess) -> None:
        if self.request_id and agent.is_here and agent.system.finds(self._database, _IS_READ, self._turn):
            self.settle()

    def settle(self) -> None:
        if request_id := self.request_id:
            self.request_id = None
            self._session.hear(Settled(request_id))
