"""Codex's app-server, which we follow as a second client."""
