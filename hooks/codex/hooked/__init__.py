"""Codex as its hooks and its transcripts show it, where we cannot follow its app-server."""
