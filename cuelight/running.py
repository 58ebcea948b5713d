"""Runs a command from the tables in `commands/`."""

import gc
import sys
from collections.abc import Callable

from cuelight.commands.everyday import COMMANDS
from cuelight.commands.parser import Command, CommandLine


def command_named(name: str) -> Command | None:
    if name in COMMANDS:
        return COMMANDS[name]
    from cuelight.commands.launchers import launcher_named

    return launcher_named(name)


def run(command: Command, line: CommandLine) -> None:
    if command.is_launcher:
        from cuelight.launch.launcher import launch

        launch(command, line)
    options = {option.key: value for option, value in line.given.items()}
    try:
        _function_of(command)(*line.arguments, **options)
    except (Exception, KeyboardInterrupt) as error:
        from cuelight.errors import UsageError, remark

        if isinstance(error, UsageError):
            raise command.misuse(error) from None
        if command.code_for_anything_else:  # Not even a failure to load may read as an answer.
            remark(f"no answer: {str(error) or 'interrupted'}")
            sys.exit(command.code_for_anything_else)
        raise


def _function_of(command: Command) -> Callable[..., None]:
    module, name = command.runs.split(":")
    # Loading makes many objects and no garbage, so the collector need not look at them, then or at exit.
    gc.disable()
    if command.name in ("ask", "log"):
        _load_msgspec_alone()
    __import__(module)
    gc.freeze()
    gc.enable()
    function: Callable[..., None] = getattr(sys.modules[module], name)
    return function


def _load_msgspec_alone() -> None:
    """It can do without typing_extensions, which takes nearly as long to load as Python does to start."""
    if "typing_extensions" not in sys.modules:
        sys.modules["typing_extensions"] = None  # type: ignore[assignment]
        __import__("msgspec")
        del sys.modules["typing_extensions"]
