"""Whether a person has typed this command, or an agent has run it.

This stops an agent that is only eager. One that sets out to hide can, since it runs as its user.
"""

import os
from contextlib import suppress

import psutil

from cuelight.errors import UserError
from hooks.processes import ancestors
from hooks.registry import KINDS, adapters

# A launcher sets the first, and agents that we do not follow set the others.
_VARIABLES = ("CUELIGHT_LEASE", "AI_AGENT", "CURSOR_AGENT")


def why_not_a_person() -> str:
    """Returns nothing at a real terminal outside any agent."""
    return sign_of_an_agent() or ("" if os.isatty(0) else "it was not typed at a terminal")


def refuse_an_agents_keyboard() -> None:
    """Guards a command whose keys can approve."""
    if os.isatty(0) and (sign := sign_of_an_agent()):
        raise UserError(f"its keys approve requests, and {sign}; run it in a terminal of your own")


def sign_of_an_agent(caller: psutil.Process | None = None) -> str:
    """For this process, or for a client of the daemon's."""
    try:
        variables = caller.environ() if caller else os.environ
    except psutil.Error:
        return "its variables cannot be read"
    for name in *_VARIABLES, *(name for adapter in adapters() for name in adapter.shell_variables):
        if variables.get(name):
            return f"{name} says that it runs below an agent"
    for process in ancestors(caller or psutil.Process()):
        with suppress(psutil.Error):
            program, *arguments = [os.path.basename(word) for word in process.cmdline()[:2]] or [""]
            names = {process.name(), program, *(arguments if program in ("node", "bun") else ())}
            if kinds := names.intersection(KINDS):
                return f"it runs below {kinds.pop()}"
    return ""
