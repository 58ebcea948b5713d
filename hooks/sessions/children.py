"""An agent's child processes. They show work that no hook reports, such as a command or a user's own hook."""

from contextlib import suppress

import psutil

from hooks.agent_process import AgentProcess


class Children:
    """It knows only those that are newer than its first look, which keeps every look quick."""

    def __init__(self) -> None:
        self._seen: set[int] | None = None
        self._children: list[psutil.Process] = []

    def of(self, agent: AgentProcess) -> list[psutil.Process]:
        if not agent.process:
            return []
        before, self._seen = self._seen, agent.system.pids()
        self._children = [child for child in self._children if child.pid in self._seen]
        for pid in () if before is None else self._seen - before:
            with suppress(psutil.Error):
                if (process := agent.system.process(pid)) and process.ppid() == agent.process.pid:
                    self._children.append(process)
        return self._children

    def values_of(self, agent: AgentProcess, variable: str) -> set[str]:
        """What the agent has set that variable to for them. An inherited value says nothing."""
        values = set()
        for child in self.of(agent):
            with suppress(psutil.Error):
                values.add(child.environ().get(variable, ""))
        return values and values - {"", agent.variable(variable)}
