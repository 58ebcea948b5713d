"""The table of the commands that run an agent or another program."""

from cuelight.commands.parser import Argument, Command
from hooks.options import LABEL, MCP, NO_TITLE, PROGRESS, ROW, SOCKET, TIMEOUT, Option
from hooks.registry import KINDS, PROXY, adapter_for

NAMES = [*KINDS, *(f"{kind}-exec" for kind in KINDS), "run", PROXY]  # Not every agent has the second.


def launcher_named(name: str) -> Command | None:
    if name not in NAMES:
        return None
    if name == "run":
        words = Argument("program to run", "-- CMD [ARGS]", "The program to run.")
        return Command(name, "script", "Run any program, with a row and Stop.", [LABEL, ROW, SOCKET], words)
    if name == PROXY:
        summary = "Run any agent for an editor, with a row for each session."
        words = Argument(
            "program to run", "-- CMD [ARGS]", "The command that the editor would run for that agent."
        )
        return Command(name, "proxy", summary, [LABEL, SOCKET], words)
    adapter = adapter_for(name.removesuffix("-exec"))
    if name == adapter.kind:
        summary = f"Run {adapter.title} with a row of its own{' (experimental)' * adapter.is_experimental}."
        switches = [Option(*switch) for switch in adapter.switches.items()]
        words = Argument("arguments", "[ARGS]", "The agent's own, passed on as they are.", is_needed=False)
        options = [LABEL, ROW, TIMEOUT, PROGRESS, MCP, NO_TITLE, SOCKET, *switches]
        return Command(name, "agent", summary, options, words)
    if not adapter.has("task"):
        return None
    summary = f"Run one {adapter.title} task, with a row and Stop."
    meaning = "The task, or - to read it from standard input, and the agent's own."
    words = Argument("prompt", "PROMPT [-- ARGS]", meaning)
    return Command(name, "task", summary, [LABEL, ROW, PROGRESS, MCP, SOCKET], words)
