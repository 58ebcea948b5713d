"""The table of the commands that are functions of ours. Each is given the options that were typed."""

from cuelight.commands.parser import Argument, Command
from hooks.options import INPUT, JSON, LABEL, OUTPUT, PROFILE, SOCKET, Option

_COMMANDS = [
    Command(
        "status",
        "cuelight.status.command:status",
        "Show every row, and what is being asked.",
        [
            Option("--watch", "Keep it up to date."),
            JSON,
            Option("--line", "One line, for a status bar."),
            Option("--tmux", "A short line in colour, for tmux's status bar."),
            SOCKET,
        ],
    ),
    Command(
        "next",
        "cuelight.commands.next_key:go_to_next",
        "Go to the next agent that needs you; for a key binding.",
        [SOCKET],
    ),
    Command(
        "show",
        "cuelight.history.commands:show",
        "Print a row's whole result, or its request.\n\n"
        "A result or a failure is then seen, unless an agent has run this.",
        [SOCKET],
        Argument(
            "row",
            "[ROW|NAME]",
            "A row's number, or its name or a part of that. By default, the first that needs you.",
            is_needed=False,
        ),
    ),
    Command(
        "recap",
        "cuelight.history.commands:print_recap",
        "List the turns, with what needs you first.",
        [
            Option("--since", "How far back to go, as in 45m, 2h or 7d. By default, 24h.", str, "TIME"),
            JSON,
            SOCKET,
        ],
    ),
    Command(
        "log",
        "cuelight.status.log_display:show_log",
        "Read the decision log.",
        [
            JSON,
            Option("--lines", "Only the last N.", int, "N", key="last", alias="-n", least=0, most=None),
            Option("--follow", "Print the last 10, and then each new one.", alias="-f"),
            Option(
                "--agent", "Only agents with this in their name, or of this kind, id or host.", str, "TEXT"
            ),
        ],
    ),
    Command(
        "ask",
        "cuelight.launch.ask:ask",
        "Ask: exit 0 approved, 1 rejected, 3 no answer.\n\n"
        "A reason that was typed with a rejection is printed. "
        "With --option or --typed, any answer is exit 0.",
        [
            LABEL,
            Option("--timeout", "How long to wait.", int, "SECONDS", alias="--approval-timeout"),
            Option("--option", "Offer this choice, and print the one made.", list, "TEXT", key="options"),
            Option("--multiple", "Let several options be chosen, one a line."),
            Option("--typed", "Take a typed reply, and print it."),
            SOCKET,
        ],
        Argument("question", "TEXT", "The question. Put -- before text that may start with a dash."),
        code_for_anything_else=3,
    ),
    Command(
        "report",
        "cuelight.protocol.report:report",
        "Set the state or the progress of a script's row.\n\n"
        "Below `cuelight run` or a launcher, progress with no --id goes to that row.",
        [
            Option("--id", "Any name; the same one updates the same row.", str, key="row_id"),
            Option("--label", "The row's name. By default, the id.", str),
            Option("--message", "What to show beside it, or its whole result.", str),
            Option("--message-file", "Read the message from there, or from standard input.", str, "FILE|-"),
            Option("--progress", "How many steps are done.", str, "DONE/TOTAL"),
            Option("--step", "The step that is under way.", str),
            SOCKET,
        ],
        Argument(
            "state",
            "[STATE]",
            "idle, running, waiting_for_approval, waiting_for_reply, success, error or cancelled; "
            "or end, which frees the row.",
            is_needed=False,
        ),
    ),
    Command(
        "mcp",
        "cuelight.mcp.command:mcp",
        "Serve report_progress and ask_user to an MCP client.",
        [
            LABEL,
            Option("--timeout", "How long ask_user waits.", int, "SECONDS"),
            Option("--launched", ""),
            SOCKET,
        ],
    ),
    Command(
        "daemon",
        "cuelight.daemon.command:daemon",
        "Run the daemon in the foreground.",
        [
            PROFILE,
            INPUT,
            OUTPUT,
            Option("--virtual", "Draw an emulated Launchpad in this terminal."),
            Option("--web", "Serve the browser pad on loopback."),
            Option("--lan", "Also serve it to phones, over TLS."),
            Option("--address", "The one address that --lan binds.", str),
            Option("--on-demand", ""),
            Option("--in-place-of-another", ""),
            Option("--unless-running", ""),
            SOCKET,
        ],
    ),
]
COMMANDS = {command.name: command for command in _COMMANDS}
