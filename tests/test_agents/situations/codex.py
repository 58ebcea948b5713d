"""How to bring Codex into each situation."""
