import pytest

from hooks.claude.shells import runs


@pytest.mark.parametrize(
    ("script", "command", "is_it"),
    [
        ("source x && eval 'sleep 1; touch x' < /dev/null && pwd -P", "sleep 1; touch x", True),
        ("""eval 'echo '"'"'a b'"'"'' < /dev/null""", "echo 'a b'", True),
        ("eval 'cat < /dev/null | wc'", "cat < /dev/null | wc", True),
        ("eval 'sleep 10' < /dev/null", "sleep 1", False),
        ("eval 'make && sleep 1' < /dev/null", "sleep 1", False),
        ("node mcp-server.js", "node mcp-server.js", False),
        ("eval 'sleep 1' < /dev/null", ":", False),
    ],
)
def test_which_shell_runs_a_command(script, command, is_it):
    assert runs(script, command) is is_it
