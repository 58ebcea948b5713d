"""The labelled commands in `hold_corpus`."""

from pathlib import Path

HERE = Path(__file__).parent


def corpus(names):
    text = "".join(path.read_text() for path in (HERE / "hold_corpus").glob(names)).replace("\n\t", "\0")
    lines = [line.replace("\0", "\n") for line in text.splitlines() if not line.startswith("#")]
    commands = {"risky": [], "plain": []}
    for line in lines:
        label, command = line.split(" ", 1)
        commands[label].append(command)
    return commands["risky"], commands["plain"]
