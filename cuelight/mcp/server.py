"""The two tools. Neither can answer a request, or see one."""

from itertools import count
from typing import Annotated, Any

import anyio
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.stdio import stdio_server
from mcp.types import ToolAnnotations
from pydantic import Field

from cuelight import __version__
from cuelight.errors import NoAnswer
from cuelight.mcp.row import ServerRow
from cuelight.settings import load_settings
from scenes.messages import Progress
from scenes.model import MAX_FORM_OPTIONS, MAX_OPTIONS, FormOption, FormQuestion
from scenes.working import LONGEST_WORDS
from surface.errors import FileError

KEEP_ALIVE = 5.0  # Some clients give up on a call that is silent for long.
LONGEST_USUAL_WAIT = 55  # Many clients give up after a minute, whatever they hear.
LONGEST_QUESTION, LONGEST_OPTION = 4000, 200

INSTRUCTIONS = (
    "The user watches several agents on a light board, and may be away from this terminal. "
    "On a task of several steps, call report_progress as each step begins and when all are done. "
    "When you need a decision that is the user's to make, call ask_user."
)

# A local model's server makes a grammar of each schema, and refuses patterns and long limits. So the
# schemas have only types, and the tools check the rest.
Options = Annotated[list[str], Field(description=f"Short choices. Up to {MAX_OPTIONS} fit the board.")]

# Agents run a tool that changes nothing without asking for an approval first.
_HARMLESS = ToolAnnotations(read_only_hint=True, destructive_hint=False, open_world_hint=False)


class Server(MCPServer):
    async def run_on(self, lines: Any) -> None:
        """As `run_stdio_async`, which takes no other streams than the standard ones."""
        async with stdio_server(lines, lines) as (reading, writing):
            options = self._lowlevel_server.create_initialization_options()
            await self._lowlevel_server.run(reading, writing, options)


def server_for(row: ServerRow, timeout: int | None) -> Server:
    server = Server("cuelight", instructions=INSTRUCTIONS, version=__version__, log_level="WARNING")

    @server.tool(annotations=_HARMLESS, structured_output=False)
    async def report_progress(done: int, total: int, context: Context[Any, Any], step: str = "") -> str:
        """Show the user how far you are: `done` of `total` steps are finished, and `step` is under way."""
        try:
            progress = Progress(done, total, step[:LONGEST_WORDS])
        except ValueError as error:
            raise ToolError(str(error)) from None
        await row.report(progress, _caller(context))
        return "Noted."

    @server.tool(annotations=_HARMLESS, structured_output=False)
    async def ask_user(question: str, context: Context[Any, Any], options: Options = []) -> str:  # noqa: B006
        """Ask the user, and wait. They pick an option or type a reply. An answer permits no other tool."""
        _check(question, options)
        asked = FormQuestion(question, tuple(map(FormOption, options)), typed=True)
        async with anyio.create_task_group() as waiting:
            waiting.start_soon(_keep_alive, context)
            try:
                result = (
                    f"The user answered: {await row.ask(asked, timeout or _usual_wait(), _caller(context))}"
                )
            except NoAnswer as reason:
                result = f"No answer: {reason}. The user has not chosen anything."
            waiting.cancel_scope.cancel()
        return result

    return server


def _check(question: str, options: list[str]) -> None:
    if not question.strip() or len(question) > LONGEST_QUESTION:
        raise ToolError(f"give a question of 1 to {LONGEST_QUESTION} characters")
    if len(options) > MAX_FORM_OPTIONS or any(
        not each.strip() or len(each) > LONGEST_OPTION for each in options
    ):
        raise ToolError(f"give at most {MAX_FORM_OPTIONS} options, each of 1 to {LONGEST_OPTION} characters")


def _usual_wait() -> int:
    try:
        return min(load_settings().approval_timeout, LONGEST_USUAL_WAIT)
    except FileError:  # `status` and `doctor` say what is wrong with the file
        return LONGEST_USUAL_WAIT


async def _keep_alive(context: Context[Any, Any]) -> None:
    for number in count(1):
        await context.report_progress(number, message="Waiting for an answer on the pad")
        await anyio.sleep(KEEP_ALIVE)


def _caller(context: Context[Any, Any]) -> str:
    client = context.session.client_params
    return str(client.client_info.name) if client else ""
