"""Codex: its hooks, its exec stream, its notify program and its app-server."""
