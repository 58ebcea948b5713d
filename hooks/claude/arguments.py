"""What Claude Code's command line means for its launcher."""

# These hold no conversation. Some of them are taken for a prompt unless they are the very first word.
_TOOLS = {
    *("accept-program", "attach", "auth", "auto-mode", "daemon", "doctor", "gateway", "import", "install"),
    *("kill", "logs", "mcp", "plugin", "plugins", "purge", "respawn", "rm", "setup-token", "stop"),
    *("remote-control", "ultrareview", "update", "upgrade"),
}
_ONLY_PRINT = {"-h", "--help", "-v", "--version"}
_WITHOUT_HOOKS = ("--bare", "--safe-mode")


def is_conversation(arguments: list[str]) -> bool:
    return not (_TOOLS.intersection(arguments[:1]) or _ONLY_PRINT.intersection(_options(arguments)))


def flag_against_hooks(arguments: list[str]) -> str | None:
    return next((flag for flag in _WITHOUT_HOOKS if flag in _options(arguments)), None)


def _options(arguments: list[str]) -> list[str]:
    return arguments[: arguments.index("--")] if "--" in arguments else arguments
