"""The Gemini CLI process behind a hook."""

from hooks.routing.agent_process import AgentProcess


class GeminiProcess(AgentProcess):
    has_one_conversation = True
