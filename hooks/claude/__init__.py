"""Claude Code: its hooks and its status file."""
