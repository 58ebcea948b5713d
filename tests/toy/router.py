"""All that it takes to give an agent every light, Approve, Reject, Stop, cues and Retry."""

from typing import Any

from hooks.decoding.payload import Hook, Moment, Payload
from hooks.requests import forms, wording
from hooks.requests.project import Project
from hooks.routing.router import Router
from hooks.sessions.events import Offered, TurnEnded, TurnStarted, Waiting, WorkEnded, WorkStarted
from hooks.sessions.hook_decoder import HookDecoder, HookRequest, ToolCall, deliver, new_id, real_paths_for
from hooks.sessions.work import plan_in
from scenes.messages import Cue, Stop
from scenes.model import Prompt, RequestKind, State

MOMENTS = {"hello": Moment.START, "prompt": Moment.PROMPT, "ask": Moment.REQUEST, "bye": Moment.END}
ENDINGS = {"hello": State.IDLE, "done": State.SUCCESS, "failed": State.ERROR, "quit": State.CANCELLED}


class ToyPayload(Payload):
    essentials, arguments = ("event", "chat", "text"), "data"

    event: str
    chat: str
    text: str = ""
    data: Any = None

    def hook(self):
        return Hook(self.chat, MOMENTS.get(self.event, Moment.OTHER))


class ToyDecoder(HookDecoder):
    def hear(self, payload, call):
        event, text, tell = payload.event, payload.text, self.session.hear
        if event in ("ask", "choose"):
            self._ask(payload, call)
            return
        if event == "listen":  # The toy is told of Stop or a cue when this hook returns.
            tell(*(Offered(order, lambda order: self._pass_on(order, call)) for order in (Stop, Cue)))
            return
        call.reply()
        match event:
            case "prompt":
                tell(TurnStarted())
            case "tool" | "helper":
                tell(WorkStarted(text, text, is_subagent=event == "helper"))
            case "finished":
                tell(WorkEnded(text))
            case "plan":
                tell(*plan_in(payload.data, "step"))
            case "dialog":
                tell(Waiting(State.WAITING_FOR_REPLY if text else None, text))
            case _ if event in ENDINGS:
                tell(TurnEnded(ENDINGS[event], text))

    def _ask(self, payload, call):
        if payload.event == "choose":
            request = forms.request(new_id(), [forms.question(payload.text, payload.data)])
        else:
            words = wording.any_tool(payload.text, payload.data, Project("", real_paths_for(call)))
            request = words.request(new_id(), payload.text, RequestKind.OTHER)
        request = call.timeouts.timed(request, Prompt.NONE)
        kept = HookRequest(request.id, request.prompt, ToolCall.of(None, payload.text, payload.data), call)
        self.session.hear(self.requests.keep(kept, request, lambda answer: {"answer": answer.choice}))

    def _pass_on(self, order, call):
        self.session.hear(Offered(Stop, None), Offered(Cue, None))
        deliver(self.session, call, {"answer": type(order).__name__}, order.receipt)


class AgentRouter(Router):
    payload_type, decoder_type = ToyPayload, ToyDecoder
