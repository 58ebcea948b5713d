"""Which terminal a process runs in, so that go there can bring it forward."""

import os
from collections.abc import Mapping, Sequence

from cuelight.settings import PLACEHOLDER
from scenes.model import Terminal


def terminal_of(environment: Mapping[str, str], tty: str, go_there: Sequence[str]) -> Terminal:
    names = {name for argument in go_there for name in PLACEHOLDER.findall(argument)}
    return Terminal(
        tmux_socket=environment.get("TMUX", "").rsplit(",", 2)[0],
        tmux_pane=environment.get("TMUX_PANE", ""),
        tty=tty,
        variables={name: environment[name] for name in names if name in environment},
    )


def own_terminal(go_there: Sequence[str]) -> Terminal:
    tty = next((os.ttyname(descriptor) for descriptor in range(3) if os.isatty(descriptor)), "")
    return terminal_of(os.environ, tty, go_there)
