from hooks.requests import wording
from hooks.sessions.hook_session import Asked, HookSession, ToolCall, new_id, verdict
from scenes.messages import Report
from scenes.model import Prompt, RequestKind, State


class ToySession(HookSession):
    def hear(self, payload, call):
        if payload.hook_event_name == "Stop":
            call.reply()
            self._say(Report(State.SUCCESS))
            return
        words = wording.any_tool(payload.tool_name, payload.tool_input, "")
        request = call.patience.timed(
            words.request(new_id(), payload.tool_name, RequestKind.OTHER), Prompt.NONE
        )
        tool_call = ToolCall.of(payload, payload.tool_input)
        self._ask(Asked(request.id, request.prompt, tool_call, verdict, call), request)
