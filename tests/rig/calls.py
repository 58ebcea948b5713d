"""A run of the relay as a session sees it, with no relay and no process behind it."""

from hooks.decoding.relay_context import RelayContext
from hooks.requests.timeouts import Audience, Patience
from hooks.routing.agent_process import AgentProcess
from hooks.routing.origin import Origin


class Call:
    def __init__(self, started=0.0, is_here=True, audience=Audience.UNKNOWN):
        self.context, self.patience = RelayContext(started=started), Patience(None, 60, audience)
        self.agent = AgentProcess(Origin(None, ancestors=() if is_here else None))
        self.outputs, self.on_gone = [], None

    def reply(self, output=b"", delivered=None):
        self.outputs.append(output)
        self.on_gone = None
        if delivered:
            delivered(len(self.outputs) == 1)
