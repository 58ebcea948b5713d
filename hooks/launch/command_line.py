"""What the words of an agent's command line mean for its launcher, as far as agents agree."""

import hashlib
from collections.abc import Collection

_ONLY_PRINT = ("-h", "--help", "-v", "--version")


def is_conversation(arguments: list[str], tools: Collection[str]) -> bool:
    """`tools` are its subcommands that hold none. They count only as the very first word."""
    return not (any(word in tools for word in arguments[:1]) or has_option(arguments, *_ONLY_PRINT))


def has_option(arguments: list[str], *names: str) -> bool:
    options = arguments[: arguments.index("--")] if "--" in arguments else arguments
    return any(word.partition("=")[0] in names for word in options)


def digest_of(arguments: list[str]) -> str:
    """The same when a command is run again."""
    return hashlib.sha256(ascii(arguments).encode()).hexdigest()[:16]
