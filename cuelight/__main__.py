"""The entry point."""

import io
import os
import sys


def main() -> None:
    if sys.platform == "win32":
        sys.exit(
            "cuelight: Windows is not supported; run Cuelight in WSL, where `cuelight doctor` sets up MIDI"
        )
    # A project's own `hooks` or `scenes` package must never stand in for ours.
    sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for a terminal that is not UTF-8
    if (name := os.path.basename(sys.argv[0])) != "cuelight":
        from hooks.registry import KINDS

        sys.argv[1:1] = [name] * (name in KINDS)  # A link with an agent's name is that agent's launcher.
    try:
        _run(*sys.argv[1:])
    except (Exception, KeyboardInterrupt) as error:
        from cuelight.errors import exit_if_expected

        exit_if_expected(error)
        raise


def _run(name: str = "", *words: str) -> None:
    from cuelight import running

    if (command := running.command_named(name)) and not (line := command.parse(list(words))).wants_help:
        running.run(command, line)
        print(end="", flush=True)  # If the reader has gone, this is where we hear of it.
        return
    from cuelight.cli import app
    from hooks.install import links

    links.mend(only_if_made=True)
    app(prog_name="cuelight")


if __name__ == "__main__":
    main()
