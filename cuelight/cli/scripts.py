"""Commands that give any program a row."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Exit, Option, Typer
from typer.core import TyperCommand

from cuelight import paths
from cuelight.cli.options import Label, Socket
from cuelight.errors import remark

REJECTED, NO_ANSWER = 1, 3

app = Typer()


class _AskCommand(TyperCommand):
    def parse_args(self, context: Any, words: list[str]) -> list[str]:
        """The question may be `--help`. That prints the help, but must not read as an approval."""
        try:
            return super().parse_args(context, words)
        except Exit:
            raise Exit(NO_ANSWER) from None


@app.command(cls=_AskCommand)
def ask(
    text: Annotated[str, Argument(help="The question. Put -- before text that may start with a dash.")],
    label: Label = None,
    timeout: Annotated[
        int | None,
        Option(
            "--timeout", "--approval-timeout", min=1, max=86_400, metavar="SECONDS", help="How long to wait."
        ),
    ] = None,
    options: Annotated[
        list[str] | None,
        Option("--option", metavar="TEXT", help="Offer this choice, and print the one made."),
    ] = None,
    multiple: Annotated[
        bool, Option("--multiple", help="Let several options be chosen, one a line.")
    ] = False,
    typed: Annotated[bool, Option("--typed", help="Take a typed reply, and print it.")] = False,
    socket: Socket = None,
) -> None:
    """Ask: exit 0 approved, 1 rejected, 3 no answer.

    A reason that was typed with a rejection is printed. With --option or --typed, any answer is exit 0.
    """
    from scenes.model import MAX_FORM_OPTIONS, FormOption, FormQuestion

    if len(options or ()) > MAX_FORM_OPTIONS or (multiple and not options):
        raise BadParameter(f"give from 1 to {MAX_FORM_OPTIONS}", param_hint="--option")
    choices = tuple(map(FormOption, options or ()))
    question = FormQuestion(text, choices, multiple, typed) if choices or typed else None
    try:
        from cuelight.launch.ask import ask

        answer = ask(paths.socket_path(socket), text, question, label, timeout)
        if question:
            print(*(answer.replies or ())[0].in_words(question), sep="\n", flush=True)
    except (Exception, KeyboardInterrupt) as error:  # any of them must not read as an answer
        remark(f"no answer: {str(error) or 'interrupted'}")
        raise Exit(NO_ANSWER) from None
    if not question and not answer.approves:
        if answer.reason:
            print(answer.reason)
        raise Exit(REJECTED)


@app.command()
def report(
    state: Annotated[
        str | None,
        Argument(
            help="idle, running, waiting_for_approval, waiting_for_reply, success, error or cancelled; "
            "or end, which frees the row."
        ),
    ] = None,
    row_id: Annotated[str | None, Option("--id", help="Any name; the same one updates the same row.")] = None,
    label: Annotated[str, Option(help="The row's name. By default, the id.")] = "",
    message: Annotated[str, Option(help="What to show beside it, or its whole result.")] = "",
    file: Annotated[
        Path | None,
        Option(
            "--message-file", metavar="FILE|-", help="Read the message from there, or from standard input."
        ),
    ] = None,
    count: Annotated[
        str | None, Option("--progress", metavar="DONE/TOTAL", help="How many steps are done.")
    ] = None,
    step: Annotated[str | None, Option(help="The step that is under way.")] = None,
    socket: Socket = None,
) -> None:
    """Set the state or the progress of a script's row.

    Below `cuelight run` or a launcher, progress with no --id goes to that row.
    """
    from cuelight.protocol import report
    from scenes.model import State

    try:
        progress = None if count is None and step is None else report.read_progress(count, step or "")
    except ValueError as error:
        raise BadParameter(str(error), param_hint="--progress") from None
    if state not in ("end", *State) and not (state is None and progress):
        raise BadParameter(f"use one of {', '.join(State)}, end", param_hint="STATE")
    if progress and state == "end":
        raise BadParameter("a row that ends has no progress", param_hint="STATE")
    if message and file:
        raise BadParameter("give that or --message, but not both", param_hint="--message-file")
    if row_id is None and progress and state in (None, State.RUNNING) and not (label or message or file):
        report.as_guest(paths.socket_path(socket), progress)
    elif row_id and len(row_id) <= 256:
        message = report.read_message(file) if file else message
        report.for_row(paths.socket_path(socket), row_id, state, label, message, progress)
    else:
        raise BadParameter("name the row, with 1 to 256 characters", param_hint="--id")


@app.command()
def mcp(
    label: Label = None,
    timeout: Annotated[
        int | None, Option(min=1, max=86_400, metavar="SECONDS", help="How long ask_user waits.")
    ] = None,
    launched: Annotated[bool, Option("--launched", hidden=True)] = False,
    socket: Socket = None,
) -> None:
    """Serve report_progress and ask_user to an MCP client."""
    from cuelight.mcp.start import start

    start(paths.socket_path(socket), label, timeout, launched)
