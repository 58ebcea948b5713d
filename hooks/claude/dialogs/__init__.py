"""Claude Code's dialogs: what each asks, which is in front, and when it has closed."""
