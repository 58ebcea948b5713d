"""What Claude Code's command line means for its launcher."""

from hooks.launch import command_line

# These hold no conversation. Some of them are taken for a prompt unless they are the very first word.
_TOOLS = {
    *("accept-program", "attach", "auth", "auto-mode", "daemon", "doctor", "gateway", "import", "install"),
    *("kill", "logs", "mcp", "plugin", "plugins", "purge", "respawn", "rm", "setup-token", "stop"),
    *("remote-control", "ultrareview", "update", "upgrade"),
}
_WITHOUT_HOOKS = ("--bare", "--safe-mode")


def is_conversation(arguments: list[str]) -> bool:
    return command_line.is_conversation(arguments, _TOOLS)


def flag_against_hooks(arguments: list[str]) -> str | None:
    return next((flag for flag in _WITHOUT_HOOKS if command_line.has_option(arguments, flag)), None)
