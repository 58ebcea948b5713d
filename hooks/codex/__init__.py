"""Codex CLI: its app-server, hooks, `exec` and `notify`."""
