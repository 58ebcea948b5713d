import pytest

from hooks.claude.process.shells import Commands, RunningCommand, Shell, in_foreground

NOW = 100.0


def shell(command, started=NOW, task=""):
    return Shell(f"source x && eval '{command}' < /dev/null && pwd -P >| /tmp/cwd", started, task)


def doomed(shells, foreground, background=(), tasks=(), since=NOW):
    commands = ([RunningCommand(text, since) for text in texts] for texts in (foreground, background))
    return [shells.index(each) for each in in_foreground(shells, Commands(*commands, frozenset(tasks)))]


@pytest.mark.parametrize(
    ("quoted", "command", "is_it"),
    [
        ("""echo '"'"'a b'"'"'""", "echo 'a b'", True),
        ("cat < /dev/null | wc", "cat | wc", True),
        (":", ":", True),
        ("sleep 10", "sleep 1", False),
        ("make && sleep 1", "sleep 1", False),
        ("npm test -- --watch", "npm test", False),
        ("sleep 1", ":", False),
    ],
)
def test_which_shell_runs_a_command(quoted, command, is_it):
    assert shell(quoted).runs(RunningCommand(command, NOW)) is is_it


def test_a_twin_in_the_background_is_told_by_its_task_or_its_age():
    shells = [shell("make", task="b1"), shell("make", task="b2"), shell("make", started=50)]
    assert doomed(shells, ["make"], tasks=["b1"]) == [1]


def test_twins_that_nothing_tells_apart_are_spared():
    shells = [shell("make", task="b1"), shell("make", task="b2")]
    assert doomed(shells, ["make"], background=["make"]) == doomed(shells, ["make"], since=None) == []
    assert doomed(shells, ["make", "make"]) == [0, 1]


def test_a_rewritten_command_is_found_only_if_every_other_shell_is_explained():
    shells = [shell("serve", started=50), shell("nice make"), shell("lint")]
    assert doomed(shells, ["make"], background=["lint"]) == [1]
    assert doomed(shells, ["make"]) == []
    assert doomed(shells[:2], ["make"], background=["test"]) == []
    assert doomed(shells[1:2], ["make"], since=None) == []
