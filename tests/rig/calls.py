"""One decoder, and runs of the relay as it sees them, with no relay and no process behind them."""

from hooks.agent_process import Origin
from hooks.decoding.relay_context import RelayContext
from hooks.registry import adapter_for
from hooks.requests.timeouts import Audience, Timeouts
from hooks.routing.conversations import Board
from hooks.sessions.session import Session
from hooks.system import System


class Call:
    host, process, may_wait_headless = "", None, True

    def __init__(self, agent=None, audience=Audience.UNKNOWN, **context):
        self.agent, self.context, self.timeouts = agent, RelayContext(**context), Timeouts(None, 60, audience)
        self.outputs, self.on_gone = [], None

    def has_left(self):
        return False

    def reply(self, output=b"", delivered=None):
        self.outputs.append(output)
        self.on_gone = None
        if delivered:
            delivered(len(self.outputs) == 1)


class Decoding:
    """It does for one decoder what its router would."""

    def __init__(self, kind, say, row=None, is_here=True, system=None):
        self._router = (
            adapter_for(kind).module("router").AgentRouter(kind, Board(None, None), system or System())
        )
        self.decoder = self._router.decoder_type(Session(say), row)
        self.agent = self._router.agent_process(Origin(None, ancestors=() if is_here else None), None, None)

    def hear(self, data, **facts):
        payload, call = self._router.payload_type.read(data), Call(self.agent, **facts)
        if payload.hook():
            self.decoder.hear(payload, call)
            self.decoder.publish()
        else:
            call.reply()
        return call

    def observe(self, observed):
        self.decoder.observe(observed)
        self.decoder.publish()

    def look_again(self):
        self.decoder.look_again(self.agent)
        self.decoder.publish()
