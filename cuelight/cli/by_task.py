"""The list of commands in `--help`, grouped by what a person wants to do."""

from typing import Any

from typer.core import TyperGroup

from hooks.registry import KINDS, PROXY

_AGENTS = "Start an agent"
_TASKS = {
    "Get started": ["demo", "pad", "doctor"],
    _AGENTS: [*KINDS, PROXY, "ssh", "share"],
    "See what is happening": ["status", "next", "show", "recap", "log"],
    "Put a script on the pad": ["run", "ask", "report", "mcp"],
    "Set up or remove": ["install", "uninstall", "hooks", "notify"],
    "Manage the daemon": ["daemon", "restart", "quit"],
    "Share a device with music software": ["release", "reclaim"],
}
RARE = ["ports", "profile", "monitor", "emulator"]  # They get one line, at the end.


class CommandsByTask(TyperGroup):
    def format_commands(self, context: Any, formatter: Any) -> None:
        shown = {
            name: command for name, command in self.commands.items() if not (command.hidden or name in RARE)
        }
        added_by_adapters = [name for name in shown if not any(name in each for each in _TASKS.values())]
        width = max(map(len, shown))
        for task, names in _TASKS.items():
            listed = names + added_by_adapters if task == _AGENTS else names
            rows = [(name.ljust(width), shown[name].get_short_help_str(limit=200)) for name in listed]
            with formatter.section(task):
                formatter.write_dl(rows)
        formatter.write_paragraph()
        formatter.write_text(f"To check a device or write a profile: {', '.join(RARE)}.")
