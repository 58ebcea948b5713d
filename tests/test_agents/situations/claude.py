"""How to bring Claude Code into each situation."""
