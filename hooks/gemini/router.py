"""Which row a hook of Gemini CLI belongs to."""

from hooks.gemini.decoder import GeminiDecoder, GeminiPayload
from hooks.routing.router import Router
from hooks.sessions.hook_decoder import Call


class GeminiRouter(Router):
    payload_type, decoder_type = GeminiPayload, GeminiDecoder
    has_one_conversation = True

    def hear(self, payload: GeminiPayload, call: Call) -> None:
        """Gemini takes no hooks for one run, so the installed ones serve its launcher too."""
        call.context = call.context._replace(launched=bool(call.context.lease))
        super().hear(payload, call)


ROUTER = GeminiRouter
