"""Commands that launch an agent: one launcher for each adapter, and whatever the adapters add."""

import os
import shutil
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated, Any, NoReturn

from typer import Argument, BadParameter, Context, Typer
from typer.core import TyperCommand, TyperOption

from cuelight import paths
from cuelight.cli.options import NoTitle, Timeout
from cuelight.launch.drop_in import split
from hooks.adapter import Adapter
from hooks.launch.interface import Wiring
from hooks.launch.options import Label, Mcp, Passed, Plans, Socket
from hooks.registry import adapter_for, adapters

app = Typer()


def become(launched: Callable[[], Awaitable[int]]) -> NoReturn:
    import anyio

    from cuelight.launch.child import exit_like

    exit_like(anyio.run(launched))


def _become_task(kind: str, words: list[str], **options: Any) -> NoReturn:
    from cuelight.launch.launcher import launch_task

    launch_task(kind, words, **options)


class _LauncherCommand(TyperCommand):
    """It has its adapter's switches too, and leaves those that are given in the context's `meta`."""

    def __init__(self, name: str, **settings: Any) -> None:
        super().__init__(name, **settings)
        for switch, meaning in adapter_for(name).switches.items():
            self.params.append(
                TyperOption(
                    param_decls=[switch], is_flag=True, help=meaning, expose_value=False, callback=_note
                )
            )

    def parse_args(self, context: Any, words: list[str]) -> list[str]:
        options = [each for each in self.params if isinstance(each, TyperOption)]
        with_value = [name for each in options if not each.is_flag for name in each.opts]
        flags = [name for each in options if each.is_flag for name in each.opts + each.secondary_opts]
        ours, theirs = split(words, with_value, flags)
        if theirs == ["--help"] and "--" not in words and not context.resilient_parsing:
            print(self.get_help(context), end="\n\n", flush=True)  # the agent's own help follows
            if not shutil.which(str(self.name)):
                context.exit()
        return super().parse_args(context, [*ours, "--", *theirs] if theirs else ours)


def _note(context: Any, option: Any, is_given: bool) -> None:
    context.meta[option.opts[0]] = is_given


def _add_launcher(adapter: Adapter) -> None:
    summary = f"Run {adapter.title} with a row of its own{' (experimental)' * adapter.is_experimental}."

    @app.command(adapter.kind, cls=_LauncherCommand, help=summary)
    def launcher(
        context: Context,
        arguments: Annotated[
            list[str] | None, Argument(metavar="[ARGS]", help="The agent's own, passed on as they are.")
        ] = None,
        label: Label = None,
        timeout: Timeout = None,
        progress: Plans = None,
        mcp: Mcp = None,
        no_title: NoTitle = False,
        socket: Socket = None,
    ) -> None:
        from cuelight.launch.launcher import launch_agent

        launch_agent(
            adapter.kind,
            arguments or [],
            socket=socket,
            label=label,
            title=not no_title,
            timeout=timeout,
            switches=frozenset(filter(context.meta.get, adapter.switches)),
            progress=progress,
            mcp=mcp,
        )


for _adapter in adapters():
    _add_launcher(_adapter)
    if _adapter.has("commands"):
        _adapter.module("commands").add_commands(app, Wiring(paths.socket_path, _become_task))


@app.command()
def ssh(
    host: Annotated[str, Argument(help="As for ssh: HOST or USER@HOST.")],
    arguments: Passed = None,
    socket: Socket = None,
) -> None:
    """Log in to a host whose agents get rows here."""
    from cuelight.launch.ssh import launch_ssh

    become(lambda: launch_ssh(paths.socket_path(socket), host, arguments or []))


@app.command()
def share(
    name: Annotated[str, Argument(help="What its rows are called after the @.")],
    path: Annotated[Path, Argument(help="The socket to make, in a folder of its own.")],
    socket: Socket = None,
) -> None:
    """Serve a socket for a container's agents."""
    from cuelight.protocol import sharing

    if not 0 < len(name) <= 64:
        raise BadParameter("give 1 to 64 characters", param_hint="NAME")
    become(lambda: sharing.share(paths.socket_path(socket), name, paths.socket_path(path)))


@app.command(hidden=True)
def follow(kind: str, socket: Path) -> None:
    """Hold the rows of the agent whose installed plugin runs this."""
    from cuelight.launch import plugins
    from cuelight.protocol import transport

    forwarded = transport.remote_name() and os.environ.get("CUELIGHT_SOCKET")
    become(lambda: plugins.follow(kind, Path(forwarded or socket)))
