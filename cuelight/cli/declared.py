"""Help and completion for the commands of `commands/`, which has their parser."""

import shutil
from inspect import Parameter, Signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Typer
from typer.core import TyperCommand

from cuelight import running
from cuelight.commands import everyday, launchers
from cuelight.commands.parser import Command

app = Typer()


def _add(command: Command) -> None:
    class Declared(TyperCommand):
        def parse_args(self, context: Any, words: list[str]) -> list[str]:
            if context.resilient_parsing:  # That is set when a shell asks for completions.
                return super().parse_args(context, words)
            if (line := command.parse(words)).wants_help:
                is_agent = command.runs == "agent"  # Its own help follows ours.
                print(self.get_help(context), end="\n\n" if is_agent else "\n", flush=True)
                if not (is_agent and shutil.which(command.name)):
                    context.exit(command.code_for_anything_else or 0)
            running.run(command, line)
            return list(context.exit())

    def declaration() -> None:
        """Typer takes the options from this function's signature, and never calls it."""

    parameters = []
    if argument := command.argument:
        words = Argument(... if argument.is_needed else None, metavar=argument.metavar, help=argument.help)
        parameters.append(Parameter("words", Parameter.KEYWORD_ONLY, default=words, annotation=list[str]))
    for option in command.options:
        kind = (
            Path
            if option.metavar in ("PATH", "FILE|-")
            else list[str]
            if option.type is list
            else option.type
        )
        declared: Any = Annotated[kind, option.for_typer()]
        parameters.append(Parameter(option.key, Parameter.KEYWORD_ONLY, default=None, annotation=declared))
    vars(declaration)["__signature__"] = Signature(parameters)
    app.command(command.name, cls=Declared, help=command.help)(declaration)


for _command in filter(None, map(running.command_named, [*everyday.COMMANDS, *launchers.NAMES])):
    _add(_command)
