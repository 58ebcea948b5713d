import pytest

from hooks.claude.dialogs.modes import at_start


@pytest.mark.parametrize(
    ("line", "mode"),
    [
        ("claude", "default"),
        ("claude --permission-mode acceptEdits", "acceptEdits"),
        ("claude --permission-mode=auto", "auto"),
        ("claude --permission-mode plan", "default"),
        ("claude --dangerously-skip-permissions", "bypassPermissions"),
        ("claude --dangerously-skip-permissions --permission-mode plan", "default"),
        ("claude -- --permission-mode auto", "default"),
    ],
)
def test_the_mode_that_a_command_line_starts_in(line, mode):
    assert at_start(line.split()) == mode
