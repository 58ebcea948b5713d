from pathlib import Path

from hooks.install.definitions import command_hooks, relay_command
from hooks.install.files import SharedFile
from hooks.options import LONGEST_WAIT

ADVICE = ""


def definitions(socket, limit=None, launched=False, label=""):
    command = relay_command("toy", socket, limit, launched, label)
    return command_hooks(command, ("any",), waits={"any": limit or LONGEST_WAIT})


def files(socket, limit=None):
    return [SharedFile(Path.home() / ".toy/hooks.json", definitions(socket, limit))]
